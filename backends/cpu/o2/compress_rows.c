/* The compressor's work on rows: check the words, drop clusters, and count those that are left. */
#include "cpu/o2/compression.h"

void o2_clear_rows(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const uint32_t *starts = call->input.row_starts + task * O2_TASK_ROWS;
    const size_t count = starts[O2_TASK_ROWS] - starts[0];
    memset(call->is_taken + starts[0], 0, count);
}

static void drop_clusters(const O2Compression *call, uint32_t first, uint32_t end)
{
    const ClusterInput input = call->input;
    const uint8_t *is_unwanted = call->is_unwanted;
    uint8_t *is_taken = call->is_taken;
    for (size_t i = first; i < end; i++) {
        const uint32_t word = input.words[i];
        is_taken[i] |=
            is_dropped_cluster(&input.rejection, word, is_unwanted[word & TPCGPU_ATTACH_OWNER]);
    }
}

void o2_count_rows(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    O2Compression *call = argument;
    for (uint64_t row = task * O2_TASK_ROWS; row < (task + 1) * O2_TASK_ROWS; row++) {
        const uint32_t first = call->input.row_starts[row], end = call->input.row_starts[row + 1];
        if (call->input.words) {
            if (report_fault(&call->shop->fault, check_owners(&call->input, first, end))) return;
            if (call->input.rejection.strategy) drop_clusters(call, first, end);
        }
        uint32_t taken = 0;
        for (size_t i = first; i < end; i++) taken += call->is_taken[i];
        call->unattached[row] = end - first - taken;
    }
}
