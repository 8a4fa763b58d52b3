/* The fit against particles whose truth is known. */
#include "tpc_fit/sample.h"

static const Field NOMINAL = {NOMINAL_BZ, NULL};

static uint32_t ensemble_size(void) { return is_short_run() ? 48 : 200; }

/* At both ends, of the first `parameters`. */
static void assert_unit_pulls(const Sample *sample, const Result *result, int parameters)
{
    const double count = (double)sample->track_count, noise = 3.5 / sqrt(count);
    double sums[2][5] = {0}, squares[2][5] = {0}, chi2 = 0, ndf = 0;
    for (uint64_t i = 0; i < sample->track_count; i++) {
        const tpcgpu_track *track = &result->tracks[i];
        ck_assert_msg(track->ok && track->n_fitted + 4 >= track->n_hits, "%u of %u hits are fitted",
                      track->n_fitted, track->n_hits);
        const tpcgpu_track_state ends[2] = {inner_state(track), result->extras[i].outer};
        for (int end = 0; end < 2; end++) {
            double errors[5];
            state_errors(sample, &ends[end], end ? track->first_hit : last_hit(track), errors);
            for (int k = 0; k < parameters; k++) {
                const double pull = errors[k] / state_sigma(&ends[end], k);
                sums[end][k] += pull;
                squares[end][k] += pull * pull;
            }
        }
        chi2 += track->chi2;
        ndf += track->ndf;
    }
    for (int k = 0; k < parameters; k++) {
        ck_assert_double_eq_tol(sums[0][k] / count, 0, noise);
        ck_assert_double_eq_tol(sums[1][k] / count, 0, noise);
        ck_assert_double_eq_tol(sqrt(squares[0][k] / count), 1, 0.05 + noise);
        ck_assert_double_eq_tol(sqrt(squares[1][k] / count), 1, 0.05 + noise);
    }
    ck_assert_double_eq_tol(chi2 / ndf, 1, 0.1);
}

