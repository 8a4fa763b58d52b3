/* A bitmap in shared memory that can say how many bits are set before any one. */
#ifndef TPCGPU_GPU_CLUSTERIZER_RANKED_BITS_H
#define TPCGPU_GPU_CLUSTERIZER_RANKED_BITS_H

#include "common/clusterizer/peaks.h"
#include "gpu/wave.h"

namespace gpu::finder {

/* Fewer than 2^16 may be set. Ranks are known up to the end of the bits in use, inclusive. */
template <uint32_t BITS>
struct RankedBits {
    static constexpr uint32_t quads = BITS / 128 + 1;
    alignas(16) uint32_t words[4 * quads];
    alignas(8) uint16_t through[4 * quads]; /* the bits set up to the end of each word */

    GPU_DEVICE void clear(uint32_t bits_in_use, uint32_t thread, uint32_t threads)
    {
        ROLLED
        for (uint32_t quad = thread; quad <= bits_in_use / 128; quad += threads)
            reinterpret_cast<Words4 *>(words)[quad] = {};
    }

    GPU_DEVICE void set_one(uint32_t bit) { atomic_or(&words[bit / 32], 1u << bit % 32); }
    GPU_DEVICE void set_several(uint32_t first, uint32_t bits)
    {
        const uint64_t shifted = uint64_t(bits) << first % 32;
        atomic_or(&words[first / 32], uint32_t(shifted));
        if (shifted >> 32) atomic_or(&words[first / 32 + 1], uint32_t(shifted >> 32));
    }

    GPU_DEVICE bool has(uint32_t bit) const { return words[bit / 32] >> bit % 32 & 1; }

    GPU_DEVICE uint32_t rank_of(uint32_t bit) const
    {
        return through[bit / 32] - count_bits(words[bit / 32] >> bit % 32);
    }

    /* By THREADS threads, which each count a run of quads: an odd number, for the banks.
     * `sum_below` gives the sum of its argument over all lower threads. */
    template <uint32_t THREADS, class Sum>
    GPU_DEVICE void rank(uint32_t bits_in_use, uint32_t thread, Sum sum_below)
    {
        constexpr uint32_t longest_run = ((quads - 1) / THREADS + 1) | 1;
        const uint32_t last = bits_in_use / 128, run = (last / THREADS + 1) | 1;
        const uint32_t first = thread * run;
        const uint32_t own = first <= last ? min_u32(run, last + 1 - first) : 0;
        uint32_t pairs[longest_run][2] = {}, sum = 0;
        UNROLL
        for (uint32_t i = 0; i < longest_run; i++) {
            if (i >= own) continue;
            const Words4 quad = reinterpret_cast<const Words4 *>(words)[first + i];
            UNROLL
            for (uint32_t word = 0; word < 4; word++) {
                sum += count_bits(quad.word[word]);
                pairs[i][word / 2] += sum << word % 2 * 16;
            }
        }
        const uint32_t below = sum_below(sum) * 0x10001;
        UNROLL
        for (uint32_t i = 0; i < longest_run; i++)
            if (i < own)
                reinterpret_cast<Words2 *>(through)[first + i] = {
                    {pairs[i][0] + below, pairs[i][1] + below}};
    }

    GPU_DEVICE void rank_by_wave(uint32_t bits_in_use)
    {
        rank<wave_size>(bits_in_use, lane_index(),
                        [](uint32_t own) { return wave_inclusive_sum(own) - own; });
        wave_barrier();
    }
};

} // namespace gpu::finder

#endif
