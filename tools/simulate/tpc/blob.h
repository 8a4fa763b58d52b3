/* What transport hands to the electronics. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_BLOB_H
#define TPCGPU_TOOLS_SIMULATE_TPC_BLOB_H

#include <stdint.h>

#include "vector.h"

enum {
    TAPS = 8, /* a blob covers TAPS pads and TAPS time bins, */
    PAD_LEAD = 3,
    TIME_LEAD = 2, /* starting this far before the pad and the bin it falls in */
    PHASES = 64,   /* positions per pad and per time bin */
    WIDTHS = 36,
    WIDTH_STEPS = 32, /* width index w stands for a sigma of (w + 0.5) / WIDTH_STEPS */
    ADC_UNIT = 256    /* charge is summed in 1/256 ADC */
};

typedef struct {  /* a Gaussian charge cloud on one pad row */
    int32_t time; /* arrival, in 1/PHASES bin, plus TAPS bins to keep it positive */
    float charge; /* pulse height if it were a point, in 1/ADC_UNIT ADC */
    uint32_t collision;
    uint16_t track;
    uint16_t pad; /* in 1/PHASES pad, plus 1 pad */
    uint8_t sector, row, pad_width, time_width;
} Blob;
typedef VECTOR(Blob) Blobs;

#endif
