#include "gpu/o2/found_tracks.h"

#include "common/bounds.h"
#include "common/o2/chain_tracks.h"
#include "gpu/o2/kernels.h"

namespace gpu::o2 {
namespace {

struct Listing {
    O2FoundTracks found;
    /* Per cluster, and one more: whether it follows another, then whether it begins a track, then
     * the sums of that. */
    uint32_t *ranks;
    uint32_t *claimed_hits;
    uint32_t *firsts; /* per track: its chain's first cluster */
};

GPU_KERNEL(block_threads, 8) void mark_followers_kernel(const Listing call)
{
    const SortedRows &rows = call.found.rows;
    for (uint64_t i = global_index(); i < rows.count; i += global_size())
        if (rows.next[i] != CHAIN_END) call.ranks[rows.next[i]] = 1;
}

GPU_KERNEL(block_threads, 8) void mark_firsts_kernel(const Listing call)
{
    const SortedRows &rows = call.found.rows;
    for (uint64_t i = global_index(); i < rows.count; i += global_size())
        call.ranks[i] = !call.ranks[i] && o2_chain_pays(&rows, uint32_t(i));
}

GPU_KERNEL(block_threads, 8) void list_firsts_kernel(const Listing call)
{
    for (uint64_t i = global_index(); i < call.found.rows.count; i += global_size())
        if (call.ranks[i] != call.ranks[i + 1] && call.ranks[i] < call.found.track_count)
            call.firsts[call.ranks[i]] = uint32_t(i);
}

/* Where a track's hits lie varies from run to run, and shows in no output. */
GPU_KERNEL(block_threads, 8) void list_tracks_kernel(const Listing call)
{
    if (global_index() >= call.found.track_count) return;
    const SortedRows &rows = call.found.rows;
    const auto track = uint32_t(global_index());
    const uint32_t first = call.firsts[track];
    const uint32_t length = o2_chain_length(&rows, first, O2_SECTOR_ROWS);
    const int32_t row =
        last_that(0, O2_ROWS, [&](uint32_t r) { return rows.row_starts[r] <= first; });
    o2_put_found_track(&call.found, track, atomic_add(call.claimed_hits, length), length, first,
                       row);
}

} // namespace

tpcgpu_status TrackFinder::reserve_clusters(uint64_t clusters)
{
    TRY(ranks_.reserve(device_, clusters + 2));
    return hits_.reserve(device_, clusters);
}

tpcgpu_status TrackFinder::reserve_tracks(uint64_t tracks)
{
    TRY(firsts_.reserve(device_, tracks));
    return tracks_.reserve(device_, tracks);
}

tpcgpu_status TrackFinder::reserve_most(const tpcgpu_bound_request &request)
{
    const tpcgpu_call_size size = without_tracks(request.size);
    tpcgpu_o2_compressor_job job = {};
    job.plane = request.plane;
    job.places = request.places;
    TRY(intake_.reserve_most(o2_intake_job(&job), size));
    TRY(chains_.reserve_most(device_, arena_, *job.plane, size.clusters));
    TRY(workspace_.reserve(device_, most_scan_bytes(size.clusters + 1)));
    TRY(reserve_clusters(size.clusters));
    return reserve_tracks(most_found_tracks(&request));
}

tpcgpu_status TrackFinder::wait(const tpcgpu_o2_compressor_job &job, const O2Tables *tables,
                                ClusterArrays *arrays)
{
    Listing call = {};
    O2FoundTracks &found = call.found;
    found.tables = tables;
    found.bz_kilogauss = job.settings.bz_kilogauss;
    TRY(intake_.wait(o2_intake_job(&job), &found.rows));
    TRY(progress(device_, 0.03));
    TRY(chains_.run(device_, arena_, *job.plane, *job.places, found.rows));

    const uint64_t count = found.rows.count;
    const Grid grid = striding_grid(device_, count, block_threads);
    TRY(reserve_clusters(count));
    call.ranks = ranks_.data();
    found.hits = hits_.data();
    call.claimed_hits = call.ranks + count + 1;
    TRY(fill(device_.stream, call.ranks, 0, (count + 2) * sizeof *call.ranks));
    TRY(launch<mark_followers_kernel>(device_.stream, grid, call));
    TRY(launch<mark_firsts_kernel>(device_.stream, grid, call));
    TRY(exclusive_sum(device_, workspace_, call.ranks, call.ranks, count + 1));
    TRY(copy_now(device_, &found.track_count, call.ranks + count, sizeof found.track_count));
    found.track_count = min_u32(found.track_count, O2_MAX_FOUND_TRACKS);

    TRY(progress(device_, 0.85));
    TRY(reserve_tracks(found.track_count));
    call.firsts = firsts_.data();
    found.tracks = tracks_.data();
    TRY(launch<list_firsts_kernel>(device_.stream, grid, call));
    TRY(launch<list_tracks_kernel>(
        device_.stream, {divide_up(found.track_count, block_threads), block_threads}, call));
    *arrays = o2_use_found_tracks(&job, &found, TPCGPU_MEMORY_DEVICE, &arrays_);
    return TPCGPU_OK;
}

} // namespace gpu::o2
