#include <inttypes.h>

#include "commands.h"
#include "data_set.h"

enum { HITS, ROADS, TRACKS = 0 };

static const DataFile ITS_HITS_FILE = {HITS_NPY, TPCGPU_RECORD_ITS_HIT, SHAPE_LIST, false};
static const DataFile ROADS_FILE = {ROADS_NPY, TPCGPU_RECORD_I32, SHAPE_PER_LAYER, false};
static const DataFile ITS_TRACKS_FILE = {TRACKS_NPY, TPCGPU_RECORD_ITS_TRACK, SHAPE_LIST, false};

/* They belong to TPC tracks, whose file has the same name. */
static const char *const DEPENDENTS[] = {TRACK_HITS_NPY, CLUSTER_ATTACHMENT_NPY, TRACK_EXTRAS_NPY,
                                         NULL};

static const char *const FAILURES[] = {
    [TPCGPU_FIT_TOO_FEW_HITS] = "too_few_hits", [TPCGPU_FIT_ROTATION] = "rotation",
    [TPCGPU_FIT_PROPAGATION] = "propagation",   [TPCGPU_FIT_MATERIAL] = "material",
    [TPCGPU_FIT_HIT_CHI2] = "hit_chi2",         [TPCGPU_FIT_NUMERICAL] = "numerical",
    [TPCGPU_FIT_TRACK_CHI2] = "track_chi2",     [TPCGPU_FIT_MOMENTUM] = "momentum"};

typedef struct Tally {
    uint64_t by_status[UINT8_MAX + 1];
    double chi2, degrees_of_freedom; /* of the tracks that are ok */
} Tally;

DEFINE_PROCESSOR(its_fitter)

static bool run(Job *job, const Arrays *arrays)
{
    const tpcgpu_its_roads input = {
        .struct_size = sizeof input, .hits = arrays->in[HITS], .roads = arrays->in[ROADS]};
    return succeeded(tpcgpu_its_fitter_run(job->processor, &input, arrays->out[TRACKS]));
}

static void tally_tracks(void *user, const void *records, uint64_t count)
{
    Tally *tally = user;
    const tpcgpu_its_track *tracks = records;
    for (const tpcgpu_its_track *track = tracks; track < tracks + count; track++) {
        tally->by_status[track->status]++;
        tally->chi2 += track->chi2;
        if (track->status == TPCGPU_FIT_OK) tally->degrees_of_freedom += 2 * track->n_hits - 5;
    }
}

/* Roads that are reversed, unsorted or packed to the left would be fitted with the wrong material.
 * Layer 0 tells nothing, since a file without the field gives it to every hit. */
static void warn_of_misplaced_hits(const Job *job)
{
    const tpcgpu_its_hit *hits = buffer_info(job->arrays.in[HITS]).data;
    const tpcgpu_buffer_info roads = buffer_info(job->arrays.in[ROADS]);
    const int32_t *indices = roads.data;
    const uint32_t layers = job->geometry.layers;
    uint64_t first = roads.length;
#pragma omp parallel for reduction(min : first)
    for (uint64_t road = 0; road < roads.length; road += layers)
        for (uint64_t at = road; at < road + layers && at < first; at++)
            if (indices[at] >= 0 && hits[indices[at]].layer && hits[indices[at]].layer != at - road)
                first = at;
    if (first < roads.length)
        report_warning("road %" PRIu64 " has a hit of layer %u in column %" PRIu64
                       "; the fit takes order and material from the columns",
                       first / layers, hits[indices[first]].layer, first % layers);
}

static bool summarize(Job *job, const Arrays *arrays)
{
    Tally tally = {0};
    if (!visit_records(arrays->out[TRACKS], tally_tracks, &tally)) return false;
    if (job->out) warn_of_misplaced_hits(job);
    summary_real(job->summary, "bz_kilogauss", job_setting(job, "bz_kilogauss"));
    summary_count(job->summary, "hits", buffer_info(arrays->in[HITS]).length);
    summary_count(job->summary, "roads", buffer_info(arrays->out[TRACKS]).length);
    summary_count(job->summary, "tracks_ok", tally.by_status[TPCGPU_FIT_OK]);
    if (tally.degrees_of_freedom > 0)
        summary_real(job->summary, "chi2_per_ndf", tally.chi2 / tally.degrees_of_freedom);
    json_t *failed = json_object();
    for (size_t status = TPCGPU_FIT_OK + 1; status < COUNT(FAILURES); status++)
        if (tally.by_status[status])
            summary_count(failed, FAILURES[status], tally.by_status[status]);
    json_object_set_new(job->summary, "failed", failed);
    return true;
}

const Step FIT_ITS = {PROCESSOR(its_fitter, TPCGPU_FOR_ITS_FITTER),
                      .inputs = {&ITS_HITS_FILE, &ROADS_FILE},
                      .outputs = {&ITS_TRACKS_FILE},
                      .dependents = DEPENDENTS,
                      .run = run,
                      .summarize = summarize};
