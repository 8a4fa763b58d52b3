/* The noisy-pad test. Pack's counts bound what a pad can have done, which clears nearly all rows.
 * The others are summed up slab by slab, and a thread for each pad joins the summaries. */
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t bound_threads = 128;

GPU_DEVICE uint32_t row_of_column(const Pass &pass, uint32_t column)
{
    uint32_t row = 0;
    for (uint32_t step = TPCGPU_MAX_ROWS / 2; step; step /= 2)
        if (row + step < pass.rows && pass.tiling->layout.row[row + step].first_column <= column)
            row += step;
    return row;
}

GPU_DEVICE uint32_t first_chunk_of(const Pass &pass, uint32_t slab)
{
    return slab < pass.piece->slabs ? pass.slab[slab].first_chunk : pass.piece->chunks;
}

GPU_DEVICE bool may_hold_noisy_pads(const Pass &pass, uint32_t first_slab, uint32_t end_slab,
                                    uint32_t word)
{
    uint32_t tested = first_slab;
    while (tested < end_slab && pass.slab[tested].begin < pass.rules.tested_end) tested++;
    const uint32_t end = first_chunk_of(pass, tested), words = pass.columns / 4;
    constexpr uint32_t in_flight = 8;
    NoiseBound bounds[4] = {};
    for (uint32_t first = first_chunk_of(pass, first_slab); first < end; first += in_flight) {
        uint32_t counts[in_flight];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            counts[i] =
                first + i < end ? load_once(&pass.pad_counts[size_t(first + i) * words + word]) : 0;
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++) {
            const TimeSpan time = pass.chunk_time[min_u32(first + i, end - 1)];
            /* A chunk may share its first and last bin with its neighbours. */
            const uint32_t full_count = max_u32(time.last - time.first, 1) - 1;
            UNROLL
            for (uint32_t pad = 0; pad < 4; pad++)
                add_stretch(&bounds[pad], counts[i] >> 8 * pad & 0xFF, full_count);
        }
    }
    bool is_suspect = false;
    UNROLL
    for (const NoiseBound &bound : bounds) is_suspect |= may_be_noisy(&pass.rules, bound);
    return is_suspect;
}

/* A thread for every four columns of every sector. */
GPU_KERNEL(bound_threads, 8) void list_suspects(Pass pass)
{
    const uint32_t words = pass.columns / 4;
    const uint32_t sector = uint32_t(global_index()) / words,
                   word = uint32_t(global_index()) % words;
    if (sector >= pass.sectors || pass.piece->slabs == 0 || pass.report->is_refused) return;
    const uint32_t first = pass.piece->first_slab[sector], end = pass.piece->first_slab[sector + 1];
    if (first == end || pass.slab[first].begin >= pass.rules.tested_end) return;
    if (!pads_are_counted(pass) || may_hold_noisy_pads(pass, first, end, word))
        mark_suspect(pass, sector * pass.rows + row_of_column(pass, 4 * word));
}

constexpr uint32_t noise_threads = 256, segment_threads = 8,
                   pads_per_thread = TPCGPU_MAX_PADS / noise_threads;

struct alignas(16) NoiseShared {
    uint32_t fired[position_count / 32 + 2 * TPCGPU_MAX_PADS]; /* per pad, a bit for each bin */
    uint32_t highest_value[TPCGPU_MAX_PADS];
};

/* Odd, so that neighbouring pads fall into different banks. */
GPU_DEVICE uint32_t words_per_pad(const Pass &pass) { return (pass.slabs.bins + 31) / 32 | 1; }

GPU_DEVICE uint32_t tested_bins(const Pass &pass, const Slab &slab)
{
    return min_u32(slab.end, pass.rules.tested_end) - slab.begin;
}

/* The part of one row of a slab that lies in a window. */
struct Stretch {
    uint32_t row, pitch, begin, bins;
    float inverse_pitch;
};

GPU_DEVICE void mark_fired_bin(const Pass &pass, const Stretch &stretch, uint32_t record)
{
    NoiseShared &memory = shared<NoiseShared>();
    const uint32_t offset = (record - (stretch.begin * stretch.pitch << VALUE_BITS)) >> VALUE_BITS;
    const uint32_t bin = uint32_t(line_of(int32_t(offset + TILE_GUARD), stretch.inverse_pitch));
    const uint32_t pad = offset - bin * stretch.pitch, value = record & VALUE_MASK;
    if (value <= 1 || bin >= stretch.bins) return;
    atomic_or(&memory.fired[pad * words_per_pad(pass) + bin / 32], 1u << bin % 32);
    if (value >= pass.rules.saturated_value) atomic_max(&memory.highest_value[pad], value);
}

