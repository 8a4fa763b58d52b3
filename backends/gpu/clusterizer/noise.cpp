/* The noisy-pad test. Pack's counts bound what a pad can have done, which clears nearly all rows;
 * a block then tests each of the others exactly. */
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

/* Upper bounds for one pad. A run can only pass through a chunk in which the pad fired in every
 * bin but the first and last, which the chunk may share with its neighbours. */
struct Bound {
    uint32_t bins, open_run, longest_run;

    GPU_DEVICE void add(uint32_t count, TimeSpan time)
    {
        bins += count;
        longest_run = max_u32(longest_run, open_run + count);
        open_run = count + 1 >= time.last - time.first ? open_run + count : count;
    }
};

GPU_DEVICE uint32_t first_chunk_of(const Pass &pass, uint32_t slab)
{
    return slab < pass.piece->slabs ? pass.slab[slab].first_chunk : pass.piece->chunks;
}

GPU_DEVICE bool may_be_noisy(const Pass &pass, uint32_t first_slab, uint32_t end_slab,
                             uint32_t word)
{
    uint32_t tested = first_slab;
    while (tested < end_slab && pass.slab[tested].begin < pass.rules.tested_end) tested++;
    const uint32_t end = first_chunk_of(pass, tested), words = pass.columns / 4;
    constexpr uint32_t in_flight = 8;
    Bound bounds[4] = {};
    for (uint32_t first = first_chunk_of(pass, first_slab); first < end; first += in_flight) {
        uint32_t counts[in_flight];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            counts[i] =
                first + i < end ? load_once(&pass.pad_counts[size_t(first + i) * words + word]) : 0;
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++) {
            const TimeSpan time = pass.chunk_time[min_u32(first + i, end - 1)];
            UNROLL
            for (uint32_t pad = 0; pad < 4; pad++)
                bounds[pad].add(counts[i] >> 8 * pad & 0xFF, time);
        }
    }
    NoiseTally most = {};
    UNROLL
    for (const Bound &bound : bounds)
        most = {max_u32(most.bins, bound.bins), max_u32(most.longest_run, bound.longest_run), 0};
    return is_noisy(&pass.rules, 0, most);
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
    if (!pads_are_counted(pass) || may_be_noisy(pass, first, end, word))
        mark_suspect(pass, sector * pass.rows + row_of_column(pass, 4 * word));
}

constexpr uint32_t test_threads = TPCGPU_MAX_PADS, segment_threads = 8;

struct TestShared {
    uint32_t fired[position_count / 32 +
                   2 * TPCGPU_MAX_PADS]; /* per pad, a bit for each bin of a slab */
    uint32_t highest_value[TPCGPU_MAX_PADS];
};

/* Odd, so that neighbouring pads fall into different banks. */
GPU_DEVICE uint32_t words_per_pad(const Pass &pass) { return (pass.slabs.bins + 31) / 32 | 1; }

GPU_DEVICE void mark_fired_bins(const Pass &pass, const Slab &slab, uint32_t row, uint32_t pitch,
                                uint32_t bins)
{
    TestShared &memory = shared<TestShared>();
    const float inverse_pitch = 1.0f / float(pitch);
    for (uint32_t batch = thread_index() / segment_threads; batch < batches_of(slab);
         batch += test_threads / segment_threads) {
        const Segment segment = pass.segments[size_t(slab.first_batch + batch) * pass.rows + row];
        for (uint32_t quad = thread_index() % segment_threads; quad < segment.quads;
             quad += segment_threads) {
            const Words4 records = pass.records[size_t(segment.first_quad) + quad];
            UNROLL
            for (const uint32_t record : records.word) {
                const uint32_t offset = (record - (slab.begin * pitch << VALUE_BITS)) >> VALUE_BITS;
                const uint32_t bin = uint32_t(line_of(int32_t(offset + TILE_GUARD), inverse_pitch));
                const uint32_t pad = offset - bin * pitch, value = record & VALUE_MASK;
                if (value <= 1 || bin >= bins) continue;
                atomic_or(&memory.fired[pad * words_per_pad(pass) + bin / 32], 1u << bin % 32);
                if (value >= pass.rules.saturated_value)
                    atomic_max(&memory.highest_value[pad], value);
            }
        }
    }
}

/* One pad's way through the windows. */
struct Watch {
    NoiseTally tally = {};
    uint32_t fragment = 0, run = 0, time = 0, noisy_from = NEVER_NOISY;

