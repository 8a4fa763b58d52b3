/* Settings are named numbers. Each processor holds its own, through its _set and _get functions;
 * an unknown name, another processor's setting or a value out of range is TPCGPU_ERROR_SETTING.
 * A double holds every value of every type exactly. */
#ifndef TPCGPU_SETTINGS_H
#define TPCGPU_SETTINGS_H

#include "status.h"

typedef int32_t tpcgpu_setting_type;
enum {
    TPCGPU_SETTING_INTEGER = 1,
    TPCGPU_SETTING_BOOLEAN = 2, /* 0 or 1 */
    TPCGPU_SETTING_REAL = 3     /* used in single precision */
};

enum {
    TPCGPU_FOR_CLUSTERIZER = 1,
    TPCGPU_FOR_O2_COMPRESSOR = 2,
    TPCGPU_FOR_O2_DECOMPRESSOR = 4,
    TPCGPU_FOR_ITS_FITTER = 8,
    TPCGPU_FOR_DECODER = 16,
    TPCGPU_FOR_COMPRESSOR = 32,
    TPCGPU_FOR_DECOMPRESSOR = 64,
    TPCGPU_FOR_TPC_FITTER = 128,
    TPCGPU_FOR_TRACKER = 256
};

typedef struct tpcgpu_setting_info {
    uint64_t struct_size;
    const char *name; /* in static storage */
    const char *help; /* one line, likewise */
    tpcgpu_setting_type type;
    uint32_t processors; /* that have it: a sum of TPCGPU_FOR_* */
    double default_value;
    double minimum; /* inclusive */
    double maximum; /* inclusive */
} tpcgpu_setting_info;

TPCGPU_API uint32_t tpcgpu_setting_count(void);

/* These fill `info`, whose struct_size the caller has set. Indices may change between releases.
 * A name has several entries if its default differs between processors. Then _find gives the first,
 * with the `processors` of all. */
TPCGPU_API tpcgpu_status tpcgpu_setting_describe(uint32_t index, tpcgpu_setting_info *info);
TPCGPU_API tpcgpu_status tpcgpu_setting_find(const char *name, tpcgpu_setting_info *info);

#endif
