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

static void add_length(const Job *job, const tpcgpu_buffer *buffer, tpcgpu_call_size *size)
{
    if (!buffer) return;
    const tpcgpu_buffer_info info = buffer_info(buffer);
    const uint64_t at_least_one = info.length ? info.length : 1;
    switch (info.record) {
    case TPCGPU_RECORD_DIGIT: size->digits = info.length; break;
    case TPCGPU_RECORD_U64: /* the labels come before their offsets */
        if (!size->labels) size->labels = at_least_one;
        break;
    case TPCGPU_RECORD_PAGE: size->pages = info.length; break;
    case TPCGPU_RECORD_CLUSTER: size->clusters = info.length; break;
    case TPCGPU_RECORD_TRACK: size->tracks = at_least_one; break;
    case TPCGPU_RECORD_TRACK_HIT: size->track_hits = info.length; break;
    case TPCGPU_RECORD_ITS_HIT: size->its_hits = info.length; break;
    case TPCGPU_RECORD_I32: size->roads = info.length / job->geometry.layers; break;
    case TPCGPU_RECORD_BYTE: size->compressed_bytes = info.length; break;
    default: break;
    }
}

static tpcgpu_call_size call_size(const Job *job, const Arrays *arrays)
{
    tpcgpu_call_size size = {.struct_size = sizeof size,
                             .input_memory = buffer_info(arrays->in[0]).memory,
                             .output_memory = buffer_info(arrays->out[0]).memory};
    for (int i = 0; i < MAX_INPUTS; i++) add_length(job, arrays->in[i], &size);
    if (size.compressed_bytes) add_length(job, arrays->out[0], &size); /* the decoded clusters */
    add_length(job, job->found.out[0], &size); /* what the processors of a chain hand on */
    for (int i = 1; job->tracker && i < MAX_OUTPUTS; i++) add_length(job, arrays->out[i], &size);
    return size;
}

bool summarize_memory(const Job *job, const Arrays *arrays)
{
    const tpcgpu_call_size size = call_size(job, arrays);
    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    if (!succeeded(job->step->bound(job, &size, &bound))) return false;
    const tpcgpu_context_info context = context_info(job->context);
    const BufferBytes in = buffer_bytes(job, arrays->in, MAX_INPUTS),
                      out = buffer_bytes(job, arrays->out, MAX_OUTPUTS);
    const uint64_t peak = counted_sum(job, context.peak_bytes);
    summary_count(job->summary, "peak_bytes", peak);
    summary_count(job->summary, "bound_bytes",
                  in.reserved + counted_sum(job, bound.scratch_bytes) +
                      (is_counted(job, size.output_memory) ? bound.output_bytes : 0));
    summary_count(job->summary, "extra_bytes", peak - in.filled - out.filled);
    summary_count(job->summary, "scratch_bytes",
                  counted_sum(job, context.held_bytes) - in.reserved - out.reserved);
    return true;
}
