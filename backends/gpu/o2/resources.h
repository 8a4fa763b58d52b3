/* What the processors of both directions keep between calls. */
#ifndef TPCGPU_GPU_O2_RESOURCES_H
#define TPCGPU_GPU_O2_RESOURCES_H

#include "common/o2/tables.h"
#include "gpu/algorithms.h"

namespace gpu::o2 {

/* Makes room in a scratch array, and points the kernels at it. */
template <class T>
tpcgpu_status provide(const Device &device, ScratchArray<T> &array, uint64_t length, T *&pointer)
{
    TRY(array.reserve(device, length));
    pointer = array.data();
    return TPCGPU_OK;
}

/* The model's constants, on the device. */
class Tables {
public:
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
    tpcgpu_status reserve(const Device &device, uint32_t tracks);
    Queue queue() const { return {storage_.data(), storage_.data() + tracks_}; }

    /* Sorts the queue, and gives its tracks. */
    tpcgpu_status sort(const Device &device, Workspace &workspace, int key_bits,
                       const uint64_t **order) const;

private:
    ScratchArray<uint64_t> storage_;
    uint64_t tracks_ = 0;
};

/* An output whose length only the device knows, until the host has waited for it. Kernels write up
 * to room() records to data(). */
class OpenOutput {
public:
    /* Offers the room that there is already. */
    void open(const tpcgpu_array &array);
    /* Makes room for `length` records. */
    tpcgpu_status open(const Device &device, tpcgpu_array &array, uint64_t length);

    void *data() const { return data_; }
    bool is_in_place(const tpcgpu_array &array) const { return data_ == array.data; }
    uint64_t room() const { return room_; }

    /* Once the kernels are done: sets the length, and copies what they could not put in place. */
    tpcgpu_status close(const Device &device, tpcgpu_array &array, uint64_t length) const;

private:
    ScratchArray<uint8_t> stand_in_;
    void *data_ = nullptr;
    uint64_t room_ = 0;
};

inline bool is_word_aligned(const void *data)
{
    return reinterpret_cast<uintptr_t>(data) % sizeof(uint32_t) == 0;
}

} // namespace gpu::o2

#endif
