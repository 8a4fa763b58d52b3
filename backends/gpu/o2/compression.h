/* One call of the compressor, as its kernels see it. */
#ifndef TPCGPU_GPU_O2_COMPRESSION_H
#define TPCGPU_GPU_O2_COMPRESSION_H

#include "common/o2/encoding.h"
#include "gpu/o2/kernels.h"
#include "gpu/o2/resources.h"

namespace gpu::o2 {

/* What kernels hand on to each other, and to the host. */
struct Tally {
    InputFault fault;
    uint32_t claimed;     /* candidates */
    uint32_t latest_time; /* of candidates and dropped clusters */
    bool may_write;       /* the input is good, and the output has room */
    tpcgpu_o2_header header;
    O2Columns columns;
};

struct RowTables {
    uint32_t starts[O2_ROWS + 1]; /* of the input's clusters */
    uint32_t unattached[O2_ROWS], unattached_starts[O2_ROWS + 1];
};

struct Compression {
    O2Settings settings;
    ClusterInput input;
    const uint32_t *counts;
    const O2Tables *tables;
    Tally *tally;
    RowTables *rows;
    uint32_t *taken; /* a bit per cluster: attached or dropped */

    uint8_t *is_unwanted; /* per track */
    O2Span *spans;        /* likewise */
    Queue queue;
    const uint64_t *order;
    /* Per track, and one more: the stored tracks (upper half) and clusters, then their sums. */
    uint64_t *stored;

    O2Point *points; /* per candidate, in the order in which tracks claimed them */
    O2Shape *shapes; /* likewise */

    uint8_t *flat;
    uint64_t flat_room;
};

GPU_DEVICE void take(const Compression &call, uint32_t cluster)
{
    atomic_or(&call.taken[cluster / 32], 1u << cluster % 32);
}

/* In compress_tracks.cpp, in the order of their use. */
tpcgpu_status gather_candidates(const Device &device, const Compression &call);
tpcgpu_status encode_tracks(const Device &device, const Compression &call);
tpcgpu_status write_tracks(const Device &device, const Compression &call);

/* In compress_rows.cpp. */
tpcgpu_status count_rows(const Device &device, const Compression &call);
tpcgpu_status write_rows(const Device &device, const Compression &call);

} // namespace gpu::o2

#endif
