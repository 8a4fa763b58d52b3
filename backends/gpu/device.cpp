#include "gpu/device.h"

#include <cinttypes>

namespace gpu {

tpcgpu_status check(Error error, const char *call)
{
    if (error == GPU_API(Success)) return TPCGPU_OK;
    (void)GPU_API(GetLastError)(); /* or the host's next check would find it */
    return FAIL(TPCGPU_ERROR_DEVICE, GPU_NAME " failed in %s: %s", call,
                GPU_API(GetErrorString)(error));
}

CurrentDevice::CurrentDevice(int index)
{
    int current = 0;
    error_ = GPU_API(GetDevice)(&current);
    if (error_ != GPU_API(Success) || current == index) return;
    error_ = GPU_API(SetDevice)(index);
    if (error_ == GPU_API(Success)) previous_ = current;
}

CurrentDevice::~CurrentDevice()
{
    if (previous_ >= 0) (void)GPU_API(SetDevice)(previous_);
}

tpcgpu_status copy(Stream stream, void *to, const void *from, uint64_t bytes)
{
    if (bytes == 0) return TPCGPU_OK;
    return check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), stream), "a copy");
}

tpcgpu_status copy(Stream stream, const CopyBatch &batch)
{
#ifdef GPU_HAS_COPY_BATCH
    if (batch.count > 1)
        return check(copy_batch(batch.to, batch.from, batch.bytes, batch.count, stream), "a copy");
#endif
    for (size_t i = 0; i < batch.count; i++)
        TRY(copy(stream, batch.to[i], batch.from[i], batch.bytes[i]));
    return TPCGPU_OK;
}

tpcgpu_status fill(Stream stream, void *to, uint8_t value, uint64_t bytes)
{
    if (bytes == 0) return TPCGPU_OK;
    return check(GPU_API(MemsetAsync)(to, value, bytes, stream), "filling memory");
}

tpcgpu_status order(const Device &device, Stream earlier, Stream later)
{
    TRY(check(GPU_API(EventRecord)(device.link, earlier), "recording an event"));
    return check(GPU_API(StreamWaitEvent)(later, device.link, 0), "ordering two streams");
}

tpcgpu_status synchronize(Stream stream)
{
    return check(GPU_API(StreamSynchronize)(stream), "the work in the stream");
}

tpcgpu_status copy_now(const Device &device, void *to, const void *from, uint64_t bytes)
{
    TRY(copy(device.stream, to, from, bytes));
    return synchronize(device.stream);
}

bool is_idle(Stream stream)
{
    const Error state = GPU_API(StreamQuery)(stream);
    if (state == GPU_API(ErrorNotReady)) (void)GPU_API(GetLastError)();
    return state == GPU_API(Success);
}

tpcgpu_status prepare_launch(const void *kernel, const Grid &grid)
{
    /* HIP counts a grid's threads in 32 bits. */
    if (grid.blocks > UINT32_MAX / grid.threads || grid.shared_bytes > max_shared_bytes)
        return FAIL(TPCGPU_ERROR_DEVICE,
                    "%" PRIu64 " blocks of %u threads with %u shared bytes are too large to launch",
                    grid.blocks, grid.threads, grid.shared_bytes);
    return check(allow_shared_bytes(kernel, grid.shared_bytes), "reserving shared memory");
}

} // namespace gpu
