#include "gpu/o2/resources.h"

namespace gpu::o2 {

tpcgpu_status Tables::prepare(const Device &device, const tpcgpu_o2_rows &rows)
{
    if (is_ready_) return TPCGPU_OK;
    TRY(on_host_.reserve(device, 1));
    TRY(on_device_.reserve(device, 1));
    o2_fill_tables(on_host_.data(), &rows);
    TRY(copy(device.stream, on_device_.data(), on_host_.data(), sizeof(O2Tables)));
    is_ready_ = true;
    return TPCGPU_OK;
}

tpcgpu_status TrackOrder::reserve(const Device &device, uint32_t tracks)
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

namespace {

bool is_in_reach(const tpcgpu_array &array)
{
    return array.memory == TPCGPU_MEMORY_DEVICE && is_word_aligned(array.data);
}

} // namespace

void OpenOutput::open(const tpcgpu_array &array)
{
    const bool is_direct = is_in_reach(array);
    data_ = is_direct ? array.data : stand_in_.data();
    room_ = is_direct ? array.capacity
                      : min_u64(array.capacity, stand_in_.capacity() / array.record_bytes);
}

tpcgpu_status OpenOutput::open(const Device &device, tpcgpu_array &array, uint64_t length)
{
    TRY(services->resize(&array, length));
    if (!is_in_reach(array)) TRY(stand_in_.reserve(device, length * array.record_bytes));
    open(array);
    return TPCGPU_OK;
}

tpcgpu_status OpenOutput::close(const Device &device, tpcgpu_array &array, uint64_t length) const
{
    TRY(services->resize(&array, length));
    if (is_in_place(array)) return TPCGPU_OK;
    return copy_now(device, array.data, data_, length * array.record_bytes);
}

} // namespace gpu::o2
