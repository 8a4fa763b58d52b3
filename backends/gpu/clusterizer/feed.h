/* How a tile's records reach the threads of find's block.
 *
 * The records lie in one segment for each batch, and segments differ in length. To share the work
 * evenly, a tile's quads are numbered through all its segments: first those that hold maxima, then
 * the rest. One wave prepares that numbering while the block is still at the tile before.
 */
#ifndef TPCGPU_GPU_CLUSTERIZER_FEED_H
#define TPCGPU_GPU_CLUSTERIZER_FEED_H

#include "gpu/clusterizer/pass.h"

namespace gpu::finder {

/* Four records, of which the first `maxima` are such, or all if that is more than 4. */
struct FedQuad {
    Words4 records;
    int32_t maxima;
    uint32_t segment;
};

/* Segments are searched in groups: one by one for the group, and by halving within it. */
constexpr uint32_t search_group = 32;

/* In shared memory. */
template <uint32_t BATCHES>
struct Feed {
    static_assert(BATCHES % max_wave_size == 0, "and a tile has fewer");
    Tile tile; /* without batches after the last */
    uint32_t entry, number;
    uint32_t quads_with_maxima, quads;
    uint32_t next_index;          /* in the list */
    uint32_t first_quad[BATCHES]; /* of each segment */
    /* Per segment, the quads with maxima in all earlier ones; from BATCHES on, the other quads.
     * The lowest count_shift bits of the former say how many maxima the segment's last such quad
     * holds, less 1. Totals follow the last segment, to the end of its search group. */
    uint16_t before[2 * BATCHES];

    static constexpr uint32_t count_shift = 2;

    GPU_DEVICE FedQuad load(const Pass &pass, uint32_t batches, uint32_t index) const
    {
        const bool is_rest = index >= quads_with_maxima;
        if (is_rest) index -= quads_with_maxima;
        const uint32_t limit = (index + 1) << count_shift;
        uint32_t found = is_rest ? BATCHES : 0;
        const uint32_t kind = found;
        ROLLED
        for (uint32_t group = search_group; group < batches; group += search_group)
            if (before[kind + group] < limit) found = kind + group;
        UNROLL
        for (uint32_t step = search_group / 2; step; step /= 2)
            if ((before + found)[step] < limit) found += step;
        const uint32_t segment = found - kind, own = before[segment];
        const uint32_t with_maxima = ((before + segment)[1] >> count_shift) - (own >> count_shift);
        const uint32_t quad = index - (before[found] >> count_shift) + (is_rest ? with_maxima : 0);
        return {pass.records[first_quad[segment] + quad],
                int32_t(4 * (with_maxima - quad) - 3 + own % 4), segment};
    }
};

/* The preparing wave's three steps. Each only starts the loads that the next one needs. */
class Feeder {
public:
    GPU_DEVICE void fetch_tile(const Pass &pass, const TileList &list, uint32_t index)
    {
        if (index >= list.length) return;
        entry_ = list.entry(index);
        tile_ = pass.tiles[entry_];
        number_ = pass.tile_number[entry_];
        if (lane_index() == 0) ticket_ = atomic_add(list.taken, 1);
    }

    GPU_DEVICE void fetch_segments(const Pass &pass)
    {
        segments_[0] = load_segment(pass, lane_index());
        segments_[1] = load_segment(pass, wave_size + lane_index());
    }

    template <uint32_t BATCHES>
    GPU_DEVICE void publish(const Pass &pass, Feed<BATCHES> &feed)
    {
        uint32_t totals = 0; /* of both kinds, in 16 bits each */
        ROLLED
        for (uint32_t first = 0; first <= tile_.batches(); first += wave_size) {
            const uint32_t batch = first + lane_index();
            const Segment segment = segments_[0];
            segments_[0] = segments_[1];
            segments_[1] = load_segment(pass, batch + 2 * wave_size);
            const uint32_t with_maxima = (segment.maxima() + 3) / 4;
            const uint32_t own = ((segment.quads() - with_maxima) << 16 | with_maxima)
                                 << feed.count_shift;
            const uint32_t through = totals + wave_inclusive_sum(own), before = through - own;
            feed.first_quad[batch] = segment.first_quad;
            feed.before[batch] = uint16_t(before + (segment.maxima() - 1) % 4);
            feed.before[BATCHES + batch] = uint16_t(before >> 16);
            totals = shuffle(through, wave_size - 1);
            prefetch_segment(pass, segment);
        }
        if (lane_index() != 0) return;
        feed.tile = tile_;
        feed.entry = entry_;
        feed.number = number_;
        feed.quads_with_maxima = (totals & 0xFFFF) >> feed.count_shift;
        feed.quads = feed.quads_with_maxima + (totals >> 16 >> feed.count_shift);
        feed.next_index = block_count() + ticket_;
    }

private:
    GPU_DEVICE Segment load_segment(const Pass &pass, uint32_t batch) const
    {
        if (batch >= tile_.batches()) return {};
        return pass.segments[size_t(tile_.first_batch + batch) * pass.rows + tile_.row()];
    }

    Tile tile_ = {};
    uint32_t entry_ = 0, number_ = 0, ticket_ = 0;
    Segment segments_[2] = {};
};

} // namespace gpu::finder

#endif
