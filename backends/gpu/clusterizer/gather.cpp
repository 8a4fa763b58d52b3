#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t gather_threads = 256, blocks_per_multiprocessor = 6;

struct GatherShared {
    uint32_t words[gather_threads * cluster_words];
};

using SlotWords = WordsOf<tpcgpu_cluster>;

/* Closes the gaps between a wave's clusters in shared memory, to write whole runs of words.
 * Returns their number. */
GPU_DEVICE uint32_t write_without_gaps(const SlotWords &cluster, tpcgpu_cluster *to)
{
    uint32_t *stage = shared<GatherShared>().words + wave_index() * wave_size * cluster_words;
    const bool is_cluster = cluster.word[2] != 0;
    const WaveMask filled = ballot(is_cluster);
    UNROLL
    for (uint32_t i = 0; i < cluster_words; i++)
        if (is_cluster) stage[lanes_before(filled) * cluster_words + i] = cluster.word[i];
    wave_barrier();
    UNROLL
    for (uint32_t i = lane_index(), k = 0; k < cluster_words; k++, i += wave_size)
        if (i < count_bits(filled) * cluster_words) reinterpret_cast<uint32_t *>(to)[i] = stage[i];
    wave_barrier();
    return count_bits(filled);
}

GPU_DEVICE void move_tile(const Pass &pass, Slots slots, tpcgpu_cluster *to)
{
    constexpr uint32_t in_flight = 4;
    const SlotWords *from = reinterpret_cast<const SlotWords *>(pass.slots + slots.first);
    for (uint32_t first = 0; first < slots.count; first += in_flight * wave_size) {
        SlotWords clusters[in_flight] = {};
        UNROLL
        for (uint32_t i = 0, slot = first + lane_index(); i < in_flight; i++, slot += wave_size)
            if (slot < slots.count) clusters[i] = from[slot];
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            if (first + i * wave_size < slots.count) to += write_without_gaps(clusters[i], to);
    }
}

GPU_DEVICE void move_footprints(const Pass &pass, Slots slots, Footprint *to)
{
    for (uint32_t first = 0; first < slots.count; first += wave_size) {
        const uint64_t slot = slots.first + first + lane_index();
        const bool is_cluster = first + lane_index() < slots.count && pass.slots[slot].q_tot != 0;
        const WaveMask filled = ballot(is_cluster);
        if (is_cluster) to[lanes_before(filled)] = pass.slot_footprints[slot];
        to += count_bits(filled);
    }
}

template <bool HAS_FOOTPRINTS>
GPU_KERNEL(gather_threads, blocks_per_multiprocessor)
void gather_tiles(Pass pass)
{
    const Piece &piece = *pass.piece;
    const uint64_t begin = piece.clusters_before, end = begin + pass.tile_clusters[piece.tiles];
    if (global_index() == 0) {
        pass.report->clusters = end;
        atomic_max(&pass.report->needed.slots, piece.slots);
    }
    if (piece.slots > pass.room.slots || end > pass.cluster_capacity) return;

    const TileList dense = dense_tiles(pass), sparse = sparse_tiles(pass);
    for (uint32_t index = uint32_t(global_index() / wave_size);
         index < dense.length + sparse.length; index += uint32_t(global_size() / wave_size)) {
        const uint32_t entry =
            index < dense.length ? dense.entry(index) : sparse.entry(index - dense.length);
        const uint32_t number = pass.tile_number[entry];
        const Tile tile = pass.tiles[entry];
        const Slots slots = pass.tile_slots[entry];
        const uint32_t before = pass.tile_clusters[number],
                       count = pass.tile_clusters[number + 1] - before;
        if (lane_index() == 0)
            atomic_add(&pass.counts[tile.sector() * pass.rows + tile.row()], count);
        move_tile(pass, slots, pass.clusters + begin + before);
        if (HAS_FOOTPRINTS) move_footprints(pass, slots, pass.footprints + begin + before);
    }
}

} // namespace

tpcgpu_status gather(const Device &device, const Pass &pass, Workspace &workspace)
{
    TRY(exclusive_sum(device, workspace, pass.tile_clusters, pass.tile_clusters,
                      most_tiles(pass) + 1));
    /* Most tiles that there is room for are not listed, and blocks without work take time. */
    const uint64_t blocks = 2 * uint64_t(blocks_per_multiprocessor) * device.multiprocessors;
    const Grid grid = {min_u64(divide_up(most_tiles(pass) * min_wave_size, gather_threads), blocks),
                       gather_threads, sizeof(GatherShared)};
    return pass.footprints ? launch<gather_tiles<true>>(device.stream, grid, pass)
                           : launch<gather_tiles<false>>(device.stream, grid, pass);
}

} // namespace gpu::finder
