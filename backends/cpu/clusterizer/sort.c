#include "cpu/clusterizer/sort.h"

#include "common/atomics.h"
#include "cpu/sums.h"

/* Digits are dealt into buckets of 64 time bins of a sector, which threads then sort. */
enum { BUCKET_SHIFT = 24, SECTOR_BUCKETS = TPCGPU_MAX_TIME_BINS / 64, TASK_DIGITS = 1 << 16 };

/* A digit's key within its bucket, over its index. Entries also pass through the room
 * for digits. */
typedef uint64_t Entry __attribute__((aligned(4), may_alias));
enum { INDEX_BITS = 64 - BUCKET_SHIFT, PASS_BITS = 6, PASS_VALUES = 1 << PASS_BITS };

typedef struct Sorter {
    const PadLayout *layout;
    FinderRules rules;
    const tpcgpu_digit *digits;
    uint64_t count, buckets;
    tpcgpu_digit *sorted;
    uint64_t *entries; /* in the end only their indices */
    uint64_t *ends;    /* of the buckets; at first their sizes, and then where each goes on */
    uint64_t first_invalid, first_duplicate; /* or `count` */
} Sorter;

static uint64_t lay_out(Sorter *sorter, void *base)
{
    uint64_t used = 0;
    sorter->sorted = scratch_carve(base, &used, sorter->count * sizeof *sorter->sorted);
    sorter->entries = scratch_carve(base, &used, sorter->count * sizeof *sorter->entries);
    sorter->ends = scratch_carve(base, &used, sorter->buckets * sizeof *sorter->ends);
    return used;
}

static void count_digits(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    Sorter *sorter = argument;
    const uint64_t end = min_u64((task + 1) * TASK_DIGITS, sorter->first_invalid);
    for (uint64_t i = task * TASK_DIGITS; i < end; i++) {
        const tpcgpu_digit digit = sorter->digits[i];
        if (!digit_is_valid(digit, sorter->layout, &sorter->rules)) {
            sorter->first_invalid = i;
            return;
        }
        sorter->ends[cell_key(digit) >> BUCKET_SHIFT]++;
    }
}

static void deal_digits(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Sorter *sorter = argument;
    const uint64_t end = min_u64((task + 1) * TASK_DIGITS, sorter->count);
    for (uint64_t i = task * TASK_DIGITS; i < end; i++) {
        const uint64_t key = cell_key(sorter->digits[i]);
        sorter->entries[sorter->ends[key >> BUCKET_SHIFT]++] = key << INDEX_BITS | i;
    }
}

/* Stable, so that equal keys keep the order of their indices. */
static void sort_pass(const Entry *from, uint64_t count, int shift, Entry *to)
{
    uint64_t next[PASS_VALUES] = {0};
    for (uint64_t i = 0; i < count; i++) next[(from[i] >> shift) % PASS_VALUES]++;
    sum_before_u64(next, PASS_VALUES);
    for (uint64_t i = 0; i < count; i++) to[next[(from[i] >> shift) % PASS_VALUES]++] = from[i];
}

static void sort_bucket(void *argument, uint64_t bucket, uint32_t worker)
{
    (void)worker;
    Sorter *sorter = argument;
    const uint64_t begin = bucket ? sorter->ends[bucket - 1] : 0,
                   count = sorter->ends[bucket] - begin;
    uint64_t *entries = sorter->entries + begin;
    tpcgpu_digit *sorted = sorter->sorted + begin;
    for (int shift = INDEX_BITS; count > 1 && shift < 64; shift += 2 * PASS_BITS) {
        sort_pass(entries, count, shift, (Entry *)sorted);
        sort_pass((const Entry *)sorted, count, shift + PASS_BITS, entries);
    }
    for (uint64_t i = 0, previous = UINT64_MAX; i < count; i++) {
        const uint64_t key = entries[i] >> INDEX_BITS;
        entries[i] -= key << INDEX_BITS;
        sorted[i] = sorter->digits[entries[i]];
        if (key == previous) shared_lower_u64(&sorter->first_duplicate, entries[i]);
        previous = key;
    }
}

tpcgpu_status sort_digits(const tpcgpu_device *device, const tpcgpu_clusterizer_job *job,
                          const PadLayout *layout, SortedDigits *sorted)
{
    const tpcgpu_digit *digits = job->digits->data;
    const uint64_t count = job->digits->length, tasks = divide_up(count, TASK_DIGITS);
    Sorter sorter = {.layout = layout,
                     .rules = finder_rules(&job->settings),
                     .digits = digits,
                     .count = count,
                     .buckets = (uint64_t)layout->sectors * SECTOR_BUCKETS,
                     .first_invalid = count,
                     .first_duplicate = count};
    TRY(reserve_bytes(device, &sorted->memory, lay_out(&sorter, NULL)));
    lay_out(&sorter, sorted->memory.data);

    memset(sorter.ends, 0, sorter.buckets * sizeof *sorter.ends);
    TRY(pool_run_alone(device->pool, 0.15, tasks, count_digits, &sorter));
    if (sorter.first_invalid < count)
        return fail_invalid_digit(job, sorter.first_invalid, digits[sorter.first_invalid]);
    sum_before_u64(sorter.ends, sorter.buckets);
    TRY(pool_run_alone(device->pool, 0.35, tasks, deal_digits, &sorter));
    TRY(pool_run(device->pool, 0.5, sorter.buckets, sort_bucket, &sorter));
    if (sorter.first_duplicate < count)
        return fail_duplicate_digit(job, sorter.first_duplicate, digits[sorter.first_duplicate]);
    sorted->digits = sorter.sorted;
    sorted->origins = sorter.entries;
    return TPCGPU_OK;
}

void sort_digits_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request)
{
    Sorter sorter = {.count = request->size.digits,
                     .buckets = (uint64_t)request->plane->sectors * SECTOR_BUCKETS};
    *dry_run->dry_run_bytes += lay_out(&sorter, NULL);
}
