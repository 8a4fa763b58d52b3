#include "runtime.h"

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace emulator {
namespace {

struct Queue {
    std::deque<std::function<void()>> work;
    uint64_t finished = 0;
};

} // namespace

struct Stream {
    /* First, so that a test which has only the stream can queue work in it. */
    using Callback = void(Stream *stream, int status, void *user);
    int (*add_callback)(Stream *, Callback *, void *, unsigned) =
        [](Stream *stream, Callback *callback, void *user, unsigned) -> int {
        return enqueue(stream, [=] { callback(stream, Success, user); });
    };
    std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct Event {
    std::shared_ptr<Queue> queue = std::make_shared<Queue>();
    uint64_t position = 0;
};

namespace {

struct Allocation {
    size_t bytes;
    tpcgpu_memory memory;
};

/* All contexts share the one device, and take turns. */
using Lock = std::lock_guard<std::recursive_mutex>;
std::recursive_mutex device;
std::map<uintptr_t, Allocation> allocations;

const std::shared_ptr<Queue> &queue_of(Stream_t stream)
{
    static const Stream null_stream;
    return stream ? stream->queue : null_stream.queue;
}

Event end_of(Stream_t stream)
{
    const Lock lock(device);
    const auto &queue = queue_of(stream);
    return {queue, queue->finished + queue->work.size()};
}

Error_t work_until(const Event &event)
{
    const Lock lock(device);
    for (Queue &queue = *event.queue; queue.finished < event.position; queue.finished++) {
        queue.work.front()();
        queue.work.pop_front();
    }
    return Success;
}

template <class T>
Error_t give(T *result, T value)
{
    *result = value;
    return Success;
}

} // namespace

const char *GetErrorString(Error_t error)
{
    static const char *const texts[] = {"no error", "invalid argument", "out of memory",
                                        "invalid configuration", "not ready"};
    return texts[error];
}

Error_t GetDeviceCount(int *count) { return give(count, 1); }
Error_t GetDevice(int *index) { return give(index, 0); }
Error_t SetDevice(int index) { return index == 0 ? Success : ErrorInvalidValue; }

Error_t GetDeviceProperties(DeviceProperties *properties, int)
{
    return give(properties, {"emulated GPU", multiprocessors});
}

Error_t StreamCreateWithFlags(Stream_t *stream, unsigned) { return give(stream, new Stream); }
Error_t StreamSynchronize(Stream_t stream) { return work_until(end_of(stream)); }

Error_t StreamQuery(Stream_t stream)
{
    const Lock lock(device);
    return queue_of(stream)->work.empty() ? Success : ErrorNotReady;
}

Error_t StreamDestroy(Stream_t stream)
{
    const std::unique_ptr<Stream> owned(stream);
    return StreamSynchronize(stream);
}

Error_t StreamWaitEvent(Stream_t stream, Event_t event, unsigned)
{
    return enqueue(stream, [recorded = *event] { work_until(recorded); });
}

Error_t EventCreateWithFlags(Event_t *event, unsigned) { return give(event, new Event); }
Error_t EventRecord(Event_t event, Stream_t stream) { return give(event, end_of(stream)); }
Error_t EventSynchronize(Event_t event) { return work_until(*event); }

Error_t EventDestroy(Event_t event)
{
    delete event;
    return Success;
}

Error_t allocate(void **data, size_t bytes, tpcgpu_memory memory)
{
    constexpr size_t largest = size_t(8) << 30;
    if (bytes > largest || posix_memalign(data, 256, bytes)) return ErrorMemoryAllocation;
    memset(*data, 0xA5, bytes);
    const Lock lock(device);
    allocations[reinterpret_cast<uintptr_t>(*data)] = {bytes, memory};
    return Success;
}

Error_t Free(void *data)
{
    const Lock lock(device);
    if (!allocations.erase(reinterpret_cast<uintptr_t>(data))) return ErrorInvalidValue;
    free(data);
    return Success;
}

tpcgpu_memory kind_of(const void *data)
{
    const Lock lock(device);
    const auto address = reinterpret_cast<uintptr_t>(data);
    const auto after = allocations.upper_bound(address);
    if (after == allocations.begin()) return TPCGPU_MEMORY_HOST;
    const auto &[start, allocation] = *std::prev(after);
    return address - start < allocation.bytes ? allocation.memory : TPCGPU_MEMORY_HOST;
}

/* As on a real device, pageable memory is read or written before the call returns. */
Error_t MemcpyAsync(void *to, const void *from, size_t bytes, int, Stream_t stream)
{
    if (kind_of(to) == TPCGPU_MEMORY_HOST) {
        StreamSynchronize(stream);
        memcpy(to, from, bytes);
        return Success;
    }
    if (kind_of(from) != TPCGPU_MEMORY_HOST)
        return enqueue(stream, [=] { memcpy(to, from, bytes); });
    const auto *source = static_cast<const char *>(from);
    return enqueue(stream, [to, staged = std::vector<char>(source, source + bytes)] {
        memcpy(to, staged.data(), staged.size());
    });
}

Error_t MemsetAsync(void *to, int value, size_t bytes, Stream_t stream)
{
    return enqueue(stream, [=] { memset(to, value, bytes); });
}

Error_t enqueue(Stream_t stream, std::function<void()> work)
{
    const Lock lock(device);
    queue_of(stream)->work.push_back(std::move(work));
    return Success;
}

Error_t launch(Stream_t stream, const Launch &launch)
{
    if (launch.blocks == 0 || launch.blocks > INT32_MAX || launch.threads == 0 ||
        launch.threads > max_block_size || launch.threads % wave_size)
        return ErrorInvalidConfiguration;
    return enqueue(stream, [launch] { run(launch); });
}

} // namespace emulator
