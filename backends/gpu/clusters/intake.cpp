#include "gpu/clusters/intake.h"

#include "common/clusters/track_links.h"
#include "gpu/clusters/track_lists.h"

namespace gpu::clusters {
namespace {

GPU_KERNEL(block_threads, 6) void check_tracks_kernel(const IntakeCall call)
{
    const ClusterInput &input = call.input;
    const bool has_rows = !fault_precedes(*call.fault, FAULT_LIST_TOO_LONG);
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        if (has_rows) count_candidates(input, list, call.fault);
        if (lane_index() == 0) call.is_unwanted[track] = list.is_unwanted;
    }
}

GPU_KERNEL(block_threads, 8) void check_words_kernel(const IntakeCall call)
{
    const ClusterInput &input = call.input;
    for (uint64_t i = global_index(); i <= input.cluster_count; i += global_size()) {
        const bool is_dropped =
            i == input.cluster_count ||
            check_and_judge_word(input, call.is_unwanted, uint32_t(i), call.fault);
        if (call.ranks) call.ranks[i] = !is_dropped;
    }
}

GPU_KERNEL(block_threads, 8) void keep_kernel(const IntakeCall call)
{
    const ClusterInput &input = call.input;
    if (*call.fault != NO_INPUT_FAULT) return;
    for (uint64_t row = global_index(); row <= input.sectors * input.rows; row += global_size())
        call.starts[row] = call.ranks[call.given_starts[row]];
    for (uint64_t i = global_index(); i < input.cluster_count; i += global_size())
        if (call.ranks[i] != call.ranks[i + 1]) call.kept[call.ranks[i]] = input.clusters[i];
}

/* Where a hit's cluster is in the sorted rows, or CHAIN_END if it is in no chain. */
GPU_DEVICE uint32_t home_of_hit(const IntakeCall &call, const List &list, tpcgpu_track_hit hit)
{
    const ClusterInput &input = call.input;
    if (!is_candidate_hit(&input.rejection, list.track, list.is_unwanted, hit,
                          input.words[hit.cluster]))
        return CHAIN_END;
    const uint32_t row = hit.sector * input.rows + hit.row;
    return find_home(call.sorted, call.starts[row], call.starts[row + 1],
                     call.ranks ? call.ranks[hit.cluster] : hit.cluster,
                     round_cluster(input.clusters[hit.cluster], call.rounding));
}

/* Each wave's latest candidates. */
struct HitRings {
    static constexpr uint32_t size = 2 * max_wave_size;
    tpcgpu_track_hit of_wave[block_threads / min_wave_size][size];
};

GPU_DEVICE void link_list(const IntakeCall &call, const List &list)
{
    tpcgpu_track_hit *ring = shared<HitRings>().of_wave[wave_index()];
    for (uint32_t base = 0, count = 0; base < list.length; base += wave_size) {
        const uint32_t entry = base + lane_index();
        tpcgpu_track_hit hit = list[entry < list.length ? list.length - 1 - entry : 0];
        hit.cluster = entry < list.length ? home_of_hit(call, list, hit) : CHAIN_END;
        const WaveMask found = ballot(hit.cluster != CHAIN_END);
        const uint32_t rank = count + lanes_before(found);
        if (hit.cluster != CHAIN_END) ring[rank % HitRings::size] = hit;
        wave_barrier();
        if (hit.cluster != CHAIN_END && rank) {
            const tpcgpu_track_hit from = ring[(rank - 1) % HitRings::size];
            const int32_t before =
                rank > 1 ? chain_step(ring[(rank - 2) % HitRings::size], from) : 0;
            if (is_link(before, chain_step(from, hit))) call.next[from.cluster] = hit.cluster;
        }
        wave_barrier();
        count += count_bits(found);
    }
}

GPU_KERNEL(block_threads, 6) void link_tracks_kernel(const IntakeCall call)
{
    const ClusterInput &input = call.input;
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        if (list.is_ok) link_list(call, list);
    }
}

} // namespace

