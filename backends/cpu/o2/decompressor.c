/* The decompressor. A tile is a range of tracks. One pass counts each tile's clusters in every row,
 * which gives it a place of its own there; a second decodes them into those places. */
#include "common/o2/decoding.h"
#include "cpu/o2/follow.h"
#include "cpu/o2/workshop.h"

enum { TASK_ROWS = 8, ROW_TASKS = O2_ROWS / TASK_ROWS, TILES_PER_THREAD = 8 };

enum { TILES, PLACES, ROWS, POINTS };

typedef struct Tile {
    uint32_t first_track, first_cluster;
    uint32_t in_row[O2_ROWS]; /* first how many clusters it has there, then where the next goes */
} Tile;

typedef struct Row {
    uint32_t source, destination; /* of its unattached clusters */
} Row;

typedef struct Decompression {
    O2Workshop *shop;
    tpcgpu_o2_header header;
    O2Stream stream;
    uint32_t tile_count;
    Tile *tiles;     /* and one that marks the end */
    Row *rows;       /* likewise */
    O2Place *places; /* per attached cluster */
    O2Point *points; /* a batch for each thread */
    PackedCluster *clusters;
} Decompression;

static InputFault find_rows(Decompression *call)
{
    uint64_t sum = 0;
    for (uint32_t row = 0; row <= O2_ROWS; row++) {
        call->rows[row].source = (uint32_t)sum;
        if (row < call->header.rows) sum += call->stream.columns.row_length[row];
    }
    return sum == call->header.unattached ? NO_INPUT_FAULT : input_fault(O2_ROW_LENGTHS_SUM, 0, 0);
}

static InputFault find_tiles(Decompression *call)
{
    const O2Entry16 *lengths = call->stream.columns.track_length;
    uint64_t sum = 0;
    for (uint32_t tile = 0, track = 0; tile <= call->tile_count; tile++) {
        const uint64_t first = (uint64_t)call->header.tracks * tile / call->tile_count;
        for (; track < first; sum += lengths[track++])
            if (!lengths[track]) return input_fault(O2_EMPTY_TRACK, track, 0);
        call->tiles[tile].first_track = track;
        call->tiles[tile].first_cluster = (uint32_t)sum;
    }
    return sum == call->header.attached ? NO_INPUT_FAULT : input_fault(O2_TRACK_LENGTHS_SUM, 0, 0);
}

static void count_tile(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Decompression *call = argument;
    const O2Stream stream = call->stream;
    Tile *tile = &call->tiles[task];
    O2Place *places = call->places;
    memset(tile->in_row, 0, sizeof tile->in_row);
    uint32_t first = tile->first_cluster;
    for (uint32_t track = tile->first_track; track < tile[1].first_track; track++) {
        const uint32_t length = stream.columns.track_length[track];
        O2Steps sum = 0;
        for (uint32_t entry = 0; entry < length; entry++) {
            const O2Steps step = o2_get_step(&stream.columns, track, first, entry);
            const InputFault fault = o2_check_step(step, track, entry);
            if (fault != NO_INPUT_FAULT && report_fault(&call->shop->fault, fault)) return;
            sum += step;
            const O2Place place = o2_place(&stream, step, sum);
            places[first + entry] = place;
            tile->in_row[o2_place_row(place)]++;
        }
        first += length;
    }
}

/* Gives each tile its offset within each row of a sector, and the rows their sizes. */
static void stack_tiles(void *argument, uint64_t sector, uint32_t worker)
{
    (void)worker;
    const Decompression *call = argument;
    uint32_t sums[O2_SECTOR_ROWS] = {0};
    for (uint32_t tile = 0; tile <= call->tile_count; tile++) {
        uint32_t *in_row = call->tiles[tile].in_row + sector * O2_SECTOR_ROWS;
        for (int row = 0; row < O2_SECTOR_ROWS; row++) {
            const uint32_t own = tile < call->tile_count ? in_row[row] : 0;
            in_row[row] = sums[row];
            sums[row] += own;
        }
    }
}

