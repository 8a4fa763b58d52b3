#include "archive_file.h"

#include <string.h>

#include "job.h"

enum { FIRST_READ_BYTES = 4096 }; /* enough for the library to tell what else a file may be */

static bool read_part(const File *file, uint64_t offset, uint64_t bytes, tpcgpu_buffer *archive)
{
    const tpcgpu_buffer_info buffer = buffer_info(archive);
    if (offset >= buffer.length) return true;
    return file_read(file, offset, (char *)buffer.data + offset,
                     bytes < buffer.length - offset ? bytes : buffer.length - offset);
}

static bool read_head(const File *file, tpcgpu_buffer *archive, tpcgpu_archive_info *info)
{
    const tpcgpu_buffer_info buffer = buffer_info(archive);
    uint64_t head_bytes;
    if (!read_part(file, 0, FIRST_READ_BYTES, archive)) return false;
    if (buffer.length >= TPCGPU_ARCHIVE_START_BYTES &&
        tpcgpu_archive_measure_head(buffer.data, buffer.length, &head_bytes) == TPCGPU_OK &&
        !read_part(file, 0, head_bytes, archive))
        return false;
    if (succeeded(tpcgpu_archive_describe(archive, info))) return true;
    return FAILURE("%s: %s%s", file->path, failure_message(),
                   strstr(failure_message(), "O2's") ? ", which takes decompress --format o2" : "");
}

static bool read_chunks(const File *file, uint32_t chunks, SectorRange range,
                        tpcgpu_buffer *archive)
{
    for (uint32_t i = 0; i < chunks; i++) {
        tpcgpu_chunk_info chunk = {.struct_size = sizeof chunk};
        if (!succeeded(tpcgpu_archive_describe_chunk(archive, i, &chunk))) return false;
        if (chunk.sector >= range.first && chunk.sector <= range.last &&
            !read_part(file, chunk.offset_bytes, chunk.size_bytes, archive))
            return false;
    }
    return true;
}

bool archive_file_read(const char *path, SectorRange range, tpcgpu_buffer *archive)
{
    File file;
    uint64_t bytes;
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    const bool ok =
        file_open(&file, path, &bytes) && succeeded(tpcgpu_buffer_resize(archive, bytes)) &&
        read_head(&file, archive, &info) && read_chunks(&file, info.chunks, range, archive);
    file_close(&file);
    return ok;
}
