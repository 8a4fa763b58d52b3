/* The noisy-pad test. Pack's counts bound what a pad can have done, which clears nearly all rows.
 * Of each other row, blocks sum up one slab each, and a thread for each pad joins the summaries. */
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t bound_threads = 256;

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
    constexpr uint32_t in_flight = 16;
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
GPU_KERNEL(bound_threads, 1) void list_suspects(Pass pass)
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

constexpr uint32_t threads = 512, segment_threads = 8, blocks_per_row = 8;

struct Shared {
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
    Shared &memory = shared<Shared>();
    const uint32_t offset = (record - (stretch.begin * stretch.pitch << VALUE_BITS)) >> VALUE_BITS;
    const uint32_t bin = uint32_t(line_of(int32_t(offset + TILE_GUARD), stretch.inverse_pitch));
    const uint32_t pad = offset - bin * stretch.pitch, value = record & VALUE_MASK;
    if (value <= 1 || bin >= stretch.bins) return;
    atomic_or(&memory.fired[pad * words_per_pad(pass) + bin / 32], 1u << bin % 32);
    if (value >= pass.rules.saturated_value) atomic_max(&memory.highest_value[pad], value);
}

GPU_DEVICE void mark_fired_bins(const Pass &pass, const Slab &slab, const Stretch &stretch)
{
    const auto segment_of = [&](uint32_t batch) {
        return pass.segments[size_t(slab.first_batch + batch) * pass.rows + stretch.row];
    };
    for (uint32_t batch = thread_index(); batch < batches_of(slab); batch += threads)
        prefetch_segment(pass, segment_of(batch));
    for (uint32_t batch = thread_index() / segment_threads; batch < batches_of(slab);
         batch += threads / segment_threads) {
        const Segment segment = segment_of(batch);
        ROLLED
        for (uint32_t quad = thread_index() % segment_threads; quad < segment.quads();
             quad += segment_threads) {
            const Words4 records = pass.records[segment.first_quad + quad];
            UNROLL
            for (const uint32_t record : records.word) mark_fired_bin(pass, stretch, record);
        }
    }
}

/* Takes the pad's bits, and clears them. Runs within a word are measured only if they matter. */
GPU_DEVICE PadSummary sum_up_pad(const Pass &pass, uint32_t pad, uint32_t bins)
{
    Shared &memory = shared<Shared>();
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

GPU_KERNEL(threads, 3) void sum_up_slabs(Pass pass)
{
    const uint32_t items = pass.report->is_refused ? 0 : pass.piece->suspects * blocks_per_row;
    if (block_index() >= items) return;
    uint32_t *words = reinterpret_cast<uint32_t *>(&shared<Shared>());
    for (uint32_t i = thread_index(); i < sizeof(Shared) / 4; i += threads) words[i] = 0;

    for (uint32_t item = block_index(); item < items; item += block_count()) {
        const uint32_t suspect = pass.suspects[item % pass.piece->suspects],
                       sector = suspect / pass.rows, row = suspect % pass.rows;
        const RowLayout layout = pass.tiling->layout.row[row];
        const uint32_t pitch = row_pitch(layout.pads), end = pass.piece->first_slab[sector + 1];
        for (uint32_t index = pass.piece->first_slab[sector] + item / pass.piece->suspects;
             index < end; index += blocks_per_row) {
            const Slab slab = pass.slab[index];
            if (slab.begin >= pass.rules.tested_end) break;
            barrier();
            mark_fired_bins(pass, slab,
                            {row, pitch, slab.begin, tested_bins(pass, slab), 1.0f / float(pitch)});
            barrier();
            for (uint32_t pad = thread_index(); pad < layout.pads; pad += threads)
                pass.summaries[size_t(index) * pass.columns + layout.first_column + pad] =
                    sum_up_pad(pass, pad, tested_bins(pass, slab));
        }
    }
}

GPU_DEVICE uint32_t first_noisy_fragment(const Pass &pass, uint32_t sector, uint32_t column)
{
    NoiseTally tally = {};
    uint32_t fragment = 0, run = 0, time = 0;
    for (uint32_t index = pass.piece->first_slab[sector];
         index < pass.piece->first_slab[sector + 1]; index++) {
        const Slab &slab = pass.slab[index];
        if (slab.begin >= pass.rules.tested_end) break;
        if (fragment_of(&pass.rules, slab.begin) != fragment) {
            if (is_noisy(&pass.rules, fragment, tally)) return fragment;
            fragment = fragment_of(&pass.rules, slab.begin);
            tally = {};
            run = 0;
        }
        const PadSummary summary = pass.summaries[size_t(index) * pass.columns + column];
        const uint32_t joined = (time == slab.begin ? run : 0) + summary.first_run;
        tally.bins += summary.bins;
        tally.longest_run = max_u32(tally.longest_run, max_u32(joined, summary.longest_run));
        tally.highest_value = max_u32(tally.highest_value, summary.highest_value);
        run = summary.first_run == tested_bins(pass, slab) ? joined : uint32_t(summary.last_run);
        time = slab.end;
    }
    return is_noisy(&pass.rules, fragment, tally) ? fragment : uint32_t(NEVER_NOISY);
}

constexpr uint32_t judge_threads = 128;

GPU_KERNEL(judge_threads, 1) void judge_pads(Pass pass)
{
    if (pass.report->is_refused) return;
    for (uint32_t i = block_index(); i < pass.piece->suspects; i += block_count()) {
        const uint32_t suspect = pass.suspects[i], sector = suspect / pass.rows;
        const RowLayout layout = pass.tiling->layout.row[suspect % pass.rows];
        for (uint32_t pad = thread_index(); pad < row_pitch(layout.pads); pad += judge_threads) {
            const uint32_t column = layout.first_column + pad;
            const bool is_tested = pad >= layout.tested_begin && pad < layout.tested_end;
            const uint32_t fragment =
                is_tested ? first_noisy_fragment(pass, sector, column) : uint32_t(NEVER_NOISY);
            pass.noisy_from[size_t(sector) * pass.columns + column] = uint16_t(fragment);
            if (fragment != NEVER_NOISY) atomic_or(&pass.row_flags[suspect], row_has_noisy_pads);
        }
    }
}

} // namespace

tpcgpu_status find_noise(const Device &device, const Pass &pass)
{
    if (pass.rules.tested_end == 0) return TPCGPU_OK;
    const uint64_t words = uint64_t(pass.sectors) * pass.columns / 4,
                   blocks = 3 * uint64_t(device.multiprocessors);
    TRY(launch<list_suspects>(device.stream, {divide_up(words, bound_threads), bound_threads},
                              pass));
    TRY(launch<sum_up_slabs>(device.stream, {blocks, threads, sizeof(Shared)}, pass));
    return launch<judge_pads>(device.stream, {blocks, judge_threads}, pass);
}

} // namespace gpu::finder
