/* Scratch memory, and the way of a job's arrays to and from the device. */
#ifndef TPCGPU_GPU_MEMORY_H
#define TPCGPU_GPU_MEMORY_H

#include "gpu/device.h"

namespace gpu {

/* On this device scratch arrays allocate nothing: each adds its greatest size to `bound`. So the
 * code that reserves for a call can also find its bound, if it is given the greatest lengths. */
inline Device dry_run(Device device, tpcgpu_memory_bound &bound)
{
    device.dry_run = &bound;
    return device;
}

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
        const uint64_t bytes = length * sizeof(T);
        if (!device.dry_run) return scratch_reserve(context_ = device.context, &scratch_, bytes);
        if (bytes <= scratch_.bytes) return TPCGPU_OK;
        device.dry_run->scratch_bytes[MEMORY] += bytes - scratch_.bytes;
        scratch_.bytes = bytes;
        return TPCGPU_OK;
    }
    T *data() const { return static_cast<T *>(scratch_.data); }
    uint64_t capacity() const { return scratch_.bytes / sizeof(T); }

private:
    tpcgpu_context *context_ = nullptr;
    Scratch scratch_ = {nullptr, 0, MEMORY};
};

template <class T>
using PinnedArray = ScratchArray<T, TPCGPU_MEMORY_PINNED>;

/* Scratch that one stage after another may use, in one stream: none leaves a result in it. */
using Arena = ScratchArray<uint8_t>;

/* Makes room in a scratch array, and points the kernels at it. */
template <class T>
tpcgpu_status provide(const Device &device, ScratchArray<T> &array, uint64_t length, T *&pointer)
{
    TRY(array.reserve(device, length));
    pointer = array.data();
    return TPCGPU_OK;
}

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

/* Makes room for the parts that `lay_out` takes from a Carver, and has it take them. */
template <class Layout>
tpcgpu_status carve(const Device &device, ScratchArray<uint8_t> &scratch, Layout lay_out)
{
    Carver sizes = {nullptr, 0};
    lay_out(sizes);
    TRY(scratch.reserve(device, sizes.bytes));
    Carver parts = {scratch.data(), 0};
    lay_out(parts);
    return TPCGPU_OK;
}

inline bool is_word_aligned(const void *data)
{
    return reinterpret_cast<uintptr_t>(data) % sizeof(uint32_t) == 0;
}

/* Whether kernels can use it where it is. Only an array of bytes can fail to be aligned. */
inline bool is_in_reach(const tpcgpu_array &array)
{
    return array.memory == TPCGPU_MEMORY_DEVICE && is_word_aligned(array.data);
}

/* An input where kernels can read it: in place, or else as a copy. */
template <class T>
class StagedInput {
public:
    tpcgpu_status reserve(const Device &device, tpcgpu_memory memory, uint64_t length)
    {
        return memory == TPCGPU_MEMORY_DEVICE ? TPCGPU_OK : copy_.reserve(device, length);
    }

    tpcgpu_status stage(const Device &device, const tpcgpu_array &array)
    {
        data_ = static_cast<const T *>(array.data);
        if (is_in_reach(array)) return TPCGPU_OK;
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
    tpcgpu_status reserve(const Device &device, tpcgpu_memory memory, uint64_t length)
    {
        return memory == TPCGPU_MEMORY_DEVICE ? TPCGPU_OK : stand_in_.reserve(device, length);
    }

    /* Sets the output's length. */
    tpcgpu_status prepare(const Device &device, tpcgpu_array &array, uint64_t length)
    {
        TRY(services->resize(&array, length));
        TRY(reserve(device, array.memory, length));
        data_ =
            array.memory == TPCGPU_MEMORY_DEVICE ? static_cast<T *>(array.data) : stand_in_.data();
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

/* An output whose length only the device knows, until the host has waited for it. Kernels write up
 * to room() records to data(). */
class OpenOutput {
public:
    /* For an output that is not on the device, or not aligned to words. */
    tpcgpu_status reserve_stand_in(const Device &device, uint64_t bytes)
    {
        return stand_in_.reserve(device, bytes);
    }

    /* Offers the room that there is already. */
    void open(const tpcgpu_array &array)
    {
        const bool is_direct = is_in_reach(array);
        data_ = is_direct ? array.data : stand_in_.data();
        room_ = is_direct ? array.capacity
                          : min_u64(array.capacity, stand_in_.capacity() / array.record_bytes);
    }

    /* Makes room for `length` records. */
    tpcgpu_status open(const Device &device, tpcgpu_array &array, uint64_t length)
    {
        TRY(services->resize(&array, length));
        if (!is_in_reach(array)) TRY(reserve_stand_in(device, length * array.record_bytes));
        open(array);
        return TPCGPU_OK;
    }

    void *data() const { return data_; }
    bool is_in_place(const tpcgpu_array &array) const { return data_ == array.data; }
    uint64_t room() const { return room_; }

    /* Once the kernels are done: sets the length, and copies what they could not put in place. */
    tpcgpu_status close(const Device &device, tpcgpu_array &array, uint64_t length) const
    {
        TRY(services->resize(&array, length));
        if (is_in_place(array)) return TPCGPU_OK;
        return copy_now(device, array.data, data_, length * array.record_bytes);
    }

private:
    ScratchArray<uint8_t> stand_in_;
    void *data_ = nullptr;
    uint64_t room_ = 0;
};

} // namespace gpu

#endif
