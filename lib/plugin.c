#include "plugin.h"

#include <dlfcn.h>
#include <elf.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"

static char library_directory[PATH_MAX];

/* At load time, because the path may be relative and the process may change directory later. */
__attribute__((constructor)) static void find_library_directory(void)
{
    Dl_info library;
    if (!dladdr(library_directory, &library) || !realpath(library.dli_fname, library_directory))
        library_directory[0] = '\0';
    char *slash = strrchr(library_directory, '/');
    if (slash) *slash = '\0';
}

static bool plugin_is_in(const char *directory, size_t length, const char *name, char *path)
{
    const int bytes =
        snprintf(path, PATH_MAX, "%.*s/libtpcgpu_%s.so", (int)length, directory, name);
    return length > 0 && bytes < PATH_MAX && access(path, F_OK) == 0;
}

static tpcgpu_status find_plugin(const char *name, char *path)
{
    const char *search = secure_getenv("TPCGPU_BACKEND_PATH");
    if (!search || !*search) {
        if (plugin_is_in(library_directory, strlen(library_directory), name, path))
            return TPCGPU_OK;
        return FAIL(TPCGPU_ERROR_BACKEND, "there is no libtpcgpu_%s.so in %s", name,
                    library_directory);
    }
    for (const char *entry = search; *entry;) {
        const size_t length = strcspn(entry, ":");
        if (plugin_is_in(entry, length, name, path)) return TPCGPU_OK;
        entry += length + (entry[length] == ':');
    }
    return FAIL(TPCGPU_ERROR_BACKEND, "there is no libtpcgpu_%s.so in TPCGPU_BACKEND_PATH (%s)",
                name, search);
}

/* dlopen maps a file without looking at its length, and a cut one then kills the process with
 * SIGBUS. Linkers put the section headers last, so they tell how long the file should be. */
static bool is_truncated(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    Elf64_Ehdr header;
    struct stat status;
    bool truncated = fread(&header, sizeof header, 1, file) != 1;
    if (!truncated && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
        header.e_ident[EI_CLASS] == ELFCLASS64 && !fstat(fileno(file), &status))
        truncated = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize >
                    (uint64_t)status.st_size;
    fclose(file);
    return truncated;
}

tpcgpu_status plugin_load(const char *name, const tpcgpu_services *services,
                          const tpcgpu_backend **backend)
{
    char path[PATH_MAX];
    TRY(find_plugin(name, path));
    if (is_truncated(path)) return FAIL(TPCGPU_ERROR_BACKEND, "%s is truncated", path);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) return FAIL(TPCGPU_ERROR_BACKEND, "%s cannot be loaded: %s", path, dlerror());
    tpcgpu_backend_entry_function *entry;
    *(void **)&entry = dlsym(library, "tpcgpu_backend_entry");
    dlclose(library);

    const tpcgpu_backend *table = entry ? entry(TPCGPU_BACKEND_ABI, services) : NULL;
    if (!table) return FAIL(TPCGPU_ERROR_BACKEND, "%s is not a tpcgpu plugin", path);
    if (table->abi != TPCGPU_BACKEND_ABI)
        return FAIL(TPCGPU_ERROR_BACKEND, "%s has plugin version %u, but this library needs %u",
                    path, table->abi, TPCGPU_BACKEND_ABI);
    if (strcmp(table->name, name) != 0)
        return FAIL(TPCGPU_ERROR_BACKEND, "%s holds the back end '%s'", path, table->name);
    if (!(table->open && table->close && table->allocate && table->release && table->check_memory &&
          table->copy && table->synchronize && table->estimate_bits))
        return FAIL(TPCGPU_ERROR_BACKEND, "%s lacks a function that every plugin must have", path);
    *backend = table;
    return TPCGPU_OK;
}
