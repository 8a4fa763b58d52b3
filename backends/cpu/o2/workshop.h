/* What the compressor and the decompressor keep between calls, and their threads' first fault. */
#ifndef TPCGPU_CPU_O2_WORKSHOP_H
#define TPCGPU_CPU_O2_WORKSHOP_H

#include "common/o2/faults.h"
#include "common/o2/tables.h"
#include "cpu/clusters/track_lists.h"
#include "cpu/o2/found_tracks.h"

enum { O2_MAX_ARRAYS = 12 };

typedef struct O2Workshop {
    const tpcgpu_device *device;
    O2Tables tables;
    bool has_tables;
    Scratch arrays[O2_MAX_ARRAYS];
    O2TrackFinder finder; /* the compressor's */
    InputFault fault;
} O2Workshop;

tpcgpu_status o2_workshop_create(tpcgpu_device *device, void **state);
void o2_workshop_destroy(void *state);

/* Readies it for a call. */
void o2_workshop_open(O2Workshop *shop, const tpcgpu_o2_rows *rows);

#endif
