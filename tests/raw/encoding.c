/* What the encoder promises besides pages that decode. */
#include <math.h>

#include "raw/fixture.h"

static bool encode(uint32_t version, uint32_t sector, const tpcgpu_digit *digits, uint64_t count,
                   RawSector *result)
{
    RawEncoder *encoder = raw_encoder_create(&(RawFormat){version, 77, NULL, alice->channel_map});
    const bool done = encoder && raw_encode_sector(encoder, sector, digits, count, result);
    free(encoder);
    return done;
}

START_TEST(charges_are_rounded_halves_up_and_saturate)
{
    static const float IN_UNITS[] = {0, 0.49999997f, 0.5f, 7, 2.5f, -0.6f, -0.5f, 1e30f};
    static const float EXPECTED[] = {0, 0, 1, 7, 3, -1, -1, -1}; /* below 0: from the top */
    const float unit = _i == 1 ? 1 : 0.25f;
    tpcgpu_digit digits[COUNT(IN_UNITS)], expected[COUNT(IN_UNITS)];
    for (uint32_t i = 0; i < COUNT(IN_UNITS); i++) {
        digits[i] = expected[i] = (tpcgpu_digit){.time = 5, .sector = 2, .pad = i};
        digits[i].charge = IN_UNITS[i] * unit + (IN_UNITS[i] < 0 ? 1024.0f : 0.0f);
        expected[i].charge = EXPECTED[i] * unit + (EXPECTED[i] < 0 ? 1024.0f : 0.0f);
    }
    RawSector sector = {0};
    ASSERT_DONE(encode(_i, 2, digits, COUNT(digits), &sector));
    ck_assert_uint_eq(sector.rounded, 4);
    ck_assert_uint_eq(sector.saturated, 2);
    const Frame frame = {.pages = sector.pages, .count = sector.page_count, .first_orbit = 77};
    assert_gives(&frame, (DigitList){expected, COUNT(expected), 0});
    free(sector.pages);
}
END_TEST

START_TEST(every_stream_begins_in_the_first_orbit)
{
    const tpcgpu_digit late = {2000, 9, 4, 0, 0};
    RawSector sector = {0};
    ASSERT_DONE(encode(_i, 4, &late, 1, &sector));
    ck_assert_uint_eq(sector.page_count, RAW_SECTOR_STREAMS + 1);
    const Frame frame = {.pages = sector.pages};
    for (uint32_t stream = 0, page = 0; stream < RAW_SECTOR_STREAMS; stream++) {
        ck_assert_uint_eq(get_field(&frame, page, RDH_ORBIT), 77);
        ck_assert_uint_eq(get_field(&frame, page, RDH_CRU), 40 + stream / 2);
        ck_assert_uint_eq(get_field(&frame, page, RDH_ENDPOINT), stream % 2);
        page += sector.stream_pages[stream];
    }
    free(sector.pages);
}
END_TEST

START_TEST(what_cannot_be_encoded_is_refused)
{
    static const struct {
        uint32_t version, sector;
        tpcgpu_digit second;
        const char *words;
    } CASES[] = {{5, 0, {9, 1, 0, 0, 2}, "not 5"},
                 {4, 51, {9, 1, 0, 0, 2}, "sector 51"},
                 {4, 0, {9, 1, 1, 0, 2}, "another sector"},
                 {4, 0, {9, 1, 0, 0, 1}, "duplicate"},
                 {4, 0, {8, 1, 0, 0, 2}, "out of order"},
                 {4, 0, {TPCGPU_MAX_TIME_BINS, 1, 0, 0, 2}, "too late"},
                 {4, 0, {9, -1, 0, 0, 2}, "charge"},
                 {4, 0, {9, NAN, 0, 0, 2}, "charge"},
                 {4, 0, {9, 1, 0, 0, 256}, "no channel"},
                 {2, 0, {9, 1, 0, 0, 66}, "no channel"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        const tpcgpu_digit digits[] = {{9, 1, 0, 0, 1}, CASES[i].second};
        RawSector sector;
        ck_assert(!encode(CASES[i].version, CASES[i].sector, digits, 2, &sector));
        ck_assert_msg(strstr(failure_message(), CASES[i].words), "%s", failure_message());
    }
    ck_assert_ptr_null(raw_encoder_create(&(RawFormat){.version = 3}));
}
END_TEST

/* That no pad has two channels was checked by the detector. */
START_TEST(a_made_up_card_serves_a_strip_of_its_region)
{
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        const uint32_t cards = region_cards(region);
        uint32_t strays = 0;
        for (uint32_t i = 0; i < cards * TPCGPU_CARD_CHANNELS; i++) {
            const uint32_t card = i / TPCGPU_CARD_CHANNELS;
            const uint8_t *entry = alice->channel_map + channel_map_index(region, 0, i);
            strays += entry[0] - region_first_row(region) >= region_rows(region) ||
                      fabs((entry[1] + 0.5) / row_pads(entry[0]) * cards - card - 0.5) > 0.75;
        }
        ck_assert_uint_eq(strays, 0);
    }
}
END_TEST

void add_encoder_tests(Suite *suite)
{
    TCase *encoder = add_raw_case(suite, "encoder", "");
    add_shared_test(encoder, charges_are_rounded_halves_up_and_saturate, 1, 5);
    add_shared_test(encoder, every_stream_begins_in_the_first_orbit, 1, 5);
    tcase_add_test(encoder, what_cannot_be_encoded_is_refused);
    tcase_add_test(encoder, a_made_up_card_serves_a_strip_of_its_region);
}
