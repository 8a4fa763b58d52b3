/* A thread for each dense tile that a piece may have. It lists that tile, or a sparse one in the
 * place of several, or nothing. */
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t plan_threads = 256;

/* Slabs with a higher occupancy get dense tiles throughout. */
constexpr uint32_t sparse_slab_percent = 4;

/* One row of a sector. Its tiles have consecutive numbers, by slab and time. */
struct Strip {
    const Slab *slab; /* the sector's */
    uint32_t slabs, row, tiles_per_slab;
    uint32_t own_tile; /* the thread's */

    GPU_DEVICE const Slab &slab_of(uint32_t tile) const { return slab[tile / tiles_per_slab]; }
};

GPU_DEVICE Strip strip_of(const Pass &pass, uint32_t number)
{
    const Tiling &tiling = *pass.tiling;
    const uint32_t sector = pass.slab[number / pass.tiles_per_slab].sector;
    const uint32_t first_slab = pass.piece->first_slab[sector],
                   slabs = pass.piece->first_slab[sector + 1] - first_slab;
    const uint32_t in_sector = number - first_slab * pass.tiles_per_slab;
    const uint32_t row = uint32_t(last_that(
        0, pass.rows, [&](uint32_t r) { return tiling.first_tile[r] * slabs <= in_sector; }));
    return {pass.slab + first_slab, slabs, row, tiling.first_tile[row + 1] - tiling.first_tile[row],
            in_sector - tiling.first_tile[row] * slabs};
}

GPU_DEVICE TimeSpan time_of_digits(const Pass &pass, const Slab &slab)
{
    return {pass.batch_time[slab.first_batch].first,
            pass.batch_time[slab.first_batch + batches_of(slab) - 1].last};
}

/* Where a tile begins or ends, but within the time in which its slab has digits. */
GPU_DEVICE uint32_t border_of(const Pass &pass, const Strip &strip, uint32_t tile, bool is_end)
{
    const Slab &slab = strip.slab_of(tile);
    const TimeSpan time = time_of_digits(pass, slab);
    const uint32_t nominal =
        slab.begin + (tile % strip.tiles_per_slab + is_end) * pass.tiling->tile_bins[strip.row];
    return min_u32(max_u32(nominal, time.first), time.last + 1);
}

GPU_DEVICE Tile describe_tile(const Pass &pass, const Strip &strip, uint32_t begin, uint32_t end)
{
    const TimeSpan *time = pass.batch_time;
    const Slab &first_slab = strip.slab[0], &last_slab = strip.slab[strip.slabs - 1];
    const uint32_t low = first_slab.first_batch,
                   high = last_slab.first_batch + batches_of(last_slab);
    const int32_t too_early =
        last_that(low, high, [&](uint32_t b) { return time[b].last + HALO_BINS < begin; });
    const int32_t last =
        last_that(low, high, [&](uint32_t b) { return time[b].first < end + HALO_BINS; });
    Tile tile = {uint32_t(too_early + 1), 0, 0, 0};
    tile.set_sizes(uint32_t(last - too_early), 0);
    tile.set_time(begin, end - begin);
    tile.set_place(first_slab.sector, strip.row, pass.tiling->layout.row[strip.row].pads,
                   pass.row_flags[first_slab.sector * pass.rows + strip.row] & row_has_noisy_pads);
    return tile;
}

GPU_DEVICE Segment segment_of(const Pass &pass, const Tile &tile, uint32_t index)
{
    return pass.segments[size_t(tile.first_batch + index) * pass.rows + tile.row()];
}

GPU_DEVICE bool has_maxima(const Pass &pass, const Tile &tile)
{
    for (uint32_t index = 0; index < tile.batches(); index++)
        if (segment_of(pass, tile, index).maxima()) return true;
    return false;
}

GPU_DEVICE Load load_of(const Pass &pass, const Tile &tile)
{
    constexpr uint32_t in_flight = 8;
    Load load = {};
    ROLLED
    for (uint32_t first = 0; first < tile.batches(); first += in_flight) {
        UNROLL
        for (uint32_t index = first; index < first + in_flight; index++) {
            const Segment segment =
                index < tile.batches() ? segment_of(pass, tile, index) : Segment{};
            load.quads += segment.quads();
            load.maxima += segment.maxima();
            load.kept_cells += segment.kept_cells();
        }
    }
    return load;
}

