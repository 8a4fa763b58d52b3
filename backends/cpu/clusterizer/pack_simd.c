#include "cpu/clusterizer/batch.h"
#include "cpu/stream.h"

_Static_assert(BATCH_DIGITS + TPCGPU_MAX_ROWS * COPY_RECORDS <= UINT16_MAX,
               "a Segment has 16 bits");

/* A key is a digit's bin within the slab, its row and its pad, in 7, 8 and 16 bits. */
enum { KEY_ROW_SHIFT = 16, KEY_BIN_SHIFT = 24, PREFETCH_DIGITS = 256 };

static inline uint32_t key_row(int32_t key) { return (uint32_t)key >> KEY_ROW_SHIFT & 0xFF; }

/* clang-format off */
#define FROM_FIRST_TWO(i, w) (3 * (i) + (w) < 2 * LANES ? 3 * (i) + (w) : -1)
#define FROM_THIRD(i, w) (3 * (i) + (w) < 2 * LANES ? (i) : 3 * (i) + (w) - LANES)
/* Word w of each digit in three vectors. */
#define DIGIT_WORD(v, w) __builtin_shufflevector( \
    __builtin_shufflevector((v)[0], (v)[1], ALL_LANES(FROM_FIRST_TWO, w)), (v)[2], ALL_LANES(FROM_THIRD, w))
/* clang-format on */

static inline vfloat gains_of(const PackTask *task, vuint row, vuint pad)
{
    const vint first_column =
        v_gather(&task->layout->row[0].first_column, (vint)row * (int32_t)sizeof(RowLayout));
    const vint column = first_column + (vint)pad; /* the pad has not been checked yet */
    return v_from_bits(
        v_gather(task->gains, 4 * (column & (column < (int32_t)task->layout->columns))));
}

/* Makes the records and keys of LANES digits, and returns which of them are faulty. */
MATHS vmask convert(const PackTask *task, const tpcgpu_digit *digits, uint32_t *records,
                    int32_t *keys)
{
    vuint words[3];
    UNROLL
    for (size_t i = 0; i < 3; i++)
        memcpy(&words[i], (const char *)digits + i * sizeof(vuint), sizeof(vuint));
    const vuint time = DIGIT_WORD(words, 0), place = DIGIT_WORD(words, 2);
    const vfloat charge = (vfloat)DIGIT_WORD(words, 1);
    const vuint bin = time & (SLAB_BINS - 1), row = place >> 8 & 0xFF, pad = place >> 16;

    const vuint value = (vuint)cell_value(task->gains ? charge * gains_of(task, row, pad) : charge);
    const vuint record = bin << RECORD_BIN_SHIFT | pad << RECORD_PAD_SHIFT | value;
    const vuint key = bin << KEY_BIN_SHIFT | row << KEY_ROW_SHIFT | pad;
    memcpy(records, &record, sizeof record);
    memcpy(keys, &key, sizeof key);
    return (time >> SLAB_BITS != task->batch->slab) | ((place & 0xFF) != task->batch->sector) |
           v_not(charge_is_valid(charge));
}

