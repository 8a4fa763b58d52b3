/* A context's device and streams, and the checked calls that launch code makes on them. */
#ifndef TPCGPU_GPU_DEVICE_H
#define TPCGPU_GPU_DEVICE_H

#include "gpu/platform.h"

namespace gpu {
using Stream = GPU_API(Stream_t);
using Event = GPU_API(Event_t);
using Error = GPU_API(Error_t);
} // namespace gpu

struct tpcgpu_device {
    tpcgpu_context *context;
    int index;
    uint32_t multiprocessors;
    bool owns_stream;
    gpu::Stream stream; /* the caller's: everything is ordered after it, and joins it again */
    gpu::Stream upload, aside, download; /* for work that overlaps with it */
    gpu::Event link;                     /* with which gpu::order ties streams together */
    tpcgpu_memory_bound *dry_run;        /* NULL, but in the copy that gpu::dry_run makes */
};

namespace gpu {

using Device = tpcgpu_device;

/* Turns the runtime's error into ours. */
tpcgpu_status check(Error error, const char *call);

/* Makes a device current, and restores the caller's at the end of the scope. */
class CurrentDevice {
public:
    explicit CurrentDevice(int index);
    ~CurrentDevice();
    CurrentDevice(const CurrentDevice &) = delete;
    CurrentDevice &operator=(const CurrentDevice &) = delete;
    tpcgpu_status status() const { return check(error_, "selecting the device"); }

private:
    int previous_ = -1;
    Error error_;
};

/* These queue work and return. Zero bytes are no work. */
tpcgpu_status copy(Stream stream, void *to, const void *from, uint64_t bytes);
tpcgpu_status fill(Stream stream, void *to, uint8_t value, uint64_t bytes);

/* Copies that may run in any order, which spares the pause between one and the next. */
struct CopyBatch {
    static constexpr size_t capacity = 16;
    void *to[capacity];
    const void *from[capacity];
    size_t bytes[capacity];
    size_t count = 0;

    void add(void *destination, const void *source, size_t length)
    {
        to[count] = destination;
        from[count] = source;
        bytes[count++] = length;
    }
};
tpcgpu_status copy(Stream stream, const CopyBatch &batch);

/* What `later` is given from now on runs after what `earlier` has been given so far. */
tpcgpu_status order(const Device &device, Stream earlier, Stream later);

tpcgpu_status synchronize(Stream stream);

/* Tells the caller how far the work has come. It fails if the caller cancels. */
inline tpcgpu_status progress(const Device &device, double fraction)
{
    return services->progress(device.context, fraction);
}

/* Whether the host waits for a copy from or to it. Only then does a loop that queues such copies
 * know how far the work has come. */
inline bool copies_block(const tpcgpu_array &array) { return array.memory == TPCGPU_MEMORY_HOST; }

/* Copies in the device's stream, and waits for it. */
tpcgpu_status copy_now(const Device &device, void *to, const void *from, uint64_t bytes);

/* Whether all its work is done, so that the host may read what that work wrote. */
bool is_idle(Stream stream);

struct Grid {
    uint64_t blocks;
    uint32_t threads;
    uint32_t shared_bytes = 0;
};

/* For a kernel that strides over `items` by global_size(). */
inline Grid striding_grid(const Device &device, uint64_t items, uint32_t threads)
{
    const uint64_t enough = uint64_t(device.multiprocessors) * (striding_threads / threads);
    return {min_u64(divide_up(items, threads), enough), threads};
}

tpcgpu_status prepare_launch(const void *kernel, const Grid &grid);

/* Queues a kernel, which takes its arguments as one struct. Zero blocks are no work. */
template <auto KERNEL, class Arguments>
tpcgpu_status launch(Stream stream, const Grid &grid, const Arguments &arguments)
{
    if (grid.blocks == 0) return TPCGPU_OK;
    TRY(prepare_launch(reinterpret_cast<const void *>(KERNEL), grid));
    return check(GPU_LAUNCH(KERNEL, uint32_t(grid.blocks), grid.threads, grid.shared_bytes, stream,
                            arguments),
                 "launching a kernel");
}

} // namespace gpu

#endif
