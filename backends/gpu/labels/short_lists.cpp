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

struct Shared {
    Cells cells[tile_words];
    uint32_t line_digits[tile_lines][2]; /* from the period's first */
    uint32_t row_clusters[band_rows][2];
    uint32_t clusters_before_row[band_rows + 1];
    uint32_t row_column[band_rows];
    int32_t step_distance[WINDOW_CELLS];
};

struct Tile {
    Period period;
    uint32_t first_row, rows;
    uint64_t first_label;
};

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
    const Footprint *footprints = pass.footprints + pass.piece->clusters_before;
    return first_not(first, first + pass.counts[row],
                     [=](uint32_t i) { return footprints[i].peak >> FOOTPRINT_PAD_BITS < time; });
}

GPU_DEVICE void open_tile(const Pass &pass, const Tile &tile)
{
    Shared &s = shared<Shared>();
    for (uint32_t i = thread_index(); i < tile_words; i += threads)
        s.cells[i] = {{}, Cells::is_empty};
    const RowLayout *rows = pass.layout->row + tile.first_row;
    if (thread_index() < tile.rows)
        s.row_column[thread_index()] = rows[thread_index()].first_column - rows[0].first_column;
    for (uint32_t i = thread_index(); i < 2 * (tile_lines + band_rows); i += threads) {
        const uint32_t line = i / 2, row = line - tile_lines;
        if (line < tile_lines) s.line_digits[line][i % 2] = find_digit(pass, tile, line, i % 2);
        else s.row_clusters[row][i % 2] = find_cluster(pass, tile, row, i % 2);
    }
}

GPU_DEVICE void count_clusters()
{
    Shared &s = shared<Shared>();
    const uint32_t row = lane_index();
    const uint32_t count = row < band_rows ? s.row_clusters[row][1] - s.row_clusters[row][0] : 0;
    const uint32_t through_row = wave_inclusive_sum(count);
    if (row == 0) s.clusters_before_row[0] = 0;
    if (row < band_rows) s.clusters_before_row[row + 1] = through_row;
}

struct Digit {
    Place place;
    uint64_t first_label, end_label;
};

/* Returns whether its offsets are valid. */
GPU_DEVICE bool enter_digit(const Pass &pass, const Tile &tile, uint32_t line, const Digit &digit)
{
    const Source &source = pass.source;
    if (digit.first_label < tile.first_label || digit.end_label < digit.first_label ||
        digit.end_label > source.end_label)
        return false;
    Shared &s = shared<Shared>();
    const uint32_t cell =
        line * band_columns + s.row_column[digit.place.row() - tile.first_row] + digit.place.pad();
    Cells &cells = s.cells[cell / Cells::count];
    const uint64_t count = digit.end_label - digit.first_label,
                   first = digit.first_label - tile.first_label + 1;
    const bool fits = count < 1 << Cells::planes && first < INT32_MAX;
    atomic_min(&cells.first, fits ? uint32_t(first) : Cells::is_crowded);
    UNROLL
    for (uint32_t plane = 0; plane < Cells::planes; plane++)
        if (count >> plane & 1) atomic_or(&cells.plane[plane], 1u << cell % Cells::count);
    prefetch(source.labels + (digit.first_label - source.first_label));
    return true;
}

/* A wave takes a line at a time. Returns whether all offsets are valid. */
GPU_DEVICE bool enter_digits(const Pass &pass, const Tile &tile)
{
    constexpr uint32_t in_flight = 4;
    const tpcgpu_digit *digits = pass.digits + tile.period.first_digit;
    const uint64_t *offsets = pass.source.offsets + tile.period.first_digit;
    bool are_valid = tile.first_label >= pass.source.first_label;
    for (uint32_t line = wave_index(); line < tile_lines; line += threads / wave_size) {
        const uint32_t *range = shared<Shared>().line_digits[line], end = range[1];
        for (uint32_t first = range[0] + lane_index(); first < end;
             first += in_flight * wave_size) {
            Digit loaded[in_flight] = {};
            UNROLL
            for (uint32_t k = 0, i = first; k < in_flight; k++, i += wave_size)
                if (i < end) loaded[k] = {Place::of(digits[i]), offsets[i], offsets[i + 1]};
            UNROLL
            for (uint32_t k = 0, i = first; k < in_flight; k++, i += wave_size)
                if (i < end) are_valid &= enter_digit(pass, tile, line, loaded[k]);
        }
    }
    return are_valid;
}

/* Gives the labels of a footprint's cells, in the order of their visits. */
struct Walk {
    uint32_t peak;
    uint32_t steps; /* a bit for each that is left */
    uint32_t next, end;
    bool is_crowded;

