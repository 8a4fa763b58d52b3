/* The steps in a field of three components, against Runge-Kutta integration. */
#include "common/tpc_fit/course.h"
#include "tpc_fit/sample.h"

static Course course_of(const Flight *flight)
{
    const double pt = hypot(flight->p[0], flight->p[1]);
    return (Course){(float)flight->at[0],
                    (float)flight->at[1],
                    (float)(flight->p[0] / pt),
                    (float)(flight->p[1] / pt),
                    {.par = {0, (float)flight->at[2], 0, (float)(flight->p[2] / pt),
                             (float)(flight->charge / pt)}}};
}

/* Over 160 cm without any hit, in steps of 1 cm or 10 cm, along or against the flight. */
START_TEST(steps_follow_the_field)
{
    const Field field = {NOMINAL_BZ, SOLENOID_MAP};
    const int stride = _i & 1 ? 10 : 1;
    TpcModel model = {.has_field = true,
                      .has_field_map = true,
                      .curvature_per_q = CURVATURE_PER_KILOGAUSS * (float)field.bz};
    memcpy(model.field_map, field.map, sizeof model.field_map);
    double position = 0, angle = 0, momentum = 0;
    for (int i = 0; i < 40; i++) {
        Flight flight = flight_from_origin(0.3 * i - 5.9, i, 1.3 * sin(3 * i));
        for (int cm = 0; cm < (_i & 2 ? 280 : 120); cm++) fly(&flight, field, 1);
        Course course = course_of(&flight);
        for (int cm = 1; cm <= 160; cm++) {
            fly(&flight, field, _i & 2 ? -1 : 1);
            if (cm % stride) continue;
            course_step(&model, &course, (float)flight.at[0], (float)flight.at[1]);
            course_recentre(&course);
        }
        const Course truth = course_of(&flight);
        const float *a = course.state.par, *b = truth.state.par;
        position = fmax(position, hypot(hypotf(course.x - truth.x, course.y - truth.y),
                                        (double)a[PAR_Z] - b[PAR_Z]));
        angle = fmax(angle, hypotf(course.cos_phi * truth.sin_phi - course.sin_phi * truth.cos_phi,
                                   a[PAR_T] - b[PAR_T]));
        momentum = fmax(momentum, fabsf(a[PAR_Q] / b[PAR_Q] - 1));
    }
    ck_assert_double_lt(position, stride == 1 ? 0.002 : 0.02);
    ck_assert_double_lt(angle, stride == 1 ? 2e-5 : 2e-4);
    ck_assert_double_lt(momentum, stride == 1 ? 1e-5 : 1e-4);
}
END_TEST

/* Relative. */
static double worst_q_pt_error(const Sample *sample)
{
    Result result = fit_sample(sample);
    double worst = 0;
    for (uint64_t i = 0; i < sample->track_count; i++) {
        const tpcgpu_track_state state = inner_state(&result.tracks[i]);
        ck_assert(result.tracks[i].ok);
        double errors[5];
        state_errors(sample, &state, last_hit(&result.tracks[i]), errors);
        worst = fmax(worst, fabs(errors[4] / state.par[4]));
    }
    free_result(&result);
    return worst;
}

START_TEST(the_detector_s_map_is_used)
{
    Sample sample = new_sample(NULL, (Field){NOMINAL_BZ, SOLENOID_MAP}, true);
    add_primaries(&sample, 24, 0.2, 1000);
    close_sample(&sample);
    ck_assert_double_lt(worst_q_pt_error(&sample), 0.001);

    float bad[TPCGPU_FIELD_COEFFICIENTS] = {[7] = NAN};
    ASSERT_FAILS(tpcgpu_detector_set_field_map(sample.detector, bad, COUNT(bad)), TPCGPU_ERROR_DATA,
                 "coefficient 7 of the field map is nan");
    ASSERT_FAILS(tpcgpu_detector_set_field_map(sample.detector, bad, 3), TPCGPU_ERROR_DATA,
                 "has 3 coefficients, but must have 30");
    ASSERT_OK(tpcgpu_detector_set_field_map(sample.detector, NULL, 0));
    ck_assert_double_gt(worst_q_pt_error(&sample), 0.005);
    free_sample(&sample);
}
END_TEST

START_TEST(the_field_is_never_stale)
{
    static const double FIELDS[] = {5, -5, 2, 5};
    Sample sample = new_sample(NULL, (Field){5, NULL}, true);
    add_particle(&sample, flight_from_origin(1, 0.25, 0.5), 0, 1);
    close_sample(&sample);
    Call call = open_call(test_context, TPCGPU_MEMORY_HOST, &sample);
    for (size_t i = 0; i < COUNT(FIELDS); i++) {
        ASSERT_OK(tpcgpu_tpc_fitter_set(call.fitter, "bz_kilogauss", FIELDS[i]));
        ASSERT_OK(run_call(&call));
        const tpcgpu_track *track = buffer_info(call.output.tracks).data;
        ck_assert_double_eq_tol(track->q_pt, 5 / FIELDS[i], 2e-3);
    }
    close_call(&call);
    free_sample(&sample);
}
END_TEST

void add_field_tests(Suite *suite)
{
    TCase *field = add_case(suite, "field", "");
    tcase_add_loop_test(field, steps_follow_the_field, 0, 4);
    tcase_add_test(field, the_detector_s_map_is_used);
    tcase_add_test(field, the_field_is_never_stale);
}
