/* The rules of handles, and of start and wait, with the cluster finder standing for all. */
#include "api/cases.h"

static const tpcgpu_digit DIGITS[] = {{7, 50, 1, 2, 3}, {90, 60, 1, 2, 3}};

typedef struct Call {
    tpcgpu_clusterizer *finder;
    tpcgpu_digits input;
    tpcgpu_clusters output;
} Call;

static Call prepare(tpcgpu_context *context)
{
    Call call = {.input = {.struct_size = sizeof call.input},
                 .output = {.struct_size = sizeof call.output}};
    ASSERT_OK(tpcgpu_clusterizer_create(context, NULL, &call.finder));
    call.input.digits =
        filled_buffer(context, TPCGPU_RECORD_DIGIT, TPCGPU_MEMORY_PINNED, DIGITS, COUNT(DIGITS));
    call.output.clusters = new_buffer(context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_PINNED);
    call.output.counts = new_buffer(context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_PINNED);
    return call;
}

static void finish(const Call *call)
{
    ASSERT_OK(tpcgpu_buffer_destroy(call->input.digits));
    ASSERT_OK(tpcgpu_buffer_destroy(call->output.clusters));
    ASSERT_OK(tpcgpu_buffer_destroy(call->output.counts));
    ASSERT_OK(tpcgpu_clusterizer_destroy(call->finder));
}

START_TEST(wrong_arguments_are_named)
{
    const Call call = prepare(test_context), foreign = prepare(reference_context);
    const tpcgpu_status error = TPCGPU_ERROR_ARGUMENT;
    ASSERT_FAILS(tpcgpu_clusterizer_run(NULL, &call.input, &call.output), error, "is NULL");
    ASSERT_FAILS(tpcgpu_clusterizer_run(call.finder, NULL, &call.output), error, "input is NULL");
    ASSERT_FAILS(tpcgpu_clusterizer_run((void *)test_context, &call.input, &call.output), error,
                 "not a tpcgpu_clusterizer");
    ASSERT_FAILS(tpcgpu_buffer_destroy((void *)call.finder), error, "not a tpcgpu_buffer");
    ASSERT_FAILS(tpcgpu_clusterizer_run(call.finder, &foreign.input, &call.output), error,
                 "another context");
    const tpcgpu_clusters swapped = {.struct_size = sizeof swapped,
                                     .clusters = call.output.counts,
                                     .counts = call.output.clusters};
    ASSERT_FAILS(tpcgpu_clusterizer_run(call.finder, &call.input, &swapped), error,
                 "must hold TPCGPU_RECORD_CLUSTER");

    tpcgpu_clusters in_place = call.output;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_PINNED,
                                 (tpcgpu_digit *)buffer_info(call.input.digits).data + 1, 0, 1,
                                 &in_place.clusters));
    ASSERT_FAILS(tpcgpu_clusterizer_run(call.finder, &call.input, &in_place), error,
                 "output->clusters overlaps input->digits");
    ASSERT_OK(tpcgpu_buffer_destroy(in_place.clusters));

    ASSERT_OK(tpcgpu_clusterizer_run(call.finder, &call.input, &call.output));
    ck_assert_uint_eq(buffer_info(call.output.clusters).length, 2);
    finish(&call);
    finish(&foreign);
}
END_TEST

START_TEST(a_started_call_holds_its_buffers)
{
    const Call first = prepare(test_context), second = prepare(test_context);
    const tpcgpu_status error = TPCGPU_ERROR_ARGUMENT;
    ASSERT_FAILS(tpcgpu_clusterizer_wait(first.finder), error, "not started");
    ASSERT_OK(tpcgpu_clusterizer_start(first.finder, &first.input, &first.output));
    ASSERT_FAILS(tpcgpu_clusterizer_start(first.finder, &second.input, &second.output), error,
                 "wait for it");
    ASSERT_FAILS(tpcgpu_clusterizer_set(first.finder, "peak_cut", 4), error, "wait for it");
    ASSERT_FAILS(tpcgpu_buffer_resize(first.input.digits, 1), error, "in use");
    ASSERT_FAILS(tpcgpu_clusterizer_start(second.finder, &second.input, &first.output), error,
                 "in use");

    ASSERT_OK(tpcgpu_clusterizer_start(second.finder, &first.input, &second.output));
    ASSERT_OK(tpcgpu_clusterizer_wait(second.finder));
    ASSERT_OK(tpcgpu_clusterizer_wait(first.finder));
    assert_same_bytes(first.output.clusters, second.output.clusters);
    finish(&first);
    finish(&second);
}
END_TEST

/* The sanitizers judge this one. */
START_TEST(handles_may_go_in_any_order)
{
    tpcgpu_context *context = open_context(test_backend, 2);
    Call call = prepare(context);
    ASSERT_OK(tpcgpu_context_destroy(context));
    ASSERT_OK(tpcgpu_clusterizer_start(call.finder, &call.input, &call.output));
    ASSERT_OK(tpcgpu_clusterizer_destroy(call.finder));
    ck_assert_uint_eq(buffer_info(call.output.clusters).length, 2);
    call.finder = NULL;
    finish(&call);
}
END_TEST

/* "auto" passes over back ends, and a started call fails as it is destroyed. */
START_TEST(a_success_keeps_the_latest_error)
{
    const Call call = prepare(test_context);
    ((tpcgpu_digit *)buffer_info(call.input.digits).data)->charge = -1;
    ASSERT_OK(tpcgpu_clusterizer_start(call.finder, &call.input, &call.output));
    ASSERT_FAILS(tpcgpu_clusterizer_wait(NULL), TPCGPU_ERROR_ARGUMENT, "is NULL");
    finish(&call);
    if (!strcmp(test_backend, "cpu")) {
        tpcgpu_context *context = open_context("auto", 1);
        ck_assert_ptr_nonnull(context);
        ASSERT_OK(tpcgpu_context_destroy(context));
    }
    ck_assert_str_eq(tpcgpu_last_error(), "the processor is NULL");
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "calls", "");
    tcase_add_test(calls, wrong_arguments_are_named);
    tcase_add_test(calls, a_started_call_holds_its_buffers);
    tcase_add_test(calls, handles_may_go_in_any_order);
    tcase_add_test(calls, a_success_keeps_the_latest_error);
}
