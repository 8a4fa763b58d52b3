/* Status codes, error messages and the library's version. */
#ifndef TPCGPU_STATUS_H
#define TPCGPU_STATUS_H

#include <stdint.h>

/* A program built against one release runs with every later one of the same major version. */
#define TPCGPU_VERSION_MAJOR 1
#define TPCGPU_VERSION_MINOR 0
#define TPCGPU_VERSION_PATCH 0

#define TPCGPU_VERSION \
    (TPCGPU_VERSION_MAJOR * 10000 + TPCGPU_VERSION_MINOR * 100 + TPCGPU_VERSION_PATCH)

#ifdef __cplusplus
#define TPCGPU_API extern "C" __attribute__((visibility("default")))
#else
#define TPCGPU_API __attribute__((visibility("default")))
#endif

/* The numbers never change. Later releases may add more. */
typedef int32_t tpcgpu_status;
enum {
    TPCGPU_OK = 0,
    TPCGPU_ERROR_ARGUMENT = 1, /* a wrong handle, pointer, struct, or order of calls */
    TPCGPU_ERROR_SETTING = 2,  /* an unknown setting, or a value out of range */
    TPCGPU_ERROR_DATA = 3,     /* a fault in the input's records */
    TPCGPU_ERROR_CAPACITY = 4, /* wrapped memory is too small: see tpcgpu_buffer_info.needed */
    TPCGPU_ERROR_MEMORY = 5,   /* an allocation failed, or the memory limit forbids it */
    TPCGPU_ERROR_BACKEND = 6,  /* the back end is unknown, or cannot be loaded or started */
    TPCGPU_ERROR_DEVICE = 7,   /* the GPU runtime failed; the context may be beyond use */
    TPCGPU_ERROR_CANCELLED = 8 /* by the context's progress callback */
};

/* A status as one word in lower case, in static storage; NULL for any other number. */
TPCGPU_API const char *tpcgpu_status_name(tpcgpu_status status);

/* The cause of this thread's latest failure, or "". Valid until the thread's next failing call. */
TPCGPU_API const char *tpcgpu_last_error(void);

/* The version of the library in use, as "MAJOR.MINOR.PATCH", in static storage. */
TPCGPU_API const char *tpcgpu_version(void);

/* The same, to compare with TPCGPU_VERSION. */
TPCGPU_API uint32_t tpcgpu_version_number(void);

#endif
