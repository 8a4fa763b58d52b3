#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_is_settled(const char *path)
{
    char *pending = must_format("%s" OUTPUT_PENDING, path);
    const bool settled =
        access(pending, F_OK) ||
        FAILURE("%s is from a run that was killed as it replaced its files, so old and new ones "
                "may be mixed: repeat that run",
                pending);
    free(pending);
    return settled;
}

bool file_open(File *file, const char *path, uint64_t *bytes)
{
    struct stat status;
    *file = (File){0};
    if (!file_is_settled(path)) return false;
    if (stat(path, &status)) return FAILURE("%s: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode)) return FAILURE("%s is not a regular file", path);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0) return FAILURE("%s: %s", path, strerror(errno));
    file->path = must_format("%s", path);
    *bytes = (uint64_t)status.st_size;
    return true;
}

char *parent_directory(const char *path)
{
    char *copy = must_format("%s", path), *parent = must_format("%s", dirname(copy));
    free(copy);
    return parent;
}

char *canonical_path(const char *path)
{
    char *result = realpath(path, NULL);
    if (result) return result;
    char *parent = parent_directory(path), *copy = must_format("%s", path);
    char *above = strcmp(parent, path) != 0 ? canonical_path(parent) : must_format("%s", parent);
    const char *name = basename(copy);
    if (!strcmp(name, "..")) result = parent_directory(above);
    else result = !strcmp(name, ".") ? must_format("%s", above) : must_format("%s/%s", above, name);
    free(above);
    free(copy);
    free(parent);
    return result;
}

static char *nearest_existing_parent(const char *path)
{
    char *parent = parent_directory(path);
    if (!access(parent, F_OK) || errno != ENOENT || !strcmp(parent, path)) return parent;
    char *above = nearest_existing_parent(parent);
    free(parent);
    return above;
}

bool file_create_unnamed(File *file, const char *path)
{
    char *directory = nearest_existing_parent(path);
    char *name = must_format("%s/.tpcgpu-XXXXXX", directory);
    *file = (File){.descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)};
    if (file->descriptor < 0) { /* network file systems have no O_TMPFILE */
        file->descriptor = mkostemp(name, O_CLOEXEC);
        if (file->descriptor >= 0) unlink(name);
    }
    if (file->descriptor >= 0) file->path = must_format("%s", path);
    else failure_record("cannot write %s: %s", path, strerror(errno));
    free(name);
    free(directory);
    return file->path;
}

bool file_read(const File *file, uint64_t offset, void *data, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        const ssize_t count =
            pread(file->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (count <= 0)
            return FAILURE("%s: %s", file->path, count ? strerror(errno) : "the file is cut short");
        done += (uint64_t)count;
    }
    return true;
}

bool file_fail_writing(const File *file)
{
    return FAILURE("cannot write %s: %s", file->path, strerror(errno));
}

bool file_write(const File *file, uint64_t offset, const void *data, uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        const ssize_t count = pwrite(file->descriptor, (const char *)data + done, bytes - done,
                                     (off_t)(offset + done));
        if (count < 0) return file_fail_writing(file);
        done += (uint64_t)count;
    }
    return true;
}

bool file_resize(const File *file, uint64_t bytes)
{
    return !ftruncate(file->descriptor, (off_t)bytes) || file_fail_writing(file);
}

void file_close(File *file)
{
    if (file->path) close(file->descriptor);
    free(file->path);
    *file = (File){0};
}
