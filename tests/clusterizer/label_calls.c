/* Calls with labels: kinds of memory, empty and unordered input, and all that can be wrong. */
#include <inttypes.h>
#include <stdio.h>

#include "clusterizer/labelled.h"

typedef struct Frame {
    Finder finder;
    Digits digits;
    Lists labels;
} Frame;

static Frame open_frame(uint64_t seed, uint32_t bins, uint32_t longest_list)
{
    Random random = {seed};
    Frame frame = {.finder = open_labelling_finder(&SMALL_TPC), .digits = noise_digits(seed, bins)};
    frame.labels = random_lists(&random, frame.digits.count, longest_list, 40);
    return frame;
}

static void close_frame(Frame *frame)
{
    free_labelled(&frame->finder, &frame->digits, &frame->labels);
}

static void assert_frame_matches_oracle(Frame *frame)
{
    assert_labels_match_oracle(&frame->finder, frame->digits, &frame->labels, NULL);
}

static void assert_same_output(const tpcgpu_clusters *actual, const tpcgpu_clusters *expected)
{
    assert_same_bytes(actual->counts, expected->counts);
    assert_same_bytes(actual->clusters, expected->clusters);
    assert_same_bytes(actual->label_offsets, expected->label_offsets);
    assert_same_bytes(actual->labels, expected->labels);
}

/* No digits, no labels, and no clusters. */
START_TEST(nothing_to_label)
{
    Frame frame = open_frame(1, _i / 3 ? 30 : 0, _i / 3 == 2 ? 2 : 0);
    frame.finder.input_memory = _i % 3;
    for (uint64_t i = 0; _i / 3 == 2 && i < frame.digits.count; i++) frame.digits.at[i].charge = 1;
    assert_frame_matches_oracle(&frame);
    ck_assert_uint_eq(buffer_info(frame.finder.output.labels).length, 0);
    close_frame(&frame);
}
END_TEST

START_TEST(labels_follow_their_digits_through_the_sort)
{
    Frame frame = open_frame(2, 90, 3), shuffled = open_frame(2, 90, 3);
    Random random = {2};
    shuffle_labelled(&shuffled.digits, &shuffled.labels, &random);
    shuffled.finder.input_memory = _i;
    assert_frame_matches_oracle(&frame);
    ASSERT_OK(run_labelled(&shuffled.finder, shuffled.digits, &shuffled.labels));
    assert_same_output(&shuffled.finder.output, &frame.finder.output);
    close_frame(&frame);
    close_frame(&shuffled);
}
END_TEST

static void move_to(tpcgpu_buffer **buffer, tpcgpu_memory memory)
{
    tpcgpu_buffer *moved = new_buffer(test_context, buffer_info(*buffer).record, memory);
    ASSERT_OK(tpcgpu_buffer_copy(moved, *buffer));
    ASSERT_OK(tpcgpu_buffer_destroy(*buffer));
    *buffer = moved;
}

/* First all in one kind, then mixed. */
START_TEST(labels_in_every_kind_of_memory)
{
    Frame frame = open_frame(3, 12, 3);
    assert_frame_matches_oracle(&frame);
    Finder finder = open_labelling_finder(&SMALL_TPC);
    tpcgpu_digits input = labelled_input(&finder, frame.digits, &frame.labels);
    tpcgpu_buffer **buffers[] = {&input.digits,         &input.labels,
                                 &input.label_offsets,  &finder.output.clusters,
                                 &finder.output.labels, &finder.output.label_offsets};
    for (int i = 0; i < (int)COUNT(buffers); i++) move_to(buffers[i], (_i + i * (_i / 3)) % 3);
    ASSERT_OK(tpcgpu_clusterizer_run(finder.handle, &input, &finder.output));
    assert_same_output(&finder.output, &frame.finder.output);
    destroy_input(&input);
    close_finder(&finder);
    close_frame(&frame);
}
END_TEST

