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
GPU_DEVICE uint64_t search(const Pass &pass, uint64_t count, uint64_t key)
{
    constexpr uint32_t ways = 8;
    uint64_t low = 0, high = count;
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

struct Search {
    Pass pass;
    const uint64_t *counted;
};

GPU_KERNEL(search_threads, 1) void search_slabs(Search arguments)
{
    const Pass &pass = arguments.pass;
    const uint64_t count =
        min_u64(pass.digit_count, arguments.counted ? *arguments.counted : UINT64_MAX);
    const uint32_t slabs = pass.sectors * pass.slabs.per_sector, index = uint32_t(global_index());
    if (index > slabs) return;
    const uint32_t begin = slab_time(pass, index % pass.slabs.per_sector).begin;
    pass.slab_starts[index] =
        index == slabs ? count
                       : search(pass, count, sector_and_time(index / pass.slabs.per_sector, begin));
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

GPU_DEVICE void begin_piece(const Pass &pass, const Totals &all, bool fits)
{
    Report &report = *pass.report;
    atomic_max(&report.needed.digits, all.digits());
    atomic_max(&report.needed.slabs, uint64_t(all.slabs()));
    Piece &piece = *pass.piece;
    piece.slabs = piece.first_slab[pass.sectors] = fits ? all.slabs() : 0;
    piece.chunks = fits ? all.chunks() : 0;
    piece.tiles = piece.slabs * pass.tiles_per_slab;
    piece.suspects = 0;
    piece.dense = piece.sparse = {};
    piece.slots = 0;
    piece.clusters_before = report.clusters;
}

/* A thread's consecutive slabs of one sector. Most sectors end long before the last slab. */
struct Share {
    uint32_t sector, first, end;
    const uint64_t *starts; /* the sector's */
    bool is_first;
};

GPU_DEVICE Share share_of_thread(const Pass &pass)
{
    const uint32_t per_sector = pass.slabs.per_sector, sector_threads = list_threads / pass.sectors;
    const uint32_t sector = thread_index() / sector_threads, part = thread_index() % sector_threads;
    if (sector >= pass.sectors) return {};
    Share share = {sector, 0, 0, pass.slab_starts + size_t(sector) * per_sector, part == 0};
    const uint64_t begin = share.starts[0], end = share.starts[per_sector];
    if (sector < pass.first_sector || sector >= pass.end_sector) return share;
    if (begin < pass.piece_begin || begin >= pass.piece_end || begin == end) return share;
    const uint32_t last_time = min_u32(pass.digits[end - 1].time, pass.rules.time_end - 1);
    uint32_t slabs = slab_of(pass.rules, pass.slabs, last_time) + 1;
    if (share.starts[slabs] != end) slabs = per_sector; /* the digits are out of order */
    const uint32_t each = (slabs - 1) / sector_threads + 1;
    share.first = part * each;
    share.end = min_u32(share.first + each, slabs);
    return share;
}

GPU_DEVICE void write_slabs(const Pass &pass, const Share &share, Totals before)
{
    if (share.is_first) pass.piece->first_slab[share.sector] = before.slabs();
    for (uint32_t index = share.first; index < share.end; index++) {
        const uint64_t digits = share.starts[index + 1] - share.starts[index];
        if (digits == 0) continue;
        const TimeRange time = slab_time(pass, index);
        const uint32_t slab = before.slabs(), first_chunk = before.chunks();
        pass.slab[slab] = {share.starts[index], before.digits(), uint32_t(digits), before.batches(),
                           first_chunk,         share.sector,    time.begin,       time.end};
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
    const Share share = share_of_thread(pass);
    Totals own = {}, before, all;
    for (uint32_t index = share.first; index < share.end; index++)
        own.add(pass, share.starts[index + 1] - share.starts[index]);
    auto &sums = shared<ListShared>().sums;
    before.slabs_and_digits = sums[0].exclusive(own.slabs_and_digits, &all.slabs_and_digits);
    before.chunks_and_batches = sums[1].exclusive(own.chunks_and_batches, &all.chunks_and_batches);

    const bool fits = all.digits() <= pass.room.digits && all.slabs() <= pass.room.slabs;
    if (thread_index() == list_threads - 1) begin_piece(pass, all, fits);
    if (fits) write_slabs(pass, share, before);
}

} // namespace

tpcgpu_status find_slab_starts(const Device &device, const Pass &pass, const uint64_t *counted)
{
    const uint64_t starts = uint64_t(pass.sectors) * pass.slabs.per_sector + 1;
    return launch<search_slabs>(device.stream, {divide_up(starts, search_threads), search_threads},
                                Search{pass, counted});
}

tpcgpu_status plan_slabs(const Device &device, const Pass &pass)
{
    return launch<list_slabs>(device.stream, {1, list_threads, sizeof(ListShared)}, pass);
}

} // namespace gpu::finder