    GPU_DEVICE static Walk of(uint32_t peak, uint32_t cells)
    {
        uint32_t steps = 0;
        UNROLL
        for (int step = 0; step < WINDOW_CELLS; step++)
            steps |= (cells >> visited_cell(step) & 1) << step;
        return {peak, steps, 0, 0, false};
    }

    GPU_DEVICE bool is_over() const { return steps == 0 && next == end; }

    GPU_DEVICE void enter_next_cell()
    {
        const Shared &s = shared<Shared>();
        const uint32_t cell = peak + s.step_distance[lowest_bit(steps)], bit = cell % Cells::count;
        const Cells cells = s.cells[cell / Cells::count];
        steps &= steps - 1;
        uint32_t before = 0, count = 0;
        UNROLL
        for (uint32_t plane = 0; plane < Cells::planes; plane++) {
            before += count_bits(cells.plane[plane] & ((1u << bit) - 1)) << plane;
            count += (cells.plane[plane] >> bit & 1) << plane;
        }
        is_crowded |= cells.first == Cells::is_crowded;
        next = cells.first + before - 1;
        end = is_crowded ? next : next + count;
    }

    /* Gives none at a cell that has none. */
    GPU_DEVICE bool take(const uint64_t *labels, uint64_t &label)
    {
        if (next == end && steps != 0) enter_next_cell();
        if (next == end) return false;
        label = labels[next++];
        return true;
    }
};

struct ShortList {
    uint64_t label[max_length];
    uint32_t length; /* beyond max_length if it has overflowed */

    GPU_DEVICE void add(uint64_t candidate)
    {
        UNROLL
        for (uint32_t i = 0; i < max_length; i++) {
            if (i == length) break;
            if (is_same_particle(label[i], candidate)) return;
        }
        /* The latest comes first, since registers cannot be indexed. */
        UNROLL
        for (uint32_t i = max_length - 1; i > 0; i--) label[i] = label[i - 1];
        label[0] = candidate;
        length++;
    }
};

/* Returns whether the list is whole. */
GPU_DEVICE bool collect(Walk walk, const uint64_t *labels, ShortList &list)
{
    constexpr uint32_t in_flight = 4;
    while (!walk.is_over()) {
        uint64_t label[in_flight] = {};
        bool is_taken[in_flight];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++) is_taken[i] = walk.take(labels, label[i]);
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            if (is_taken[i]) list.add(label[i]);
    }
    return !walk.is_crowded && list.length <= max_length;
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
        if (i < list.length && end <= pass.room.pool) pass.pool[end - 1 - i] = list.label[i];
    return end - list.length;
}

/* For a whole wave. `number` counts the tile's clusters, and may be beyond them. */
GPU_DEVICE void make_list(const Pass &pass, const Tile &tile, uint32_t number)
{
    const Shared &s = shared<Shared>();
    const uint32_t row = list_holding(s.clusters_before_row, tile.rows, number);
    const uint32_t cluster = s.row_clusters[row][0] + (number - s.clusters_before_row[row]);
    ShortList list = {};
    bool is_whole = false;
    if (number < s.clusters_before_row[band_rows]) {
        const Footprint footprint = pass.footprints[pass.piece->clusters_before + cluster];
        const uint32_t line = (footprint.peak >> FOOTPRINT_PAD_BITS) - tile.period.begin + reach,
                       column = s.row_column[row] + footprint.peak % (1 << FOOTPRINT_PAD_BITS);
        is_whole = collect(Walk::of(line * band_columns + column, footprint.cells),
                           pass.source.labels + (tile.first_label - pass.source.first_label), list);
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

GPU_DEVICE void work_on_tile(const Pass &pass, const Period &period, uint32_t band)
{
    const uint32_t first_row = pass.bands.first_row[band];
    const Tile tile = {period, first_row, pass.bands.first_row[band + 1] - first_row,
                       pass.source.offsets[period.first_digit]};
    open_tile(pass, tile);
    barrier();
    if (wave_index() == 0) count_clusters();
    if (barrier_any(!enter_digits(pass, tile))) {
        if (thread_index() == 0) atomic_or(&pass.report->has_faulty_offset, 1);
        return;
    }
    const uint32_t clusters = shared<Shared>().clusters_before_row[band_rows];
    for (uint32_t first = wave_index() * wave_size; first < clusters; first += threads)
        make_list(pass, tile, first + lane_index());
    barrier();
}

GPU_KERNEL(threads, blocks) void short_lists(Pass pass)
{
    const uint32_t tiles = pass.piece->periods * pass.bands.count;
    if (block_index() >= tiles) return;
    if (thread_index() < WINDOW_CELLS) {
        const int cell = visited_cell(int(thread_index()));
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
