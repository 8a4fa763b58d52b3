#include "bench_memory.h"

#include <string.h>

bool runs_on_cpu(const Job *job) { return !strcmp(context_info(job->context).backend, "cpu"); }

static bool is_counted(const Job *job, tpcgpu_memory memory)
{
    return memory == TPCGPU_MEMORY_DEVICE || runs_on_cpu(job);
}

static uint64_t counted_sum(const Job *job, const uint64_t bytes[TPCGPU_MEMORY_KINDS])
{
    uint64_t sum = 0;
    for (tpcgpu_memory memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        if (is_counted(job, memory)) sum += bytes[memory];
    return sum;
}

typedef struct BufferBytes {
    uint64_t filled, reserved;
} BufferBytes;

static BufferBytes buffer_bytes(const Job *job, tpcgpu_buffer *const *buffers, int count)
{
    BufferBytes bytes = {0};
    for (int i = 0; i < count; i++) {
        const tpcgpu_buffer_info info = buffer_info(buffers[i]);
        if (!is_counted(job, info.memory)) continue;
        bytes.filled += info.length * info.record_bytes;
        bytes.reserved += info.capacity * info.record_bytes;
    }
    return bytes;
}

bool summarize_memory(const Job *job, const Arrays *arrays)
{
    const tpcgpu_context_info context = context_info(job->context);
    const BufferBytes in = buffer_bytes(job, arrays->in, MAX_INPUTS),
                      out = buffer_bytes(job, arrays->out, MAX_OUTPUTS);
    const uint64_t peak = counted_sum(job, context.peak_bytes);
    summary_count(job->summary, "peak_bytes", peak);
    summary_count(job->summary, "extra_bytes", peak - in.filled - out.filled);
    summary_count(job->summary, "scratch_bytes",
                  counted_sum(job, context.held_bytes) - in.reserved - out.reserved);
    return true;
}
