#include "gpu/chains/finder.h"
#include "gpu/clusters/intake.h"
#include "gpu/processor.h"
#include "gpu/tpc_fit/fit.h"
#include "gpu/tracker/engine.h"

namespace gpu {
namespace tracker {
namespace {

/* Each stage needs the sizes that the one before has found, so `start` only queues the sorting. */
class Tracker {
public:
    using Job = tpcgpu_tracker_job;

    explicit Tracker(const Device &device) : device_(device), intake_(device) {}
    ~Tracker() { tracker_release(&plan_, device_.context); }

    tpcgpu_status start(const Job &job) { return intake_.start(tracker_sorting_job(&job)); }

    tpcgpu_status wait(const Job &job)
    {
        const Machinery machinery = {device_, workspace_};
        const TrackerEngine engine = engine_of(machinery);
        const TpcFitSetup setup = tracker_fit_setup(&job);
        SortedRows rows;
        TRY(intake_.wait(tracker_sorting_job(&job), &rows));
        TRY(finder_.run(device_, *job.plane, *job.places, rows));
        TRY(tracker_find(&plan_, &engine, &setup, &rows, intake_.given_clusters()));

        TRY(prepare_outputs(job));
        const TpcCandidates candidates = {intake_.given_clusters(),
                                          tracks_.data(),
                                          hits_.data(),
                                          job.extras ? extras_.data() : nullptr,
                                          plan_.track_count,
                                          plan_.hit_count};
        TRY(tracker_list(&plan_, &engine, &candidates));
        TRY(fit_.run(device_, setup, candidates));
        if (job.attachment) TRY(tracker_attach(&plan_, &engine, words_.data()));
        return deliver_outputs(job);
    }

private:
    tpcgpu_status prepare_outputs(const Job &job)
    {
        TRY(tracks_.prepare(device_, *job.tracks, plan_.track_count));
        TRY(hits_.prepare(device_, *job.hits, plan_.hit_count));
        if (job.extras) TRY(extras_.prepare(device_, *job.extras, plan_.track_count));
        if (job.attachment) TRY(words_.prepare(device_, *job.attachment, job.clusters->length));
        return TPCGPU_OK;
    }

    tpcgpu_status deliver_outputs(const Job &job) const
    {
        const Stream stream = device_.stream;
        TRY(tracks_.deliver(stream, *job.tracks, 0, plan_.track_count));
        TRY(hits_.deliver(stream, *job.hits, 0, plan_.hit_count));
        if (job.extras) TRY(extras_.deliver(stream, *job.extras, 0, plan_.track_count));
        if (job.attachment) TRY(words_.deliver(stream, *job.attachment, 0, job.clusters->length));
        return synchronize(stream);
    }

    const Device &device_;
    clusters::Intake intake_;
    ChainFinder finder_;
    TrackerPlan plan_ = {};
    Workspace workspace_;
    TpcFit fit_;
    StagedOutput<tpcgpu_track> tracks_;
    StagedOutput<tpcgpu_track_hit> hits_;
    StagedOutput<tpcgpu_track_extra> extras_;
    StagedOutput<uint32_t> words_;
};

} // namespace
} // namespace tracker

const tpcgpu_processor_table *tracker_table()
{
    return ProcessorAdapter<tracker::Tracker>::table();
}

} // namespace gpu
