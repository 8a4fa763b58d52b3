#ifndef TPCGPU_LIB_ERROR_H
#define TPCGPU_LIB_ERROR_H

#include <tpcgpu/status.h>

enum { MESSAGE_BYTES = 1024 };

/* Records the cause for tpcgpu_last_error(), which may be among the arguments. Returns `status`. */
tpcgpu_status error_record(tpcgpu_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The same, in a form whose value a static analyser can see. */
#define FAIL(status, ...) (error_record(status, __VA_ARGS__), (status))

/* A call that succeeds must leave the message alone, though it may recover from failures inside. */
typedef struct SavedError {
    char message[MESSAGE_BYTES];
} SavedError;
void error_save(SavedError *saved);
void error_restore(const SavedError *saved);

#define TRY(call)                                       \
    do {                                                \
        const tpcgpu_status try_status = (call);        \
        if (try_status != TPCGPU_OK) return try_status; \
    } while (0)

#endif
