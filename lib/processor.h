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
} ProcessorType;

/* For an object that begins with a Processor and has a member `job`. */
/* clang-format off */
#define PROCESSOR_TYPE(type, kind) \
    {{#type, processor_finalize}, kind, sizeof(type), offsetof(type, job), offsetof(type, job.settings)}
/* clang-format on */

enum { MAX_CALL_BUFFERS = 8 };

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
    void *state; /* the plugin's */

    bool is_started;
    GainMap *gain; /* that the current call uses, if any */
    uint32_t buffer_count;
    CallBuffer buffers[MAX_CALL_BUFFERS];
} Processor;

/* `result` points to the caller's handle. */
tpcgpu_status processor_create(const ProcessorType *type, tpcgpu_context *context,
                               tpcgpu_detector *detector, void *result);
void processor_finalize(void *object);

tpcgpu_status processor_set(void *object, const ProcessorType *type, const char *name,
                            double value);
tpcgpu_status processor_get(const void *object, const ProcessorType *type, const char *name,
                            double *value);

/* A call is processor_begin, its inputs and outputs, processor_start and processor_wait. It holds
 * nothing before processor_start, so it can be abandoned at any error. */
tpcgpu_status processor_begin(void *object, const ProcessorType *type);
tpcgpu_status processor_input(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                              const char *argument, const tpcgpu_array **array);
tpcgpu_status processor_output(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                               const char *argument, tpcgpu_array **array);
tpcgpu_status processor_input_clusters(Processor *processor, const tpcgpu_clusters *input,
                                       const tpcgpu_array **clusters, const tpcgpu_array **counts);
tpcgpu_status processor_output_clusters(Processor *processor, const tpcgpu_clusters *output,
                                        tpcgpu_array **clusters, tpcgpu_array **counts);
tpcgpu_status processor_start(Processor *processor);
tpcgpu_status processor_wait(void *object, const ProcessorType *type);

#endif
