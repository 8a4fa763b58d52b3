/* Ideal helices are found whole, with their parameters. */
#include <math.h>

#include "tracker/tracking.h"

static const double FIELDS[] = {ALICE_KILOGAUSS, 5, 0, -2};

/* clang-format off */
static const Helix OUTGOING[] = {
    {.direction = 10,  .pt = 5,     .tan_lambda = 0.3,  .collision_bin = 100},
    {.direction = 92,  .pt = -2,    .tan_lambda = -0.8, .collision_bin = 700},
    {.direction = 5,   .pt = -0.35, .tan_lambda = 0.5,  .collision_bin = 1300}, /* across sectors */
    {.direction = 352, .pt = 0.4,   .tan_lambda = -0.2, .collision_bin = 1900},
    {.direction = 207, .pt = 0.25,  .tan_lambda = 0.1,  .collision_bin = 200000},
    {.direction = 128, .pt = 3,     .tan_lambda = 0.08, .collision_bin = 2500, .z = -12},
    {.direction = 252, .pt = -0.8,  .tan_lambda = -0.1, .collision_bin = 3100, .z = 17},
    {.direction = 60,  .pt = 0.7,   .tan_lambda = 0.4,  .collision_bin = 3700, /* from a decay */
     .radius = 120, .azimuth = 45, .z = 90},
};
/* clang-format on */

static Frame helix_frame(tpcgpu_detector *detector, const Helix *helices, size_t count,
                         double bz_kilogauss)
{
    Frame frame = {.detector = detector};
    for (size_t i = 0; i < count; i++) add_helix(&frame, &helices[i], bz_kilogauss, i);
    sort_frame(&frame);
    return frame;
}

/* The only one that has any of its clusters, and nearly all of them. */
static uint64_t track_of(const Result *result, const Frame *frame, uint64_t particle)
{
    uint64_t track = 0, pieces = 0, hits = 0;
    for (uint64_t i = 0; i < result->track_count; i++) {
        if (!hits_from(result, i, frame, particle)) continue;
        track = i;
        pieces++;
        hits += hits_from(result, i, frame, particle);
    }
    const uint32_t clusters = clusters_from(frame, particle);
    ck_assert_msg(pieces == 1 && hits >= 0.95 * clusters,
                  "helix %d has %d of its %u clusters on %d tracks", (int)particle, (int)hits,
                  clusters, (int)pieces);
    return track;
}

static void assert_follows(const tpcgpu_track *track, const Helix *helix, double bz_kilogauss)
{
    ck_assert_double_eq_tol(track->tan_lambda, helix->tan_lambda, 0.005);
    if (bz_kilogauss != 0) ck_assert_double_eq_tol(track->q_pt * helix->pt, 1, 0.02);
    const bool crosses = helix->z * helix->tan_lambda < 0;
    ck_assert_int_eq(track->crosses_ce, crosses);
    if (!crosses) ck_assert_int_eq(track->c_side, helix->tan_lambda < 0);
    if (helix->radius == 0) ck_assert_double_eq_tol(track->time0, helix->collision_bin, 2);
    ck_assert(!track->merged_looper);
}

static void check_outgoing(tpcgpu_detector *detector, double bz_kilogauss)
{
    Frame frame = helix_frame(detector, OUTGOING, COUNT(OUTGOING), bz_kilogauss);
    Result result = check_frame(&frame, bz_kilogauss);
    for (size_t i = 0; i < COUNT(OUTGOING); i++) {
        const uint64_t track = track_of(&result, &frame, i);
        assert_follows(&result.tracks[track], &OUTGOING[i], bz_kilogauss);
        ck_assert_float_gt(result.extras[track].outer.x, result.tracks[track].x);
        ck_assert_float_gt(result.extras[track].dedx_tot[0], 0);
    }
    ck_assert_uint_eq(result.track_count, COUNT(OUTGOING));
    free_result(&result);
    free_frame(&frame);
}

START_TEST(outgoing_helices_are_found_whole) { check_outgoing(NULL, FIELDS[_i]); }
END_TEST

START_TEST(another_tpc_works_alike) { check_outgoing(other_tpc(24, 90), 4); }
END_TEST

/* The rows of a pad region, and those of a whole chamber. */
static const struct {
    uint32_t first, end;
} DEAD_ROWS[] = {{63, 81}, {97, 127}};

