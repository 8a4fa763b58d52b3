/* The fit's own functions against the C library's, and its derivatives against differences. */
#include "common/kalman/angles.h"
#include "common/kalman/helix.h"
#include "its/sample.h"

enum { SAMPLES = 100000 };
static const double LAST_PLACE = 0x1p-23;

static void keep_worst(double *worst, double error)
{
    if (!(fabs(error) <= *worst)) *worst = isnan(error) ? INFINITY : fabs(error);
}

START_TEST(elementary_functions)
{
    Random random = {1};
    double worst_reciprocal = 0, worst_root = 0, worst_log = 0, worst_atan = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const float x = (float)pow(10, 74 * random_uniform(&random) - 37);
        keep_worst(&worst_reciprocal, (double)v_reciprocal(x) * x - 1);
        keep_worst(&worst_root, v_inverse_sqrt(x) * sqrt((double)x) - 1);
        keep_worst(&worst_log, (v_log(x) - log((double)x)) / fmax(1, fabs(log((double)x))));
        const float tangent2 = (float)pow(10, 8 * random_uniform(&random) - 6);
        const double tangent = sqrt((double)tangent2);
        keep_worst(&worst_atan,
                   1 + (double)tangent2 * v_atan_remainder(tangent2) - atan(tangent) / tangent);
    }
    ck_assert_double_lt(fmax(worst_reciprocal, worst_root), LAST_PLACE);
    ck_assert_double_lt(worst_log, 2 * LAST_PLACE);
    ck_assert_double_lt(worst_atan, 4 * LAST_PLACE);
}
END_TEST

START_TEST(angles_of_any_size)
{
    Random random = {2};
    double worst_tame = 0, worst = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double size = i % 2 ? 7 : pow(10, 38 * random_uniform(&random));
        const float angle = (float)(size * (2 * random_uniform(&random) - 1));
        const double sine = sin((double)angle), cosine = cos((double)angle);
        const float tame = v_tame_angle(angle), principal = v_principal_angle(tame);
        float our_sine, our_cosine;
        v_sin_cos(tame, &our_sine, &our_cosine);
        keep_worst(tame == angle ? &worst_tame : &worst,
                   hypot(our_sine - sine, our_cosine - cosine));
        keep_worst(&worst, remainder(principal - atan2(sine, cosine), 2 * M_PI));
        if (fabsf(principal) > PI_FLOAT) worst = INFINITY;
    }
    ck_assert_double_lt(worst_tame, LAST_PLACE);
    ck_assert_double_lt(worst, 4 * LAST_PLACE);
}
END_TEST

/* Where a start on the plane (0.1, 4) arrives on the plane (-0.2, 20), at 20 kG. */
static Jacobian arrive(const float start[PARAMETERS], double end[PARAMETERS])
{
    const Plane from = {cosf(0.1f), sinf(0.1f), 4}, to = {cosf(-0.2f), sinf(-0.2f), 20};
    const Helix helix = {start[PAR_T], start[PAR_Q], 20 * CURVATURE_PER_KILOGAUSS};
    Jacobian f;
    const Arrival arrival = helix_step(&helix, &from, &to, start[PAR_Y], start[PAR_S], &f);
    for (int i = 0; i < PARAMETERS; i++) end[i] = start[i];
    end[PAR_Y] = arrival.y;
    end[PAR_Z] += (double)f.zt * start[PAR_T];
    end[PAR_S] = arrival.sin_phi;
    return f;
}

START_TEST(the_jacobian_is_exact)
{
    static const float STEPS[PARAMETERS] = {0.05f, 0.05f, 0.004f, 0.05f, 0.03f};
    const float start[PARAMETERS] = {0.5f, 1, 0.2f, -0.8f, 2.5f * (float)_i};
    double above[PARAMETERS], below[PARAMETERS];
    const Jacobian f = arrive(start, above);
    for (int column = 0; column < PARAMETERS; column++) {
        float moved[PARAMETERS], unit[PARAMETERS] = {0};
        unit[column] = 1;
        memcpy(moved, start, sizeof moved);
        moved[column] = start[column] + STEPS[column];
        arrive(moved, above);
        moved[column] = start[column] - STEPS[column];
        arrive(moved, below);
        for (int row = 0; row < PARAMETERS; row++) {
            const double slope = (above[row] - below[row]) / (2 * STEPS[column]);
            ck_assert_double_eq_tol(jacobian_row(&f, row, unit), slope, 2e-4 * (1 + fabs(slope)));
        }
    }
}
END_TEST

void add_maths_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "maths", "");
    tcase_add_test(tests, elementary_functions);
    tcase_add_test(tests, angles_of_any_size);
    tcase_add_loop_test(tests, the_jacobian_is_exact, 0, 5);
}