/* By segment_threads threads. */
GPU_DEVICE void mark_segment(const Pass &pass, const Stretch &stretch, Segment segment)
{
    constexpr uint32_t in_flight = 4;
    const Words4 *records = pass.records + segment.first_quad;
    ROLLED
    for (uint32_t first = thread_index() % segment_threads; first < segment.quads();
         first += in_flight * segment_threads) {
        Words4 quads[in_flight];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            quads[i] = records[min_u32(first + i * segment_threads, segment.quads() - 1)];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++) {
            if (first + i * segment_threads >= segment.quads()) break;
            UNROLL
            for (const uint32_t record : quads[i].word) mark_fired_bin(pass, stretch, record);
        }
    }
}

GPU_DEVICE void mark_fired_bins(const Pass &pass, const Slab &slab, const Stretch &stretch)
{
    const auto segment_of = [&](uint32_t batch) {
        return pass.segments[size_t(slab.first_batch + batch) * pass.rows + stretch.row];
    };
    for (uint32_t batch = thread_index(); batch < batches_of(slab); batch += noise_threads)
        prefetch_segment(pass, segment_of(batch));
    for (uint32_t batch = thread_index() / segment_threads; batch < batches_of(slab);
         batch += noise_threads / segment_threads)
        mark_segment(pass, stretch, segment_of(batch));
}

/* Takes the pad's bits, and clears them. Runs within a word are measured only if they matter. */
GPU_DEVICE PadSummary sum_up_pad(const Pass &pass, uint32_t pad, uint32_t bins)
{
    NoiseShared &memory = shared<NoiseShared>();
    uint32_t *words = memory.fired + pad * words_per_pad(pass);
    uint32_t count = 0, first_run = 0, run = 0, longest_run = 0;
    for (uint32_t bin = 0; bin < bins; bin += 32) {
        uint32_t fired = words[bin / 32];
        words[bin / 32] = 0;
        const uint32_t width = min_u32(bins - bin, 32), quiet = ~fired & UINT32_MAX >> (32 - width);
        const uint32_t extended = run + (quiet ? lowest_bit(quiet) : width);
        if (run == bin) first_run = extended;
        count += count_bits(fired);
        longest_run = max_u32(longest_run, extended);
        run = quiet ? width - 1 - highest_set_bit(quiet) : extended;
        if (pass.rules.noisy_run - 1 >= 32) continue;
        for (uint32_t length = 1; fired; fired &= fired >> 1)
            longest_run = max_u32(longest_run, length++);
    }
    const PadSummary summary = {count, first_run, run, longest_run, memory.highest_value[pad]};
    memory.highest_value[pad] = 0;
    return summary;
}

/* One pad's way through its sector's slabs. */
struct Watch {
    NoiseTally tally = {};
    uint32_t fragment = 0, run = 0, time = 0, noisy_from = NEVER_NOISY;

    GPU_DEVICE void add(const Pass &pass, const Slab &slab, PadSummary summary)
    {
        if (fragment_of(&pass.rules, slab.begin) != fragment) {
            judge(pass);
            fragment = fragment_of(&pass.rules, slab.begin);
            tally = {};
            run = 0;
        }
        const uint32_t joined = (time == slab.begin ? run : 0) + summary.first_run;
        tally.bins += summary.bins;
        tally.longest_run = max_u32(tally.longest_run, max_u32(joined, summary.longest_run));
        tally.highest_value = max_u32(tally.highest_value, summary.highest_value);
        run = summary.first_run == tested_bins(pass, slab) ? joined : uint32_t(summary.last_run);
        time = slab.end;
    }

    GPU_DEVICE void judge(const Pass &pass)
    {
        if (is_noisy(&pass.rules, fragment, tally)) noisy_from = min_u32(noisy_from, fragment);
    }
};

/* An entry of the list of suspects. */
struct Suspect {
    const Pass &pass;
    uint32_t entry, sector, row, first_slab, slabs;
    RowLayout layout;

    GPU_DEVICE Suspect(const Pass &of_pass, uint32_t at)
        : pass(of_pass), entry(at), sector(pass.suspects[entry] / pass.rows),
          row(pass.suspects[entry] % pass.rows), first_slab(pass.piece->first_slab[sector]),
          slabs(pass.piece->first_slab[sector + 1] - first_slab),
          layout(pass.tiling->layout.row[row])
    {
    }

    GPU_DEVICE const Slab &slab(uint32_t index) const { return pass.slab[first_slab + index]; }
    GPU_DEVICE bool is_tested(uint32_t index) const
    {
        return index < slabs && slab(index).begin < pass.rules.tested_end;
    }

    GPU_DEVICE PadSummary &summary(uint32_t index, uint32_t pad) const
    {
        return pass
            .summaries[(entry * pass.tested_slabs + index) * pass.tiling->layout.widest_pitch +
                       pad];
    }

