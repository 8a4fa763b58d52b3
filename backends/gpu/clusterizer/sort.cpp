#include "gpu/clusterizer/sort.h"

namespace gpu::finder {
namespace {

constexpr uint32_t threads = 256;

struct Sort {
    FinderRules rules;
    const PadLayout *layout;
    const tpcgpu_digit *digits;
    uint64_t count;
    SortBuffers<uint64_t> keys, indices;
    tpcgpu_digit *sorted;
    uint64_t *first_fault;
};

GPU_KERNEL(threads, 1) void check_and_make_keys(Sort sort)
{
    uint64_t fault = UINT64_MAX;
    for (uint64_t i = global_index(); i < sort.count; i += global_size()) {
        const tpcgpu_digit digit = sort.digits[i];
        if (!digit_is_valid(digit, sort.layout, &sort.rules)) fault = min_u64(fault, i);
        sort.keys.current[i] = cell_key(digit);
        sort.indices.current[i] = i;
    }
    if (fault != UINT64_MAX) atomic_min(sort.first_fault, fault);
}

/* The sort is stable, so the second of two equal keys is the later digit. */
GPU_KERNEL(threads, 1) void reorder_and_find_duplicates(Sort sort)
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

tpcgpu_status read_now(const Device &device, void *to, const void *from, uint64_t bytes)
{
    TRY(copy(device.stream, to, from, bytes));
    return synchronize(device.stream);
}

template <auto KERNEL>
tpcgpu_status run_check(const Device &device, const tpcgpu_clusterizer_job &job, const Sort &sort,
                        decltype(fail_invalid_digit) *fail)
{
    TRY(fill(device.stream, sort.first_fault, 0xFF, sizeof(uint64_t)));
    TRY(launch<KERNEL>(device.stream, striding_grid(device, sort.count, threads), sort));
    uint64_t index = 0;
    TRY(read_now(device, &index, sort.first_fault, sizeof index));
    if (index == UINT64_MAX) return TPCGPU_OK;
    tpcgpu_digit digit = {};
    TRY(read_now(device, &digit, sort.digits + index, sizeof digit));
    return fail(&job, index, digit);
}

} // namespace

tpcgpu_status DigitSorter::sort(const Device &device, const tpcgpu_clusterizer_job &job,
                                const Pass &pass, Workspace &workspace)
{
    const uint64_t count = job.digits->length;
    TRY(input_.stage(device, *job.digits));
    TRY(keys_and_indices_.reserve(device, 4 * count));
    TRY(sorted_.reserve(device, count));
    TRY(fault_.reserve(device, 1));
    uint64_t *arrays = keys_and_indices_.data();
    Sort sort = {pass.rules,
                 &pass.tiling->layout,
                 input_.data(),
                 count,
                 {arrays, arrays + count},
                 {arrays + 2 * count, arrays + 3 * count},
                 sorted_.data(),
                 fault_.data()};
    TRY(run_check<check_and_make_keys>(device, job, sort, fail_invalid_digit));
    TRY(sort_pairs(device, workspace, sort.keys, sort.indices, count, CELL_KEY_BITS));
    services->log(device.context, TPCGPU_LOG_INFO, SORTED_NOTE);
    return run_check<reorder_and_find_duplicates>(device, job, sort, fail_duplicate_digit);
}

} // namespace gpu::finder
