#include "fuzz/memory_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

File memory_file(const void *data, size_t bytes)
{
    const int descriptor = memfd_create("input", MFD_CLOEXEC);
    const File file = {descriptor, must_format("/proc/self/fd/%d", descriptor)};
    if (descriptor < 0 || !file_write(&file, 0, data, bytes)) abort();
    failure_record("no message");
    return file;
}

bool is_blamed(const File *file)
{
    return !strncmp(failure_message(), file->path, strlen(file->path)) ||
           FAILURE("the message does not name the file: %s", failure_message());
}
