/* The compressor's phases. Nothing is written until all input is checked and all sizes known. */
#include "cpu/o2/compression.h"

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

static uint64_t track_tasks(const O2Compression *call)
{
    return divide_up(call->input.track_count, O2_TASK_TRACKS);
}

static void run(O2Compression *call, uint64_t tasks, PoolTask *task)
{
    pool_run(call->shop->device->pool, tasks, task, call);
}

typedef struct Stretches {
    O2Compression *call;
    PoolTask *task;
    atomic_uint_fast64_t next;
} Stretches;

static void take_stretches(void *argument, uint64_t unused, uint32_t worker)
{
    (void)unused;
    Stretches *all = argument;
    const uint64_t tasks = track_tasks(all->call), threads = all->call->shop->device->threads;
    for (uint64_t seen; (seen = atomic_load(&all->next)) < tasks;) {
        const uint64_t size = (tasks - seen) / (2 * threads) + 1;
        const uint64_t first = atomic_fetch_add(&all->next, size);
        for (uint64_t task = first; task < min_u64(first + size, tasks); task++)
            all->task(all->call, task, worker);
    }
}

/* Neighbouring tracks share cache lines of clusters, so a thread takes a long stretch of them. The
 * stretches shrink towards the end, so that the threads finish together. */
static void run_over_tracks(O2Compression *call, PoolTask *task)
{
    const tpcgpu_device *device = call->shop->device;
    Stretches all = {call, task, 0};
    pool_run(device->pool, min_u64(device->threads, track_tasks(call)), take_stretches, &all);
}

static tpcgpu_status find_rows(O2Compression *call, const uint32_t *counts)
{
    uint32_t *starts;
    O2_RESERVE(call->shop, ROW_STARTS, starts, O2_ROWS + 1);
    uint64_t sum = 0;
    for (int row = 0; row < O2_ROWS; sum += counts[row++]) starts[row] = (uint32_t)sum;
    starts[O2_ROWS] = (uint32_t)sum;
    call->input.row_starts = starts;
    if (sum != call->input.cluster_count) o2_report(call->shop, o2_fault(O2_COUNTS_SUM, 0, 0));
    return TPCGPU_OK;
}

/* One element more than is needed keeps every array from being NULL. */
static tpcgpu_status reserve(O2Compression *call, const tpcgpu_o2_compressor_job *job)
{
    O2Workshop *shop = call->shop;
    const uint64_t clusters = call->input.cluster_count, tracks = call->input.track_count;
    O2_RESERVE(shop, TAKEN, call->is_taken, clusters + 1);
    O2_RESERVE(shop, UNATTACHED, call->unattached, O2_ROWS);
    O2_RESERVE(shop, LATEST, call->latest_time, ROW_TASKS);
    if (!job->tracks) return TPCGPU_OK;

    const uint64_t candidates = o2_most_candidates(&call->input);
    O2_RESERVE(shop, DESKS, call->desks, shop->device->threads);
    O2_RESERVE(shop, UNWANTED, call->is_unwanted, tracks + 1);
    O2_RESERVE(shop, SPANS, call->spans, tracks);
    O2_RESERVE(shop, POINTS, call->points, candidates + 1);
    O2_RESERVE(shop, SHAPES, call->shapes, candidates + 1);
    O2_RESERVE(shop, STORED, call->stored, track_tasks(call));
    if (!job->attachment) O2_RESERVE(shop, WORDS, call->derived_words, clusters + 1);
    call->is_unwanted[0] = false; /* a word of 0 looks here, even if there is no track */
    call->input.tracks = job->tracks->data;
    call->input.hits = job->hits->data;
    call->input.words = job->attachment ? job->attachment->data : call->derived_words;
    return TPCGPU_OK;
}

static void sort_out_clusters(O2Compression *call)
{
    run(call, ROW_TASKS, o2_clear_rows);
    if (call->derived_words) run_over_tracks(call, o2_bid_for_clusters);
    run_over_tracks(call, o2_encode_tracks);
    run(call, ROW_TASKS, o2_count_rows);
}

/* Turns the counts of tasks and rows into their places in the columns. */
static tpcgpu_o2_header sum_counts(O2Compression *call)
{
    O2Stored stored = {0, 0};
    for (uint64_t task = 0; task < track_tasks(call); task++) {
        const O2Stored own = call->stored[task];
        call->stored[task] = stored;
        stored = (O2Stored){stored.tracks + own.tracks, stored.clusters + own.clusters};
    }
    uint32_t unattached = 0;
    for (int row = 0; row < O2_ROWS; row++) {
        const uint32_t own = call->unattached[row];
        call->unattached[row] = unattached;
        unattached += own;
    }
    return o2_make_header(&call->input.settings, stored.tracks, stored.clusters, unattached);
}

/* One round for both kinds, so that the small tasks of rows even out the threads' ends. */
static void write_part(void *argument, uint64_t task, uint32_t worker)
{
    const O2Compression *call = argument;
    const Isa isa = call->shop->device->isa;
    const uint64_t tracks = track_tasks(call);
    if (task < tracks) (ISA_PICK(isa, o2_write_tracks))(argument, task, worker);
    else (ISA_PICK(isa, o2_write_rows))(argument, task - tracks, worker);
}

static tpcgpu_status write_flat(O2Compression *call, tpcgpu_array *flat)
{
    tpcgpu_o2_header header = sum_counts(call);
    TRY(services->resize(flat, header.total_bytes));
    call->columns = o2_columns(&header, flat->data);
    run(call, track_tasks(call) + ROW_TASKS, write_part);

    uint32_t latest = 0;
    for (int task = 0; task < ROW_TASKS; task++) latest = max_u32(latest, call->latest_time[task]);
    header.last_time_bin = o2_last_time_bin(&call->input.settings, latest);
    memcpy(flat->data, &header, sizeof header);
    o2_pad_from(flat->data, sizeof header);
    for (int c = 0; c < TPCGPU_O2_COLUMNS; c++) o2_pad_column(&header, flat->data, c);
    return TPCGPU_OK;
}

static tpcgpu_status copy_from_host(const void *user, void *to, const void *from, uint64_t bytes)
{
    (void)user;
    memcpy(to, from, bytes);
    return TPCGPU_OK;
}

static tpcgpu_status compress(void *state, const void *argument)
{
    const tpcgpu_o2_compressor_job *job = argument;
    O2Compression call = {.shop = state, .input = o2_describe_input(job)};
    call.input.clusters = job->clusters->data;
    o2_workshop_open(call.shop, &job->rows);
    TRY(find_rows(&call, job->counts->data));
    TRY(reserve(&call, job));
    if (call.shop->fault == O2_NO_FAULT) sort_out_clusters(&call);
    TRY(o2_explain_input(job, call.shop->fault, (O2Reader){copy_from_host, NULL}));
    return write_flat(&call, job->flat);
}

const tpcgpu_processor_table CPU_O2_COMPRESSOR = {o2_workshop_create, o2_workshop_destroy, NULL,
                                                  compress};
