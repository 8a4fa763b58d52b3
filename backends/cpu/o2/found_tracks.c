#include "cpu/o2/found_tracks.h"

#include "common/o2/chain_tracks.h"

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

tpcgpu_status o2_find_tracks(const tpcgpu_device *device, O2TrackFinder *finder,
                             const tpcgpu_o2_compressor_job *job, const O2Tables *tables,
                             ClusterArrays *arrays)
{
    const tpcgpu_compressor_job intake = o2_intake_job(job);
    Listing call = {.found = {.tables = tables, .bz_kilogauss = job->settings.bz_kilogauss}};
    O2FoundTracks *found = &call.found;
    TRY(intake_run(device, &finder->intake, &intake, &found->rows));
    TRY(chain_finder_run(&finder->chains, device, job->plane, job->places, &found->rows));

    TRY(scratch_reserve(device->context, &finder->is_first, (uint64_t)found->rows.count + 1));
    call.is_first = finder->is_first.data;
    pool_run(device->pool, O2_SECTORS, mark_firsts, &call);
    uint32_t tracks = 0;
    for (int sector = 0; sector < O2_SECTORS; sector++) {
        const uint32_t own = call.tracks[sector];
        call.tracks[sector] = tracks;
        tracks += own;
    }
    found->track_count = min_u32(tracks, O2_MAX_FOUND_TRACKS);

    TRY(scratch_reserve(device->context, &finder->tracks,
                        found->track_count * sizeof *found->tracks));
    TRY(scratch_reserve(device->context, &finder->hits, found->rows.count * sizeof *found->hits));
    found->tracks = finder->tracks.data;
    found->hits = finder->hits.data;
    pool_run(device->pool, O2_SECTORS, list_tracks, &call);
    *arrays = o2_use_found_tracks(job, found, TPCGPU_MEMORY_HOST, &finder->arrays);
    return TPCGPU_OK;
}

void o2_track_finder_release(const tpcgpu_device *device, O2TrackFinder *finder)
{
    intake_release(device, &finder->intake);
    chain_finder_release(&finder->chains, device);
    scratch_release(device->context, &finder->is_first);
    scratch_release(device->context, &finder->tracks);
    scratch_release(device->context, &finder->hits);
}
