/* Whole reads and writes at an offset, whose failures name the file. */
#ifndef TPCGPU_TOOLS_FILE_H
#define TPCGPU_TOOLS_FILE_H

#include <stdint.h>

#include "base/failure.h"

typedef struct File {
    int descriptor;
    char *path; /* for messages; NULL unless the file is open */
} File;

/* Opens a regular file for reading. */
bool file_open(File *file, const char *path, uint64_t *bytes);

/* Makes a file without a name, which goes when it is closed, on the file system where `path` is or
 * would be. */
bool file_create_unnamed(File *file, const char *path);

bool file_read(const File *file, uint64_t offset, void *data, uint64_t bytes);
bool file_write(const File *file, uint64_t offset, const void *data, uint64_t bytes);
bool file_resize(const File *file, uint64_t bytes);

/* Records errno as the cause, and is false. */
bool file_fail_writing(const File *file);

/* Also takes a zeroed File. */
void file_close(File *file);

/* The directory part of a path, to be freed. */
char *parent_directory(const char *path);

#endif
