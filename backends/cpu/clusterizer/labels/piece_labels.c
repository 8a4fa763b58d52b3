/* Rows have room for the usual number of labels, and threads a table for the usual lists. A row
 * that needs a larger table gets its own and is gathered again. One that needs more room is only
 * counted at first, and gathered again straight into the output. */
#include "cpu/clusterizer/labels/piece_labels.h"

#include "cpu/clusterizer/labels/row_labels.h"

enum { USUAL_LABELS_PER_CLUSTER = 3, SPARE_LABELS = 256, USUAL_TABLE_SIZE = 4096 };

typedef struct Worker {
    LabelRing ring;
    uint64_t table[USUAL_TABLE_SIZE];
} Worker;

/* Beside each Row. */
typedef struct RowLabels {
    uint64_t first_gathered, first_output, count;
    uint64_t first_slot, table_size; /* of its own table; 0 if it needs none */
} RowLabels;

static uint64_t room_of(const Row *row)
{
    return (uint64_t)row->clusters * USUAL_LABELS_PER_CLUSTER + SPARE_LABELS;
}

static RowLabels *row_labels(const PieceLabels *labels, uint64_t index)
{
    return (RowLabels *)labels->memory->rows.data + index;
}

static uint64_t *gathered_in(const PieceLabels *labels, const RowLabels *lists)
{
    return (uint64_t *)labels->memory->gathered.data + lists->first_gathered;
}

static uint64_t *ends_in(const PieceLabels *labels, const Row *row)
{
    return (uint64_t *)labels->memory->ends.data + row->first_output;
}

static void gather_row(const PieceLabels *labels, uint64_t index, uint32_t worker, LabelSink sink)
{
    const Piece *piece = labels->piece;
    const Row *row = piece_row(piece, index);
    RowLabels *lists = row_labels(labels, index);
    Worker *memory = (Worker *)labels->memory->workers.data + worker;
    RowTask records;
    piece_describe_row(piece, row, worker, &records);
    RowLabelTask task = {.row = &records,
                         .record_digits = piece->memory->record_digits.data,
                         .input = labels->input,
                         .footprints = piece_footprints(piece, row),
                         .clusters = row->clusters,
                         .ring = &memory->ring,
                         .table = {memory->table, USUAL_TABLE_SIZE}};
    if (lists->table_size)
        task.table = (ParticleTable){(uint64_t *)labels->memory->tables.data + lists->first_slot,
                                     lists->table_size};
    const uint64_t needed_size = label_row(&task, &sink, ends_in(labels, row));
    lists->table_size = max_u64(lists->table_size, needed_size);
    lists->count = sink.count;
}

static void gather_task(void *argument, uint64_t index, uint32_t worker)
{
    const PieceLabels *labels = argument;
    gather_row(labels, index, worker,
               (LabelSink){.labels = gathered_in(labels, row_labels(labels, index)),
                           .room = room_of(piece_row(labels->piece, index))});
}

static void gather_again_task(void *argument, uint64_t index, uint32_t worker)
{
    if (row_labels(argument, index)->table_size) gather_task(argument, index, worker);
}

static tpcgpu_status reserve(const tpcgpu_device *device, LabelMemory *memory, uint64_t rows,
                             uint64_t clusters)
{
    const uint64_t room = clusters * USUAL_LABELS_PER_CLUSTER + rows * SPARE_LABELS;
    TRY(reserve_bytes(device, &memory->rows, rows * sizeof(RowLabels)));
    TRY(reserve_bytes(device, &memory->gathered, room * sizeof(uint64_t)));
    TRY(reserve_bytes(device, &memory->ends, clusters * sizeof(uint64_t)));
    return reserve_bytes(device, &memory->workers, device->threads * sizeof(Worker));
}

static tpcgpu_status reserve_tables(const tpcgpu_device *device, LabelMemory *memory,
                                    uint64_t slots)
{
    return reserve_bytes(device, &memory->tables, slots * sizeof(uint64_t));
}

static tpcgpu_status plan_rows(const PieceLabels *labels)
{
    const Piece *piece = labels->piece;
    TRY(reserve(piece->device, labels->memory, piece->row_count, piece->clusters));
    for (uint64_t i = 0, room = 0; i < piece->row_count; room += room_of(piece_row(piece, i++)))
        *row_labels(labels, i) = (RowLabels){.first_gathered = room};
    return TPCGPU_OK;
}

tpcgpu_status piece_labels_gather(PieceLabels *labels)
{
    const tpcgpu_device *device = labels->piece->device;
    const uint64_t rows = labels->piece->row_count;
    TRY(plan_rows(labels));
    TRY(pool_run(device->pool, 0.35, rows, gather_task, labels));

    uint64_t slots = 0;
    for (uint64_t i = 0; i < rows; i++) {
        row_labels(labels, i)->first_slot = slots;
        slots += row_labels(labels, i)->table_size;
    }
    TRY(reserve_tables(device, labels->memory, slots));
    if (slots) TRY(pool_run(device->pool, 0, rows, gather_again_task, labels));

    labels->count = 0;
    for (uint64_t i = 0; i < rows; i++) {
        row_labels(labels, i)->first_output = labels->count;
        labels->count += row_labels(labels, i)->count;
    }
    return TPCGPU_OK;
}

typedef struct Copy {
    const PieceLabels *labels;
    uint64_t *output, *ends;
    uint64_t first;
} Copy;

static void copy_task(void *argument, uint64_t index, uint32_t worker)
{
    const Copy *copy = argument;
    const Row *row = piece_row(copy->labels->piece, index);
    const RowLabels *lists = row_labels(copy->labels, index);
    const uint64_t first = copy->first + lists->first_output;
    if (lists->count > room_of(row))
        gather_row(copy->labels, index, worker,
                   (LabelSink){.labels = copy->output + first, .room = lists->count});
    else if (lists->count)
        memcpy(copy->output + first, gathered_in(copy->labels, lists),
               lists->count * sizeof(uint64_t));
    const uint64_t *ends = ends_in(copy->labels, row);
    for (uint32_t i = 0; i < row->clusters; i++)
        copy->ends[row->first_output + i] = first + ends[i];
}

tpcgpu_status piece_labels_copy_out(const PieceLabels *labels, uint64_t *output, uint64_t first,
                                    uint64_t *ends)
{
    Copy copy = {labels, output, ends, first};
    return pool_run(labels->piece->device->pool, 0.05, labels->piece->row_count, copy_task, &copy);
}

/* A row's table is less than four times the labels of one of its clusters. */
tpcgpu_status piece_labels_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request)
{
    const uint64_t digits = request->size.digits,
                   rows = (uint64_t)request->plane->sectors * request->plane->rows;
    LabelMemory memory = {0};
    TRY(reserve(dry_run, &memory, min_u64(rows, digits), digits));
    return reserve_tables(dry_run, &memory, 4 * request->size.labels);
}

void label_memory_release(tpcgpu_context *context, LabelMemory *memory)
{
    scratch_release(context, &memory->rows);
    scratch_release(context, &memory->ends);
    scratch_release(context, &memory->gathered);
    scratch_release(context, &memory->workers);
    scratch_release(context, &memory->tables);
}
