/* The GPU's TPC fitter: start checks the caller's lists, and wait copies and fits them. */
#include "common/tpc_fit/job.h"
#include "gpu/processor.h"
#include "gpu/tpc_fit/fit.h"
#include "gpu/tracks/lists.h"

namespace gpu {
namespace tpc_fitter {
namespace {

using namespace clusters;

struct Lists {
    ClusterInput input;
    const uint32_t *counts;
    uint32_t *row_starts;
    uint64_t *starts; /* of the copies, and their end; at first their lengths */
    InputFault *fault;
    TpcCandidates copies;
};

GPU_KERNEL(block_threads, 1) void row_starts_kernel(const Lists call)
{
    const uint32_t rows = call.input.sectors * call.input.rows;
    const uint64_t sum = find_row_starts(call.counts, rows, rows, call.row_starts);
    if (thread_index() != 0) return;
    *call.fault = check_counts_sum(&call.input, sum);
    call.starts[call.input.track_count] = 0;
}

GPU_KERNEL(block_threads, 4) void check_lists_kernel(const Lists call)
{
    const ClusterInput &input = call.input;
    for (uint32_t i = first_wave_item(); i < input.track_count; i += wave_stride()) {
        const List list = open_list(input, i);
        InputFault fault = check_list_range(&input, i);
        for (uint32_t entry = lane_index(); entry < list.length; entry += wave_size)
            fault = min_u64(fault, check_hit_place(&input, i, entry, list[entry]));
        const uint32_t duplicate = find_duplicate(list);
        if (duplicate != UINT32_MAX)
            fault = min_u64(fault, input_fault(FAULT_HIT_TWICE, i, duplicate));
        report(call.fault, fault);
        if (lane_index() == 0) call.starts[i] = list.length;
    }
}

GPU_KERNEL(block_threads, 4) void copy_lists_kernel(const Lists call)
{
    for (uint32_t i = first_wave_item(); i < call.input.track_count; i += wave_stride()) {
        const List list = open_list(call.input, i);
        const auto start = uint32_t(call.starts[i]);
        const auto *from = reinterpret_cast<const uint32_t *>(list.hits);
        auto *to = reinterpret_cast<uint32_t *>(call.copies.hits + start);
        for (uint32_t word = lane_index(); word < 2 * list.length; word += wave_size)
            to[word] = from[word];
        if (lane_index() != 0) continue;
        tpcgpu_track &copy = call.copies.tracks[i];
        copy.first_hit = start;
        copy.n_hits = list.length;
        copy.merged_looper = call.input.tracks[i].merged_looper;
    }
}

class Fitter {
public:
    using Job = tpcgpu_tpc_fitter_job;
    explicit Fitter(const Device &device) : device_(device) {}

    tpcgpu_status start(const Job &job)
    {
        TRY(stage(job));
        const uint32_t tracks = call_.input.track_count;
        TRY(launch<row_starts_kernel>(device_.stream, {1, block_threads, sizeof(RowSum)}, call_));
        TRY(launch<check_lists_kernel>(device_.stream, wave_grid(device_, tracks, sizeof(Filters)),
                                       call_));
        TRY(exclusive_sum(device_, workspace_, call_.starts, call_.starts, tracks + 1));
        TRY(report_.reserve(device_, 1));
        return copy(device_.stream, report_.data(), call_.starts + tracks, sizeof(Report));
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(synchronize(device_.stream));
        const Report report = *report_.data();
        const ClusterArrays arrays = arrays_to_fit(&job);
        const auto fetch = [](const void *device, void *to, const void *from, uint64_t bytes) {
            return copy_now(*static_cast<const Device *>(device), to, from, bytes);
        };
        TRY(explain_input_fault(&arrays, report.fault, {fetch, &device_}));
        TRY(check_listed_hits(report.hits));
        TRY(fit(job, uint32_t(report.hits)));
        return synchronize(device_.stream);
    }

private:
    struct Report { /* the last two words of `starts_` */
        uint64_t hits;
        InputFault fault;
    };

    tpcgpu_status stage(const Job &job)
    {
        call_.input = input_to_fit(&job);
        TRY(clusters_.stage(device_, *job.clusters));
        TRY(counts_.stage(device_, *job.counts));
        TRY(tracks_.stage(device_, *job.tracks));
        TRY(hits_.stage(device_, *job.hits));
        TRY(provide(device_, row_starts_, job.counts->length + 1, call_.row_starts));
        TRY(provide(device_, starts_, job.tracks->length + 2, call_.starts));
        call_.fault = call_.starts + job.tracks->length + 1;
        call_.counts = counts_.data();
        call_.input.clusters = clusters_.data();
        call_.input.row_starts = call_.row_starts;
        call_.input.tracks = tracks_.data();
        call_.input.hits = hits_.data();
        return TPCGPU_OK;
    }

    tpcgpu_status fit(const Job &job, uint32_t hits)
    {
        const uint32_t tracks = call_.input.track_count;
        TRY(fitted_tracks_.prepare(device_, *job.fitted_tracks, tracks));
        TRY(fitted_hits_.prepare(device_, *job.fitted_hits, hits));
        if (job.extras) TRY(extras_.prepare(device_, *job.extras, tracks));
        call_.copies = {clusters_.data(),
                        fitted_tracks_.data(),
                        fitted_hits_.data(),
                        job.extras ? extras_.data() : nullptr,
                        tracks,
                        hits};
        TRY(launch<copy_lists_kernel>(device_.stream, wave_grid(device_, tracks), call_));
        TRY(fit_.run(device_, setup_to_fit(&job), call_.copies));
        TRY(fitted_tracks_.deliver(device_.stream, *job.fitted_tracks, 0, tracks));
        TRY(fitted_hits_.deliver(device_.stream, *job.fitted_hits, 0, hits));
        return job.extras ? extras_.deliver(device_.stream, *job.extras, 0, tracks) : TPCGPU_OK;
    }

    const Device &device_;
    Lists call_ = {};
    StagedInput<PackedCluster> clusters_;
    StagedInput<uint32_t> counts_;
    StagedInput<tpcgpu_track> tracks_;
    StagedInput<tpcgpu_track_hit> hits_;
    ScratchArray<uint32_t> row_starts_;
    ScratchArray<uint64_t> starts_;
    PinnedArray<Report> report_;
    Workspace workspace_;
    StagedOutput<tpcgpu_track> fitted_tracks_;
    StagedOutput<tpcgpu_track_hit> fitted_hits_;
    StagedOutput<tpcgpu_track_extra> extras_;
    TpcFit fit_;
};

} // namespace
} // namespace tpc_fitter

const tpcgpu_processor_table *tpc_fitter_table()
{
    return ProcessorAdapter<tpc_fitter::Fitter>::table();
}

} // namespace gpu
