/* The compressor's work on rows: drop clusters, then sort and write those that no track took. */
#include "cpu/o2/compression.h"

void o2_clear_rows(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const uint32_t *starts = call->input.row_starts + task * O2_TASK_ROWS;
    const size_t count = starts[O2_TASK_ROWS] - starts[0];
    memset(call->is_taken + starts[0], 0, count);
    if (call->derived_words) memset(call->derived_words + starts[0], 0, count * sizeof(uint32_t));
}

static bool check_owners(O2Compression *call, uint32_t first, uint32_t end)
{
    const O2Input input = call->input;
    uint32_t unknown = 0;
    for (size_t i = first; i < end; i++) unknown |= o2_has_unknown_owner(&input, input.words[i]);
    if (!unknown) return true;
    while (!o2_has_unknown_owner(&input, input.words[first])) first++;
    return !o2_report(call->shop, o2_fault(O2_UNKNOWN_OWNER, first, 0));
}

static void drop_clusters(const O2Compression *call, uint32_t first, uint32_t end)
{
    const O2Input input = call->input;
    const uint8_t *is_unwanted = call->is_unwanted;
    uint8_t *is_taken = call->is_taken;
    for (size_t i = first; i < end; i++) {
        const uint32_t word = input.words[i];
        is_taken[i] |=
            o2_is_dropped(&input.settings, word, is_unwanted[word & TPCGPU_ATTACH_OWNER]);
    }
}

void o2_count_rows(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    O2Compression *call = argument;
    for (uint64_t row = task * O2_TASK_ROWS; row < (task + 1) * O2_TASK_ROWS; row++) {
        const uint32_t first = call->input.row_starts[row], end = call->input.row_starts[row + 1];
        if (call->input.words && !check_owners(call, first, end)) return;
        if (call->input.settings.reject) drop_clusters(call, first, end);
        uint32_t taken = 0;
        for (size_t i = first; i < end; i++) taken += call->is_taken[i];
        call->unattached[row] = end - first - taken;
    }
}

/* Gives up, leaving the keys in some order, if they are far from sorted. */
static bool sort_by_insertion(uint64_t *keys, uint32_t count)
{
    uint32_t moves = 0;
    for (uint32_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        uint32_t to = i;
        for (; to && keys[to - 1] > key; to--) keys[to] = keys[to - 1];
        keys[to] = key;
        moves += i - to;
        if (moves > 8 * i + 256) return false;
    }
    return true;
}

/* Stable, on the bits above the place, in which equal keys are ordered already. */
static const uint64_t *sort_by_radix(uint64_t *keys, uint64_t *spare, uint32_t count)
{
    uint64_t varying = 0;
    for (uint32_t i = 1; i < count; i++) varying |= keys[i] ^ keys[0];
    for (uint32_t shift = O2_CHUNK_BITS; varying >> shift; shift += 8) {
        uint16_t next[257] = {0};
        for (uint32_t i = 0; i < count; i++) next[(keys[i] >> shift & 0xFF) + 1]++;
        for (int digit = 0; digit < 256; digit++) next[digit + 1] += next[digit];
        for (uint32_t i = 0; i < count; i++) spare[next[keys[i] >> shift & 0xFF]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    return keys;
}

typedef struct RowWriter {
    uint32_t at;
    O2Cluster previous;
} RowWriter;

static void write_chunk(const O2Compression *call, RowWriter *writer, const O2Cluster *chunk,
                        uint32_t count)
{
    const O2Settings settings = call->input.settings;
    const O2Columns columns = call->columns;
    uint64_t keys[O2_CHUNK], spare[O2_CHUNK];
    const uint64_t *order = keys;
    for (uint32_t i = 0; i < count; i++) keys[i] = o2_sort_key(&settings, chunk[i], i);
    if (o2_sorts(&settings) && !sort_by_insertion(keys, count))
        order = sort_by_radix(keys, spare, count);

    O2Cluster previous = writer->previous;
    const uint32_t at = writer->at;
    for (uint32_t i = 0; i < count; i++) {
        const O2Cluster cluster = chunk[order[i] % O2_CHUNK];
        o2_put_unattached(&settings, &columns, at + i, previous, cluster);
        previous = cluster;
    }
    *writer = (RowWriter){at + count, previous};
}

/* Gives the latest time of all the row's clusters. */
static uint32_t write_row(const O2Compression *call, uint64_t row)
{
    const O2Cluster *clusters = call->input.clusters;
    const uint8_t *is_taken = call->is_taken;
    const size_t end = call->input.row_starts[row + 1];
    RowWriter writer = {.at = call->unattached[row]};
    uint32_t latest = 0;
    for (size_t i = call->input.row_starts[row]; i < end;) {
        O2Cluster chunk[O2_CHUNK];
        uint32_t count = 0;
        for (; i < end && count < O2_CHUNK; i++) {
            chunk[count] = clusters[i];
            count += !is_taken[i];
            latest = max_u32(latest, o2_time(clusters[i]));
        }
        write_chunk(call, &writer, chunk, count);
    }
    call->columns.row_length[row] = writer.at - call->unattached[row];
    return latest;
}

void o2_write_rows(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    uint32_t latest = 0;
    for (uint64_t row = task * O2_TASK_ROWS; row < (task + 1) * O2_TASK_ROWS; row++)
        latest = max_u32(latest, write_row(call, row));
    call->latest_time[task] = latest;
}
