/* The result does not depend on sizes, kinds of memory, alignment, threads or earlier calls. */
#include <stdio.h>

#include "its/sample.h"

static const tpcgpu_memory MEMORIES[] = {TPCGPU_MEMORY_HOST, TPCGPU_MEMORY_PINNED,
                                         TPCGPU_MEMORY_DEVICE};

/* A handle and an output, for a series of calls. */
typedef struct Series {
    tpcgpu_its_fitter *fitter;
    tpcgpu_buffer *tracks;
    tpcgpu_memory hits, roads;
} Series;

/* The digits of `placement`, in base 3, are the memories of the hits, the roads and the tracks. */
static Series begin_series(const Sample *sample, int placement)
{
    return (Series){new_fitter(test_context, sample),
                    new_buffer(test_context, TPCGPU_RECORD_ITS_TRACK, MEMORIES[placement % 3]),
                    MEMORIES[placement / 9], MEMORIES[placement / 3 % 3]};
}

enum { ALL_PINNED = 13, PLACEMENTS = 27 };

static void end_series(Series *series)
{
    tpcgpu_buffer_destroy(series->tracks);
    tpcgpu_its_fitter_destroy(series->fitter);
}

static tpcgpu_status run(const Series *series, const Sample *sample)
{
    tpcgpu_its_roads input = new_input(test_context, sample, series->hits, series->roads);
    const tpcgpu_status status = tpcgpu_its_fitter_run(series->fitter, &input, series->tracks);
    destroy_input(&input);
    return status;
}

static void assert_result(const tpcgpu_buffer *tracks, const Sample *sample)
{
    tpcgpu_buffer *expected = fit_in(reference_context, sample);
    assert_same_bytes(tracks, expected);
    tpcgpu_buffer_destroy(expected);
}

static void assert_runs(const Series *series, const Sample *sample)
{
    ASSERT_OK(run(series, sample));
    ck_assert_uint_eq(buffer_info(series->tracks).length, sample->road_count);
    assert_result(series->tracks, sample);
}

START_TEST(every_kind_of_memory)
{
    Sample sample = simulated_sample(simulation_of(200, -5));
    Series series = begin_series(&sample, _i);
    assert_runs(&series, &sample);

    sample.hit_count = 0;
    memset(sample.roads, 0xff, sample.road_count * ALICE_LAYERS * sizeof *sample.roads);
    assert_runs(&series, &sample);
    sample.road_count = 0;
    assert_runs(&series, &sample);
    end_series(&series);
    free_sample(&sample);
}
END_TEST

START_TEST(any_number_of_roads)
{
    static const uint64_t COUNTS[] = {1025, 0,  1,  3,  15, 16,   17,  31,
                                      32,   33, 63, 64, 65, 1023, 1024};
    Sample sample = simulated_sample(simulation_of(COUNTS[0], -5));
    Series series = begin_series(&sample, PLACEMENTS - 1);
    for (size_t i = 0; i < COUNT(COUNTS); i++) {
        sample.road_count = COUNTS[i];
        assert_runs(&series, &sample);
    }
    end_series(&series);
    free_sample(&sample);
}
END_TEST

/* Enough roads for a GPU to take them in pieces, and a CPU to write past its cache. Most are
 * empty, which is quick. */
static Sample long_sample(void)
{
    enum { FITTED = 9000, SPACING = 31 };
    Sample sample = simulated_sample(simulation_of(FITTED, -5));
    const size_t road_bytes = ALICE_LAYERS * sizeof *sample.roads;
    sample.road_count = (uint64_t)FITTED * SPACING;
    int32_t *roads = allocate_zeroed(sample.road_count, road_bytes);
    memset(roads, 0xff, sample.road_count * road_bytes);
    for (size_t road = 0; road < FITTED; road++)
        memcpy(&roads[road * SPACING * ALICE_LAYERS], &sample.roads[road * ALICE_LAYERS],
               road_bytes);
    free(sample.roads);
    sample.roads = roads;
    return sample;
}

START_TEST(many_roads_from_the_host)
{
    Sample sample = long_sample();
    Series series = begin_series(&sample, _i * ALL_PINNED);
    assert_runs(&series, &sample);
    end_series(&series);
    free_sample(&sample);
}
END_TEST

/* While its stream is busy, a GPU cannot plan the upload by reading the roads. */
START_TEST(a_start_behind_other_work)
{
    Sample sample = simulated_sample(simulation_of(2000, -5));
    Series series[] = {begin_series(&sample, ALL_PINNED), begin_series(&sample, ALL_PINNED)};
    tpcgpu_its_roads input = new_input(test_context, &sample, series->hits, series->roads);
    for (size_t i = 0; i < COUNT(series); i++)
        ASSERT_OK(tpcgpu_its_fitter_start(series[i].fitter, &input, series[i].tracks));
    for (size_t i = COUNT(series); i--;) {
        ASSERT_OK(tpcgpu_its_fitter_wait(series[i].fitter));
        assert_result(series[i].tracks, &sample);
        end_series(&series[i]);
    }
    destroy_input(&input);
    free_sample(&sample);
}
END_TEST

