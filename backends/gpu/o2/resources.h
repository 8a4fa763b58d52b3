/* What the processors of both directions keep between calls. */
#ifndef TPCGPU_GPU_O2_RESOURCES_H
#define TPCGPU_GPU_O2_RESOURCES_H

#include "common/o2/tables.h"
#include "gpu/algorithms.h"

namespace gpu::o2 {

/* The model's constants, on the device. */
class Tables {
public:
    tpcgpu_status reserve(const Device &device);
    tpcgpu_status prepare(const Device &device, const tpcgpu_o2_rows &rows);
    const O2Tables *data() const { return on_device_.data(); }

private:
    PinnedArray<O2Tables> on_host_;
    ScratchArray<O2Tables> on_device_;
    bool is_ready_ = false;
};

/* Where a kernel asks for a track's turn in the model: tracks go in the order of their keys. */
struct Queue {
    uint64_t *keys, *tracks;
};

class TrackOrder {
public:
    tpcgpu_status reserve(const Device &device, uint64_t tracks);
    Queue queue() const { return {storage_.data(), storage_.data() + tracks_}; }

    /* Sorts the queue, and gives its tracks. */
    tpcgpu_status sort(const Device &device, Workspace &workspace, int key_bits,
                       const uint64_t **order) const;

private:
    ScratchArray<uint64_t> storage_;
    uint64_t tracks_ = 0;
};

} // namespace gpu::o2

#endif
