/* What the model remembers along a stream, and how that and a cluster's earlier fields choose the
 * table of the next field.
 *
 * Contexts that differ only in their lowest bits may share a table, so what matters most comes
 * first. Logarithms and features are in 1/256.
 */
#ifndef TPCGPU_COMMON_ARCHIVE_CONTEXTS_H
#define TPCGPU_COMMON_ARCHIVE_CONTEXTS_H

#include "common/archive/channel.h"

typedef struct Walk {
    vint strays; /* not 0 once a row was outside the detector */
    vint last_kind;

    vuint head_place;
    vint heads;
    vint density; /* the running mean of the gaps' logarithms */

    /* Of the chain so far. */
    vint length, row, row_group;
    vint falls;   /* 1 if its last step went to a lower row */
    vint outlook; /* how likely it is to go on: see remember_link */
    vint means[MEANS];
    ChainFilter filter;
} Walk;

/* A cluster, as far as it is known. */
typedef struct Step {
    vmask follows;
    vint row, row_group, pads;
    vint kind; /* its class */
    vint flags, q_tot, time, pad, sigma_pad, sigma_time, q_max;
    ChainExpectation expected;
    vint features[FEATURES];
} Step;

MATHS vmask has(const Step *step, int32_t bits) { return (step->kind & bits) != 0; }

MATHS vint log_of_int(vint x) { return log_of(v_to_float(x)); }
MATHS vint absolute(vint x) { return v_max_int(x, -x); }

/* One of `count` levels of 2^shift each, from `low` on. */
MATHS vint level(vint x, int32_t low, int shift, int32_t count)
{
    return v_clamp_int((x - low) >> shift, 0, count - 1);
}

/* How far a coordinate is from a whole one: 0 to 32. */
MATHS vint off_centre(vint x) { return absolute(((x + 32) & 63) - 32); }

/* ---- Features ---- */

MATHS vint charge_feature(vint charge) { return log_of_int(charge + 1) - 6 * 256; }
MATHS vint width_feature(vuint width) { return 16 * v_min_int((vint)width, v_int(64)) - 320; }

MATHS vint slope_feature(vfloat slope) { return log_of(1.f + slope * slope); }

MATHS void set_chain_features(Step *step, const Walk *walk)
{
    vint *features = step->features;
    features[FEATURE_CHAINED] = v_int(256);
    UNROLL
    for (int i = 0; i < MEANS; i++) features[FEATURE_MEAN_ONE + i] = walk->means[i] >> 4;
    features[FEATURE_SLOPE_PAD] = slope_feature(step->expected.pad_slope);
    features[FEATURE_SLOPE_TIME] = slope_feature(step->expected.time_slope);
    UNROLL
    for (int i = FEATURE_CHAINED; i <= FEATURE_SLOPE_TIME; i++)
        features[i] = v_select_int(step->follows, features[i], v_int(0));
}

MATHS void set_class_features(Step *step)
{
    step->features[FEATURE_ONE] = v_int(256);
    UNROLL
    for (int i = 0; i < 4; i++) step->features[FEATURE_SPLIT_PAD + i] = (step->kind >> i & 1) << 8;
}

MATHS void set_place_features(Step *step)
{
    vint *features = step->features;
    const vint off_pad = off_centre(step->pad), off_time = off_centre(step->time);
    features[FEATURE_Q_TOT] = charge_feature(step->q_tot);
    features[FEATURE_OFF_PAD] = off_pad * off_pad >> 2;
    features[FEATURE_OFF_TIME] = off_time * off_time >> 2;
}

/* Grows with the charge's second moment about the nearest cell, as the peak's share falls. */
MATHS vint spread(vint width, vint off_feature)
{
    return log_of_int(512 + width * width + off_feature) - 10 * 256;
}

MATHS void set_spread_features(Step *step, vint sigma_pad, vint sigma_time)
{
    vint *features = step->features;
    UNROLL
    for (int i = 0; i < 2; i++) {
        const vint own = spread(i ? sigma_time : sigma_pad, features[FEATURE_OFF_PAD + i]);
        features[FEATURE_SPREAD_PAD + i] = own;
        features[FEATURE_SPREAD_PAD_SQUARED + i] = own * own >> 8;
    }
}

/* The sum wraps, which only a hostile model makes it do. */
MATHS vint predict(const Model *model, const Step *step, int predictor, bool has_chains)
{
    vuint sum = (vuint)v_int(0);
    UNROLL
    for (int i = 0; i < FEATURES; i++)
        if (i < (int)target_of(predictor) && is_in_use(i, has_chains))
            sum += (vuint)step->features[i] * (uint32_t)model->weights[predictor][i];
    return (vint)sum >> WEIGHT_FRACTION_BITS;
}

/* ---- Memory ---- */

