#ifndef TPCGPU_COMMON_FRAME_TIME_H
#define TPCGPU_COMMON_FRAME_TIME_H

#include <tpcgpu/records.h>

enum { TRIGGERED_BINS = 601 };

/* The first time bin that the setting last_time_bin does not allow. */
static inline uint32_t frame_time_end(int32_t last_time_bin)
{
    if (last_time_bin < 0) return TPCGPU_MAX_TIME_BINS;
    return last_time_bin ? (uint32_t)last_time_bin + 1 : (uint32_t)TRIGGERED_BINS;
}

#endif
