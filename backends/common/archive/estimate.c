/* A token's share of a table is in proportion to its count in the writer's sample, with one factor
 * for all tables. So the model tells both what a token costs and how often it came. */
#include "common/archive/estimate.h"

#include "common/archive/model.h"
#include "common/archive/tokens.h"
#include "common/kalman/elementary.h"

/* How often a field has each token, among heads and among the clusters that follow. All of it sums
 * to 1. Only CLASS, Q_TOT, TIME and PAD tell the two apart. */
typedef struct Usage {
    double of_heads[TOKENS], of_followers[TOKENS];
    double token_bits; /* the mean cost */
} Usage;

static void add_table(Usage *usage, const uint16_t *roots, double follower_share)
{
    uint32_t spans[TOKENS];
    fill_spans(roots, spans);
    for (uint32_t token = 0; token < TOKENS; token++) {
        const double share = (double)roots[token] * roots[token];
        usage->of_heads[token] += share * (1 - follower_share);
        usage->of_followers[token] += share * follower_share;
        usage->token_bits += share * 1.442695 * v_log((float)SLOTS / (float)(spans[token] >> 16));
    }
}

static Usage usage_of(const Roots *roots, Field field, double follower_share)
{
    Usage usage = {0};
    const uint16_t *table_of = &roots->table_of[(size_t)field * CONTEXTS];
    const bool has_one_table = table_of[0] == table_of[CONTEXTS - 1];
    for (uint32_t context = 0; context < CONTEXTS; context++)
        if (!context || table_of[context] != table_of[context - 1])
            add_table(&usage, roots->of_table[table_of[context]],
                      has_one_table ? follower_share : context >= CONTEXTS / 2);

    double total = 0;
    for (uint32_t token = 0; token < TOKENS; token++)
        total += usage.of_heads[token] + usage.of_followers[token];
    if (total == 0) return usage;
    for (uint32_t token = 0; token < TOKENS; token++) {
        usage.of_heads[token] /= total;
        usage.of_followers[token] /= total;
    }
    usage.token_bits /= total;
    return usage;
}

static double share_with(const double *classes, uint32_t bit)
{
    double share = 0;
    for (uint32_t token = 0; token < TOKENS; token++) share += token & bit ? classes[token] : 0;
    return share;
}

/* `rounding` is NULL unless the number is a charge. */
static double number_bits(const Usage *usage, int kept, int length, const Model *rounding)
{
    double bits = usage->token_bits;
    for (int token = 0; token < TOKENS; token++) {
        const Number number = number_of(token, kept, length);
        bits += (usage->of_heads[token] + usage->of_followers[token]) *
                (number.plain_bits - (rounding ? cleared_bits(rounding, number) : 0));
    }
    return bits;
}

static double flag_bits(const Usage *classes)
{
    return classes->token_bits + 4 * (share_with(classes->of_heads, CLASS_MORE_FLAGS) +
                                      share_with(classes->of_followers, CLASS_MORE_FLAGS));
}

static double pad_bits(const Usage *pads, const Usage *classes, const Model *model)
{
    double bits = pads->token_bits;
    for (int token = 0; token < TOKENS; token++)
        bits += pads->of_heads[token] * (token == TOKENS - 1 ? 16 : model->pad_shift) +
                pads->of_followers[token] * number_of(token, RESIDUAL_KEPT, 16).plain_bits;
    return fmax(bits - 6 * share_with(classes->of_heads, CLASS_WHOLE_PAD), pads->token_bits);
}

static void estimate_fields(const Model *model, const Roots *roots, double follower_share,
                            tpcgpu_archive_bits *bits)
{
    Usage usages[FIELDS] = {0};
    for (int field = !model->has_chains; field < FIELDS; field++)
        usages[field] = usage_of(roots, (Field)field, follower_share);
    bits->chains = usages[FIELD_LINK].token_bits;
    bits->time = number_bits(&usages[FIELD_TIME], TIME_KEPT, 32, NULL);
    bits->pad = pad_bits(&usages[FIELD_PAD], &usages[FIELD_CLASS], model);
    bits->sigma_time = number_bits(&usages[FIELD_SIGMA_TIME], WIDTH_KEPT, 8, NULL);
    bits->sigma_pad = number_bits(&usages[FIELD_SIGMA_PAD], WIDTH_KEPT, 8, NULL);
    bits->q_max = number_bits(&usages[FIELD_Q_MAX], CHARGE_KEPT, 16, model);
    bits->q_tot = number_bits(&usages[FIELD_Q_TOT], CHARGE_KEPT, 16, model);
    bits->flags = flag_bits(&usages[FIELD_CLASS]);
}

tpcgpu_status estimate_bits(tpcgpu_context *context, const tpcgpu_decompressor_job *job,
                            double follower_share, tpcgpu_archive_bits *bits)
{
    Scratch roots = {.memory = TPCGPU_MEMORY_HOST};
    TRY(scratch_reserve(context, &roots, sizeof(Roots)));
    Model model;
    uint32_t tables;
    const tpcgpu_status status = model_read(job, &model, roots.data, &tables);
    if (status == TPCGPU_OK) estimate_fields(&model, roots.data, follower_share, bits);
    scratch_release(context, &roots);
    return status;
}
