/* Arguments, outputs, reports and the log, and one handle over many frames. */
#include <stdio.h>

#include "raw/fixture.h"

static Frame specimens(uint32_t count)
{
    Frame frame = {.buffer_pages = 1, .memory = TPCGPU_MEMORY_PINNED};
    while (frame.count < count) push_specimen(&frame, 4, frame.count, 1);
    prepare_reader(&alice->tested, &frame, false);
    return frame;
}

/* Runs the decoder or the cluster finder, whichever writes that record. */
static tpcgpu_status run_into(const tpcgpu_pages *pages, tpcgpu_buffer *output)
{
    Reader reader = alice->tested;
    reader.digits.digits = reader.clusters.clusters = output;
    if (buffer_info(output).record == TPCGPU_RECORD_DIGIT)
        return tpcgpu_decoder_run(reader.decoder, pages, &reader.digits);
    return tpcgpu_clusterizer_run_pages(reader.finder, pages, &reader.clusters);
}

/* Leaves the digits and clusters in the buffers of alice->reference. */
static void run_reference(const Frame *frame)
{
    Reader *reader = &alice->reference;
    tpcgpu_pages pages = upload_frame(reference_context, frame);
    prepare_reader(reader, frame, true);
    ASSERT_OK(tpcgpu_decoder_run(reader->decoder, &pages, &reader->digits));
    ASSERT_OK(tpcgpu_clusterizer_run(reader->finder, &reader->digits, &reader->clusters));
    free_upload(&pages);
}

/* The second page is a duplicate, whose digits must not count towards the size that is needed. */
START_TEST(a_wrapped_output_is_one_too_small)
{
    Frame frame = specimens(1);
    for (uint32_t sector = 0; sector < 3; sector++) push_specimen(&frame, 4, sector, 1);
    run_reference(&frame);
    const tpcgpu_buffer *expected =
        _i / 3 ? alice->reference.clusters.clusters : alice->reference.digits.digits;
    const tpcgpu_buffer_info info = buffer_info(expected);
    tpcgpu_buffer *bytes = new_buffer(test_context, TPCGPU_RECORD_BYTE, _i % 3);
    ASSERT_OK(tpcgpu_buffer_resize(bytes, 4 + info.length * info.record_bytes));
    tpcgpu_buffer *small = wrap_inside(bytes, 4, info.record, info.length - 1);
    tpcgpu_buffer *exact = wrap_inside(bytes, 4, info.record, info.length);
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    prepare_reader(&alice->tested, &frame, true);

    ASSERT_FAILS(run_into(&pages, small), TPCGPU_ERROR_CAPACITY, "are needed");
    ck_assert_uint_eq(buffer_info(small).length, 0);
    ck_assert_uint_eq(buffer_info(small).needed, info.length);
    tpcgpu_page_report report = {.struct_size = sizeof report};
    const tpcgpu_page_report zero = report;
    ASSERT_OK(_i / 3 ? tpcgpu_clusterizer_report_pages(alice->tested.finder, &report)
                     : tpcgpu_decoder_report_pages(alice->tested.decoder, &report));
    ck_assert_mem_eq(&report, &zero, sizeof report);

    ASSERT_OK(run_into(&pages, exact));
    assert_same_bytes(exact, expected);
    tpcgpu_buffer_destroy(small);
    tpcgpu_buffer_destroy(exact);
    tpcgpu_buffer_destroy(bytes);
    free_upload(&pages);
    free(frame.pages);
}
END_TEST

