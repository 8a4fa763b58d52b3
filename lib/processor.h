/* What all processors share: their life cycle, their settings, and the start and wait of a call. */
#ifndef TPCGPU_LIB_PROCESSOR_H
#define TPCGPU_LIB_PROCESSOR_H

#include "buffer.h"
#include "detector.h"

typedef struct ProcessorType {
    HandleType handle; /* with processor_finalize */
    tpcgpu_processor_kind kind;
    size_t bytes;           /* of the whole object */
    size_t job_offset;      /* within the object */
    size_t settings_offset; /* likewise */

    /* The library's own share of a call, while it holds the buffers: before the plugin's start, and
     * after its successful wait. Either may be NULL. */
    tpcgpu_status (*prepare)(void *object), (*finish)(void *object);
} ProcessorType;

/* For an object that begins with a Processor and has a member `job`. */
/* clang-format off */
#define PROCESSOR_TYPE_WITH(type, kind, prepare, finish)                   \
    {{#type, processor_finalize}, kind, sizeof(type), offsetof(type, job), \
     offsetof(type, job.settings), prepare, finish}
#define PROCESSOR_TYPE(type, kind) PROCESSOR_TYPE_WITH(type, kind, NULL, NULL)
/* clang-format on */

typedef struct CallBuffer {
    tpcgpu_buffer *buffer;
    const char *argument;
    bool is_output;
} CallBuffer;

typedef struct Processor {
    Handle handle;
    const ProcessorType *type;
    tpcgpu_context *context;
    tpcgpu_detector *detector;
    void *state;            /* the plugin's */
    tpcgpu_buffer *staging; /* pinned bytes, for prepare and finish */

    bool is_started;
    Calibration *calibrations[CALIBRATION_KINDS]; /* that the latest call used, if any */
    CallBuffer *buffers;                          /* the inputs, and then the outputs */
    uint64_t buffer_count, buffer_capacity;
    tpcgpu_array *page_arrays; /* see pages.h */
    uint64_t page_array_capacity;
} Processor;

/* `result` points to the caller's handle. */
tpcgpu_status processor_create(const ProcessorType *type, tpcgpu_context *context,
                               tpcgpu_detector *detector, void *result);
void processor_finalize(void *object);

tpcgpu_status processor_set(void *object, const ProcessorType *type, const char *name,
                            double value);
tpcgpu_status processor_get(const void *object, const ProcessorType *type, const char *name,
                            double *value);

/* Fails unless `object` is of that type and not started. */
tpcgpu_status processor_check_idle(const void *object, const ProcessorType *type);

/* A call is processor_begin, its inputs, its outputs, processor_start and processor_wait. It holds
 * no buffer before processor_start, so it can be abandoned at any error. */
tpcgpu_status processor_begin(void *object, const ProcessorType *type);
tpcgpu_status processor_input(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                              const char *argument, const tpcgpu_array **array);
tpcgpu_status processor_output(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                               const char *argument, tpcgpu_array **array);
tpcgpu_status processor_input_clusters(Processor *processor, const tpcgpu_clusters *input,
                                       const tpcgpu_array **clusters, const tpcgpu_array **counts);
/* `ours` is from import_clusters. Its labels are left to the caller. */
tpcgpu_status processor_output_clusters(Processor *processor, const tpcgpu_clusters *ours,
                                        tpcgpu_array **clusters, tpcgpu_array **counts);
/* The detector's current one, or NULL. It stays as it is for the time of the call. */
const Calibration *processor_calibration(Processor *processor, CalibrationKind kind);
tpcgpu_status processor_start(Processor *processor);
tpcgpu_status processor_wait(void *object, const ProcessorType *type);
/* For `finish`: the plugin's start and wait once more. */
tpcgpu_status processor_run_again(Processor *processor);

/* Copy the caller's struct, which may be of another release. Unless `may_have_labels`, buffers for
 * labels are an error: an output's would go stale. */
tpcgpu_status import_digits(tpcgpu_digits *ours, const tpcgpu_digits *theirs, bool may_have_labels,
                            const char *argument);
tpcgpu_status import_clusters(tpcgpu_clusters *ours, const tpcgpu_clusters *theirs,
                              bool may_have_labels, const char *argument);

#endif
