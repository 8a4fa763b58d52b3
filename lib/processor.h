/* What all processors share: their life cycle and their settings. */
#ifndef TPCGPU_LIB_PROCESSOR_H
#define TPCGPU_LIB_PROCESSOR_H

#include "buffer.h"
#include "detector.h"
#include "outputs.h"

typedef struct ProcessorType {
    HandleType handle; /* with processor_finalize */
    tpcgpu_processor_kind kind;
    size_t bytes;           /* of the whole object */
    size_t job_offset;      /* within the object */
    size_t settings_offset; /* likewise */
    uint32_t outputs;       /* a sum of HAS() */

    /* The library's own share of a call, while it holds the buffers: before the plugin's start, and
     * after its successful wait. Either may be NULL. */
    tpcgpu_status (*prepare)(void *object), (*finish)(void *object);
    uint64_t staging_bytes; /* the most that they put in the staging buffer */
} ProcessorType;

/* For an object that begins with a Processor and has a member `job`. Further members follow. */
/* clang-format off */
#define PROCESSOR_TYPE(type, number, ...)                                           \
    {.handle = {#type, processor_finalize}, .kind = (number), .bytes = sizeof(type), \
     .job_offset = offsetof(type, job), .settings_offset = offsetof(type, job.settings), __VA_ARGS__}
/* clang-format on */

typedef struct CallBuffer {
    tpcgpu_buffer *buffer;
    const char *argument;
    bool is_output;
    OutputKind output;
} CallBuffer;

typedef struct Processor {
    Handle handle;
    const ProcessorType *type;
    tpcgpu_context *context;
    tpcgpu_detector *detector;
    const tpcgpu_processor_table *plugin;
    void *state;            /* the plugin's */
    tpcgpu_buffer *staging; /* pinned bytes, for prepare and finish */
    Account account;

    bool is_started;
    tpcgpu_call_size size;                        /* of the latest call */
    Calibration *calibrations[CALIBRATION_KINDS]; /* that it used, if any */
    CallBuffer *buffers;                          /* its inputs, and then its outputs */
    uint64_t buffer_count, buffer_capacity;
    tpcgpu_array *page_arrays; /* see pages.h */
    uint64_t page_array_capacity;
} Processor;

/* `result` points to the caller's handle. */
tpcgpu_status processor_create(const ProcessorType *type, tpcgpu_context *context,
                               const tpcgpu_detector *detector, void *result);
void processor_finalize(void *object);

tpcgpu_status processor_set(void *object, const ProcessorType *type, const char *name,
                            double value);
tpcgpu_status processor_get(const void *object, const ProcessorType *type, const char *name,
                            double *value);

/* Fails unless `object` is of that type and not started. */
tpcgpu_status processor_check_idle(const void *object, const ProcessorType *type);

/* Gives back all scratch memory. No work may be in flight. */
tpcgpu_status processor_drop_scratch(Processor *processor);

#endif
