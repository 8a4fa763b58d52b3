/* The cluster finder's settings in the units that it computes in, and what they say of one digit.
 *
 * A charge Q is a 14-bit integer in 1/16 ADC counts. A cell holds the value 2Q + 1, which keeps
 * the order of charges and leaves 0 for "no digit": a digit of charge 0 can still be shared.
 */
#ifndef TPCGPU_COMMON_CLUSTERIZER_RULES_H
#define TPCGPU_COMMON_CLUSTERIZER_RULES_H

#include <float.h>

#include "common/lanes.h"
#include "common/services.h"

enum {
    VALUE_BITS = 15,
    VALUE_MASK = (1 << VALUE_BITS) - 1,
    HALO_BINS = 8, /* a cluster depends on no cell further from its peak */
    NEVER_NOISY = 0xFFFF
};

typedef struct FinderRules {
    int32_t peak_value;  /* a candidate's value exceeds this */
    int32_t open_value;  /* and an open cell's this */
    int32_t inner_share; /* the remaining charges are Q */
    int32_t dip_abs, dip_rel;
    int32_t total_cut, single_time_cut, single_pad_cut, min_split;
    float time_shift;
    uint32_t time_end; /* every digit is earlier */

    /* O2 cuts time into overlapping fragments. They show only in the noisy-pad test, which looks
     * at the bins that each fragment owns, and bars a pad from that fragment on. */
    uint32_t fragment_step;
    uint32_t fragments;  /* that are tested; the last one's verdict holds to the end of the frame */
    uint32_t tested_end; /* where the last one's window ends; 0 if the test is off */
    uint32_t noisy_per_1000, noisy_run;
    uint32_t saturated_value; /* a pad that reaches this is never noisy */
} FinderRules;

SHARED FinderRules finder_rules(const tpcgpu_clusterizer_settings *settings);

MATHS vmask charge_is_valid(vfloat charge) { return (charge >= 0) & (charge <= FLT_MAX); }

/* Of a charge that has been multiplied by its pad's gain. */
MATHS vint cell_value(vfloat charge)
{
    return 2 * v_truncate(v_min(charge * 16, v_float(16383))) + 1;
}

MATHS uint32_t fragment_of(const FinderRules *rules, uint32_t time)
{
    const uint32_t fragment = time < HALO_BINS ? 0 : (time - HALO_BINS) / rules->fragment_step;
    return min_u32(fragment, rules->fragments - 1);
}

MATHS uint32_t fragment_begin(const FinderRules *rules, uint32_t fragment)
{
    return fragment ? fragment * rules->fragment_step + HALO_BINS : 0;
}

/* Of the peaks that a fragment's verdict holds for. */
MATHS uint32_t fragment_end(const FinderRules *rules, uint32_t fragment)
{
    return fragment + 1 < rules->fragments ? fragment_begin(rules, fragment + 1)
                                           : (uint32_t)TPCGPU_MAX_TIME_BINS;
}

MATHS uint32_t noise_window_end(const FinderRules *rules, uint32_t fragment)
{
    return fragment + 1 < rules->fragments ? fragment_begin(rules, fragment + 1)
                                           : rules->tested_end;
}

/* What a pad did in a fragment's window. Bins with Q = 0 do not count. */
typedef struct NoiseTally {
    uint32_t bins;
    uint32_t longest_run;
    uint32_t highest_value;
} NoiseTally;

MATHS bool is_noisy(const FinderRules *rules, uint32_t fragment, NoiseTally tally)
{
    const uint64_t window = noise_window_end(rules, fragment) - fragment_begin(rules, fragment);
    const uint32_t limit = (uint32_t)(rules->noisy_per_1000 * window / 1000);
    const bool is_busy = (limit > 0 && tally.bins >= limit) ||
                         (rules->noisy_run > 0 && tally.longest_run >= rules->noisy_run);
    return is_busy && tally.highest_value < rules->saturated_value;
}

/* Bounds a pad's tally from above by its counts in consecutive stretches of time, which clears
 * nearly all pads at little cost. A run passes through a stretch only if that has `full_count`. */
typedef struct NoiseBound {
    uint32_t bins, open_run, longest_run;
} NoiseBound;

MATHS void add_stretch(NoiseBound *bound, uint32_t count, uint32_t full_count)
{
    bound->bins += count;
    bound->longest_run = max_u32(bound->longest_run, bound->open_run + count);
    bound->open_run = count + (count >= full_count ? bound->open_run : 0);
}

/* In the first fragment. */
MATHS bool may_be_noisy(const FinderRules *rules, NoiseBound bound)
{
    const NoiseTally most = {bound.bins, bound.longest_run, 0};
    return is_noisy(rules, 0, most);
}

#endif
