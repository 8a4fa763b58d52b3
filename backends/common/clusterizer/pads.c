#include "common/clusterizer/pads.h"

/* O2 tests ALICE's pads for noise in groups of 8, and loses count where a row begins inside a
 * group. Its results depend on the 458 pads that it never looks at. */
static void skip_what_o2_skips(PadLayout *layout, const tpcgpu_pad_plane *plane)
{
    for (uint32_t row = 1; row < plane->rows; row++)
        if (-plane->first_pad[row] % 8 < -(uint32_t)plane->pads[row - 1] % 8)
            layout->row[row].tested_begin = 8;
    layout->row[plane->rows - 1].tested_end &= (uint16_t)~7u;
}

void pad_layout_fill(PadLayout *layout, const tpcgpu_clusterizer_job *job)
{
    const tpcgpu_pad_plane *plane = job->plane;
    memset(layout, 0, sizeof *layout);
    layout->sectors = plane->sectors;
    layout->rows = plane->rows;
    for (uint32_t row = 0; row < plane->rows; row++) {
        const uint32_t pitch = row_pitch(plane->pads[row]);
        layout->row[row].first_column = layout->columns;
        layout->row[row].pads = layout->row[row].tested_end = plane->pads[row];
        layout->columns += pitch;
        layout->widest_pitch = max_u32(layout->widest_pitch, pitch);
    }
    if (plane->is_alice && !job->settings.noisy_all_pads) skip_what_o2_skips(layout, plane);
}

static float stored_gain(float requested)
{
    const float code = roundf(fminf(fmaxf(requested, 0), 2) * 65534 / 2);
    return code / 32767;
}

void pad_gains_fill(float *gains, const PadLayout *layout, const tpcgpu_clusterizer_job *job)
{
    const float *requested = job->gain;
    for (uint32_t sector = 0; sector < layout->sectors; sector++)
        for (uint32_t row = 0; row < layout->rows; row++) {
            const uint32_t pads = layout->row[row].pads;
            for (uint32_t pad = 0; pad < row_pitch(pads); pad++)
                *gains++ = pad < pads ? stored_gain(*requested++) : 0;
        }
}
