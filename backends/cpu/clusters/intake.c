#include "cpu/clusters/intake.h"

#include "common/clusters/track_links.h"
#include "cpu/clusters/rounding.h"
#include "cpu/clusters/track_lists.h"

enum { TASK_ROWS = 8, GROUP_CLUSTERS = 256 };

typedef struct ListDesk {
    tpcgpu_track_hit candidates[MAX_LIST_HITS];
    SeenClusters seen;
} ListDesk;

typedef struct IntakeCall {
    const tpcgpu_device *device;
    const RowSorter *sorter;
    ClusterInput input;
    Rounding rounding;
    uint32_t row_count;
    InputFault fault;

    uint32_t *given_starts, *starts; /* before and after the dropping */
    PackedCluster *sorted;
    uint32_t *next;

    /* These are NULL if they are not needed. */
    uint32_t *derived_words;
    uint32_t *homes;      /* per given cluster that a track may store: its index when sorted */
    uint8_t *is_unwanted; /* per track */
    ListDesk *desks;
} IntakeCall;

typedef struct Needs {
    bool chains, tracks, rejection, words;
} Needs;

static uint64_t lay_out(IntakeCall *call, Needs needs, void *base)
{
    const uint64_t count = call->input.cluster_count, words = count * sizeof(uint32_t);
    const uint64_t starts = (call->row_count + 1) * sizeof(uint32_t);
    uint64_t used = 0;
    call->starts = call->given_starts = scratch_carve(base, &used, starts);
    call->sorted = scratch_carve(base, &used, count * sizeof(PackedCluster));
    if (needs.chains) call->next = scratch_carve(base, &used, words);
    if (!needs.tracks) return used;
    if (needs.rejection) call->starts = scratch_carve(base, &used, starts);
    if (needs.words) call->derived_words = scratch_carve(base, &used, words);
    if (needs.chains) call->homes = scratch_carve(base, &used, words);
    call->is_unwanted = scratch_carve(base, &used, (uint64_t)call->input.track_count + 1);
    call->desks = scratch_carve(base, &used, call->device->threads * sizeof(ListDesk));
    return used;
}

static uint32_t end_of_row_task(const IntakeCall *call, uint64_t task)
{
    return min_u32((uint32_t)(task + 1) * TASK_ROWS, call->row_count);
}

static tpcgpu_status run_over_rows(IntakeCall *call, double share, PoolTask *task)
{
    return pool_run(call->device->pool, share, divide_up(call->row_count, TASK_ROWS), task, call);
}

/* ---- Checks ---- */

static void check_tracks(void *argument, uint64_t task, uint32_t worker)
{
    IntakeCall *call = argument;
    const ClusterInput *input = &call->input;
    ListDesk *desk = &call->desks[worker];
    for (uint32_t i = (uint32_t)task * TASK_TRACKS; i < end_of_track_task(input, task); i++) {
        call->is_unwanted[i] = is_unwanted_track(&input->rejection, &input->tracks[i]);
        if (check_list(input, i, &desk->seen, &call->fault))
            copy_candidates(input, i, desk->candidates, &call->fault);
    }
}

static bool is_kept(const IntakeCall *call, uint32_t cluster)
{
    const uint32_t word = call->input.words[cluster];
    return !is_dropped_cluster(&call->input.rejection, word,
                               call->is_unwanted[word & TPCGPU_ATTACH_OWNER]);
}

/* If clusters are dropped, it leaves in `starts` the number of those that are not. */
static void check_words(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    IntakeCall *call = argument;
    for (uint32_t row = (uint32_t)task * TASK_ROWS; row < end_of_row_task(call, task); row++) {
        const uint32_t first = call->given_starts[row], end = call->given_starts[row + 1];
        if (report_fault(&call->fault, check_owners(&call->input, first, end))) return;
        if (!call->input.rejection.strategy) continue;
        uint32_t kept = 0;
        for (uint32_t i = first; i < end; i++) kept += is_kept(call, i);
        call->starts[row + 1] = kept;
    }
}

static tpcgpu_status take_tracks(IntakeCall *call, const tpcgpu_compressor_job *job)
{
    ClusterInput *input = &call->input;
    input->tracks = job->tracks->data;
    input->hits = job->hits->data;
    input->words = job->attachment ? job->attachment->data : call->derived_words;
    if (call->derived_words) TRY(derive_words(call->device, 0.15, input, call->derived_words));
    call->is_unwanted[0] = false; /* a word of 0 looks here, even if there is no track */
    TRY(run_over_tracks(call->device, 0.2, input, check_tracks, call));
    TRY(run_over_rows(call, 0.02, check_words));
    if (call->fault != NO_INPUT_FAULT || !input->rejection.strategy) return TPCGPU_OK;
    call->starts[0] = 0;
    for (uint32_t row = 0; row < call->row_count; row++) call->starts[row + 1] += call->starts[row];
    return TPCGPU_OK;
}

/* ---- Rows ---- */

/* Gives the row's kept clusters, rounded: in `room`, unless they are the caller's as they are. */
static const PackedCluster *keep_and_round(const IntakeCall *call, uint32_t row,
                                           PackedCluster *room)
{
    const uint32_t count = call->starts[row + 1] - call->starts[row];
    const PackedCluster *clusters = call->input.clusters + call->given_starts[row];
    if (call->input.rejection.strategy) {
        for (uint32_t i = 0, kept = 0; kept < count; i++) {
            room[kept] = clusters[i];
            kept += is_kept(call, call->given_starts[row] + i);
        }
        clusters = room;
    }
    if (!is_lossy(call->rounding)) return clusters;
    (ISA_PICK(call->device->isa, round_records))(call->rounding, clusters, count, room);
    return room;
}

