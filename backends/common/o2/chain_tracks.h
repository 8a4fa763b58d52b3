/* Makes tracks of the chains that are long enough to pay in this format. It takes one lane. */
#ifndef TPCGPU_COMMON_O2_CHAIN_TRACKS_H
#define TPCGPU_COMMON_O2_CHAIN_TRACKS_H

#include "common/o2/found_tracks.h"

/* A shorter track costs more, in its own columns and the model's first guesses, than it saves. */
enum { O2_MIN_FOUND_HITS = 12 };

enum { O2_MAX_FOUND_TRACKS = TPCGPU_ATTACH_OWNER + 1 };

/* Of the chain that goes on from `cluster`, up to `most`. */
MATHS uint32_t o2_chain_length(const SortedRows *rows, uint32_t cluster, uint32_t most)
{
    uint32_t length = 1;
    while (length < most && (cluster = rows->next[cluster]) != CHAIN_END) length++;
    return length;
}

MATHS bool o2_chain_pays(const SortedRows *rows, uint32_t first)
{
    return o2_chain_length(rows, first, O2_MIN_FOUND_HITS) == O2_MIN_FOUND_HITS;
}

typedef struct O2Spot {
    float x, y;
} O2Spot;

MATHS O2Spot o2_spot(const O2FoundTracks *found, tpcgpu_track_hit hit)
{
    const O2Row row = o2_row(found->tables, hit.sector, hit.row);
    const int32_t pad = (int32_t)packed_pad(found->rows.clusters[hit.cluster]);
    const O2Spot spot = {row.x, o2_measured_y(&row, pad)};
    return spot;
}

/* From the circle through three spots, from the inside out. The model's own circle starts along x
 * and stops the track where it turns back, so it may only turn by so much on the way. */
MATHS float o2_guess_q_pt(O2Spot a, O2Spot b, O2Spot c, float bz_kilogauss)
{
    const float most_sine = 0.8f;
    if (fabsf(bz_kilogauss) <= 0.1f) return 0;
    const float ux = b.x - a.x, uy = b.y - a.y, vx = c.x - b.x, vy = c.y - b.y;
    const float wx = ux + vx, wy = uy + vy;
    const float sides = sqrtf((ux * ux + uy * uy) * (vx * vx + vy * vy) * (wx * wx + wy * wy));
    const float curvature = 2 * (ux * vy - uy * vx) / sides, most = most_sine / wx;
    return -v_min(v_max(curvature, -most), most) / o2_field(bz_kilogauss);
}

/* Writes a chain's track and hits, as those of a particle that flies outward. The chain's first
 * cluster is in `row`, counted over all sectors. */
MATHS void o2_put_found_track(const O2FoundTracks *found, uint32_t index, uint32_t first_hit,
                              uint32_t length, uint32_t cluster, uint32_t row)
{
    const SortedRows *rows = &found->rows;
    const uint32_t sector = row / O2_SECTOR_ROWS;
    const bool runs_outward = rows->next[cluster] > cluster;
    tpcgpu_track_hit *hits = found->hits + first_hit;
    for (uint32_t i = 0; i < length; i++, cluster = rows->next[cluster]) {
        while (cluster >= rows->row_starts[row + 1]) row++;
        while (cluster < rows->row_starts[row]) row--;
        const tpcgpu_track_hit hit = {cluster, (uint8_t)sector,
                                      (uint8_t)(row - sector * O2_SECTOR_ROWS), 0, 0};
        hits[runs_outward ? length - 1 - i : i] = hit;
    }
    /* Only what the compressor reads. */
    tpcgpu_track *track = &found->tracks[index];
    track->first_hit = first_hit;
    track->n_hits = length;
    track->ok = 1;
    track->merged_looper = 0;
    track->q_pt = o2_guess_q_pt(o2_spot(found, hits[length - 1]), o2_spot(found, hits[length / 2]),
                                o2_spot(found, hits[0]), found->bz_kilogauss);
}

#endif
