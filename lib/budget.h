/* Bounds on a call's memory, and its admission under the context's limit. */
#ifndef TPCGPU_LIB_BUDGET_H
#define TPCGPU_LIB_BUDGET_H

#include "processor.h"

/* The body of every _bound_memory. */
tpcgpu_status budget_bound(const void *object, const ProcessorType *type,
                           const tpcgpu_call_size *size, tpcgpu_memory_bound *bound);

/* Sets the processor's `size` from the buffers of its call. */
void budget_measure(Processor *processor);

/* Under a limit, sets aside the most that a call of that size can come to need, or fails. */
tpcgpu_status budget_admit(Processor *processor);

/* Ends that. Under a limit, it warns if the call went beyond its bound. */
void budget_settle(Processor *processor);

#endif
