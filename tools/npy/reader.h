/* Reads what NumPy writes: any version, byte order and axis order, and records whose fields are
 * padded, in another order, of other numeric types, or more than are needed. */
#ifndef TPCGPU_TOOLS_NPY_READER_H
#define TPCGPU_TOOLS_NPY_READER_H

#include "npy/convert.h"

typedef struct NpyReader {
    File file;
    NpyHeader header; /* has the shape and the length */
    NpyConversion conversion;
} NpyReader;

/* After a failure the reader is closed. */
bool npy_open(NpyReader *reader, const char *path, const NpyType *type);

/* Reads `count` records from index `first` on, both counted in C order over all axes. */
bool npy_read(const NpyReader *reader, uint64_t first, uint64_t count, void *records);

/* Begins a failure with "FILE has the shape (...)", for the caller to go on. */
void npy_blame_shape(const NpyReader *reader);

/* Also takes a zeroed reader. */
void npy_close(NpyReader *reader);

/* All records of a file, to be freed, or NULL. */
void *npy_load(const char *path, const NpyType *type, uint64_t *length);

#endif
