/* Writes .npy files byte for byte as NumPy does, without knowing their length beforehand. */
#ifndef TPCGPU_TOOLS_NPY_WRITER_H
#define TPCGPU_TOOLS_NPY_WRITER_H

#include "base/output.h"
#include "npy/types.h"

typedef struct NpyWriter {
    const File *file;
    const NpyType *type;
    uint32_t columns; /* 0 for an array with one axis */
    uint64_t length;  /* in records, over both axes */
    uint64_t data_offset;
} NpyWriter;

/* Adds the file `directory`/`name` to `output`, which owns it. */
bool npy_create(NpyWriter *writer, Output *output, const char *directory, const char *name,
                const NpyType *type, uint32_t columns);

/* Writes records from index `first` on, in any order of calls. */
bool npy_write(NpyWriter *writer, uint64_t first, const void *records, uint64_t count);

bool npy_read_back(const NpyWriter *writer, uint64_t first, uint64_t count, void *records);

/* Turns what has been written from NPY_U64 into NPY_U32, in place. Every number must fit. */
bool npy_narrow(NpyWriter *writer);

/* Writes the header, once all records are there. */
bool npy_finish(const NpyWriter *writer);

#endif
