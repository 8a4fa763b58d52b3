/* A GPU plugin's table, and its side of a context. */
#include <cstdio>
#include <cstdlib>

#include "common/archive/estimate.h"
#include "gpu/processor.h"

namespace gpu {
namespace {

constexpr size_t host_alignment = 256;

void close_device(Device *device)
{
    const CurrentDevice current(device->index);
    if (device->link) (void)GPU_API(EventDestroy)(device->link);
    if (device->upload) (void)GPU_API(StreamDestroy)(device->upload);
    if (device->aside) (void)GPU_API(StreamDestroy)(device->aside);
    if (device->download) (void)GPU_API(StreamDestroy)(device->download);
    if (device->owns_stream) (void)GPU_API(StreamDestroy)(device->stream);
    delete device;
}

tpcgpu_status create_stream(Stream *stream)
{
    return check(GPU_API(StreamCreateWithFlags)(stream, GPU_API(StreamNonBlocking)),
                 "creating a stream");
}

GPU_KERNEL(64, 1) void probe(int) {}

tpcgpu_status start_device(Device &device, const tpcgpu_context_options &options,
                           tpcgpu_device_info &info)
{
    const CurrentDevice current(device.index);
    TRY(current.status());
    DeviceProperties properties;
    TRY(check(GPU_API(GetDeviceProperties)(&properties, device.index), "describing the device"));
    device.multiprocessors = properties.multiProcessorCount;
    snprintf(info.name, sizeof info.name, "%s", properties.name);

    device.stream = static_cast<Stream>(options.stream);
    if (!options.stream && !(options.flags & TPCGPU_CONTEXT_NULL_STREAM)) {
        TRY(create_stream(&device.stream));
        device.owns_stream = true;
    }
    info.stream = device.stream;
    TRY(create_stream(&device.upload));
    TRY(create_stream(&device.aside));
    TRY(create_stream(&device.download));
    TRY(check(GPU_API(EventCreateWithFlags)(&device.link, GPU_API(EventDisableTiming)),
              "creating an event"));

    /* A card that the plugin has no code for must fail now, while "auto" can still pass it over. */
    TRY(launch<probe>(device.upload, {1, 64}, 0));
    return synchronize(device.upload);
}

tpcgpu_status open_device(tpcgpu_context *context, const tpcgpu_context_options *options,
                          uint32_t index, Device **device, tpcgpu_device_info *info)
{
    int count = 0;
    const Error error = GPU_API(GetDeviceCount)(&count);
    if (error != GPU_API(Success))
        return FAIL(TPCGPU_ERROR_BACKEND, "no driver or no device (%s)",
                    GPU_API(GetErrorString)(error));
    if (index >= uint32_t(count))
        return FAIL(TPCGPU_ERROR_BACKEND, "it has no device %u among its %d", index, count);
    info->count = count;

    Device *opened = new (std::nothrow) Device();
    if (!opened) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a context");
    opened->context = context;
    opened->index = int(index);
    const tpcgpu_status status = start_device(*opened, *options, *info);
    if (status == TPCGPU_OK) *device = opened;
    else close_device(opened);
    return status;
}

void *allocate(Device *device, tpcgpu_memory memory, uint64_t bytes)
{
    void *data = nullptr;
    if (memory == TPCGPU_MEMORY_HOST)
        return posix_memalign(&data, host_alignment, bytes) ? nullptr : data;
    const CurrentDevice current(device->index);
    if (current.status() != TPCGPU_OK) return nullptr;
    const Error error = memory == TPCGPU_MEMORY_PINNED ? allocate_pinned(&data, bytes)
                                                       : GPU_API(Malloc)(&data, bytes);
    return check(error, "an allocation") == TPCGPU_OK ? data : nullptr;
}

void release(Device *device, tpcgpu_memory memory, void *data)
{
    if (memory == TPCGPU_MEMORY_HOST) return free(data);
    const CurrentDevice current(device->index);
    (void)(memory == TPCGPU_MEMORY_PINNED ? release_pinned(data) : GPU_API(Free)(data));
}

tpcgpu_status check_memory(Device *device, tpcgpu_memory memory, const void *data)
{
    static const char *const names[] = {"host", "pinned", "device"};
    const CurrentDevice current(device->index);
    TRY(current.status());
    int owner = device->index;
    const tpcgpu_memory actual = memory_kind(data, memory, &owner);
    if (actual != memory && !(actual == TPCGPU_MEMORY_PINNED && memory == TPCGPU_MEMORY_HOST))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "data is given as %s memory, but is %s memory",
                    names[memory], names[actual]);
    if (owner != device->index)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "data is on device %d, but the context on device %d",
                    owner, device->index);
    return TPCGPU_OK;
}

tpcgpu_status copy_and_wait(Device *device, void *to, const void *from, uint64_t bytes)
{
    const CurrentDevice current(device->index);
    TRY(current.status());
    return copy_now(*device, to, from, bytes);
}

tpcgpu_status synchronize_device(Device *device)
{
    const CurrentDevice current(device->index);
    TRY(current.status());
    TRY(synchronize(device->upload));
    TRY(synchronize(device->aside));
    TRY(synchronize(device->stream));
    return synchronize(device->download);
}

tpcgpu_backend make_table()
{
    tpcgpu_backend backend = {TPCGPU_BACKEND_ABI, GPU_NAME, open_device,  close_device,
                              allocate,           release,  check_memory, copy_and_wait,
                              synchronize_device, {},       estimate_bits};
    backend.processors[TPCGPU_PROCESSOR_DECODER] = decoder_table();
    backend.processors[TPCGPU_PROCESSOR_CLUSTERIZER] = clusterizer_table();

    backend.processors[TPCGPU_PROCESSOR_COMPRESSOR] = compressor_table();
    backend.processors[TPCGPU_PROCESSOR_DECOMPRESSOR] = decompressor_table();
    backend.processors[TPCGPU_PROCESSOR_O2_COMPRESSOR] = o2_compressor_table();
    backend.processors[TPCGPU_PROCESSOR_O2_DECOMPRESSOR] = o2_decompressor_table();
    backend.processors[TPCGPU_PROCESSOR_TRACKER] = tracker_table();

    backend.processors[TPCGPU_PROCESSOR_ITS_FITTER] = its_fitter_table();
    backend.processors[TPCGPU_PROCESSOR_TPC_FITTER] = tpc_fitter_table();
    return backend;
}

} // namespace
} // namespace gpu

const tpcgpu_backend *tpcgpu_backend_entry(uint32_t abi, const tpcgpu_services *offered)
{
    static const tpcgpu_backend backend = gpu::make_table();
    return services_connect(&backend, abi, offered);
}
