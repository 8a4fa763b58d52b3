#include "cpu/clusterizer/sort.h"

#include <stdlib.h>

/* Digits are dealt into buckets of 64 time bins of a sector, which threads then sort. */
enum { BUCKET_SHIFT = 24, SECTOR_BUCKETS = TPCGPU_MAX_TIME_BINS / 64 };

typedef struct Entry {
    uint64_t key, index;
} Entry;

typedef struct Sorter {
    const tpcgpu_digit *digits;
    tpcgpu_digit *sorted;
    Entry *entries;
    uint64_t *bucket_starts;
} Sorter;

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void deal(const Sorter *sorter, uint64_t count, uint64_t buckets)
{
    uint64_t *starts = memset(sorter->bucket_starts, 0, (buckets + 1) * sizeof *starts);
    for (uint64_t i = 0; i < count; i++) starts[cell_key(sorter->digits[i]) >> BUCKET_SHIFT]++;
    for (uint64_t bucket = 0; bucket < buckets; bucket++) starts[bucket + 1] += starts[bucket];
    for (uint64_t i = count; i-- > 0;) {
        const uint64_t key = cell_key(sorter->digits[i]);
        sorter->entries[--starts[key >> BUCKET_SHIFT]] = (Entry){key, i};
    }
}

static void sort_bucket(void *argument, uint64_t bucket, uint32_t worker)
{
    (void)worker;
    const Sorter *sorter = argument;
    const uint64_t begin = sorter->bucket_starts[bucket], end = sorter->bucket_starts[bucket + 1];
    qsort(sorter->entries + begin, end - begin, sizeof(Entry), compare_entries);
    for (uint64_t i = begin; i < end; i++)
        sorter->sorted[i] = sorter->digits[sorter->entries[i].index];
}

static const uint64_t *keep_only_indices(Entry *entries, uint64_t count)
{
    uint64_t *indices = (uint64_t *)entries;
    for (uint64_t i = 0; i < count; i++) indices[i] = entries[i].index;
    return indices;
}

tpcgpu_status sort_digits(const tpcgpu_device *device, const tpcgpu_clusterizer_job *job,
                          const PadLayout *layout, SortedDigits *sorted)
{
    const tpcgpu_digit *digits = job->digits->data;
    const uint64_t count = job->digits->length,
                   buckets = (uint64_t)layout->sectors * SECTOR_BUCKETS;
    TRY(check_digits_on_host(job));

    TRY(scratch_reserve(device->context, &sorted->memory,
                        count * (sizeof *digits + sizeof(Entry)) +
                            (buckets + 2) * sizeof(uint64_t)));
    Sorter sorter = {.digits = digits, .sorted = sorted->memory.data};
    sorter.entries = (Entry *)((uint64_t *)sorted->memory.data +
                               divide_up(count * sizeof *digits, sizeof(uint64_t)));
    sorter.bucket_starts = (uint64_t *)(sorter.entries + count);
    deal(&sorter, count, buckets);
    pool_run(device->pool, buckets, sort_bucket, &sorter);

    uint64_t duplicate = count;
    for (uint64_t i = 1; i < count; i++)
        if (sorter.entries[i].key == sorter.entries[i - 1].key)
            duplicate = min_u64(duplicate, sorter.entries[i].index);
    if (duplicate < count) return fail_duplicate_digit(job, duplicate, digits[duplicate]);
    sorted->digits = sorter.sorted;
    sorted->origins = job->digit_labels ? keep_only_indices(sorter.entries, count) : NULL;
    return TPCGPU_OK;
}
