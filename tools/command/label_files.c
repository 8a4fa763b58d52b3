#include "label_files.h"

#include <inttypes.h>
#include <stdlib.h>

enum { HASHED_AT_ONCE = 1 << 17 };

#define BAD_OFFSET(reader, index, value, format, ...)                                      \
    FAILURE("%s: offset %" PRIu64 " is %" PRIu64 ", " format, (reader)->offsets.file.path, \
            (uint64_t)(index), value, __VA_ARGS__)

bool open_digit_labels(const Job *job, uint64_t digits, LabelReader *reader)
{
    *reader = (LabelReader){0};
    if (!open_input(job, &DIGIT_LABELS_FILE, &reader->labels) ||
        !open_input(job, &DIGIT_LABEL_OFFSETS_FILE, &reader->offsets))
        return false;
    const uint64_t offsets = reader->offsets.header.length, labels = reader->labels.header.length;
    if (offsets != digits + 1)
        return FAILURE("%s has %" PRIu64 " offsets, but %" PRIu64
                       " digits need one more than that; --no-labels leaves labels out",
                       reader->offsets.file.path, offsets, digits);
    uint64_t first, last;
    return npy_read(&reader->offsets, 0, 1, &first) &&
           npy_read(&reader->offsets, digits, 1, &last) &&
           (!first || BAD_OFFSET(reader, 0, first, "but must be %d", 0)) &&
           (last == labels ||
            BAD_OFFSET(reader, digits, last, "but the last must be the number of labels, %" PRIu64,
                       labels));
}

void close_labels(LabelReader *reader)
{
    npy_close(&reader->labels);
    npy_close(&reader->offsets);
}

bool read_labels(const LabelReader *reader, uint64_t first, uint64_t end, tpcgpu_buffer *labels,
                 tpcgpu_buffer *offsets)
{
    if (!read_into_buffer(&reader->offsets, first, end - first + 1, offsets)) return false;
    uint64_t *values = buffer_info(offsets).data;
    const uint64_t base = values[0], limit = reader->labels.header.length;
    uint64_t before = base;
    for (uint64_t i = 0; i <= end - first; i++) {
        const uint64_t value = values[i];
        if (value < before)
            return BAD_OFFSET(reader, first + i, value, "less than the %" PRIu64 " before it",
                              before);
        if (value > limit)
            return BAD_OFFSET(reader, first + i, value, "but there are %" PRIu64 " labels", limit);
        values[i] = value - base;
        before = value;
    }
    return read_into_buffer(&reader->labels, base, before - base, labels);
}

bool begin_labels(LabelWriter writer) { return npy_write(writer.offsets, 0, &(uint64_t){0}, 1); }

bool append_labels(LabelWriter writer, const tpcgpu_buffer *labels, tpcgpu_buffer *offsets)
{
    const tpcgpu_buffer_info new_labels = buffer_info(labels), new_offsets = buffer_info(offsets);
    uint64_t *values = new_offsets.data;
    for (uint64_t i = 0; i < new_offsets.length; i++) values[i] += writer.labels->length;
    /* A piece's first offset is the last of the piece before. */
    return npy_write(writer.offsets, writer.offsets->length - 1, values, new_offsets.length) &&
           npy_write(writer.labels, writer.labels->length, new_labels.data, new_labels.length);
}

/* Reads the file back, since the hash takes whole arrays in turn, whatever the pieces. */
static bool hash_written(Job *job, const NpyWriter *writer)
{
    uint64_t *values = must_allocate(HASHED_AT_ONCE, sizeof *values);
    bool ok = true;
    for (uint64_t first = 0; ok && first < writer->length; first += HASHED_AT_ONCE) {
        const uint64_t left = writer->length - first;
        const uint64_t count = left < HASHED_AT_ONCE ? left : HASHED_AT_ONCE;
        ok = npy_read_back(writer, first, count, values);
        XXH3_64bits_update(&job->hash, values, count * sizeof *values);
    }
    free(values);
    return ok;
}

bool finish_labels(Job *job, LabelWriter writer)
{
    return hash_written(job, writer.labels) && hash_written(job, writer.offsets) &&
           (writer.labels->length > UINT32_MAX || npy_narrow(writer.offsets)) &&
           npy_finish(writer.labels) && npy_finish(writer.offsets);
}
