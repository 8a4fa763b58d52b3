#ifndef TPCGPU_TOOLS_ARCHIVE_FILE_H
#define TPCGPU_TOOLS_ARCHIVE_FILE_H

#include <stdbool.h>
#include <tpcgpu/archive.h>

typedef struct SectorRange {
    uint32_t first, last;
} SectorRange;

/* Gives a buffer in host or pinned memory the file's length, checks the head, and reads only that
 * and the range's chunks, as far as they are there. */
bool archive_file_read(const char *path, SectorRange range, tpcgpu_buffer *archive);

#endif
