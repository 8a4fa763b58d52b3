/* The fit is statistically equal to O2's, or better. */
#include "its/plain_fit.h"
#include "its/sample.h"

enum { INNER, OUTER, ENDS };

#define ASSERT_WITHIN(value, low, high)                                                      \
    do {                                                                                     \
        const double within = (value);                                                       \
        ck_assert_msg(within >= (low) && within <= (high), "%s is %g, not %g to %g", #value, \
                      within, (double)(low), (double)(high));                                \
    } while (0)

/* One end of one road. */
typedef struct Case {
    const tpcgpu_track_state *ours, *theirs;
    const ItsTrueState *truth;
    double our_chi2, their_chi2;
} Case;

typedef struct Cases {
    Case *cases;
    size_t count;
} Cases;

/* i and j are parameters, for the quantities that need them. */
typedef double Quantity(const Case *c, int i, int j);
#define QUANTITY(name, value)                       \
    static double name(const Case *c, int i, int j) \
    {                                               \
        (void)i, (void)j;                           \
        return (value);                             \
    }

static double correlation(const tpcgpu_track_state *state, int i, int j)
{
    return covariance(state, i, j) / sigma(state, i) / sigma(state, j);
}

static double largest_distance(const Case *c)
{
    double largest = 0;
    for (int i = 0; i < PARAMETER_COUNT; i++)
        largest = fmax(largest, fabsf(c->ours->par[i] - c->theirs->par[i]) / sigma(c->theirs, i));
    return largest;
}

QUANTITY(distance, largest_distance(c))
QUANTITY(plane_gap,
         fmaxf(fabsf(c->ours->x - c->theirs->x), fabsf(c->ours->alpha - c->theirs->alpha)))
QUANTITY(sigma_ratio, sigma(c->ours, i) / sigma(c->theirs, i))
QUANTITY(correlation_gap, fabs(correlation(c->ours, i, j) - correlation(c->theirs, i, j)))
QUANTITY(chi2_gap, fabs(c->our_chi2 - c->their_chi2) / (1 + c->their_chi2))
QUANTITY(our_pull, (c->ours->par[i] - c->truth->par[i]) / sigma(c->ours, i))
QUANTITY(their_pull, (c->theirs->par[i] - c->truth->par[i]) / sigma(c->theirs, i))
QUANTITY(our_miss, (c->ours->par[i] - c->truth->par[i]) / sigma(c->theirs, i))
QUANTITY(signed_q_pull, copysign(1, c->truth->par[Q_PT]) * our_pull(c, Q_PT, 0))

static double percentile(Cases set, double percent, Quantity *quantity, int i, int j)
{
    ck_assert_uint_gt(set.count, 1000);
    double *values = allocate_zeroed(set.count, sizeof *values);
    for (size_t k = 0; k < set.count; k++) values[k] = quantity(&set.cases[k], i, j);
    qsort(values, set.count, sizeof *values, compare_doubles);
    const double value = values[lround(percent / 100 * (double)(set.count - 1))];
    free(values);
    return value;
}

static double width(Cases set, Quantity *quantity, int i)
{
    return (percentile(set, 84.135, quantity, i, 0) - percentile(set, 15.865, quantity, i, 0)) / 2;
}

/* The clean roads that both fits accept, with at least that many hits. To be freed. */
static Cases common_roads(const Sample *sample, const tpcgpu_its_track *ours,
                          const tpcgpu_its_track *theirs, int end, int hits)
{
    Cases set = {allocate_zeroed(sample->road_count, sizeof(Case)), 0};
    for (uint64_t road = 0; road < sample->road_count; road++) {
        const tpcgpu_its_track *a = &ours[road], *b = &theirs[road];
        const ItsTruth *truth = &sample->truth[road];
        if (!truth->clean || a->status || b->status || a->n_hits < hits) continue;
        set.cases[set.count++] =
            end == INNER ? (Case){&a->inner, &b->inner, &truth->inner, a->chi2, b->chi2}
                         : (Case){&a->outer, &b->outer, &truth->outer, a->chi2, b->chi2};
    }
    return set;
}