    /* By the whole block. */
    GPU_DEVICE void mark(uint32_t index) const
    {
        const uint32_t pitch = row_pitch(layout.pads);
        barrier();
        mark_fired_bins(
            pass, slab(index),
            {row, pitch, slab(index).begin, tested_bins(pass, slab(index)), 1.0f / float(pitch)});
        barrier();
    }

    GPU_DEVICE void pass_verdict(uint32_t pad, Watch watch) const
    {
        watch.judge(pass);
        uint16_t *noisy_from =
            pass.noisy_from + size_t(sector) * pass.columns + layout.first_column;
        const bool is_barred = watch.noisy_from != NEVER_NOISY && pad >= layout.tested_begin &&
                               pad < layout.tested_end;
        noisy_from[pad] = uint16_t(is_barred ? watch.noisy_from : uint32_t(NEVER_NOISY));
        if (is_barred) atomic_or(&pass.row_flags[sector * pass.rows + row], row_has_noisy_pads);
        for (uint32_t gap = layout.pads; pad == 0 && gap < row_pitch(layout.pads); gap++)
            noisy_from[gap] = NEVER_NOISY;
    }
};

/* Usually a few crowded rows are suspect, and a block for each of their slabs shortens the wait.
 * If there is no room for all their summaries, a block takes a whole row. */
GPU_DEVICE bool rows_are_split(const Pass &pass)
{
    return uint64_t(pass.piece->suspects) * pass.tested_slabs * pass.tiling->layout.widest_pitch <=
           summary_count;
}

GPU_DEVICE void sum_up_slab(const Pass &pass, const Suspect &suspect, uint32_t index)
{
    if (!suspect.is_tested(index)) return;
    suspect.mark(index);
    for (uint32_t pad = thread_index(); pad < suspect.layout.pads; pad += noise_threads)
        suspect.summary(index, pad) = sum_up_pad(pass, pad, tested_bins(pass, suspect.slab(index)));
}

GPU_DEVICE void test_whole_row(const Pass &pass, const Suspect &suspect)
{
    Watch watches[pads_per_thread];
    for (uint32_t index = 0; suspect.is_tested(index); index++) {
        suspect.mark(index);
        const Slab &slab = suspect.slab(index);
        UNROLL
        for (uint32_t i = 0, pad = thread_index(); i < pads_per_thread; i++, pad += noise_threads)
            if (pad < suspect.layout.pads)
                watches[i].add(pass, slab, sum_up_pad(pass, pad, tested_bins(pass, slab)));
    }
    UNROLL
    for (uint32_t i = 0, pad = thread_index(); i < pads_per_thread; i++, pad += noise_threads)
        if (pad < suspect.layout.pads) suspect.pass_verdict(pad, watches[i]);
}

GPU_KERNEL(noise_threads, 4) void test_suspects(Pass pass)
{
    const uint32_t suspects = pass.report->is_refused ? 0 : pass.piece->suspects;
    const bool is_split = rows_are_split(pass);
    const uint32_t items = is_split ? suspects * pass.tested_slabs : suspects;
    if (block_index() >= items) return;
    Words4 *quads = reinterpret_cast<Words4 *>(&shared<NoiseShared>());
    for (uint32_t i = thread_index(); i < sizeof(NoiseShared) / sizeof(Words4); i += noise_threads)
        quads[i] = {};
    for (uint32_t item = block_index(); item < items; item += block_count()) {
        const Suspect suspect(pass, item % suspects);
        if (is_split) sum_up_slab(pass, suspect, item / suspects);
        else test_whole_row(pass, suspect);
    }
}

constexpr uint32_t join_threads = 128;

GPU_KERNEL(join_threads, 1) void join_summaries(Pass pass)
{
    if (pass.report->is_refused || !rows_are_split(pass)) return;
    for (uint32_t entry = block_index(); entry < pass.piece->suspects; entry += block_count()) {
        const Suspect suspect(pass, entry);
        for (uint32_t pad = thread_index(); pad < suspect.layout.pads; pad += join_threads) {
            Watch watch;
            for (uint32_t index = 0; suspect.is_tested(index); index++)
                watch.add(pass, suspect.slab(index), suspect.summary(index, pad));
            suspect.pass_verdict(pad, watch);
        }
    }
}

} // namespace

tpcgpu_status find_noise(const Device &device, const Pass &pass)
{
    if (pass.rules.tested_end == 0) return TPCGPU_OK;
    const uint64_t words = uint64_t(pass.sectors) * pass.columns / 4,
                   blocks = 6 * uint64_t(device.multiprocessors);
    TRY(launch<list_suspects>(device.stream, {divide_up(words, bound_threads), bound_threads},
                              pass));
    TRY(launch<test_suspects>(device.stream, {blocks, noise_threads, sizeof(NoiseShared)}, pass));
    return launch<join_summaries>(device.stream, {blocks, join_threads}, pass);
}

} // namespace gpu::finder
