/* A detector is geometry and calibration: a TPC's pad plane, gains and wiring, and a silicon
 * tracker's layers. It belongs to no context. A processor that is given NULL takes ALICE in Run 3.
 */
#ifndef TPCGPU_DETECTOR_H
#define TPCGPU_DETECTOR_H

#include "status.h"

typedef struct tpcgpu_detector tpcgpu_detector;

typedef struct tpcgpu_geometry {
    uint64_t struct_size;

    /* The TPC; ALICE's if all of it is zero. Every sector has the same pad plane. */
    uint32_t sectors;             /* 1 to TPCGPU_MAX_SECTORS */
    uint32_t rows;                /* 1 to TPCGPU_MAX_ROWS */
    const uint16_t *pads_per_row; /* each 1 to TPCGPU_MAX_PADS */

    /* Where its pads lie: all five or none. The cluster finder needs none. */
    const float *row_x_cm;      /* per row, ascending */
    const float *pad_width_cm;  /* per row */
    const float *pad_length_cm; /* per row */
    float drift_length_cm;
    float drift_cm_per_bin;

    /* The silicon tracker, from the inside out; ALICE's seven layers if all of it is zero. */
    const float *layer_thickness_x0; /* per layer, in radiation lengths */
    uint32_t layers;                 /* up to TPCGPU_MAX_ITS_LAYERS */
    uint32_t reserved;
} tpcgpu_geometry;

/* Copies `geometry` and its arrays. NULL gives ALICE. */
TPCGPU_API tpcgpu_status tpcgpu_detector_create(const tpcgpu_geometry *geometry,
                                                tpcgpu_detector **detector);
TPCGPU_API tpcgpu_status tpcgpu_detector_destroy(tpcgpu_detector *detector);

/* Fills `geometry`, whose struct_size the caller has set. Its arrays are the detector's own. */
TPCGPU_API tpcgpu_status tpcgpu_detector_describe(const tpcgpu_detector *detector,
                                                  tpcgpu_geometry *geometry);

/* Copies a gain map from host memory: a finite factor for every pad, by sector, row and pad.
 * As in O2, factors are limited to [0, 2] and kept to 16 bits. NULL with length 0 restores unit
 * gain. Work that has started keeps the map that it started with. On failure the old map stays. */
TPCGPU_API tpcgpu_status tpcgpu_detector_set_gain(tpcgpu_detector *detector, const float *factors,
                                                  uint64_t length);

/* Copies from host memory the shape of the field, for the TPC's fits: for each of Bx, By and Bz,
 * as a share of the setting bz_kilogauss, the finite coefficients of 1, X, Y, Z, XX, XY, XZ, YY, YZ
 * and ZZ in cm. NULL with length 0 restores a uniform field; it is replaced like a gain map. */
enum { TPCGPU_FIELD_TERMS = 10, TPCGPU_FIELD_COEFFICIENTS = 3 * TPCGPU_FIELD_TERMS };
TPCGPU_API tpcgpu_status tpcgpu_detector_set_field_map(tpcgpu_detector *detector,
                                                       const float *coefficients, uint64_t length);

/* A sector is read out in regions, each through the links of up to 20 cards. */
enum {
    TPCGPU_REGIONS = 10,
    TPCGPU_REGION_CARDS = 20,
    TPCGPU_CARD_CHANNELS = 80,
    TPCGPU_CHANNEL_MAP_BYTES = TPCGPU_REGIONS * TPCGPU_REGION_CARDS * TPCGPU_CARD_CHANNELS * 2
};

/* Copies from host memory the wiring that raw pages of versions 3 and 4 need: a byte for the row
 * and one for the pad of every channel, by region, card and channel. It is the same in all sectors.
 * Both bytes are 255 throughout a card that is not there, and no pad has two channels. A sector may
 * have up to 16384 pads. NULL with length 0 removes the map; otherwise it is replaced like a gain
 * map. */
TPCGPU_API tpcgpu_status tpcgpu_detector_set_channel_map(tpcgpu_detector *detector,
                                                         const uint8_t *map, uint64_t length);

#endif
