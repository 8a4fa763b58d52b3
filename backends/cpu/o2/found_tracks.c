#include "cpu/o2/found_tracks.h"

#include "common/o2/chain_tracks.h"
#include "cpu/sums.h"

typedef struct Listing {
    O2FoundTracks found;
    uint8_t *is_first;           /* per cluster: it begins a track */
    uint32_t tracks[O2_SECTORS]; /* each sector's number, and then the sum of those before it */
} Listing;

static void mark_firsts(void *argument, uint64_t sector, uint32_t worker)
{
    (void)worker;
    Listing *call = argument;
    const SortedRows rows = call->found.rows;
    const uint32_t begin = rows.row_starts[sector * O2_SECTOR_ROWS];
    const uint32_t end = rows.row_starts[(sector + 1) * O2_SECTOR_ROWS];
    uint8_t *is_first = call->is_first;
    memset(is_first + begin, 1, end - begin);
    for (uint32_t i = begin; i < end; i++)
        is_first[rows.next[i] == CHAIN_END ? i : rows.next[i]] = 0;
    uint32_t tracks = 0;
    for (uint32_t i = begin; i < end; i++)
        if (is_first[i]) tracks += is_first[i] = o2_chain_pays(&rows, i);
    call->tracks[sector] = tracks;
}

/* A sector's hits begin where its clusters do. */
static void list_tracks(void *argument, uint64_t sector, uint32_t worker)
{
    (void)worker;
    const Listing *call = argument;
    const SortedRows *rows = &call->found.rows;
    const uint32_t first_row = (uint32_t)sector * O2_SECTOR_ROWS;
    uint32_t track = call->tracks[sector], first_hit = rows->row_starts[first_row];
    for (uint32_t row = first_row; row < first_row + O2_SECTOR_ROWS; row++)
        for (uint32_t i = rows->row_starts[row]; i < rows->row_starts[row + 1]; i++) {
            if (!call->is_first[i] || track >= call->found.track_count) continue;
            const uint32_t length = o2_chain_length(rows, i, O2_SECTOR_ROWS);
            o2_put_found_track(&call->found, track++, first_hit, length, i, row);
            first_hit += length;
        }
}

/* The arrays that depend on the clusters alone. */
static tpcgpu_status reserve(const tpcgpu_device *device, O2TrackFinder *finder, Listing *call,
                             uint64_t clusters)
{
    RESERVE_ARRAY(device, &finder->is_first, call->is_first, clusters + 1);
    RESERVE_ARRAY(device, &finder->hits, call->found.hits, clusters);
    return TPCGPU_OK;
}

tpcgpu_status o2_find_tracks(const tpcgpu_device *device, O2TrackFinder *finder,
                             const tpcgpu_o2_compressor_job *job, const O2Tables *tables,
                             ClusterArrays *arrays)
{
    const tpcgpu_compressor_job intake = o2_intake_job(job);
    Listing call = {.found = {.tables = tables, .bz_kilogauss = job->settings.bz_kilogauss}};
    O2FoundTracks *found = &call.found;
    const double sorted_at = 0.05, chained_at = 0.72;
    pool_begin_stage(device->pool, 0, sorted_at);
    TRY(intake_run(device, &finder->intake, &intake, &found->rows));
    pool_begin_stage(device->pool, sorted_at, chained_at);
    TRY(chain_finder_run(&finder->chains, device, job->plane, job->places, &found->rows));

    TRY(reserve(device, finder, &call, found->rows.count));
    pool_begin_stage(device->pool, chained_at, O2_FOUND_AT);
    TRY(pool_run(device->pool, 0.4, O2_SECTORS, mark_firsts, &call));
    const uint32_t tracks = sum_before_u32(call.tracks, O2_SECTORS);
    found->track_count = min_u32(tracks, O2_MAX_FOUND_TRACKS);

    RESERVE_ARRAY(device, &finder->tracks, found->tracks, found->track_count);
    TRY(pool_run(device->pool, 0.6, O2_SECTORS, list_tracks, &call));
    *arrays = o2_use_found_tracks(job, found, TPCGPU_MEMORY_HOST, &finder->arrays);
    return TPCGPU_OK;
}

tpcgpu_status o2_track_finder_bound(const tpcgpu_device *dry_run,
                                    const tpcgpu_bound_request *request)
{
    const uint64_t clusters = request->size.clusters;
    O2TrackFinder finder = {0};
    Listing call = {0};
    chain_finder_bound(dry_run, request->plane, clusters);
    RESERVE_ARRAY(dry_run, &finder.tracks, call.found.tracks, most_found_tracks(request));
    TRY(reserve(dry_run, &finder, &call, clusters));
    return intake_bound(dry_run, request->plane, clusters, 0);
}

void o2_track_finder_release(const tpcgpu_device *device, O2TrackFinder *finder)
{
    intake_release(device, &finder->intake);
    chain_finder_release(&finder->chains, device);
    scratch_release(device->context, &finder->is_first);
    scratch_release(device->context, &finder->tracks);
    scratch_release(device->context, &finder->hits);
}
