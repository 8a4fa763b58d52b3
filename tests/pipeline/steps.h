/* Every way to call a processor, behind one interface. Nothing here uses Check, so that the
 * programs of tests/load can share it. */
#ifndef TPCGPU_TESTS_PIPELINE_STEPS_H
#define TPCGPU_TESTS_PIPELINE_STEPS_H

#include <stdbool.h>
#include <tpcgpu/tpcgpu.h>

/* Ends the program unless the call succeeds. */
#define MUST(call) must_succeed(call, #call)
void must_succeed(tpcgpu_status status, const char *call);

typedef enum Slot {
    PAGES,
    DIGITS,
    UNSORTED_DIGITS,
    LABELS,
    LABEL_OFFSETS,
    CLUSTERS,
    COUNTS,
    TRACKS,
    HITS,
    ATTACHMENT,
    EXTRAS,
    ARCHIVE,
    FLAT,
    ITS_HITS,
    ROADS,
    ITS_TRACKS,
    SLOTS
} Slot;

extern const tpcgpu_record SLOT_RECORDS[SLOTS];

typedef struct Buffers {
    tpcgpu_buffer *at[SLOTS]; /* NULL where a step has none */
} Buffers;

typedef struct Kind {
    tpcgpu_status (*create)(tpcgpu_context *, const tpcgpu_detector *, void **processor);
    tpcgpu_status (*destroy)(void *processor), (*wait)(void *processor);
    tpcgpu_status (*set)(void *processor, const char *name, double value);
    tpcgpu_status (*bound)(void *processor, const tpcgpu_call_size *, tpcgpu_memory_bound *);
} Kind;

typedef struct Step {
    const char *name;
    const Kind *kind;
    tpcgpu_status (*start)(void *processor, const Buffers *in, const Buffers *out);
    uint32_t inputs, outputs; /* a bit for each slot */
    const char *setting;      /* or NULL */
    double value;
} Step;

/* Each reads what the earlier ones write. */
enum { STEP_COUNT = 13 };
extern const Step STEPS[STEP_COUNT];
const Step *step_named(const char *name);

static inline bool has_slot(uint32_t slots, Slot slot) { return slots >> slot & 1; }

#endif