/* Among the clean or the other roads; if `filter` is given, only those that it accepts. */
static double accepted_share(const Sample *sample, const tpcgpu_its_track *tracks, bool clean,
                             const tpcgpu_its_track *filter)
{
    double roads = 0, accepted = 0;
    for (uint64_t road = 0; road < sample->road_count; road++) {
        if (sample->truth[road].clean != clean || (filter && filter[road].status)) continue;
        roads++;
        accepted += tracks[road].status == TPCGPU_FIT_OK;
    }
    return accepted / roads;
}

static void assert_close_to_theirs(Cases common, int end)
{
    ASSERT_WITHIN(percentile(common, 100, plane_gap, 0, 0), 0, 1e-5);
    ASSERT_WITHIN(percentile(common, 50, distance, 0, 0), 0, end == INNER ? 0.25 : 0.5);
    ASSERT_WITHIN(percentile(common, 90, distance, 0, 0), 0, end == INNER ? 1 : 2.5);
    if (end == INNER) ASSERT_WITHIN(percentile(common, 99, distance, 0, 0), 0, 3);
    ASSERT_WITHIN(percentile(common, 50, chi2_gap, 0, 0), 0, 0.17);
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        ASSERT_WITHIN(percentile(common, 50, sigma_ratio, i, 0), 0.9, 1.1);
        for (int j = 0; j < i; j++)
            ASSERT_WITHIN(percentile(common, 80, correlation_gap, i, j), 0, 0.12);
    }
}

static void assert_as_close_to_truth(Cases full)
{
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        const double their_width = width(full, their_pull, i);
        ASSERT_WITHIN(width(full, our_pull, i), 0.9, fmax(1.1, their_width + 0.05));
        ASSERT_WITHIN(width(full, our_miss, i) / their_width, 0, 1.06);
    }
    ASSERT_WITHIN(percentile(full, 50, signed_q_pull, 0, 0), -0.3, 0.3);
    double ours = 0, theirs = 0;
    for (size_t k = 0; k < full.count; k++) {
        ours += full.cases[k].our_chi2 / 9 / (double)full.count;
        theirs += full.cases[k].their_chi2 / 9 / (double)full.count;
    }
    ASSERT_WITHIN(ours, 0.93, fmax(1.1, theirs + 0.05));
}

static void assert_as_good_as(const Sample *sample, const tpcgpu_its_track *theirs)
{
    tpcgpu_its_track *ours = fit_sample(sample);
    ASSERT_WITHIN(accepted_share(sample, ours, true, theirs), 0.99, 1);
    ASSERT_WITHIN(accepted_share(sample, ours, false, NULL), 0,
                  accepted_share(sample, theirs, false, NULL) + 0.11);
    ASSERT_WITHIN(accepted_share(sample, ours, true, NULL), fabs(sample->bz) < 5 ? 0.99 : 0.999, 1);
    for (int end = INNER; end < ENDS; end++) {
        const Cases common = common_roads(sample, ours, theirs, end, 0);
        const Cases full = common_roads(sample, ours, theirs, end, ALICE_LAYERS);
        assert_close_to_theirs(common, end);
        assert_as_close_to_truth(full);
        free(common.cases);
        free(full.cases);
    }
    free(ours);
}

static tpcgpu_its_track *fit_plainly(const Sample *sample)
{
    tpcgpu_its_track *tracks = allocate_zeroed(sample->road_count, sizeof *tracks);
    for (uint64_t road = 0; road < sample->road_count; road++)
        tracks[road] = plain_fit(sample->hits, &sample->roads[road * ALICE_LAYERS], sample->bz);
    return tracks;
}

/* O2's results, in double precision, and the sample that they are of. */
static tpcgpu_its_track *load_o2_tracks(Sample *sample)
{
    *sample = simulated_sample(simulation_of(3000, -5));
    assert_sha256(sample->roads, sample->road_count * ALICE_LAYERS * 4, "528006bcbbcd44b1");
    uint64_t length;
    tpcgpu_its_track *tracks =
        load_records(data_path("its/tracks_double.npy"), &NPY_ITS_TRACK, &length);
    ck_assert_uint_eq(length, sample->road_count);
    return tracks;
}