START_TEST(pulls_in_any_field)
{
    const Field fields[] = {NOMINAL, {5, NULL}, {-2, SOLENOID_MAP}};
    Sample sample = new_sample(NULL, fields[_i], false);
    set_for_sample(&sample, "last_time_bin", 0);
    add_primaries(&sample, ensemble_size(), 0.22, 0);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    assert_unit_pulls(&sample, &result, 5);
    ck_assert(result.tracks[0].time0 == 0);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(zero_field_gives_straight_tracks)
{
    Sample sample = new_sample(NULL, (Field){0, NULL}, false);
    set_for_sample(&sample, "last_time_bin", 0);
    for (uint32_t i = 0; i < ensemble_size(); i++) /* of the momentum that the fit assumes */
        add_particle(&sample, flight_from_origin(2, M_PI / 9 * (i + 0.3), i % 2 ? 0.3 : -0.8), 0,
                     1);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    assert_unit_pulls(&sample, &result, 4);
    for (uint64_t i = 0; i < sample.track_count; i++) ck_assert(result.tracks[i].q_pt == 0);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(another_detector)
{
    enum { ROWS = 30 };
    uint16_t pads[ROWS];
    float x[ROWS], widths[ROWS], lengths[ROWS];
    for (int row = 0; row < ROWS; row++) {
        x[row] = 40 + 2.0f * (float)row, widths[row] = 0.5f, lengths[row] = 2;
        pads[row] = (uint16_t)(2.4f * x[row]);
    }
    const tpcgpu_geometry geometry = {sizeof geometry, 12,      ROWS, pads, x,
                                      widths,          lengths, 150,  0.3f, .layers = 0};
    Sample sample = new_sample(&geometry, (Field){4, NULL}, false);
    set_for_sample(&sample, "last_time_bin", 0);
    add_primaries(&sample, ensemble_size(), 0.5, 0);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    assert_unit_pulls(&sample, &result, 5);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

/* The largest error of the five, in units of their sigmas. */
static double worst_pull(const Sample *sample, const tpcgpu_track *track)
{
    ck_assert(track->ok);
    const tpcgpu_track_state state = inner_state(track);
    double errors[5], worst = 0;
    state_errors(sample, &state, last_hit(track), errors);
    for (int k = 0; k < 5; k++) {
        const double pull = fabs(errors[k]) / state_sigma(&state, k);
        ck_assert(isfinite(pull));
        if (pull > worst) worst = pull;
    }
    return worst;
}

START_TEST(primaries_point_to_their_time)
{
    const double time = _i ? 250000.25 : -0.5;
    Sample sample = new_sample(NULL, NOMINAL, true);
    add_primaries(&sample, 16, 0.2, time);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    for (uint64_t i = 0; i < sample.track_count; i++) {
        const tpcgpu_track *track = &result.tracks[i];
        ck_assert_double_eq_tol(track->time0, time, 0.04);
        ck_assert_double_lt(worst_pull(&sample, track), 1);
        ck_assert(track->c_side == !(i & 2) && !track->crosses_ce && !track->looper);
        double errors[5];
        state_errors(&sample, &result.extras[i].outer, track->first_hit, errors);
        ck_assert_double_eq_tol(errors[1], 0, 0.02);
    }
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(the_central_electrode_fixes_the_time)
{
    Sample sample = new_sample(NULL, NOMINAL, true);
    for (int i = 0; i < 12; i++) {
        Flight flight = flight_from_origin(1.5, i, i % 2 ? 0.3 : -0.3);
        flight.at[2] = (i % 2 ? -1 : 1) * (28 + 3.5 * i);
        add_particle(&sample, flight, 700, 1);
    }
    close_sample(&sample);
    Result result = fit_sample(&sample);
    for (uint64_t i = 0; i < sample.track_count; i++) {
        const tpcgpu_track *track = &result.tracks[i];
        ck_assert(track->crosses_ce && track->c_side == i % 2 && track->n_fitted == track->n_hits);
        ck_assert_double_eq_tol(track->time0, 700, 0.05);
        ck_assert_double_lt(worst_pull(&sample, track), 1);
    }
    free_result(&result);
    free_sample(&sample);
}
END_TEST

/* Some start on their way in, some on a leg of few hits, and some loop through the inner hole. */
START_TEST(loopers_are_followed)
{
    Sample sample = new_sample(NULL, NOMINAL, false);
    set_for_sample(&sample, "last_time_bin", 0);
    for (int i = 0; i < 24; i++) {
        Flight flight = flight_from_origin(i % 2 ? 8 : -11, 0.7 * i, i % 3 ? 0.1 : -0.1);
        flight.at[0] = i < 8 ? 0 : 110, flight.at[1] = i < 8 ? 0 : 20,
        flight.at[2] = i % 3 ? 1 : -1;
        add_particle(&sample, flight, 0, 3);
    }
    close_sample(&sample);
    Result result = fit_sample(&sample);
    uint32_t loopers = 0;
    for (uint64_t i = 0; i < sample.track_count; i++) {
        const tpcgpu_track *track = &result.tracks[i];
        ck_assert_uint_ge(track->n_fitted + 3, track->n_hits);
        ck_assert_uint_eq(track->legs, sample.hits[track->first_hit].leg);
        ck_assert_double_lt(worst_pull(&sample, track), 4);
        loopers += track->looper;
    }
    ck_assert_uint_ge(loopers, 16);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

/* At either end, in runs, near and far. */
static bool is_wrong(uint64_t track, uint32_t entry, uint32_t length)
{
    const uint32_t run = 1 + track % 5;
    return track % 3 == 0 ? entry < run : track % 3 == 1 ? entry + run >= length : entry % 23 < run;
}

START_TEST(wrong_clusters_are_rejected)
{
    Sample sample = new_sample(NULL, NOMINAL, true);
    set_for_sample(&sample, "last_time_bin", 0);
    add_primaries(&sample, is_short_run() ? 60 : 120, 0.3, 0);
    close_sample(&sample);
    for (uint64_t i = 0; i < sample.track_count; i++)
        for (uint32_t k = 0; k < sample.tracks[i].n_hits; k++) {
            tpcgpu_cluster *cluster =
                &sample.clusters[sample.hits[sample.tracks[i].first_hit + k].cluster];
            const uint32_t shift = 70u << i / 30;
            if (!is_wrong(i, k, sample.tracks[i].n_hits)) continue;
            if (i % 2) cluster->pad += shift;
            else cluster->time_flags += shift;
        }
    Result result = fit_sample(&sample);
    uint32_t misled = 0;
    for (uint64_t i = 0; i < sample.track_count; i++) {
        const tpcgpu_track *track = &result.tracks[i];
        uint32_t misjudged = 0;
        for (uint32_t k = 0; k < track->n_hits; k++)
            misjudged += !(result.hits[track->first_hit + k].state & TPCGPU_HIT_REJECTED) ==
                         is_wrong(i, k, track->n_hits);
        if (misjudged) misled++;
        else ck_assert_double_lt(worst_pull(&sample, track), 1.5);
        ck_assert_msg(!misjudged || i % 5 >= 3, "%u hits of track %d are misjudged", misjudged,
                      (int)i);
    }
    ck_assert_uint_le(misled, sample.track_count / 40); /* by runs of four or five that agree */
    free_result(&result);
    free_sample(&sample);
}
END_TEST

/* Of the rows [first_row, end_row). */
static double plain_dedx(const Sample *sample, const tpcgpu_track *track, bool is_by_q_tot,
                         uint32_t first_row, uint32_t end_row)
{
    double values[256], sum = 0;
    uint32_t count = 0;
    for (uint64_t i = track->first_hit; i <= last_hit(track); i++) {
        const tpcgpu_track_hit hit = sample->hits[i];
        const tpcgpu_cluster cluster = sample->clusters[hit.cluster];
        if (hit.leg || hit.row < first_row || hit.row >= end_row ||
            cluster.time_flags >> 24 & TPCGPU_CLUSTER_EDGE)
            continue;
        double par[5];
        local_parameters(&sample->truths[i], M_PI / 9 * (hit.sector + 0.5), par);
        values[count++] = (is_by_q_tot ? cluster.q_tot : cluster.q_max) /
                          (double)sample->geometry.pad_length_cm[hit.row] *
                          sqrt((1 - par[2] * par[2]) / (1 + par[3] * par[3]));
    }
    qsort(values, count, sizeof *values, compare_doubles);
    const uint32_t first = 2 * count / 128, end = count == 1 ? 1 : 77 * count / 128;
    for (uint32_t i = first; i < end; i++) sum += values[i];
    return count ? sum / (end - first) : 0;
}

START_TEST(dedx_is_a_truncated_mean)
{
    static const uint32_t BAND_ROWS[] = {0, 63, 97, 127, 152};
    Sample sample = new_sample(NULL, NOMINAL, true);
    add_primaries(&sample, 10, 0.3, 10);
    add_particle(&sample, flight_from_origin(8, 1, 0.2), 10, 2);
    close_sample(&sample);
    for (uint64_t i = 0; i < sample.cluster_count; i += 11)
        sample.clusters[i].time_flags |= TPCGPU_CLUSTER_EDGE << 24;
    Result result = fit_sample(&sample);
    for (uint64_t i = 0; i < sample.track_count; i++)
        for (int mean = 0; mean < 5; mean++) {
            const uint32_t first = mean ? BAND_ROWS[mean - 1] : 0, end = BAND_ROWS[mean ? mean : 4];
            const double tot = plain_dedx(&sample, &sample.tracks[i], true, first, end);
            const double max = plain_dedx(&sample, &sample.tracks[i], false, first, end);
            ck_assert_double_eq_tol(result.extras[i].dedx_tot[mean], tot, 0.005 * tot + 1e-6);
            ck_assert_double_eq_tol(result.extras[i].dedx_max[mean], max, 0.005 * max + 1e-6);
        }
    free_result(&result);
    free_sample(&sample);
}
END_TEST

void add_truth_tests(Suite *suite)
{
    TCase *truth = add_case(suite, "truth", "");
    add_shared_test(truth, pulls_in_any_field, 0, 3);
    add_shared_test(truth, primaries_point_to_their_time, 0, 2);
    tcase_add_test(truth, zero_field_gives_straight_tracks);
    tcase_add_test(truth, another_detector);
    tcase_add_test(truth, the_central_electrode_fixes_the_time);
    tcase_add_test(truth, loopers_are_followed);
    tcase_add_test(truth, wrong_clusters_are_rejected);
    tcase_add_test(truth, dedx_is_a_truncated_mean);
}