static void place_rows(Decompression *call, uint32_t *counts)
{
    const uint32_t *attached = call->tiles[call->tile_count].in_row;
    for (uint32_t row = 0, start = 0; row < O2_ROWS; start += counts[row++]) {
        call->rows[row].destination = start + attached[row];
        counts[row] = attached[row] + (call->rows[row + 1].source - call->rows[row].source);
    }
}

typedef struct Batch {
    uint32_t first_track, first_cluster, tracks, clusters;
    O2Point *points;
    O2Span spans[O2_BATCH_TRACKS];
} Batch;

/* Moves on to the next batch, and reads its residuals. */
static void load_batch(const Decompression *call, Batch *batch, uint32_t end_track)
{
    const O2Columns columns = call->stream.columns;
    const uint32_t first_track = batch->first_track += batch->tracks;
    const uint32_t first_cluster = batch->first_cluster += batch->clusters;
    uint32_t tracks = 0, clusters = 0;
    for (;
         first_track + tracks < end_track && tracks < O2_BATCH_TRACKS && clusters < O2_BATCH_POINTS;
         tracks++) {
        const uint32_t track = first_track + tracks, first = first_cluster + clusters;
        const O2Span span = {clusters, columns.track_length[track], columns.q_pt[track]};
        const O2Place *places = call->places + first;
        O2Point *points = batch->points + clusters;
        for (uint32_t entry = 0; entry < span.length; entry++)
            points[entry] = o2_get_point(&columns, track, first, entry, places[entry]);
        batch->spans[tracks] = span;
        clusters += span.length;
    }
    batch->tracks = tracks;
    batch->clusters = clusters;
}

static InputFault find_stop(const Decompression *call, const Batch *batch)
{
    for (uint32_t i = 0, track = batch->first_track; i < batch->tracks; i++, track++)
        if (batch->spans[i].length != call->stream.columns.track_length[track])
            return input_fault(O2_MODEL_STOPS, track, batch->spans[i].length);
    return NO_INPUT_FAULT;
}

static void scatter_batch(const Decompression *call, const Batch *batch, uint32_t *next_in_row)
{
    const O2Stream stream = call->stream;
    const uint32_t first = batch->first_cluster, count = batch->clusters;
    const O2Place *places = call->places + first;
    const O2Point *points = batch->points;
    PackedCluster *clusters = call->clusters;
    for (uint32_t i = 0; i < count; i++) {
        PackedCluster *to = &clusters[next_in_row[o2_place_row(places[i])]++];
        *to = o2_get_cluster(&stream, &stream.columns.attached, first + i, o2_point_time(points[i]),
                             o2_point_pad(points[i]));
        __builtin_prefetch((const char *)to + 64, 1); /* no hardware follows thousands of rows */
    }
}

static void decode_tile(const Decompression *call, Tile *tile, uint32_t worker)
{
    O2Point *points = call->points + (size_t)worker * O2_BATCH_ROOM;
    const uint32_t *attached = call->tiles[call->tile_count].in_row;
    for (int row = 0; row < O2_ROWS; row++)
        tile->in_row[row] += call->rows[row].destination - attached[row];

    O2FollowBatch *follow = ISA_PICK(call->shop->device->isa, o2_decode_batch);
    Batch batch = {tile->first_track, tile->first_cluster, .points = points};
    while (batch.first_track + batch.tracks < tile[1].first_track) {
        if (!pool_goes_on(call->shop->device->pool, worker, 0)) return;
        load_batch(call, &batch, tile[1].first_track);
        follow(&call->stream.course, points, batch.spans, batch.tracks);
        if (report_fault(&call->shop->fault, find_stop(call, &batch))) return;
        scatter_batch(call, &batch, tile->in_row);
    }
}

