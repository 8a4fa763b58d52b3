/* Channel maps, other detectors, and the gains and settings of the cluster finder. */
#include "raw/fixture.h"
#include "raw/made_up_map.h"

static Judge *new_judge(const tpcgpu_geometry *geometry)
{
    return open_judge(test_context, reference_context, geometry);
}

/* In both modes, and for both processors. */
static void assert_unreadable(Judge *judge, const Frame *frame, const char *words)
{
    Reader *reader = &judge->tested;
    tpcgpu_pages pages = upload_frame(test_context, frame);
    for (int skip = 0; skip < 2; skip++) {
        prepare_reader(reader, frame, skip);
        ASSERT_FAILS(tpcgpu_decoder_run(reader->decoder, &pages, &reader->digits),
                     TPCGPU_ERROR_DATA, words);
        ASSERT_FAILS(tpcgpu_clusterizer_run_pages(reader->finder, &pages, &reader->clusters),
                     TPCGPU_ERROR_DATA, words);
    }
    free_upload(&pages);
}

START_TEST(only_versions_3_and_4_need_a_map)
{
    Judge *judge = new_judge(NULL);
    ASSERT_OK(tpcgpu_detector_set_channel_map(judge->detector, NULL, 0));
    Frame frame = {0};
    push_specimen(&frame, _i, 0, 1);
    if (_i >= 3) {
        assert_unreadable(judge, &frame, "channel map");
        ASSERT_OK(install_map(judge));
    }
    ASSERT_DONE(judge_digits(judge, &frame));
    ck_assert_uint_eq(judge->strict.report.decoded_pages, 1);
    close_judge(judge);
    free(frame.pages);
}
END_TEST

START_TEST(a_stray_page_needs_no_map)
{
    Judge *judge = new_judge(NULL);
    ASSERT_OK(tpcgpu_detector_set_channel_map(judge->detector, NULL, 0));
    Frame frame = {0};
    for (uint32_t sector = 0; sector < 3; sector++)
        push_specimen(&frame, sector ? 2 : 4, sector, 1);
    ASSERT_DONE(judge_digits(judge, &frame));
    ck_assert_uint_eq(judge->skipping.report.skipped[TPCGPU_PAGE_VERSION], 1);
    close_judge(judge);
    free(frame.pages);
}
END_TEST

START_TEST(a_map_is_replaced_between_frames)
{
    Judge *judge = new_judge(NULL);
    DigitList digits = {0};
    light_box(&digits, (Box){4, 0, 4, 30, 4, 0.3, false}, &(Random){1});
    Frame frame = {0};
    for (uint32_t variant = 1; variant <= 2; variant++) {
        made_up_channel_map(variant, judge->channel_map);
        ASSERT_OK(install_map(judge));
        free(frame.pages);
        frame = encode_frame((RawFormat){4, 0, NULL, judge->channel_map}, digits, false);
        assert_gives_clusters(judge, &frame, digits);
    }

    /* A started call keeps its map, and its input outlives its handle. */
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    ASSERT_OK(tpcgpu_decoder_start(judge->tested.decoder, &pages, &judge->tested.digits));
    ASSERT_OK(tpcgpu_detector_set_channel_map(judge->detector, NULL, 0));
    free_upload(&pages);
    ASSERT_OK(tpcgpu_decoder_wait(judge->tested.decoder));
    assert_same_bytes(judge->tested.digits.digits, judge->reference.digits.digits);
    assert_unreadable(judge, &frame, "channel map");
    close_judge(judge);
    free(frame.pages);
    free(digits.at);
}
END_TEST

START_TEST(a_bad_map_is_refused_and_the_old_one_stays)
{
    static const struct {
        uint8_t row, pad;
        const char *words;
    } ENTRIES[] = {
        {152, 0, "row 152"}, {0, 66, "pad 66"}, {255, 255, "row 255"}, {0, 0, "earlier"}};
    const tpcgpu_status error = TPCGPU_ERROR_DATA;
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    made_up_channel_map(5, map);
    ASSERT_FAILS(tpcgpu_detector_set_channel_map(alice->detector, map, sizeof map - 1), error,
                 "31999 bytes");
    ASSERT_FAILS(tpcgpu_detector_set_channel_map(alice->detector, NULL, sizeof map),
                 TPCGPU_ERROR_ARGUMENT, "map is NULL");
    for (size_t i = 0; i < COUNT(ENTRIES); i++) {
        map[channel_map_index(2, 3, 4)] = ENTRIES[i].row;
        map[channel_map_index(2, 3, 4) + 1] = ENTRIES[i].pad;
        ASSERT_FAILS(tpcgpu_detector_set_channel_map(alice->detector, map, sizeof map), error,
                     "channel 4 of card 3 in region 2");
        ck_assert_ptr_nonnull(strstr(tpcgpu_last_error(), ENTRIES[i].words));
    }
    Frame frame = {0};
    push_specimen(&frame, 4, 0, 1);
    ASSERT_DONE(judge_digits(alice, &frame));
    free(frame.pages);
}
END_TEST

static Judge *judge_with_even_rows(uint32_t sectors, uint32_t rows, uint16_t pads)
{
    uint16_t pads_per_row[TPCGPU_MAX_ROWS];
    for (uint32_t row = 0; row < rows; row++) pads_per_row[row] = pads;
    return new_judge(&(tpcgpu_geometry){.struct_size = sizeof(tpcgpu_geometry),
                                        .sectors = sectors,
                                        .rows = rows,
                                        .pads_per_row = pads_per_row});
}

