#include "gpu/its/hit_upload.h"

#include <algorithm>

namespace gpu::its {

constexpr uint32_t chunk_hits = 8192;

tpcgpu_status HitUpload::reserve(uint64_t count)
{
    const uint64_t flags = divide_up(count, chunk_hits) + 1; /* never none, which would be NULL */
    TRY(copy_.reserve(device_, count));
    TRY(is_wanted_.reserve(device_, flags));
    return is_sent_.reserve(device_, flags);
}

tpcgpu_status HitUpload::begin(const tpcgpu_its_hit *hits, uint32_t count)
{
    hits_ = hits;
    count_ = count;
    chunks_ = unsent_chunks_ = uint32_t(divide_up(count, chunk_hits));
    TRY(reserve(count));
    memset(is_wanted_.data(), 0, chunks_);
    memset(is_sent_.data(), 0, chunks_);
    return TPCGPU_OK;
}

/* Finds the range of each layer's indices. Taking several roads at a time lets the compiler
 * vectorise, without which this would be slower than the link. */
tpcgpu_status HitUpload::send_for(const int32_t *indices, uint64_t count, uint32_t layers)
{
    if (unsent_chunks_ == 0) return TPCGPU_OK;
    constexpr uint32_t roads_at_once = 32, most_columns = roads_at_once * TPCGPU_MAX_ITS_LAYERS;
    const uint32_t columns = roads_at_once * layers;
    uint32_t lowest[most_columns]; /* a hole is the highest unsigned number, and a low signed one */
    int32_t highest[most_columns];
    std::fill_n(lowest, columns, UINT32_MAX);
    std::fill_n(highest, columns, -1);
    for (uint64_t first = 0; first < count; first += columns) {
        const uint64_t width = min_u64(columns, count - first);
        for (uint64_t i = 0; i < width; i++) {
            const int32_t index = indices[first + i];
            lowest[i] = min_u32(lowest[i], uint32_t(index));
            highest[i] = index > highest[i] ? index : highest[i];
        }
    }
    for (uint32_t i = 0; i < columns; i++) {
        if (lowest[i] >= count_) continue;
        const uint32_t last = min_u32(uint32_t(highest[i]), count_ - 1);
        std::fill(is_wanted_.data() + lowest[i] / chunk_hits,
                  is_wanted_.data() + last / chunk_hits + 1, 1);
    }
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