/* Each of the three that depend on the result is one too small, then all are, and then none. */
START_TEST(wrapped_outputs_say_what_they_need)
{
    static const uint32_t TOO_SMALL[] = {1, 2, 4, 7, 0};
    Frame frame = open_frame(4, 12, 3);
    assert_frame_matches_oracle(&frame);
    const tpcgpu_clusters *expected = &frame.finder.output;
    const tpcgpu_buffer_info needs[] = {buffer_info(expected->clusters),
                                        buffer_info(expected->labels),
                                        buffer_info(expected->label_offsets)};
    Finder finder = open_finder(test_context, &SMALL_TPC, NULL);
    const tpcgpu_digits input = labelled_input(&finder, frame.digits, &frame.labels);
    for (size_t round = 0; round < COUNT(TOO_SMALL); round++) {
        tpcgpu_buffer *owners[3], *views[3];
        for (size_t i = 0; i < 3; i++) {
            const uint64_t room = needs[i].length - (TOO_SMALL[round] >> i & 1);
            owners[i] = new_buffer(test_context, needs[i].record, _i);
            ASSERT_OK(tpcgpu_buffer_resize(owners[i], 1 + room));
            views[i] = wrap_inside(owners[i], needs[i].record_bytes, needs[i].record, room);
        }
        const tpcgpu_clusters output = {sizeof output, views[0], finder.output.counts, views[1],
                                        views[2]};
        if (TOO_SMALL[round]) {
            ASSERT_FAILS(tpcgpu_clusterizer_run(finder.handle, &input, &output),
                         TPCGPU_ERROR_CAPACITY, "are needed");
        } else {
            ASSERT_OK(tpcgpu_clusterizer_run(finder.handle, &input, &output));
            assert_same_output(&output, expected);
        }
        for (size_t i = 0; i < 3; i++) {
            if (TOO_SMALL[round] >> i & 1)
                ck_assert_uint_eq(buffer_info(views[i]).needed, needs[i].length);
            ASSERT_OK(tpcgpu_buffer_destroy(views[i]));
            ASSERT_OK(tpcgpu_buffer_destroy(owners[i]));
        }
    }
    destroy_input(&input);
    close_finder(&finder);
    close_frame(&frame);
}
END_TEST

/* With one offset changed, the call must name the one at `named`. */
static void assert_offset_is_refused(Frame *frame, uint64_t index, uint64_t value, uint64_t named)
{
    uint64_t *offsets = frame->labels.offsets;
    const uint64_t saved = offsets[index];
    offsets[index] = value;
    char text[80];
    snprintf(text, sizeof text, "label offset %" PRIu64 " is %" PRIu64 ",", named, offsets[named]);
    ASSERT_FAILS(run_labelled(&frame->finder, frame->digits, &frame->labels), TPCGPU_ERROR_DATA,
                 text);
    offsets[index] = saved;
}

START_TEST(bad_offsets_are_named)
{
    Frame frame = open_frame(5, 10, 3);
    frame.finder.input_memory = _i % 3;
    Random random = {5};
    if (_i / 3) shuffle_labelled(&frame.digits, &frame.labels, &random);
    const uint64_t last = frame.digits.count, labels = frame.labels.label_count;
    assert_offset_is_refused(&frame, 0, 1, 0);
    assert_offset_is_refused(&frame, 256, 0, 256);
    assert_offset_is_refused(&frame, 255, UINT64_MAX, 256);
    assert_offset_is_refused(&frame, 100, frame.labels.offsets[100] + (UINT64_C(1) << 32), 101);
    assert_offset_is_refused(&frame, last, labels - 1, last);
    assert_offset_is_refused(&frame, last, labels + 1, last);
    assert_offset_is_refused(&frame, last, UINT64_MAX, last);

    /* The first of two is named, and a faulty digit before either. */
    const uint64_t saved = frame.labels.offsets[600];
    frame.labels.offsets[600] = 0;
    assert_offset_is_refused(&frame, 300, 0, 300);
    const tpcgpu_digit digit = frame.digits.at[700];
    frame.digits.at[700].charge = -1;
    ASSERT_FAILS(run_labelled(&frame.finder, frame.digits, &frame.labels), TPCGPU_ERROR_DATA,
                 "digit 700: charge");
    frame.digits.at[700] = frame.digits.at[699];
    ASSERT_FAILS(run_labelled(&frame.finder, frame.digits, &frame.labels), TPCGPU_ERROR_DATA,
                 "digit 700: duplicate");
    frame.digits.at[700] = digit;
    frame.labels.offsets[600] = saved;
    assert_frame_matches_oracle(&frame);
    close_frame(&frame);
}
END_TEST

START_TEST(offsets_are_checked_without_digits)
{
    Frame frame = open_frame(6, 0, 0);
    frame.finder.input_memory = _i;
    assert_offset_is_refused(&frame, 0, 1, 0);
    add_label(&frame.labels, 1);
    assert_offset_is_refused(&frame, 0, 0, 0);
    close_frame(&frame);
}
END_TEST