static bool convert_all(const PackTask *shared_task, PackScratch *scratch)
{
    const Batch batch = *shared_task->batch; /* copies, which the stores below cannot alias */
    PackTask task = *shared_task;
    task.batch = &batch;
    vmask faulty = v_int(0);
    uint32_t i = 0;
    for (; i + LANES <= batch.digits; i += LANES) {
        for (size_t byte = 0; byte < LANES * sizeof(tpcgpu_digit); byte += 64)
            __builtin_prefetch((const char *)(task.digits + i) +
                               PREFETCH_DIGITS * sizeof(tpcgpu_digit) + byte);
        faulty |= convert(&task, task.digits + i, scratch->records + i, scratch->keys + 1 + i);
    }
    tpcgpu_digit rest[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        rest[lane] = task.digits[min_u32(i + lane, batch.digits - 1)];
    faulty |= convert(&task, rest, scratch->records + i, scratch->keys + 1 + i);
    return !v_any(faulty);
}

/* A run is the digits of one row in one time bin. Returns their number, or 0 unless keys ascend. */
static uint32_t find_runs(PackScratch *scratch, uint32_t digits)
{
    scratch->keys[0] = -1;
    uint32_t ascents = 0;
    uint16_t *starts = scratch->run_starts;
    for (uint32_t i = 0; i < digits; i += LANES) {
        vint before, key;
        memcpy(&before, scratch->keys + i, sizeof before);
        memcpy(&key, scratch->keys + i + 1, sizeof key);
        ascents += count_set_bits(v_mask_bits(key > before));
        /* Without a branch on the number of runs, while there are few. */
        uint32_t bits = v_mask_bits((key ^ before) >> KEY_ROW_SHIFT != 0);
        uint16_t *const end = starts + count_set_bits(bits);
        do {
            UNROLL
            for (int k = 0; k < LANES / 4 + 1; k++, bits &= bits - 1)
                *starts++ = (uint16_t)(i + (uint32_t)__builtin_ctz(bits | 1u << LANES));
        } while (bits);
        starts = end;
    }
    *starts = (uint16_t)digits;
    return ascents == digits ? (uint32_t)(starts - scratch->run_starts) : 0;
}

/* Gives each row its segment. Returns false if a run ends outside its row. */
static bool lay_out_rows(const PackTask *task, const PackScratch *scratch, uint32_t runs,
                         uint32_t *next)
{
    const PadLayout *layout = task->layout;
    uint32_t counts[TPCGPU_MAX_ROWS] = {0};
    bool is_outside = false;
    for (uint32_t run = 0; run < runs; run++) {
        const uint32_t end = scratch->run_starts[run + 1];
        const int32_t last_key = scratch->keys[end];
        counts[key_row(last_key)] += end - scratch->run_starts[run];
        is_outside |= (last_key & 0xFFFF) >= layout->row[key_row(last_key)].pads;
    }
    for (uint32_t row = 0, first = 0; row < layout->rows; row++) {
        task->segments[row] = (Segment){(uint16_t)first, (uint16_t)counts[row]};
        next[row] = first;
        if (counts[row]) first += counts[row] + COPY_RECORDS;
    }
    return !is_outside;
}

static void note_digits(const PackTask *task, const PackScratch *scratch, uint32_t runs)
{
    typedef uint16_t Block __attribute__((vector_size(COPY_RECORDS * sizeof(uint16_t))));
    Block steps;
    for (int i = 0; i < COPY_RECORDS; i++) steps[i] = (uint16_t)i;
    uint32_t next[TPCGPU_MAX_ROWS];
    for (uint32_t row = 0; row < task->layout->rows; row++) next[row] = task->segments[row].first;
    for (uint32_t run = 0; run < runs; run++) {
        const uint32_t begin = scratch->run_starts[run], end = scratch->run_starts[run + 1];
        uint32_t *row_next = &next[key_row(scratch->keys[end])];
        uint16_t *to = task->record_digits + *row_next;
        *row_next += end - begin;
        for (uint32_t i = begin; i < end; i += COPY_RECORDS, to += COPY_RECORDS) {
            const Block digits = steps + (uint16_t)i;
            memcpy(to, &digits, sizeof digits);
        }
    }
}

bool ISA_NAME(pack_batch)(const PackTask *task, PackScratch *scratch)
{
    if (!convert_all(task, scratch)) return false;
    const uint32_t runs = find_runs(scratch, task->batch->digits);
    uint32_t next[TPCGPU_MAX_ROWS];
    if (!runs || !lay_out_rows(task, scratch, runs, next)) return false;

    for (uint32_t run = 0; run < runs; run++) {
        const uint32_t begin = scratch->run_starts[run], end = scratch->run_starts[run + 1];
        uint32_t *row_next = &next[key_row(scratch->keys[end])];
        uint32_t *to = scratch->by_row + *row_next;
        *row_next += end - begin;
        __builtin_prefetch(to + 2 * (size_t)COPY_RECORDS, 1);
        for (uint32_t i = begin; i < end; i += COPY_RECORDS, to += COPY_RECORDS)
            memcpy(to, scratch->records + i, COPY_RECORDS * sizeof *to);
    }
    stream_out(task->records, scratch->by_row,
               batch_room(task->batch->digits, task->layout->rows) * sizeof(uint32_t));
    if (task->record_digits) note_digits(task, scratch, runs);
    return true;
}
