/* The memory that a benchmark's runs took of the back end's: the device's, or on the CPU every
 * kind. */
#ifndef TPCGPU_TOOLS_BENCH_MEMORY_H
#define TPCGPU_TOOLS_BENCH_MEMORY_H

#include "job.h"

bool runs_on_cpu(const Job *job);
bool summarize_memory(const Job *job, const Arrays *arrays);

#endif
