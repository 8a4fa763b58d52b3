/* A block maps a tile. Then each thread walks the footprint of one of its clusters, and keeps the
 * list in registers. One that has too many particles, or a crowded cell, is left to long_lists. */
#include "gpu/clusterizer/labels/tile.h"

namespace gpu::labels {
namespace {

constexpr uint32_t max_length = 8;
static_assert(max_length < List::is_deferred);

/* Gives the labels of a footprint's cells, in the order of their visits. */
struct Walk {
    uint32_t peak;
    uint32_t steps; /* a bit for each that is left; the highest is next */
    uint32_t next, end;
    uint32_t least_first; /* tells whether any cell was crowded */

    GPU_DEVICE static Walk of(uint32_t peak, uint32_t cells)
    {
        uint32_t steps = 0;
        UNROLL
        for (int step = 0; step < WINDOW_CELLS; step++)
            if (cells & 1u << visited_cell(step)) steps |= 1u << (WINDOW_CELLS - 1 - step);
        return {peak, steps, 0, 0, Cells::is_empty};
    }

    GPU_DEVICE bool is_over() const { return steps == 0 && next == end; }

    GPU_DEVICE void enter_next_cell()
    {
        const TileMemory &s = shared<TileMemory>();
        const uint32_t step = highest_set_bit(steps), cell = peak + s.step_distance[step];
        const Cells cells = s.cells[cell / Cells::count];
        steps ^= 1u << step;
        uint32_t through_cell = 0, count = 0;
        UNROLL
        for (uint32_t plane = Cells::planes; plane-- > 0;) {
            const uint32_t up_to_cell = cells.plane[plane] << ~cell % Cells::count;
            through_cell = 2 * through_cell + count_bits(up_to_cell);
            count = 2 * count + (up_to_cell >> 31);
        }
        least_first = min_u32(least_first, cells.first);
        end = cells.first + through_cell - 1;
        next = cells.first == Cells::is_crowded ? end : end - count;
    }

    /* Leaves `label` as it is at a cell that has none. */
    GPU_DEVICE bool take(const uint64_t *labels, uint64_t &label)
    {
        if (next == end && steps != 0) enter_next_cell();
        if (next == end) return false;
        label = labels[next++];
        return true;
    }
};

/* The latest label comes first, since registers cannot be indexed. */
struct ShortList {
    uint64_t particle[max_length];
    uint64_t marks;  /* a byte for each */
    uint32_t length; /* beyond max_length if it has overflowed */

    /* Unused places repeat the first particle, so a search need not know the length. */
    GPU_DEVICE static ShortList of(uint64_t label)
    {
        ShortList list = {{}, label >> PARTICLE_BITS, 1};
        UNROLL
        for (uint64_t &each : list.particle) each = particle_of(label);
        return list;
    }

    GPU_DEVICE bool lacks(uint64_t candidate, uint32_t first, uint32_t end) const
    {
        bool differs = true;
        UNROLL
        for (uint32_t i = first; i < end; i++) differs &= particle[i] != candidate;
        return differs;
    }

    GPU_DEVICE void add(uint64_t label)
    {
        constexpr uint32_t usual_length = 3;
        const uint64_t candidate = particle_of(label);
        if (!lacks(candidate, 0, usual_length)) return;
        if (length >= usual_length) {
            if (!lacks(candidate, usual_length, max_length)) return;
            UNROLL
            for (uint32_t i = max_length - 1; i >= usual_length; i--) particle[i] = particle[i - 1];
        }
        UNROLL
        for (uint32_t i = usual_length - 1; i > 0; i--) particle[i] = particle[i - 1];
        particle[0] = candidate;
        marks = marks << 8 | label >> PARTICLE_BITS;
        length++;
    }

