/* The TPC that is simulated. Units are cm, GeV, tesla, time bins and ADC counts. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_DETECTOR_H
#define TPCGPU_TOOLS_SIMULATE_TPC_DETECTOR_H

#include "simulate/tpc.h"

enum {
    SECTORS = TPC_SIMULATION_SECTORS,
    ROWS = 152,
    PADS_PER_SECTOR = 14560,
    MAX_BANDS = ROWS + 5
};

#define BZ (-0.500668) /* uniform solenoid field, the nominal value at 30 kA */
#define DRIFT_LENGTH 250.0
#define BIN_US 0.19960628 /* 8 LHC bunch spacings, in microseconds */
#define DRIFT_CM_PER_BIN (2.58 * BIN_US)
#define DIFFUSION_T 0.0209 /* cm per sqrt(cm) of drift */
#define DIFFUSION_L 0.0221
#define GEM_SPREAD 0.03             /* width of one avalanche on the pad plane */
#define ATTACHMENT (0.00125 / 2.58) /* share of electrons lost per cm of drift */
#define IONISATIONS_PER_CM 14.0     /* primary ionisations of a minimum-ionising particle */
#define GEM_EFFICIENCY 0.528        /* chance that an electron starts an avalanche */
#define GAIN_VARIANCE 3.45          /* <g^2>/<g>^2 of one electron's gain g, losses included */
#define ADC_PER_ELECTRON 2.983      /* pulse height at gain 2000, 20 mV/fC, 2.2 V per 1024 counts */
#define PEAKING_BINS (0.160 / BIN_US)
#define NOISE_ADC 0.9
#define THRESHOLD_QUARTERS 12    /* zero suppression keeps 3.0 ADC and more */
#define SATURATION_QUARTERS 4092 /* 1023.0 ADC */

#define GAS_INNER_R 79.0
#define GAS_OUTER_R 258.0
#define TAN10 0.17632698070846498
#define COS20 0.93969262078590838
#define SIN20 0.34202014332566873

/* Along local x a sector is a sequence of bands: pad rows, and gaps whose row is -1. */
typedef struct Band {
    double lo, hi;
    int row;
} Band;

extern const uint8_t SIM_PADS[ROWS];
extern double sim_pads_per_cm[ROWS];
extern int sim_first_pad[ROWS + 1];
extern Band sim_bands[MAX_BANDS];

void sim_init_geometry(void);

#endif
