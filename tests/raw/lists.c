/* Pages as a framework holds them: in many buffers, in any memory, with the links in any order. */
#include "raw/fixture.h"

START_TEST(any_buffers_in_any_memory)
{
    static const struct {
        uint32_t version, buffer_pages;
        tpcgpu_memory memory;
    } CASES[] = {{4, 1, TPCGPU_MEMORY_HOST},   {4, 1, TPCGPU_MEMORY_PINNED},
                 {4, 1, TPCGPU_MEMORY_DEVICE}, {4, 1, MIXED_MEMORY},
                 {4, 0, TPCGPU_MEMORY_PINNED}, {2, 3, MIXED_MEMORY}};
    const DigitList digits = busy_digits(1);
    Frame frame = alice_frame(CASES[_i].version, digits);
    frame.buffer_pages = CASES[_i].buffer_pages;
    frame.memory = CASES[_i].memory;
    assert_gives(&frame, digits);
    free(frame.pages);
    free(digits.at);
}
END_TEST

static bool continues(const Frame *frame, uint32_t page)
{
    return get_field(frame, page, RDH_LINK) == 22 && get_field(frame, page, ZS_FLAGS) & CONTINUES;
}

/* Links are mixed and pages leave their order in time. Only those that share a record stay
 * together. Without `random` the order is reversed. */
static Frame reordered(Frame frame, Random *random)
{
    Frame result = {.buffer_pages = 5, .memory = MIXED_MEMORY};
    while (frame.count) {
        uint32_t page = random ? random_below(random, frame.count) : frame.count - 1;
        while (page && continues(&frame, page - 1)) page--;
        for (bool more = true; more; remove_page(&frame, page)) {
            more = continues(&frame, page);
            push_page(&result, &frame.pages[page]);
        }
    }
    free(frame.pages);
    return result;
}

START_TEST(any_order_of_links_and_pages)
{
    Random random = {_i};
    const DigitList digits = busy_digits(2);
    const Frame frame = reordered(alice_frame(4 - _i / 2, digits), _i % 2 ? &random : NULL);
    assert_gives(&frame, digits);
    free(frame.pages);
    free(digits.at);
}
END_TEST

START_TEST(another_link_may_not_come_inside_a_record)
{
    Frame frame = {0};
    push_cut_record(&frame, 1, 0, &MIXED_RECORD, 30);
    push_specimen(&frame, 4, 2, 1);
    push_page(&frame, &frame.pages[1]);
    remove_page(&frame, 1);
    assert_skips(&frame, 1, TPCGPU_PAGE_CONTINUATION, 0, "flags is 4,");
    ck_assert_uint_eq(alice->skipping.report.lost_records, 1);
    free(frame.pages);
}
END_TEST

START_TEST(a_damaged_page_lends_no_bytes_and_takes_the_blame)
{
    Frame frame = {.buffer_pages = _i};
    push_cut_record(&frame, 1, 0, &MIXED_RECORD, 30);
    set_field(&frame, 1, ZS_MAGIC, 0);
    assert_skips(&frame, 1, TPCGPU_PAGE_MAGIC, 1, "magic is 0");
    ck_assert_uint_eq(alice->skipping.report.lost_records, 1);
    ck_assert_uint_eq(alice->skipping.digits.count,
                      get_field(&frame, 0, ZS_SAMPLES) - MIXED_RECORD.samples);

    set_field(&frame, 1, ZS_MAGIC, 0xFD);
    set_field(&frame, 1, RDH_ORBIT, 1 << 30);
    assert_judged(&frame);
    ck_assert_ptr_nonnull(strstr(alice->strict.message, "page 1: orbit is 1073741824"));

    set_field(&frame, 1, RDH_ORBIT, 0);
    set_field(&frame, 1, ZS_FIRST, 1);
    assert_judged(&frame);
    ck_assert_ptr_nonnull(strstr(alice->strict.message, "page 1: first is 1,"));
    free(frame.pages);
}
END_TEST

