/* A block maps the cells of a tile to their labels, in shared memory. Then each thread walks the
 * footprint of one cluster, and keeps its list in registers. */
#include "gpu/labels/pass.h"
#include "gpu/labels/search.h"

namespace gpu::labels {
namespace {

constexpr uint32_t threads = 256, blocks = 5;
constexpr uint32_t max_length = 8;
static_assert(max_length < List::is_deferred);

/* 32 cells of a line. Their labels are consecutive, so the first one's place and each cell's count
 * find them all. The counts are in planes, a bit of each in a word. */
struct alignas(16) Cells {
    static constexpr uint32_t count = 32, planes = 3;
    static constexpr uint32_t is_crowded = 0, is_empty = UINT32_MAX;
    uint32_t plane[planes];
    uint32_t first; /* 1 for the tile's first label */
};

constexpr uint32_t tile_words = tile_lines * band_columns / Cells::count;

struct Tile {
    Period period;
    uint32_t first_row, rows;
    uint64_t first_label;
    const uint64_t *labels; /* from that one on */
};

struct Shared {
    Cells cells[tile_words];
    Tile tile;
    uint32_t line_digits[tile_lines][2]; /* from the period's first */
    uint32_t row_first_cluster[band_rows];
    uint32_t clusters_before_row[band_rows + 1];
    uint32_t row_column[band_rows];
    int32_t step_distance[WINDOW_CELLS];
    uint32_t taken_clusters;
};

GPU_DEVICE const Footprint *footprints_of(const Pass &pass)
{
    return pass.footprints + pass.piece->clusters_before;
}

GPU_DEVICE uint32_t find_digit(const Pass &pass, const Tile &tile, uint32_t line, bool is_end)
{
    const Period &period = tile.period;
    if (period.begin + line < reach) return 0;
    const uint64_t key = search_key(period.sector, period.begin + line - reach,
                                    tile.first_row + (is_end ? tile.rows : 0), 0);
    return uint32_t(first_digit_from(pass.digits, period.first_digit, period.end_digit, key) -
                    period.first_digit);
}

GPU_DEVICE uint32_t find_cluster(const Pass &pass, const Tile &tile, uint32_t band_row, bool is_end)
{
    if (band_row >= tile.rows || pass.piece->clusters == 0) return 0;
    const uint32_t row = tile.period.sector * pass.rows + tile.first_row + band_row;
    const uint32_t first = pass.row_starts[row] - uint32_t(pass.piece->clusters_before);
    const uint32_t time = tile.period.begin + (is_end ? period_bins : 0);
    const Footprint *footprints = footprints_of(pass);
    return first_not(first, first + pass.counts[row],
                     [=](uint32_t i) { return footprints[i].peak >> FOOTPRINT_PAD_BITS < time; });
}

/* For a whole wave: two lanes find the two ends of each row. */
GPU_DEVICE void open_rows(const Pass &pass, const Tile &tile)
{
    static_assert(2 * band_rows <= min_wave_size);
    Shared &s = shared<Shared>();
    const uint32_t row = lane_index() / 2;
    const bool is_end = lane_index() % 2;
    const uint32_t cluster = find_cluster(pass, tile, row, is_end);
    const uint32_t through_row = wave_inclusive_sum(is_end ? cluster : 0 - cluster);
    if (lane_index() == 0) {
        s.tile = tile;
        s.clusters_before_row[0] = s.taken_clusters = 0;
    }
    if (row >= tile.rows) return;
    const RowLayout *rows = pass.layout->row + tile.first_row;
    if (is_end) s.row_column[row] = rows[row].first_column - rows[0].first_column;
    if (is_end) s.clusters_before_row[row + 1] = through_row;
    else s.row_first_cluster[row] = cluster;
}

GPU_DEVICE void open_tile(const Pass &pass, const Tile &tile)
{
    static_assert(2 * tile_lines + max_wave_size <= threads);
    Shared &s = shared<Shared>();
    for (uint32_t i = thread_index(); i < tile_words; i += threads)
        s.cells[i] = {{}, Cells::is_empty};
    const uint32_t line = thread_index() / 2, is_end = thread_index() % 2;
    if (line < tile_lines) s.line_digits[line][is_end] = find_digit(pass, tile, line, is_end);
    if (thread_index() >= threads - wave_size) open_rows(pass, tile);
}

struct Digit {
    Place place;
    uint64_t first_label, end_label;
};

GPU_DEVICE void enter_digit(const Tile &tile, uint32_t line, const Digit &digit)
{
    Shared &s = shared<Shared>();
    const uint32_t cell =
        line * band_columns + s.row_column[digit.place.row() - tile.first_row] + digit.place.pad();
    Cells &cells = s.cells[cell / Cells::count];
    const uint32_t bit = 1u << cell % Cells::count;
    const uint64_t count = digit.end_label - digit.first_label,
                   before = digit.first_label - tile.first_label;
    const bool fits = count < 1 << Cells::planes && before < 1u << 31;
    atomic_min(&cells.first, fits ? uint32_t(before) + 1 : Cells::is_crowded);
    atomic_or(&cells.plane[0], count & 1 ? bit : 0);
    if (count < 2) return;
    UNROLL
    for (uint32_t plane = 1; plane < Cells::planes; plane++)
        atomic_or(&cells.plane[plane], count >> plane & 1 ? bit : 0);
}

/* A wave takes a line at a time. Returns whether all offsets are valid. */
GPU_DEVICE bool enter_digits(const Pass &pass, const Tile tile)
{
    constexpr uint32_t in_flight = 4;
    uint32_t are_valid = tile.first_label >= pass.source.first_label;
    for (uint32_t line = wave_index(); line < tile_lines; line += threads / wave_size) {
        const uint32_t *range = shared<Shared>().line_digits[line];
        const uint64_t first = tile.period.first_digit + range[0] + lane_index();
        const tpcgpu_digit *digits = pass.digits + first;
        const uint64_t *offsets = pass.source.offsets + first;
        constexpr int step = wave_size, round = in_flight * step;
        ROLLED
        for (int left = int(range[1] - range[0] - lane_index()); left > 0;
             left -= round, digits += round, offsets += round) {
            Digit loaded[in_flight] = {};
            UNROLL
            for (int i = 0; i < round; i += step)
                if (i < left) loaded[i / step] = {Place::of(digits[i]), offsets[i], offsets[i + 1]};
            UNROLL
            for (int i = 0; i < round; i += step) {
                if (i >= left) break;
                const Digit &digit = loaded[i / step];
                are_valid &= (tile.first_label <= digit.first_label) &
                             (digit.first_label <= digit.end_label) &
                             (digit.end_label <= pass.source.end_label);
                enter_digit(tile, line, digit);
            }
        }
    }
    return are_valid;
}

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
        const Shared &s = shared<Shared>();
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
    const Shared &s = shared<Shared>();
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
    Shared &s = shared<Shared>();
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
    const Tile &tile = shared<Shared>().tile; /* where it takes no registers */
    if (barrier_any(!enter_digits(pass, tile))) {
        if (thread_index() == 0) atomic_or(&pass.report->has_faulty_offset, 1);
        return;
    }
    make_lists(pass, tile);
    barrier();
}

GPU_KERNEL(threads, blocks) void short_lists(Pass pass)
{
    const uint32_t tiles = pass.piece->periods * pass.bands.count;
    if (block_index() >= tiles) return;
    if (thread_index() < WINDOW_CELLS) {
        const int cell = visited_cell(WINDOW_CELLS - 1 - int(thread_index()));
        shared<Shared>().step_distance[thread_index()] =
            (cell / 5 - 2) * int(band_columns) + cell % 5 - 2;
    }
    for (uint32_t tile = block_index(); tile < tiles; tile += block_count())
        work_on_tile(pass, pass.periods[tile / pass.bands.count], tile % pass.bands.count);
}

} // namespace

tpcgpu_status make_short_lists(const Device &device, const Pass &pass)
{
    Grid grid = striding_grid(device, pass.most_periods * pass.bands.count * threads, threads);
    grid.shared_bytes = sizeof(Shared);
    return launch<short_lists>(device.stream, grid, pass);
}

} // namespace gpu::labels
