/* Finds the clusters of sparse tiles. Such a tile keeps only the cells within two pads of a digit,
 * in order, and a bitmap says which these are: a kept cell's index in the planes is its rank. Any
 * five cells of a line that hold a digit are still side by side there, so a window costs one
 * look-up a line. The tile covers several times the time of a dense one, in half the memory.
 *
 * The phases, with a barrier after each: clear, mark, rank, place, candidates, peaks, clusters.
 * Their code is about as large as the instruction cache, so loops stay rolled. */
#include "gpu/clusterizer/ranked_bits.h"
#include "gpu/clusterizer/tile_work.h"

namespace gpu::finder {
namespace {

constexpr uint32_t quads_per_thread = (sparse_room.quads - 1) / sparse_finder_threads + 1;

/* The planes begin with empty cells, which stand in for all that are not kept. */
constexpr uint32_t empty_index = 2, first_index = 12;
constexpr uint32_t plane_size = (first_index + sparse_room.kept_cells + 8) / 16 * 16 + 16;

struct SparseShared {
    RankedBits<sparse_tile.cells + 4> kept; /* by position + 2 */
    RankedBits<plane_size> candidates;
    alignas(16) uint16_t cells[plane_size];
    alignas(16) uint8_t claims[plane_size];
    uint16_t list[sparse_room.maxima]; /* of the candidates' positions, in any order */
    uint32_t kept_by_wave[sparse_finder_threads / min_wave_size];
    Desk<sparse_tile.batches> desk;
};
static_assert(sparse_tile.cells <= UINT16_MAX);

/* Of the first kept cell from `position` on. */
GPU_DEVICE uint32_t kept_index(uint32_t position)
{
    return first_index + shared<SparseShared>().kept.rank_of(position + 2);
}

/* The planes there, and two cells to either side, are as in a dense tile. */
GPU_DEVICE uint32_t index_of(uint32_t position)
{
    const uint32_t index = kept_index(position);
    return shared<SparseShared>().kept.has(position + 2) ? index : empty_index;
}

/* Those in the lines before and after, around these cells. */
GPU_DEVICE bool beats_neighbours(int32_t value, const uint16_t *before, const uint16_t *after)
{
    Neighbours neighbours = {};
    UNROLL
    for (int dp = -1; dp <= 1; dp++) {
        neighbours.add(dp, -1, before[dp]);
        neighbours.add(dp, 1, after[dp]);
    }
    return neighbours.lose_to(value);
}

/* A thread's quads. Once they are located, a record has its position in the tile, and the value 0
 * if it is no digit of the tile. */
struct OwnQuads {
    FedQuad quad[quads_per_thread];
    uint32_t batch_begin[quads_per_thread];
};

/* Calls `action` for those among the tile's first `count`. They move up in their registers. */
template <class Action>
GPU_DEVICE void for_each_quad(OwnQuads own, uint32_t count, Action action)
{
    ROLLED
    for (uint32_t index = thread_index(); index < count; index += sparse_finder_threads) {
        action(own.quad[0]);
        UNROLL
        for (uint32_t i = 1; i < quads_per_thread; i++) own.quad[i - 1] = own.quad[i];
    }
}

class SparseWork : public TileWork<sparse_tile.batches> {
public:
    GPU_DEVICE explicit SparseWork(const Pass &pass)
        : TileWork(pass, shared<SparseShared>().desk), memory_(shared<SparseShared>()),
          quads_(desk_.feed.quads)
    {
    }

    GPU_DEVICE OwnQuads load_own_quads() const
    {
        OwnQuads own = {};
        UNROLL
        for (uint32_t i = 0; i < quads_per_thread; i++) {
            if (i * sparse_finder_threads + thread_index() >= quads_) break;
            own.quad[i] = load_quad(i * sparse_finder_threads + thread_index());
            own.batch_begin[i] = pass_.batch_time[tile_.first_batch + own.quad[i].segment].first;
        }
        return own;
    }

    GPU_DEVICE void clear() const
    {
        memory_.kept.clear(kept_bits(), thread_index(), sparse_finder_threads);
        ROLLED
        for (uint32_t i = thread_index(); i <= cells_in_use() / 16; i += sparse_finder_threads) {
            reinterpret_cast<Words4 *>(memory_.claims)[i] = {};
            reinterpret_cast<Words4 *>(memory_.cells)[i] = {};
            reinterpret_cast<Words4 *>(memory_.cells)[i + cells_in_use() / 16 + 1] = {};
        }
        if (!is_ranking_wave<sparse_finder_threads>()) return;
        memory_.candidates.clear(cells_in_use(), lane_index(), wave_size);
        clear_desk();
    }