static void decode_row(const Decompression *call, const Row *row)
{
    const O2Stream stream = call->stream;
    const uint32_t kept = stream.has_differences ? UINT32_MAX : 0, end = row[1].source;
    PackedCluster *to = call->clusters + row->destination;
    for (uint32_t at = row->source, time = 0, pad = 0; at < end; at++) {
        time = (time & kept) + stream.columns.time_step[at];
        pad = (pad & kept) + stream.columns.pad_step[at];
        *to++ = o2_get_cluster(&stream, &stream.columns.unattached, at, time, pad);
    }
}

/* One round for both kinds, so that the small tasks of rows even out the threads' ends. */
static void decode_part(void *argument, uint64_t task, uint32_t worker)
{
    const Decompression *call = argument;
    if (task < call->tile_count) {
        const double clusters = (double)call->header.attached + call->header.unattached;
        pool_note_done(call->shop->device->pool, worker,
                       call->tiles[task].first_cluster / clusters);
        decode_tile(call, &call->tiles[task], worker);
        return;
    }
    const Row *rows = call->rows + (task - call->tile_count) * TASK_ROWS;
    for (int i = 0; i < TASK_ROWS; i++) decode_row(call, &rows[i]);
}

static tpcgpu_status decode(Decompression *call, uint32_t *counts)
{
    O2Workshop *shop = call->shop;
    Pool *pool = shop->device->pool;
    if (report_fault(&shop->fault, find_rows(call)) || report_fault(&shop->fault, find_tiles(call)))
        return TPCGPU_OK;
    pool_begin_stage(pool, 0, 1);
    TRY(pool_run(pool, call->header.tracks ? 0.2 : 0, call->tile_count, count_tile, call));
    if (shop->fault != NO_INPUT_FAULT) return TPCGPU_OK;
    TRY(pool_run(pool, 0, O2_SECTORS, stack_tiles, call));
    place_rows(call, counts);
    return pool_run(pool, 1, call->clusters ? call->tile_count + ROW_TASKS : 0, decode_part, call);
}

static tpcgpu_status reserve(Decompression *call)
{
    O2Workshop *shop = call->shop;
    const uint64_t threads = shop->device->threads;
    call->tile_count =
        (uint32_t)min_u64(call->header.tracks / O2_BATCH_TRACKS + 1, TILES_PER_THREAD * threads);
    RESERVE_SLOT(shop, TILES, call->tiles, call->tile_count + 1);
    RESERVE_SLOT(shop, ROWS, call->rows, O2_ROWS + 1);
    RESERVE_SLOT(shop, PLACES, call->places, call->header.attached);
    RESERVE_SLOT(shop, POINTS, call->points, threads * O2_BATCH_ROOM);
    return TPCGPU_OK;
}

static tpcgpu_status decompress(void *state, const void *argument)
{
    const tpcgpu_o2_decompressor_job *job = argument;
    Decompression call = {.shop = state};
    o2_workshop_open(call.shop, &job->rows);
    TRY(o2_read_header(job->flat->data, job->flat->length, &call.header));
    TRY(o2_size_outputs(job, &call.header));
    TRY(reserve(&call));
    call.stream = o2_open_stream(&call.header, job->flat->data, &call.shop->tables, &job->settings);
    call.clusters = job->clusters->data;
    TRY(decode(&call, job->counts->data));
    return o2_explain_flat(&call.header, job->flat->length, call.shop->fault);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    bound_o2_decompressor_outputs(request, bound);
    return reserve(&(Decompression){
        .shop = &(O2Workshop){.device = &dry_run},
        .header = {.tracks = capped_u32(most_flat_tracks(request->size.compressed_bytes)),
                   .attached = capped_u32(bound->clusters)}});
}

const tpcgpu_processor_table CPU_O2_DECOMPRESSOR = {.create = o2_workshop_create,
                                                    .destroy = o2_workshop_destroy,
                                                    .wait = decompress,
                                                    .bound = bound_memory};
