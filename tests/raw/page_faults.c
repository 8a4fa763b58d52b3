/* Pages that are bad in themselves: one fault each, between two sound pages. */
#include "raw/fixture.h"

/* Sets a field, or else the byte at that offset of the specimen. */
#define BYTE(offset) (FIELD_COUNT + (offset))

typedef struct Fault {
    uint32_t version, place, value;
    tpcgpu_page_fault cause;
    const char *words;
} Fault;

static const Fault FAULTS[] = {
    {2, RDH_VERSION, 5, TPCGPU_PAGE_HEADER, "header version is 5,"},
    {4, RDH_VERSION, 8, TPCGPU_PAGE_HEADER, "header version is 8,"},
    {3, RDH_SIZE, 32, TPCGPU_PAGE_HEADER, "header size is 32,"},
    {4, RDH_USED, 0, TPCGPU_PAGE_HEADER, "used size is 0,"},
    {1, RDH_USED, 71, TPCGPU_PAGE_HEADER, "used size is 71,"},
    {3, RDH_USED, 79, TPCGPU_PAGE_HEADER, "used size is 79,"},
    {4, RDH_USED, 79, TPCGPU_PAGE_HEADER, "used size is 79,"},
    {4, RDH_USED, 8193, TPCGPU_PAGE_HEADER, "used size is 8193,"},

    {2, ZS_VERSION, 0, TPCGPU_PAGE_VERSION, "version is 0,"},
    {4, ZS_VERSION, 5, TPCGPU_PAGE_VERSION, "version is 5,"},
    {2, ZS_VERSION, 3, TPCGPU_PAGE_VERSION, "version is 3,"},
    {3, ZS_VERSION, 4, TPCGPU_PAGE_VERSION, "version is 4,"},

    {3, ZS_MAGIC, 0xFC, TPCGPU_PAGE_MAGIC, "magic is 252,"},
    {4, ZS_MAGIC, 0, TPCGPU_PAGE_MAGIC, "magic is 0,"},
    {3, BYTE(127), 0xFD, TPCGPU_PAGE_MAGIC, "record's magic is 253,"},

    {4, ZS_CRU, 101, TPCGPU_PAGE_SOURCE, "cru is 101 "},
    {1, ZS_CRU, 612, TPCGPU_PAGE_SOURCE, "cru is 612"},
    {2, BYTE(95), 0x80, TPCGPU_PAGE_SOURCE, "endpoint is 1 "},

    {2, RDH_ORBIT, UINT32_MAX, TPCGPU_PAGE_TIME, "orbit is 4294967295,"},
    {4, RDH_ORBIT, 589, TPCGPU_PAGE_TIME, "orbit is 589,"},
    {4, RDH_ORBIT, 1205099, TPCGPU_PAGE_TIME, "orbit is 1205099,"}, /* its crossings pass 2^32 */
    {3, ZS_TIME_OFFSET, 3564, TPCGPU_PAGE_TIME, "time_offset is 3564,"},
    {3, ZS_SPAN, 0, TPCGPU_PAGE_TIME, "time bin is 1352,"},
    {4, ZS_SPAN, 0, TPCGPU_PAGE_TIME, "time bin is 1352,"},
    {4, ZS_TIME_OFFSET, 124, TPCGPU_PAGE_TIME, "time bin is 1351,"},

    {3, ZS_FIRST, 6, TPCGPU_PAGE_LAYOUT, "first is 6,"},
    {3, ZS_FIRST, 4096, TPCGPU_PAGE_LAYOUT, "first is 4096,"},
    {4, ZS_FIRST, 63, TPCGPU_PAGE_LAYOUT, "first is 63,"},
    {4, ZS_FIRST, 86, TPCGPU_PAGE_LAYOUT, "first is 86,"},
    {3, ZS_RECORDS, 3, TPCGPU_PAGE_LAYOUT, "records is 3,"},
    {4, ZS_RECORDS, 3, TPCGPU_PAGE_LAYOUT, "records is 3,"},
    {2, ZS_SPAN, 4, TPCGPU_PAGE_LAYOUT, "span is 4,"},
    {1, RDH_USED, 100, TPCGPU_PAGE_LAYOUT, "used size of 100"},
    {3, RDH_USED, 159, TPCGPU_PAGE_LAYOUT, "used size of 159"},
    {4, BYTE(82), 3, TPCGPU_PAGE_LAYOUT, "records is 2,"}, /* a sample more than there are bytes */
    {4, ZS_FLAGS, HAS_TRIGGER_WORD, TPCGPU_PAGE_LAYOUT, "records is 2,"},
    {2, BYTE(74), 87, TPCGPU_PAGE_LAYOUT, "row offset is 87,"},
    {1, BYTE(75), 0xFF, TPCGPU_PAGE_LAYOUT, "row offset is 65365,"},
    {2, BYTE(96), 0, TPCGPU_PAGE_LAYOUT, "number of runs is 0,"},
    {2, BYTE(78), 0, TPCGPU_PAGE_LAYOUT, "total of samples is 0,"},
    {1, BYTE(78), 3, TPCGPU_PAGE_LAYOUT, "total of samples is 3,"},
    {3, BYTE(123), 0x10, TPCGPU_PAGE_LAYOUT, "data words is 1,"},

    {3, BYTE(93), 15, TPCGPU_PAGE_CHANNEL, "card is 15,"},
    {3, BYTE(125), 8, TPCGPU_PAGE_CHANNEL, "card is 8,"}, /* of the other endpoint */
    {3, BYTE(125), 39, TPCGPU_PAGE_CHANNEL, "card is 39,"},
    {4, BYTE(70), 31, TPCGPU_PAGE_CHANNEL, "card is 31,"},
    {4, RDH_ENDPOINT, 1, TPCGPU_PAGE_CHANNEL, "card is 1,"},
    {4, BYTE(64), 0x4B, TPCGPU_PAGE_CHANNEL, "number of cards is 11,"},
    {2, BYTE(93), 1, TPCGPU_PAGE_CHANNEL, "row mask is 256,"},
    {2, BYTE(97), 70, TPCGPU_PAGE_CHANNEL, "pad is 70,"},
    {1, BYTE(86), 65, TPCGPU_PAGE_CHANNEL, "pad is 66,"}, /* a run that leaves its row */

    {1, ZS_SAMPLES, 7, TPCGPU_PAGE_SAMPLES, "samples is 7,"},
    {2, ZS_SAMPLES, 0, TPCGPU_PAGE_SAMPLES, "samples is 0,"},
    {3, ZS_SAMPLES, 65535, TPCGPU_PAGE_SAMPLES, "samples is 65535,"},
    {4, ZS_SAMPLES, 3, TPCGPU_PAGE_SAMPLES, "samples is 3,"},
    {4, ZS_RECORDS, 1, TPCGPU_PAGE_SAMPLES, "samples is 4,"},

    {4, ZS_FLAGS, CONTINUES, TPCGPU_PAGE_CONTINUATION, "used size is 101,"},

    {2, BYTE(79), 4, TPCGPU_PAGE_DUPLICATE, "duplicate"}, /* runs that overlap */
};