    GPU_DEVICE void mark_kept_cells(OwnQuads &own) const
    {
        UNROLL
        for (uint32_t i = 0; i < quads_per_thread; i++) {
            if (i * sparse_finder_threads + thread_index() >= quads_) break;
            locate(own.quad[i].records, own.batch_begin[i]);
        }
        for_each_quad(own, quads_, [&](const FedQuad &quad) {
            UNROLL
            for (const uint32_t record : quad.records.word)
                memory_.kept.set_several(record >> VALUE_BITS, is_digit(record) * 0x1F);
        });
    }

    GPU_DEVICE void rank_kept_cells() const
    {
        memory_.kept.rank<sparse_finder_threads>(kept_bits(), thread_index(), [&](uint32_t own) {
            uint32_t through = wave_inclusive_sum(own);
            if (lane_index() == wave_size - 1) memory_.kept_by_wave[wave_index()] = through;
            barrier();
            UNROLL
            for (uint32_t wave = 0; wave + 1 < sparse_finder_threads / wave_size; wave++) {
                const uint32_t kept = memory_.kept_by_wave[wave];
                through += wave < wave_index() ? kept : 0;
            }
            return through - own;
        });
    }

    GPU_DEVICE void place_values(const OwnQuads &own) const
    {
        for_each_quad(own, quads_, [&](const FedQuad &quad) {
            uint32_t indices[4];
            UNROLL
            for (int i = 0; i < 4; i++)
                indices[i] = kept_index((quad.records.word[i] >> VALUE_BITS) - 2) + 2;
            UNROLL
            for (int i = 0; i < 4; i++)
                if (is_digit(quad.records.word[i]))
                    memory_.cells[indices[i]] = quad.records.word[i] & VALUE_MASK;
        });
    }

    template <bool HAS_NOISY_PADS>
    GPU_DEVICE void find_candidates(const OwnQuads &own) const
    {
        const TileView view = bare_view<HAS_NOISY_PADS>();
        for_each_quad(own, desk_.feed.quads_with_maxima,
                      [&](const FedQuad &quad) { test_maxima(view, quad); });
    }

    GPU_DEVICE void assign_slots() const
    {
        memory_.candidates.rank_by_wave(cells_in_use());
        const Positions own = lines_within(HALO_BINS);
        if (lane_index() == 0)
            take_slots(candidates_before(own.begin), candidates_before(own.end()),
                       sparse_slots_per_claim);
    }

    /* Claims on cells that are not kept spoil no other: those words hold only empty cells. */
    template <bool HAS_NOISY_PADS>
    GPU_DEVICE void settle_peaks() const
    {
        const TileView view = bare_view<HAS_NOISY_PADS>();
        for_each_candidate(lines_within(PEAK_MARGIN), [&](uint32_t position) {
            uint32_t indices[7], rivals = 0;
            UNROLL
            for (int dt = -3; dt <= 3; dt++) {
                const uint32_t index = indices[3 + dt] = index_of(position + dt * pitch_);
                rivals += rival_bits(dt, five_bits_at(memory_.candidates.words, index - 2));
            }
            if (loses_to_a_rival(position, memory_.cells[indices[3]], rivals)) return;
            const uint16_t *lines[3] = {memory_.cells + indices[2], memory_.cells + indices[3],
                                        memory_.cells + indices[4]};
            const Claims claims = claims_around(&pass_.rules, &view, int32_t(position), lines);
            UNROLL
            for (uint32_t line = 0; line < 5; line++)
                add_bytes(memory_.claims, indices[1 + line] - 2, claims.line[line]);
        });
    }

    template <bool HAS_FOOTPRINTS>
    GPU_DEVICE void build_clusters() const
    {
        for_each_candidate(lines_within(HALO_BINS), [&](uint32_t position) {
            fill_slot<HAS_FOOTPRINTS>(candidates_before(position), position, load_window(position));
        });
    }

private:
    GPU_DEVICE uint32_t kept_bits() const { return lines_within(0).end() + 4; }

    /* With the last window's overhang. */
    GPU_DEVICE uint32_t cells_in_use() const { return first_index + tile_.kept_cells() + 8; }

    /* Padding has the value 0, and a digit's is odd. */
    GPU_DEVICE static uint32_t is_digit(uint32_t record) { return record & 1; }

    /* The tile is too long for a record to say by itself where it lies; from its batch's first bin
     * on, it does. Those outside get some position in the bitmap, and not all the same. */
    GPU_DEVICE void locate(Words4 &records, uint32_t batch_begin) const
    {
        constexpr uint32_t harmless = 0x3FFF << VALUE_BITS;
        static_assert(sparse_tile.cells > 0x4000);
        const uint32_t origin = batch_begin * pitch_ << VALUE_BITS;
        const uint32_t offset = (batch_begin + HALO_BINS - tile_.begin()) * pitch_;
        UNROLL
        for (uint32_t &record : records.word) {
            const uint32_t cell = ((record - origin) >> VALUE_BITS) + offset;
            record = cell < lines_within(0).count
                         ? record - origin + ((offset + TILE_GUARD) << VALUE_BITS)
                         : record & harmless;
        }
    }

