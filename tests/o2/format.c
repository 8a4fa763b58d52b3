/* The bytes are O2's, and each setting does what it says. */
#include "o2/frames.h"

/* Of O2's results for pbpb_frame: the columns of tracks and nSliceRowClusters, end to end; its
 * unattached clusters; all decoded clusters; and their counts. Rows are in canonical order. */
static const struct {
    int charge_bits, width_bits, reject;
    uint32_t mask, tracks, attached, unattached;
    const char *columns, *unattached_clusters, *clusters, *counts;
} O2_RESULTS[] = {{4, 3, 1, 7, 971, 50318, 35418, "474a44c4b236cd298d355eece6fa0212",
                   "4cfeb0df569b4162f098e548164938c8", "b93fb9fc54a360d01ea9c20f06ae75e0",
                   "975cf622ad3c9a498b05f9a0640aebf7"},
                  {4, 3, 0, 7, 1210, 54267, 38364, "549eb45c07256a3e1569158eb830be83",
                   "da480d2217154f65b53928c9dbbef983", "16679741b6f99a5da47f3e1fa3134c2b",
                   "ee76f7e0b0f639c12a94224c210c97e0"},
                  {0, 0, 0, 6, 1210, 54267, 38364, "4a4bd12d7cf5e75190c1847b02cf5b17",
                   "60a1fe0315a711fa0fcbf3a3b76fcc43", "fc18efdce4623614a3bb1a4d2038f58d",
                   "ee76f7e0b0f639c12a94224c210c97e0"}};

static void assert_column_hash(Flat flat, const char *hex)
{
    uint8_t *joined = allocate_zeroed(flat.length, 1);
    size_t bytes = 0;
    for (int c = 0; c < TPCGPU_O2_COLUMNS; c++) {
        if (c >= O2_Q_TOT_U && c <= O2_SIGMA_TIME_U) continue;
        memcpy(joined + bytes, o2_column(header_of(flat), flat.bytes, c),
               o2_column_bytes(header_of(flat), c));
        bytes += o2_column_bytes(header_of(flat), c);
    }
    assert_sha256(joined, bytes, hex);
    free(joined);
}

static void assert_decoded_hash(Flat flat, const char *clusters, const char *counts)
{
    Frame decoded = decompress_flat(flat, NULL);
    sort_canonically(decoded.clusters, decoded.counts, O2_ROWS);
    assert_sha256(decoded.clusters, decoded.cluster_count * sizeof(tpcgpu_cluster), clusters);
    if (counts) assert_sha256(decoded.counts, O2_ROWS * sizeof(uint32_t), counts);
    free_frame(&decoded);
}

