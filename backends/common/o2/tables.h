/* The constants of the track model. They are part of the format, to the bit. */
#ifndef TPCGPU_COMMON_O2_TABLES_H
#define TPCGPU_COMMON_O2_TABLES_H

#include "common/o2/format.h"

enum { O2_FRAMES = O2_SECTORS / 2, O2_MATERIALS = 129, O2_ZERO_Q_PT_CODE = 127 };

/* What the gas does to a pion of one momentum, per centimetre. */
enum { O2_LOSS, O2_STRAGGLING, O2_SCATTERING, O2_MAX_PATH, O2_MATERIAL_CONSTANTS };

typedef struct O2Tables {
    float row_x_cm[O2_SECTOR_ROWS], pad_width_cm[O2_SECTOR_ROWS], pads[O2_SECTOR_ROWS];
    float sine[O2_FRAMES], cosine[O2_FRAMES];
    float material[O2_MATERIALS * O2_MATERIAL_CONSTANTS]; /* by |code - O2_ZERO_Q_PT_CODE| */
} O2Tables;

SHARED void o2_fill_tables(O2Tables *tables, const tpcgpu_o2_rows *rows);

#endif
