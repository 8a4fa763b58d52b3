#include "cpu/clusterizer/piece.h"

enum { CACHE_LINE = 64, USUAL_DIGITS_PER_CLUSTER = 4, SPARE_CLUSTERS = 256 };

static uint64_t worker_bytes(const Piece *piece)
{
    return round_up(max_u64(sizeof(PackScratch), tile_bytes(piece->layout->widest_pitch)),
                    CACHE_LINE);
}

static void *worker_memory(const Piece *piece, uint32_t worker)
{
    return (char *)piece->memory->workers.data + worker * worker_bytes(piece);
}

static Segment *segments_of(const Piece *piece, uint64_t batch)
{
    return (Segment *)piece->memory->segments.data + batch * piece->layout->rows;
}

static void pack_task(void *argument, uint64_t index, uint32_t worker)
{
    Piece *piece = argument;
    const Batch *batch = &piece->batches[index];
    const PackTask task = {
        .layout = piece->layout,
        .batch = batch,
        .digits = piece->digits + batch->first_digit,
        .gains =
            piece->gains ? piece->gains + (size_t)batch->sector * piece->layout->columns : NULL,
        .records = (uint32_t *)piece->memory->records.data + batch->first_record,
        .record_digits = piece->keeps_footprints
                             ? (uint16_t *)piece->memory->record_digits.data + batch->first_record
                             : NULL,
        .segments = segments_of(piece, index)};
    if (!ISA_PICK(piece->device->isa, pack_batch)(&task, worker_memory(piece, worker)))
        piece->is_refused = true;
}

static tpcgpu_status reserve_records(const Piece *piece, uint64_t records, uint64_t sectors)
{
    const tpcgpu_device *device = piece->device;
    PieceMemory *memory = piece->memory;
    const uint32_t rows = piece->layout->rows;
    TRY(reserve_bytes(device, &memory->records, records * sizeof(uint32_t)));
    if (piece->keeps_footprints)
        TRY(reserve_bytes(device, &memory->record_digits, records * sizeof(uint16_t)));
    TRY(reserve_bytes(device, &memory->segments, piece->batch_count * rows * sizeof(Segment)));
    TRY(reserve_bytes(device, &memory->rows, sectors * rows * sizeof(Row)));
    return reserve_bytes(device, &memory->workers, device->threads * worker_bytes(piece));
}

static tpcgpu_status reserve_found(const Piece *piece, uint64_t found)
{
    if (piece->keeps_footprints)
        TRY(reserve_bytes(piece->device, &piece->memory->footprints, found * sizeof(Footprint)));
    return reserve_bytes(piece->device, &piece->memory->found, found * sizeof(tpcgpu_cluster));
}

static tpcgpu_status pack(Piece *piece)
{
    Batch *const end = piece->batches + piece->batch_count;
    uint64_t records = 0;
    for (Batch *batch = piece->batches; batch < end; batch++) {
        batch->first_record = records;
        records += batch_room(batch->digits, piece->layout->rows);
    }
    TRY(reserve_records(piece, records, end[-1].sector - piece->batches->sector + 1));
    return pool_run(piece->device->pool, 0.25, piece->batch_count, pack_task, piece);
}

/* Lists the rows that have digits, each with room for its clusters. */
static tpcgpu_status plan_rows(Piece *piece)
{
    PieceMemory *memory = piece->memory;
    const Batch *batches = piece->batches;
    const uint32_t rows = piece->layout->rows;
    Row *next = memory->rows.data;
    uint64_t found = 0;
    for (uint64_t first = 0, end = 0; first < piece->batch_count; first = end) {
        uint32_t digits[TPCGPU_MAX_ROWS] = {0};
        for (; end < piece->batch_count && batches[end].sector == batches[first].sector; end++)
            for (uint32_t row = 0; row < rows; row++)
                digits[row] += segments_of(piece, end)[row].count;
        for (uint32_t row = 0; row < rows; row++) {
            if (!digits[row]) continue;
            const uint32_t usual = digits[row] / USUAL_DIGITS_PER_CLUSTER + SPARE_CLUSTERS;
            const uint32_t room =
                memory->needs_full_room ? digits[row] : min_u32(digits[row], usual);
            *next++ = (Row){.first_batch = first,
                            .batches = (uint32_t)(end - first),
                            .index = row,
                            .first_found = found,
                            .room = room};
            found += room + 1;
        }
    }
    piece->row_count = (uint64_t)(next - (Row *)memory->rows.data);
    return reserve_found(piece, found);
}

