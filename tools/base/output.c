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

/* Not through the last name, which is replaced even if it is a link. */
static char *place_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *parent = parent_directory(path), *directory = canonical_path(parent);
    char *place = must_format("%s/%s/", directory, slash ? slash + 1 : path);
    free(directory);
    free(parent);
    return place;
}

/* Whether they are the same, or one would be the other's directory. */
static bool paths_clash(const char *first, const char *second)
{
    char *a = place_of(first), *b = place_of(second);
    const bool clash = !strncmp(a, b, strlen(a)) || !strncmp(a, b, strlen(b));
    free(a);
    free(b);
    return clash;
}

const File *output_add(Output *output, const char *path)
{
    assert(output->count < OUTPUT_MAX_FILES);
    struct stat status;
    if (!*path || path[strlen(path) - 1] == '/' ||
        (!stat(path, &status) && !S_ISREG(status.st_mode))) {
        failure_record("cannot write %s: it is not a regular file", path);
        return NULL;
    }
    for (int i = 0; i < output->count; i++) {
        if (!paths_clash(output->files[i].path, path)) continue;
        failure_record("cannot write both %s and %s", output->files[i].path, path);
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
    const bool is_stored = !count && !fsync(copy);
    return !close(copy) && is_stored;
}

/* Only a file that was made with O_TMPFILE can be linked. */
static bool give_name(const File *file, const char *name)
{
    char *handle = must_format("/proc/self/fd/%d", file->descriptor);
    const bool linked = !linkat(AT_FDCWD, handle, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
    free(handle);
    return linked || copy_to(file, name);
}

typedef struct Names {
    char *temporary, *pending;
    bool was_pending; /* after an earlier run's kill */
    int old_file;     /* held open, since freeing a large one would draw out the renaming */
} Names;

/* Whatever needs space on the disk is done for all files before the first is replaced. */
static bool name_and_rename(const Output *output, const Names *names, int *replaced)
{
    const File *files = output->files;
    for (int i = 0; i < output->count; i++) {
        unlink(names[i].temporary); /* of a killed process that had our number */
        if (!make_parents(files[i].path) || !give_name(&files[i], names[i].temporary))
            return file_fail_writing(&files[i]);
    }
    const bool are_several = output->count > 1;
    for (int i = 0; are_several && i < output->count; i++)
        if (rename(names[i].temporary, names[i].pending)) return file_fail_writing(&files[i]);
    for (int i = 0; i < output->count; *replaced = ++i)
        if (rename(are_several ? names[i].pending : names[i].temporary, files[i].path))
            return file_fail_writing(&files[i]);
    return true;
}

static bool replace_files(const Output *output)
{
    const int count = output->count;
    Names names[OUTPUT_MAX_FILES];
    for (int i = 0; i < count; i++) {
        const char *path = output->files[i].path;
        char *pending = must_format("%s" OUTPUT_PENDING, path);
        names[i] = (Names){must_format("%s.%d.tmp", path, getpid()), pending,
                           !access(pending, F_OK), open(path, O_PATH | O_CLOEXEC)};
    }
    int replaced = 0;
    const bool is_done = name_and_rename(output, names, &replaced);
    for (int i = 0; i < count; i++) {
        unlink(names[i].temporary);
        /* Old files that are all still there must stay readable. */
        if (is_done || (!replaced && !names[i].was_pending)) unlink(names[i].pending);
        if (names[i].old_file >= 0) close(names[i].old_file);
        free(names[i].temporary);
        free(names[i].pending);
    }
    return is_done;
}

static volatile sig_atomic_t deferred_signal;

static void defer_signal(int number) { deferred_signal = number; }

static bool replace_files_undisturbed(const Output *output)
{
    /* A mask would not do: any of the back end's threads can take a signal. */
    static const int SIGNALS[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS };
    const struct sigaction defer = {.sa_handler = defer_signal, .sa_flags = SA_RESTART};
    struct sigaction before[SIGNAL_COUNT];
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &defer, &before[i]);
    const bool replaced = replace_files(output);
    for (int i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &before[i], NULL);
    if (deferred_signal) raise(deferred_signal);
    return replaced;
}

/* A failure is passed over: the files are whole, and some file systems cannot do this. */
static void store_directory(const char *path)
{
    char *parent = parent_directory(path);
    const int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(parent);
    if (directory < 0) return;
    fsync(directory);
    close(directory);
}

/* The data reaches the disk before any name does. Some file systems only then say they are full. */
bool output_commit(Output *output)
{
    for (int i = 0; i < output->count; i++)
        if (fsync(output->files[i].descriptor)) return file_fail_writing(&output->files[i]);
    if (!replace_files_undisturbed(output)) return false;
    for (int i = 0; i < output->count; i++) store_directory(output->files[i].path);
    return true;
}

void output_close(Output *output)
{
    while (output->count) file_close(&output->files[--output->count]);
}
