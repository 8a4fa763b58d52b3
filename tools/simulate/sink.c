#include "simulate/sink.h"

#include <string.h>

bool sink_put(RecordSink *sink, uint64_t first, const void *records, uint64_t count,
              size_t record_bytes)
{
    if (!count) return true;
    if (sink->length < first + count) sink->length = first + count;
    if (sink->writer.file) return npy_write(&sink->writer, first, records, count);
    if (sink->capacity < sink->length) {
        sink->capacity = sink->length + sink->length / 2;
        sink->records = must_reallocate(sink->records, sink->capacity, record_bytes);
    }
    memcpy((char *)sink->records + first * record_bytes, records, count * record_bytes);
    return true;
}
