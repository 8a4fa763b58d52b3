/* Writes a job's files, where they replace nothing that must stay. */
#ifndef TPCGPU_TOOLS_OUTPUTS_H
#define TPCGPU_TOOLS_OUTPUTS_H

#include "data_set.h"
#include "npy/writer.h"

/* Fails if that path is one of the job's inputs. */
bool spares_inputs(const Job *job, const char *output);

/* Starts the step's outputs afresh. The writer of a plain file has no header. */
bool create_output_files(Job *job, NpyWriter files[MAX_OUTPUTS]);
bool append_records(Job *job, NpyWriter *writer, const void *records, uint64_t count);
bool append_buffer(Job *job, NpyWriter *writer, const tpcgpu_buffer *buffer);
bool finish_file(const NpyWriter *writer);

/* All of job->arrays.out, and what the step adds. */
bool write_outputs(Job *job, NpyWriter files[MAX_OUTPUTS]);

/* Adds clusters and counts from host memory, unless they were read from the same files. They are no
 * part of the output's hash. */
bool add_clusters(Job *job, tpcgpu_buffer *const *buffers);

#endif