MATHS void remember_head(Walk *walk, const Step *step, vuint place)
{
    const vint gap = (vint)((place - walk->head_place) >> 1);
    const vint rate = v_min_int(v_bit_length(walk->heads >> 1), v_int(4));
    const vint density = walk->density + ((log_of(v_to_float(gap) + 4.f) - walk->density) >> rate);
    walk->density = v_select_int(step->follows, walk->density, density);
    walk->head_place = v_select_uint(step->follows, walk->head_place, place);
    walk->heads += v_if(v_not(step->follows), 1);
}

MATHS vint margin(const Step *step, vint pad) { return v_min_int(pad, 64 * step->pads - 64 - pad); }

MATHS void remember_link(Walk *walk, const Step *step)
{
    const vint *features = step->features;
    walk->length = v_select_int(step->follows, walk->length, v_int(0)) + 1;
    walk->row = step->row;
    walk->row_group = step->row_group;

    const vint rate = v_select_int(walk->length < 3, v_int(2), v_int(3));
    const vint values[MEANS] = {v_int(256), features[FEATURE_Q_TOT] - features[FEATURE_PAD_LENGTH],
                                features[FEATURE_SIGMA_PAD], features[FEATURE_SIGMA_TIME]};
    UNROLL
    for (int i = 0; i < MEANS; i++) {
        const vint mean = v_select_int(step->follows, walk->means[i], v_int(0));
        walk->means[i] = mean + ((16 * values[i] - mean) >> rate);
    }

    /* How near the next cluster would be to the row's end, and how steep the chain is. */
    const vint onward = v_truncate(64.f * step->expected.pad_slope) * (1 - 2 * walk->falls);
    walk->outlook = level(margin(step, step->pad + onward), -64, 6, 4) << 3 |
                    level(features[FEATURE_SLOPE_PAD] + features[FEATURE_SLOPE_TIME], 0, 8, 8);
}

/* ---- Contexts. Where a cluster that follows has its own, they are the upper half. ---- */

MATHS vint link_context(const Walk *walk, const Model *model)
{
    const vint last_row = v_select_int(walk->falls == 1, v_int(0), v_int(model->rows - 1));
    const vint of_chain = 256 + (walk->outlook << 2 | level(v_bit_length(walk->length), 2, 0, 4));
    return v_select_int(walk->length < 2, walk->row_group,
                        v_select_int(walk->row == last_row, v_int(128), of_chain));
}

MATHS vint class_context(const Walk *walk, const Step *step)
{
    const vint of_chain = level(margin(step, step->expected.pad), 64, 5, 4) << 4 |
                          v_if((walk->last_kind & CLASS_SPLIT) != 0, 8) |
                          level(step->features[FEATURE_MEAN_SIGMA_PAD], -128, 5, 8);
    return v_select_int(step->follows, 256 + of_chain, step->row_group);
}

MATHS vint q_tot_context(const Step *step, vint predicted)
{
    return v_if(step->follows, 256) | v_if(has(step, TPCGPU_CLUSTER_SINGLE), 128) |
           v_if(has(step, CLASS_SPLIT), 64) | level(predicted, -3 * 256, 5, 64);
}

MATHS vint residual_context(const Step *step, vmask is_whole, vfloat variance)
{
    return 256 + (v_if(is_whole, 128) | level(log_of(variance), 5 * 256, 6, 64) << 1 |
                  v_if(has(step, CLASS_SPLIT), 1));
}

MATHS vint time_context(const Walk *walk, const Step *step)
{
    const vmask is_whole = has(step, CLASS_WHOLE_TIME);
    const vint of_head = v_if(is_whole, 128) | level(walk->density, 2 * 256, 6, 64) << 1 |
                         v_if(has(step, CLASS_SPLIT), 1);
    return v_select_int(step->follows,
                        residual_context(step, is_whole, step->expected.time_variance), of_head);
}

MATHS vint pad_context(const Step *step)
{
    const vmask is_whole = has(step, CLASS_WHOLE_PAD);
    return v_select_int(step->follows,
                        residual_context(step, is_whole, step->expected.pad_variance),
                        v_if(has(step, TPCGPU_CLUSTER_EDGE), 64) | step->row_group);
}

/* A charge that lies between two cells cannot be narrow. */
MATHS vint width_context(const Step *step, vint predicted, vint coordinate, vmask is_whole)
{
    const vint off = v_min_int(off_centre(coordinate) >> 2, v_int(7));
    const vint noise = v_select_int(has(step, CLASS_SPLIT), v_int(3),
                                    level(step->features[FEATURE_Q_TOT], -256, 8, 3));
    return v_select_int(is_whole, v_if(has(step, TPCGPU_CLUSTER_SINGLE), 1),
                        (level(predicted, -192, 5, 15) + 1) << 5 | off << 2 | noise);
}

MATHS vint q_max_context(const Step *step, vint predicted)
{
    const vint size = step->features[FEATURE_SPREAD_PAD] + step->features[FEATURE_SPREAD_TIME];
    return level(predicted, -4 * 256, 4, 128) << 2 | level(size, -192, 7, 4);
}

#endif
