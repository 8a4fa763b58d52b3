#include "gpu/o2/resources.h"

namespace gpu::o2 {

tpcgpu_status Tables::reserve(const Device &device)
{
    TRY(on_host_.reserve(device, 1));
    return on_device_.reserve(device, 1);
}

tpcgpu_status Tables::prepare(const Device &device, const tpcgpu_o2_rows &rows)
{
    if (is_ready_) return TPCGPU_OK;
    TRY(reserve(device));
    o2_fill_tables(on_host_.data(), &rows);
    TRY(copy(device.stream, on_device_.data(), on_host_.data(), sizeof(O2Tables)));
    is_ready_ = true;
    return TPCGPU_OK;
}

tpcgpu_status TrackOrder::reserve(const Device &device, uint64_t tracks)
{
    tracks_ = tracks;
    return storage_.reserve(device, 4 * tracks_);
}

tpcgpu_status TrackOrder::sort(const Device &device, Workspace &workspace, int key_bits,
                               const uint64_t **order) const
{
    const Queue unsorted = queue();
    SortBuffers<uint64_t> keys = {unsorted.keys, unsorted.keys + 2 * tracks_};
    SortBuffers<uint64_t> tracks = {unsorted.tracks, unsorted.tracks + 2 * tracks_};
    TRY(sort_pairs(device, workspace, keys, tracks, tracks_, key_bits));
    *order = tracks.current;
    return TPCGPU_OK;
}

} // namespace gpu::o2
