/* The GPU's TPC fitter: start checks the caller's lists, and wait copies and fits them. */
#include "common/bounds.h"
#include "common/tpc_fit/job.h"
#include "gpu/clusters/input.h"
#include "gpu/clusters/track_lists.h"
#include "gpu/processor.h"
#include "gpu/tpc_fit/fit.h"
#include "gpu/tpc_fit/outputs.h"

namespace gpu {
namespace tpc_fitter {
namespace {

using namespace clusters;

struct Lists {
    ClusterInput input;
    uint64_t *starts; /* of the copies, and their end; at first their lengths */
    InputFault *fault;
    TpcCandidates copies;
};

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

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_tpc_fitter_outputs(&request, &bound);
        return Fitter(dry_run(device, bound)).reserve_most(request.size, *request.plane);
    }

    tpcgpu_status start(const Job &job)
    {
        TRY(input_.stage(device_, arrays_to_fit(&job), job.plane->rows, Rejection{}));
        call_.input = input_.on_device();
        const uint32_t tracks = call_.input.track_count;
        TRY(reserve(job.counts->length, tracks));
        call_.input.row_starts = row_starts_.data();
        call_.fault = call_.starts + tracks + 1;
        TRY(input_.find_starts(device_, row_starts_.data(), call_.fault));
        TRY(fill(device_.stream, call_.starts + tracks, 0, sizeof *call_.starts));
        TRY(launch<check_lists_kernel>(device_.stream, wave_grid(device_, tracks, sizeof(Filters)),
                                       call_));
        TRY(exclusive_sum(device_, workspace_, call_.starts, call_.starts, tracks + 1));
        return copy(device_.stream, report_.data(), call_.starts + tracks, sizeof(Report));
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(synchronize(device_.stream));
        const Report report = *report_.data();
        TRY(input_.explain(device_, report.fault));
        TRY(progress(device_, 0.1));
        TRY(check_listed_hits(report.hits));
        TRY(fit(job, uint32_t(report.hits)));
        return synchronize(device_.stream);
    }

private:
    struct Report { /* the last two words of `starts_` */
        uint64_t hits;
        InputFault fault;
    };

    tpcgpu_status reserve(uint64_t rows, uint64_t tracks)
    {
        TRY(row_starts_.reserve(device_, rows + 1));
        TRY(provide(device_, starts_, tracks + 2, call_.starts));
        return report_.reserve(device_, 1);
    }

    tpcgpu_status reserve_most(const tpcgpu_call_size &size, const tpcgpu_pad_plane &plane)
    {
        TRY(input_.reserve_most(device_, size, plane));
        TRY(reserve(uint64_t(plane.sectors) * plane.rows, size.tracks));
        TRY(workspace_.reserve(device_, most_scan_bytes(size.tracks + 1)));
        TRY(output_.reserve(device_, size.output_memory, size.tracks, size.track_hits));
        return fit_.reserve_most(device_, arena_, size.tracks, size.track_hits);
    }

    tpcgpu_status fit(const Job &job, uint32_t hits)
    {
        const uint32_t tracks = call_.input.track_count;
        call_.copies = {call_.input.clusters, nullptr, nullptr, nullptr, tracks, hits};
        TRY(size_fitted_outputs(&job, hits));
        TRY(output_.prepare(device_, {job.fitted_tracks, job.fitted_hits, job.extras},
                            call_.copies));
        TRY(launch<copy_lists_kernel>(device_.stream, wave_grid(device_, tracks), call_));
        TRY(fit_.run(device_, arena_, setup_to_fit(&job), call_.copies));
        return output_.deliver(device_.stream);
    }

    const Device &device_;
    Lists call_ = {};
    StagedClusters input_;
    ScratchArray<uint32_t> row_starts_;
    ScratchArray<uint64_t> starts_;
    PinnedArray<Report> report_;
    Workspace workspace_;
    StagedTracks output_;
    TpcFit fit_;
    Arena arena_;
};

} // namespace
} // namespace tpc_fitter

const tpcgpu_processor_table *tpc_fitter_table()
{
    return ProcessorAdapter<tpc_fitter::Fitter>::table();
}

} // namespace gpu
