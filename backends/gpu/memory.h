/* Scratch memory, and the way of a job's arrays to and from the device. */
#ifndef TPCGPU_GPU_MEMORY_H
#define TPCGPU_GPU_MEMORY_H

#include "gpu/device.h"

namespace gpu {

/* An array that a processor keeps between calls. Its contents are undefined after it grows. */
template <class T, tpcgpu_memory MEMORY = TPCGPU_MEMORY_DEVICE>
class ScratchArray {
public:
    ScratchArray() = default;
    ScratchArray(const ScratchArray &) = delete;
    ScratchArray &operator=(const ScratchArray &) = delete;
    ~ScratchArray()
    {
        if (context_) scratch_release(context_, &scratch_);
    }

    tpcgpu_status reserve(const Device &device, uint64_t length)
    {
        context_ = device.context;
        return scratch_reserve(context_, &scratch_, length * sizeof(T));
    }
    T *data() const { return static_cast<T *>(scratch_.data); }
    uint64_t capacity() const { return scratch_.bytes / sizeof(T); }

private:
    tpcgpu_context *context_ = nullptr;
    Scratch scratch_ = {nullptr, 0, MEMORY};
};

template <class T>
using PinnedArray = ScratchArray<T, TPCGPU_MEMORY_PINNED>;

/* Hands out parts of one allocation. Without one, it only adds up their sizes. */
struct Carver {
    uint8_t *base;
    uint64_t bytes;

    template <class T>
    void take(T *&array, uint64_t length)
    {
        array = base ? reinterpret_cast<T *>(base + bytes) : nullptr;
        bytes += round_up(length * sizeof(T), 256);
    }
};

/* An input where kernels can read it: in place if it is on the device, or else as a copy. */
template <class T>
class StagedInput {
public:
    tpcgpu_status stage(const Device &device, const tpcgpu_array &array)
    {
        data_ = static_cast<const T *>(array.data);
        if (array.memory == TPCGPU_MEMORY_DEVICE) return TPCGPU_OK;
        TRY(copy_.reserve(device, array.length));
        data_ = copy_.data();
        return copy(device.stream, copy_.data(), array.data, array.length * sizeof(T));
    }
    const T *data() const { return data_; }

private:
    ScratchArray<T> copy_;
    const T *data_ = nullptr;
};

/* An output where kernels can write it: in place if it is on the device, or else in a stand-in. */
template <class T>
class StagedOutput {
public:
    /* Sets the output's length. */
    tpcgpu_status prepare(const Device &device, tpcgpu_array &array, uint64_t length)
    {
        TRY(services->resize(&array, length));
        data_ = static_cast<T *>(array.data);
        if (array.memory == TPCGPU_MEMORY_DEVICE) return TPCGPU_OK;
        TRY(stand_in_.reserve(device, length));
        data_ = stand_in_.data();
        return TPCGPU_OK;
    }
    T *data() const { return data_; }

    /* Queues the copy of a range of records to the output, if they are not there already. */
    tpcgpu_status deliver(Stream stream, tpcgpu_array &array, uint64_t first, uint64_t count) const
    {
        if (array.memory == TPCGPU_MEMORY_DEVICE || count == 0) return TPCGPU_OK;
        return copy(stream, static_cast<T *>(array.data) + first, data_ + first, count * sizeof(T));
    }

private:
    ScratchArray<T> stand_in_;
    T *data_ = nullptr;
};

} // namespace gpu

#endif
