/* dE/dx: truncated means of charge over path. They are sums of integers, chosen by their ranks, so
 * that no order of work shows in them. */
#ifndef TPCGPU_COMMON_TPC_FIT_DEDX_H
#define TPCGPU_COMMON_TPC_FIT_DEDX_H

#include "common/tpc_fit/pass.h"

/* A key is, from the top: a band, ADC counts per cm in 1/16, and the hit's index in flight. */
enum { DEDX_HITS = 256, DEDX_VALUE_SHIFT = 8, DEDX_BAND_SHIFT = 28, DEDX_UNIT = 16 };
enum { DEDX_VALUES = 1 << (DEDX_BAND_SHIFT - DEDX_VALUE_SHIFT), NO_DEDX_KEY = INT32_MAX };
enum { BY_Q_MAX, BY_Q_TOT, DEDX_CHARGES };
enum { DEDX_MEANS = DEDX_BANDS + 1 }; /* of the whole track, and then of each band */
#define STEEPEST_DEDX_CROSSING 0.1f   /* pad length / path */

typedef struct DedxKeys {
    int32_t of[DEDX_CHARGES][DEDX_HITS];
} DedxKeys;

/* The clusters of each mean, in 12 bits. Tallies can be added. */
typedef uint64_t DedxTally;
MATHS int32_t tallied(DedxTally tally, int mean) { return (int32_t)(tally >> 12 * mean & 0xFFF); }

/* Makes the keys of one hit. Only those of `first_leg` count. */
MATHS DedxTally make_dedx_keys(const TpcTables *tables, const Point *points, const Note *notes,
                               int lane, int32_t first_leg, uint32_t index, DedxKeys *keys)
{
    const uint32_t place = (uint32_t)v_lane_int(points[index].place, lane);
    const uint32_t charges = (uint32_t)v_lane_int(points[index].charges, lane);
    const uint32_t row = place >> 8 & 0xFF, band = tables->band[row];
    const float inverse_path = v_lane(notes[index].inverse_path, lane);
    const bool counts = inverse_path * tables->pad_length[row] > STEEPEST_DEDX_CROSSING &&
                        (int32_t)(place >> 16 & 0xFF) == first_leg &&
                        !(place >> 24 & TPCGPU_CLUSTER_EDGE);
    UNROLL
    for (int charge = 0; charge < DEDX_CHARGES; charge++) {
        const float value = (float)(charges >> 16 * charge & 0xFFFF) * inverse_path * DEDX_UNIT;
        const uint32_t whole =
            counts && value < DEDX_VALUES - 1 ? (uint32_t)(value + 0.5f) : DEDX_VALUES - 1;
        keys->of[charge][index] =
            counts ? (int32_t)(band << DEDX_BAND_SHIFT | whole << DEDX_VALUE_SHIFT | index)
                   : NO_DEDX_KEY;
    }
    return counts ? 1 + (band < DEDX_BANDS ? UINT64_C(1) << 12 * (band + 1) : 0) : 0;
}

/* The ranks that a mean keeps: from 2/128 of the clusters up to 77/128, and at least one. */
MATHS int32_t first_kept(int32_t count) { return 2 * count / 128; }
MATHS int32_t end_of_kept(int32_t count) { return count == 1 ? 1 : 77 * count / 128; }

MATHS vint if_kept(vint value, vint rank, int32_t count)
{
    return v_select_int((rank >= first_kept(count)) & (rank < end_of_kept(count)), value, v_int(0));
}

/* Adds the values of the keys in `own`, which are among the `length` keys, to the means' sums. */
MATHS void add_kept_values(vint sums[DEDX_MEANS], vint own, const int32_t *keys, uint32_t length,
                           DedxTally tally)
{
    const int32_t without_band = (1 << DEDX_BAND_SHIFT) - 1;
    const vint own_value = own & without_band;
    vint rank = v_int(0), rank_by_band = v_int(0);
    for (uint32_t i = 0; i < length; i++) {
        rank += v_if((keys[i] & without_band) < own_value, 1);
        rank_by_band += v_if(keys[i] < own, 1);
    }
    const vint value = own_value >> DEDX_VALUE_SHIFT;
    sums[0] += if_kept(value, rank, tallied(tally, 0));
    UNROLL
    for (int band = 0; band < DEDX_BANDS; band++) { /* a key of another band ranks outside it */
        sums[band + 1] += if_kept(value, rank_by_band, tallied(tally, band + 1));
        rank_by_band -= tallied(tally, band + 1);
    }
}

MATHS void write_dedx(tpcgpu_track_extra *extra, int charge, int mean, int32_t sum, DedxTally tally)
{
    const int32_t count = tallied(tally, mean), kept = end_of_kept(count) - first_kept(count);
    float *means = charge == BY_Q_TOT ? extra->dedx_tot : extra->dedx_max;
    means[mean] = kept ? (float)sum / (float)(DEDX_UNIT * kept) : 0;
    extra->dedx_clusters = (uint32_t)tallied(tally, 0);
}

#endif
