#include "gpu/clusterizer/sort.h"

namespace gpu::finder {
namespace {

constexpr uint32_t sort_threads = 256;

struct Sort {
    FinderRules rules;
    const PadLayout *layout;
    const tpcgpu_digit *digits;
    uint64_t count;
    SortBuffers<uint64_t> keys, indices;
    tpcgpu_digit *sorted;
    uint64_t *first_fault;
};

GPU_KERNEL(sort_threads, 1) void find_invalid(Sort sort)
{
    for (uint64_t i = global_index(); i < sort.count; i += global_size())
        if (!digit_is_valid(sort.digits[i], sort.layout, &sort.rules)) {
            atomic_min(sort.first_fault, i);
            return;
        }
}

GPU_KERNEL(sort_threads, 1) void make_keys(Sort sort)
{
    for (uint64_t i = global_index(); i < sort.count; i += global_size()) {
        sort.keys.current[i] = cell_key(sort.digits[i]);
        sort.indices.current[i] = i;
    }
}

/* The sort is stable, so the second of two equal keys is the later digit. */
GPU_KERNEL(sort_threads, 1) void reorder_and_find_duplicates(Sort sort)
{
    uint64_t fault = UINT64_MAX;
    for (uint64_t i = global_index(); i < sort.count; i += global_size()) {
        const uint64_t index = sort.indices.current[i];
        sort.sorted[i] = sort.digits[index];
        if (i > 0 && sort.keys.current[i] == sort.keys.current[i - 1])
            fault = min_u64(fault, index);
    }
    if (fault != UINT64_MAX) atomic_min(sort.first_fault, fault);
}

template <auto KERNEL>
tpcgpu_status run_check(const Device &device, const tpcgpu_clusterizer_job &job, const Sort &sort,
                        decltype(fail_invalid_digit) *fail)
{
    TRY(fill(device.stream, sort.first_fault, 0xFF, sizeof(uint64_t)));
    TRY(launch<KERNEL>(device.stream, striding_grid(device, sort.count, sort_threads), sort));
    uint64_t index = 0;
    TRY(copy_now(device, &index, sort.first_fault, sizeof index));
    if (index == UINT64_MAX) return TPCGPU_OK;
    tpcgpu_digit digit = {};
    TRY(copy_now(device, &digit, sort.digits + index, sizeof digit));
    return fail(&job, index, digit);
}

} // namespace

tpcgpu_status DigitSorter::reserve_copies(const Device &device, uint64_t count)
{
    TRY(keys_and_indices_.reserve(device, 4 * count));
    return sorted_.reserve(device, count);
}

tpcgpu_status DigitSorter::reserve_most(const Device &device, const tpcgpu_call_size &size,
                                        Workspace &workspace)
{
    TRY(fault_.reserve(device, 1));
    TRY(input_.reserve(device, size.input_memory, size.digits));
    TRY(reserve_copies(device, size.digits));
    return workspace.reserve(device, most_sort_bytes(size.digits));
}

tpcgpu_status DigitSorter::sort(const Device &device, const tpcgpu_clusterizer_job &job,
                                const Pass &pass, Workspace &workspace)
{
    const uint64_t count = job.digits->length;
    const tpcgpu_digit *digits = static_cast<const tpcgpu_digit *>(job.digits->data);
    Sort sort = {pass.rules, &pass.tiling->layout, digits, count, {}, {}, nullptr, nullptr};
    TRY(provide(device, fault_, 1, sort.first_fault));

    /* Naming a fault must not need the memory of a sort. */
    if (job.digits->memory == TPCGPU_MEMORY_DEVICE)
        TRY(run_check<find_invalid>(device, job, sort, fail_invalid_digit));
    else TRY(check_digits_on_host(&job));
    TRY(progress(device, 0.1));

    TRY(input_.stage(device, *job.digits));
    TRY(reserve_copies(device, count));
    uint64_t *arrays = keys_and_indices_.data();
    sort.digits = input_.data();
    sort.keys = {arrays, arrays + count};
    sort.indices = {arrays + 2 * count, arrays + 3 * count};
    sort.sorted = sorted_.data();
    TRY(launch<make_keys>(device.stream, striding_grid(device, count, sort_threads), sort));
    TRY(sort_pairs(device, workspace, sort.keys, sort.indices, count, CELL_KEY_BITS));
    TRY(run_check<reorder_and_find_duplicates>(device, job, sort, fail_duplicate_digit));
    order_ = sort.indices.current;
    services->log(device.context, TPCGPU_LOG_INFO, SORTED_NOTE);
    return TPCGPU_OK;
}

} // namespace gpu::finder
