/* The archive takes clusters and tracks by the rules of O2's format, and sorts its rows. */
#include "o2/frames.h"

typedef struct Archived {
    tpcgpu_archive_info info;
    Frame decoded;
} Archived;

static tpcgpu_status write_archive(tpcgpu_context *context, Codec *codec, const Frame *frame,
                                   const Setting *settings)
{
    tpcgpu_compressor *compressor;
    ASSERT_OK(tpcgpu_compressor_create(context, NULL, &compressor));
    ASSERT_OK(tpcgpu_compressor_set(compressor, "find_tracks", 0));
    for (const Setting *s = settings; s && s->name; s++)
        ASSERT_OK(tpcgpu_compressor_set(compressor, s->name, s->value));
    const tpcgpu_tracks tracks = load_codec(codec, frame);
    const tpcgpu_status status = tpcgpu_compressor_run(compressor, &codec->input,
                                                       frame->tracks ? &tracks : NULL, codec->flat);
    tpcgpu_compressor_destroy(compressor);
    return status;
}

/* Demands the reference's bytes. */
static Archived archive_frame(const Frame *frame, const Setting *settings)
{
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_DEVICE, NULL);
    Codec reference = open_codec(reference_context, TPCGPU_MEMORY_HOST, NULL);
    ASSERT_OK(write_archive(test_context, &codec, frame, settings));
    ASSERT_OK(write_archive(reference_context, &reference, frame, settings));
    assert_same_bytes(codec.flat, reference.flat);
    Archived archived = {.info = {.struct_size = sizeof archived.info}};
    ASSERT_OK(tpcgpu_archive_describe(codec.flat, &archived.info));
    tpcgpu_decompressor *decompressor;
    ASSERT_OK(tpcgpu_decompressor_create(test_context, &decompressor));
    ASSERT_OK(tpcgpu_decompressor_run(decompressor, codec.flat, &codec.output));
    archived.decoded = decoded_frame(&codec);
    tpcgpu_decompressor_destroy(decompressor);
    close_codec(&codec);
    close_codec(&reference);
    return archived;
}

static void assert_sorted_copy(Frame *decoded, Frame *frame)
{
    sort_canonically(frame->clusters, frame->counts, O2_ROWS);
    ck_assert_uint_eq(decoded->cluster_count, frame->cluster_count);
    ck_assert(!memcmp(decoded->counts, frame->counts, O2_ROWS * sizeof *frame->counts));
    ck_assert(!memcmp(decoded->clusters, frame->clusters,
                      frame->cluster_count * sizeof *frame->clusters));
    free_frame(decoded);
    free_frame(frame);
}

START_TEST(both_formats_drop_and_round_alike)
{
    Frame frame = random_frame(&(Random){30 + (uint64_t)_i}, _i ? 400 : 12, 200);
    if (_i % 2) add_words(&frame);
    const Setting *settings = SETTINGS({"reject", (_i + 1) % 3}, {"charge_bits", (4 + 3 * _i) % 17},
                                       {"width_bits", (3 + _i) % 9});
    Codec codec = open_codec(reference_context, TPCGPU_MEMORY_HOST, settings);
    ASSERT_OK(run_compressor(&codec, &frame));
    ASSERT_OK(tpcgpu_o2_decompressor_run(codec.decompressor, codec.flat, &codec.output));
    Frame expected = decoded_frame(&codec);
    Archived archived = archive_frame(&frame, settings);
    ck_assert_uint_gt(archived.info.chains, 0);
    assert_sorted_copy(&archived.decoded, &expected);
    close_codec(&codec);
    free_frame(&frame);
}
END_TEST

START_TEST(both_formats_name_the_same_fault)
{
    Frame frame = tidy_frame();
    Codec codec = open_codec(test_context, TPCGPU_MEMORY_DEVICE, NULL);
    for (int fault = 0; fault < INPUT_FAULTS; fault++) {
        const char *message = spoil_input(&frame, fault);
        if (is_short_run() && fault % 3) continue;
        ASSERT_FAILS(write_archive(test_context, &codec, &frame, SETTINGS({"reject", fault % 2})),
                     TPCGPU_ERROR_DATA, message);
    }
    close_codec(&codec);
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
    Archived archived = archive_frame(&frame, NULL);
    ck_assert_uint_eq(archived.info.chains, 6);
    ck_assert_uint_eq(archived.info.chained_clusters, 18);
    assert_sorted_copy(&archived.decoded, &frame);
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
    Archived archived = archive_frame(&frame, NULL);
    assert_sorted_copy(&archived.decoded, &frame);
    free(sketches);
}
END_TEST

void add_shared_rule_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "shared rules", ""),
          *large = add_case(suite, "shared rules at length", "large");
    add_shared_test(tests, both_formats_drop_and_round_alike, 0, 1);
    add_shared_test(large, both_formats_drop_and_round_alike, 1, 12);
    add_shared_test(tests, both_formats_name_the_same_fault, 0, 1);
    add_shared_test(tests, a_track_is_cut_into_chains, 0, 1);
    add_shared_test(tests, rows_are_sorted_from_any_order, 0, 3);
    add_shared_test(large, rows_are_sorted_from_any_order, 3, 6);
}