    GPU_DEVICE void add_bins(uint32_t fired, uint32_t bins, bool counts_short_runs)
    {
        const uint32_t quiet = ~fired & UINT32_MAX >> (32 - bins);
        tally.bins += count_bits(fired);
        tally.longest_run = max_u32(tally.longest_run, run + (quiet ? lowest_bit(quiet) : bins));
        run = quiet ? bins - 1 - highest_set_bit(quiet) : run + bins;
        if (!counts_short_runs) return;
        for (uint32_t length = 1; fired; fired &= fired >> 1)
            tally.longest_run = max_u32(tally.longest_run, length++);
    }

    /* Takes the pad's bits of a slab, and clears them. */
    GPU_DEVICE void add_slab(const Pass &pass, uint32_t begin, uint32_t bins)
    {
        TestShared &memory = shared<TestShared>();
        uint32_t *fired = memory.fired + thread_index() * words_per_pad(pass);
        if (fragment_of(&pass.rules, begin) != fragment)
            judge(pass, fragment_of(&pass.rules, begin));
        if (time != begin) run = 0;
        for (uint32_t bin = 0; bin < bins; bin += 32) {
            add_bins(fired[bin / 32], min_u32(bins - bin, 32), pass.rules.noisy_run - 1 < 32);
            fired[bin / 32] = 0;
        }
        time = begin + bins;
        tally.highest_value = max_u32(tally.highest_value, memory.highest_value[thread_index()]);
        memory.highest_value[thread_index()] = 0;
    }

    GPU_DEVICE void judge(const Pass &pass, uint32_t next_fragment)
    {
        if (is_noisy(&pass.rules, fragment, tally)) noisy_from = min_u32(noisy_from, fragment);
        tally = {};
        run = 0;
        fragment = next_fragment;
    }
};

GPU_DEVICE void test_row(const Pass &pass, uint32_t sector, uint32_t row)
{
    const RowLayout layout = pass.tiling->layout.row[row];
    const uint32_t pad = thread_index(), pitch = row_pitch(layout.pads);
    Watch watch;
    for (uint32_t index = pass.piece->first_slab[sector];
         index < pass.piece->first_slab[sector + 1]; index++) {
        const Slab slab = pass.slab[index];
        if (slab.begin >= pass.rules.tested_end) break;
        const uint32_t bins = min_u32(slab.end, pass.rules.tested_end) - slab.begin;
        barrier();
        mark_fired_bins(pass, slab, row, pitch, bins);
        barrier();
        if (pad < layout.pads) watch.add_slab(pass, slab.begin, bins);
    }
    watch.judge(pass, 0);

    if (pad < layout.tested_begin || pad >= layout.tested_end) watch.noisy_from = NEVER_NOISY;
    uint16_t *noisy_from = pass.noisy_from + size_t(sector) * pass.columns + layout.first_column;
    for (uint32_t column = pad; column < pitch; column += test_threads)
        noisy_from[column] = uint16_t(column == pad ? watch.noisy_from : uint32_t(NEVER_NOISY));
    if (watch.noisy_from != NEVER_NOISY)
        atomic_or(&pass.row_flags[sector * pass.rows + row], row_has_noisy_pads);
}

GPU_KERNEL(test_threads, 1) void test_suspects(Pass pass)
{
    if (block_index() >= pass.piece->suspects || pass.report->is_refused) return;
    uint32_t *words = reinterpret_cast<uint32_t *>(&shared<TestShared>());
    for (uint32_t i = thread_index(); i < sizeof(TestShared) / 4; i += test_threads) words[i] = 0;
    for (uint32_t i = block_index(); i < pass.piece->suspects; i += block_count())
        test_row(pass, pass.suspects[i] / pass.rows, pass.suspects[i] % pass.rows);
}

} // namespace

tpcgpu_status find_noise(const Device &device, const Pass &pass)
{
    if (pass.rules.tested_end == 0) return TPCGPU_OK;
    const uint64_t words = uint64_t(pass.sectors) * pass.columns / 4;
    TRY(launch<list_suspects>(device.stream, {divide_up(words, bound_threads), bound_threads},
                              pass));
    return launch<test_suspects>(
        device.stream, {2 * uint64_t(device.multiprocessors), test_threads, sizeof(TestShared)},
        pass);
}

} // namespace gpu::finder
