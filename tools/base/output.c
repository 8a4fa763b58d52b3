#include "base/output.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

const File *output_add(Output *output, const char *path)
{
    assert(output->count < OUTPUT_MAX_FILES);
    struct stat status;
    if (!*path || path[strlen(path) - 1] == '/' ||
        (!stat(path, &status) && !S_ISREG(status.st_mode))) {
        failure_record("cannot write %s: it is not a regular file", path);
        return NULL;
    }
    File *file = &output->files[output->count];
    if (!file_create_unnamed(file, path)) return NULL;
    output->count++;
    return file;
}

static bool make_parents(const char *path)
{
    char *parent = parent_directory(path);
    const bool made = !access(parent, F_OK) || (strcmp(parent, path) != 0 && make_parents(parent) &&
                                                (!mkdir(parent, 0777) || errno == EEXIST));
    free(parent);
    return made;
}

static bool copy_to(const File *file, const char *name)
{
    const int copy = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (copy < 0) return false;
    off_t offset = 0;
    ssize_t count;
    do count = sendfile(copy, file->descriptor, &offset, 1 << 30);
    while (count > 0);
    return !close(copy) && !count;
}

/* Only a file that was made with O_TMPFILE can be linked. */
static bool give_name(const File *file, const char *name)
{
    char *handle = must_format("/proc/self/fd/%d", file->descriptor);
    const bool linked = !linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    free(handle);
    return linked || copy_to(file, name);
}

/* Whatever needs space on the disk is done for all files before the first is renamed. */
static bool name_and_rename(const Output *output, char *const *temporary)
{
    const File *files = output->files;
    for (int i = 0; i < output->count; i++)
        if (!make_parents(files[i].path) || !give_name(&files[i], temporary[i]))
            return FAILURE("cannot write %s: %s", files[i].path, strerror(errno));
    for (int i = 0; i < output->count; i++)
        if (rename(temporary[i], files[i].path))
            return FAILURE("cannot write %s: %s", files[i].path, strerror(errno));
    return true;
}

static volatile sig_atomic_t deferred_signal;

static void defer_signal(int number) { deferred_signal = number; }

bool output_commit(Output *output)
{
    /* A mask would not do: any of the back end's threads can take a signal. */
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };
    const struct sigaction defer = {.sa_handler = defer_signal, .sa_flags = SA_RESTART};
    struct sigaction before[SIGNAL_COUNT];
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &defer, &before[i]);

    char *temporary[OUTPUT_MAX_FILES] = {0};
    for (int i = 0; i < output->count; i++)
        temporary[i] = must_format("%s.%d.tmp", output->files[i].path, getpid());
    const bool committed = name_and_rename(output, temporary);
    for (int i = 0; i < OUTPUT_MAX_FILES && temporary[i]; i++) {
        if (!committed) unlink(temporary[i]);
        free(temporary[i]);
    }

    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &before[i], NULL);
    if (deferred_signal) raise(deferred_signal);
    return committed;
}

void output_close(Output *output)
{
    while (output->count) file_close(&output->files[--output->count]);
}