static tpcgpu_cluster *found_in(const Piece *piece, const Row *row)
{
    return (tpcgpu_cluster *)piece->memory->found.data + row->first_found;
}

Footprint *piece_footprints(const Piece *piece, const Row *row)
{
    return piece->keeps_footprints ? (Footprint *)piece->memory->footprints.data + row->first_found
                                   : NULL;
}

void piece_describe_row(const Piece *piece, const Row *row, uint32_t worker, RowTask *task)
{
    *task = (RowTask){.rules = piece->rules,
                      .layout = piece->layout->row[row->index],
                      .batches = piece->batches + row->first_batch,
                      .batch_count = row->batches,
                      .records = piece->memory->records.data,
                      .segments = segments_of(piece, row->first_batch) + row->index,
                      .rows = piece->layout->rows,
                      .pool = piece->device->pool,
                      .worker = worker};
}

static void find_task(void *argument, uint64_t index, uint32_t worker)
{
    const Piece *piece = argument;
    Row *row = piece_row(piece, index);
    RowTask task;
    piece_describe_row(piece, row, worker, &task);
    find_noisy_pads(&task);
    row->clusters = ISA_PICK(piece->device->isa, find_clusters)(
        &task, worker_memory(piece, worker), found_in(piece, row), piece_footprints(piece, row),
        row->room);
}

/* Returns false if a row had too little room. */
static bool count_clusters(Piece *piece)
{
    Row *rows = piece->memory->rows.data;
    piece->clusters = 0;
    for (Row *row = rows; row < rows + piece->row_count; row++) {
        if (row->clusters > row->room) return false;
        piece->counts[piece->batches[row->first_batch].sector * piece->layout->rows + row->index] =
            row->clusters;
        row->first_output = piece->clusters;
        piece->clusters += row->clusters;
    }
    return true;
}

tpcgpu_status piece_find(Piece *piece)
{
    TRY(pack(piece));
    while (!piece->is_refused) {
        TRY(plan_rows(piece));
        TRY(pool_run(piece->device->pool, piece->keeps_footprints ? 0.3 : 0.7, piece->row_count,
                     find_task, piece));
        if (count_clusters(piece)) break;
        piece->memory->needs_full_room = true;
    }
    return TPCGPU_OK;
}

typedef struct Copy {
    const Piece *piece;
    tpcgpu_cluster *output;
} Copy;

static void copy_task(void *argument, uint64_t index, uint32_t worker)
{
    (void)worker;
    const Copy *copy = argument;
    const Row *row = piece_row(copy->piece, index);
    memcpy(copy->output + row->first_output, found_in(copy->piece, row),
           row->clusters * sizeof(tpcgpu_cluster));
}

tpcgpu_status piece_copy_out(const Piece *piece, tpcgpu_cluster *output)
{
    Copy copy = {piece, output};
    return pool_run(piece->device->pool, 1, piece->row_count, copy_task, &copy);
}

/* A row may have room for a cluster for each digit, and for one more. */
tpcgpu_status piece_bound(const tpcgpu_device *dry_run, const PadLayout *layout, PieceSize most,
                          bool keeps_footprints)
{
    const Piece piece = {.device = dry_run,
                         .layout = layout,
                         .batch_count = most.batches,
                         .keeps_footprints = keeps_footprints,
                         .memory = &(PieceMemory){.needs_full_room = true}};
    TRY(reserve_records(&piece, most.digits + most.segments * COPY_RECORDS, layout->sectors));
    return reserve_found(&piece, most.digits + (uint64_t)layout->sectors * layout->rows);
}

void piece_memory_release(tpcgpu_context *context, PieceMemory *memory)
{
    scratch_release(context, &memory->records);
    scratch_release(context, &memory->segments);
    scratch_release(context, &memory->rows);
    scratch_release(context, &memory->found);
    scratch_release(context, &memory->workers);
    scratch_release(context, &memory->record_digits);
    scratch_release(context, &memory->footprints);
}
