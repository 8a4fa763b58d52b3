/* What the header of a .npy file says. */
#ifndef TPCGPU_TOOLS_NPY_HEADER_H
#define TPCGPU_TOOLS_NPY_HEADER_H

#include "base/file.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MAX_RANK = 64, NPY_NAME_BYTES = 64 };

typedef struct NpyStoredField {
    char name[NPY_NAME_BYTES];
    char kind; /* NumPy's letter; 'V' for a nested record */
    bool big_endian;
    uint64_t bytes; /* of one value */
    uint64_t count; /* of values */
    uint64_t offset;
} NpyStoredField;

typedef struct NpyHeader {
    NpyStoredField *fields; /* to be freed; one without a name unless `structured` */
    size_t field_count;
    bool structured;
    bool fortran_order; /* and that differs from C order */
    int rank;
    uint64_t shape[NPY_MAX_RANK];
    uint64_t length; /* the product of the shape */
    uint64_t record_bytes;
    uint64_t data_offset;
} NpyHeader;

/* Also checks that the file is exactly as long as the header says. */
bool npy_read_header(const File *file, uint64_t file_bytes, NpyHeader *header);

#endif
