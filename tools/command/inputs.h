/* Reads a job's files into buffers. */
#ifndef TPCGPU_TOOLS_INPUTS_H
#define TPCGPU_TOOLS_INPUTS_H

#include "data_set.h"
#include "npy/reader.h"

/* Opens one of the job's inputs, and checks its shape. */
bool open_input(const Job *job, const DataFile *file, NpyReader *reader);

/* Replaces the contents of a buffer in host or pinned memory. */
bool read_into_buffer(const NpyReader *reader, uint64_t first, uint64_t count,
                      tpcgpu_buffer *buffer);

/* Fills job->arrays.in. */
bool load_inputs(Job *job, tpcgpu_memory memory);
bool load_gain(const Job *job, const char *path);

#endif
