/* Turns records as a file stores them into ours. */
#ifndef TPCGPU_TOOLS_NPY_CONVERT_H
#define TPCGPU_TOOLS_NPY_CONVERT_H

#include "npy/header.h"
#include "npy/types.h"

enum { NPY_MAX_FIELDS = 32 };

typedef struct NpyConversion {
    const char *path;
    const NpyType *type;
    uint64_t columns;                              /* of a table, or 0 */
    const NpyStoredField *sources[NPY_MAX_FIELDS]; /* of each field of the type; NULL if absent */
    bool identical;                                /* the file has our layout */
} NpyConversion;

/* Matches fields by name. The conversion borrows all three arguments. */
bool npy_plan_conversion(NpyConversion *conversion, const char *path, const NpyHeader *header,
                         const NpyType *type);

/* `index` is the record's in the file, for the message if a value does not fit. */
bool npy_convert(const NpyConversion *conversion, uint64_t index, const uint8_t *stored,
                 uint8_t *record);

#endif
