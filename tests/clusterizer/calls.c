/* Kinds of memory, the caller's own buffers, and one handle over many frames. */
#include <fenv.h>

#include "clusterizer/fixture.h"

START_TEST(wrapped_memory_of_every_kind_and_alignment)
{
    const tpcgpu_memory memory = _i % 3;
    const size_t offset = 4 * (size_t)(_i % 4);
    Digits digits = noise_digits(1, 60);
    Finder finder = open_finder(test_context, &SMALL_TPC, NULL);
    const uint64_t count = assert_matches_oracle(&finder, digits, NULL);

    tpcgpu_buffer *digit_bytes = new_buffer(test_context, TPCGPU_RECORD_BYTE, memory);
    tpcgpu_buffer *cluster_bytes = new_buffer(test_context, TPCGPU_RECORD_BYTE, memory);
    ASSERT_OK(tpcgpu_buffer_resize(digit_bytes, offset + digits.count * sizeof(tpcgpu_digit)));
    ASSERT_OK(tpcgpu_buffer_resize(cluster_bytes, offset + count * sizeof(tpcgpu_cluster)));
    const tpcgpu_digits input = {
        .struct_size = sizeof input,
        .digits = wrap_inside(digit_bytes, offset, TPCGPU_RECORD_DIGIT, digits.count)};
    ASSERT_OK(tpcgpu_buffer_write(input.digits, digits.at, digits.count));
    tpcgpu_clusters output = {
        .struct_size = sizeof output,
        .clusters = wrap_inside(cluster_bytes, offset, TPCGPU_RECORD_CLUSTER, count - 1),
        .counts = new_buffer(test_context, TPCGPU_RECORD_U32, memory)};
    ASSERT_FAILS(tpcgpu_clusterizer_run(finder.handle, &input, &output), TPCGPU_ERROR_CAPACITY,
                 "are needed");
    ck_assert_uint_eq(buffer_info(output.clusters).needed, count);

    tpcgpu_buffer_destroy(output.clusters);
    output.clusters = wrap_inside(cluster_bytes, offset, TPCGPU_RECORD_CLUSTER, count);
    ASSERT_OK(tpcgpu_clusterizer_run(finder.handle, &input, &output));
    assert_same_bytes(output.clusters, finder.output.clusters);
    assert_same_bytes(output.counts, finder.output.counts);

    tpcgpu_buffer *const buffers[] = {digit_bytes, cluster_bytes, input.digits, output.clusters,
                                      output.counts};
    for (size_t i = 0; i < COUNT(buffers); i++) tpcgpu_buffer_destroy(buffers[i]);
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(frames_leave_no_trace)
{
    Digits large = noise_digits(2, 1000), small = noise_digits(3, 30);
    Finder finder = open_finder(test_context, NULL, NULL);
    assert_matches_oracle(&finder, large, NULL);
    assert_matches_oracle(&finder, small, NULL);
    large.at[large.count / 2].row = 200;
    ASSERT_FAILS(run_finder(&finder, large), TPCGPU_ERROR_DATA, "row");
    const uint64_t before = bytes_held(test_context);
    assert_matches_oracle(&finder, small, NULL);
    ck_assert_uint_eq(assert_matches_oracle(&finder, (Digits){0}, NULL), 0);
    ck_assert_uint_eq(bytes_held(test_context), before);
    close_finder(&finder);
    free(large.at);
    free(small.at);
}
END_TEST

START_TEST(threads_and_rounding_modes_do_not_matter)
{
    static const uint32_t THREADS[] = {1, 2, 17};
    Digits digits = noise_digits(5, 300);
    Finder reference = open_finder(reference_context, NULL, NULL);
    ASSERT_OK(run_finder(&reference, digits));
    fesetround(FE_UPWARD);
    tpcgpu_context *context = open_context(test_backend, THREADS[_i]);
    Finder finder = open_finder(context, NULL, NULL);
    const tpcgpu_status status = run_finder(&finder, digits);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    ASSERT_OK(status);
    ck_assert_int_eq(mode, FE_UPWARD);
    assert_same_bytes(finder.output.clusters, reference.output.clusters);
    tpcgpu_context_destroy(context);
    close_finder(&finder);
    close_finder(&reference);
    free(digits.at);
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "calls", "");
    add_shared_test(calls, wrapped_memory_of_every_kind_and_alignment, 0, 12);
    tcase_add_test(calls, frames_leave_no_trace);
    add_shared_test(calls, threads_and_rounding_modes_do_not_matter, 0, 3);
}
