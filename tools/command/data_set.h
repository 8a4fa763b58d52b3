/* Moves a job's arrays between files and buffers. */
#ifndef TPCGPU_TOOLS_DATA_SET_H
#define TPCGPU_TOOLS_DATA_SET_H

#include "job.h"
#include "npy/reader.h"
#include "npy/writer.h"

extern const DataFile PAGES_FILE, DIGITS_FILE, CLUSTERS_FILE, CLUSTER_COUNTS_FILE;

/* Lists of names, which end with NULL. */
extern const char *const DIGIT_LABEL_FILES[], *const CLUSTER_LABEL_FILES[];
extern const char *const TRACK_FILES[], *const CLUSTER_DEPENDENTS[];

/* Also if it is packed, so that opening it says so. */
bool data_set_has(const char *directory, const DataFile *file);

/* Opens one of the job's inputs, and checks its shape. */
bool open_input(const Job *job, const DataFile *file, NpyReader *reader);

/* Replaces the contents of a buffer in host or pinned memory. */
bool read_into_buffer(const NpyReader *reader, uint64_t first, uint64_t count,
                      tpcgpu_buffer *buffer);

/* Fills job->arrays.in. */
bool load_inputs(Job *job, tpcgpu_memory memory);
bool load_gain(const Job *job, const char *path);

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

/* One warning that lists those of `names` that the directory has. `names` may be NULL. */
void warn_of_files(const char *directory, const char *const *names, const char *remark);
void warn_of_stale_files(const char *directory, const char *const *names);

#endif
