/* find_tracks=1: the chain finder stands in for a caller who has no tracks. */
#include <math.h>

#include "o2/frames.h"

#define FINDING(...) SETTINGS({"find_tracks", 1}, __VA_ARGS__)

static void assert_same_flats(Flat a, Flat b)
{
    ck_assert(a.length == b.length && !memcmp(a.bytes, b.bytes, a.length));
    free(a.bytes);
    free(b.bytes);
}

/* A particle from the beam line, in the 17 rows whose pads are 0.416 cm wide and 0.75 cm long. */
static uint32_t draw_arc(Sketch *arc, uint8_t sector, uint32_t length, double q_pt)
{
    static const int pads[] = {66, 66, 66, 68, 68, 68, 70, 70, 70, 72, 72, 72, 74, 74, 74, 74, 76};
    const double curvature = q_pt * 5.00668 * 0.000299792458, side = sector < 18 ? 1 : -1;
    for (uint32_t row = 0; row < length; row++) {
        const double x = 0.75 * row, y = (1 - sqrt(1 - pow(curvature * x, 2))) / curvature;
        arc[row] = (Sketch){sector, (uint8_t)row, .time = 6400 - 20 * row,
                            .pad = (uint16_t)(64 * (side * y / 0.416 + 0.5 * pads[row]))};
    }
    return length;
}

START_TEST(long_chains_become_tracks_with_their_momentum)
{
    Sketch arcs[3 * 17];
    uint32_t count = draw_arc(arcs, 3, 17, 4);
    count += draw_arc(arcs + count, 9, 6, 4);
    count += draw_arc(arcs + count, 30, 17, -4);
    Frame frame = sketch_frame(arcs, count, NULL, 0, 0);
    for (uint32_t i = 0; i < count; i++) frame.clusters[i].q_tot = 100;
    const Flat flat = compress_frame(&frame, FINDING({"sort_order", 0}));
    const O2Columns columns = columns_of(flat);
    ck_assert(header_of(flat)->tracks == 2 && header_of(flat)->unattached == 6);
    for (int track = 0; track < 2; track++) {
        ck_assert_uint_eq(columns.first_sector[track], track ? 30 : 3);
        ck_assert_uint_eq(columns.first_row[track], 0);
        ck_assert_double_eq_tol((columns.q_pt[track] - 127) * 20. / 127, track ? -4 : 4, 0.5);
    }
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(most_of_pb_pb_is_attached_whatever_its_order)
{
    Frame frame = pbpb_frame();
    forget_tracks(&frame);
    const Setting *settings = FINDING({"bz_kilogauss", _i ? 0 : -5.00668});
    ck_assert_uint_gt(round_trip(&frame, settings).attached, frame.cluster_count * 2 / 5);
    const Flat flat = compress_frame(&frame, settings);
    shuffle_rows(&(Random){20}, &frame);
    assert_same_flats(compress_frame(&frame, settings), flat);
    free_frame(&frame);
}
END_TEST

START_TEST(any_clusters_are_kept_and_rounded_once)
{
    Frame frame = random_frame(&(Random){21}, _i ? 300 : 4, 300);
    forget_tracks(&frame);
    frame.clusters[0].q_tot = 25600;
    const Flat plain = compress_frame(&frame, SETTINGS({"charge_bits", 4}, {"width_bits", 3}));
    const Flat found = compress_frame(&frame, FINDING({"charge_bits", 4}, {"width_bits", 3}));
    Frame expected = decompress_flat(plain, NULL), decoded = decompress_flat(found, NULL);
    assert_same_rows(&decoded, &expected);
    free_frame(&expected);
    free_frame(&decoded);
    free(plain.bytes);
    free(found.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(the_callers_tracks_come_first)
{
    Frame frame = random_frame(&(Random){22}, 5, 100);
    assert_same_flats(compress_frame(&frame, FINDING({"reject", 1})),
                      compress_frame(&frame, SETTINGS({"reject", 1})));
    free_frame(&frame);
}
END_TEST

START_TEST(bad_input_leaves_the_finder_usable)
{
    Frame frame = sketch_frame(NULL, 0, NULL, 0, 0);
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_PINNED, FINDING({"reject", 1}));
    ASSERT_FAILS(run_compressor(&codec, &frame), TPCGPU_ERROR_SETTING, "needs tracks");
    ASSERT_OK(tpcgpu_o2_compressor_set(codec.compressor, "reject", 0));
    frame.counts[7] = 5;
    ASSERT_FAILS(run_compressor(&codec, &frame), TPCGPU_ERROR_DATA, "counts sum to 5, but");
    frame.counts[7] = 0;
    ASSERT_OK(run_compressor(&codec, &frame));
    close_codec(&codec);
    free_frame(&frame);
}
END_TEST

void add_found_track_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "found tracks", ""),
          *large = add_case(suite, "many found tracks", "large");
    add_shared_test(tests, long_chains_become_tracks_with_their_momentum, 0, 1);
    add_shared_test(tests, bad_input_leaves_the_finder_usable, 0, 1);
    add_shared_test(large, most_of_pb_pb_is_attached_whatever_its_order, 0, 2);
    add_shared_test(large, any_clusters_are_kept_and_rounded_once, 0, 2);
    tcase_add_test(large, the_callers_tracks_come_first);
}
