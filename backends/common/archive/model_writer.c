/* Writes a model. A sample's roots are small enough for TPCGPU_MAX_MODEL_BYTES: see fit.c. */
#include "common/archive/model.h"

typedef struct Printer {
    uint8_t *bytes;
    uint64_t waiting; /* bits that do not fill a word yet */
    uint32_t waiting_bits, length;
} Printer;

static void put(Printer *printer, uint32_t bits, uint32_t count)
{
    printer->waiting |= (uint64_t)bits << printer->waiting_bits;
    printer->waiting_bits += count;
    if (printer->waiting_bits < 32) return;
    memcpy(printer->bytes + printer->length, &printer->waiting, 4);
    printer->length += 4;
    printer->waiting >>= 32;
    printer->waiting_bits -= 32;
}

static void put_table(Printer *printer, const uint16_t *roots)
{
    uint32_t first = 0, last = TOKENS - 1;
    while (first < TOKENS - 1 && !roots[first]) first++;
    while (last > 0 && !roots[last]) last--;
    put(printer, first | last << TOKEN_BITS, 2 * TOKEN_BITS);
    for (uint32_t token = first; token <= last; token++) {
        const Code code = code_of_root(roots[token], token > first ? roots[token - 1] : 0);
        put(printer, code.bits, code.count);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_tree(Printer *printer, const Roots *roots, uint32_t first, uint32_t count)
{
    const bool is_split = roots->table_of[first] != roots->table_of[first + count - 1];
    put(printer, is_split, count > 1);
    if (is_split) {
        put_tree(printer, roots, first, count / 2);
        put_tree(printer, roots, first + count / 2, count / 2);
    } else {
        put_table(printer, roots->of_table[roots->table_of[first]]);
    }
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

uint32_t model_write(const Model *model, const Roots *roots, uint8_t *bytes)
{
    Printer printer = {.bytes = bytes};
    put_constants(&printer, model);
    for (uint32_t field = !model->has_chains; field < FIELDS; field++)
        put_tree(&printer, roots, field * CONTEXTS, CONTEXTS);
    put(&printer, 0, 31);
    return printer.length;
}
