#include "clusterizer/fixture.h"

#include "clusterizer/oracle.h"

void add_digit(Digits *digits, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time,
               float charge)
{
    if (digits->count == digits->capacity) {
        digits->capacity = 2 * digits->capacity + 64;
        tpcgpu_digit *grown = realloc(digits->at, digits->capacity * sizeof *grown);
        if (!grown) abort();
        digits->at = grown;
    }
    digits->at[digits->count++] =
        (tpcgpu_digit){time, charge, (uint8_t)sector, (uint8_t)row, (uint16_t)pad};
}

static uint64_t place_of(const tpcgpu_digit *d)
{
    return (uint64_t)d->sector << 56 | (uint64_t)d->time << 24 | (uint64_t)d->row << 16 | d->pad;
}

static int compare_places(const void *a, const void *b)
{
    return (place_of(a) > place_of(b)) - (place_of(a) < place_of(b));
}

void put_in_order(Digits *digits)
{
    if (digits->count) qsort(digits->at, digits->count, sizeof *digits->at, compare_places);
}

void shuffle_digits(Digits *digits, Random *random)
{
    for (uint32_t i = 1; i < digits->count; i++) {
        const uint32_t other = random_below(random, i + 1);
        const tpcgpu_digit moved = digits->at[i];
        digits->at[i] = digits->at[other];
        digits->at[other] = moved;
    }
}

const tpcgpu_geometry SMALL_TPC = {.struct_size = sizeof SMALL_TPC,
                                   .sectors = 2,
                                   .rows = 3,
                                   .pads_per_row = (const uint16_t[]){66, 66, 66}};

Digits noise_digits(uint64_t seed, uint32_t bins)
{
    Random random = {seed};
    Digits digits = {0};
    for (uint32_t cell = 0; cell < 2 * bins * 3 * 66; cell++)
        if (random_below(&random, 4) == 0)
            add_digit(&digits, cell / (bins * 3 * 66), cell / 66 % 3, cell % 66,
                      cell / (3 * 66) % bins, (float)(60 * random_uniform(&random)));
    return digits;
}

Finder open_finder(tpcgpu_context *context, const tpcgpu_geometry *geometry,
                   const Setting *settings)
{
    Finder finder = {.context = context, .input_memory = TPCGPU_MEMORY_DEVICE};
    ASSERT_OK(tpcgpu_detector_create(geometry, &finder.detector));
    ASSERT_OK(tpcgpu_clusterizer_create(context, finder.detector, &finder.handle));
    for (; settings && settings->name; settings++)
        ASSERT_OK(tpcgpu_clusterizer_set(finder.handle, settings->name, settings->value));
    finder.output = empty_clusters(context, TPCGPU_MEMORY_DEVICE);
    return finder;
}

void close_finder(Finder *finder)
{
    ASSERT_OK(tpcgpu_detector_destroy(finder->detector));
    ASSERT_OK(tpcgpu_clusterizer_destroy(finder->handle));
    ASSERT_OK(tpcgpu_buffer_destroy(finder->output.clusters));
    ASSERT_OK(tpcgpu_buffer_destroy(finder->output.counts));
    ASSERT_OK(tpcgpu_buffer_destroy(finder->output.labels));
    ASSERT_OK(tpcgpu_buffer_destroy(finder->output.label_offsets));
}

tpcgpu_status run_finder(Finder *finder, Digits digits)
{
    const tpcgpu_digits input = {.struct_size = sizeof input,
                                 .digits =
                                     filled_buffer(finder->context, TPCGPU_RECORD_DIGIT,
                                                   finder->input_memory, digits.at, digits.count)};
    const tpcgpu_status status = tpcgpu_clusterizer_run(finder->handle, &input, &finder->output);
    ASSERT_OK(tpcgpu_buffer_destroy(input.digits));
    return status;
}

uint64_t assert_matches_oracle(Finder *finder, Digits digits, const float *gain)
{
    ASSERT_OK(run_finder(finder, digits));
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry};
    ASSERT_OK(tpcgpu_detector_describe(finder->detector, &geometry));
    const OracleResult expected =
        oracle_clusters(finder->handle, &geometry, gain, digits.at, digits.count);
    assert_holds(finder->output.counts, expected.counts,
                 (uint64_t)geometry.sectors * geometry.rows);
    assert_holds(finder->output.clusters, expected.clusters, expected.count);
    free(expected.clusters);
    free(expected.counts);
    return expected.count;
}

tpcgpu_cluster *clusters_of(Digits *digits, const Setting *settings, uint64_t *count)
{
    put_in_order(digits);
    Finder finder = open_finder(test_context, NULL, settings);
    assert_matches_oracle(&finder, *digits, NULL);
    tpcgpu_cluster *clusters = buffer_records(finder.output.clusters, count);
    close_finder(&finder);
    free(digits->at);
    *digits = (Digits){0};
    return clusters;
}

uint64_t count_clusters(Digits *digits, const Setting *settings)
{
    uint64_t count;
    free(clusters_of(digits, settings, &count));
    return count;
}
