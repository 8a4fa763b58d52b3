#include "cpu/clusterizer/row.h"

/* The tallies of a row's pads in one fragment's window. */
typedef struct Watch {
    uint32_t fragment;
    uint32_t window_end;
    bool is_suspect[TPCGPU_MAX_PADS];
    struct {
        uint32_t bins;
        uint32_t run, run_end;
        uint16_t longest_run, highest_value;
    } pad[TPCGPU_MAX_PADS];
} Watch;

static void begin_window(Watch *watch, const RowTask *task, uint32_t fragment)
{
    watch->fragment = fragment;
    watch->window_end = noise_window_end(task->rules, fragment);
    memset(watch->pad, 0, task->layout.pads * sizeof *watch->pad);
}

static void judge_window(const Watch *watch, RowTask *task)
{
    for (uint32_t pad = task->layout.tested_begin; pad < task->layout.tested_end; pad++) {
        const NoiseTally tally = {watch->pad[pad].bins, watch->pad[pad].longest_run,
                                  watch->pad[pad].highest_value};
        if (task->noisy_from[pad] != NEVER_NOISY || !is_noisy(task->rules, watch->fragment, tally))
            continue;
        task->noisy_from[pad] = (uint16_t)watch->fragment;
        task->first_noisy = min_u32(task->first_noisy, watch->fragment);
    }
}

/* Returns the first record beyond the window, or the end of the range. */
static const uint32_t *tally_records(Watch *watch, RecordRange range, uint32_t slab_begin)
{
    const uint32_t window_end = watch->window_end;
    for (; range.begin < range.end; range.begin++) {
        const uint32_t record = *range.begin, time = slab_begin + record_bin(record);
        if (time >= window_end) break;
        if (!watch->is_suspect[record_pad(record)] || record_value(record) <= 1) continue;
        __typeof__(*watch->pad) *pad = &watch->pad[record_pad(record)];
        const uint32_t run = (pad->run & -(uint32_t)(pad->run_end == time)) + 1;
        pad->bins++;
        pad->run = run;
        pad->run_end = time + 1;
        /* A run passes through the largest noisy_run before 16 bits wrap. */
        pad->longest_run = (uint16_t)max_u32(pad->longest_run, (uint16_t)run);
        pad->highest_value = (uint16_t)max_u32(pad->highest_value, record_value(record));
    }
    return range.begin;
}

/* Counts each pad's digits slab by slab, which takes a third of the time of the exact test. */
static bool find_suspects(const RowTask *task, bool *is_suspect)
{
    const uint32_t pads = task->layout.pads;
    NoiseBound bounds[TPCGPU_MAX_PADS];
    uint32_t counts[TPCGPU_MAX_PADS];
    memset(bounds, 0, pads * sizeof *bounds);
    for (uint32_t batch = 0; batch < task->batch_count;) {
        const uint32_t slab = task->batches[batch].slab;
        if (slab * SLAB_BINS >= task->rules->tested_end) break;
        memset(counts, 0, pads * sizeof *counts);
        for (; batch < task->batch_count && task->batches[batch].slab == slab; batch++) {
            prefetch_after(task, batch);
            const RecordRange range = row_records(task, batch);
            for (const uint32_t *record = range.begin; record < range.end; record++)
                counts[record_pad(*record)]++;
        }
        for (uint32_t pad = 0; pad < pads; pad++) add_stretch(&bounds[pad], counts[pad], SLAB_BINS);
    }
    bool has_suspects = false;
    for (uint32_t pad = 0; pad < pads; pad++)
        has_suspects |= is_suspect[pad] = may_be_noisy(task->rules, bounds[pad]);
    return has_suspects;
}

void find_noisy_pads(RowTask *task)
{
    const FinderRules *rules = task->rules;
    memset(task->noisy_from, 0xFF, row_pitch(task->layout.pads) * sizeof *task->noisy_from);
    task->first_noisy = NEVER_NOISY;

    Watch watch;
    if (rules->fragments > 1) memset(watch.is_suspect, true, task->layout.pads);
    else if (!find_suspects(task, watch.is_suspect)) return;
    begin_window(&watch, task, 0);
    for (uint32_t batch = 0; batch < task->batch_count; batch++) {
        const uint32_t slab_begin = task->batches[batch].slab * SLAB_BINS;
        if (slab_begin >= rules->tested_end) break;
        prefetch_after(task, batch);
        RecordRange range = row_records(task, batch);
        while ((range.begin = tally_records(&watch, range, slab_begin)) < range.end) {
            const uint32_t time = slab_begin + record_bin(*range.begin);
            if (time >= rules->tested_end) break;
            judge_window(&watch, task);
            begin_window(&watch, task, fragment_of(rules, time));
        }
    }
    judge_window(&watch, task);
}
