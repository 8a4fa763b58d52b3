/* O2's tracks in central Pb-Pb collisions, fitted again. */
#include "support/inputs.h"
#include "tpc_fit/sample.h"

static Sample o2_sample(void)
{
    Sample sample = {.geometry = {.sectors = 36, .rows = 152}};
    sample.clusters =
        load_records(data_path("o2/clusters.npy"), &NPY_CLUSTER, &sample.cluster_count);
    sample.counts = load_records(data_path("o2/cluster_counts.npy"), &NPY_U32, NULL);
    sample.tracks = load_records(data_path("o2/tracks.npy"), &NPY_TRACK, &sample.track_count);
    sample.hits = load_records(data_path("o2/track_hits.npy"), &NPY_TRACK_HIT, &sample.hit_count);
    return sample;
}

/* The two fits weigh the clusters differently, so they agree only within O2's errors. Their z is
 * compared at one time. */
START_TEST(o2_s_parameters_are_met)
{
    Sample sample = o2_sample();
    if (is_short_run()) sample.track_count = 300;
    Result result = fit_sample(&sample);
    double long_tracks = 0, kept = 0, compared = 0, agreeing[5] = {0}, surer = 0;
    for (uint64_t i = 0; i < sample.track_count; i++) {
        const tpcgpu_track *theirs = &sample.tracks[i], *ours = &result.tracks[i];
        if (!theirs->ok || theirs->n_fitted < 40) continue;
        long_tracks++;
        kept += ours->n_fitted >= 0.8 * theirs->n_fitted;
        if (!ours->ok || fabsf(ours->x - theirs->x) + fabsf(ours->alpha - theirs->alpha) > 1e-3f)
            continue;
        const tpcgpu_track_state a = inner_state(theirs);
        tpcgpu_track_state b = inner_state(ours);
        b.par[1] += (ours->c_side ? -0.5149842f : 0.5149842f) * (theirs->time0 - ours->time0);
        for (int k = 0; k < 5; k++) agreeing[k] += fabsf(a.par[k] - b.par[k]) < state_sigma(&a, k);
        surer += state_sigma(&b, 4) < state_sigma(&a, 4);
        compared++;
    }
    ck_assert_double_gt(long_tracks, 50);
    ck_assert_double_gt(kept, 0.95 * long_tracks);
    ck_assert_double_gt(compared, 0.65 * long_tracks);
    ck_assert_double_gt(surer, 0.75 * compared);
    for (int k = 0; k < 5; k++) ck_assert_double_gt(agreeing[k], 0.75 * compared);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(every_setting_changes_the_fit)
{
    Sample sample = o2_sample();
    sample.track_count = 30;
    Call usual = open_call(reference_context, TPCGPU_MEMORY_HOST, &sample);
    ASSERT_OK(run_call(&usual));
    for (uint32_t i = 0; i < tpcgpu_setting_count(); i++) {
        sample.settings[0] = changed_setting(i, TPCGPU_FOR_TPC_FITTER);
        if (!sample.settings[0].name) continue;
        Result result = fit_sample(&sample);
        ck_assert_msg(memcmp(result.tracks, buffer_info(usual.output.tracks).data,
                             sample.track_count * sizeof *result.tracks),
                      "%s changes nothing", sample.settings[0].name);
        free_result(&result);
    }
    close_call(&usual);
    free_sample(&sample);
}
END_TEST

void add_reference_tests(Suite *suite)
{
    tcase_add_test(add_case(suite, "reference", ""), o2_s_parameters_are_met);
    tcase_add_test(add_case(suite, "settings", "large"), every_setting_changes_the_fit);
}
