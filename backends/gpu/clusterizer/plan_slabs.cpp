#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t search_threads = 64, list_threads = 1024;

struct TimeRange {
    uint32_t begin, end;
};

GPU_DEVICE TimeRange slab_time(const Pass &pass, uint32_t index)
{
    const uint32_t fragment = min_u32(index / pass.slabs.per_fragment, pass.rules.fragments - 1);
    const uint32_t limit = min_u32(fragment_end(&pass.rules, fragment), pass.rules.time_end);
    const uint32_t begin = fragment_begin(&pass.rules, fragment) +
                           (index - fragment * pass.slabs.per_fragment) * pass.slabs.bins;
    return {min_u32(begin, limit), min_u32(begin + pass.slabs.bins, limit)};
}

GPU_DEVICE uint64_t sector_and_time(uint32_t sector, uint32_t time)
{
    return uint64_t(sector) << 32 | time;
}

/* The first digit that is not before `key`. A step probes several places, since its cost is the
 * latency of memory. The result ascends with the key even if the digits do not, so every digit
 * falls into exactly one slab, where pack checks it. */
GPU_DEVICE uint64_t search(const Pass &pass, uint64_t key)
{
    constexpr uint32_t ways = 8;
    uint64_t low = 0, high = pass.digit_count;
    while (low < high) {
        const uint64_t step = (high - low) / ways + 1;
        uint32_t first_not_before = ways - 1;
        UNROLL
        for (uint32_t way = ways - 1; way > 0; way--) {
            const tpcgpu_digit &digit = pass.digits[min_u64(low + way * step, high) - 1];
            if (sector_and_time(digit.sector, digit.time) >= key) first_not_before = way - 1;
        }
        const uint64_t next_low = min_u64(low + first_not_before * step, high);
        if (first_not_before < ways - 1) high = min_u64(next_low + step, high) - 1;
        low = next_low;
    }
    return low;
}

GPU_KERNEL(search_threads, 1) void find_slab_starts(Pass pass)
{
    const uint32_t slabs = pass.sectors * pass.slabs.per_sector, index = uint32_t(global_index());
    if (index > slabs) return;
    const uint32_t begin = slab_time(pass, index % pass.slabs.per_sector).begin;
    pass.slab_starts[index] =
        index == slabs ? pass.digit_count
                       : search(pass, sector_and_time(index / pass.slabs.per_sector, begin));
}

/* Two sums in a word, to halve the scans. */
struct Totals {
    static constexpr uint32_t slab_shift = 40;
    uint64_t slabs_and_digits, chunks_and_batches;

    GPU_DEVICE void add(const Pass &pass, uint64_t slab_digits)
    {
        if (slab_digits == 0) return;
        const uint32_t slab_batches = uint32_t(divide_up(slab_digits, batch_digits));
        slabs_and_digits += (uint64_t(1) << slab_shift) + slab_digits;
        chunks_and_batches +=
            (uint64_t((slab_batches - 1) / pass.chunk_batches + 1) << 32) + slab_batches;
    }
    GPU_DEVICE uint32_t slabs() const { return uint32_t(slabs_and_digits >> slab_shift); }
    GPU_DEVICE uint64_t digits() const { return slabs_and_digits % (uint64_t(1) << slab_shift); }
    GPU_DEVICE uint32_t chunks() const { return uint32_t(chunks_and_batches >> 32); }
    GPU_DEVICE uint32_t batches() const { return uint32_t(chunks_and_batches); }
};

GPU_DEVICE uint64_t digits_in_piece(const Pass &pass, uint32_t slab)
{
    const uint64_t sector_start = pass.slab_starts[slab - slab % pass.slabs.per_sector];
    const uint64_t digits = pass.slab_starts[slab + 1] - pass.slab_starts[slab];
    return sector_start >= pass.piece_begin && sector_start < pass.piece_end ? digits : 0;
}

GPU_DEVICE void begin_piece(const Pass &pass, const Totals &all, bool fits)
{
    Report &report = *pass.report;
    report.needed.digits = max_u64(report.needed.digits, all.digits());
    report.needed.slabs = max_u64(report.needed.slabs, all.slabs());
    Piece &piece = *pass.piece;
    piece.slabs = piece.first_slab[pass.sectors] = fits ? all.slabs() : 0;
    piece.chunks = fits ? all.chunks() : 0;
    piece.tiles = piece.slabs * pass.tiles_per_slab;
    piece.suspects = 0;
    piece.slots = 0;
    piece.clusters_before = report.clusters;
}

GPU_DEVICE void write_slabs(const Pass &pass, uint32_t first, uint32_t end, Totals before)
{
    for (uint32_t index = first; index < end; index++) {
        const uint32_t sector = index / pass.slabs.per_sector,
                       in_sector = index % pass.slabs.per_sector;
        if (in_sector == 0) pass.piece->first_slab[sector] = before.slabs();
        const uint64_t digits = digits_in_piece(pass, index);
        if (digits == 0) continue;
        const TimeRange time = slab_time(pass, in_sector);
        const uint32_t slab = before.slabs(), first_chunk = before.chunks();
        pass.slab[slab] = {pass.slab_starts[index],
                           before.digits(),
                           uint32_t(digits),
                           before.batches(),
                           first_chunk,
                           sector,
                           time.begin,
                           time.end};
        before.add(pass, digits);
        for (uint32_t chunk = first_chunk; chunk < before.chunks(); chunk++)
            pass.chunk_slab[chunk] = slab;
    }
}

struct ListShared {
    BlockSum<uint64_t, list_threads> sums[2];
};

GPU_KERNEL(list_threads, 1) void list_slabs(Pass pass)
{
    const uint32_t slabs = pass.sectors * pass.slabs.per_sector,
                   each = (slabs - 1) / list_threads + 1;
    const uint32_t first = thread_index() * each, end = min_u32(first + each, slabs);
    Totals own = {}, before, all;
    for (uint32_t index = first; index < end; index++) own.add(pass, digits_in_piece(pass, index));
    auto &sums = shared<ListShared>().sums;
    before.slabs_and_digits = sums[0].exclusive(own.slabs_and_digits, &all.slabs_and_digits);
    before.chunks_and_batches = sums[1].exclusive(own.chunks_and_batches, &all.chunks_and_batches);

    const bool fits = all.digits() <= pass.room.digits && all.slabs() <= pass.room.slabs;
    if (thread_index() == 0) begin_piece(pass, all, fits);
    if (fits) write_slabs(pass, first, end, before);
}

} // namespace

tpcgpu_status plan_slabs(const Device &device, const Pass &pass)
{
    const uint64_t starts = uint64_t(pass.sectors) * pass.slabs.per_sector + 1;
    TRY(launch<find_slab_starts>(device.stream, {divide_up(starts, search_threads), search_threads},
                                 pass));
    return launch<list_slabs>(device.stream, {1, list_threads, sizeof(ListShared)}, pass);
}

} // namespace gpu::finder
