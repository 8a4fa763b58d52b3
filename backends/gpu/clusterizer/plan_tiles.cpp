#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t threads = 256;

GPU_DEVICE bool has_maxima(const Pass &pass, const Tile &tile)
{
    for (uint32_t batch = tile.first_batch; batch < tile.first_batch + tile.batches; batch++)
        if (pass.segments[size_t(batch) * pass.rows + tile.row()].maxima()) return true;
    return false;
}

/* Tiles are numbered by sector, row, slab and time. */
GPU_DEVICE Tile plan_tile(const Pass &pass, uint32_t index)
{
    const Tiling &tiling = *pass.tiling;
    const uint32_t sector = pass.slab[index / pass.tiles_per_slab].sector;
    const uint32_t first_slab = pass.piece->first_slab[sector],
                   end_slab = pass.piece->first_slab[sector + 1];
    const uint32_t slabs = end_slab - first_slab,
                   in_sector = index - first_slab * pass.tiles_per_slab;
    const uint32_t row = uint32_t(last_that(
        0, pass.rows, [&](uint32_t r) { return tiling.first_tile[r] * slabs <= in_sector; }));
    const uint32_t per_slab = tiling.first_tile[row + 1] - tiling.first_tile[row];
    const uint32_t in_row = in_sector - tiling.first_tile[row] * slabs;
    const Slab &slab = pass.slab[first_slab + in_row / per_slab];

    const TimeSpan *time = pass.batch_time;
    const uint32_t nominal = slab.begin + in_row % per_slab * tiling.tile_bins[row];
    const uint32_t begin = max_u32(nominal, time[slab.first_batch].first);
    const uint32_t end = min_u32(nominal + tiling.tile_bins[row],
                                 time[slab.first_batch + batches_of(slab) - 1].last + 1);
    if (begin >= end) return {};

    const uint32_t low = pass.slab[first_slab].first_batch;
    const uint32_t high = pass.slab[end_slab - 1].first_batch + batches_of(pass.slab[end_slab - 1]);
    const int32_t too_early =
        last_that(low, high, [&](uint32_t b) { return time[b].last + HALO_BINS < begin; });
    const int32_t last =
        last_that(low, high, [&](uint32_t b) { return time[b].first < end + HALO_BINS; });
    const bool has_noisy_pads = pass.row_flags[sector * pass.rows + row] & row_has_noisy_pads;
    Tile tile = {uint32_t(too_early + 1), uint32_t(last - too_early), 0, 0};
    tile.set_time(begin, end - begin);
    tile.set_place(sector, row, tiling.layout.row[row].pads, has_noisy_pads);
    return tile;
}

GPU_KERNEL(threads, 1) void describe_tiles(Pass pass)
{
    const uint32_t tiles = pass.report->is_refused ? 0 : pass.piece->tiles;
    for (uint64_t index = global_index(); index <= most_tiles(pass); index += global_size()) {
        pass.tile_clusters[index] = 0;
        const Tile tile = index < tiles ? plan_tile(pass, uint32_t(index)) : Tile{};
        if (!has_maxima(pass, tile)) continue;
        const uint32_t entry = atomic_add(&pass.piece->listed_tiles, 1);
        pass.tiles[entry] = tile;
        pass.tile_number[entry] = uint32_t(index);
    }
}

} // namespace

tpcgpu_status plan_tiles(const Device &device, const Pass &pass)
{
    return launch<describe_tiles>(device.stream,
                                  striding_grid(device, most_tiles(pass) + 1, threads), pass);
}

} // namespace gpu::finder
