/* Random detectors, settings, gains and images, against the oracle. */
#include <math.h>

#include "clusterizer/fixture.h"

enum { FEW_ROUNDS = 16, MANY_ROUNDS = 250, MOST_ROWS = 5 };

static uint32_t one_of(Random *random, const uint32_t *values, size_t count)
{
    return values[random_below(random, (uint32_t)count)];
}
#define ONE_OF(random, ...) \
    one_of(random, (const uint32_t[]){__VA_ARGS__}, COUNT(((const uint32_t[]){__VA_ARGS__})))

static void maybe_set(Finder *finder, Random *random, const char *name, double value)
{
    if (random_below(random, 2)) ASSERT_OK(tpcgpu_clusterizer_set(finder->handle, name, value));
}

static void choose_settings(Finder *finder, Random *random, uint32_t last_bin)
{
    static const struct {
        const char *name;
        uint32_t limit;
    } PLAIN[] = {{"peak_cut", 12},       {"total_cut", 40},      {"single_time_cut", 30},
                 {"single_pad_cut", 30}, {"inner_threshold", 8}, {"min_split", 4},
                 {"dip_abs", 20},        {"dip_rel", 256},       {"noisy_saturation", 90},
                 {"noisy_first_only", 1}};
    for (size_t i = 0; i < COUNT(PLAIN); i++)
        maybe_set(finder, random, PLAIN[i].name, random_below(random, PLAIN[i].limit));
    maybe_set(finder, random, "time_shift", 40 * random_uniform(random) - 10);
    maybe_set(finder, random, "noisy_per_1000", ONE_OF(random, 0, 10, 300, 700, 1000, 2000));
    maybe_set(finder, random, "noisy_run", ONE_OF(random, 0, 5, 12, 31, 32, 33, 70));
    maybe_set(finder, random, "fragment_length", ONE_OF(random, 24, 64, 101, 256, 608, 1000, 1504));
    maybe_set(finder, random, "last_time_bin",
              last_bin <= 600 && random_below(random, 2) ? 0 : last_bin + random_below(random, 20));
}

static float random_charge(Random *random, uint32_t kind)
{
    const double u = random_uniform(random);
    switch (kind) {
    case 0: return (float)(5 * random_below(random, 4)); /* ties, and digits of charge 0 */
    case 1: return (float)(0.02 * pow(1e5, u));          /* from below the quantum to saturation */
    case 2: return (float)(1020 + random_below(random, 6)); /* plateaus */
    default: return (float)(-20 * log(1 - u));
    }
}

static void fill_row(Digits *digits, Random *random, uint32_t sector, uint32_t row, uint32_t pads,
                     uint32_t begin, uint32_t bins)
{
    const uint32_t kind = random_below(random, 5), percent = ONE_OF(random, 0, 2, 15, 40, 70, 100);
    for (uint32_t pad = 0; pad < pads; pad++) {
        const uint32_t burst = random_below(random, bins),
                       length = random_below(random, 8) ? 0 : random_below(random, 300);
        for (uint32_t bin = 0; bin < bins; bin++)
            if (bin - burst < length || random_below(random, 100) < percent)
                add_digit(digits, sector, row, pad, begin + bin, random_charge(random, kind));
    }
}

RandomFrame random_frame(uint64_t seed)
{
    Random random = {seed};
    uint16_t pads[MOST_ROWS];
    const tpcgpu_geometry geometry = {.struct_size = sizeof geometry,
                                      .sectors = 1 + random_below(&random, 3),
                                      .rows = 1 + random_below(&random, MOST_ROWS),
                                      .pads_per_row = pads};
    const uint32_t widest = ONE_OF(&random, 3, 10, 40, 70, 140, 380, 600, 1024);
    uint32_t all_pads = 0;
    for (uint32_t row = 0; row < geometry.rows; row++) {
        pads[row] = (uint16_t)(row ? 1 + random_below(&random, widest) : widest);
        all_pads += geometry.sectors * pads[row];
    }
    const uint32_t bins = 20 + random_below(&random, (uint32_t)fmin(3000, 90000.0 / all_pads));
    const uint32_t begin = ONE_OF(&random, 0, 0, 0, 3900, 131000, 258000);

    Digits digits = {0};
    for (uint32_t sector = 0; sector < geometry.sectors; sector++)
        for (uint32_t row = 0; row < geometry.rows; row++)
            fill_row(&digits, &random, sector, row, pads[row], begin, bins);
    if (random_below(&random, 5)) put_in_order(&digits);

    Finder finder = open_finder(test_context, &geometry, NULL);
    finder.input_memory = (tpcgpu_memory)random_below(&random, 3);
    choose_settings(&finder, &random, begin + bins - 1);
    float *gain = random_below(&random, 3) ? NULL : allocate_zeroed(all_pads, sizeof *gain);
    for (uint32_t i = 0; gain && i < all_pads; i++)
        gain[i] = (float)(2.4 * random_uniform(&random) - 0.2);
    ASSERT_OK(tpcgpu_detector_set_gain(finder.detector, gain, gain ? all_pads : 0));
    return (RandomFrame){finder, digits, gain};
}

START_TEST(random_frames_match_the_oracle)
{
    RandomFrame frame = random_frame((uint64_t)_i);
    assert_matches_oracle(&frame.finder, frame.digits, frame.gain);
    close_finder(&frame.finder);
    free(frame.gain);
    free(frame.digits.at);
}
END_TEST

void add_random_tests(Suite *suite)
{
    add_shared_test(add_case(suite, "random", ""), random_frames_match_the_oracle, 0, FEW_ROUNDS);
    add_shared_test(add_case(suite, "more random", "large"), random_frames_match_the_oracle,
                    FEW_ROUNDS, MANY_ROUNDS);
}
