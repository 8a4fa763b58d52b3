#include "common/clusterizer/labels/faults.h"

#include <inttypes.h>

#define FAIL_OFFSET(format, ...)                                                \
    FAIL(TPCGPU_ERROR_DATA, "label offset %" PRIu64 " is %" PRIu64 ", " format, \
         job->first_index + index, offset, __VA_ARGS__)

tpcgpu_status fail_label_offset(const tpcgpu_clusterizer_job *job, uint64_t index, uint64_t offset,
                                uint64_t previous)
{
    if (index == 0 && offset != 0) return FAIL_OFFSET("but the first must be %d", 0);
    if (index > 0 && offset < previous)
        return FAIL_OFFSET("which is less than the %" PRIu64 " before it", previous);
    return FAIL_OFFSET("but the last must be the number of labels, %" PRIu64,
                       job->digit_labels->length);
}

tpcgpu_status check_label_offsets_on_host(const tpcgpu_clusterizer_job *job)
{
    const uint64_t *offsets = job->digit_label_offsets->data;
    const uint64_t digits = job->digits->length, labels = job->digit_labels->length;
    for (uint64_t i = 0, previous = 0; i <= digits; previous = offsets[i++])
        if (!label_offset_is_valid(i, offsets[i], previous, digits, labels))
            return fail_label_offset(job, i, offsets[i], previous);
    return TPCGPU_OK;
}
