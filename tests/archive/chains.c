/* Chains, the caller's or found, lose nothing and depend on nothing but the clusters and tracks. */
#include "archive/samples.h"

START_TEST(random_tracks)
{
    Random random = {100 + (uint64_t)_i};
    Frame frame = random_frame(&random, _i < 4 ? 25 : 1 + random_below(&random, 600), 500);
    if (_i % 2) add_words(&frame);
    const tpcgpu_archive_info info =
        check_frame(NULL, &frame, SETTINGS({"find_tracks", _i / 2 % 2}));
    ck_assert(info.had_tracks && info.chains > 0);
    free_frame(&frame);
}
END_TEST

/* With O2's words, without them, and without its tracks. */
START_TEST(chains_make_real_clusters_smaller)
{
    Frame frame = pbpb_frame();
    if (_i % 3 == 1) {
        free(frame.words);
        frame.words = NULL;
    }
    if (_i % 3 == 2) forget_tracks(&frame);
    const tpcgpu_archive_info info = check_frame(NULL, &frame, SETTINGS({"find_tracks", _i >= 2}));
    forget_tracks(&frame);
    const Flat fast = reference_archive(NULL, &frame, SETTINGS({"find_tracks", 0}));
    ck_assert_uint_lt(info.archive_bytes, fast.length);
    free(fast.bytes);
    free_frame(&frame);
}
END_TEST

typedef struct Drawing {
    Sketch sketches[1024];
    uint32_t count, lengths[16], tracks;
} Drawing;

/* Adds clusters to the last track: `from`, and further ones at these steps. */
static void draw(Drawing *drawing, Sketch from, uint32_t count, int rows, int pads, int times)
{
    for (uint32_t i = 0; i < count; i++, from.row += rows, from.pad += pads, from.time += times)
        drawing->sketches[drawing->count++] = from;
    drawing->lengths[drawing->tracks - 1] += count;
}

static void draw_track(Drawing *drawing, Sketch from, uint32_t count, int rows, int pads, int times)
{
    drawing->tracks++;
    draw(drawing, from, count, rows, pads, times);
}

static void assert_chains(const Drawing *drawing, uint32_t chains, uint32_t lone_clusters)
{
    Frame frame =
        sketch_frame(drawing->sketches, drawing->count, drawing->lengths, drawing->tracks, 1);
    const tpcgpu_archive_info info = check_frame(NULL, &frame, SETTINGS({"find_tracks", 0}));
    ck_assert_uint_eq(info.chains, chains);
    ck_assert_uint_eq(info.chained_clusters, drawing->count - lone_clusters);
    free_frame(&frame);
}

/* Along both edges of a sector, out of it, and heading beyond either end of time. */
START_TEST(tracks_along_the_edges)
{
    Drawing drawing = {0};
    draw_track(&drawing, (Sketch){.sector = 0}, 152, 1, 0, 0);
    draw_track(&drawing, (Sketch){35, .pad = 65 * 64, .time = 151 * 64}, 152, 1, 30, -64);
    draw_track(&drawing, (Sketch){17, 151, .pad = 2000, .time = 0xFFFFFF - 151000}, 152, -1, 400,
               1000);
    draw_track(&drawing, (Sketch){17, .pad = 3000, .time = 500}, 11, 1, -300, -50);
    draw(&drawing, (Sketch){17, 11, .pad = 0}, 20, 1, 0, 0);
    assert_chains(&drawing, 4, 0);
}
END_TEST

/* One looper says where it turns and one does not. A good track follows them. */
START_TEST(each_half_turn_of_a_looper_is_a_chain)
{
    Drawing drawing = {0};
    for (uint8_t has_legs = 0; has_legs < 2; has_legs++) {
        drawing.tracks++;
        for (uint8_t leg = 0; leg < 4; leg++)
            draw(&drawing,
                 (Sketch){4, leg % 2 ? 38 : 0, has_legs * leg, .pad = 2000, .time = 900 * leg},
                 leg % 2 ? 38 : 40, leg % 2 ? -1 : 1, leg % 2 ? -40 : 40, 20);
    }
    draw_track(&drawing, (Sketch){4, .pad = 2100, .time = 6400}, 152, 1, 10, 10);
    assert_chains(&drawing, 9, 0);
}
END_TEST

