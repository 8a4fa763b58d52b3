#include "fuzz/o2/input.h"

#include "base/failure.h"
#include "common/o2/format.h"
#include "fuzz/source.h"

enum { MOST_PATCHES = 3, FILLED_ROWS = 3 };

typedef struct Plan {
    float bz_kilogauss;
    int32_t last_time_bin;
    uint16_t missing_rows;
    uint8_t mask, tracks, patch_count, cut_bytes;
    struct {
        uint16_t row, length;
    } rows[FILLED_ROWS];
    struct {
        uint8_t offset, value;
    } patches[MOST_PATCHES];
} Plan;

#define DRAW(source, entry) draw(source, &(entry), sizeof(entry))

static void pack_columns(tpcgpu_o2_header *header)
{
    header->total_bytes = sizeof *header + 1;
    for (int column = TPCGPU_O2_COLUMNS - 1; column >= 0; column--) {
        header->column_offset[column] = header->total_bytes;
        header->total_bytes += o2_column_bytes(header, column);
    }
}

static tpcgpu_o2_header plan_header(O2Recipe recipe, const Plan *plan, const uint8_t *lengths)
{
    tpcgpu_o2_header header = {.tracks = plan->tracks,
                               .rows = O2_ROWS - plan->missing_rows % O2_ROWS,
                               .mask = plan->mask % 8,
                               .bz_kilogauss = plan->bz_kilogauss,
                               .last_time_bin = plan->last_time_bin};
    if (!recipe.keeps_field) header.bz_kilogauss = 0.1f * (float)*(const int8_t *)plan;
    for (int track = 0; track < plan->tracks; track++) header.residuals += lengths[track];
    header.attached = header.residuals + header.tracks;
    for (int i = 0; i < FILLED_ROWS; i++) header.unattached += plan->rows[i].length % 2048;
    (recipe.is_packed ? pack_columns : o2_lay_out)(&header);
    return header;
}

static void draw_track(Source *source, const O2Columns *c, uint32_t track, uint32_t first_residual)
{
    DRAW(source, c->q_pt[track]);
    DRAW(source, c->first_row[track]);
    DRAW(source, c->first_sector[track]);
    DRAW(source, c->first_time[track]);
    DRAW(source, c->first_pad[track]);
    for (uint32_t at = first_residual; at + 1 < first_residual + c->track_length[track]; at++) {
        DRAW(source, c->row_step[at]);
        DRAW(source, c->sector_leg_step[at]);
        DRAW(source, c->time_residual[at]);
        DRAW(source, c->pad_residual[at]);
    }
}

static void confine_places(const tpcgpu_o2_header *header, const O2Columns *c)
{
    for (uint32_t track = 0; track < header->tracks; track++) {
        c->first_row[track] %= O2_SECTOR_ROWS;
        c->first_sector[track] %= O2_SECTORS;
    }
    for (uint32_t at = 0; at < header->residuals; at++) {
        c->row_step[at] %= O2_SECTOR_ROWS;
        c->sector_leg_step[at] %= 2 * O2_SECTORS;
    }
}

static void build(Source *source, O2Trial *trial)
{
    Plan plan;
    uint8_t lengths[UINT8_MAX]; /* each less 1 */
    DRAW(source, plan);
    draw(source, lengths, plan.tracks);
    const tpcgpu_o2_header header = plan_header(trial->recipe, &plan, lengths);
    trial->bytes = must_allocate(trial->length = header.total_bytes, 1);
    memcpy(trial->bytes, &header, sizeof header);

    const O2Columns columns = o2_columns(&header, trial->bytes);
    for (int i = 0; i < FILLED_ROWS; i++)
        columns.row_length[plan.rows[i].row % header.rows] += plan.rows[i].length % 2048;
    for (uint32_t track = 0, residual = 0; track < header.tracks; residual += lengths[track++]) {
        columns.track_length[track] = lengths[track] + 1;
        draw_track(source, &columns, track, residual);
    }
    if (!trial->recipe.keeps_places) confine_places(&header, &columns);
    for (int column = 0; column <= O2_SIGMA_TIME_U; column++) /* all take the same bytes */
        if (column <= O2_FLAGS_A || column == O2_SIGMA_PAD_A || column == O2_SIGMA_TIME_A ||
            column >= O2_Q_TOT_U)
            draw(&(Source){source->at, source->left}, o2_column(&header, trial->bytes, column),
                 o2_column_bytes(&header, column));

    for (int i = 0; i < plan.patch_count % (MOST_PATCHES + 1); i++)
        trial->bytes[plan.patches[i].offset % trial->length] = plan.patches[i].value;
    if (plan.patch_count >> 7) trial->length -= plan.cut_bytes % trial->length;
}

O2Trial o2_trial_of_input(const uint8_t *input, size_t size)
{
    Source source = {input, size};
    O2Trial trial;
    DRAW(&source, trial.recipe);
    if (trial.recipe.is_literal) {
        trial.bytes = must_allocate(trial.length = source.left, 1);
        draw(&source, trial.bytes, trial.length);
    } else build(&source, &trial);
    return trial;
}
