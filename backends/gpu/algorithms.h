/* Device-wide scan and sort. Each platform's algorithms_impl.h takes them from its vendor's
 * library. They queue their work in the device's stream, and grow `workspace` as they need. */
#ifndef TPCGPU_GPU_ALGORITHMS_H
#define TPCGPU_GPU_ALGORITHMS_H

#include "gpu/memory.h"

namespace gpu {

using Workspace = ScratchArray<uint8_t>;

/* The most that a workspace grows to for up to `count` items. CUB and rocPRIM keep a few words for
 * each block's share of a scan, and a histogram for that of a sort. Their own answers depend on the
 * device, and need not grow with the count. */
constexpr uint64_t most_scan_bytes(uint64_t count) { return count / 16 + (8 << 10); }
constexpr uint64_t most_sort_bytes(uint64_t count) { return 2 * count + (64 << 10); }

/* `sums` may be `values`. */
tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint32_t *values,
                            uint32_t *sums, uint64_t count);
tpcgpu_status exclusive_sum(const Device &device, Workspace &workspace, const uint64_t *values,
                            uint64_t *sums, uint64_t count);
/* In another of the device's streams. */
tpcgpu_status exclusive_sum(const Device &device, Stream stream, Workspace &workspace,
                            const uint64_t *values, uint64_t *sums, uint64_t count);

/* Two arrays of the same length. A sort reads `current`, overwrites both, and swaps them so that
 * `current` holds the result. */
template <class T>
struct SortBuffers {
    T *current, *spare;
};

/* Stable, by the keys' lowest `key_bits` bits, at least 1. */
tpcgpu_status sort_pairs(const Device &device, Workspace &workspace, SortBuffers<uint64_t> &keys,
                         SortBuffers<uint64_t> &values, uint64_t count, int key_bits);

} // namespace gpu

#endif
