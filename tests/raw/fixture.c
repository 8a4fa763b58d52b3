#include "raw/fixture.h"

#include <stdio.h>

Judge *alice;

static void open_alice(void) { alice = open_judge(test_context, reference_context, NULL); }

static void close_alice(void) { close_judge(alice); }

TCase *add_raw_case(Suite *suite, const char *name, const char *tags)
{
    TCase *test_case = add_case(suite, name, tags);
    tcase_add_unchecked_fixture(test_case, open_alice, close_alice);
    return test_case;
}

void assert_judged(const Frame *frame)
{
    static unsigned frames;
    const bool with_clusters = !is_short_run() || frames++ % 17 == 0;
    ASSERT_DONE(with_clusters ? judge_clusters(alice, frame) : judge_digits(alice, frame));
}

void light_box(DigitList *digits, Box box, Random *random)
{
    for (uint32_t time = box.first_bin; time < box.first_bin + box.bins; time++)
        for (uint32_t row = box.first_row; row < box.first_row + box.rows; row++)
            for (uint32_t pad = 0; pad < row_pads(row); pad++) {
                if (random_uniform(random) >= box.share) continue;
                const uint32_t quarters = random_below(random, pad % 4 ? 256 : 4096);
                const uint32_t kept = box.whole_charges ? quarters & ~3u : quarters;
                push_digit(digits, (tpcgpu_digit){time, (float)kept / 4, box.sector, row, pad});
            }
}

DigitList busy_digits(uint64_t seed)
{
    Random random = {seed};
    DigitList digits = {0};
    light_box(&digits, (Box){3, 443, 5, 10, 60, 0.02, true}, &random);
    light_box(&digits, (Box){20, 421, 27, 148, 4, 0.8, true}, &random);
    return digits;
}

Frame alice_frame(uint32_t version, DigitList digits)
{
    return encode_frame((RawFormat){version, 0, NULL, alice->channel_map}, digits, false);
}

void assert_gives(const Frame *frame, DigitList digits)
{
    assert_judged(frame);
    ck_assert_str_eq(alice->strict.message, "");
    ASSERT_DONE(same_digits(alice->strict.digits, digits));
}

void assert_gives_clusters(Judge *judge, const Frame *frame, DigitList digits)
{
    ASSERT_DONE(judge_clusters(judge, frame));
    ck_assert_str_eq(judge->strict.message, "");
    ASSERT_DONE(same_digits(judge->strict.digits, digits));
}

void assert_skips(const Frame *frame, uint64_t pages, tpcgpu_page_fault cause, uint32_t page,
                  const char *words)
{
    assert_judged(frame);
    const char *message = alice->strict.message;
    const tpcgpu_page_report *report = &alice->skipping.report;
    char name[32];
    snprintf(name, sizeof name, "page %u:", page);
    ck_assert_msg(strstr(message, name) && strstr(message, words), "'%s' lacks '%s' or '%s'",
                  message, name, words);
    ck_assert_uint_eq(report->skipped_pages, pages);
    ck_assert_msg(report->skipped[cause] == pages, "'%s' is not counted under '%s'", message,
                  tpcgpu_page_fault_name(cause));
}

/* The comments give offsets in the page. */
/* clang-format off */
static const uint8_t VERSION_1[] = {
    0x05, 0x00, 85, 0,                       /* 72: rows 0 and 2 */
    2, 3, 2, 10, 3, 0x14, 0xA0, 0xF0, 0x3F,  /* 76: pads 3, 4, 10 have 20, 40, 1023 */
    1, 64, 2, 0x1E, 0x00, 0x00, 0,           /* 85: pads 64, 65 have 30, 0; padding */
    0x00, 0x00,                              /* 92: nothing */
    0x80, 0x00, 1, 69, 1, 0x64, 0x00};       /* 94: row 7, pad 69 has 100 */
