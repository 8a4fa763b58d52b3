/* Status codes, error messages and the library's version. */
#ifndef TPCGPU_STATUS_H
#define TPCGPU_STATUS_H

#include <stdint.h>

#define TPCGPU_VERSION_MAJOR 0
#define TPCGPU_VERSION_MINOR 1
#define TPCGPU_VERSION_PATCH 0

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
    TPCGPU_ERROR_MEMORY = 5,   /* an allocation failed */
    TPCGPU_ERROR_BACKEND = 6,  /* the back end is unknown, or cannot be loaded or started */
    TPCGPU_ERROR_DEVICE = 7    /* the GPU runtime failed; the context may be beyond use */
};

/* The cause of this thread's latest failure, or "". Valid until the thread's next failing call. */
TPCGPU_API const char *tpcgpu_last_error(void);

/* The version of the library in use, as "MAJOR.MINOR.PATCH", in static storage. */
TPCGPU_API const char *tpcgpu_version(void);

#endif
