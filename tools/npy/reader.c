#include "npy/reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 20 };

bool npy_open(NpyReader *reader, const char *path, const NpyType *type)
{
    uint64_t bytes;
    *reader = (NpyReader){0};
    if (file_open(&reader->file, path, &bytes) &&
        npy_read_header(&reader->file, bytes, &reader->header) &&
        npy_plan_conversion(&reader->conversion, reader->file.path, &reader->header, type))
        return true;
    npy_close(reader);
    return false;
}

static bool read_stored(const NpyReader *reader, uint64_t first, uint64_t count, void *stored)
{
    const uint64_t bytes = reader->header.record_bytes;
    return file_read(&reader->file, reader->header.data_offset + first * bytes, stored,
                     count * bytes);
}

/* Of the record at a position in a file in Fortran order. */
static uint64_t index_in_c_order(const NpyHeader *header, uint64_t position)
{
    uint64_t index = 0;
    for (int axis = 0; axis < header->rank; position /= header->shape[axis++])
        index = index * header->shape[axis] + position % header->shape[axis];
    return index;
}

/* In chunks, since a copy of the file would escape --memory-limit. In Fortran order the records
 * may lie anywhere. */
static bool read_converted(const NpyReader *reader, uint64_t first, uint64_t count,
                           uint8_t *records)
{
    const NpyHeader *header = &reader->header;
    const bool is_transposed = header->fortran_order;
    const uint64_t begin = is_transposed ? 0 : first,
                   end = is_transposed ? header->length : first + count;
    const uint64_t chunk = CHUNK_BYTES / header->record_bytes + 1;
    uint8_t *stored =
        must_allocate(chunk < end - begin ? chunk : end - begin, header->record_bytes);
    bool ok = true;
    for (uint64_t at = begin; ok && at < end; at += chunk) {
        const uint64_t now = end - at < chunk ? end - at : chunk;
        ok = read_stored(reader, at, now, stored);
        for (uint64_t i = 0; ok && i < now; i++) {
            const uint64_t index = is_transposed ? index_in_c_order(header, at + i) : at + i;
            if (index < first || index >= first + count) continue;
            ok = npy_convert(&reader->conversion, index, stored + i * header->record_bytes,
                             records + (index - first) * reader->conversion.type->record_bytes);
        }
    }
    free(stored);
    return ok;
}

bool npy_read(const NpyReader *reader, uint64_t first, uint64_t count, void *records)
{
    if (!count) return true;
    return reader->conversion.identical && !reader->header.fortran_order
               ? read_stored(reader, first, count, records)
               : read_converted(reader, first, count, records);
}

void npy_blame_shape(const NpyReader *reader)
{
    failure_record("%s has the shape (", reader->file.path);
    for (int axis = 0; axis < reader->header.rank; axis++)
        failure_record("%s%s%" PRIu64, failure_message(), axis ? ", " : "",
                       reader->header.shape[axis]);
    failure_record("%s)", failure_message());
}

void npy_close(NpyReader *reader)
{
    file_close(&reader->file);
    free(reader->header.fields);
    *reader = (NpyReader){0};
}

void *npy_load(const char *path, const NpyType *type, uint64_t *length)
{
    NpyReader reader;
    if (!npy_open(&reader, path, type)) return NULL;
    *length = reader.header.length;
    void *records = must_allocate(*length, type->record_bytes);
    const bool read = npy_read(&reader, 0, *length, records);
    npy_close(&reader);
    if (read) return records;
    free(records);
    return NULL;
}
