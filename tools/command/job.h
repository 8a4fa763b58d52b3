/* A step describes a processor and its files. A job is one step, set up as the options say. */
#ifndef TPCGPU_TOOLS_JOB_H
#define TPCGPU_TOOLS_JOB_H

#include <tpcgpu/tpcgpu.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/output.h"
#include "mapping.h"
#include "options.h"
#include "page_file.h"
#include "summary.h"

enum { MAX_INPUTS = 5, MAX_OUTPUTS = 5 };

typedef enum Shape {
    SHAPE_LIST,
    SHAPE_PER_ROW,    /* (sectors, rows) */
    SHAPE_PER_PAD,    /* (sectors, pads of a sector) */
    SHAPE_PER_LAYER,  /* (any number, silicon layers) */
    SHAPE_PER_STREAM, /* (sectors, streams of raw pages) */
    SHAPE_PAGES,      /* (any number, bytes of a page) */
} Shape;

typedef struct DataFile {
    const char *name; /* in a data set; NULL if the path is itself a file of plain bytes */
    tpcgpu_record record;
    Shape shape;
    bool optional;
} DataFile;

/* In the order of the step's files. An optional input that is absent is NULL. */
typedef struct Arrays {
    tpcgpu_buffer *in[MAX_INPUTS], *out[MAX_OUTPUTS];
} Arrays;

typedef struct Job Job;

typedef struct Step {
    /* A sum of TPCGPU_FOR_*. If it is 0, there is no context and only run_in_pieces. */
    uint32_t processor;
    tpcgpu_status (*create)(Job *job);
    tpcgpu_status (*set)(Job *job, const char *name, double value);
    tpcgpu_status (*destroy)(Job *job);
    tpcgpu_status (*bound)(const Job *job, const tpcgpu_call_size *size,
                           tpcgpu_memory_bound *bound);

    const struct Step *in_o2_format; /* which --format o2 chooses */

    /* If the input decides what is read and written: may point the job to another step. */
    bool (*choose)(Job *job);

    const DataFile *inputs[MAX_INPUTS], *outputs[MAX_OUTPUTS];
    const char *const *unread;     /* files that IN may have, but that are not processed */
    const char *const *dependents; /* files that OUT may have, and that new outputs outdate */

    bool (*load)(Job *job, tpcgpu_memory memory); /* if not the whole of each input is read */
    bool (*run)(Job *job, const Arrays *arrays);
    bool (*summarize)(Job *job, const Arrays *arrays); /* the outputs may be in any memory */
    bool (*add_files)(Job *job); /* to the output, beside the arrays; may be NULL */

    /* Does all from reading to the summary, if the input is not to be read as a whole. */
    bool (*run_in_pieces)(Job *job);
} Step;

/* Defines the first five members of a step for tpcgpu_<name>. */
#define DEFINE_PROCESSOR(name)                                               \
    static tpcgpu_status create_##name(Job *job)                             \
    {                                                                        \
        tpcgpu_##name *processor;                                            \
        const tpcgpu_status status =                                         \
            tpcgpu_##name##_create(job->context, job->detector, &processor); \
        job->processor = processor;                                          \
        return status;                                                       \
    }                                                                        \
    DEFINE_ALL_BUT_CREATE(name)
#define DEFINE_ALL_BUT_CREATE(name)                                                 \
    static tpcgpu_status set_##name(Job *job, const char *setting, double value)    \
    {                                                                               \
        return tpcgpu_##name##_set(job->processor, setting, value);                 \
    }                                                                               \
    static tpcgpu_status bound_##name(const Job *job, const tpcgpu_call_size *size, \
                                      tpcgpu_memory_bound *bound)                   \
    {                                                                               \
        return tpcgpu_##name##_bound_memory(job->processor, size, bound);           \
    }                                                                               \
    static tpcgpu_status destroy_##name(Job *job)                                   \
    {                                                                               \
        return tpcgpu_##name##_destroy(job->processor);                             \
    }
#define PROCESSOR(name, bit)                                                                   \
    .processor = (bit), .create = create_##name, .set = set_##name, .destroy = destroy_##name, \
    .bound = bound_##name

struct Job {
    const Step *step;
    const Options *options;
    const char *in, *out; /* `out` is NULL in a benchmark */
    json_t *summary;

    tpcgpu_context *context;
    tpcgpu_detector *detector;
    tpcgpu_geometry geometry;
    Mapping mapping; /* if the step reads or writes raw pages */
    PageFileLoss page_loss;
    void *processor;
    Arrays arrays;           /* in host memory */
    tpcgpu_tracker *tracker; /* if they follow the processor, */
    tpcgpu_compressor *compressor;
    Arrays found; /* whose outputs these are */
    Output output;
    XXH3_state_t hash; /* of the output's records, by which runs and back ends are compared */
};

/* The caller sets the first five members, and closes the job even after a failure. */
bool job_open(Job *job, const char *step_name);
bool job_start(Job *job); /* the part of that which neither checks usage nor looks at the input */
void job_close(Job *job);

/* Makes empty buffers: for up to `most` files, or for the step's outputs. */
bool job_create_buffers(const Job *job, const DataFile *const *files, int most,
                        tpcgpu_memory memory, tpcgpu_buffer **buffers);
bool job_create_outputs(const Job *job, tpcgpu_memory memory, Arrays *arrays);
void arrays_destroy(Arrays *arrays);

/* The value that the command line gave a setting, or its default. */
double job_setting(const Job *job, const char *name);

/* As --backend and --memory-limit say. */
bool open_context(const Options *options, tpcgpu_context **context);

tpcgpu_context_info context_info(const tpcgpu_context *context);
tpcgpu_buffer_info buffer_info(const tpcgpu_buffer *buffer); /* all zero for NULL */

/* Shows the visitor all records in order, some at a time if they are on the device. */
typedef void RecordVisitor(void *user, const void *records, uint64_t count);
bool visit_records(const tpcgpu_buffer *buffer, RecordVisitor *visit, void *user);

#endif
