#include "gpu/algorithms.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpu {
namespace {

/* The vendors' libraries need a workspace, whose allocation may fail. */
tpcgpu_status enqueue(const Device &device, Workspace &workspace, uint64_t count,
                      const std::function<void()> &work)
{
    if (count == 0) return TPCGPU_OK;
    TRY(workspace.reserve(device, 1));
    return check(emulator::enqueue(device.stream, work), "an algorithm");
}

} // namespace

tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint32_t *values,
                            uint32_t *sums, uint64_t count)
{
    return enqueue(device, workspace, count,
                   [=] { std::exclusive_scan(values, values + count, sums, uint32_t(0)); });
}

tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint64_t *values,
                            uint64_t *sums, uint64_t count)
{
    return enqueue(device, workspace, count,
                   [=] { std::exclusive_scan(values, values + count, sums, uint64_t(0)); });
}

tpcgpu_status sort_pairs(const Device &device, Workspace &workspace, SortBuffers<uint64_t> &keys,
                         SortBuffers<uint64_t> &values, uint64_t count, int key_bits)
{
    const uint64_t mask = key_bits < 64 ? (uint64_t(1) << key_bits) - 1 : UINT64_MAX;
    std::swap(keys.current, keys.spare);
    std::swap(values.current, values.spare);
    return enqueue(device, workspace, count, [=] {
        std::vector<uint64_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](uint64_t a, uint64_t b) {
            return (keys.spare[a] & mask) < (keys.spare[b] & mask);
        });
        for (const SortBuffers<uint64_t> &buffers : {keys, values}) {
            for (uint64_t i = 0; i < count; i++) buffers.current[i] = buffers.spare[order[i]];
            memset(buffers.spare, 0xA5, count * sizeof(uint64_t));
        }
    });
}

} // namespace gpu