    GPU_DEVICE uint64_t label(uint32_t i) const
    {
        return particle[i] | marks >> 8 * i << PARTICLE_BITS;
    }
};

GPU_DEVICE ShortList collect(Walk &walk, const uint64_t *labels)
{
    uint64_t first = 0;
    while (!walk.take(labels, first))
        if (walk.is_over()) return {};
    ShortList list = ShortList::of(first);

    /* A label that is not replaced is added again, which changes nothing. */
    constexpr uint32_t in_flight = 4;
    uint64_t loaded[in_flight];
    UNROLL
    for (uint64_t &label : loaded) label = first;
    while (!walk.is_over()) {
        UNROLL
        for (uint64_t &label : loaded) walk.take(labels, label);
        UNROLL
        for (const uint64_t label : loaded) list.add(label);
    }
    return list;
}

/* For a whole wave. Returns the list's place. */
GPU_DEVICE uint64_t put_in_pool(const Pass &pass, const ShortList &list)
{
    const uint32_t through_lane = wave_inclusive_sum(list.length);
    uint64_t claimed = 0;
    if (lane_index() == wave_size - 1)
        claimed = atomic_add(&pass.piece->pooled, uint64_t(through_lane));
    const uint64_t end = shuffle(claimed, wave_size - 1) + through_lane;
    UNROLL
    for (uint32_t i = 0; i < max_length; i++)
        if (i < list.length && end <= pass.room.pool) pass.pool[end - 1 - i] = list.label(i);
    return end - list.length;
}

/* For a whole wave. `number` counts the tile's clusters, and may be beyond them. */
GPU_DEVICE void make_list(const Pass &pass, const Tile &tile, uint32_t number)
{
    const TileMemory &s = shared<TileMemory>();
    const uint32_t row = list_holding(s.clusters_before_row, tile.rows, number);
    const uint32_t cluster = s.row_first_cluster[row] + (number - s.clusters_before_row[row]);
    ShortList list = {};
    bool is_whole = false;
    if (number < s.clusters_before_row[tile.rows]) {
        const Footprint footprint = footprints_of(pass)[cluster];
        const uint32_t line = (footprint.peak >> FOOTPRINT_PAD_BITS) - tile.period.begin + reach,
                       pad = footprint.peak % (1 << FOOTPRINT_PAD_BITS);
        const uint32_t peak = line * band_columns + s.row_column[row] + pad;
        Walk walk = Walk::of(peak, footprint.cells);
        list = collect(walk, tile.labels);
        is_whole = walk.least_first != Cells::is_crowded && list.length <= max_length;
        if (!is_whole) {
            list.length = 0;
            pass.deferred[atomic_add(&pass.piece->deferred, 1)] = cluster;
            pass.lists[cluster] =
                List::deferred(tile.period.sector * pass.rows + tile.first_row + row);
        }
    }
    const uint64_t place = put_in_pool(pass, list);
    if (is_whole) pass.lists[cluster] = List::at(place, list.length);
}

/* A wave is as slow as its largest cluster, so each takes more when it is done. */
GPU_DEVICE void make_lists(const Pass &pass, const Tile &tile)
{
    TileMemory &s = shared<TileMemory>();
    for (;;) {
        const uint32_t first =
            shuffle(lane_index() == 0 ? atomic_add(&s.taken_clusters, wave_size) : 0, 0);
        if (first >= s.clusters_before_row[tile.rows]) return;
        make_list(pass, tile, first + lane_index());
    }
}

GPU_DEVICE void work_on_tile(const Pass &pass, const Period &period, uint32_t band)
{
    const uint32_t first_row = pass.bands.first_row[band];
    const Source &source = pass.source;
    const uint64_t first_label = source.offsets[period.first_digit];
    /* Within the source even if the offset is faulty, which enter_digits then finds. */
    const uint64_t *labels = source.labels + (min_u64(first_label, source.end_label) -
                                              min_u64(first_label, source.first_label));
    open_tile(pass,
              {period, first_row, pass.bands.first_row[band + 1] - first_row, first_label, labels});
    barrier();
    const Tile &tile = shared<TileMemory>().tile; /* where it takes no registers */
    if (barrier_any(!enter_digits(pass, tile))) {
        if (thread_index() == 0) atomic_or(&pass.report->has_faulty_offset, 1);
        return;
    }
    make_lists(pass, tile);
    barrier();
}

GPU_KERNEL(tile_threads, 5) void short_lists(Pass pass)
{
    const uint32_t tiles = pass.piece->periods * pass.bands.count;
    if (block_index() >= tiles) return;
    if (thread_index() < WINDOW_CELLS) {
        const int cell = visited_cell(WINDOW_CELLS - 1 - int(thread_index()));
        shared<TileMemory>().step_distance[thread_index()] =
            (cell / 5 - 2) * int(band_columns) + cell % 5 - 2;
    }
    for (uint32_t tile = block_index(); tile < tiles; tile += block_count())
        work_on_tile(pass, pass.periods[tile / pass.bands.count], tile % pass.bands.count);
}

} // namespace

tpcgpu_status make_short_lists(const Device &device, const Pass &pass)
{
    Grid grid =
        striding_grid(device, pass.most_periods * pass.bands.count * tile_threads, tile_threads);
    grid.shared_bytes = sizeof(TileMemory);
    return launch<short_lists>(device.stream, grid, pass);
}

} // namespace gpu::labels
