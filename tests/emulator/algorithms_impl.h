/* The standard library in place of a vendor's, as gpu/algorithms.cpp calls it. It asks for the
 * largest workspace that a vendor may, which puts the processors' bounds to the test. */
#ifndef TPCGPU_EMULATOR_ALGORITHMS_IMPL_H
#define TPCGPU_EMULATOR_ALGORITHMS_IMPL_H

#include <algorithm>
#include <numeric>
#include <vector>

namespace gpu {

template <class T>
Error vendor_exclusive_sum(void *workspace, size_t &bytes, const T *values, T *sums, uint64_t count,
                           Stream stream)
{
    bytes = most_scan_bytes(count);
    if (!workspace) return emulator::Success;
    return emulator::enqueue(stream,
                             [=] { std::exclusive_scan(values, values + count, sums, T(0)); });
}

template <class T>
void gather_from_spare(const SortBuffers<T> &buffers, const std::vector<uint64_t> &order)
{
    for (size_t i = 0; i < order.size(); i++) buffers.current[i] = buffers.spare[order[i]];
    memset(buffers.spare, 0xA5, order.size() * sizeof(T));
}

template <class Key, class Value>
Error vendor_sort_pairs(void *workspace, size_t &bytes, SortBuffers<Key> &keys,
                        SortBuffers<Value> &values, uint64_t count, int key_bits, Stream stream)
{
    bytes = most_sort_bytes(count);
    if (!workspace) return emulator::Success;
    if (key_bits < 1 || size_t(key_bits) > 8 * sizeof(Key)) return emulator::ErrorInvalidValue;
    const uint64_t mask = UINT64_MAX >> (64 - key_bits);
    std::swap(keys.current, keys.spare);
    std::swap(values.current, values.spare);
    return emulator::enqueue(stream, [=] {
        std::vector<uint64_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](uint64_t a, uint64_t b) {
            return (keys.spare[a] & mask) < (keys.spare[b] & mask);
        });
        gather_from_spare(keys, order);
        gather_from_spare(values, order);
    });
}

} // namespace gpu

#endif
