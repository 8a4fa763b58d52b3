/* How records look in .npy files. */
#ifndef TPCGPU_TOOLS_NPY_TYPES_H
#define TPCGPU_TOOLS_NPY_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <tpcgpu/records.h>

typedef struct NpyField {
    const char *name; /* NULL in an array of plain numbers */
    char kind;        /* NumPy's letter: 'u', 'i' or 'f' */
    uint8_t bytes;    /* of one number */
    uint8_t count;    /* of numbers */
    bool optional;    /* no result depends on it, so it is 0 if a file lacks it */
} NpyField;

/* The fields follow one another without padding. */
typedef struct NpyType {
    size_t record_bytes;
    size_t field_count;
    const NpyField *fields;
} NpyType;

#define NPY_DEFINE_TYPE(name, record, ...)                 \
    static const NpyField name##_FIELDS[] = {__VA_ARGS__}; \
    const NpyType name = {sizeof(record), sizeof name##_FIELDS / sizeof(NpyField), name##_FIELDS}

/* clang-format off */
#define NPY_FIELD(name, kind, bytes) {name, kind, bytes, 1, false}
#define NPY_FLOATS(name, count) {name, 'f', 4, count, false}
/* clang-format on */

extern const NpyType NPY_U8, NPY_U16, NPY_U32, NPY_U64, NPY_I32, NPY_F32; /* named by their bits */
extern const NpyType NPY_DIGIT, NPY_CLUSTER, NPY_TRACK, NPY_TRACK_HIT, NPY_TRACK_EXTRA;
extern const NpyType NPY_ITS_HIT, NPY_ITS_TRACK;

/* A page is a row of bytes. */
const NpyType *npy_type_of(tpcgpu_record record);

#endif
