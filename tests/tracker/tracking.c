#include "tracker/tracking.h"

#include <math.h>

/* Check's own assertions cost a system call even when they hold. */
#define DEMAND(condition, index) \
    if (!(condition)) ck_abort_msg("record %llu fails %s", (unsigned long long)(index), #condition)

Tracking open_tracking(tpcgpu_context *context, tpcgpu_memory memory, tpcgpu_detector *detector)
{
    Tracking tracking = {.input = empty_clusters(context, memory),
                         .output = empty_tracks(context, memory)};
    tracking.output.extras = new_buffer(context, TPCGPU_RECORD_TRACK_EXTRA, memory);
    ASSERT_OK(tpcgpu_tracker_create(context, detector, &tracking.tracker));
    return tracking;
}

void close_tracking(Tracking *tracking)
{
    tpcgpu_tracker_destroy(tracking->tracker);
    destroy_clusters(tracking->input);
    destroy_tracks(tracking->output);
}

void load_frame(Tracking *tracking, const Frame *frame)
{
    const tpcgpu_geometry tpc = frame_geometry(frame);
    const size_t rows = (size_t)tpc.sectors * tpc.rows;
    tpcgpu_cluster *clusters = allocate_zeroed(frame->marks.size, sizeof *clusters);
    uint32_t *counts = allocate_zeroed(rows, sizeof *counts);
    for (size_t i = 0; i < frame->marks.size; i++) {
        clusters[i] = frame->marks.at[i].cluster;
        counts[frame->marks.at[i].row]++;
    }
    ASSERT_OK(tpcgpu_buffer_write(tracking->input.clusters, clusters, frame->marks.size));
    ASSERT_OK(tpcgpu_buffer_write(tracking->input.counts, counts, rows));
    free(clusters);
    free(counts);
}

tpcgpu_status run_tracking(Tracking *tracking)
{
    return tpcgpu_tracker_run(tracking->tracker, &tracking->input, &tracking->output);
}

static bool is_sane(const tpcgpu_track *track, const tpcgpu_track_extra *extra)
{
    double sum = track->alpha + track->x + track->y + track->z + track->tan_lambda + track->q_pt +
                 track->time0 + track->chi2 + extra->dedx_tot[0] + extra->dedx_max[0];
    for (size_t i = 0; i < COUNT(track->cov); i++) sum += track->cov[i];
    bool has_errors = true;
    for (int i = 0; i < 5; i++) has_errors &= track->cov[i * (i + 3) / 2] > 0;
    return isfinite(sum) && has_errors && fabsf(track->sin_phi) < 1 && track->chi2 >= 0 &&
           track->n_fitted <= track->n_hits && extra->dedx_clusters <= track->n_hits;
}

static void assert_consistent(const Result *result, const Frame *frame)
{
    const uint32_t rows = frame_geometry(frame).rows;
    uint64_t end = 0;
    for (uint64_t i = 0; i < result->track_count; i++) {
        const tpcgpu_track *track = &result->tracks[i];
        DEMAND(track->first_hit >= end && (!track->ok || is_sane(track, &result->extras[i])), i);
        end = (uint64_t)track->first_hit + track->n_hits;
    }
    ck_assert_uint_le(end, result->hit_count);
    for (uint64_t i = 0; i < result->hit_count; i++) {
        const tpcgpu_track_hit hit = result->hits[i];
        DEMAND(hit.cluster < frame->marks.size, i);
        DEMAND(frame->marks.at[hit.cluster].row == hit.sector * rows + hit.row, i);
    }
    for (size_t i = 0; i < frame->marks.size; i++) {
        const uint32_t word = result->attachment[i], owner = word & TPCGPU_ATTACH_OWNER;
        DEMAND(!word || (word & TPCGPU_ATTACH_ATTACHED && owner < result->track_count), i);
    }
}

static void assert_compressors_take(const Tracking *tracking, tpcgpu_detector *detector)
{
    tpcgpu_compressor *compressor;
    tpcgpu_o2_compressor *o2;
    ASSERT_OK(tpcgpu_compressor_create(reference_context, detector, &compressor));
    ASSERT_OK(tpcgpu_compressor_set(compressor, "find_tracks", 0));
    ASSERT_OK(tpcgpu_o2_compressor_create(reference_context, NULL, &o2));
    tpcgpu_buffer *packed = new_buffer(reference_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    for (int reject = 0; reject <= (buffer_info(tracking->output.tracks).length ? 2 : 1);
         reject++) {
        ASSERT_OK(tpcgpu_compressor_set(compressor, "reject", reject));
        ASSERT_OK(tpcgpu_compressor_run(compressor, &tracking->input, &tracking->output, packed));
        ASSERT_OK(tpcgpu_o2_compressor_set(o2, "reject", reject));
        if (!detector)
            ASSERT_OK(tpcgpu_o2_compressor_run(o2, &tracking->input, &tracking->output, packed));
    }
    tpcgpu_buffer_destroy(packed);
    tpcgpu_o2_compressor_destroy(o2);
    tpcgpu_compressor_destroy(compressor);
}

static Tracking tracked(tpcgpu_context *context, const Frame *frame, double bz_kilogauss)
{
    Tracking tracking = open_tracking(context, TPCGPU_MEMORY_DEVICE, frame->detector);
    ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "bz_kilogauss", bz_kilogauss));
    load_frame(&tracking, frame);
    ASSERT_OK(run_tracking(&tracking));
    return tracking;
}

Result check_frame(const Frame *frame, double bz_kilogauss)
{
    Tracking expected = tracked(reference_context, frame, bz_kilogauss),
             actual = tracked(test_context, frame, bz_kilogauss);
    assert_same_tracks(&actual.output, &expected.output);
    Result result;
    uint64_t extras, words;
    result.tracks = buffer_records(actual.output.tracks, &result.track_count);
    result.hits = buffer_records(actual.output.hits, &result.hit_count);
    result.extras = buffer_records(actual.output.extras, &extras);
    result.attachment = buffer_records(actual.output.attachment, &words);
    ck_assert(extras == result.track_count && words == frame->marks.size);
    assert_consistent(&result, frame);
    assert_compressors_take(&expected, frame->detector);
    close_tracking(&expected);
    close_tracking(&actual);
    return result;
}

void free_result(Result *result)
{
    free(result->tracks);
    free(result->hits);
    free(result->extras);
    free(result->attachment);
}

uint32_t hits_from(const Result *result, uint64_t track, const Frame *frame, uint64_t particle)
{
    const tpcgpu_track *record = &result->tracks[track];
    uint32_t count = 0;
    for (uint32_t i = 0; record->ok && i < record->n_hits; i++) {
        const tpcgpu_track_hit hit = result->hits[record->first_hit + i];
        count += !(hit.state & TPCGPU_HIT_REJECTED) &&
                 (!frame || frame->marks.at[hit.cluster].particle == particle);
    }
    return count;
}

uint32_t good_hits(const Result *result, uint64_t track)
{
    return hits_from(result, track, NULL, 0);
}

uint32_t clusters_from(const Frame *frame, uint64_t particle)
{
    uint32_t count = 0;
    for (size_t i = 0; i < frame->marks.size; i++) count += frame->marks.at[i].particle == particle;
    return count;
}
