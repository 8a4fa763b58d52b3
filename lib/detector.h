#ifndef TPCGPU_LIB_DETECTOR_H
#define TPCGPU_LIB_DETECTOR_H

#include <pthread.h>
#include <tpcgpu/backend.h>
#include <tpcgpu/detector.h>

#include "handle.h"

/* Immutable, so that a started call can hold it while the detector takes another. */
typedef struct Calibration {
    Handle handle;
    uint64_t version;
    _Alignas(8) char data[];
} Calibration;

typedef enum CalibrationKind {
    GAIN_FACTORS, /* floats */
    WIRING,       /* a tpcgpu_wiring */
    FIELD_MAP,    /* TPCGPU_FIELD_COEFFICIENTS floats */
    CALIBRATION_KINDS
} CalibrationKind;

struct tpcgpu_detector {
    Handle handle;
    tpcgpu_pad_plane plane;
    tpcgpu_pad_places places;
    uint32_t layers;
    float layer_thickness_x0[TPCGPU_MAX_ITS_LAYERS];

    pthread_mutex_t lock; /* held only to swap or retain a calibration */
    Calibration *calibrations[CALIBRATION_KINDS];
    uint64_t versions;
};

extern const HandleType DETECTOR_TYPE;

/* Checks a geometry's TPC, and copies it. */
tpcgpu_status tpc_from_geometry(const tpcgpu_geometry *geometry, tpcgpu_pad_plane *plane,
                                tpcgpu_pad_places *places);

/* A geometry that points into these. `places` is NULL if they are not known. */
tpcgpu_geometry tpc_geometry(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places);

/* A new reference to the current one, or NULL if there is none. */
Calibration *detector_retain_calibration(tpcgpu_detector *detector, CalibrationKind kind);

#endif
