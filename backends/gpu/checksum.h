/* zlib's CRC-32 of ranges of device memory. */
#ifndef TPCGPU_GPU_CHECKSUM_H
#define TPCGPU_GPU_CHECKSUM_H

#include "gpu/device.h"

namespace gpu {

constexpr uint32_t max_checksum_ranges = 256;

/* Both are multiples of 4, and so is the address that they refer to. A range may be empty. */
struct ByteRange {
    uint64_t offset, bytes;
};

/* These queue the work, and keep no state. `checksums` is on the device. Ranges on the host are
 * read before the call returns. */
tpcgpu_status checksum_host_ranges(const Device &device, Stream stream, const void *base,
                                   const ByteRange *ranges, uint32_t count, uint32_t *checksums);
tpcgpu_status checksum_device_ranges(const Device &device, Stream stream, const void *base,
                                     const ByteRange *ranges, uint32_t count, uint32_t *checksums);

} // namespace gpu

#endif
