/* The channel map that --mapping or $O2_ROOT names. */
#ifndef TPCGPU_TOOLS_MAPPING_H
#define TPCGPU_TOOLS_MAPPING_H

#include <stdbool.h>
#include <tpcgpu/detector.h>

/* In place of a path: a map for those who have no O2. */
#define MADE_UP_MAPPING "made-up"

typedef struct Mapping {
    char *source;  /* where it was found; NULL if there is none */
    char *absence; /* why there is none, and how to give one */
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
} Mapping;

/* Gives the detector the map at `path`. If that is NULL it tries $O2_ROOT, and does not fail, since
 * the pages may need no map. Free the mapping even after a failure. */
bool mapping_load(Mapping *mapping, const char *path, tpcgpu_detector *detector);
void mapping_free(Mapping *mapping);

#endif