START_TEST(tracks_go_on_beyond_dead_rows)
{
    enum { HELICES = 3 };
    Frame frame = helix_frame(NULL, OUTGOING, HELICES, ALICE_KILOGAUSS);
    const uint32_t rows = frame_geometry(&frame).rows;
    size_t alive = 0;
    for (size_t i = 0; i < frame.marks.size; i++) {
        const uint32_t row = frame.marks.at[i].row % rows;
        if (row < DEAD_ROWS[_i].first || row >= DEAD_ROWS[_i].end)
            frame.marks.at[alive++] = frame.marks.at[i];
    }
    frame.marks.size = alive;
    Result result = check_frame(&frame, ALICE_KILOGAUSS);
    for (size_t i = 0; i < HELICES; i++)
        assert_follows(&result.tracks[track_of(&result, &frame, i)], &OUTGOING[i], ALICE_KILOGAUSS);
    free_result(&result);
    free_frame(&frame);
}
END_TEST

START_TEST(the_search_widens_with_the_errors)
{
    enum { HELICES = 4, JITTER = 128 }; /* two pads and two bins: 0.3 cm in a standard deviation */
    Frame frame = helix_frame(NULL, OUTGOING, HELICES, ALICE_KILOGAUSS);
    Random random = {7};
    for (size_t i = 0; i < frame.marks.size; i++) {
        tpcgpu_cluster *cluster = &frame.marks.at[i].cluster;
        cluster->time_flags += random_below(&random, JITTER);
        if (cluster->pad >= JITTER / 2) cluster->pad += random_below(&random, JITTER) - JITTER / 2;
    }
    Tracking tracking = open_tracking(test_context, TPCGPU_MEMORY_DEVICE, NULL);
    ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "error_floor_y", 0.3));
    ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "error_floor_z", 0.3));
    load_frame(&tracking, &frame);
    ASSERT_OK(run_tracking(&tracking));
    ck_assert_uint_eq(buffer_info(tracking.output.tracks).length, HELICES);
    ck_assert_double_ge(buffer_info(tracking.output.hits).length, 0.95 * frame.marks.size);
    close_tracking(&tracking);
    free_frame(&frame);
}
END_TEST

/* 1 TeV/c along the middle of a sector, 30 MeV/c, a cluster that has a twin, and one 1 cm off. */
START_TEST(extreme_momenta_and_odd_clusters)
{
    enum { FAST, TWIN, OFF, SLOW, ODD_ROW = 40 };
    static const Helix HELICES[] = {
        {.direction = 10, .pt = 1000, .tan_lambda = 0.3, .collision_bin = 100},
        {.direction = 54, .pt = 1, .tan_lambda = 0.3, .collision_bin = 100},
        {.direction = 94, .pt = 1, .tan_lambda = 0.3, .collision_bin = 100},
        {.direction = 190, .pt = 0.03, .tan_lambda = 0.6, .radius = 110, .azimuth = 186, .z = 200}};
    Frame frame = helix_frame(NULL, HELICES, COUNT(HELICES), ALICE_KILOGAUSS);
    const tpcgpu_geometry tpc = frame_geometry(&frame);
    for (size_t i = frame.marks.size; i--;) {
        const Mark mark = frame.marks.at[i];
        if (mark.row % tpc.rows != ODD_ROW) continue;
        if (mark.particle == TWIN) PUSH(frame.marks, mark);
        if (mark.particle != OFF) continue;
        frame.marks.at[i].cluster.pad += lroundf(64 / tpc.pad_width_cm[ODD_ROW]);
        frame.marks.at[i].particle = NO_PARTICLE;
    }
    sort_frame(&frame);
    Result result = check_frame(&frame, ALICE_KILOGAUSS);
    for (uint64_t i = FAST; i <= OFF; i++) {
        const uint64_t track = track_of(&result, &frame, i);
        ck_assert_double_eq_tol(result.tracks[track].q_pt, 1 / HELICES[i].pt, 0.01);
        ck_assert_uint_eq(hits_from(&result, track, &frame, NO_PARTICLE), 0);
    }
    uint32_t slow_hits = 0;
    for (uint64_t track = 0; track < result.track_count; track++) {
        if (!hits_from(&result, track, &frame, SLOW)) continue;
        slow_hits += hits_from(&result, track, &frame, SLOW);
        ck_assert_double_eq_tol(result.tracks[track].q_pt * HELICES[SLOW].pt, 1, 0.1);
    }
    ck_assert_uint_ge(slow_hits, clusters_from(&frame, SLOW) / 2);
    free_result(&result);
    free_frame(&frame);
}
END_TEST

