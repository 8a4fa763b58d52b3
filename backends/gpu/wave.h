/* Collective operations built on the platform layer, for waves of any size. Every thread of the
 * wave, or of the block, must make the call; blocks are whole waves. */
#ifndef TPCGPU_GPU_WAVE_H
#define TPCGPU_GPU_WAVE_H

#include "gpu/platform.h"

namespace gpu {

GPU_DEVICE uint32_t lane_index() { return thread_index() % wave_size; }
GPU_DEVICE uint32_t wave_index() { return thread_index() / wave_size; }
GPU_DEVICE uint64_t global_index()
{
    return uint64_t(block_index()) * block_size() + thread_index();
}
GPU_DEVICE uint64_t global_size() { return uint64_t(block_count()) * block_size(); }

/* The first index in [low, high) that is not `before`, or `high`. */
template <class Index, class Predicate>
GPU_DEVICE Index first_not(Index low, Index high, Predicate before)
{
    while (low < high) {
        const Index middle = low + (high - low) / 2;
        if (before(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* The last index in [begin, end) for which `holds`, or begin - 1; it holds up to some index. */
template <class Condition>
GPU_DEVICE int32_t last_that(uint32_t begin, uint32_t end, Condition holds)
{
    return int32_t(first_not(begin, end, holds)) - 1;
}

/* How many lanes of `mask` come before this one. */
GPU_DEVICE uint32_t lanes_before(WaveMask mask)
{
    return count_bits(mask & ((WaveMask(1) << lane_index()) - 1));
}

template <class T>
GPU_DEVICE T wave_inclusive_sum(T value)
{
    UNROLL
    for (uint32_t distance = 1; distance < wave_size; distance *= 2) {
        const T lower = shuffle_up(value, distance);
        if (lane_index() >= distance) value += lower;
    }
    return value;
}

template <class T>
GPU_DEVICE T wave_sum(T value)
{
    return shuffle(wave_inclusive_sum(value), wave_size - 1);
}

GPU_DEVICE uint32_t wave_max(uint32_t value)
{
    for (uint32_t distance = wave_size / 2; distance; distance /= 2)
        value = max_u32(value, shuffle_down(value, distance));
    return shuffle(value, 0);
}

/* A maximum over the grid, which few waves need to touch. */
GPU_DEVICE void raise_maximum(uint32_t *maximum, uint32_t value)
{
    value = wave_max(value);
    if (lane_index() == 0 && value > *maximum) atomic_max(maximum, value);
}

/* A sum over the threads of a block, in shared memory. A second use needs a barrier in between. */
template <class T, uint32_t THREADS>
struct BlockSum {
    static_assert(THREADS % max_wave_size == 0 && THREADS <= min_wave_size * min_wave_size);
    T wave_totals[THREADS / min_wave_size];

    /* The sum over all lower threads. */
    GPU_DEVICE T exclusive(T value, T *total)
    {
        const T within_wave = wave_inclusive_sum(value);
        if (lane_index() == wave_size - 1) wave_totals[wave_index()] = within_wave;
        barrier();
        const T own = lane_index() < THREADS / wave_size ? wave_totals[lane_index()] : T(0);
        const T through_wave = wave_inclusive_sum(own);
        *total = shuffle(through_wave, wave_size - 1);
        return shuffle(T(through_wave - own), wave_index()) + within_wave - value;
    }
};

} // namespace gpu

#endif
