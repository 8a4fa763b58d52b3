/* zlib's CRC-32 of ranges of device memory. */
#ifndef TPCGPU_GPU_CHECKSUM_H
#define TPCGPU_GPU_CHECKSUM_H

#include "gpu/device.h"

namespace gpu {

/* Both are multiples of 4, and so is the address that they refer to. A range may be empty. */
struct ByteRange {
    uint64_t offset, bytes;
};

/* Queues the work, and keeps no state. `checksums` is on the device. `ranges` is on the host, and
 * is read before the call returns. */
tpcgpu_status checksum_ranges(const Device &device, const void *base, const ByteRange *ranges,
                              uint32_t count, uint32_t *checksums);

} // namespace gpu

#endif