START_TEST(columns_and_clusters_are_those_of_o2)
{
    Frame frame = pbpb_frame();
    const Flat flat = compress_frame(&frame, SETTINGS({"charge_bits", O2_RESULTS[_i].charge_bits},
                                                      {"width_bits", O2_RESULTS[_i].width_bits},
                                                      {"reject", O2_RESULTS[_i].reject}));
    tpcgpu_o2_header *header = header_of(flat);
    ck_assert_uint_eq(header->mask, O2_RESULTS[_i].mask);
    ck_assert_uint_eq(header->tracks, O2_RESULTS[_i].tracks);
    ck_assert_uint_eq(header->attached, O2_RESULTS[_i].attached);
    ck_assert_uint_eq(header->unattached, O2_RESULTS[_i].unattached);
    ck_assert_int_eq(header->last_time_bin, 299);
    ck_assert_uint_eq(header->total_bytes, flat.length);
    assert_column_hash(flat, O2_RESULTS[_i].columns);
    assert_decoded_hash(flat, O2_RESULTS[_i].clusters, O2_RESULTS[_i].counts);
    header->tracks = header->attached = header->residuals = 0;
    assert_decoded_hash(flat, O2_RESULTS[_i].unattached_clusters, NULL);
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

/* A track that skips a row, changes sector and changes leg. */
START_TEST(a_worked_example)
{
    static const Sketch track[] = {
        {3, 58, 0, 0, 6050, 64000}, {3, 59, 0, 0, 6112, 64051}, {3, 60, 0, 0, 6240, 64108},
        {3, 62, 0, 0, 6371, 64209}, {3, 63, 0, 0, 4830, 64452}, {4, 64, 0, 0, 41, 64523},
        {4, 65, 0, 0, 139, 64590},  {4, 65, 1, 0, 160, 64655},  {4, 64, 1, 0, 221, 64730}};
    static const uint8_t rows[2][8] = {{59, 60, 62, 63, 64, 65, 65, 64},
                                       {1, 1, 2, 1, 1, 1, 0, 151}};
    static const uint8_t sectors[2][8] = {{3, 3, 3, 3, 4, 4, 40, 4}, {0, 0, 0, 0, 1, 0, 36, 0}};
    static const uint16_t pads[] = {62, 6, 11, 65428, 41, 139, 107, 159};
    static const uint32_t times[] = {51, 6, 16777210, 16777215, 16777181, 16777194, 53, 182};
    Frame frame = sketch_frame(track, 9, (uint32_t[]){9}, 1, -8);
    const Flat flat = compress_frame(&frame, SETTINGS({"differences", _i}));
    const O2Columns c = columns_of(flat);
    ck_assert(c.track_length[0] == 9 && c.q_pt[0] == 76 && c.first_sector[0] == 3);
    ck_assert(c.first_row[0] == 58 && c.first_pad[0] == 6050 && c.first_time[0] == 64000);
    ck_assert_mem_eq(c.row_step, rows[_i], sizeof rows[_i]);
    ck_assert_mem_eq(c.sector_leg_step, sectors[_i], sizeof sectors[_i]);
    ck_assert_mem_eq(c.pad_residual, pads, sizeof pads);
    ck_assert_mem_eq(c.time_residual, times, sizeof times);
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(charges_and_widths_round_half_up)
{
    static const tpcgpu_cluster given[] = {{0, 0, 9, 37, 15, 17},
                                           {1, 0, 240, 7, 1000, 100},
                                           {2, 0, 0, 255, 65535, 25599},
                                           {3, 0, 8, 1, 0, 25600}};
    static const tpcgpu_cluster rounded[] = {{0, 0, 10, 40, 15, 18},
                                             {1, 0, 255, 7, 1023, 104},
                                             {2, 0, 0, 255, 1023, 24576},
                                             {3, 0, 8, 1, 0, 25599}};
    Frame frame = sketch_frame((Sketch[4]){{0}}, 4, (uint32_t[]){2}, 1, 0);
    memcpy(frame.clusters, given, sizeof given);
    const Flat flat = compress_frame(&frame, SETTINGS({"charge_bits", 4}, {"width_bits", 3}));
    Frame decoded = decompress_flat(flat, NULL);
    ck_assert_mem_eq(decoded.clusters, rounded, sizeof rounded);
    free(flat.bytes);
    free_frame(&decoded);
    free_frame(&frame);
}
END_TEST

/* Each cluster of the first row stands for one rule. */
START_TEST(clusters_are_dropped_by_word_and_owner)
{
    enum { GOOD = TPCGPU_ATTACH_ATTACHED | TPCGPU_ATTACH_GOOD_LEG };
    static const uint32_t words[] = {0,
                                     GOOD,
                                     TPCGPU_ATTACH_ATTACHED,
                                     GOOD | TPCGPU_ATTACH_HIGH_INCLINATION,
                                     GOOD | TPCGPU_ATTACH_TUBE,
                                     GOOD | 1,
                                     GOOD | 2,
                                     GOOD | 3};
    static const struct {
        double reject, bz, limit;
        uint32_t kept; /* a bit for each */
    } cases[] = {{0, -5.00668, 20, 0xFF}, {1, -5.00668, 20, 0x93}, {2, -5.00668, 20, 0x92},
                 {1, 2, 20, 0xD3},        {1, 0, 20, 0x93},        {1, -5.00668, 19.9, 0x13}};
    Frame frame = sketch_frame((Sketch[8]){[2].time = 6400}, 8, (uint32_t[4]){0}, 4, 1);
    frame.words = memcpy(allocate_zeroed(1, sizeof words), words, sizeof words);
    frame.tracks[1].merged_looper = 1;
    frame.tracks[2] = (tpcgpu_track){.ok = 0, .q_pt = -20.01f};
    frame.tracks[3].q_pt = 20;
    const Flat flat = compress_frame(&frame, SETTINGS({"reject", cases[_i].reject},
                                                      {"bz_kilogauss", cases[_i].bz},
                                                      {"reject_q_pt", cases[_i].limit}));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < header_of(flat)->unattached; i++)
        kept |= 1u << columns_of(flat).unattached.q_tot[i];
    ck_assert_uint_eq(kept, cases[_i].kept);
    ck_assert_int_eq(header_of(flat)->last_time_bin, 100); /* of a dropped cluster, too */
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

static uint64_t rank_for(int order, Sketch s, uint32_t index)
{
    const uint64_t time = s.time, pad = s.pad;
    const uint64_t keys[] = {time, pad, time / 8 * 65536 + pad, pad / 8 * 16777216 + time, 0};
    return keys[order] * 65536 + index;
}

/* One row is nearly in time order, as a cluster finder leaves it, and one is in none. */
START_TEST(each_chunk_of_a_row_is_sorted_stably)
{
    enum { ROW = 2500 };
    Random random = {5};
    Sketch *s = allocate_zeroed(2 * (size_t)ROW, sizeof *s);
    for (uint32_t i = 0; i < 2 * ROW; i++)
        s[i] = (Sketch){.row = i >= ROW,
                        .pad = (uint16_t)(random_below(&random, 40) * 1601),
                        .time = i < ROW ? i + random_below(&random, 6)
                                        : random_below(&random, 900) * 18641};
    Frame frame = sketch_frame(s, 2 * ROW, NULL, 0, 0);
    const Flat flat =
        compress_frame(&frame, SETTINGS({"sort_order", _i % 5}, {"differences", _i < 5}));
    const O2Entry16 *indices = columns_of(flat).unattached.q_tot;
    const int order = _i < 5 ? _i : 4;
    for (uint32_t i = 0; i < 2 * ROW; i++) {
        const uint32_t index = indices[i], place = i % ROW;
        ck_assert(index / ROW == i / ROW && index % ROW / 1024 == place / 1024);
        if (place % 1024)
            ck_assert(rank_for(order, s[indices[i - 1]], indices[i - 1]) <
                      rank_for(order, s[index], index));
    }
    free(flat.bytes);
    free_frame(&frame);
    free(s);
}
END_TEST

START_TEST(missing_words_are_derived_from_the_lists)
{
    Frame frame = random_frame(&(Random){6}, 60, 100);
    const Flat derived = compress_frame(&frame, SETTINGS({"reject", _i}));
    add_words(&frame);
    const Flat given = compress_frame(&frame, SETTINGS({"reject", _i}));
    ck_assert(derived.length == given.length && !memcmp(derived.bytes, given.bytes, given.length));
    free(derived.bytes);
    free(given.bytes);
    free_frame(&frame);
}
END_TEST

/* Two tracks and a free cluster on two rows. The second cluster of each track has a residual. */
static Flat small_flat(const Setting *settings)
{
    static const Sketch sketches[] = {{0, 0, 0, 0, 100, 640},
                                      {0, 1, 0, 0, 110, 650},
                                      {0, 0, 0, 0, 900, 64},
                                      {0, 1, 0, 0, 910, 70},
                                      {0, 0, 0, 0, 500, 5}};
    Frame frame = sketch_frame(sketches, 5, (uint32_t[]){2, 2}, 2, 1);
    const Flat flat = compress_frame(&frame, settings);
    free_frame(&frame);
    return flat;
}

static void assert_decodes_to(Flat flat, const Setting *settings, const uint32_t *times,
                              const uint16_t *pads)
{
    Frame decoded = decompress_flat(flat, settings);
    for (int i = 0; i < 5; i++) {
        ck_assert_uint_eq(decoded.clusters[i].time_flags, times[i]);
        ck_assert_uint_eq(decoded.clusters[i].pad, pads[i]);
    }
    free_frame(&decoded);
}

static const uint32_t SMALL_TIMES[] = {640, 64, 5, 650, 70};
static const uint16_t SMALL_PADS[] = {100, 900, 500, 110, 910};

START_TEST(rows_are_decoded_in_stored_order_and_can_be_shifted)
{
    const Flat flat = small_flat(SETTINGS({"last_time_bin", 12}));
    assert_decodes_to(flat, NULL, SMALL_TIMES, SMALL_PADS);
    assert_decodes_to(flat, SETTINGS({"decoded_time_shift", -1}), (uint32_t[]){576, 0, 0, 586, 6},
                      SMALL_PADS);
    assert_decodes_to(flat, SETTINGS({"decoded_time_shift", 1.9921875}),
                      (uint32_t[]){768, 192, 133, 768, 198}, SMALL_PADS);
    free(flat.bytes);
}
END_TEST

START_TEST(the_decoder_clamps_as_o2_does)
{
    const Flat flat = small_flat(SETTINGS({"last_time_bin", 12}));
    const O2Columns c = columns_of(flat);
    c.pad_residual[0] += 5000;
    c.time_residual[0] += 5000;
    c.pad_residual[1] -= 911;
    c.time_residual[1] -= 71;
    assert_decodes_to(flat, NULL, (uint32_t[]){640, 64, 5, 831, 0},
                      (uint16_t[]){100, 900, 500, 66 * 64 - 1, 0});
    free(flat.bytes);
}
END_TEST

START_TEST(settings_stand_in_for_what_the_header_lacks)
{
    const Flat flat = small_flat(SETTINGS({"bz_kilogauss", 900}));
    assert_decodes_to(flat, SETTINGS({"bz_kilogauss", 1}, {"last_time_bin", 1}), SMALL_TIMES,
                      SMALL_PADS);
    header_of(flat)->bz_kilogauss = O2_NOT_RECORDED;
    header_of(flat)->last_time_bin = O2_NOT_RECORDED;
    assert_decodes_to(flat, SETTINGS({"bz_kilogauss", 900}, {"last_time_bin", 2}),
                      (uint32_t[]){640, 64, 5, 191, 70}, SMALL_PADS);
    free(flat.bytes);
}
END_TEST

/* Packed without gaps, in another order, with fewer rows and garbage in unused bits. */
START_TEST(columns_may_lie_anywhere)
{
    const Flat flat = small_flat(NULL), packed = {allocate_zeroed(flat.length, 1), flat.length};
    columns_of(flat).first_time[0] |= 0xAB000000;
    columns_of(flat).time_step[0] |= 0xCD000000;
    tpcgpu_o2_header *header = header_of(packed);
    *header = *header_of(flat);
    header->rows = 1;
    header->total_bytes = sizeof *header + 1;
    for (int c = TPCGPU_O2_COLUMNS - 1; c >= 0; c--) {
        memcpy(packed.bytes + header->total_bytes, o2_column(header_of(flat), flat.bytes, c),
               o2_column_bytes(header, c));
        header->column_offset[c] = header->total_bytes;
        header->total_bytes += o2_column_bytes(header, c);
    }
    assert_decodes_to(packed, NULL, SMALL_TIMES, SMALL_PADS);
    free(packed.bytes);
    free(flat.bytes);
}
END_TEST

void add_format_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "format", "");
    TCase *large = add_case(suite, "format at length", "large");
    add_shared_test(tests, columns_and_clusters_are_those_of_o2, 0, 1);
    add_shared_test(large, columns_and_clusters_are_those_of_o2, 1, COUNT(O2_RESULTS));
    add_shared_test(tests, a_worked_example, 0, 2);
    tcase_add_test(tests, charges_and_widths_round_half_up);
    add_shared_test(tests, clusters_are_dropped_by_word_and_owner, 0, 3);
    add_shared_test(large, clusters_are_dropped_by_word_and_owner, 3, 6);
    add_shared_test(tests, each_chunk_of_a_row_is_sorted_stably, 0, 1);
    add_shared_test(large, each_chunk_of_a_row_is_sorted_stably, 1, 6);
    add_shared_test(tests, missing_words_are_derived_from_the_lists, 0, 1);
    add_shared_test(large, missing_words_are_derived_from_the_lists, 1, 3);
    tcase_add_test(tests, rows_are_decoded_in_stored_order_and_can_be_shifted);
    tcase_add_test(tests, the_decoder_clamps_as_o2_does);
    tcase_add_test(tests, settings_stand_in_for_what_the_header_lacks);
    tcase_add_test(tests, columns_may_lie_anywhere);
}
