#include "handle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A larger struct_size was never set, and must not be used to walk the caller's memory. */
enum { LARGEST_STRUCT = 4096 };

void *handle_create(const HandleType *type, size_t bytes)
{
    Handle *handle = calloc(1, bytes);
    if (!handle) {
        error_record(TPCGPU_ERROR_MEMORY, "out of host memory for a %s", type->name);
        return NULL;
    }
    handle->type = type;
    atomic_init(&handle->references, 1);
    return handle;
}

void *handle_retain(void *object)
{
    Handle *handle = object;
    if (handle) atomic_fetch_add(&handle->references, 1);
    return handle;
}

void handle_release(void *object)
{
    Handle *handle = object;
    if (!handle || atomic_fetch_sub(&handle->references, 1) != 1) return;
    if (handle->type->finalize) handle->type->finalize(object);
    free(handle);
}

tpcgpu_status handle_check(const void *object, const HandleType *type, const char *argument)
{
    const Handle *handle = object;
    if (!handle) return FAIL(TPCGPU_ERROR_ARGUMENT, "%s is NULL", argument);
    if (handle->type != type)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s is not a %s", argument, type->name);
    return TPCGPU_OK;
}

tpcgpu_status handle_destroy(void *object, const HandleType *type)
{
    if (!object) return TPCGPU_OK;
    IN_DEFAULT_MODE;
    TRY(handle_check(object, type, "the handle to destroy"));
    SavedError earlier; /* a started call may fail now, while the caller cleans up after another */
    error_save(&earlier);
    handle_release(object);
    error_restore(&earlier);
    return TPCGPU_OK;
}

static tpcgpu_status read_size(const void *theirs, size_t oldest_size, const char *argument,
                               uint64_t *size)
{
    if (!theirs) return FAIL(TPCGPU_ERROR_ARGUMENT, "%s is NULL", argument);
    memcpy(size, theirs, sizeof *size);
    if (*size < oldest_size || *size > LARGEST_STRUCT)
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "%s has a struct_size of %" PRIu64 "; set it to the struct's sizeof", argument,
                    *size);
    return TPCGPU_OK;
}

tpcgpu_status struct_import(void *ours, size_t our_size, const void *theirs, size_t oldest_size,
                            const char *argument)
{
    uint64_t size;
    TRY(read_size(theirs, oldest_size, argument, &size));
    for (size_t i = our_size; i < size; i++)
        if (((const uint8_t *)theirs)[i])
            return FAIL(TPCGPU_ERROR_ARGUMENT, "%s sets a member that tpcgpu %s does not have",
                        argument, tpcgpu_version());
    memset(ours, 0, our_size);
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return TPCGPU_OK;
}

tpcgpu_status struct_export(void *theirs, size_t oldest_size, const void *ours, size_t our_size,
                            const char *argument)
{
    uint64_t size;
    TRY(read_size(theirs, oldest_size, argument, &size));
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
    return TPCGPU_OK;
}
