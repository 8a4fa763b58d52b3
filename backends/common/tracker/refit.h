/* Filtering the clusters that a piece has already: its seed, or the rows that lead to one end. */
#ifndef TPCGPU_COMMON_TRACKER_REFIT_H
#define TPCGPU_COMMON_TRACKER_REFIT_H

#include "common/tracker/walker.h"

/* A run of rows for each lane. The first and the last have clusters. */
typedef struct Runs {
    const Piece *pieces[LANES];
    int32_t rows[LANES], last_rows[LANES], steps[LANES];
    uint32_t items[LANES], count;
} Runs;

MATHS void add_run(Runs *runs, uint32_t item, const Piece *piece, uint32_t side, int32_t most_rows)
{
    const int32_t step = side == OUTER ? 1 : -1, last = piece->end_rows[side];
    const int32_t rows = piece->end_rows[OUTER] - piece->end_rows[INNER];
    int32_t row = last - step * (rows < most_rows ? rows : most_rows);
    while (piece->clusters[row] == NOTHING) row -= step;
    const uint32_t lane = LANES == 1 ? 0 : runs->count;
    runs->pieces[lane] = piece;
    runs->rows[lane] = row;
    runs->last_rows[lane] = last;
    runs->steps[lane] = step;
    runs->items[lane] = item;
    runs->count++;
}

MATHS void read_entries(const Runs *runs, vint row, vint *cluster, vint *sector)
{
    int32_t clusters[LANES], sectors[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        clusters[lane] = (int32_t)runs->pieces[lane]->clusters[LANE(row, lane)];
        sectors[lane] = runs->pieces[lane]->sectors[LANE(row, lane)];
    }
    *cluster = from_lanes(clusters);
    *sector = from_lanes(sectors);
}

MATHS Walker start_runs(const Tracking *t, const Runs *runs)
{
    Walker walker;
    vint cluster;
    read_entries(runs, from_lanes(runs->rows), &cluster, &walker.sector);
    const ChainRow plane = plane_at(t, from_lanes(runs->rows));
    const Hit hit = fetch_hit(&t->index, cluster);
    chain_start(&walker.filter, &t->noise, &plane, hit.pad, hit.time, hit.q_tot, hit.flags);
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        LANE(walker.filter.bend, lane) = runs->pieces[lane]->bend;
    return walker;
}

/* Leaves each item's walker at its last row, and empties the runs. */
MATHS void filter_runs(const Tracking *t, Runs *runs)
{
    const uint32_t count = runs->count;
    while (runs->count < LANES) add_run(runs, 0, runs->pieces[0], INNER, 0);
    Walker walker = start_runs(t, runs);
    const vint last_row = from_lanes(runs->last_rows), step = from_lanes(runs->steps);
    for (vint row = from_lanes(runs->rows); v_any(row != last_row);) {
        const vmask goes_on = row != last_row;
        row += v_select_int(goes_on, step, v_int(0));
        vint cluster, sector;
        read_entries(runs, row, &cluster, &sector);
        if (v_any(sector != walker.sector)) {
            const vmask is_past = sector == sector_beside(&t->wedges, walker.sector, v_int(1));
            change_sector(&t->wedges, &walker, v_if(is_past, 2) - v_if(sector != walker.sector, 1));
        }
        const ChainRow plane = plane_at(t, row);
        const Hit hit = fetch_hit(&t->index, cluster);
        move_where(t, goes_on, &walker.filter, &plane);
        take_hit(t, goes_on & (cluster >= 0), &walker.filter, &plane, &hit);
    }
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (lane < count) store_walker(&walker, lane, &t->walkers[runs->items[lane]]);
    runs->count = 0;
}

/* Items are this round's seeds. */
MATHS void filter_seeds(const Tracking *t, uint32_t first, uint32_t end)
{
    Runs runs;
    runs.count = 0;
    for (uint32_t i = first; i < end; i++) {
        add_run(&runs, i, &t->pieces[t->first_piece + i], OUTER, TPCGPU_MAX_ROWS);
        if (runs.count == LANES || i + 1 == end) filter_runs(t, &runs);
    }
}

/* Items are ends. */
MATHS void filter_ends(const Tracking *t, uint32_t first, uint32_t end)
{
    const int32_t most_rows = 48;
    Runs runs;
    runs.count = 0;
    for (uint32_t i = first; i < end; i++) {
        const Piece *piece = &t->kept[i / 2];
        if (may_go_on(t, piece, i % 2) || may_turn(t, piece))
            add_run(&runs, i, piece, i % 2, most_rows);
        if (runs.count == LANES || (i + 1 == end && runs.count > 0)) filter_runs(t, &runs);
    }
}

#endif