/* Both processors must report `digits` digits in a list of buffers, and agree on the clusters. */
static tpcgpu_page_report assert_list_gives(tpcgpu_buffer *const *buffers, uint64_t count,
                                            uint64_t digits)
{
    const tpcgpu_pages pages = {sizeof pages, buffers, count};
    Outcome decoded = decode_pages(&alice->tested, &pages);
    Outcome found = clusterize_pages(&alice->tested, &pages);
    Outcome expected = clusterize_digits(&alice->reference, decoded.digits);
    ck_assert_str_eq(decoded.message, "");
    ck_assert_uint_eq(decoded.digits.count, digits);
    ck_assert_mem_eq(&found.report, &decoded.report, sizeof found.report);
    assert_same_bytes(alice->tested.clusters.clusters, alice->reference.clusters.clusters);
    const tpcgpu_page_report report = decoded.report;
    free_outcome(&decoded);
    free_outcome(&found);
    free_outcome(&expected);
    return report;
}

START_TEST(empty_buffers_and_wrapped_ones_at_any_alignment)
{
    const tpcgpu_memory memory = _i;
    Frame frame = {0};
    push_cut_record(&frame, 1, 0, &MIXED_RECORD, 7);
    tpcgpu_buffer *bytes = new_buffer(test_context, TPCGPU_RECORD_BYTE, memory), *buffers[4];
    ASSERT_OK(tpcgpu_buffer_resize(bytes, 2 * PAGE_BYTES + 12));
    for (size_t i = 0; i < 2; i++) {
        buffers[2 * i + 1] = new_buffer(test_context, TPCGPU_RECORD_PAGE, memory);
        buffers[2 * i] = wrap_inside(bytes, i ? 4 : PAGE_BYTES + 12, TPCGPU_RECORD_PAGE, 1);
        ASSERT_OK(tpcgpu_buffer_write(buffers[2 * i], &frame.pages[i], 1));
    }
    prepare_reader(&alice->tested, &frame, false);
    prepare_reader(&alice->reference, &frame, false);
    assert_list_gives(buffers, COUNT(buffers), get_field(&frame, 0, ZS_SAMPLES));
    assert_list_gives(buffers + 1, 1, 0);
    assert_list_gives(NULL, 0, 0);
    for (size_t i = 0; i < COUNT(buffers); i++) tpcgpu_buffer_destroy(buffers[i]);
    tpcgpu_buffer_destroy(bytes);
    free(frame.pages);
}
END_TEST

enum { SECTOR_PAGES = 2800 };

/* Empty pages, and then two that share a record. */
static void push_long_sector(Frame *frame, uint32_t sector)
{
    const uint32_t first = push_specimen(frame, 4, sector, 1);
    set_field(frame, push_page(frame, &frame->pages[first]), RDH_USED, HEADER_BYTES);
    while (frame->count < first + SECTOR_PAGES - 2) push_page(frame, &frame->pages[first + 1]);
    push_cut_record(frame, sector, 0, &MIXED_RECORD, 30);
}

/* A GPU takes a long frame from the host in batches of sectors, which it finds without looking at
 * every page. */
START_TEST(long_frames_from_the_host)
{
    enum { DESCENDING, STRAY_PAGE, DUPLICATE };
    Frame frame = {.memory = _i == DUPLICATE ? TPCGPU_MEMORY_HOST : TPCGPU_MEMORY_PINNED,
                   .buffer_pages = _i == DESCENDING ? (SECTOR_PAGES - 1) / 3 : 0};
    for (uint32_t i = 0; i < 3; i++)
        push_long_sector(&frame, _i == DESCENDING ? 30 - 9 * i : 9 * i);
    if (_i != DESCENDING) {
        const uint32_t added = push_specimen(&frame, 4, 18, _i == STRAY_PAGE ? 3 : 1);
        frame.pages[_i == STRAY_PAGE ? 7 : 2 * SECTOR_PAGES + 7] = frame.pages[added];
        remove_page(&frame, added);
    }
    ASSERT_DONE(judge_clusters(alice, &frame));
    ck_assert_uint_eq(alice->skipping.report.decoded_pages, _i == STRAY_PAGE ? 10 : 9);
    ck_assert_uint_eq(alice->skipping.report.skipped_pages, _i == DUPLICATE);
    free(frame.pages);
}
END_TEST

