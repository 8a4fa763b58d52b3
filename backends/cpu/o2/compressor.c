/* The compressor's phases. Nothing is written until all input is checked and all sizes known. */
#include "cpu/o2/compression.h"

#include "cpu/sums.h"

enum { ROW_TASKS = O2_ROWS / O2_TASK_ROWS };

enum {
    ROW_STARTS,
    WORDS,
    DESKS,
    TAKEN,
    UNWANTED,
    SPANS,
    POINTS,
    SHAPES,
    STORED,
    UNATTACHED,
    LATEST
};

static tpcgpu_status run(O2Compression *call, double share, uint64_t tasks, PoolTask *task)
{
    return pool_run(call->shop->device->pool, share, tasks, task, call);
}

/* One element more than is needed keeps every array from being NULL. */
static tpcgpu_status reserve(O2Compression *call, bool has_tracks, bool has_words)
{
    O2Workshop *shop = call->shop;
    const uint64_t clusters = call->input.cluster_count, tracks = call->input.track_count;
    RESERVE_SLOT(shop, ROW_STARTS, call->input.row_starts, O2_ROWS + 1);
    RESERVE_SLOT(shop, TAKEN, call->is_taken, clusters + 1);
    RESERVE_SLOT(shop, UNATTACHED, call->unattached, O2_ROWS);
    RESERVE_SLOT(shop, LATEST, call->latest_time, ROW_TASKS);
    if (!has_tracks) return TPCGPU_OK;

    const uint64_t candidates = o2_most_candidates(&call->settings, &call->input);
    RESERVE_SLOT(shop, DESKS, call->desks, shop->device->threads);
    RESERVE_SLOT(shop, UNWANTED, call->is_unwanted, tracks + 1);
    RESERVE_SLOT(shop, SPANS, call->spans, tracks);
    RESERVE_SLOT(shop, POINTS, call->points, candidates + 1);
    RESERVE_SLOT(shop, SHAPES, call->shapes, candidates + 1);
    RESERVE_SLOT(shop, STORED, call->stored, count_track_tasks(&call->input));
    if (!has_words) RESERVE_SLOT(shop, WORDS, call->derived_words, clusters + 1);
    return TPCGPU_OK;
}

static void take_arrays(O2Compression *call, const ClusterArrays *arrays)
{
    call->input.clusters = arrays->clusters->data;
    call->shop->fault =
        find_row_starts(&call->input, arrays->counts->data, call->shop->arrays[ROW_STARTS].data);
    if (!arrays->tracks) return;
    call->is_unwanted[0] = false; /* a word of 0 looks here, even if there is no track */
    call->input.tracks = arrays->tracks->data;
    call->input.hits = arrays->hits->data;
    call->input.words = arrays->attachment ? arrays->attachment->data : call->derived_words;
}

static tpcgpu_status sort_out_clusters(O2Compression *call)
{
    const tpcgpu_device *device = call->shop->device;
    TRY(run(call, 0.02, ROW_TASKS, o2_clear_rows));
    if (call->derived_words) TRY(derive_words(device, 0.1, &call->input, call->derived_words));
    TRY(run_over_tracks(device, call->input.track_count ? 0.55 : 0, &call->input, o2_encode_tracks,
                        call));
    return run(call, 0.03, ROW_TASKS, o2_count_rows);
}

/* Turns the counts of tasks and rows into their places in the columns. */
static tpcgpu_o2_header sum_counts(O2Compression *call)
{
    O2Stored stored = {0, 0};
    for (uint64_t task = 0; task < count_track_tasks(&call->input); task++) {
        const O2Stored own = call->stored[task];
        call->stored[task] = stored;
        stored = (O2Stored){stored.tracks + own.tracks, stored.clusters + own.clusters};
    }
    const uint32_t unattached = sum_before_u32(call->unattached, O2_ROWS);
    return o2_make_header(&call->settings, stored.tracks, stored.clusters, unattached);
}

/* One round for both kinds, so that the small tasks of rows even out the threads' ends. */
static void write_part(void *argument, uint64_t task, uint32_t worker)
{
    const O2Compression *call = argument;
    const Isa isa = call->shop->device->isa;
    const uint64_t tracks = count_track_tasks(&call->input);
    if (task < tracks) (ISA_PICK(isa, o2_write_tracks))(argument, task, worker);
    else (ISA_PICK(isa, o2_write_rows))(argument, task - tracks, worker);
}

static tpcgpu_status write_flat(O2Compression *call, tpcgpu_array *flat)
{
    tpcgpu_o2_header header = sum_counts(call);
    TRY(services->resize(flat, header.total_bytes));
    call->columns = o2_columns(&header, flat->data);
    TRY(run(call, 1, count_track_tasks(&call->input) + ROW_TASKS, write_part));

    uint32_t latest = 0;
    for (int task = 0; task < ROW_TASKS; task++) latest = max_u32(latest, call->latest_time[task]);
    header.last_time_bin = o2_last_time_bin(&call->settings, latest);
    memcpy(flat->data, &header, sizeof header);
    o2_pad_from(flat->data, sizeof header);
    for (int c = 0; c < TPCGPU_O2_COLUMNS; c++) o2_pad_column(&header, flat->data, c);
    return TPCGPU_OK;
}

static tpcgpu_status compress(void *state, const void *argument)
{
    const tpcgpu_o2_compressor_job *job = argument;
    ClusterArrays arrays = ARRAYS_OF_JOB(job);
    O2Workshop *shop = state;
    o2_workshop_open(shop, &job->rows);
    if (o2_finds_tracks(job))
        TRY(o2_find_tracks(shop->device, &shop->finder, job, &shop->tables, &arrays));
    O2Compression call = {.shop = shop, .settings = job->settings};
    call.input = describe_input(&arrays, O2_SECTOR_ROWS, (Rejection)REJECTION_OF_JOB(job));
    TRY(reserve(&call, arrays.tracks, arrays.attachment));
    take_arrays(&call, &arrays);
    pool_begin_stage(shop->device->pool, o2_finds_tracks(job) ? O2_FOUND_AT : 0, 1);
    if (shop->fault == NO_INPUT_FAULT) TRY(sort_out_clusters(&call));
    TRY(explain_input_fault(&arrays, shop->fault, (ArrayReader){0}));
    return write_flat(&call, job->flat);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    const tpcgpu_o2_compressor_settings *settings = request->settings;
    const tpcgpu_call_size *size = &request->size;
    const bool finds = settings->find_tracks && settings->track_model;
    bound_o2_compressor_outputs(request, bound);
    if (finds) TRY(o2_track_finder_bound(&dry_run, request));
    O2Compression call = {
        .shop = &(O2Workshop){.device = &dry_run},
        .settings = *settings,
        .input = {.cluster_count = capped_u32(size->clusters),
                  .track_count = capped_u32(max_u64(size->tracks, most_found_tracks(request))),
                  .hit_count = finds ? size->clusters : size->track_hits}};
    return reserve(&call, finds || size->tracks, false);
}

const tpcgpu_processor_table CPU_O2_COMPRESSOR = {.create = o2_workshop_create,
                                                  .destroy = o2_workshop_destroy,
                                                  .wait = compress,
                                                  .bound = bound_memory};