START_TEST(the_plain_fit_gives_o2s_results)
{
    Sample sample;
    tpcgpu_its_track *o2 = load_o2_tracks(&sample), *plain = fit_plainly(&sample);
    for (uint64_t road = 0; road < sample.road_count; road++) {
        assert_failure(&plain[road], o2[road].status, o2[road].fail_pass, o2[road].fail_layer);
        ck_assert_int_eq(plain[road].n_hits, o2[road].n_hits);
    }
    for (int end = INNER; end < ENDS; end++) {
        const Cases common = common_roads(&sample, plain, o2, end, 0);
        ASSERT_WITHIN(percentile(common, 50, distance, 0, 0), 0, 1e-4);
        ASSERT_WITHIN(percentile(common, 99, distance, 0, 0), 0, 1e-2);
        ASSERT_WITHIN(percentile(common, 99, chi2_gap, 0, 0), 0, 1e-3);
        for (int i = 0; i < PARAMETER_COUNT; i++)
            ASSERT_WITHIN(width(common, sigma_ratio, i), 0, 1e-4);
        free(common.cases);
    }
    free(o2);
    free(plain);
    free_sample(&sample);
}
END_TEST

START_TEST(as_good_as_o2)
{
    Sample sample;
    tpcgpu_its_track *o2 = load_o2_tracks(&sample);
    assert_as_good_as(&sample, o2);
    free(o2);
    free_sample(&sample);
}
END_TEST

static const double FIELDS[] = {2, -2, 3.5, 5};

START_TEST(as_good_as_the_plain_fit)
{
    ItsSimulation simulation = simulation_of(6000, FIELDS[_i]);
    simulation.seed += (uint64_t)_i;
    Sample sample = simulated_sample(simulation);
    tpcgpu_its_track *plain = fit_plainly(&sample);
    assert_as_good_as(&sample, plain);
    free(plain);
    free_sample(&sample);
}
END_TEST

/* O2's own bias hides a wrong energy loss, so this takes the truth. Without any loss the medians
 * would be 0.14 and -0.18. */
START_TEST(energy_loss_leaves_no_bias)
{
    ItsSimulation simulation = simulation_of(20000, -5);
    simulation.pt = 0.15;
    Sample sample = simulated_sample(simulation);
    tpcgpu_its_track *tracks = fit_sample(&sample);
    for (int end = INNER; end < ENDS; end++) {
        const Cases full = common_roads(&sample, tracks, tracks, end, ALICE_LAYERS);
        ASSERT_WITHIN(percentile(full, 50, signed_q_pull, 0, 0), -0.05, 0.05);
        ASSERT_WITHIN(width(full, our_pull, Q_PT), 0.95, 1.05);
        free(full.cases);
    }
    free(tracks);
    free_sample(&sample);
}
END_TEST

static const struct {
    double bz, pt, material;
} EXTREMES[] = {{-5, 1000, 1}, {-5, 20, 1},  {20, 0.6, 1}, {-5, 0.3, 0},
                {-5, 0.5, 8},  {-5, 0.1, 1}, {0, 0.6, 1}};

START_TEST(errors_are_honest_at_the_extremes)
{
    ItsSimulation simulation = simulation_of(3000, EXTREMES[_i].bz);
    simulation.pt = EXTREMES[_i].pt;
    simulation.material = EXTREMES[_i].material;
    Sample sample = simulated_sample(simulation);
    float thickness[ALICE_LAYERS];
    for (int layer = 0; layer < ALICE_LAYERS; layer++)
        thickness[layer] = (float)(simulation.material * (layer < 3 ? 0.005 : 0.01));
    sample.thickness = thickness;

    tpcgpu_its_track *tracks = fit_sample(&sample);
    ASSERT_WITHIN(accepted_share(&sample, tracks, true, NULL), 0.99, 1);
    for (int end = INNER; end < ENDS; end++) {
        const Cases full = common_roads(&sample, tracks, tracks, end, ALICE_LAYERS);
        for (int i = 0; i < (sample.bz == 0 ? Q_PT : PARAMETER_COUNT); i++)
            ASSERT_WITHIN(width(full, our_pull, i), 0.88, 1.1);
        free(full.cases);
    }
    free(tracks);
    free_sample(&sample);
}
END_TEST

void add_acceptance_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "acceptance", ""),
          *large = add_case(suite, "more acceptance", "large");
    tcase_add_test(large, the_plain_fit_gives_o2s_results);
    tcase_add_test(tests, as_good_as_o2);
    tcase_add_loop_test(large, as_good_as_the_plain_fit, 0, COUNT(FIELDS));
    tcase_add_test(large, energy_loss_leaves_no_bias);
    add_shared_test(tests, errors_are_honest_at_the_extremes, 0, COUNT(EXTREMES));
}
