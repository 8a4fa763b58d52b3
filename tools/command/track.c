/* The steps from clusters to fitted TPC tracks. */
#include "track.h"

#include "commands.h"
#include "outputs.h"

tpcgpu_tracks tracks_out(tpcgpu_buffer *const *buffers)
{
    return (tpcgpu_tracks){.struct_size = sizeof(tpcgpu_tracks),
                           .tracks = buffers[0],
                           .hits = buffers[1],
                           .extras = buffers[2],
                           .attachment = buffers[3]};
}

/* Of the tracks that are ok. */
typedef struct Tally {
    uint64_t tracks, loopers, crossing, fitted_hits;
    double chi2, degrees_of_freedom;
} Tally;

static void tally_tracks(void *user, const void *records, uint64_t count)
{
    Tally *tally = user;
    const tpcgpu_track *tracks = records;
    for (const tpcgpu_track *track = tracks; track < tracks + count; track++) {
        if (!track->ok) continue;
        tally->tracks++;
        tally->loopers += track->looper;
        tally->crossing += track->crosses_ce;
        tally->fitted_hits += track->n_fitted;
        tally->chi2 += track->chi2;
        tally->degrees_of_freedom += track->ndf;
    }
}

bool summarize_tracks(Job *job, const tpcgpu_tracks *tracks)
{
    json_t *summary = job->summary;
    Tally tally = {0};
    if (!visit_records(tracks->tracks, tally_tracks, &tally)) return false;
    summary_count(summary, "tracks", buffer_info(tracks->tracks).length);
    summary_count(summary, "hits", buffer_info(tracks->hits).length);
    summary_count(summary, "tracks_ok", tally.tracks);
    summary_count(summary, "loopers", tally.loopers);
    summary_count(summary, "crossing_electrode", tally.crossing);
    summary_count(summary, "fitted_hits", tally.fitted_hits);
    if (tally.degrees_of_freedom > 0)
        summary_real(summary, "chi2_per_ndf", tally.chi2 / tally.degrees_of_freedom);
    return true;
}

static bool summarize(Job *job, const Arrays *arrays)
{
    const tpcgpu_tracks tracks = tracks_out(arrays->out);
    summary_real(job->summary, "bz_kilogauss", job_setting(job, "bz_kilogauss"));
    summary_count(job->summary, "clusters", buffer_info(arrays->in[CLUSTERS]).length);
    return summarize_tracks(job, &tracks);
}

/* The hits mean nothing without them. */
static bool copy_clusters(Job *job) { return add_clusters(job, job->arrays.in); }

DEFINE_PROCESSOR(tracker)

static bool track(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->in);
    const tpcgpu_tracks tracks = tracks_out(arrays->out);
    return succeeded(tpcgpu_tracker_run(job->processor, &clusters, &tracks));
}

const Step TRACK = {PROCESSOR(tracker, TPCGPU_FOR_TRACKER),
                    .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                    .outputs = {TRACK_OUTPUTS},
                    .run = track,
                    .summarize = summarize,
                    .add_files = copy_clusters};

DEFINE_PROCESSOR(tpc_fitter)

static bool fit(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->in);
    const tpcgpu_tracks fitted = tracks_out(arrays->out);
    tpcgpu_tracks candidates;
    return tracks_in(job, arrays, &candidates) &&
           (candidates.tracks ||
            FAILURE("%s has no TPC tracks; 'tpcgpu track' finds some", job->in)) &&
           succeeded(tpcgpu_tpc_fitter_run(job->processor, &clusters, &candidates, &fitted));
}

static const char *const FIT_DEPENDENTS[] = {CLUSTER_ATTACHMENT_NPY, NULL};

const Step FIT_TPC = {PROCESSOR(tpc_fitter, TPCGPU_FOR_TPC_FITTER),
                      .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE},
                      .outputs = {&TRACKS_FILE, &HITS_FILE, &EXTRAS_FILE},
                      .dependents = FIT_DEPENDENTS,
                      .run = fit,
                      .summarize = summarize,
                      .add_files = copy_clusters};
