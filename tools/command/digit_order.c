#include "digit_order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Entry {
    uint64_t cell; /* within the sector */
    uint64_t index;
} Entry;

uint64_t find_sector(const NpyReader *reader, uint64_t low, unsigned sector)
{
    for (uint64_t high = reader->header.length; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        tpcgpu_digit digit;
        if (npy_read(reader, middle, 1, &digit) && digit.sector >= sector) high = middle;
        else low = middle + 1;
    }
    return low;
}

bool seems_ordered_by_sector(const NpyReader *reader)
{
    enum { SAMPLES = 1024 };
    const uint64_t length = reader->header.length;
    unsigned sector = 0;
    for (uint64_t at = 0; at < length; at += length / SAMPLES + 1) {
        tpcgpu_digit digit;
        if (!npy_read(reader, at, 1, &digit)) continue;
        if (digit.sector < sector) return false;
        sector = digit.sector;
    }
    return true;
}

static bool is_below(const char *name, uint32_t value, uint32_t limit)
{
    return value < limit || FAILURE("%s is %u, but must be below %u", name, value, limit);
}

static bool check_digit(const tpcgpu_geometry *geometry, const tpcgpu_digit *digit, uint64_t index)
{
    return (is_below("sector", digit->sector, geometry->sectors) &&
            is_below("row", digit->row, geometry->rows) &&
            is_below("pad", digit->pad, geometry->pads_per_row[digit->row]) &&
            is_below("time", digit->time, TPCGPU_MAX_TIME_BINS) &&
            ((isfinite(digit->charge) && digit->charge >= 0) ||
             FAILURE("charge is %g, but must be finite and not negative",
                     (double)digit->charge))) ||
           FAILURE("digit %" PRIu64 ": %s", index, failure_message());
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    if (a->cell != b->cell) return a->cell < b->cell ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static Entry *group_by_sector(const tpcgpu_digit *digits, uint64_t length,
                              uint64_t starts[TPCGPU_MAX_SECTORS + 1])
{
    uint64_t next[TPCGPU_MAX_SECTORS + 1] = {0};
    for (uint64_t i = 0; i < length; i++) next[digits[i].sector + 1]++;
    for (int sector = 0; sector < TPCGPU_MAX_SECTORS; sector++) next[sector + 1] += next[sector];
    memcpy(starts, next, sizeof next);
    Entry *entries = must_allocate(length, sizeof *entries);
    for (uint64_t i = 0; i < length; i++)
        entries[next[digits[i].sector]++] = (Entry){
            (uint64_t)digits[i].time << 24 | (uint64_t)digits[i].row << 16 | digits[i].pad, i};
    return entries;
}

static tpcgpu_digit *sort_digits(const tpcgpu_digit *digits, uint64_t length,
                                 uint64_t starts[TPCGPU_MAX_SECTORS + 1])
{
    Entry *entries = group_by_sector(digits, length, starts);
    tpcgpu_digit *sorted = must_allocate(length, sizeof *sorted);
    uint64_t repeat = length;
#pragma omp parallel for schedule(dynamic) reduction(min : repeat)
    for (int sector = 0; sector < TPCGPU_MAX_SECTORS; sector++) {
        const uint64_t first = starts[sector], end = starts[sector + 1];
        qsort(entries + first, end - first, sizeof *entries, compare_entries);
        for (uint64_t i = first; i < end; i++) {
            sorted[i] = digits[entries[i].index];
            if (i > first && entries[i].cell == entries[i - 1].cell && entries[i].index < repeat)
                repeat = entries[i].index;
        }
    }
    free(entries);
    if (repeat == length) return sorted;
    const tpcgpu_digit *digit = &digits[repeat];
    failure_record("digit %" PRIu64 " is a duplicate: an earlier one also has sector %u, row %u, "
                   "pad %u and time %u",
                   repeat, digit->sector, digit->row, digit->pad, digit->time);
    free(sorted);
    return NULL;
}

tpcgpu_digit *load_sorted_digits(const NpyReader *reader, const tpcgpu_geometry *geometry,
                                 uint64_t starts[TPCGPU_MAX_SECTORS + 1])
{
    const uint64_t length = reader->header.length;
    tpcgpu_digit *digits = must_allocate(length, sizeof *digits);
    bool ok = npy_read(reader, 0, length, digits);
    for (uint64_t i = 0; ok && i < length; i++) ok = check_digit(geometry, &digits[i], i);
    tpcgpu_digit *sorted = ok ? sort_digits(digits, length, starts) : NULL;
    free(digits);
    return sorted;
}
