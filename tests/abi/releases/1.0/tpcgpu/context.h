/* A context is one back end on one device, with one stream or thread pool and its memory. */
#ifndef TPCGPU_CONTEXT_H
#define TPCGPU_CONTEXT_H

#include "status.h"

typedef struct tpcgpu_context tpcgpu_context;

/* On the CPU back end all three are ordinary memory. */
typedef int32_t tpcgpu_memory;
enum {
    TPCGPU_MEMORY_HOST = 0,
    TPCGPU_MEMORY_PINNED = 1, /* page-locked host memory, which the device copies at full speed */
    TPCGPU_MEMORY_DEVICE = 2,
    TPCGPU_MEMORY_KINDS = 3 /* for ever: a later kind would be counted under one of these */
};

typedef int32_t tpcgpu_log_level;
enum { TPCGPU_LOG_WARNING = 1, TPCGPU_LOG_INFO = 2 };

enum {
    TPCGPU_CONTEXT_NULL_STREAM = 1 /* work in the runtime's null stream */
};

/* Callbacks run on the thread that called the library. They must return, without an exception, and
 * must not use the context that calls them. They and `stream` must stay valid until the context and
 * all its handles are destroyed. */
typedef struct tpcgpu_context_options {
    uint64_t struct_size;

    /* "cpu", "cuda", "hip" or "auto", with ":N" for a device other than 0. NULL or "" takes the
     * variable TPCGPU_BACKEND, or "auto" without it. "auto" is the first usable of cuda, hip and
     * cpu. A back end that is named and cannot start is an error. Plugins are looked for in the
     * colon-separated TPCGPU_BACKEND_PATH if that is set, and otherwise beside the library. */
    const char *backend;

    void *stream;     /* a cudaStream_t or hipStream_t of that device; NULL makes a private one */
    uint32_t flags;   /* TPCGPU_CONTEXT_* */
    uint32_t threads; /* of the CPU back end; 0 takes TPCGPU_THREADS, or else every usable core */

    /* Both or neither. They serve all buffers and scratch memory, though not the small handles
     * or a detector's calibration. allocate returns memory of that kind, aligned to 256 bytes and
     * ready for use in the stream, or NULL. Memory is released only when the library's work on it
     * has finished. */
    void *(*allocate)(void *user, tpcgpu_memory memory, uint64_t bytes);
    void (*release)(void *user, tpcgpu_memory memory, void *data, uint64_t bytes);

    void (*log)(void *user, tpcgpu_log_level level, const char *message);

    /* Tells how far a processor's call has come, from 0 in its _start to 1 at its success, and
     * never backwards. The CPU reports several times a second, a GPU whenever the host has waited
     * for it. Any result but 0, before 1, cancels the call: it soon fails with
     * TPCGPU_ERROR_CANCELLED, from _start or _wait. To cancel from another thread or a signal
     * handler, return an atomic flag. */
    int32_t (*progress)(void *user, double fraction);

    void *user; /* handed to the callbacks */

    /* The most that all buffers and scratch memory may hold together, or 0: see bound.h. */
    uint64_t memory_limit_bytes;
} tpcgpu_context_options;

typedef struct tpcgpu_context_info {
    uint64_t struct_size;
    const char *backend;     /* "cpu", "cuda" or "hip"; valid as long as the context */
    const char *device_name; /* likewise */
    void *stream;            /* in which the work is queued; NULL on the CPU */
    uint32_t device;
    uint32_t device_count;                    /* of this back end */
    uint64_t held_bytes[TPCGPU_MEMORY_KINDS]; /* in buffers and scratch, by tpcgpu_memory */
    uint64_t peak_bytes[TPCGPU_MEMORY_KINDS]; /* the most ever held */
} tpcgpu_context_info;

/* Loads the back end and starts it. `options` may be NULL. No call into the library changes the
 * calling thread's current device. */
TPCGPU_API tpcgpu_status tpcgpu_context_create(const tpcgpu_context_options *options,
                                               tpcgpu_context **context);
TPCGPU_API tpcgpu_status tpcgpu_context_destroy(tpcgpu_context *context);

/* Fills `info`, whose struct_size the caller has set. */
TPCGPU_API tpcgpu_status tpcgpu_context_describe(const tpcgpu_context *context,
                                                 tpcgpu_context_info *info);

/* The back ends that "auto" tries, in its order; NULL past the last. To learn whether one is
 * usable, and if not why, create a context on it. */
TPCGPU_API const char *tpcgpu_backend_name(uint32_t index);

#endif