    /* Pack has compared them with their neighbours along the row. */
    GPU_DEVICE void test_maxima(const TileView &view, const FedQuad &quad) const
    {
        const Positions range = lines_within(CANDIDATE_MARGIN);
        uint32_t positions[4], found = 0;
        bool is_candidate[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t record = quad.records.word[i];
            const bool is_maximum = (i < quad.maxima) & range.contain(record >> VALUE_BITS);
            const uint32_t position = positions[i] =
                is_maximum ? record >> VALUE_BITS : range.begin;
            const bool is_highest =
                beats_neighbours(record & VALUE_MASK, memory_.cells + index_of(position - pitch_),
                                 memory_.cells + index_of(position + pitch_));
            is_candidate[i] =
                (is_maximum & is_highest) && !is_on_noisy_pad(&view, int32_t(position));
            found += is_candidate[i];
        }
        const uint32_t first = atomic_add(&desk_.candidates, found);
        uint32_t end = first;
        UNROLL
        for (int i = 0; i < 4; i++)
            if (is_candidate[i]) memory_.list[end++] = uint16_t(positions[i]);
        ROLLED
        for (uint32_t entry = first; entry < end; entry++)
            memory_.candidates.set_one(kept_index(memory_.list[entry]));
    }

    template <class Action>
    GPU_DEVICE void for_each_candidate(Positions range, Action action) const
    {
        const uint32_t count = desk_.candidates;
        ROLLED
        for (uint32_t i = thread_index(); i < count; i += sparse_finder_threads)
            if (range.contain(memory_.list[i])) action(memory_.list[i]);
    }

    GPU_DEVICE uint32_t candidates_before(uint32_t position) const
    {
        return memory_.candidates.rank_of(kept_index(position));
    }

    GPU_DEVICE bool loses_to_a_rival(uint32_t position, int32_t value, uint32_t rivals) const
    {
        const auto value_at = [&](int32_t offset) {
            return memory_.cells[index_of(position + offset)];
        };
        bool loses = false;
        while (rivals) {
            const uint32_t bit = highest_set_bit(rivals);
            const Rival rival = desk_.rivals[bit];
            rivals ^= 1u << bit;
            loses |= loses_to(&pass_.rules, value, value_at(rival.offset), value_at(rival.near),
                              value_at(rival.far));
        }
        return loses;
    }

    GPU_DEVICE Window load_window(uint32_t position) const
    {
        Window window;
        UNROLL
        for (uint32_t line = 0; line < 5; line++) {
            const uint32_t first = index_of(position + (line - 2) * pitch_) - 2;
            load_shifted(memory_.cells, first / 2, first % 2 * 16, window.cells[line]);
            load_shifted(memory_.claims, first / 4, first % 4 * 8, window.claims[line]);
        }
        return window;
    }

    SparseShared &memory_;
    const uint32_t quads_;
};

template <bool HAS_FOOTPRINTS>
GPU_KERNEL(sparse_finder_threads, sparse_finder_blocks)
void find_in_sparse_tiles(Pass pass)
{
    const TileList list = sparse_tiles(pass);
    if (block_index() >= list.length) return;
    auto &desk = shared<SparseShared>().desk;
    desk.prepare(pass, list, is_feeding_wave<sparse_finder_threads>());

    while (desk.feed.tile.batches()) {
        const SparseWork work(pass);
        Feeder feeder;
        if (is_feeding_wave<sparse_finder_threads>())
            feeder.fetch_tile(pass, list, desk.feed.next_index);
        OwnQuads own = work.load_own_quads();
        barrier(); /* the last tile's clusters are built */
        work.clear();
        barrier();
        work.mark_kept_cells(own);
        if (is_feeding_wave<sparse_finder_threads>()) feeder.fetch_segments(pass);
        barrier();
        work.rank_kept_cells();
        barrier();
        work.place_values(own);
        barrier();
        work.has_noisy_pads() ? work.find_candidates<true>(own) : work.find_candidates<false>(own);
        barrier();
        if (is_feeding_wave<sparse_finder_threads>()) feeder.publish(pass, desk.feed);
        if (is_ranking_wave<sparse_finder_threads>()) work.assign_slots();
        work.has_noisy_pads() ? work.settle_peaks<true>() : work.settle_peaks<false>();
        barrier();
        work.build_clusters<HAS_FOOTPRINTS>();
    }
}

} // namespace

tpcgpu_status find_sparse(const Device &device, const Pass &pass)
{
    const Grid grid = {uint64_t(device.multiprocessors) * sparse_finder_blocks,
                       sparse_finder_threads, sizeof(SparseShared)};
    return pass.footprints ? launch<find_in_sparse_tiles<true>>(device.stream, grid, pass)
                           : launch<find_in_sparse_tiles<false>>(device.stream, grid, pass);
}

} // namespace gpu::finder
