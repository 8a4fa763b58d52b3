#include "common/archive/model.h"

Model model_of_detector(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                        int32_t charge_bits)
{
    uint32_t widest = 0;
    for (uint32_t row = 0; row < plane->rows; row++) widest = max_u32(widest, plane->pads[row]);
    Model model = {.rows = (int32_t)plane->rows,
                   .pad_shift = (int32_t)highest_set_bit((widest - 1) | 64),
                   .charge_bits = charge_bits ? charge_bits : 16};
    if (tpcgpu_has_places(places)) {
        const ChainRow any = chain_row(1, 1, 1, 1, places->drift_cm_per_bin);
        model.cm_per_time = any.cm_per_time;
        model.times_per_cm = any.times_per_cm;
    }
    return model;
}

void describe_rows(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places, RowFacts *facts)
{
    memset(facts, 0, sizeof *facts);
    for (uint32_t i = 0; i < plane->rows; i++) {
        facts->packed[i] = plane->pads[i] | 64 * i / plane->rows << 11;
        if (!tpcgpu_has_places(places)) continue;
        const ChainRow row =
            chain_row(places->row_x_cm[i], places->pad_width_cm[i], places->pad_length_cm[i], 1, 1);
        const int32_t length = log_of(row.length) - log_of(places->pad_length_cm[0]);
        facts->packed[i] |= (uint32_t)v_clamp_int(length, -1024, 1024) << 17;
        facts->x[i] = row.x;
        facts->length[i] = row.length;
        facts->cm_per_pad[i] = row.cm_per_pad;
        facts->pads_per_cm[i] = row.pads_per_cm;
    }
}

typedef struct Parser {
    const uint8_t *bytes;
    uint64_t length, at; /* `at` in bits */
    bool is_bad;
    Roots *roots;
    uint32_t table_count;
} Parser;

/* At least 57 bits, with zeros beyond the end. */
static uint64_t peek(const Parser *parser)
{
    const uint64_t byte = parser->at / 8;
    uint64_t word = 0;
    if (byte + sizeof word <= parser->length) memcpy(&word, parser->bytes + byte, sizeof word);
    else if (byte < parser->length) memcpy(&word, parser->bytes + byte, parser->length - byte);
    return word >> parser->at % 8;
}

static uint32_t take(Parser *parser, uint32_t count)
{
    const uint32_t bits = (uint32_t)peek(parser) & low_bits(count);
    parser->at += count;
    return bits;
}

static uint32_t take_root(Parser *parser, uint32_t last)
{
    const uint64_t bits = peek(parser);
    const uint32_t zeros = lowest_set_bit(bits | 1 << 14), order = root_order(last);
    const uint32_t count = zeros + order;
    const uint32_t coded =
        (1u << count) + ((uint32_t)(bits >> (zeros + 1)) & low_bits(count)) - (1u << order);
    const uint32_t root = last + ((coded >> 1) ^ -(coded & 1));
    parser->at += zeros + 1 + count;
    parser->is_bad |= root > MAX_ROOT;
    return root & MAX_ROOT;
}

static void take_table(Parser *parser, uint16_t *roots)
{
    memset(roots, 0, TOKENS * sizeof *roots);
    const uint32_t first = take(parser, TOKEN_BITS), last = take(parser, TOKEN_BITS);
    for (uint32_t token = first, root = 0; token <= last; token++)
        roots[token] = (uint16_t)(root = take_root(parser, root));
}

/* A range of contexts either has one table, or is split in halves. */
static void take_tree(Parser *parser, uint32_t first, uint32_t count) // NOLINT(misc-no-recursion)
{
    if (count > 1 && take(parser, 1)) {
        take_tree(parser, first, count / 2);
        take_tree(parser, first + count / 2, count / 2);
        return;
    }
    for (uint32_t i = first; i < first + count; i++)
        parser->roots->table_of[i] = (uint16_t)parser->table_count;
    take_table(parser, parser->roots->of_table[parser->table_count++]);
}

static void take_constants(Parser *parser, Model *model)
{
    model->has_chains = (int32_t)take(parser, 1);
    model->time_bits = (int32_t)take(parser, 5);
    parser->is_bad |= model->time_bits < 6 || model->time_bits > 24;
    parser->is_bad |= model->has_chains && !(model->times_per_cm > 0);
    for (int predictor = 0; predictor < PREDICTORS; predictor++)
        for (int i = 0; i < (int)target_of(predictor); i++)
            if (is_in_use(i, model->has_chains))
                model->weights[predictor][i] = (int16_t)take(parser, 16);
    uint32_t noise[NOISE_WORDS] = {0};
    for (int i = 0; model->has_chains && i < NOISE_WORDS; i++) noise[i] = take(parser, 32);
    memcpy(&model->noise, noise, sizeof noise);
}

tpcgpu_status model_read(const tpcgpu_decompressor_job *job, Model *model, Roots *roots,
                         uint32_t *table_count)
{
    Parser parser = {.bytes = job->model, .length = job->model_bytes, .roots = roots};
    *model = model_of_detector(job->plane, job->places, job->charge_bits);
    take_constants(&parser, model);
    if (parser.is_bad) return FAIL(TPCGPU_ERROR_DATA, "the archive's model has a bad constant");
    for (uint32_t field = !model->has_chains; field < FIELDS; field++)
        take_tree(&parser, field * CONTEXTS, CONTEXTS);
    if (round_up(parser.at, 32) != 8 * parser.length || peek(&parser))
        return FAIL(TPCGPU_ERROR_DATA, "the archive's model does not end where the head says");
    if (parser.is_bad) return FAIL(TPCGPU_ERROR_DATA, "the archive's model has a bad table");
    *table_count = parser.table_count;
    return TPCGPU_OK;
}