START_TEST(more_than_65535_pages_in_a_sector)
{
    enum { PAGES = 66000, PAGES_PER_BIN = 40 };
    Frame frame = {.pages = allocate_zeroed(PAGES, PAGE_BYTES), .capacity = PAGES};
    for (uint32_t i = 0; i < PAGES; i++) {
        const uint32_t crossing = i / PAGES_PER_BIN * 8, b = crossing % ORBIT_CROSSINGS;
        const uint8_t record[] = {1 | b << 4, b >> 4, i % 4, 1, 1 << i % 7, 40 + i % 200, 0};
        const Draft draft = {.version = 4,
                             .cru = 120 + i % PAGES_PER_BIN / 4,
                             .orbit = crossing / ORBIT_CROSSINGS,
                             .time_offset = b,
                             .samples = 1,
                             .first = HEADER_BYTES,
                             .records = 1};
        push_draft(&frame, draft, record, sizeof record);
    }
    tpcgpu_buffer *buffer;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_PAGE, TPCGPU_MEMORY_HOST, frame.pages,
                                 PAGES, PAGES, &buffer));
    ck_assert_uint_eq(assert_list_gives(&buffer, 1, PAGES).decoded_pages, PAGES);

    frame.pages[PAGES - 1] = frame.pages[PAGES - 1 - 65536];
    const tpcgpu_pages pages = {sizeof pages, &buffer, 1};
    ASSERT_FAILS(tpcgpu_decoder_run(alice->tested.decoder, &pages, &alice->tested.digits),
                 TPCGPU_ERROR_DATA, "page 65999: duplicate");
    tpcgpu_buffer_destroy(buffer);
    free(frame.pages);
}
END_TEST

/* One buffer of empty pages, listed many times. */
START_TEST(more_than_four_gibibytes_of_pages)
{
    enum { EMPTY_PAGES = 1024, REPEATS = 513 };
    Frame frame = {.buffer_pages = EMPTY_PAGES, .memory = TPCGPU_MEMORY_DEVICE};
    while (frame.count < EMPTY_PAGES)
        set_field(&frame, push_specimen(&frame, 4, 0, 1), RDH_USED, HEADER_BYTES);
    push_specimen(&frame, 4, 0, 1);
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    tpcgpu_buffer *buffers[REPEATS + 1];
    for (int i = 0; i <= REPEATS; i++) buffers[i] = pages.buffers[i == REPEATS];
    ck_assert_uint_eq(assert_list_gives(buffers, REPEATS + 1, 4).empty_pages,
                      (uint64_t)EMPTY_PAGES * REPEATS);
    free_upload(&pages);
    free(frame.pages);
}
END_TEST

void add_list_tests(Suite *suite)
{
    TCase *lists = add_raw_case(suite, "lists", "");
    add_shared_test(lists, any_buffers_in_any_memory, 0, 6);
    add_shared_test(lists, any_order_of_links_and_pages, 0, 8);
    add_shared_test(lists, another_link_may_not_come_inside_a_record, 0, 1);
    add_shared_test(lists, a_damaged_page_lends_no_bytes_and_takes_the_blame, 0, 2);
    add_shared_test(lists, empty_buffers_and_wrapped_ones_at_any_alignment, 0, 3);
    add_shared_test(lists, long_frames_from_the_host, 0, 3);
    TCase *large = add_raw_case(suite, "large lists", "large");
    tcase_add_test(large, more_than_65535_pages_in_a_sector);
    tcase_add_test(large, more_than_four_gibibytes_of_pages);
}
