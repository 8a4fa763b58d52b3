/* What find_dense and find_sparse have in common. A block takes one tile after another (see
 * common/clusterizer/peaks.h). Shared memory bounds the tiles in flight, so a tile must not wait
 * for device memory: feed.h works one tile ahead, and slots are claimed for several. */
#ifndef TPCGPU_GPU_CLUSTERIZER_TILE_WORK_H
#define TPCGPU_GPU_CLUSTERIZER_TILE_WORK_H

#include "gpu/clusterizer/feed.h"

namespace gpu::finder {

struct Positions {
    uint32_t begin, count;
    GPU_DEVICE bool contain(uint32_t position) const { return position - begin < count; }
    GPU_DEVICE uint32_t end() const { return begin + count; }
};

/* Lists fill from the first wave on, so the last two have the most time for chores. */
template <uint32_t THREADS>
GPU_DEVICE bool is_ranking_wave()
{
    return wave_index() == THREADS / wave_size - 1;
}

template <uint32_t THREADS>
GPU_DEVICE bool is_feeding_wave()
{
    return wave_index() == THREADS / wave_size - 2;
}

/* Takes N words from `shift` bits into them; the last keeps only what was in the last. */
template <uint32_t N>
GPU_DEVICE void load_shifted(const void *plane, uint32_t first_word, uint32_t shift,
                             uint32_t (&to)[N])
{
    uint32_t words[N + 1] = {};
    UNROLL
    for (uint32_t i = 0; i < N; i++)
        words[i] = (static_cast<const uint32_t *>(plane) + first_word)[i];
    UNROLL
    for (uint32_t i = 0; i < N; i++)
        to[i] = uint32_t((uint64_t(words[i + 1]) << 32 | words[i]) >> shift);
}

/* The highest of a cell's neighbours that it must exceed to be a candidate, and of the others. */
struct Neighbours {
    int32_t to_exceed, to_match;

    GPU_DEVICE void add(int dp, int dt, int32_t value)
    {
        int32_t &limit = wins_ties(dp, dt) ? to_exceed : to_match;
        limit = value > limit ? value : limit;
    }
    GPU_DEVICE bool lose_to(int32_t value) const
    {
        return (value > to_exceed) & (value >= to_match);
    }
};

/* Adds up to five bytes to a plane of claims, in which none overflows. */
GPU_DEVICE void add_bytes(uint8_t *plane, uint32_t first, uint64_t bytes)
{
    uint32_t *words = reinterpret_cast<uint32_t *>(plane) + first / 4;
    bytes <<= first % 4 * 8;
    atomic_add(words, uint32_t(bytes));
    atomic_add(words + 1, uint32_t(bytes >> 32));
}

/* In shared memory, beside the tile's planes. */
template <uint32_t BATCHES>
struct Desk {
    uint32_t candidates;
    uint32_t spare_slots; /* that the block has claimed, from next_slot on */
    uint64_t next_slot;
    uint64_t first_slot; /* of the tile, less the candidates before its own */
    Rival rivals[RIVALS];
    int32_t share_table[SHARE_TABLE_SIZE];
    Feed<BATCHES> feed;

    /* By the whole block, before its first tile. */
    GPU_DEVICE void prepare(const Pass &pass, const TileList &list, bool is_feeding_wave)
    {
        if (thread_index() < SHARE_TABLE_SIZE)
            share_table[thread_index()] = share_table_entry(thread_index());
        if (thread_index() == 0) next_slot = spare_slots = 0;
        if (is_feeding_wave) {
            Feeder feeder;
            feeder.fetch_tile(pass, list, block_index());
            feeder.fetch_segments(pass);
            feeder.publish(pass, feed);
        }
        barrier();
    }
};

template <uint32_t BATCHES>
class TileWork {
public:
    GPU_DEVICE bool has_noisy_pads() const { return tile_.has_noisy_pads(); }

protected:
    GPU_DEVICE TileWork(const Pass &pass, Desk<BATCHES> &desk)
        : pass_(pass), desk_(desk), tile_(desk.feed.tile), entry_(desk.feed.entry),
          number_(desk.feed.number), pitch_(row_pitch(tile_.pads()))
    {
    }

