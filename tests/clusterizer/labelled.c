#include "clusterizer/labelled.h"

#include "clusterizer/oracle.h"

void ask_for_labels(Finder *finder)
{
    finder->output.labels = new_buffer(finder->context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_DEVICE);
    finder->output.label_offsets =
        new_buffer(finder->context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_DEVICE);
}

Finder open_labelling_finder(const tpcgpu_geometry *geometry)
{
    Finder finder = open_finder(test_context, geometry, NULL);
    ask_for_labels(&finder);
    return finder;
}

void free_labelled(Finder *finder, Digits *digits, Lists *labels)
{
    close_finder(finder);
    free(digits->at);
    free_lists(labels);
}

tpcgpu_digits labelled_input(const Finder *finder, Digits digits, const Lists *labels)
{
    tpcgpu_context *context = finder->context;
    const tpcgpu_memory memory = finder->input_memory;
    return (tpcgpu_digits){
        .struct_size = sizeof(tpcgpu_digits),
        .digits = filled_buffer(context, TPCGPU_RECORD_DIGIT, memory, digits.at, digits.count),
        .labels =
            filled_buffer(context, TPCGPU_RECORD_U64, memory, labels->labels, labels->label_count),
        .label_offsets = filled_buffer(context, TPCGPU_RECORD_U64, memory, labels->offsets,
                                       labels->list_count + 1)};
}

void destroy_input(const tpcgpu_digits *input)
{
    ASSERT_OK(tpcgpu_buffer_destroy(input->digits));
    ASSERT_OK(tpcgpu_buffer_destroy(input->labels));
    ASSERT_OK(tpcgpu_buffer_destroy(input->label_offsets));
}

tpcgpu_status run_labelled(Finder *finder, Digits digits, const Lists *labels)
{
    const tpcgpu_digits input = labelled_input(finder, digits, labels);
    const tpcgpu_status status = tpcgpu_clusterizer_run(finder->handle, &input, &finder->output);
    destroy_input(&input);
    return status;
}

Lists labels_of(const tpcgpu_clusters *output)
{
    Lists lists = {.list_count = buffer_info(output->clusters).length};
    ck_assert_uint_eq(buffer_info(output->label_offsets).length, lists.list_count + 1);
    lists.labels = buffer_records(output->labels, &lists.label_count);
    lists.offsets = buffer_records(output->label_offsets, NULL);
    ck_assert_uint_eq(lists.offsets[lists.list_count], lists.label_count);
    return lists;
}

void assert_labels_match_oracle(Finder *finder, Digits digits, const Lists *labels,
                                const float *gain)
{
    ASSERT_OK(run_labelled(finder, digits, labels));
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry};
    ASSERT_OK(tpcgpu_detector_describe(finder->detector, &geometry));
    Lists lists = new_lists();
    const OracleResult expected = oracle_labelled_clusters(finder->handle, &geometry, gain,
                                                           digits.at, digits.count, labels, &lists);
    assert_holds(finder->output.counts, expected.counts,
                 (uint64_t)geometry.sectors * geometry.rows);
    assert_holds(finder->output.clusters, expected.clusters, expected.count);
    assert_holds(finder->output.label_offsets, lists.offsets, lists.list_count + 1);
    assert_holds(finder->output.labels, lists.labels, lists.label_count);
    free(expected.clusters);
    free(expected.counts);
    free_lists(&lists);
}

/* A copy of the digits in which each has its index for a charge, which is exact below 2^24. */
static Digits numbered(Digits digits)
{
    Digits copy = {allocate_zeroed(digits.count, sizeof *digits.at), digits.count, digits.count};
    for (uint64_t i = 0; i < digits.count; i++) {
        copy.at[i] = digits.at[i];
        copy.at[i].charge = (float)i;
    }
    return copy;
}

/* Replaces the digits by a numbered copy, with their charges and lists. */
static void rearrange(Digits *digits, Lists *labels, Digits order)
{
    Lists moved = new_lists();
    for (uint64_t i = 0; i < order.count; i++) {
        const uint64_t index = (uint64_t)order.at[i].charge;
        order.at[i].charge = digits->at[index].charge;
        add_list(&moved, labels, index);
    }
    free(digits->at);
    free_lists(labels);
    *digits = order;
    *labels = moved;
}

void put_labelled_in_order(Digits *digits, Lists *labels)
{
    Digits order = numbered(*digits);
    put_in_order(&order);
    rearrange(digits, labels, order);
}

void shuffle_labelled(Digits *digits, Lists *labels, Random *random)
{
    Digits order = numbered(*digits);
    shuffle_digits(&order, random);
    rearrange(digits, labels, order);
}