tpcgpu_status Intake::reserve(const tpcgpu_compressor_job &job, uint64_t clusters, uint64_t tracks)
{
    row_count_ = job.plane->sectors * job.plane->rows;
    const uint64_t outcome_words = divide_up(outcome_bytes(), sizeof(InputFault));
    TRY(outcome_.reserve(device_, outcome_words));
    return carve(device_, arrays_, [&](Carver &carver) {
        carver.take(call_.fault, outcome_words); /* so that one copy fetches the starts too */
        call_.starts = call_.given_starts =
            carver.base ? reinterpret_cast<uint32_t *>(call_.fault + 1) : nullptr;
        carver.take(call_.sorted, clusters);
        if (wants_chains(&job)) carver.take(call_.next, clusters);
        if (job.tracks) carver.take(call_.is_unwanted, tracks);
        if (job.settings.reject) {
            carver.take(call_.given_starts, row_count_ + 1);
            carver.take(call_.ranks, clusters + 1);
            carver.take(call_.kept, clusters);
        }
    });
}

tpcgpu_status Intake::reserve_most(tpcgpu_compressor_job job, const tpcgpu_call_size &size)
{
    static const tpcgpu_array any_tracks = {};
    job.tracks = size.tracks ? &any_tracks : nullptr;
    TRY(input_.reserve_most(device_, size, *job.plane));
    if (job.tracks) TRY(input_.reserve_most_words(device_, size));
    TRY(reserve(job, size.clusters, size.tracks));
    if (job.settings.reject) TRY(workspace_.reserve(device_, most_scan_bytes(size.clusters + 1)));
    return sorter_.reserve_most(device_, arena_, size.clusters, row_count_);
}

tpcgpu_status Intake::start(const tpcgpu_compressor_job &job)
{
    TRY(input_.stage(device_, ARRAYS_OF_JOB(&job), job.plane->rows, REJECTION_OF_JOB(&job)));
    TRY(input_.stage_words(device_));
    call_ = {};
    call_.input = input_.on_device();
    call_.rounding = {job.settings.charge_bits, job.settings.width_bits};
    const uint32_t count = call_.input.cluster_count;
    TRY(reserve(job, count, call_.input.track_count));
    call_.input.row_starts = call_.given_starts;

    TRY(input_.find_starts(device_, call_.given_starts, call_.fault));
    if (job.tracks) TRY(check_and_drop());
    if (call_.next) TRY(fill(device_.stream, call_.next, 0xFF, count * sizeof *call_.next));
    if (!call_.kept) TRY(start_sorting(call_.input.clusters, count));
    return copy(device_.stream, outcome_.data(), call_.fault, outcome_bytes());
}

tpcgpu_status Intake::check_and_drop()
{
    const uint64_t ranks = uint64_t(call_.input.cluster_count) + 1;
    const Grid grid = striding_grid(device_, ranks, block_threads);
    TRY(launch<check_tracks_kernel>(
        device_.stream, wave_grid(device_, call_.input.track_count, sizeof(Filters)), call_));
    TRY(launch<check_words_kernel>(device_.stream, grid, call_));
    if (!call_.kept) return TPCGPU_OK;
    TRY(exclusive_sum(device_, workspace_, call_.ranks, call_.ranks, ranks));
    return launch<keep_kernel>(device_.stream, grid, call_);
}

tpcgpu_status Intake::start_sorting(const PackedCluster *clusters, uint32_t count)
{
    return sorter_.start(device_, {clusters, call_.starts, nullptr, count, row_count_, 1,
                                   call_.rounding, call_.sorted, call_.starts, nullptr});
}

tpcgpu_status Intake::wait(const tpcgpu_compressor_job &job, SortedRows *rows)
{
    TRY(synchronize(device_.stream));
    TRY(input_.explain(device_, *outcome_.data()));
    const uint32_t count = host_row_starts()[row_count_];
    if (call_.kept) TRY(start_sorting(call_.kept, count));
    TRY(sorter_.wait(device_, arena_));
    *rows = {call_.sorted, call_.starts, call_.next, count, job.plane->sectors, job.plane->rows};
    if (!call_.next) return TPCGPU_OK;
    return launch<link_tracks_kernel>(
        device_.stream, wave_grid(device_, call_.input.track_count, sizeof(HitRings)), call_);
}

} // namespace gpu::clusters
