/* The calls of a GPU's runtime that the launch code makes, under the names that GPU_API gives them.
 *
 * A stream does its work as late as it may: when the host, or a stream that the host waits for,
 * waits for that work. So a missing wait or ordering leaves stale data, every time.
 */
#ifndef TPCGPU_EMULATOR_RUNTIME_H
#define TPCGPU_EMULATOR_RUNTIME_H

#include <cstddef>
#include <tpcgpu/context.h>

#include "scheduler.h"

namespace emulator {

enum Error_t {
    Success,
    ErrorInvalidValue,
    ErrorMemoryAllocation,
    ErrorInvalidConfiguration,
    ErrorNotReady
};
enum { MemcpyDefault, StreamNonBlocking, EventDisableTiming };
using Stream_t = struct Stream *;
using Event_t = struct Event *;

struct DeviceProperties {
    const char *name;
    int multiProcessorCount;
};

const char *GetErrorString(Error_t error);
inline Error_t GetLastError() { return Success; }

Error_t GetDeviceCount(int *count);
Error_t GetDevice(int *index);
Error_t SetDevice(int index);
Error_t GetDeviceProperties(DeviceProperties *properties, int index);

Error_t StreamCreateWithFlags(Stream_t *stream, unsigned flags);
Error_t StreamDestroy(Stream_t stream);
Error_t StreamSynchronize(Stream_t stream);
Error_t StreamQuery(Stream_t stream);
Error_t StreamWaitEvent(Stream_t stream, Event_t event, unsigned flags);

Error_t EventCreateWithFlags(Event_t *event, unsigned flags);
Error_t EventDestroy(Event_t event);
Error_t EventRecord(Event_t event, Stream_t stream);
Error_t EventSynchronize(Event_t event);

Error_t allocate(void **data, size_t bytes, tpcgpu_memory memory);
inline Error_t Malloc(void **data, size_t bytes)
{
    return allocate(data, bytes, TPCGPU_MEMORY_DEVICE);
}
Error_t Free(void *data);
tpcgpu_memory kind_of(const void *data);

Error_t MemcpyAsync(void *to, const void *from, size_t bytes, int direction, Stream_t stream);
Error_t MemsetAsync(void *to, int value, size_t bytes, Stream_t stream);

Error_t enqueue(Stream_t stream, std::function<void()> work);
Error_t launch(Stream_t stream, const Launch &launch);

} // namespace emulator

#endif
