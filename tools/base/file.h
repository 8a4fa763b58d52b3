/* Whole reads and writes at an offset, whose failures name the file. */
#ifndef TPCGPU_TOOLS_FILE_H
#define TPCGPU_TOOLS_FILE_H

#include <stdint.h>

#include "base/failure.h"

typedef struct File {
    int descriptor;
    char *path; /* for messages; NULL unless the file is open */
} File;

/* Of several outputs, each waits under its name with this ending until it replaces the old one. No
 * system can replace them all at once, so that is how a reader learns of a kill in between. */
#define OUTPUT_PENDING ".pending"

/* Fails if a successor of the file still waits. */
bool file_is_settled(const char *path);

/* Opens a regular file for reading, if it is settled. */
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

/* Without links and dots, even if it does not exist yet. To be freed. */
char *canonical_path(const char *path);

#endif
