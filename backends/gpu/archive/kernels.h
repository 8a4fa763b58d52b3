/* What the archive's kernels share. */
#ifndef TPCGPU_GPU_ARCHIVE_KERNELS_H
#define TPCGPU_GPU_ARCHIVE_KERNELS_H

#include "gpu/checksum.h"
#include "gpu/wave.h"

namespace gpu::archive {

constexpr uint32_t block_threads = 256;

/* A thread takes a stream. There are few, so small blocks spread them over the device. */
constexpr uint32_t stream_threads = 64;

/* Neighbouring streams' notes and words are interleaved, in pieces of 8 bytes. */
constexpr uint32_t piece_words = 4, piece_stride = 32;

inline Grid stream_grid(uint64_t streams)
{
    return {divide_up(streams, stream_threads), stream_threads};
}

/* `bytes` is the archive from `offset` on. */
inline tpcgpu_status checksum_chunks(const Device &device, const uint8_t *bytes, uint64_t offset,
                                     const tpcgpu_chunk *chunks, uint32_t count,
                                     uint32_t *checksums)
{
    ByteRange ranges[TPCGPU_MAX_SECTORS];
    for (uint32_t i = 0; i < count; i++) ranges[i] = {chunks[i].offset - offset, chunks[i].bytes};
    return checksum_ranges(device, bytes, ranges, count, checksums);
}

} // namespace gpu::archive

#endif
