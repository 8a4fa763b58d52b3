/* Monte Carlo labels go through in the same pieces as their digits. Offsets count from the start of
 * the file in a file, and from the start of the piece in a buffer. */
#ifndef TPCGPU_TOOLS_LABEL_FILES_H
#define TPCGPU_TOOLS_LABEL_FILES_H

#include "inputs.h"
#include "outputs.h"

typedef struct LabelReader {
    NpyReader labels, offsets;
} LabelReader;

/* Checks the number of offsets, the first and the last. Close the reader even after a failure. */
bool open_digit_labels(const Job *job, uint64_t digits, LabelReader *reader);
void close_labels(LabelReader *reader);

/* Those of digits [first, end), into buffers in host or pinned memory. */
bool read_labels(const LabelReader *reader, uint64_t first, uint64_t end, tpcgpu_buffer *labels,
                 tpcgpu_buffer *offsets);

typedef struct LabelWriter {
    NpyWriter *labels, *offsets;
} LabelWriter;

bool begin_labels(LabelWriter writer);

/* Spoils the contents of `offsets`. */
bool append_labels(LabelWriter writer, const tpcgpu_buffer *labels, tpcgpu_buffer *offsets);

/* Adds both arrays to the job's hash, and then narrows the offsets to 32 bits if they fit. */
bool finish_labels(Job *job, LabelWriter writer);

#endif
