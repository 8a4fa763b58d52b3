#include "common/raw/tables.h"

static const uint8_t ALICE_REGION_ROWS[TPCGPU_REGIONS] = {17, 15, 16, 15, 18, 16, 16, 14, 13, 12};

static void place_cells(RawTables *tables, const tpcgpu_pad_plane *plane)
{
    memcpy(tables->row_first_cell, plane->first_pad, sizeof tables->row_first_cell);
    for (uint32_t row = 0, cell = 0; row < plane->rows; row++)
        for (uint32_t pad = 0; pad < plane->pads[row] && cell < LINE_CELLS; pad++)
            tables->cell_place[cell++] = (uint16_t)(pad << 8 | row); /* no page reaches pad 256 */
}

/* Endpoint 0 has the lower half of a region's rows, rounded down. */
static void divide_rows(RawTables *tables)
{
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        uint32_t *first = &tables->stream_first_row[2 * region];
        first[1] = first[0] + ALICE_REGION_ROWS[region] / 2;
        first[2] = first[0] + ALICE_REGION_ROWS[region];
    }
}

/* Endpoint 0 has the lower half of its cards, rounded up. */
static void divide_cards(RawTables *tables, const tpcgpu_wiring *wiring)
{
    memcpy(tables->channel_cell, wiring->cell, sizeof tables->channel_cell);
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        const uint32_t cards = wiring->cards[region];
        const uint32_t lower_half = cards ? (2u << highest_set_bit(cards) / 2) - 1 : 0;
        tables->stream_cards[2 * region] = cards & lower_half;
        tables->stream_cards[2 * region + 1] = cards & ~lower_half;
    }
}

void raw_tables_fill(RawTables *tables, const tpcgpu_decoder_job *job)
{
    memset(tables, 0, sizeof *tables);
    place_cells(tables, job->plane);
    divide_rows(tables);
    if (job->raw->wiring) divide_cards(tables, job->raw->wiring);
}

RawRules raw_rules(const tpcgpu_decoder_job *job, uint32_t time_end)
{
    return (RawRules){.sectors = job->plane->sectors,
                      .first_orbit = job->settings.first_orbit,
                      .time_end = time_end,
                      .skips_bad_pages = job->settings.skip_bad_pages,
                      .reads_rows = job->plane->is_alice,
                      .reads_links = job->raw->wiring};
}

tpcgpu_decoder_job decoder_job_of(const tpcgpu_clusterizer_job *job)
{
    return (tpcgpu_decoder_job){.plane = job->plane,
                                .settings = {.first_orbit = job->settings.first_orbit,
                                             .skip_bad_pages = job->settings.skip_bad_pages,
                                             .last_time_bin = job->settings.last_time_bin},
                                .raw = job->raw};
}
