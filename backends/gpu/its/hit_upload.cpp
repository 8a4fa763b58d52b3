#include "gpu/its/hit_upload.h"

#include <initializer_list>

namespace gpu::its {

constexpr uint32_t chunk_hits = 8192;

tpcgpu_status HitUpload::begin(const tpcgpu_its_hit *hits, uint32_t count)
{
    hits_ = hits;
    count_ = count;
    chunks_ = unsent_chunks_ = uint32_t(divide_up(count, chunk_hits));
    TRY(copy_.reserve(device_, count));
    for (auto *flags : {&is_wanted_, &is_sent_}) {
        TRY(flags->reserve(device_, chunks_ + 1)); /* the last stands for holes and bad indices */
        memset(flags->data(), 0, chunks_ + 1);
    }
    return TPCGPU_OK;
}

tpcgpu_status HitUpload::send_for(const int32_t *indices, uint64_t count)
{
    if (unsent_chunks_ == 0) return TPCGPU_OK;
    uint8_t *is_wanted = is_wanted_.data();
    const uint32_t chunks = chunks_;
    for (uint64_t i = 0; i < count; i++)
        is_wanted[min_u32(uint32_t(indices[i]) / chunk_hits, chunks)] = 1;
    return send_wanted();
}

tpcgpu_status HitUpload::send_all()
{
    memset(is_wanted_.data(), 1, chunks_);
    return send_wanted();
}

/* One copy for each run of chunks. */
tpcgpu_status HitUpload::send_wanted()
{
    const uint8_t *is_wanted = is_wanted_.data();
    uint8_t *is_sent = is_sent_.data();
    for (uint32_t chunk = 0; chunk < chunks_; chunk++) {
        const uint64_t first = uint64_t(chunk) * chunk_hits;
        for (; chunk < chunks_ && is_wanted[chunk] && !is_sent[chunk]; chunk++) {
            is_sent[chunk] = 1;
            unsent_chunks_--;
        }
        const uint64_t end = min_u64(uint64_t(chunk) * chunk_hits, count_);
        TRY(copy(device_.upload, copy_.data() + first, hits_ + first,
                 (end - first) * sizeof *hits_));
    }
    return TPCGPU_OK;
}

} // namespace gpu::its
