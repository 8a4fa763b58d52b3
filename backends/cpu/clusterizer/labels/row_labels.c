/* Walks along a row's records and its clusters together, since both are in the order of time. */
#include "cpu/clusterizer/labels/row_labels.h"

_Static_assert(RECORD_BIN_SHIFT - RECORD_PAD_SHIFT == FOOTPRINT_PAD_BITS,
               "records number cells as footprints do");

enum { BIN_CELLS = 1 << FOOTPRINT_PAD_BITS, WINDOW_REACH = 2 };

/* The row's records that have not entered the ring. */
typedef struct Reader {
    uint32_t batch;
    RecordRange rest; /* of that batch */
} Reader;

/* As in Footprint.peak. */
static inline uint32_t cell_number(const Batch *batch, uint32_t record)
{
    return batch->slab * SLAB_BINS * BIN_CELLS + (record >> RECORD_PAD_SHIFT);
}

static inline const uint64_t *offsets_of(const RowLabelTask *task, const Batch *batch,
                                         const uint32_t *record)
{
    const uint64_t digit = batch->first_digit + task->record_digits[record - task->row->records];
    return task->input->offsets + (task->input->origins ? task->input->origins[digit] : digit);
}

/* A row's digits lie in short runs, far apart. So each of the three dependent loads is asked for
 * ahead: records two batches, offsets one batch, and labels a few time bins before their use. */
static Reader read_batch(const RowLabelTask *task, uint32_t batch)
{
    const RowTask *row = task->row;
    prefetch_after(row, batch);
    if (batch + 1 < row->batch_count) {
        const RecordRange next = row_records(row, batch + 1);
        for (const uint32_t *record = next.begin; record < next.end; record++)
            __builtin_prefetch(offsets_of(task, row->batches + batch + 1, record), 0, 2);
    }
    return (Reader){batch, row_records(row, batch)};
}

static void fill_ring(const RowLabelTask *task, Reader *reader, uint32_t end_cell)
{
    for (;; *reader = read_batch(task, reader->batch + 1)) {
        const Batch *batch = task->row->batches + reader->batch;
        for (RecordRange *rest = &reader->rest; rest->begin < rest->end; rest->begin++) {
            const uint32_t cell = cell_number(batch, *rest->begin);
            if (cell >= end_cell) return;
            const uint64_t *offsets = offsets_of(task, batch, rest->begin);
            task->ring->cells[cell % RING_CELLS] = (LabelSpan){offsets[0], offsets[1]};
            if (offsets[0] < offsets[1]) __builtin_prefetch(task->input->labels + offsets[0]);
        }
        if (reader->batch + 1 == task->row->batch_count) return;
    }
}

/* The lists of a footprint's cells, in the order of the visit. Returns their number. */
static uint32_t visit(const LabelRing *ring, Footprint footprint, LabelSpan *spans)
{
    uint32_t count = 0;
    UNROLL
    for (int step = 0; step < WINDOW_CELLS; step++) {
        const int bit = visited_cell(step), dp = bit % 5 - WINDOW_REACH,
                  dt = bit / 5 - WINDOW_REACH;
        spans[count] = ring->cells[(footprint.peak + (uint32_t)(dt * BIN_CELLS + dp)) % RING_CELLS];
        count += footprint.cells >> bit & 1;
    }
    return count;
}

uint64_t label_row(const RowLabelTask *task, LabelSink *sink, uint64_t *ends)
{
    Reader reader = read_batch(task, 0);
    uint64_t needed_size = 0;
    for (uint32_t i = 0; i < task->clusters; i++) {
        if (!row_goes_on(task->row, i, task->clusters, 1 << 14)) break;
        const Footprint footprint = task->footprints[i];
        fill_ring(task, &reader,
                  (footprint.peak / BIN_CELLS + RING_BINS - WINDOW_REACH) * BIN_CELLS);
        LabelSpan spans[WINDOW_CELLS];
        const uint32_t count = visit(task->ring, footprint, spans);
        needed_size =
            max_u64(needed_size, merge_lists(task->input->labels, spans, count, task->table, sink));
        ends[i] = sink->count;
    }
    return needed_size;
}