START_TEST(the_field_is_never_stale)
{
    Frame frame =
        helix_frame(other_tpc(12, 50), &(Helix){.direction = 30, .pt = 1, .tan_lambda = 0.3}, 1, 5);
    Tracking tracking = open_tracking(test_context, TPCGPU_MEMORY_HOST, frame.detector);
    load_frame(&tracking, &frame);
    for (int sign = 1; sign >= -1; sign -= 2) {
        ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "bz_kilogauss", 5 * sign));
        ASSERT_OK(run_tracking(&tracking));
        const tpcgpu_buffer_info found = buffer_info(tracking.output.tracks);
        ck_assert_uint_eq(found.length, 1);
        ck_assert_double_eq_tol(((const tpcgpu_track *)found.data)->q_pt, sign, 0.01);
    }
    close_tracking(&tracking);
    free_frame(&frame);
}
END_TEST

/* All the others come earlier. */
START_TEST(a_helix_crosses_a_row_of_more_than_65535_clusters)
{
    const Helix helix = {.direction = 10, .pt = 5, .tan_lambda = 0.3, .collision_bin = 70000};
    Frame frame = helix_frame(NULL, &helix, 1, ALICE_KILOGAUSS);
    for (uint32_t i = 0; i < 66000; i++)
        PUSH(frame.marks, ((Mark){{64 * i, 2000, 20, 16, 30, 120}, 70, 0, NO_PARTICLE}));
    sort_frame(&frame);
    Result result = check_frame(&frame, ALICE_KILOGAUSS);
    ck_assert_uint_eq(result.track_count, 1);
    ck_assert_uint_eq(hits_from(&result, 0, &frame, 0), frame_geometry(&frame).rows);
    free_result(&result);
    free_frame(&frame);
}
END_TEST

/* One returns through the inner wall after each turn, and one stays in the gas. */
static const Helix LOOPERS[] = {
    {.direction = 30, .pt = 0.14, .tan_lambda = 0.2, .collision_bin = 100},
    {.direction = 190,
     .pt = -0.07,
     .tan_lambda = -0.25,
     .collision_bin = 900,
     .radius = 115,
     .azimuth = 190,
     .z = -20}};

START_TEST(a_looper_has_one_track_that_is_not_a_further_turn)
{
    Frame frame = helix_frame(NULL, LOOPERS, COUNT(LOOPERS), FIELDS[_i]);
    Result result = check_frame(&frame, FIELDS[_i]);
    for (size_t i = 0; i < COUNT(LOOPERS); i++) {
        uint32_t hits = 0, first_turns = 0;
        for (uint64_t t = 0; t < result.track_count; t++) {
            const tpcgpu_track *track = &result.tracks[t];
            hits += hits_from(&result, t, &frame, i);
            if (!hits_from(&result, t, &frame, i) || track->merged_looper) continue;
            first_turns++;
            ck_assert(track->looper);
            ck_assert_double_eq_tol(track->q_pt * LOOPERS[i].pt, 1, 0.05);
            ck_assert_double_eq_tol(track->tan_lambda, LOOPERS[i].tan_lambda, 0.02);
        }
        ck_assert_uint_eq(first_turns, 1);
        ck_assert_double_ge(hits, 0.8 * clusters_from(&frame, i));
    }
    free_result(&result);
    free_frame(&frame);
}
END_TEST

void add_helix_tests(Suite *suite)
{
    TCase *helices = add_case(suite, "helices", "");
    add_shared_test(helices, outgoing_helices_are_found_whole, 0, COUNT(FIELDS));
    add_shared_test(helices, another_tpc_works_alike, 0, 1);
    add_shared_test(helices, tracks_go_on_beyond_dead_rows, 0, COUNT(DEAD_ROWS));
    add_shared_test(helices, the_search_widens_with_the_errors, 0, 1);
    add_shared_test(helices, a_looper_has_one_track_that_is_not_a_further_turn, 0, 2);
    add_shared_test(helices, extreme_momenta_and_odd_clusters, 0, 1);
    add_shared_test(helices, the_field_is_never_stale, 0, 1);
    tcase_add_test(add_case(suite, "long rows", "large"),
                   a_helix_crosses_a_row_of_more_than_65535_clusters);
}