    /* By one wave. */
    GPU_DEVICE void clear_desk() const
    {
        if (lane_index() >= RIVALS) return;
        desk_.rivals[lane_index()] = rival_at(int(lane_index()), int(pitch_));
        if (lane_index() == 0) desk_.candidates = 0;
    }

    GPU_DEVICE FedQuad load_quad(uint32_t index) const
    {
        return desk_.feed.load(pass_, tile_.batches(), index);
    }

    GPU_DEVICE Positions lines_within(uint32_t margin) const
    {
        return {TILE_GUARD + margin * pitch_, (tile_.bins() + 2 * (HALO_BINS - margin)) * pitch_};
    }

    /* Without planes. Few tiles have noisy pads, so the others get code that never asks. */
    template <bool HAS_NOISY_PADS>
    GPU_DEVICE TileView bare_view() const
    {
        TileView view = {nullptr, nullptr, int32_t(pitch_), desk_.rivals, nullptr, 0};
        if (HAS_NOISY_PADS) {
            view.noisy_from = pass_.noisy_from + size_t(tile_.sector()) * pass_.columns +
                              pass_.tiling->layout.row[tile_.row()].first_column;
            view.fragment = fragment_of(&pass_.rules, tile_.begin());
        }
        return view;
    }

    /* By one thread, for the candidates of these ranks. */
    GPU_DEVICE void take_slots(uint32_t first_rank, uint32_t end_rank, uint32_t per_claim) const
    {
        const uint32_t count = end_rank - first_rank;
        if (count > desk_.spare_slots) {
            desk_.spare_slots = max_u32(count, per_claim);
            desk_.next_slot = atomic_add(&pass_.piece->slots, uint64_t(desk_.spare_slots));
        }
        pass_.tile_slots[entry_] = {desk_.next_slot, count};
        atomic_add(&pass_.tile_clusters[number_], count);
        desk_.first_slot = desk_.next_slot - first_rank;
        desk_.next_slot += count;
        desk_.spare_slots -= count;
    }

    template <bool HAS_FOOTPRINTS>
    GPU_DEVICE void fill_slot(uint32_t rank, uint32_t position, const Window &window) const
    {
        const int32_t line = line_of(int32_t(position), 1.0f / float(pitch_));
        const int32_t pad = int32_t(position - TILE_GUARD - line * pitch_),
                      time = int32_t(tile_.begin()) - HALO_BINS + line;
        const ClusterWords cluster = build_cluster(&pass_.rules, desk_.share_table, &window, pad,
                                                   time, int32_t(tile_.pads()));
        /* No peak is next to a candidate, so only its own claim can be there. */
        const bool is_cluster = cluster.passes_cuts & (window_claims(&window, 0, 0) >= INNER_CLAIM);
        const uint64_t slot = desk_.first_slot + rank;
        if (slot < pass_.room.slots) {
            uint32_t *words = reinterpret_cast<uint32_t *>(pass_.slots + slot);
            words[0] = cluster.word[0];
            words[1] = cluster.word[1];
            words[2] = is_cluster ? cluster.word[2] : 0;
            if (HAS_FOOTPRINTS)
                pass_.slot_footprints[slot] = {footprint_peak(pad, time),
                                               footprint_cells(&pass_.rules, &window)};
        }
        if (!is_cluster) atomic_add(&pass_.tile_clusters[number_], UINT32_MAX);
    }

    const Pass &pass_;
    Desk<BATCHES> &desk_;
    const Tile tile_;
    const uint32_t entry_, number_, pitch_;
};

} // namespace gpu::finder

#endif
