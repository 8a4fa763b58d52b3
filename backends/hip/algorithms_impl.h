/* rocPRIM, as gpu/algorithms.cpp calls it. */
#ifndef TPCGPU_HIP_ALGORITHMS_IMPL_H
#define TPCGPU_HIP_ALGORITHMS_IMPL_H

#include <iostream> /* older versions of rocPRIM use it without including it */
#include <rocprim/rocprim.hpp>

namespace gpu {

template <class T>
Error vendor_exclusive_sum(void *workspace, size_t &bytes, const T *values, T *sums, uint64_t count,
                           Stream stream)
{
    return rocprim::exclusive_scan(workspace, bytes, values, sums, T(0), count, rocprim::plus<T>(),
                                   stream);
}

template <class Key, class Value>
Error vendor_sort_pairs(void *workspace, size_t &bytes, SortBuffers<Key> &keys,
                        SortBuffers<Value> &values, uint64_t count, int key_bits, Stream stream)
{
    rocprim::double_buffer<Key> k(keys.current, keys.spare);
    rocprim::double_buffer<Value> v(values.current, values.spare);
    const Error error =
        rocprim::radix_sort_pairs(workspace, bytes, k, v, count, 0, key_bits, stream);
    keys = {k.current(), k.alternate()};
    values = {v.current(), v.alternate()};
    return error;
}

} // namespace gpu

#endif