static const uint8_t VERSION_2[] = {
    0x05, 0x00, 86, 0,                             /* 72 */
    2, 3, 2, 10, 3, 0x50, 0x00, 0x0A, 0xFC, 0x0F,  /* 76: the same charges as in version 1 */
    1, 64, 2, 0x78, 0x00, 0x00,                    /* 86 */
    0x00, 0x00,                                    /* 92 */
    0x80, 0x00, 1, 69, 1, 0x90, 0x01};             /* 94 */
static const uint8_t VERSION_3[] = {
    1, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0, 0x10, 0x33, 1, 0x44, 0xFC,    /* 80: card 1 */
    0x7D, 0xF0, 0xFF, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,          /* 96: 125, 4095 */
    0xFF, 0x07, 0, 0, 0, 0, 0, 0, 0, 0, 8, 0x20, 0, 7, 0, 0xFC,       /* 112: card 7, a bin on */
    0, 0x10, 0, 2, 0x30, 0, 4, 0xF0, 5, 0x60, 0, 7, 0x80, 0, 9, 0xF0, /* 128: 0 to 9 */
    10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};                 /* 144: 10 */
static const uint8_t VERSION_4[] = {
    0x42, 0x07,                         /* 64: two cards */
    0x01, 0x44, 0x40, 0x02,             /* 66: card 1, channels 22 and 49 */
    0x04, 0x04, 0x20,                   /* 70: card 4, channel 21 */
    0x7D, 0xA0, 0x08, 0x13, 0x00,       /* 73: 125, 138, 19 */
    0xC1, 0x07, 7, 1, 1, 0x64, 0x00};   /* 78: a bin on, channel 0 of card 7 has 100 */

const Record MIXED_RECORD = {
    {0x03, 0x32,
     0x02, 0x81, 0x01, 0x80,
     0xE9, 1, 2, 4, 8, 16, 32, 64, 128, 1, 2,
     0xC5, 0x00, 0x10, 0x81,
     0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19, 0x1A, 0x1B, 0x1C,
     0x1D, 0x1E, 0x1F, 0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x07},
    44, 15};
/* clang-format on */

uint32_t push_specimen(Frame *frame, uint32_t version, uint32_t sector, uint32_t orbit)
{
    static const struct {
        const uint8_t *payload;
        uint32_t bytes;
        Draft draft;
    } SPECIMENS[] = {
        {VERSION_1, sizeof VERSION_1, {.span = 3, .samples = 6}},
        {VERSION_2, sizeof VERSION_2, {.span = 3, .samples = 6}},
        {VERSION_3, sizeof VERSION_3, {.span = 1, .samples = 13, .records = 2}},
        {VERSION_4, sizeof VERSION_4, {.span = 1, .samples = 4, .records = 2, .first = 64}}};
    Draft draft = SPECIMENS[version - 1].draft;
    draft.version = version;
    draft.cru = sector * TPCGPU_REGIONS;
    draft.orbit = orbit;
    draft.time_offset = 116;
    return push_draft(frame, draft, SPECIMENS[version - 1].payload, SPECIMENS[version - 1].bytes);
}

uint32_t push_cut_record(Frame *frame, uint32_t sector, uint32_t orbit, const Record *record,
                         uint32_t cut)
{
    const Draft link = {.version = 4, .cru = sector * TPCGPU_REGIONS + 9, .orbit = orbit};
    Draft full = link, rest = link;
    uint8_t payload[PAGE_BYTES - HEADER_BYTES - 16];
    fill_with_records(&full, 3, payload, sizeof payload - cut);
    memcpy(payload + sizeof payload - cut, record->bytes, cut);
    full.first = HEADER_BYTES;
    full.span = CUT_RECORD_CROSSING / 8;
    full.records++;
    full.samples += record->samples;
    full.flags = cut < record->size ? CONTINUES : 0;
    const uint32_t first_page = push_draft(frame, full, payload, sizeof payload);

    rest.counter = 1;
    rest.time_offset = CUT_RECORD_CROSSING;
    rest.first = HEADER_BYTES + record->size - cut;
    push_draft(frame, rest, record->bytes + cut, record->size - cut);
    return first_page;
}
