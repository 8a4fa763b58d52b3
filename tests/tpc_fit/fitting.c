/* The fit of a sample, with the checks that hold for every one. */
#include "tpc_fit/sample.h"

Call open_call(tpcgpu_context *context, tpcgpu_memory memory, const Sample *sample)
{
    const uint64_t rows = (uint64_t)sample->geometry.sectors * sample->geometry.rows;
    Call call = {
        .clusters = {sizeof call.clusters,
                     .clusters = filled_buffer(context, TPCGPU_RECORD_CLUSTER, memory,
                                               sample->clusters, sample->cluster_count),
                     .counts =
                         filled_buffer(context, TPCGPU_RECORD_U32, memory, sample->counts, rows)},
        .candidates = {sizeof call.candidates,
                       .tracks = filled_buffer(context, TPCGPU_RECORD_TRACK, memory, sample->tracks,
                                               sample->track_count),
                       .hits = filled_buffer(context, TPCGPU_RECORD_TRACK_HIT, memory, sample->hits,
                                             sample->hit_count)},
        .output = {sizeof call.output, .tracks = new_buffer(context, TPCGPU_RECORD_TRACK, memory),
                   .hits = new_buffer(context, TPCGPU_RECORD_TRACK_HIT, memory),
                   .extras = new_buffer(context, TPCGPU_RECORD_TRACK_EXTRA, memory)}};
    ASSERT_OK(tpcgpu_tpc_fitter_create(context, sample->detector, &call.fitter));
    for (const Setting *setting = sample->settings; setting->name; setting++)
        ASSERT_OK(tpcgpu_tpc_fitter_set(call.fitter, setting->name, setting->value));
    return call;
}

tpcgpu_status run_call(const Call *call)
{
    return tpcgpu_tpc_fitter_run(call->fitter, &call->clusters, &call->candidates, &call->output);
}

void close_call(Call *call)
{
    destroy_clusters(call->clusters);
    destroy_tracks(call->candidates);
    destroy_tracks(call->output);
    tpcgpu_tpc_fitter_destroy(call->fitter);
}

tpcgpu_track_state inner_state(const tpcgpu_track *track)
{
    tpcgpu_track_state state = {
        track->x,
        track->alpha,
        {track->y, track->z, track->sin_phi, track->tan_lambda, track->q_pt},
        {0}};
    memcpy(state.cov, track->cov, sizeof state.cov);
    return state;
}

static bool is_sound_state(const tpcgpu_track_state *state)
{
    double sum = state->x;
    bool is_sound = fabsf(state->par[2]) < 1 && fabsf(state->alpha) <= (float)M_PI;
    for (int i = 0; i < 15; i++) sum += state->cov[i] + state->par[i % 5];
    for (int i = 0; i < 5; i++) is_sound &= state_sigma(state, i) > 0;
    return is_sound && isfinite(sum);
}

static bool is_sound_track(const tpcgpu_track *track, const tpcgpu_track_extra *extra)
{
    const tpcgpu_track_state inner = inner_state(track);
    if (!track->ok) return !track->n_fitted && track->q_pt == 0 && extra->outer.cov[0] == 0;
    return is_sound_state(&inner) && is_sound_state(&extra->outer) && track->chi2 >= 0 &&
           isfinite(track->chi2 + track->time0 + extra->dedx_tot[0] + extra->dedx_max[0]) &&
           track->ndf == 2 * (int32_t)track->n_fitted - 5;
}

static bool is_same_list(const Sample *sample, const Result *result, uint64_t index)
{
    const tpcgpu_track *given = &sample->tracks[index], *track = &result->tracks[index];
    const uint8_t verdicts = TPCGPU_HIT_REJECTED | TPCGPU_HIT_NOT_FITTED;
    bool is_same = track->n_hits == given->n_hits && track->merged_looper == given->merged_looper;
    uint32_t fitted = 0;
    for (uint32_t i = 0; is_same && i < track->n_hits; i++) {
        const tpcgpu_track_hit a = sample->hits[given->first_hit + i];
        const tpcgpu_track_hit b = result->hits[track->first_hit + i];
        is_same = a.cluster == b.cluster && a.sector == b.sector && a.row == b.row &&
                  a.leg == b.leg && !((a.state ^ b.state) & ~verdicts);
        fitted += !(b.state & verdicts);
    }
    return is_same && fitted == track->n_fitted;
}

Result fit_sample(const Sample *sample)
{
    Call call = open_call(test_context, TPCGPU_MEMORY_DEVICE, sample);
    Call reference = open_call(reference_context, TPCGPU_MEMORY_HOST, sample);
    ASSERT_OK(run_call(&call));
    ASSERT_OK(run_call(&reference));
    assert_same_tracks(&call.output, &reference.output);
    uint64_t tracks;
    const Result result = {buffer_records(call.output.tracks, &tracks),
                           buffer_records(call.output.hits, NULL),
                           buffer_records(call.output.extras, NULL)};
    close_call(&call);
    close_call(&reference);

    ck_assert_uint_eq(tracks, sample->track_count);
    uint64_t good = 0;
    while (good < tracks && is_sound_track(&result.tracks[good], &result.extras[good]) &&
           is_same_list(sample, &result, good))
        good++;
    ck_assert_uint_eq(good, tracks);
    return result;
}

void free_result(Result *result)
{
    free(result->tracks);
    free(result->hits);
    free(result->extras);
}
