#include "cpu/clusterizer/labels/digit_labels.h"

#include <stdatomic.h>

#include "common/clusterizer/labels/faults.h"

enum { TASK_OFFSETS = 1 << 16 };

typedef struct OffsetCheck {
    const uint64_t *offsets;
    uint64_t digits, labels;
    atomic_bool has_fault;
} OffsetCheck;

static void check_task(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    OffsetCheck *check = argument;
    const uint64_t *offsets = check->offsets;
    const uint64_t begin = task * TASK_OFFSETS,
                   end = min_u64(begin + TASK_OFFSETS, check->digits + 1);
    bool are_valid = true;
    for (uint64_t i = begin, previous = begin ? offsets[begin - 1] : 0; i < end;
         previous = offsets[i++])
        are_valid &= label_offset_is_valid(i, offsets[i], previous, check->digits, check->labels);
    if (!are_valid) check->has_fault = true;
}

tpcgpu_status check_label_offsets(const tpcgpu_device *device, const tpcgpu_clusterizer_job *job,
                                  bool *are_valid)
{
    OffsetCheck check = {.offsets = job->digit_label_offsets->data,
                         .digits = job->digits->length,
                         .labels = job->digit_labels->length};
    pool_begin_stage(device->pool, 0, 0);
    TRY(pool_run(device->pool, 0, divide_up(check.digits + 1, TASK_OFFSETS), check_task, &check));
    *are_valid = !check.has_fault;
    return TPCGPU_OK;
}
