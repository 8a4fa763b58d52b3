/* CUB, as gpu/algorithms.cpp calls it. */
#ifndef TPCGPU_CUDA_ALGORITHMS_IMPL_H
#define TPCGPU_CUDA_ALGORITHMS_IMPL_H

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace gpu {

template <class T>
Error vendor_exclusive_sum(void *workspace, size_t &bytes, const T *values, T *sums, uint64_t count,
                           Stream stream)
{
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, values, sums, count, stream);
}

template <class Key, class Value>
Error vendor_sort_pairs(void *workspace, size_t &bytes, SortBuffers<Key> &keys,
                        SortBuffers<Value> &values, uint64_t count, int key_bits, Stream stream)
{
    cub::DoubleBuffer<Key> k(keys.current, keys.spare);
    cub::DoubleBuffer<Value> v(values.current, values.spare);
    const Error error =
        cub::DeviceRadixSort::SortPairs(workspace, bytes, k, v, count, 0, key_bits, stream);
    keys = {k.Current(), k.Alternate()};
    values = {v.Current(), v.Alternate()};
    return error;
}

} // namespace gpu

#endif
