/* The archive takes clusters and tracks by the rules of O2's format, and sorts its rows. */
#include "archive/archiver.h"

START_TEST(both_formats_name_the_same_fault)
{
    Frame frame = tidy_frame();
    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    for (int fault = 0; fault < INPUT_FAULTS; fault++) {
        const char *message = spoil_input(&frame, fault);
        if (is_short_run() && fault % 3) continue;
        ASSERT_OK(tpcgpu_compressor_set(archiver.compressor, "reject", fault % 2));
        ASSERT_FAILS(write_archive(&archiver, &frame), TPCGPU_ERROR_DATA, message);
    }
    close_archiver(&archiver);
    free_frame(&frame);
}
END_TEST

/* Six chains of three. A rejected hit and a cluster that has a twin are stepped over. */
START_TEST(a_track_is_cut_into_chains)
{
    /* Cuts: a step of 8 rows, one of none, a turn, a sector, a leg. The last is the free twin. */
    static const uint8_t rows[] = {10, 11, 12, 18, 26, 27, 28, 29, 29, 30, 31,
                                   30, 25, 24, 23, 22, 21, 20, 19, 18, 27};
    Sketch track[COUNT(rows)];
    for (size_t i = 0; i < COUNT(rows); i++)
        track[i] = (Sketch){.sector = i >= 14 && i < 20,
                            .row = rows[i],
                            .leg = i >= 17,
                            .state = i == 2 ? TPCGPU_HIT_REJECTED : 0,
                            .pad = i == 8 || i == 11};
    Frame frame = sketch_frame(track, COUNT(track), (uint32_t[]){COUNT(track) - 1}, 1, 0);
    for (size_t i = 0; i < COUNT(track); i++) frame.clusters[i].q_tot = 50;
    const tpcgpu_archive_info info = check_frame(NULL, &frame, SETTINGS({"find_tracks", 0}));
    ck_assert_uint_eq(info.chains, 6);
    ck_assert_uint_eq(info.chained_clusters, 18);
    free_frame(&frame);
}
END_TEST

/* Each way of sorting, and disorder just beyond the reach of each. A row spans several of a GPU's
 * tiles, and a tile several rows. */
START_TEST(rows_are_sorted_from_any_order)
{
    static const struct {
        uint32_t time_step, jitter, pads;
    } orders[] = {{1, 3, 2},     {0, 1 << 24, 4000}, {0, 2, 2},
                  {1, 60, 4000}, {1, 130, 4000},     {0, 1, 1}};
    enum { CLUSTERS = 5000 };
    Random random = {40};
    Sketch *sketches = allocate_zeroed(CLUSTERS, sizeof *sketches);
    for (uint32_t i = 0; i < CLUSTERS; i++)
        sketches[i] =
            (Sketch){35, (uint8_t)(i < 4000 ? 151 : i / 50),
                     .pad = (uint16_t)random_below(&random, orders[_i].pads),
                     .time = i * orders[_i].time_step + random_below(&random, orders[_i].jitter)};
    Frame frame = sketch_frame(sketches, CLUSTERS, NULL, 0, 0);
    for (tpcgpu_cluster *c = frame.clusters; c < frame.clusters + CLUSTERS; c++) {
        const uint64_t bits = random_bits(&random) & 0x0101010101010101;
        memcpy((char *)c + offsetof(tpcgpu_cluster, sigma_time), &bits, 6);
        c->time_flags |= (uint32_t)(bits >> 56) << 24;
    }
    check_frame(NULL, &frame, SETTINGS({"find_tracks", 0}));
    free_frame(&frame);
    free(sketches);
}
END_TEST

void add_input_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "inputs", ""), *large = add_case(suite, "more inputs", "large");
    add_shared_test(tests, both_formats_name_the_same_fault, 0, 1);
    add_shared_test(tests, a_track_is_cut_into_chains, 0, 1);
    add_shared_test(tests, rows_are_sorted_from_any_order, 0, 3);
    add_shared_test(large, rows_are_sorted_from_any_order, 3, 6);
}
