#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t threads = 256, cluster_words = 3;

struct Shared {
    uint32_t words[threads * cluster_words];
};

/* A wave closes the gaps between a tile's clusters in shared memory, and writes whole runs of
 * words: the output may be on the other side of the bus. */
GPU_DEVICE void move_tile(const Pass &pass, Slots slots, uint64_t to)
{
    uint32_t *stage = shared<Shared>().words + wave_index() * wave_size * cluster_words;
    for (uint32_t first = 0; first < slots.count; first += wave_size) {
        uint32_t words[cluster_words] = {};
        const uint32_t slot = first + lane_index();
        UNROLL
        for (uint32_t i = 0; i < cluster_words; i++)
            if (slot < slots.count)
                words[i] = reinterpret_cast<const uint32_t *>(pass.slots + slots.first + slot)[i];
        const WaveMask filled = ballot(words[2] != 0);
        UNROLL
        for (uint32_t i = 0; i < cluster_words; i++)
            if (words[2] != 0) stage[lanes_before(filled) * cluster_words + i] = words[i];
        wave_barrier();
        uint32_t *output = reinterpret_cast<uint32_t *>(pass.clusters + to);
        UNROLL
        for (uint32_t i = lane_index(), k = 0; k < cluster_words; k++, i += wave_size)
            if (i < count_bits(filled) * cluster_words) output[i] = stage[i];
        wave_barrier();
        to += count_bits(filled);
    }
}

GPU_KERNEL(threads, 8) void gather_tiles(Pass pass)
{
    const Piece &piece = *pass.piece;
    const uint64_t end = piece.clusters_before + pass.tile_clusters[piece.tiles];
    if (global_index() == 0) {
        pass.report->clusters = end;
        pass.report->needed.slots = max_u64(pass.report->needed.slots, piece.slots);
    }
    if (piece.slots > pass.room.slots || end > pass.cluster_capacity) return;

    for (uint64_t index = global_index() / wave_size; index < piece.tiles;
         index += global_size() / wave_size) {
        const uint32_t before = pass.tile_clusters[index],
                       count = pass.tile_clusters[index + 1] - before;
        if (count == 0) continue;
        const Tile tile = pass.tiles[index];
        const Slots slots = pass.tile_slots[index];
        if (lane_index() == 0) atomic_add(&pass.counts[tile.sector * pass.rows + tile.row], count);
        move_tile(pass, slots, piece.clusters_before + before);
    }
}

} // namespace

tpcgpu_status gather(const Device &device, const Pass &pass, Workspace &workspace)
{
    TRY(exclusive_sum(device, workspace, pass.tile_clusters, pass.tile_clusters,
                      most_tiles(pass) + 1));
    Grid grid = striding_grid(device, most_tiles(pass) * min_wave_size, threads);
    grid.shared_bytes = sizeof(Shared);
    return launch<gather_tiles>(device.stream, grid, pass);
}

} // namespace gpu::finder
