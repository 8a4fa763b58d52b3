#ifndef TPCGPU_GPU_ITS_HIT_UPLOAD_H
#define TPCGPU_GPU_ITS_HIT_UPLOAD_H

#include "gpu/memory.h"

namespace gpu::its {

/* Brings hits from host memory to the device, a chunk at a time and each chunk once, as roads come
 * to need them. Hits in read-out order thus arrive while earlier roads are fitted and their tracks
 * go back. In any other order the first roads ask for all of them. */
class HitUpload {
public:
    explicit HitUpload(const Device &device) : device_(device) {}

    tpcgpu_status reserve(uint64_t count);

    /* `count` is how many of the hits an index can name. */
    tpcgpu_status begin(const tpcgpu_its_hit *hits, uint32_t count);
    const tpcgpu_its_hit *data() const { return copy_.data(); }

    /* These queue copies in the upload stream. `indices` are whole roads in host memory, and may be
     * bad. */
    tpcgpu_status send_for(const int32_t *indices, uint64_t count, uint32_t layers);
    tpcgpu_status send_all();

private:
    tpcgpu_status send_wanted();

    const Device &device_;
    const tpcgpu_its_hit *hits_ = nullptr;
    uint32_t count_ = 0, chunks_ = 0, unsent_chunks_ = 0;
    ScratchArray<tpcgpu_its_hit> copy_;
    ScratchArray<uint8_t, TPCGPU_MEMORY_HOST> is_wanted_, is_sent_; /* by chunk */
};

} // namespace gpu::its

#endif
