#ifndef TPCGPU_TESTS_FUZZ_MEMORY_FILE_H
#define TPCGPU_TESTS_FUZZ_MEMORY_FILE_H

#include "base/file.h"

/* A file that no disk holds, but that can be opened by its path. */
File memory_file(const void *data, size_t bytes);

/* Whether the latest failure names that file first. */
bool is_blamed(const File *file);

#endif