GPU_DEVICE void list_tile(const Pass &pass, const Tile &tile, uint32_t number, uint32_t entry)
{
    pass.tiles[entry] = tile;
    pass.tile_number[entry] = number;
}

GPU_DEVICE bool is_sparse(const Pass &pass, const Slab &slab)
{
    const TimeSpan time = time_of_digits(pass, slab);
    const uint64_t cells = uint64_t(time.last + 1 - time.first) * pass.columns;
    return uint64_t(slab.digits) * 100 <= cells * sparse_slab_percent;
}

GPU_DEVICE bool has_sparse_room(const Load &load)
{
    return load.quads <= sparse_room.quads && load.maxima <= sparse_room.maxima &&
           load.kept_cells <= sparse_room.kept_cells;
}

/* Whether the time [begin, end) is done with: it has no peaks, or fits a sparse tile. That takes
 * the number of the first tile that it replaces. */
GPU_DEVICE bool try_sparse_tile(const Pass &pass, const Strip &strip, uint32_t begin, uint32_t end,
                                bool is_first, uint32_t number)
{
    if (begin == end) return true;
    if (end - begin > pass.tiling->sparse_bins[strip.row] ||
        fragment_of(&pass.rules, begin) != fragment_of(&pass.rules, end - 1))
        return false;
    Tile tile = describe_tile(pass, strip, begin, end);
    if (tile.batches() >= sparse_tile.batches) return false;
    const Load load = load_of(pass, tile);
    if (load.maxima == 0) return true;
    if (!has_sparse_room(load)) return false;
    tile.set_sizes(tile.batches(), load.kept_cells);
    if (is_first)
        list_tile(pass, tile, number,
                  sparse_entry(pass, atomic_add(&pass.piece->sparse.listed, 1)));
    return true;
}

/* Takes as many tiles as a sparse one could replace, and halves them until it does. Their threads
 * all take the same steps. */
GPU_DEVICE bool plan_sparse_tile(const Pass &pass, const Strip &strip, uint32_t number)
{
    const uint32_t most = pass.tiling->sparse_bins[strip.row] / pass.tiling->tile_bins[strip.row];
    uint32_t first = strip.own_tile / most * most;
    uint32_t end = min_u32(first + most, strip.slabs * strip.tiles_per_slab);
    if (!is_sparse(pass, strip.slab_of(first))) return false;
    while (!try_sparse_tile(pass, strip, border_of(pass, strip, first, false),
                            border_of(pass, strip, end - 1, true), strip.own_tile == first,
                            number)) {
        if (end - first == 1) return false;
        const uint32_t middle = (first + end) / 2;
        if (strip.own_tile < middle) end = middle;
        else first = middle;
    }
    return true;
}

GPU_DEVICE void plan_dense_tile(const Pass &pass, const Strip &strip, uint32_t number)
{
    const uint32_t begin = border_of(pass, strip, strip.own_tile, false),
                   end = border_of(pass, strip, strip.own_tile, true);
    if (begin == end) return;
    const Tile tile = describe_tile(pass, strip, begin, end);
    if (has_maxima(pass, tile))
        list_tile(pass, tile, number, atomic_add(&pass.piece->dense.listed, 1));
}

GPU_KERNEL(plan_threads, 1) void describe_tiles(Pass pass)
{
    const uint32_t tiles = pass.report->is_refused ? 0 : pass.piece->tiles;
    for (uint64_t index = global_index(); index <= most_tiles(pass); index += global_size()) {
        const uint32_t number = uint32_t(index);
        pass.tile_clusters[number] = 0;
        if (number >= tiles) continue;
        const Strip strip = strip_of(pass, number);
        if (!plan_sparse_tile(pass, strip, number)) plan_dense_tile(pass, strip, number);
    }
}

} // namespace

tpcgpu_status plan_tiles(const Device &device, const Pass &pass)
{
    return launch<describe_tiles>(device.stream,
                                  striding_grid(device, most_tiles(pass) + 1, plan_threads), pass);
}

} // namespace gpu::finder
