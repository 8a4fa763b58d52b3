/* Fits the tables. Neighbouring contexts share one where that saves more than it costs, which keeps
 * small archives small. */
#ifndef TPCGPU_COMMON_ARCHIVE_SHARING_H
#define TPCGPU_COMMON_ARCHIVE_SHARING_H

#include "common/archive/tables.h"
#include "common/kalman/elementary.h"

/* A field's contexts are the leaves of a tree. Node n has the children 2 n and 2 n + 1. */
enum { ROOT_NODE = 1, NODES = 2 * CONTEXTS };

typedef struct Tree {
    uint32_t counts[NODES][TOKENS];
    double costs[NODES]; /* in bits: of the node's table, and then of the best choice below it */
    bool is_split[NODES];
} Tree;

/* A count is known to within its square root, so equal steps of the root are equally well spent. */
MATHS uint32_t root_of(uint32_t count)
{
    return min_u32((uint32_t)(sqrtf((float)(int32_t)count) * (2.f / 3) + 0.5f), MAX_ROOT);
}

MATHS void add_children(Tree *tree, uint32_t node, uint32_t token)
{
    tree->counts[node][token] =
        tree->counts[2 * (size_t)node][token] + tree->counts[2 * node + 1][token];
}

/* The cost of a node's own table, and of the tokens under it. `scale` is all clusters over those
 * counted. The others fit the table less well. */
MATHS void cost_node(Tree *tree, uint32_t node, float scale)
{
    uint32_t table_bits = 2 * TOKEN_BITS, gap_bits = 0, last = 0, total = 0, shares = 0, kinds = 0;
    double logs = 0;
    for (uint32_t token = 0; token < TOKENS; token++) {
        const uint32_t count = tree->counts[node][token];
        if (!(count | kinds)) continue;
        const uint32_t root = count ? root_of(count) : 0;
        gap_bits += root | last ? code_of_root(root, last).count : 1;
        last = root;
        if (!count) continue;
        table_bits += gap_bits;
        gap_bits = 0;
        total += count;
        shares += root * root;
        kinds++;
        logs += (double)count * v_log((float)root);
    }
    const double nats = total ? (double)total * v_log((float)shares) - 2 * logs : 0;
    tree->costs[node] = table_bits + 1.442695 * (scale * nats + (double)(scale - 1) * kinds);
    tree->is_split[node] = false;
}

/* After its children. */
MATHS void settle_node(Tree *tree, uint32_t node)
{
    const double apart = tree->costs[2 * (size_t)node] + tree->costs[2 * node + 1];
    tree->is_split[node] = apart < tree->costs[node];
    tree->costs[node] = 1 + (tree->is_split[node] ? apart : tree->costs[node]);
}

/* Gives a context its table, which has the number of the first context that shares it. That one
 * also fills it. */
MATHS void assign_table(const Tree *tree, uint32_t field, uint32_t context, Roots *roots,
                        Spans *spans)
{
    uint32_t below = CONTEXT_BITS;
    while (tree->is_split[(CONTEXTS + context) >> below]) below--;
    const uint32_t own = field * CONTEXTS + context, table = own >> below << below;
    roots->table_of[own] = (uint16_t)table;
    if (table != own) return;
    const uint32_t *counts = tree->counts[(CONTEXTS + context) >> below];
    for (uint32_t token = 0; token < TOKENS; token++)
        roots->of_table[table][token] = (uint16_t)root_of(counts[token]);
    fill_spans(roots->of_table[table], spans->of_table[table]);
}

MATHS float sample_scale(const Tree *tree, uint32_t clusters)
{
    uint32_t counted = 0;
    for (uint32_t token = 0; token < TOKENS; token++) counted += tree->counts[ROOT_NODE][token];
    return (float)clusters / (float)max_u32(counted, 1);
}

#endif
