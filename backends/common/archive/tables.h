/* Frequency tables: how the head stores one, and the slots that its tokens get. */
#ifndef TPCGPU_COMMON_ARCHIVE_TABLES_H
#define TPCGPU_COMMON_ARCHIVE_TABLES_H

#include "common/archive/format.h"

/* A token's share of a table is the square of its root. */
enum { MAX_ROOT = 4095 };

/* The tables as they are stored. Contexts that share one are a node of their field's
 * binary tree. */
typedef struct Roots {
    uint16_t table_of[ALL_CONTEXTS];
    uint16_t of_table[ALL_CONTEXTS][TOKENS];
} Roots;

/* A root is stored as its difference from the last, in an exponential Golomb code of this order. */
MATHS uint32_t root_order(uint32_t last_root) { return highest_set_bit(last_root | 4) - 2; }

typedef struct Code {
    uint32_t bits, count;
} Code;

MATHS Code code_of_root(uint32_t root, uint32_t last)
{
    const uint32_t order = root_order(last);
    const uint32_t difference = root >= last ? 2 * (root - last) : 2 * (last - root) - 1;
    const uint32_t coded = difference + (1u << order), length = highest_set_bit(coded);
    const uint32_t zeros = length - order;
    const Code code = {((coded & low_bits(length)) << 1 | 1) << zeros, zeros + 1 + length};
    return code;
}

/* A token's span is its first slot, plus its number of slots << 16. */
typedef struct Spans {
    uint32_t of_table[ALL_CONTEXTS][TOKENS];
} Spans;

/* Every token gets one slot, and its share of the others. All zeros mean equal shares. */
MATHS void fill_spans(const uint16_t *roots, uint32_t *spans)
{
    uint32_t total = 0, so_far = 0, first = 0;
    for (uint32_t token = 0; token < TOKENS; token++)
        total += (uint32_t)roots[token] * roots[token];
    const uint64_t scale = ((uint64_t)(SLOTS - TOKENS) << 32) / (total ? total : (uint32_t)TOKENS);
    for (uint32_t token = 0; token < TOKENS; token++) {
        so_far += (uint32_t)roots[token] * roots[token] + !total;
        const uint32_t end = token + 1 + (uint32_t)((so_far * scale + UINT32_MAX) >> 32);
        spans[token] = first | (end - first) << 16;
        first = end;
    }
}

/* A decoder finds a slot's token by the stretch that the slot is in. */
enum { STRETCH_BITS = 7, STRETCH = 1 << STRETCH_BITS, STRETCHES = SLOTS / STRETCH };

MATHS uint32_t token_amid(const uint32_t *spans, uint32_t stretch)
{
    uint32_t token = 0;
    for (uint32_t step = TOKENS / 2; step; step /= 2)
        token += (spans[token + step] & 0xFFFF) <= stretch * STRETCH + STRETCH / 2 ? step : 0;
    return token;
}

typedef struct Found {
    vint token;
    vuint span;
} Found;

MATHS vuint span_of(const Spans *spans, vint table, vint token)
{
    return v_load_u32((const uint32_t *)spans, table << TOKEN_BITS | token);
}

/* Goes from a guess to the token that has the slot. */
MATHS Found search_from(const Spans *spans, vint table, vint guess, vint slot)
{
    for (;;) {
        const Found found = {guess, span_of(spans, table, guess)};
        const vint within = slot - (vint)(found.span & 0xFFFF);
        const vmask is_wrong = (vuint)within >= found.span >> 16;
        if (!v_any(is_wrong)) return found;
        guess += v_select_int(is_wrong, (within >> 31) | 1, v_int(0));
    }
}

#endif