START_TEST(two_started_calls_share_their_pages)
{
    const Frame frame = specimens(3);
    run_reference(&frame);
    Reader reader = open_reader(test_context, alice->detector);
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    tpcgpu_page_report report = {.struct_size = sizeof report};
    const tpcgpu_status error = TPCGPU_ERROR_ARGUMENT;

    ASSERT_FAILS(tpcgpu_decoder_wait(reader.decoder), error, "not started");
    ASSERT_OK(tpcgpu_decoder_start(reader.decoder, &pages, &reader.digits));
    ASSERT_OK(tpcgpu_clusterizer_start_pages(reader.finder, &pages, &reader.clusters));
    ASSERT_FAILS(tpcgpu_decoder_report_pages(reader.decoder, &report), error, "wait for it");
    ASSERT_FAILS(tpcgpu_decoder_set(reader.decoder, "first_orbit", 1), error, "wait for it");
    ASSERT_FAILS(tpcgpu_buffer_resize(pages.buffers[2], 0), error, "in use");
    free_upload(&pages);
    ASSERT_OK(tpcgpu_clusterizer_wait(reader.finder));
    ASSERT_OK(tpcgpu_decoder_destroy(reader.decoder)); /* which waits */
    reader.decoder = NULL;
    assert_same_bytes(reader.digits.digits, alice->reference.digits.digits);
    assert_same_bytes(reader.clusters.clusters, alice->reference.clusters.clusters);

    ASSERT_OK(tpcgpu_clusterizer_report_pages(reader.finder, &report));
    ck_assert_uint_eq(report.decoded_pages, 3);
    ASSERT_OK(tpcgpu_clusterizer_run(reader.finder, &reader.digits, &reader.clusters));
    ASSERT_OK(tpcgpu_clusterizer_report_pages(reader.finder, &report));
    ck_assert_uint_eq(report.decoded_pages, 0);
    close_reader(&reader);
    free(frame.pages);
}
END_TEST

START_TEST(wrong_arguments_are_named)
{
    const Frame frame = specimens(2);
    const Reader *reader = &alice->tested;
    tpcgpu_decoder *decoder = reader->decoder;
    tpcgpu_pages pages = upload_frame(test_context, &frame);
    tpcgpu_pages foreign = upload_frame(reference_context, &frame);
    const tpcgpu_status error = TPCGPU_ERROR_ARGUMENT;
    ASSERT_FAILS(tpcgpu_decoder_run(NULL, &pages, &reader->digits), error, "is NULL");
    ASSERT_FAILS(tpcgpu_decoder_run((void *)reader->finder, &pages, &reader->digits), error,
                 "not a tpcgpu_decoder");
    ASSERT_FAILS(tpcgpu_decoder_run(decoder, NULL, &reader->digits), error, "input is NULL");
    ASSERT_FAILS(tpcgpu_decoder_run(decoder, &pages, NULL), error, "output is NULL");
    ASSERT_FAILS(tpcgpu_decoder_report_pages(decoder, NULL), error, "report is NULL");
    ASSERT_FAILS(tpcgpu_decoder_set(decoder, "first_orbit", 0x1p32), TPCGPU_ERROR_SETTING,
                 "first_orbit");
    ASSERT_FAILS(tpcgpu_decoder_set(decoder, "peak_cut", 1), TPCGPU_ERROR_SETTING, "peak_cut");

    tpcgpu_buffer *in_place = wrap_inside(pages.buffers[1], 4, TPCGPU_RECORD_DIGIT, 100);
    ASSERT_FAILS(run_into(&pages, in_place), error, "overlaps");
    tpcgpu_buffer *const second[] = {NULL, foreign.buffers[1], in_place};
    for (size_t i = 0; i < COUNT(second); i++) {
        tpcgpu_buffer *const buffers[] = {pages.buffers[0], second[i]};
        const tpcgpu_pages list = {sizeof list, buffers, 2};
        ASSERT_FAILS(run_into(&list, reader->digits.digits), error, "input->buffers[1]");
        ASSERT_FAILS(run_into(&list, reader->clusters.clusters), error, "input->buffers[1]");
    }
    const tpcgpu_pages no_list = {sizeof no_list, NULL, 1}, no_size = {0, pages.buffers, 1};
    ASSERT_FAILS(run_into(&no_list, reader->digits.digits), error, "buffers is NULL");
    ASSERT_FAILS(run_into(&no_size, reader->digits.digits), error, "struct_size");

    Reader labelled = *reader;
    labelled.digits.labels = labelled.clusters.labels =
        new_buffer(test_context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_HOST);
    labelled.digits.label_offsets = labelled.clusters.label_offsets =
        new_buffer(test_context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_HOST);
    ASSERT_FAILS(tpcgpu_decoder_run(decoder, &pages, &labelled.digits), error, "label");
    ASSERT_FAILS(tpcgpu_clusterizer_run_pages(reader->finder, &pages, &labelled.clusters), error,
                 "label");

    assert_judged(&frame);
    ASSERT_OK(tpcgpu_buffer_resize(pages.buffers[0], 0)); /* no failed call holds it */
    tpcgpu_buffer_destroy(labelled.digits.labels);
    tpcgpu_buffer_destroy(labelled.digits.label_offsets);
    tpcgpu_buffer_destroy(in_place);
    free_upload(&pages);
    free_upload(&foreign);
    free(frame.pages);
}
END_TEST