/* A back end that checks them in stretches must also compare across their ends. */
START_TEST(offsets_are_checked_at_every_seam)
{
    Frame frame = open_frame(7, 1400, 3);
    for (uint64_t seam = 1024; seam + 1 < frame.digits.count; seam *= 2)
        for (uint64_t index = seam - 1; index <= seam + 1; index++)
            assert_offset_is_refused(&frame, index, frame.labels.offsets[index - 1] - 1, index);
    close_frame(&frame);
}
END_TEST

START_TEST(calls_with_and_without_labels_alternate)
{
    Frame large = open_frame(8, 60, 6), small = open_frame(9, 8, 1);
    Finder *finder = &large.finder, plain = *finder;
    plain.output.labels = plain.output.label_offsets = NULL;
    assert_matches_oracle(&plain, small.digits, NULL);
    assert_frame_matches_oracle(&large);
    assert_matches_oracle(&plain, large.digits, NULL);
    assert_labels_match_oracle(finder, small.digits, &small.labels, NULL);

    /* Labels that no output asks for are not even checked. */
    small.labels.offsets[0] = UINT64_MAX;
    ASSERT_OK(run_labelled(&plain, small.digits, &small.labels));
    close_frame(&large);
    close_frame(&small);
}
END_TEST

START_TEST(wrong_label_arguments_are_refused)
{
    Frame frame = open_frame(10, 10, 2);
    tpcgpu_clusterizer *finder = frame.finder.handle;
    const tpcgpu_digits input = labelled_input(&frame.finder, frame.digits, &frame.labels);
    const tpcgpu_clusters output = frame.finder.output;
    tpcgpu_buffer *narrow = new_buffer(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST);
    const struct {
        tpcgpu_buffer *labels_in, *offsets_in, *labels_out, *offsets_out;
        const char *text;
    } calls[] = {
        {NULL, NULL, output.labels, output.label_offsets, "the input has no labels"},
        {input.labels, NULL, output.labels, output.label_offsets, "input must have both"},
        {NULL, input.label_offsets, NULL, NULL, "input must have both"},
        {input.labels, input.label_offsets, output.labels, NULL, "output must have both"},
        {input.labels, input.label_offsets, NULL, output.label_offsets, "output must have both"},
        {narrow, input.label_offsets, output.labels, output.label_offsets, "input->labels"},
        {input.labels, narrow, output.labels, output.label_offsets, "input->label_offsets"},
        {input.labels, input.label_offsets, narrow, output.label_offsets, "output->labels"},
        {input.labels, input.label_offsets, output.labels, narrow, "output->label_offsets"},
        {input.labels, input.label_offsets, input.labels, output.label_offsets, "overlaps"},
        {input.labels, input.label_offsets, output.labels, output.labels, "overlaps"}};
    for (size_t i = 0; i < COUNT(calls); i++) {
        const tpcgpu_digits in = {sizeof in, input.digits, 0, calls[i].labels_in,
                                  calls[i].offsets_in};
        const tpcgpu_clusters out = {sizeof out, output.clusters, output.counts,
                                     calls[i].labels_out, calls[i].offsets_out};
        ASSERT_FAILS(tpcgpu_clusterizer_run(finder, &in, &out), TPCGPU_ERROR_ARGUMENT,
                     calls[i].text);
    }
    for (uint64_t length = frame.digits.count; length <= frame.digits.count + 2; length += 2) {
        ASSERT_OK(tpcgpu_buffer_resize(input.label_offsets, length));
        ASSERT_FAILS(tpcgpu_clusterizer_run(finder, &input, &output), TPCGPU_ERROR_DATA,
                     "need one more");
    }
    assert_frame_matches_oracle(&frame);
    ASSERT_OK(tpcgpu_buffer_destroy(narrow));
    destroy_input(&input);
    close_frame(&frame);
}
END_TEST

void add_label_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "label calls", "");
    add_shared_test(calls, nothing_to_label, 0, 9);
    add_shared_test(calls, labels_follow_their_digits_through_the_sort, 0, 3);
    add_shared_test(calls, labels_in_every_kind_of_memory, 0, 9);
    add_shared_test(calls, wrapped_outputs_say_what_they_need, 0, 3);
    add_shared_test(calls, bad_offsets_are_named, 0, 6);
    add_shared_test(calls, offsets_are_checked_without_digits, 0, 3);
    tcase_add_test(calls, calls_with_and_without_labels_alternate);
    tcase_add_test(calls, wrong_label_arguments_are_refused);
    tcase_add_test(add_case(suite, "large label calls", "large"),
                   offsets_are_checked_at_every_seam);
}
