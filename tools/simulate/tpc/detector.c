#include "detector.h"

#include "maths.h"

static const struct {
    int rows;
    double first_x, pad_length, pad_width;
} REGIONS[] = {{17, 85.225, 0.75, 0.416},  {15, 97.975, 0.75, 0.420}, {16, 109.225, 0.75, 0.420},
               {15, 121.225, 0.75, 0.436}, {18, 135.2, 1.0, 0.600},   {16, 153.2, 1.0, 0.600},
               {16, 171.4, 1.2, 0.608},    {14, 190.6, 1.2, 0.588},   {13, 209.65, 1.5, 0.604},
               {12, 229.15, 1.5, 0.607}};

const uint8_t SIM_PADS[ROWS] = {
    66,  66,  66,  68,  68,  68,  70,  70,  70,  72,  72,  72,  74,  74,  74,  74,  76,  76,  76,
    76,  78,  78,  78,  80,  80,  80,  82,  82,  82,  84,  84,  84,  86,  86,  86,  88,  88,  88,
    90,  90,  90,  90,  92,  92,  92,  94,  94,  94,  92,  92,  92,  94,  94,  94,  96,  96,  96,
    98,  98,  98,  100, 100, 100, 76,  76,  76,  76,  78,  78,  78,  80,  80,  80,  80,  82,  82,
    82,  84,  84,  84,  84,  86,  86,  86,  88,  88,  88,  90,  90,  90,  90,  92,  92,  92,  94,
    94,  94,  94,  96,  96,  96,  98,  98,  98,  100, 100, 102, 102, 102, 104, 104, 104, 106, 110,
    110, 112, 112, 112, 114, 114, 114, 116, 116, 116, 118, 118, 118, 118, 118, 120, 120, 122, 122,
    124, 124, 124, 126, 126, 128, 128, 128, 130, 130, 132, 132, 132, 134, 134, 136, 136, 138, 138};

double sim_pads_per_cm[ROWS];
int sim_first_pad[ROWS + 1];
Band sim_bands[MAX_BANDS];

void sim_init_geometry(void)
{
    int row = 0, band = 0;
    double edge = -1e9;
    for (size_t g = 0; g < COUNT(REGIONS); g++) {
        double length = REGIONS[g].pad_length, start = REGIONS[g].first_x - length / 2;
        for (int i = start > edge + 0.1 ? -1 : 0; i < REGIONS[g].rows; i++, band++) {
            sim_bands[band].lo = edge;
            sim_bands[band].hi = edge = start + (i + 1) * length;
            sim_bands[band].row = i < 0 ? -1 : row;
            if (i < 0) continue;
            sim_pads_per_cm[row] = 1 / REGIONS[g].pad_width;
            sim_first_pad[row + 1] = sim_first_pad[row] + SIM_PADS[row];
            row++;
        }
    }
    sim_bands[band].lo = edge, sim_bands[band].hi = 1e9, sim_bands[band].row = -1;
}