START_TEST(every_cause_has_a_name)
{
    ck_assert_str_eq(tpcgpu_page_fault_name(TPCGPU_PAGE_DUPLICATE), "duplicate");
    for (tpcgpu_page_fault cause = -1; cause <= TPCGPU_MAX_PAGE_FAULTS; cause++)
        ck_assert_int_eq(!tpcgpu_page_fault_name(cause),
                         cause < 0 || cause > TPCGPU_PAGE_DUPLICATE);
}
END_TEST

typedef struct Warnings {
    int count;
    char last[512];
} Warnings;

static void keep_warning(void *user, tpcgpu_log_level level, const char *message)
{
    Warnings *warnings = user;
    if (level != TPCGPU_LOG_WARNING) return;
    warnings->count++;
    snprintf(warnings->last, sizeof warnings->last, "%s", message);
}

START_TEST(skipped_pages_are_logged_once)
{
    Warnings warnings = {0};
    const tpcgpu_context_options options = {.struct_size = sizeof options,
                                            .backend = test_backend,
                                            .log = keep_warning,
                                            .user = &warnings};
    tpcgpu_context *context;
    ASSERT_OK(tpcgpu_context_create(&options, &context));
    Judge *judge = open_judge(context, NULL, NULL);
    Frame frame = specimens(3);
    ASSERT_DONE(judge_digits(judge, &frame));
    ck_assert_int_eq(warnings.count, 0);

    set_field(&frame, 1, ZS_MAGIC, 7);
    push_specimen(&frame, 4, 0, 1);
    ASSERT_DONE(judge_clusters(judge, &frame));
    ck_assert_int_eq(warnings.count, 2); /* from the decoder and from the cluster finder */
    ck_assert_msg(strstr(warnings.last, "2 of 4 pages") && strstr(warnings.last, "page 1: magic"),
                  "%s", warnings.last);
    close_judge(judge);
    tpcgpu_context_destroy(context);
    free(frame.pages);
}
END_TEST

/* The small frame has cells of the large one, and leaves others of the same links empty. */
START_TEST(frames_leave_no_trace)
{
    const DigitList digits = busy_digits(4), few = {digits.at + digits.count - 50, 40, 0};
    Frame large = alice_frame(_i ? 4 : 2, digits), small = alice_frame(_i ? 4 : 2, few);
    assert_gives_clusters(alice, &large, digits);
    assert_gives(&small, few);

    push_frame(&large, alice_frame(_i ? 4 : 2, few));
    prepare_reader(&alice->tested, &large, false);
    tpcgpu_pages pages = upload_frame(test_context, &large);
    ASSERT_FAILS(run_into(&pages, alice->tested.digits.digits), TPCGPU_ERROR_DATA, "duplicate");
    ASSERT_FAILS(run_into(&pages, alice->tested.clusters.clusters), TPCGPU_ERROR_DATA, "duplicate");
    assert_gives_clusters(alice, &small, few);
    free_upload(&pages);
    free(large.pages);
    free(small.pages);
    free(digits.at);
}
END_TEST

START_TEST(threads_do_not_matter)
{
    const DigitList digits = busy_digits(5);
    Frame frame = alice_frame(4, digits);
    push_frame(&frame, alice_frame(4, (DigitList){digits.at, 100, 0}));
    tpcgpu_context *context = open_context(test_backend, _i ? 17 : 2);
    Judge *judge = open_judge(context, reference_context, NULL);
    ASSERT_DONE(judge_clusters(judge, &frame));
    ASSERT_DONE(same_digits(judge->skipping.digits, digits));
    close_judge(judge);
    tpcgpu_context_destroy(context);
    free(frame.pages);
    free(digits.at);
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *calls = add_raw_case(suite, "calls", "");
    add_shared_test(calls, a_wrapped_output_is_one_too_small, 0, 6);
    add_shared_test(calls, two_started_calls_share_their_pages, 0, 1);
    add_shared_test(calls, wrong_arguments_are_named, 0, 1);
    add_shared_test(calls, every_cause_has_a_name, 0, 1);
    add_shared_test(calls, skipped_pages_are_logged_once, 0, 1);
    add_shared_test(calls, frames_leave_no_trace, 0, 2);
    if (!strcmp(test_backend, "cpu")) tcase_add_loop_test(calls, threads_do_not_matter, 0, 2);
}
