#include "common/clusterizer/rules.h"

#include "common/frame_time.h"

static int32_t value_of_adc(int32_t adc) { return 2 * 16 * adc + 1; }

static uint32_t time_end(const tpcgpu_clusterizer_settings *settings)
{
    /* A negative shift moves clusters towards the end of what their time field can hold. */
    const uint32_t end = TPCGPU_MAX_TIME_BINS - (uint32_t)ceilf(fmaxf(-settings->time_shift, 0));
    return min_u32(end, frame_time_end(settings->last_time_bin));
}

/* The range of time that O2 would cut into fragments. An open-ended frame has only whole ones. */
static uint32_t fragmented_bins(const tpcgpu_clusterizer_settings *settings)
{
    const uint32_t length = (uint32_t)settings->fragment_length;
    if (settings->last_time_bin < 0) return TPCGPU_MAX_TIME_BINS + length;
    if (settings->last_time_bin == 0) return max_u32(TRIGGERED_BINS, length);
    return max_u32((uint32_t)settings->last_time_bin, length) + 1;
}

static void set_fragments(FinderRules *rules, const tpcgpu_clusterizer_settings *settings)
{
    const uint32_t length = (uint32_t)settings->fragment_length, bins = fragmented_bins(settings);
    rules->fragment_step = length - 2 * HALO_BINS;
    rules->fragments = 1 + (uint32_t)divide_up(bins - length, rules->fragment_step);
    rules->tested_end = bins;
    if (settings->noisy_first_only) {
        rules->tested_end = noise_window_end(rules, 0);
        rules->fragments = 1;
    }
    if (!settings->noisy_per_1000 && !settings->noisy_run) {
        rules->tested_end = 0;
        rules->fragments = 1;
    }
}

FinderRules finder_rules(const tpcgpu_clusterizer_settings *settings)
{
    FinderRules rules = {.peak_value = value_of_adc(settings->peak_cut),
                         .open_value = value_of_adc(settings->inner_threshold),
                         .inner_share = 16 * settings->inner_threshold,
                         .dip_abs = 16 * settings->dip_abs,
                         .dip_rel = settings->dip_rel,
                         .total_cut = settings->total_cut,
                         .single_time_cut = 16 * settings->single_time_cut,
                         .single_pad_cut = 16 * settings->single_pad_cut,
                         .min_split = settings->min_split,
                         .time_shift = settings->time_shift,
                         .time_end = time_end(settings),
                         .noisy_per_1000 = (uint32_t)settings->noisy_per_1000,
                         .noisy_run = (uint32_t)settings->noisy_run,
                         .saturated_value = settings->noisy_saturation
                                                ? (uint32_t)value_of_adc(settings->noisy_saturation)
                                                : UINT32_MAX};
    set_fragments(&rules, settings);
    return rules;
}