static void find_homes(const IntakeCall *call, uint32_t row)
{
    const uint32_t begin = call->starts[row], end = call->starts[row + 1];
    const uint32_t given_end = call->given_starts[row + 1];
    uint32_t guess = begin;
    for (uint32_t first = call->given_starts[row]; first < given_end; first += GROUP_CLUSTERS) {
        const uint32_t count = min_u32(given_end - first, GROUP_CLUSTERS);
        PackedCluster group[GROUP_CLUSTERS];
        (ISA_PICK(call->device->isa, round_records))(call->rounding, call->input.clusters + first,
                                                     count, group);
        for (uint32_t i = 0; i < count; i++) {
            if (!is_kept(call, first + i)) continue;
            if (call->input.words[first + i])
                call->homes[first + i] = find_home(call->sorted, begin, end, guess, group[i]);
            guess++;
        }
    }
}

static void sort_rows(void *argument, uint64_t task, uint32_t worker)
{
    const IntakeCall *call = argument;
    for (uint32_t row = (uint32_t)task * TASK_ROWS; row < end_of_row_task(call, task); row++) {
        const uint32_t first = call->starts[row], count = call->starts[row + 1] - first;
        if (!count) continue;
        PackedCluster *sorted = call->sorted + first;
        sort_row(call->sorter, worker, keep_and_round(call, row, sorted), count, sorted);
        if (call->next) memset(call->next + first, 0xFF, count * sizeof *call->next);
        if (call->homes) find_homes(call, row);
    }
}

/* ---- Chains ---- */

static void link_candidates(const IntakeCall *call, tpcgpu_track_hit *hits, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) hits[i].cluster = call->homes[hits[i].cluster];
    const tpcgpu_track_hit *from = NULL;
    int32_t previous_step = 0;
    for (const tpcgpu_track_hit *to = hits; to < hits + count; to++) {
        if (to->cluster == CHAIN_END) continue;
        const int32_t step = from ? chain_step(*from, *to) : 0;
        if (is_link(previous_step, step)) call->next[from->cluster] = to->cluster;
        previous_step = step;
        from = to;
    }
}

static void link_tracks(void *argument, uint64_t task, uint32_t worker)
{
    IntakeCall *call = argument;
    const ClusterInput *input = &call->input;
    tpcgpu_track_hit *hits = call->desks[worker].candidates;
    for (uint32_t i = (uint32_t)task * TASK_TRACKS; i < end_of_track_task(input, task); i++)
        if (input->tracks[i].n_hits)
            link_candidates(call, hits, copy_candidates(input, i, hits, &call->fault));
}

tpcgpu_status intake_run(const tpcgpu_device *device, Intake *intake,
                         const tpcgpu_compressor_job *job, SortedRows *rows)
{
    const ClusterArrays arrays = ARRAYS_OF_JOB(job);
    IntakeCall call = {
        .device = device,
        .sorter = &intake->sorter,
        .input = describe_input(&arrays, job->plane->rows, (Rejection)REJECTION_OF_JOB(job)),
        .rounding = {job->settings.charge_bits, job->settings.width_bits},
        .row_count = job->plane->sectors * job->plane->rows};
    const Needs needs = {wants_chains(job), job->tracks, job->settings.reject, !job->attachment};
    TRY(reserve_bytes(device, &intake->arrays, lay_out(&call, needs, NULL)));
    lay_out(&call, needs, intake->arrays.data);
    call.input.clusters = job->clusters->data;
    call.input.row_starts = call.given_starts;

    call.fault = find_row_starts(&call.input, job->counts->data, call.given_starts);
    if (job->tracks && call.fault == NO_INPUT_FAULT) TRY(take_tracks(&call, job));
    TRY(explain_input_fault(&arrays, call.fault, (ArrayReader){0}));

    TRY(row_sorter_reserve(device, &intake->sorter, call.starts, call.row_count));
    TRY(run_over_rows(&call, call.homes ? 0.5 : 1, sort_rows));
    if (call.homes) TRY(run_over_tracks(device, 0.3, &call.input, link_tracks, &call));
    *rows = (SortedRows){.clusters = call.sorted,
                         .row_starts = call.starts,
                         .next = call.next,
                         .count = call.starts[call.row_count],
                         .sectors = job->plane->sectors,
                         .rows = job->plane->rows};
    return TPCGPU_OK;
}

tpcgpu_status intake_bound(const tpcgpu_device *dry_run, const tpcgpu_pad_plane *plane,
                           uint64_t clusters, uint64_t tracks)
{
    IntakeCall call = {
        .device = dry_run,
        .input = {.cluster_count = capped_u32(clusters), .track_count = capped_u32(tracks)},
        .row_count = plane->sectors * plane->rows};
    *dry_run->dry_run_bytes += lay_out(&call, (Needs){true, tracks > 0, true, true}, NULL);
    return row_sorter_bound(dry_run, clusters);
}

void intake_release(const tpcgpu_device *device, Intake *intake)
{
    scratch_release(device->context, &intake->arrays);
    scratch_release(device->context, &intake->sorter.memory);
}
