/* A block's map from the cells of a tile to their labels, in shared memory. Every thread calls
 * open_tile and then, after a barrier, enter_digits. */
#ifndef TPCGPU_GPU_CLUSTERIZER_LABELS_TILE_H
#define TPCGPU_GPU_CLUSTERIZER_LABELS_TILE_H

#include "gpu/clusterizer/labels/pass.h"
#include "gpu/clusterizer/labels/search.h"

namespace gpu::labels {

constexpr uint32_t tile_threads = 256;

/* 32 cells of a line. Their labels are consecutive, so the first one's place and each cell's count
 * find them all. The counts are in planes, a bit of each in a word. */
struct alignas(16) Cells {
    static constexpr uint32_t count = 32, planes = 3;
    static constexpr uint32_t is_crowded = 0, is_empty = UINT32_MAX;
    uint32_t plane[planes];
    uint32_t first; /* 1 for the tile's first label; is_crowded if a count does not fit */
};

constexpr uint32_t tile_words = tile_lines * band_columns / Cells::count;

struct Tile {
    Period period;
    uint32_t first_row, rows;
    uint64_t first_label;
    const uint64_t *labels; /* from that one on */
};

struct TileMemory {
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
    TileMemory &s = shared<TileMemory>();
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
    static_assert(2 * tile_lines + max_wave_size <= tile_threads);
    TileMemory &s = shared<TileMemory>();
    for (uint32_t i = thread_index(); i < tile_words; i += tile_threads)
        s.cells[i] = {{}, Cells::is_empty};
    const uint32_t line = thread_index() / 2, is_end = thread_index() % 2;
    if (line < tile_lines) s.line_digits[line][is_end] = find_digit(pass, tile, line, is_end);
    if (thread_index() >= tile_threads - wave_size) open_rows(pass, tile);
}

struct Digit {
    Place place;
    uint64_t first_label, end_label;
};

GPU_DEVICE void enter_digit(const Tile &tile, uint32_t line, const Digit &digit)
{
    TileMemory &s = shared<TileMemory>();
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

GPU_DEVICE void prefetch_line(const Pass &pass, const Tile &tile, uint32_t line)
{
    constexpr uint32_t digits_per_lane = 5;
    const uint32_t *range = shared<TileMemory>().line_digits[line];
    const uint32_t digit = range[0] + digits_per_lane * lane_index();
    if (digit >= range[1]) return;
    prefetch(pass.digits + tile.period.first_digit + digit);
    prefetch(pass.source.offsets + tile.period.first_digit + digit);
}

/* A wave takes a line at a time. Returns whether all offsets are valid. */
GPU_DEVICE bool enter_digits(const Pass &pass, const Tile tile)
{
    constexpr uint32_t in_flight = 4, waves = tile_threads / wave_size;
    uint32_t are_valid = tile.first_label >= pass.source.first_label;
    for (uint32_t line = wave_index(); line < tile_lines; line += waves) {
        if (line + waves < tile_lines) prefetch_line(pass, tile, line + waves);
        const uint32_t *range = shared<TileMemory>().line_digits[line];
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
                if (i >= left) continue;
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

} // namespace gpu::labels

#endif
