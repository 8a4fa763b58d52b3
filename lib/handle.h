/* What crosses the ABI: tagged, reference-counted handles, and structs that carry their size. */
#ifndef TPCGPU_LIB_HANDLE_H
#define TPCGPU_LIB_HANDLE_H

#include <stdatomic.h>
#include <stddef.h>

#include "error.h"
#include "host_mode.h"

typedef struct HandleType {
    const char *name;
    void (*finalize)(void *object); /* also sees objects whose creation failed half way */
} HandleType;

/* The first member of every object. The address of its type is its tag. */
typedef struct Handle {
    const HandleType *type;
    atomic_uint references;
} Handle;

/* A zeroed object with one reference, or NULL with the cause recorded. */
void *handle_create(const HandleType *type, size_t bytes);
void *handle_retain(void *object);
void handle_release(void *object);

/* `argument` is the name by which the caller knows it. */
tpcgpu_status handle_check(const void *object, const HandleType *type, const char *argument);
tpcgpu_status handle_destroy(void *object, const HandleType *type);

#define REQUIRE_POINTER(pointer)                                                    \
    do {                                                                            \
        if (!(pointer)) return FAIL(TPCGPU_ERROR_ARGUMENT, "%s is NULL", #pointer); \
    } while (0)

/* The size of a struct up to and including a member: that of the release which ended there. */
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/* Copy between our version of a struct and the caller's, which may be older or newer. */
tpcgpu_status struct_import(void *ours, size_t our_size, const void *theirs, size_t oldest_size,
                            const char *argument);
tpcgpu_status struct_export(void *theirs, size_t oldest_size, const void *ours, size_t our_size,
                            const char *argument);

#endif