START_TEST(the_first_bad_index_is_named)
{
    Sample sample = simulated_sample(simulation_of(2500, -5));
    Series series = begin_series(&sample, _i * ALL_PINNED);
    const struct {
        int road, layer;
        int32_t index;
    } faults[] = {{2499, 6, (int32_t)sample.hit_count},
                  {1100, 5, -2},
                  {1100, 2, INT32_MAX},
                  {0, 0, INT32_MIN}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        sample.roads[faults[i].road * ALICE_LAYERS + faults[i].layer] = faults[i].index;
        char text[80];
        snprintf(text, sizeof text, "road %d has hit index %d on layer %d,", faults[i].road,
                 faults[i].index, faults[i].layer);
        ASSERT_FAILS(run(&series, &sample), TPCGPU_ERROR_DATA, text);
        ck_assert_uint_eq(buffer_info(series.tracks).length, 0);
    }
    for (size_t i = 0; i < COUNT(faults); i++)
        sample.roads[faults[i].road * ALICE_LAYERS + faults[i].layer] = -1;
    assert_runs(&series, &sample);

    sample.road_count = 1;
    sample.layers = ALICE_LAYERS + 1;
    ASSERT_FAILS(run(&series, &sample), TPCGPU_ERROR_DATA,
                 "no multiple of the detector's 7 layers");
    end_series(&series);
    free_sample(&sample);
}
END_TEST

/* Records that start 4 bytes into `owner`, between two guard words. */
typedef struct Wrapped {
    tpcgpu_buffer *owner, *view;
} Wrapped;

static const uint32_t GUARD = 0x5a5a5a5a;

static Wrapped wrap_off_centre(tpcgpu_record record, tpcgpu_memory memory, const void *records,
                               uint64_t count, size_t record_bytes)
{
    const size_t words = count * record_bytes / 4 + 2;
    uint32_t *guarded = allocate_zeroed(words, sizeof *guarded);
    guarded[0] = guarded[words - 1] = GUARD;
    if (records) memcpy(guarded + 1, records, count * record_bytes);
    Wrapped wrapped = {filled_buffer(test_context, TPCGPU_RECORD_U32, memory, guarded, words),
                       NULL};
    free(guarded);
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, record, memory,
                                 (uint32_t *)buffer_info(wrapped.owner).data + 1, count, count,
                                 &wrapped.view));
    return wrapped;
}

static void unwrap(Wrapped *wrapped)
{
    uint64_t words;
    uint32_t *guarded = buffer_records(wrapped->owner, &words);
    ck_assert(guarded[0] == GUARD && guarded[words - 1] == GUARD);
    free(guarded);
    tpcgpu_buffer_destroy(wrapped->view);
    tpcgpu_buffer_destroy(wrapped->owner);
}

static void assert_fits_wrapped(const Sample *sample, tpcgpu_memory memory)
{
    const uint64_t count = sample->road_count;
    Wrapped arrays[] = {
        wrap_off_centre(TPCGPU_RECORD_ITS_HIT, memory, sample->hits, sample->hit_count, 32),
        wrap_off_centre(TPCGPU_RECORD_I32, memory, sample->roads, count * ALICE_LAYERS, 4),
        wrap_off_centre(TPCGPU_RECORD_ITS_TRACK, memory, NULL, count - 1, 184),
        wrap_off_centre(TPCGPU_RECORD_ITS_TRACK, memory, NULL, count, 184)};
    const tpcgpu_its_roads input = {sizeof input, arrays[0].view, arrays[1].view};
    tpcgpu_buffer *too_small = arrays[2].view, *tracks = arrays[3].view;

    tpcgpu_its_fitter *fitter = new_fitter(test_context, sample);
    ck_assert_int_eq(tpcgpu_its_fitter_run(fitter, &input, too_small), TPCGPU_ERROR_CAPACITY);
    ck_assert_uint_eq(buffer_info(too_small).needed, count);
    ASSERT_OK(tpcgpu_its_fitter_run(fitter, &input, tracks));
    assert_result(tracks, sample);
    tpcgpu_its_fitter_destroy(fitter);
    for (size_t i = 0; i < COUNT(arrays); i++) unwrap(&arrays[i]);
}

START_TEST(wrapped_memory)
{
    Sample sample = simulated_sample(simulation_of(333, -5));
    assert_fits_wrapped(&sample, MEMORIES[_i]);
    free_sample(&sample);
}
END_TEST

START_TEST(many_roads_in_wrapped_memory)
{
    Sample sample = long_sample();
    assert_fits_wrapped(&sample, TPCGPU_MEMORY_DEVICE);
    free_sample(&sample);
}
END_TEST

START_TEST(any_number_of_threads)
{
    static const uint32_t THREADS[] = {1, 2, 17};
    Sample sample = simulated_sample(simulation_of(5000, -5));
    tpcgpu_buffer *expected = fit_in(test_context, &sample);
    for (size_t i = 0; i < COUNT(THREADS); i++) {
        tpcgpu_context *context = open_context("cpu", THREADS[i]);
        tpcgpu_buffer *tracks = fit_in(context, &sample);
        assert_same_bytes(tracks, expected);
        tpcgpu_buffer_destroy(tracks);
        tpcgpu_context_destroy(context);
    }
    tpcgpu_buffer_destroy(expected);
    free_sample(&sample);
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "calls", "");
    tcase_add_loop_test(tests, every_kind_of_memory, 0, PLACEMENTS);
    tcase_add_test(tests, any_number_of_roads);
    tcase_add_test(tests, a_start_behind_other_work);
    tcase_add_loop_test(tests, the_first_bad_index_is_named, 0, COUNT(MEMORIES));
    tcase_add_loop_test(tests, wrapped_memory, 0, COUNT(MEMORIES));
    tcase_add_test(tests, any_number_of_threads);

    TCase *pieces = add_case(suite, "pieces", "");
    tcase_add_loop_test(pieces, many_roads_from_the_host, 1, 2);
    TCase *large = add_case(suite, "large", "large");
    tcase_add_loop_test(large, many_roads_from_the_host, 0, 1);
    tcase_add_test(large, many_roads_in_wrapped_memory);
}
