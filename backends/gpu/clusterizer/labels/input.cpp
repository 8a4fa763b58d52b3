#include "gpu/clusterizer/labels/input.h"

#include "common/clusterizer/labels/faults.h"
#include "gpu/clusterizer/labels/search.h"

namespace gpu::labels {
namespace {

constexpr uint32_t input_threads = 256;

struct Check {
    const uint64_t *offsets;
    uint64_t digits, labels;
    uint64_t *first_fault;
};

GPU_KERNEL(input_threads, 1) void find_invalid_offset(Check check)
{
    for (uint64_t i = global_index(); i <= check.digits; i += global_size())
        if (!label_offset_is_valid(i, check.offsets[i], i ? check.offsets[i - 1] : 0, check.digits,
                                   check.labels)) {
            atomic_min(check.first_fault, i);
            return;
        }
}

struct Reorder {
    Source from;
    const uint64_t *order;
    uint64_t digits;
    uint64_t *offsets, *labels;
};

GPU_KERNEL(input_threads, 1) void reorder_lengths(Reorder reorder)
{
    const uint64_t *from = reorder.from.offsets;
    for (uint64_t i = global_index(); i <= reorder.digits; i += global_size())
        reorder.offsets[i] =
            i < reorder.digits ? from[reorder.order[i] + 1] - from[reorder.order[i]] : 0;
}

GPU_KERNEL(input_threads, 1) void reorder_labels(Reorder reorder)
{
    for (uint64_t i = global_index(); i < reorder.from.frame_labels; i += global_size()) {
        const uint64_t digit = list_holding(reorder.offsets, reorder.digits, i);
        const uint64_t first = reorder.from.offsets[reorder.order[digit]];
        reorder.labels[i] = reorder.from.labels[first + (i - reorder.offsets[digit])];
    }
}

tpcgpu_array part_of(tpcgpu_array array, uint64_t first, uint64_t length)
{
    if (first > 0) array.data = static_cast<uint64_t *>(array.data) + first;
    array.length = length;
    return array;
}

} // namespace

tpcgpu_status Input::reserve_most(const Device &device, const tpcgpu_call_size &size,
                                  Workspace &workspace)
{
    TRY(staged_offsets_.reserve(device, size.input_memory, size.digits + 1));
    TRY(staged_labels_.reserve(device, size.input_memory, size.labels));
    TRY(fault_.reserve(device, 1));
    TRY(reordered_offsets_.reserve(device, size.digits + 1));
    TRY(reordered_labels_.reserve(device, size.labels));
    return workspace.reserve(device, most_scan_bytes(size.digits + 1));
}

void Input::take(const tpcgpu_clusterizer_job &job)
{
    labels_ = *job.digit_labels;
    offsets_ = *job.digit_label_offsets;
    are_labels_staged_ = false;
}

tpcgpu_status Input::stage(const Device &device, uint64_t first_digit, uint64_t digits,
                           Source &source)
{
    source.begins_frame = first_digit == 0;
    source.ends_frame = first_digit + digits + 1 == offsets_.length;
    source.first_label = 0;
    source.end_label = source.frame_labels = labels_.length;
    const bool is_part =
        offsets_.memory != TPCGPU_MEMORY_DEVICE && !(source.begins_frame && source.ends_frame);
    if (is_part) {
        /* If these two are faulty, the kernels find an offset outside the range. */
        const uint64_t *offsets = static_cast<const uint64_t *>(offsets_.data) + first_digit;
        source.end_label = min_u64(offsets[digits], labels_.length);
        source.first_label = min_u64(offsets[0], source.end_label);
    }
    TRY(staged_offsets_.stage(device, part_of(offsets_, first_digit, digits + 1)));
    if (is_part || !are_labels_staged_)
        TRY(staged_labels_.stage(
            device, part_of(labels_, source.first_label, source.end_label - source.first_label)));
    are_labels_staged_ = !is_part;
    source.offsets = staged_offsets_.data();
    source.labels = staged_labels_.data();
    return TPCGPU_OK;
}

tpcgpu_status Input::check(const Device &device, const tpcgpu_clusterizer_job &job)
{
    const tpcgpu_array &offsets = *job.digit_label_offsets;
    if (offsets.memory != TPCGPU_MEMORY_DEVICE) return check_label_offsets_on_host(&job);
    TRY(fault_.reserve(device, 1));
    const Check check = {static_cast<const uint64_t *>(offsets.data), job.digits->length,
                         job.digit_labels->length, fault_.data()};
    TRY(fill(device.stream, check.first_fault, 0xFF, sizeof(uint64_t)));
    TRY(launch<find_invalid_offset>(device.stream,
                                    striding_grid(device, offsets.length, input_threads), check));
    uint64_t index = 0, offset = 0, previous = 0;
    TRY(copy_now(device, &index, check.first_fault, sizeof index));
    if (index == UINT64_MAX) return TPCGPU_OK;
    TRY(copy_now(device, &offset, check.offsets + index, sizeof offset));
    if (index > 0) TRY(copy_now(device, &previous, check.offsets + index - 1, sizeof previous));
    return fail_label_offset(&job, index, offset, previous);
}

tpcgpu_status Input::reorder(const Device &device, const tpcgpu_clusterizer_job &job,
                             const uint64_t *order, Workspace &workspace)
{
    TRY(check(device, job));
    TRY(reordered_offsets_.reserve(device, offsets_.length));
    TRY(reordered_labels_.reserve(device, labels_.length));
    Reorder reorder = {
        {}, order, job.digits->length, reordered_offsets_.data(), reordered_labels_.data()};
    TRY(stage(device, 0, reorder.digits, reorder.from));
    TRY(launch<reorder_lengths>(device.stream,
                                striding_grid(device, offsets_.length, input_threads), reorder));
    TRY(exclusive_sum(device, workspace, reorder.offsets, reorder.offsets, offsets_.length));
    TRY(launch<reorder_labels>(device.stream, striding_grid(device, labels_.length, input_threads),
                               reorder));
    offsets_.data = reorder.offsets;
    labels_.data = reorder.labels;
    offsets_.memory = labels_.memory = TPCGPU_MEMORY_DEVICE;
    are_labels_staged_ = false;
    return TPCGPU_OK;
}

} // namespace gpu::labels
