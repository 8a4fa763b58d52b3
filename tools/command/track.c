/* The steps from clusters to fitted TPC tracks. */
#include "track.h"

#include <stdlib.h>

#include "commands.h"

const DataFile EXTRAS_FILE = {"track_extras.npy", TPCGPU_RECORD_TRACK_EXTRA, SHAPE_LIST, true};

tpcgpu_tracks tracks_out(tpcgpu_buffer *const *buffers)
{
    return (tpcgpu_tracks){.struct_size = sizeof(tpcgpu_tracks),
                           .tracks = buffers[0],
                           .hits = buffers[1],
                           .extras = buffers[2],
                           .attachment = buffers[3]};
}

static void summarize_fits(json_t *summary, const tpcgpu_track *tracks, uint64_t count)
{
    uint64_t ok = 0, loopers = 0, crossing = 0, fitted_hits = 0;
    double chi2 = 0, degrees_of_freedom = 0;
    for (const tpcgpu_track *track = tracks; track < tracks + count; track++) {
        if (!track->ok) continue;
        ok++;
        loopers += track->looper;
        crossing += track->crosses_ce;
        fitted_hits += track->n_fitted;
        chi2 += track->chi2;
        degrees_of_freedom += track->ndf;
    }
    summary_count(summary, "tracks_ok", ok);
    summary_count(summary, "loopers", loopers);
    summary_count(summary, "crossing_electrode", crossing);
    summary_count(summary, "fitted_hits", fitted_hits);
    if (degrees_of_freedom > 0) summary_real(summary, "chi2_per_ndf", chi2 / degrees_of_freedom);
}

bool summarize_tracks(Job *job, const tpcgpu_tracks *tracks)
{
    const uint64_t count = buffer_info(tracks->tracks).length;
    summary_count(job->summary, "tracks", count);
    summary_count(job->summary, "hits", buffer_info(tracks->hits).length);
    tpcgpu_track *records = must_allocate(count, sizeof *records);
    const bool read = succeeded(tpcgpu_buffer_read(tracks->tracks, 0, count, records));
    if (read) summarize_fits(job->summary, records, count);
    free(records);
    return read;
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

static const char *const FIT_DEPENDENTS[] = {"cluster_attachment.npy", NULL};

const Step FIT_TPC = {PROCESSOR(tpc_fitter, TPCGPU_FOR_TPC_FITTER),
                      .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE},
                      .outputs = {&TRACKS_FILE, &HITS_FILE, &EXTRAS_FILE},
                      .dependents = FIT_DEPENDENTS,
                      .run = fit,
                      .summarize = summarize,
                      .add_files = copy_clusters};
