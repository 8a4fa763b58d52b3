#include "common/bounds.h"
#include "gpu/chains/finder.h"
#include "gpu/clusters/intake.h"
#include "gpu/processor.h"
#include "gpu/tpc_fit/fit.h"
#include "gpu/tpc_fit/outputs.h"
#include "gpu/tracker/engine.h"

namespace gpu {
namespace tracker {
namespace {

/* Each stage needs the sizes that the one before has found, so `start` only queues the sorting. */
class Tracker {
public:
    using Job = tpcgpu_tracker_job;

    explicit Tracker(const Device &device) : device_(device), intake_(device, arena_) {}
    ~Tracker()
    {
        if (!device_.dry_run) tracker_release(&plan_, device_.context);
    }

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_tracker_outputs(&request, &bound);
        bound.scratch_bytes[TPCGPU_MEMORY_DEVICE] +=
            tracker_most_bytes(request.plane, request.size.clusters);
        return Tracker(dry_run(device, bound)).reserve_most(request, bound);
    }

    tpcgpu_status start(const Job &job) { return intake_.start(tracker_sorting_job(&job)); }

    tpcgpu_status wait(const Job &job)
    {
        const Machinery machinery = {device_, workspace_};
        const TrackerEngine engine = engine_of(machinery);
        const TpcFitSetup setup = tracker_fit_setup(&job);
        SortedRows rows;
        TRY(intake_.wait(tracker_sorting_job(&job), &rows));
        TRY(progress(device_, 0.02));
        TRY(finder_.run(device_, arena_, *job.plane, *job.places, rows));
        TRY(tracker_find(&plan_, &engine, &setup, &rows, intake_.given_clusters()));

        TRY(tracker_size_outputs(&plan_, &job));
        TpcCandidates candidates = {intake_.given_clusters(), nullptr,        nullptr, nullptr,
                                    plan_.track_count,        plan_.hit_count};
        TRY(output_.prepare(device_, {job.tracks, job.hits, job.extras}, candidates));
        if (job.attachment) TRY(words_.prepare(device_, *job.attachment, rows.count));
        TRY(tracker_list(&plan_, &engine, &candidates));
        TRY(fit_.run(device_, arena_, setup, candidates));
        if (job.attachment) TRY(tracker_attach(&plan_, &engine, words_.data()));

        TRY(output_.deliver(device_.stream));
        if (job.attachment) TRY(words_.deliver(device_.stream, *job.attachment, 0, rows.count));
        return synchronize(device_.stream);
    }

private:
    /* All but the plan's memory. None of its sums has more terms than there are clusters, and
     * three. */
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request, const tpcgpu_memory_bound &most)
    {
        const tpcgpu_call_size size = clusters::without_tracks(request.size);
        Job job = {};
        job.plane = request.plane;
        job.places = request.places;
        TRY(intake_.reserve_most(tracker_sorting_job(&job), size));
        TRY(finder_.reserve_most(device_, arena_, *job.plane, size.clusters));
        TRY(workspace_.reserve(device_, most_scan_bytes(size.clusters + 3)));
        TRY(fit_.reserve_most(device_, arena_, most.tracks, most.track_hits));
        TRY(output_.reserve(device_, size.output_memory, most.tracks, most.track_hits));
        return words_.reserve(device_, size.output_memory, size.clusters);
    }

    const Device &device_;
    Arena arena_;
    clusters::Intake intake_;
    ChainFinder finder_;
    TrackerPlan plan_ = {};
    Workspace workspace_;
    TpcFit fit_;
    StagedTracks output_;
    StagedOutput<uint32_t> words_;
};

} // namespace
} // namespace tracker

const tpcgpu_processor_table *tracker_table()
{
    return ProcessorAdapter<tracker::Tracker>::table();
}

} // namespace gpu