START_TEST(a_sector_may_be_too_large_for_a_map)
{
    Judge *judge = judge_with_even_rows(1, 17, 1000);
    memset(judge->channel_map, 255, sizeof judge->channel_map);
    ASSERT_FAILS(install_map(judge), TPCGPU_ERROR_DATA, "17000 pads");
    close_judge(judge);
}
END_TEST

/* Its cards reach all over the sector, some are missing, and some pads have no channel. */
START_TEST(another_detector_has_its_own_map)
{
    static const struct {
        uint32_t sectors, pads, cells, cards;
    } SHAPES[] = {{2, 101, 707, 7}, {51, 64, 16384, 190}, {1, 256, 16384, 200}};
    const uint32_t version = _i ? 4 : 3, pads = SHAPES[_i].pads, cells = SHAPES[_i].cells;
    Judge *judge = judge_with_even_rows(SHAPES[_i].sectors, cells / pads, pads);
    memset(judge->channel_map, 255, sizeof judge->channel_map);
    Random random = {_i};
    DigitList digits = {0};
    for (uint32_t i = 0; i < SHAPES[_i].cards * TPCGPU_CARD_CHANNELS; i++) {
        const uint32_t card = i / TPCGPU_CARD_CHANNELS * 3 % 200, cell = cells - 1 - i * 37 % cells;
        uint8_t *entry = judge->channel_map + channel_map_index(0, card, i % TPCGPU_CARD_CHANNELS);
        entry[0] = (uint8_t)(cell / pads);
        entry[1] = (uint8_t)(cell % pads);
        if (i && random_below(&random, cells) >= 600) continue;
        push_digit(&digits, (tpcgpu_digit){444 + random_below(&random, 3), (float)(i % 99),
                                           SHAPES[_i].sectors - 1, entry[0], entry[1]});
    }
    sort_digits(&digits);
    ASSERT_OK(install_map(judge));
    Frame frame =
        encode_frame((RawFormat){version, 0, judge->detector, judge->channel_map}, digits, true);
    assert_gives_clusters(judge, &frame, digits);

    frame.count = 0;
    push_specimen(&frame, 2, 0, 1);
    assert_unreadable(judge, &frame, "pad plane");
    ck_assert_ptr_null(raw_encoder_create(&(RawFormat){.version = 2, .detector = judge->detector}));
    close_judge(judge);
    free(frame.pages);
    free(digits.at);
}
END_TEST

static uint64_t clusters_found(const Judge *judge)
{
    return buffer_info(judge->tested.clusters.clusters).length;
}

START_TEST(gains_apply_to_pages)
{
    const size_t pads = (size_t)SECTORS * PADS_PER_SECTOR;
    const DigitList digits = busy_digits(3);
    const Frame frame = alice_frame(_i ? 4 : 1, digits);
    Judge *judge = new_judge(NULL);
    float *gain = allocate_zeroed(pads, sizeof *gain);
    ASSERT_OK(tpcgpu_detector_set_gain(judge->detector, gain, pads));
    assert_gives_clusters(judge, &frame, digits);
    ck_assert_uint_eq(clusters_found(judge), 0);

    for (size_t i = 0; i < pads; i++) gain[i] = 0.21f * (float)(i % 11);
    ASSERT_OK(tpcgpu_detector_set_gain(judge->detector, gain, pads));
    assert_gives_clusters(judge, &frame, digits);
    ck_assert_uint_gt(clusters_found(judge), 0);
    close_judge(judge);
    free(gain);
    free(frame.pages);
    free(digits.at);
}
END_TEST

/* The first is the default, and each further one changes the number of clusters. */
START_TEST(settings_apply_to_pages)
{
    static const struct {
        const char *name;
        double value;
    } SETTINGS[] = {{"peak_cut", 3},        {"peak_cut", 20},        {"time_shift", 30},
                    {"noisy_run", 6},       {"noisy_saturation", 0}, {"fragment_length", 40},
                    {"noisy_first_only", 0}};
    DigitList digits = {0};
    light_box(&digits, (Box){8, 0, 90, 20, 1, 0.6, false}, &(Random){2});
    const Frame frame = alice_frame(4, digits);
    Judge *judge = new_judge(NULL);
    uint64_t before = 0;
    for (size_t i = 0; i < COUNT(SETTINGS); i++) {
        ASSERT_OK(
            tpcgpu_clusterizer_set(judge->tested.finder, SETTINGS[i].name, SETTINGS[i].value));
        ASSERT_OK(
            tpcgpu_clusterizer_set(judge->reference.finder, SETTINGS[i].name, SETTINGS[i].value));
        if (is_short_run() && i + 1 < COUNT(SETTINGS)) continue;
        assert_gives_clusters(judge, &frame, digits);
        ck_assert_msg(clusters_found(judge) != before, "%s changes nothing", SETTINGS[i].name);
        before = clusters_found(judge);
    }
    close_judge(judge);
    free(frame.pages);
    free(digits.at);
}
END_TEST

void add_calibration_tests(Suite *suite)
{
    TCase *calibration = add_raw_case(suite, "calibration", "");
    add_shared_test(calibration, only_versions_3_and_4_need_a_map, 1, 5);
    add_shared_test(calibration, a_stray_page_needs_no_map, 0, 1);
    add_shared_test(calibration, a_map_is_replaced_between_frames, 0, 1);
    add_shared_test(calibration, a_bad_map_is_refused_and_the_old_one_stays, 0, 1);
    add_shared_test(calibration, a_sector_may_be_too_large_for_a_map, 0, 1);
    add_shared_test(calibration, another_detector_has_its_own_map, 0, 3);
    add_shared_test(calibration, gains_apply_to_pages, 0, 2);
    add_shared_test(calibration, settings_apply_to_pages, 0, 1);
}
