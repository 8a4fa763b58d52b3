/* Writes the compressor's columns. Records are first lined up in a small array, so that the loops
 * which split them into columns are long and plain, and the compiler makes vector code of them. */
#include "cpu/clusters/rounding.h"
#include "cpu/o2/compression.h"

#ifdef __clang__
#define COLUMNS_DO_NOT_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define COLUMNS_DO_NOT_OVERLAP _Pragma("GCC ivdep")
#endif

static void round_in_place(const O2Settings *settings, void *records, size_t count)
{
    const Rounding rounding = o2_rounding(settings);
    if (is_lossy(rounding)) ISA_NAME(round_records)(rounding, records, count, records);
}

/* ---- Tracks ---- */

enum { LINE_UP = 512 };

typedef struct TrackWriter {
    size_t shape_at, residual_at; /* in the columns */
    uint32_t shape_count, residual_count;
    O2Shape shapes[LINE_UP];
    O2Point previous[LINE_UP], points[LINE_UP];
} TrackWriter;

static void flush(const O2Compression *call, TrackWriter *writer)
{
    const O2Settings settings = call->settings;
    const O2Columns columns = call->columns;
    const size_t shape_at = writer->shape_at, shapes = writer->shape_count;
    const size_t residual_at = writer->residual_at, residuals = writer->residual_count;
    round_in_place(&settings, writer->shapes, shapes);
    COLUMNS_DO_NOT_OVERLAP
    for (size_t i = 0; i < shapes; i++)
        o2_put_shape(&columns.attached, shape_at + i, writer->shapes[i]);
    COLUMNS_DO_NOT_OVERLAP
    for (size_t i = 0; i < residuals; i++)
        o2_put_residual(&settings, &columns, residual_at + i, writer->previous[i],
                        writer->points[i]);
    writer->shape_at += shapes;
    writer->residual_at += residuals;
    writer->shape_count = writer->residual_count = 0;
}

static void line_up(const O2Compression *call, TrackWriter *writer, O2Span span)
{
    const O2Point *points = call->points + span.first;
    const O2Shape *shapes = call->shapes + span.first;
    for (uint32_t done = 0; done < span.length;) {
        const uint32_t count = min_u32(span.length - done, LINE_UP - writer->shape_count);
        const uint32_t first = max_u32(done, 1), residuals = done + count - first;
        memcpy(writer->shapes + writer->shape_count, shapes + done, count * sizeof *shapes);
        memcpy(writer->previous + writer->residual_count, points + first - 1,
               residuals * sizeof *points);
        memcpy(writer->points + writer->residual_count, points + first, residuals * sizeof *points);
        writer->shape_count += count;
        writer->residual_count += residuals;
        done += count;
        if (writer->shape_count == LINE_UP) flush(call, writer);
    }
}

void ISA_NAME(o2_write_tracks)(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const O2Stored before = call->stored[task];
    TrackWriter writer = {.shape_at = before.clusters,
                          .residual_at = before.clusters - before.tracks};
    uint32_t track = before.tracks;
    for (uint64_t index = task * TASK_TRACKS; index < end_of_track_task(&call->input, task);
         index++) {
        const O2Span span = call->spans[index];
        if (!span.length) continue;
        o2_put_track(&call->columns, track++, span, call->points[span.first]);
        line_up(call, &writer, span);
    }
    flush(call, &writer);
}

/* ---- Rows ---- */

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

static void sort_chunk(const O2Settings *given, const PackedCluster *chunk, size_t count,
                       PackedCluster *sorted)
{
    const O2Settings settings = *given;
    uint64_t keys[O2_CHUNK], spare[O2_CHUNK];
    for (size_t i = 0; i < count; i++) keys[i] = o2_sort_key(&settings, chunk[i], (uint32_t)i);
    const uint64_t *order = sort_by_insertion(keys, (uint32_t)count)
                                ? keys
                                : sort_by_radix(keys, spare, (uint32_t)count);
    for (size_t i = 0; i < count; i++) sorted[i] = chunk[order[i] % O2_CHUNK];
}

/* Copies the next unattached clusters from `*position` on, and moves past them. */
static size_t fill_chunk(const O2Compression *call, size_t *position, size_t end,
                         PackedCluster *chunk)
{
    const PackedCluster *clusters = call->input.clusters;
    const uint8_t *is_taken = call->is_taken;
    size_t count = 0, i = *position;
    while (i < end && count < O2_CHUNK)
        for (const size_t stop = min_u64(end, i + O2_CHUNK - count); i < stop; i++) {
            __builtin_prefetch((const char *)&clusters[i] + 2048); /* across pages, too */
            chunk[count] = clusters[i];
            count += 1u - is_taken[i];
        }
    *position = i;
    return count;
}

static void write_row(const O2Compression *call, uint64_t row)
{
    const O2Settings settings = call->settings;
    const O2Columns columns = call->columns;
    const size_t end = call->input.row_starts[row + 1];
    PackedCluster unsorted[O2_CHUNK], line[1 + O2_CHUNK]; /* after the last of the chunk before */
    line[0] = (PackedCluster){0};
    size_t at = call->unattached[row];
    for (size_t position = call->input.row_starts[row]; position < end;) {
        const size_t count =
            fill_chunk(call, &position, end, o2_sorts(&settings) ? unsorted : line + 1);
        if (o2_sorts(&settings)) sort_chunk(&settings, unsorted, count, line + 1);
        round_in_place(&settings, line + 1, count);
        COLUMNS_DO_NOT_OVERLAP
        for (size_t i = 0; i < count; i++)
            o2_put_unattached(&settings, &columns, at + i, line[i], line[i + 1]);
        line[0] = line[count];
        at += count;
    }
    columns.row_length[row] = (uint32_t)(at - call->unattached[row]);
}

void ISA_NAME(o2_write_rows)(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const uint32_t *starts = call->input.row_starts;
    uint32_t latest = 0;
    for (uint64_t row = task * O2_TASK_ROWS; row < (task + 1) * O2_TASK_ROWS; row++) {
        write_row(call, row);
        for (size_t i = starts[row]; i < starts[row + 1]; i++)
            latest = max_u32(latest, packed_time(call->input.clusters[i]));
    }
    call->latest_time[task] = latest;
}
