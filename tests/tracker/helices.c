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

START_TEST(another_tpc_works_alike)
{
    enum { ROWS = 90 };
    uint16_t pads[ROWS];
    float x[ROWS], width[ROWS], length[ROWS];
    for (int row = 0; row < ROWS; row++) {
        width[row] = 0.5f;
        length[row] = 1.5f;
        x[row] = 60 + length[row] * (float)row;
        pads[row] = (uint16_t)(2 * (x[row] * tan(M_PI / 12) - 1) / width[row]);
    }
    const tpcgpu_geometry tpc = {.struct_size = sizeof tpc,
                                 .sectors = 24,
                                 .rows = ROWS,
                                 .pads_per_row = pads,
                                 .row_x_cm = x,
                                 .pad_width_cm = width,
                                 .pad_length_cm = length,
                                 .drift_length_cm = 200,
                                 .drift_cm_per_bin = 0.6f};
    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(&tpc, &detector));
    check_outgoing(detector, 4);
}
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
}