START_TEST(a_chain_ends_at_a_sectors_edge_and_at_a_long_step)
{
    Drawing drawing = {0};
    draw_track(&drawing, (Sketch){35, .pad = 3000}, 50, 1, 40, 10);
    draw(&drawing, (Sketch){0, 50, .time = 500}, 50, 1, 40, 10);
    draw(&drawing, (Sketch){18, 100, .pad = 2000}, 1, 1, 0, 0);
    draw_track(&drawing, (Sketch){9, .pad = 1000}, 22, 7, 0, 100);
    draw_track(&drawing, (Sketch){9, 151, .pad = 1500}, 22, -7, 0, 100);
    draw_track(&drawing, (Sketch){9, .pad = 2000}, 19, 8, 0, 100);
    draw_track(&drawing, (Sketch){9, 70, .pad = 2500}, 5, 0, 64, 0);
    assert_chains(&drawing, 4, 1 + 19 + 5);
}
END_TEST

/* Some clusters have a twin beside them, or one that rounding makes a twin. */
START_TEST(the_order_within_rows_changes_no_byte)
{
    Random random = {200 + (uint64_t)_i};
    Frame frame = _i < 6 ? random_frame(&random, 25, 600) : pbpb_frame();
    for (uint64_t i = 1; i < frame.cluster_count; i += 1 + random_below(&random, 20)) {
        frame.clusters[i] = frame.clusters[i - 1];
        frame.clusters[i].q_tot ^= i % 2;
    }
    if (_i % 2) forget_tracks(&frame);
    const Setting *settings = SETTINGS({"find_tracks", _i % 3 != 2}, {"charge_bits", _i & 4});
    const Flat before = reference_archive(NULL, &frame, settings);
    shuffle_rows(&random, &frame);
    check_frame(NULL, &frame, settings);
    const Flat after = reference_archive(NULL, &frame, settings);
    ck_assert(before.length == after.length && !memcmp(before.bytes, after.bytes, after.length));
    free(before.bytes);
    free(after.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(found_chains_save_3_bits_a_cluster)
{
    Frame frame = simulated_frame(tpc_preset("small"));
    const tpcgpu_archive_info fast = check_frame(NULL, &frame, SETTINGS({"find_tracks", 0}));
    const tpcgpu_archive_info found = check_frame(NULL, &frame, NULL);
    ck_assert_uint_eq(fast.chains, 0);
    ck_assert_uint_le(8 * found.archive_bytes + 3 * found.clusters, 8 * fast.archive_bytes);
    free_frame(&frame);
}
END_TEST

/* Half of them are the caller's, or none. */
START_TEST(straight_lines_are_found)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){3, 60, 100, true});
    Frame frame = line_frame(tpc, 2, 11);
    frame.track_count /= 2;
    if (_i) forget_tracks(&frame);
    ck_assert_uint_ge(check_frame(tpc, &frame, NULL).chained_clusters,
                      frame.cluster_count * 9 / 10);
    free_frame(&frame);
}
END_TEST

/* A GPU pairs the clusters of such rows in batches. */
START_TEST(lines_are_found_in_a_few_crowded_rows)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){3, 6, 100, true});
    Frame frame = line_frame(tpc, 2, 300);
    forget_tracks(&frame);
    ck_assert_uint_ge(check_frame(tpc, &frame, NULL).chained_clusters, frame.cluster_count / 2);
    free_frame(&frame);
}
END_TEST

START_TEST(threads_change_no_byte)
{
    static const uint32_t threads[] = {1, 2, 3, 17};
    Frame frame = pbpb_frame();
    if (_i < 4) forget_tracks(&frame);
    tpcgpu_context *context = open_context(test_backend, threads[_i % 4]);
    Archiver archiver = open_archiver(context, TPCGPU_MEMORY_HOST, NULL, NULL);
    ck_assert_uint_gt(check_archiver(&archiver, &frame).chains, 0);
    close_archiver(&archiver);
    tpcgpu_context_destroy(context);
    free_frame(&frame);
}
END_TEST

void add_chain_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "chains", ""), *large = add_case(suite, "many chains", "large");
    add_shared_test(tests, random_tracks, 0, 4);
    add_shared_test(large, random_tracks, 4, 16);
    add_shared_test(tests, tracks_along_the_edges, 0, 1);
    add_shared_test(tests, each_half_turn_of_a_looper_is_a_chain, 0, 1);
    add_shared_test(tests, a_chain_ends_at_a_sectors_edge_and_at_a_long_step, 0, 1);
    add_shared_test(tests, the_order_within_rows_changes_no_byte, 0, 1);
    add_shared_test(large, the_order_within_rows_changes_no_byte, 1, 8);
    add_shared_test(large, chains_make_real_clusters_smaller, 0, 5);
    add_shared_test(tests, straight_lines_are_found, 0, 2);
    add_shared_test(tests, lines_are_found_in_a_few_crowded_rows, 0, 1);
    tcase_add_test(large, found_chains_save_3_bits_a_cluster);
    add_shared_test(large, threads_change_no_byte, 0, 8);
}