START_TEST(a_fault_is_named_or_counted)
{
    const Fault *fault = &FAULTS[_i];
    Frame frame = {.memory = TPCGPU_MEMORY_DEVICE};
    for (uint32_t sector = 9; sector <= 11; sector++)
        push_specimen(&frame, fault->version, sector, 3);
    if (fault->place < FIELD_COUNT) set_field(&frame, 1, fault->place, fault->value);
    else page_bytes(&frame, 1)[fault->place - FIELD_COUNT] = (uint8_t)fault->value;
    assert_skips(&frame, 1, fault->cause, 1, fault->words);
    ck_assert_uint_eq(alice->skipping.digits.count, 2ul * get_field(&frame, 0, ZS_SAMPLES));
    free(frame.pages);
}
END_TEST

START_TEST(a_sector_beyond_the_detector)
{
    Frame frame = {0};
    push_specimen(&frame, _i, 35, 1);
    push_specimen(&frame, _i, 36, 1);
    assert_skips(&frame, 1, TPCGPU_PAGE_SOURCE, 1, "cru is 360,");
    free(frame.pages);
}
END_TEST

/* The specimen of version 2 announces the bins 1351 to 1353, and that of version 4 two of them. */
START_TEST(a_page_that_announces_too_late_a_time)
{
    const uint32_t version = _i ? 4 : 2;
    Frame frame = {.bins = version == 2 ? 1354 : 1353};
    push_specimen(&frame, version, 0, 1);
    push_specimen(&frame, version, 0, 3);
    assert_judged(&frame);
    ck_assert_str_eq(alice->strict.message, "");
    frame.bins--;
    assert_skips(&frame, 1, TPCGPU_PAGE_TIME, 1, version == 2 ? "span is 3," : "span is 1,");
    frame.bins = 1351;
    assert_skips(&frame, 1, TPCGPU_PAGE_TIME, 1, "time_offset is 116,");
    frame.bins = 1; /* triggered read-out, which ends at bin 600 */
    assert_skips(&frame, 1, TPCGPU_PAGE_TIME, 1, "orbit is 3,");
    free(frame.pages);
}
END_TEST

START_TEST(a_page_from_before_the_first_orbit)
{
    Frame frame = {.first_orbit = 1000};
    push_specimen(&frame, 4, 0, 1);
    push_specimen(&frame, 4, 0, UINT32_MAX);
    assert_skips(&frame, 1, TPCGPU_PAGE_TIME, 1, "orbit is 999,");
    free(frame.pages);
}
END_TEST

START_TEST(a_page_that_repeats_a_cell_of_its_own)
{
    static const uint8_t CARD_TWICE[] = {2, 0, 5, 1, 8, 5, 1, 8, 0x64, 0x40, 0};
    static const uint8_t BIN_TWICE[] = {1, 0, 5, 1, 8, 0x64, 0, 1, 0, 5, 1, 8, 4, 0};
    const Draft draft = {.version = 4, .first = HEADER_BYTES, .samples = 2, .records = 1 + _i};
    Frame frame = {0};
    push_specimen(&frame, 4, 0, 1);
    push_draft(&frame, draft, _i ? BIN_TWICE : CARD_TWICE,
               _i ? sizeof BIN_TWICE : sizeof CARD_TWICE);
    assert_skips(&frame, 1, TPCGPU_PAGE_DUPLICATE, 1, "duplicate");
    free(frame.pages);
}
END_TEST

void add_fault_tests(Suite *suite)
{
    TCase *faults = add_raw_case(suite, "page faults", "");
    add_shared_test(faults, a_fault_is_named_or_counted, 0, COUNT(FAULTS));
    add_shared_test(faults, a_sector_beyond_the_detector, 2, 5);
    add_shared_test(faults, a_page_that_announces_too_late_a_time, 0, 2);
    add_shared_test(faults, a_page_from_before_the_first_orbit, 0, 1);
    add_shared_test(faults, a_page_that_repeats_a_cell_of_its_own, 0, 2);
}
