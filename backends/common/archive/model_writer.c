/* Fits the tables, and writes a model. Neighbouring contexts share a table where that saves more
 * than it costs, which keeps small archives small. */
#include "common/archive/fit.h"
#include "common/archive/model.h"
#include "common/kalman/elementary.h"

/* Tables beyond this are left out. Only contrived input comes near. */
enum { ROOM_BITS = 8 * (TPCGPU_MAX_MODEL_BYTES - 65536) };

typedef struct Printer {
    uint8_t *bytes;
    uint64_t at;                   /* in bits */
    float scale;                   /* the archive's clusters over the sample's */
    float log_roots[MAX_ROOT + 1]; /* 0 until it is needed */
} Printer;

/* Whatever was beyond `at` is overwritten, so a printer can be set back. */
static void put(Printer *printer, uint64_t bits, uint32_t count)
{
    uint8_t *place = printer->bytes + printer->at / 8;
    const uint64_t word = (*place & low_bits(printer->at % 8)) | bits << printer->at % 8;
    memcpy(place, &word, sizeof word);
    printer->at += count;
}

/* Counts are known to a square root, so equal steps of the root are equally well spent. */
static uint32_t root_of(uint32_t count)
{
    return min_u32((uint32_t)(sqrtf((float)(int32_t)count) * (2.f / 3) + 0.5f), MAX_ROOT);
}

typedef struct Code {
    uint64_t bits;
    uint32_t count;
} Code;

static Code code_of_root(uint32_t root, uint32_t last)
{
    const uint32_t order = root_order(last);
    const uint32_t difference = root >= last ? 2 * (root - last) : 2 * (last - root) - 1;
    const uint32_t coded = difference + (1u << order), count = highest_set_bit(coded);
    const uint32_t zeros = count - order;
    return (Code){((uint64_t)(coded & low_bits(count)) << 1 | 1) << zeros, zeros + 1 + count};
}

/* The tokens of a range of contexts. */
typedef struct Tally {
    uint32_t counts[TOKENS];
    uint32_t first, end; /* of the tokens that occur */
} Tally;

static bool is_empty(const Tally *tally) { return tally->first >= tally->end; }

static void put_table(Printer *printer, const Tally *tally)
{
    put(printer, is_empty(tally) ? 1 : tally->first | (tally->end - 1) << TOKEN_BITS,
        2 * TOKEN_BITS);
    for (uint32_t token = tally->first, last = 0; token < tally->end; token++) {
        const uint32_t root = root_of(tally->counts[token]);
        const Code code = code_of_root(root, last);
        put(printer, code.bits, code.count);
        last = root;
    }
}

/* In bits: the table, and the tokens under it. Those outside the sample fit it less well. */
static double cost_of(Printer *printer, const Tally *tally)
{
    if (is_empty(tally)) return 2 * TOKEN_BITS;
    uint32_t table_bits = 2 * TOKEN_BITS, total = 0, shares = 0, kinds = 0;
    double logs = 0;
    for (uint32_t token = tally->first, last = 0; token < tally->end; token++) {
        const uint32_t count = tally->counts[token], root = root_of(count);
        if (root > 1 && printer->log_roots[root] == 0)
            printer->log_roots[root] = v_log((float)root);
        table_bits += code_of_root(root, last).count;
        last = root;
        total += count;
        shares += root * root;
        kinds += count != 0;
        logs += (double)count * printer->log_roots[root];
    }
    const double nats = (double)total * v_log((float)shares) - 2 * logs;
    return table_bits + 1.442695 * (printer->scale * nats + (printer->scale - 1) * kinds);
}

static void tally_context(Tally *tally, const uint32_t *counts)
{
    memcpy(tally->counts, counts, sizeof tally->counts);
    uint32_t any = 0;
    for (uint32_t token = 0; token < TOKENS; token++) any |= counts[token];
    tally->first = any ? 0 : TOKENS;
    tally->end = any ? TOKENS : 0;
    while (any && !counts[tally->first]) tally->first++;
    while (any && !counts[tally->end - 1]) tally->end--;
}

static void add_tally(Tally *tally, const Tally *other)
{
    for (uint32_t token = other->first; token < other->end; token++)
        tally->counts[token] += other->counts[token];
    tally->first = min_u32(tally->first, other->first);
    tally->end = max_u32(tally->end, other->end);
}

/* Prints the halves, and takes them back if one table is cheaper. Gives the cost. */
// NOLINTNEXTLINE(misc-no-recursion)
static double put_tree(Printer *printer, const uint32_t *counts, uint32_t contexts, Tally *tally)
{
    const uint64_t start = printer->at;
    double split_cost = INFINITY;
    if (contexts == 1) {
        tally_context(tally, counts);
    } else {
        Tally upper;
        put(printer, 1, 1);
        split_cost = put_tree(printer, counts, contexts / 2, tally);
        split_cost +=
            put_tree(printer, counts + (size_t)contexts / 2 * TOKENS, contexts / 2, &upper);
        add_tally(tally, &upper);
    }
    const double cost = cost_of(printer, tally);
    if (split_cost < cost && printer->at < ROOM_BITS) return split_cost + 1;
    printer->at = start;
    put(printer, 0, contexts > 1);
    put_table(printer, tally);
    return cost + (contexts > 1);
}

static void put_constants(Printer *printer, const Model *model)
{
    put(printer, (uint32_t)model->has_chains, 1);
    put(printer, (uint32_t)model->time_bits, 5);
    for (int predictor = 0; predictor < PREDICTORS; predictor++)
        for (int i = 0; i < (int)target_of(predictor); i++)
            if (is_in_use(i, model->has_chains))
                put(printer, (uint16_t)model->weights[predictor][i], 16);
    uint32_t noise[NOISE_WORDS];
    memcpy(noise, &model->noise, sizeof noise);
    for (int i = 0; model->has_chains && i < NOISE_WORDS; i++) put(printer, noise[i], 32);
}

uint32_t model_write(const Model *model, const Census *census, uint32_t clusters, uint8_t *bytes)
{
    uint32_t sampled = 0;
    for (uint32_t i = 0; i < CONTEXTS * TOKENS; i++) sampled += census->counts[FIELD_CLASS][i];
    Printer printer = {.bytes = bytes,
                       .scale = (float)max_u32(clusters, 1) / (float)max_u32(sampled, 1)};
    bytes[0] = 0;
    put_constants(&printer, model);
    for (uint32_t field = !model->has_chains; field < FIELDS; field++) {
        Tally all;
        put_tree(&printer, census->counts[field], CONTEXTS, &all);
    }
    put(&printer, 0, 0);
    return (uint32_t)(round_up(printer.at, 32) / 8);
}
