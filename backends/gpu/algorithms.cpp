#include "gpu/algorithms.h"

#include "algorithms_impl.h"

namespace gpu {
namespace {

/* The vendor's library is called twice: without a workspace, it only says how much it needs. */
template <class Call>
tpcgpu_status with_workspace(const Device &device, Workspace &workspace, const char *what,
                             Call call)
{
    size_t bytes = 0;
    TRY(check(call(nullptr, bytes), what));
    TRY(workspace.reserve(device, max_u64(bytes, 1)));
    return check(call(workspace.data(), bytes), what);
}

template <class T>
tpcgpu_status scan(const Device &device, Stream stream, Workspace &workspace, const T *values,
                   T *sums, uint64_t count)
{
    if (count == 0) return TPCGPU_OK;
    return with_workspace(device, workspace, "a scan", [&](void *data, size_t &bytes) {
        return vendor_exclusive_sum(data, bytes, values, sums, count, stream);
    });
}

} // namespace

tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint32_t *values,
                            uint32_t *sums, uint64_t count)
{
    return scan(device, device.stream, workspace, values, sums, count);
}

tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint64_t *values,
                            uint64_t *sums, uint64_t count)
{
    return scan(device, device.stream, workspace, values, sums, count);
}

tpcgpu_status exclusive_sum(const Device &device, Stream stream, Workspace &workspace,
                            const uint64_t *values, uint64_t *sums, uint64_t count)
{
    return scan(device, stream, workspace, values, sums, count);
}

tpcgpu_status sort_pairs(const Device &device, Workspace &workspace, SortBuffers<uint64_t> &keys,
                         SortBuffers<uint64_t> &values, uint64_t count, int key_bits)
{
    if (count == 0) return TPCGPU_OK;
    return with_workspace(device, workspace, "a sort", [&](void *data, size_t &bytes) {
        return vendor_sort_pairs(data, bytes, keys, values, count, key_bits, device.stream);
    });
}

} // namespace gpu
