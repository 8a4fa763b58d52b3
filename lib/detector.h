#ifndef TPCGPU_LIB_DETECTOR_H
#define TPCGPU_LIB_DETECTOR_H

#include <pthread.h>
#include <tpcgpu/backend.h>
#include <tpcgpu/detector.h>

#include "handle.h"

/* Immutable, so that a started call can hold it while the detector takes another. */
typedef struct GainMap {
    Handle handle;
    uint64_t version;
    float factors[];
} GainMap;

struct tpcgpu_detector {
    Handle handle;
    tpcgpu_pad_plane plane;
    float row_x_cm[TPCGPU_MAX_ROWS];
    float pad_width_cm[TPCGPU_MAX_ROWS];
    float pad_length_cm[TPCGPU_MAX_ROWS];
    float drift_length_cm; /* 0 if the pads' places are not known */
    float drift_cm_per_bin;
    uint32_t layers;
    float layer_thickness_x0[TPCGPU_MAX_ITS_LAYERS];

    pthread_mutex_t gain_lock; /* held only to swap or retain the map */
    GainMap *gain;
    uint64_t gain_versions;
};

extern const HandleType DETECTOR_TYPE;

/* A new reference to the current map, or NULL for unit gain. */
GainMap *detector_retain_gain(tpcgpu_detector *detector);

#endif
