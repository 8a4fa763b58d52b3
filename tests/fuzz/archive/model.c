#include "fuzz/archive/model.h"

#include "common/archive/model.h"

typedef struct Copier {
    Source source;
    FILE *model;
    uint64_t taken, put; /* bits */
    uint32_t word;       /* that is being filled */
} Copier;

static uint32_t take(Copier *copier, uint32_t count)
{
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++, copier->taken++)
        if (copier->taken / 8 < copier->source.left)
            bits |= (copier->source.at[copier->taken / 8] >> copier->taken % 8 & 1u) << i;
    return bits;
}

static uint32_t put(Copier *copier, uint32_t bits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        copier->word |= (bits >> i & 1) << copier->put % 32;
        if (++copier->put % 32) continue;
        fwrite(&copier->word, sizeof copier->word, 1, copier->model);
        copier->word = 0;
    }
    return bits;
}

static uint32_t copy(Copier *copier, uint32_t count)
{
    return put(copier, take(copier, count), count);
}

/* One that is out of range becomes the last one again. */
static uint32_t copy_root(Copier *copier, uint32_t last)
{
    const uint32_t order = root_order(last);
    uint32_t zeros = 0;
    while (zeros < 14 && !take(copier, 1)) zeros++;
    const uint32_t rest = take(copier, zeros + order);
    const uint32_t coded = (1u << (zeros + order)) + rest - (1u << order);
    const uint32_t root = coded % 2 ? last - (coded + 1) / 2 : last + coded / 2;
    if (root > MAX_ROOT) {
        put(copier, 1, 1 + order);
        return last;
    }
    put(copier, 1u << zeros, zeros + 1);
    put(copier, rest, zeros + order);
    return root;
}

static void copy_tree(Copier *copier, uint32_t contexts) // NOLINT(misc-no-recursion)
{
    if (contexts > 1 && copy(copier, 1)) {
        copy_tree(copier, contexts / 2);
        copy_tree(copier, contexts / 2);
        return;
    }
    const uint32_t first = copy(copier, TOKEN_BITS), last = copy(copier, TOKEN_BITS);
    for (uint32_t token = first, root = 0; token <= last; token++) root = copy_root(copier, root);
}

void repair_model(Source source, FILE *model)
{
    Copier copier = {.source = source, .model = model};
    const bool has_chains = copy(&copier, 1);
    put(&copier, min_u32(max_u32(take(&copier, 5), 6), 24), 5);
    for (int predictor = 0; predictor < PREDICTORS; predictor++)
        for (int i = 0; i < (int)target_of(predictor); i++)
            if (is_in_use(i, has_chains)) copy(&copier, 16);
    for (int i = 0; has_chains && i < NOISE_WORDS; i++) copy(&copier, 32);
    for (int field = !has_chains; field < FIELDS; field++) copy_tree(&copier, CONTEXTS);
    put(&copier, 0, -copier.put % 32);
}
