#include "alice.h"

#include <math.h>
#include <string.h>

enum { SECTORS = 36, ROWS = 152, REGIONS = 10, LAYERS = 7 };

static const struct {
    int rows;
    double first_x_cm, pad_length_cm, pad_width_cm;
} REGION[REGIONS] = {{17, 85.225, 0.75, 0.416}, {15, 97.975, 0.75, 0.42},
                     {16, 109.225, 0.75, 0.42}, {15, 121.225, 0.75, 0.436},
                     {18, 135.2, 1.0, 0.6},     {16, 153.2, 1.0, 0.6},
                     {16, 171.4, 1.2, 0.608},   {14, 190.6, 1.2, 0.588},
                     {13, 209.65, 1.5, 0.604},  {12, 229.15, 1.5, 0.607}};

static const uint16_t PADS[ROWS] = {
    66,  66,  66,  68,  68,  68,  70,  70,  70,  72,  72,  72,  74,  74,  74,  74,  76,  76,  76,
    76,  78,  78,  78,  80,  80,  80,  82,  82,  82,  84,  84,  84,  86,  86,  86,  88,  88,  88,
    90,  90,  90,  90,  92,  92,  92,  94,  94,  94,  92,  92,  92,  94,  94,  94,  96,  96,  96,
    98,  98,  98,  100, 100, 100, 76,  76,  76,  76,  78,  78,  78,  80,  80,  80,  80,  82,  82,
    82,  84,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,  90,  90,  90,  92,  92,  92,  94,
    94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 102, 102, 102, 104, 104, 104, 106, 110,
    110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118, 118, 118, 120, 120, 122, 122,
    124, 124, 124, 126, 126, 128, 128, 128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138};

static const float THICKNESS_X0[LAYERS] = {0.005f, 0.005f, 0.005f, 0.01f, 0.01f, 0.01f, 0.01f};

void alice_fill_tpc(tpcgpu_pad_plane *plane, tpcgpu_pad_places *places)
{
    plane->sectors = SECTORS;
    plane->rows = ROWS;
    memcpy(plane->pads, PADS, sizeof PADS);
    for (int r = 0, row = 0; r < REGIONS; r++)
        for (int i = 0; i < REGION[r].rows; i++, row++) {
            places->row_x_cm[row] = (float)(REGION[r].first_x_cm + i * REGION[r].pad_length_cm);
            places->pad_width_cm[row] = (float)REGION[r].pad_width_cm;
            places->pad_length_cm[row] = (float)REGION[r].pad_length_cm;
        }
    places->drift_length_cm = 250;
    places->drift_cm_per_bin = 0.5149842f;
}

void alice_fill_its(tpcgpu_detector *detector)
{
    detector->layers = LAYERS;
    memcpy(detector->layer_thickness_x0, THICKNESS_X0, sizeof THICKNESS_X0);
}

bool alice_has_same_pads(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places)
{
    if (plane->sectors != SECTORS || plane->rows != ROWS ||
        memcmp(plane->pads, PADS, sizeof PADS) != 0)
        return false;
    if (!tpcgpu_has_places(places)) return true;

    const float tolerance_cm = 1e-3f;
    tpcgpu_pad_plane unused;
    tpcgpu_pad_places alice;
    alice_fill_tpc(&unused, &alice);
    for (int row = 0; row < ROWS; row++)
        if (fabsf(places->row_x_cm[row] - alice.row_x_cm[row]) > tolerance_cm ||
            fabsf(places->pad_width_cm[row] - alice.pad_width_cm[row]) > tolerance_cm)
            return false;
    return true;
}
