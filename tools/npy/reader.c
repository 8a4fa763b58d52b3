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

static bool read_converted(const NpyReader *reader, uint64_t first, uint64_t count,
                           uint8_t *records)
{
    const uint64_t stored_bytes = reader->header.record_bytes;
    const uint64_t chunk = CHUNK_BYTES / stored_bytes + 1;
    uint8_t *stored = must_allocate(chunk < count ? chunk : count, stored_bytes);
    bool ok = true;
    for (uint64_t done = 0; ok && done < count; done += chunk) {
        const uint64_t now = count - done < chunk ? count - done : chunk;
        ok = read_stored(reader, first + done, now, stored);
        for (uint64_t i = 0; ok && i < now; i++)
            ok = npy_convert(&reader->conversion, first + done + i, stored + i * stored_bytes,
                             records + (done + i) * reader->conversion.type->record_bytes);
    }
    free(stored);
    return ok;
}

static uint64_t fortran_position(const NpyHeader *header, uint64_t index)
{
    uint64_t position = 0;
    for (int axis = header->rank - 1; axis >= 0; index /= header->shape[axis--])
        position = position * header->shape[axis] + index % header->shape[axis];
    return position;
}

static bool read_transposed(const NpyReader *reader, uint64_t first, uint64_t count,
                            uint8_t *records)
{
    const NpyHeader *header = &reader->header;
    uint8_t *stored = must_allocate(header->length, header->record_bytes);
    bool ok = read_stored(reader, 0, header->length, stored);
    for (uint64_t i = 0; ok && i < count; i++)
        ok = npy_convert(&reader->conversion, first + i,
                         stored + fortran_position(header, first + i) * header->record_bytes,
                         records + i * reader->conversion.type->record_bytes);
    free(stored);
    return ok;
}

bool npy_read(const NpyReader *reader, uint64_t first, uint64_t count, void *records)
{
    if (!count) return true;
    if (reader->header.fortran_order) return read_transposed(reader, first, count, records);
    return reader->conversion.identical ? read_stored(reader, first, count, records)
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
