/* Finds the clusters of dense tiles, which hold every cell. The phases, with a barrier after each:
 * clear, scatter, candidates, peaks, clusters. */
#include "gpu/clusterizer/tile_work.h"

namespace gpu::finder {
namespace {

constexpr uint32_t list_size = 896;

/* Pairs of bitmap words that a lane ranks: an odd number, for the banks. */
constexpr uint32_t pairs_per_lane(uint32_t cells, uint32_t lanes)
{
    return (cells / 64 / lanes + 1) | 1;
}

constexpr uint32_t most_pairs(uint32_t cells)
{
    const uint32_t narrow = min_wave_size * pairs_per_lane(cells, min_wave_size),
                   wide = max_wave_size * pairs_per_lane(cells, max_wave_size);
    return narrow > wide ? narrow : wide;
}

template <uint32_t CELLS, uint32_t BATCHES>
struct DenseShared {
    static constexpr uint32_t pairs = most_pairs(CELLS);
    static_assert(CELLS % 64 == 0);
    static constexpr uint32_t lane_pairs = pairs_per_lane(CELLS, wave_size);

    alignas(16) uint16_t cells[CELLS];
    alignas(16) uint8_t claims[CELLS];
    alignas(16) uint32_t candidates[2 * pairs];
    uint16_t candidates_before[pairs];
    uint16_t list[list_size]; /* of the candidates, in any order, unless they are more */
    Desk<BATCHES> desk;
};

template <uint32_t CELLS, uint32_t BATCHES>
class DenseWork : public TileWork<BATCHES> {
    using Memory = DenseShared<CELLS, BATCHES>;
    using Base = TileWork<BATCHES>;
    using Base::desk_, Base::pass_, Base::pitch_, Base::tile_, Base::lines_within, Base::load_quad;

public:
    GPU_DEVICE explicit DenseWork(const Pass &pass)
        : Base(pass, shared<Memory>().desk), memory_(shared<Memory>())
    {
    }

    GPU_DEVICE FedQuad load_first_quad() const
    {
        return thread_index() < desk_.feed.quads ? load_quad(thread_index()) : FedQuad{};
    }

    GPU_DEVICE void clear() const
    {
        constexpr uint32_t quads = offsetof(Memory, candidates_before) / sizeof(Words4);
        Words4 *own = reinterpret_cast<Words4 *>(&memory_) + thread_index();
        UNROLL
        for (uint32_t first = 0; first < quads; first += dense_finder_threads)
            if (first + dense_finder_threads <= quads || first + thread_index() < quads)
                own[first] = {};
        if (is_ranking_wave<dense_finder_threads>()) this->clear_desk();
    }

    GPU_DEVICE void scatter(const FedQuad &first) const
    {
        const uint32_t quads = desk_.feed.quads;
        if (thread_index() < quads) store_records(first.records);
        ROLLED
        for (uint32_t index = dense_finder_threads + thread_index(); index < quads;
             index += dense_finder_threads)
            store_records(load_quad(index).records);
    }

    template <bool HAS_NOISY_PADS>
    GPU_DEVICE void find_candidates(FedQuad quad) const
    {
        const TileView view = make_view<HAS_NOISY_PADS>();
        const uint32_t quads = desk_.feed.quads_with_maxima;
        ROLLED
        for (uint32_t index = thread_index(); index < quads; index += dense_finder_threads) {
            if (index >= dense_finder_threads) quad = load_quad(index);
            test_maxima(view, quad);
        }
    }

    GPU_DEVICE void assign_slots() const
    {
        rank_candidates();
        const Positions own = lines_within(HALO_BINS);
        if (lane_index() == 0)
            this->take_slots(rank_of(own.begin), rank_of(own.end()), dense_slots_per_claim);
    }

    template <bool HAS_NOISY_PADS>
    GPU_DEVICE void settle_peaks() const
    {
        const TileView view = make_view<HAS_NOISY_PADS>();
        for_each_candidate(lines_within(PEAK_MARGIN), [&](uint32_t position) {
            bool loses = false;
            for (uint32_t rivals = rivals_around(&view, int32_t(position)); rivals;)
                loses |= loses_to_next_rival(&pass_.rules, &view, int32_t(position), &rivals);
            if (!loses) add_claims(position, claims_of(&pass_.rules, &view, int32_t(position)));
        });
    }

    template <bool HAS_FOOTPRINTS>
    GPU_DEVICE void build_clusters() const
    {
        for_each_candidate(lines_within(HALO_BINS), [&](uint32_t position) {
            this->template fill_slot<HAS_FOOTPRINTS>(rank_of(position), position,
                                                     load_window(position));
        });
    }

private:
    /* Records from before or after the tile give a position beyond its end. */
    GPU_DEVICE uint32_t position_of(uint32_t record) const
    {
        return (record - (((tile_.begin() - HALO_BINS) * pitch_ - TILE_GUARD) << VALUE_BITS)) >>
               VALUE_BITS;
    }

    template <bool HAS_NOISY_PADS>
    GPU_DEVICE TileView make_view() const
    {
        TileView view = this->template bare_view<HAS_NOISY_PADS>();
        view.cells = memory_.cells;
        view.candidates = memory_.candidates;
        return view;
    }

    GPU_DEVICE void store_records(const Words4 &records) const
    {
        /* A digit from just before the tile may land in the guard, which only a window of the
         * first two lines would see. */
        const uint32_t end = lines_within(0).end();
        UNROLL
        for (const uint32_t record : records.word)
            if (position_of(record) < end) memory_.cells[position_of(record)] = record & VALUE_MASK;
    }

    /* Compares with the neighbours `distance` pads to either side, in the lines before and after.
     * A lane that is out of the race reads one harmless place: that is cheaper than a branch, and
     * conflicts with fewer banks than its own. */
    GPU_DEVICE bool beats_neighbours(uint32_t position, int32_t value, int distance,
                                     bool is_in_race) const
    {
        const uint16_t *cell = memory_.cells + (is_in_race ? position : TILE_GUARD + pitch_);
        Neighbours neighbours = {};
        UNROLL
        for (int i = 0; i < 6; i++) {
            const int dp = i % 3 - 1, dt = i / 3 * 2 - 1;
            if (dp * dp == distance) neighbours.add(dp, dt, (cell + dt * int32_t(pitch_))[dp]);
        }
        return is_in_race & neighbours.lose_to(value);
    }

    /* Pack has compared them with their neighbours along the row. */
    GPU_DEVICE void test_maxima(const TileView &view, const FedQuad &quad) const
    {
        uint32_t positions[4], found = 0;
        bool is_candidate[4];
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t position = positions[i] = position_of(quad.records.word[i]);
            const int32_t value = quad.records.word[i] & VALUE_MASK;
            const bool is_maximum =
                (i < quad.maxima) & lines_within(CANDIDATE_MARGIN).contain(position);
            const bool beats_own_pad = beats_neighbours(position, value, 0, is_maximum);
            is_candidate[i] = beats_neighbours(position, value, 1, beats_own_pad) &&
                              !is_on_noisy_pad(&view, int32_t(position));
            found += is_candidate[i];
        }
        uint32_t entry = atomic_add(&desk_.candidates, found);
        const bool fits = entry + found <= list_size;
        UNROLL
        for (int i = 0; i < 4; i++) {
            if (is_candidate[i] & fits) memory_.list[entry++] = uint16_t(positions[i]);
            if (is_candidate[i])
                atomic_or(&memory_.candidates[positions[i] / 32], 1u << positions[i] % 32);
        }
    }

    template <class Action>
    GPU_DEVICE void for_each_candidate(Positions range, Action action) const
    {
        const bool is_listed = desk_.candidates <= list_size;
        const uint32_t count = is_listed ? desk_.candidates : range.count;
        ROLLED
        for (uint32_t i = thread_index(); i < count; i += dense_finder_threads) {
            const uint32_t position = is_listed ? memory_.list[i] : range.begin + i;
            if (is_listed ? range.contain(position)
                          : memory_.candidates[position / 32] >> position % 32 & 1)
                action(position);
        }
    }

    GPU_DEVICE uint64_t candidate_pair(uint32_t pair) const
    {
        return reinterpret_cast<const uint64_t *>(memory_.candidates)[pair];
    }

    GPU_DEVICE uint32_t rank_of(uint32_t position) const
    {
        return memory_.candidates_before[position / 64] +
               count_bits(candidate_pair(position / 64) & ((uint64_t(1) << position % 64) - 1));
    }

    GPU_DEVICE void rank_candidates() const
    {
        const uint32_t first = lane_index() * Memory::lane_pairs;
        uint32_t before[Memory::lane_pairs], sum = 0;
        UNROLL
        for (uint32_t i = 0; i < Memory::lane_pairs; i++) {
            before[i] = sum;
            sum += count_bits(candidate_pair(first + i));
        }
        const uint32_t lanes_below = wave_inclusive_sum(sum) - sum;
        UNROLL
        for (uint32_t i = 0; i < Memory::lane_pairs; i++)
            memory_.candidates_before[first + i] = uint16_t(lanes_below + before[i]);
        wave_barrier();
    }

    /* The pitch is a multiple of 4, so all lines of a window are aligned alike. */
    GPU_DEVICE void add_claims(uint32_t position, const Claims &claims) const
    {
        const uint32_t corner = position - 2 * pitch_ - 2;
        UNROLL
        for (uint32_t line = 0; line < 5; line++)
            add_bytes(memory_.claims + line * pitch_, corner, claims.line[line]);
    }

    GPU_DEVICE Window load_window(uint32_t position) const
    {
        const uint32_t corner = position - 2 * pitch_ - 2;
        Window window;
        UNROLL
        for (uint32_t line = 0; line < 5; line++) {
            load_shifted(memory_.cells, corner / 2 + line * (pitch_ / 2), corner % 2 * 16,
                         window.cells[line]);
            load_shifted(memory_.claims, corner / 4 + line * (pitch_ / 4), corner % 4 * 8,
                         window.claims[line]);
        }
        return window;
    }

    Memory &memory_;
};

template <uint32_t CELLS, uint32_t BATCHES, bool HAS_FOOTPRINTS>
GPU_KERNEL(dense_finder_threads, dense_finder_blocks)
void find_in_dense_tiles(Pass pass)
{
    const TileList list = dense_tiles(pass);
    if (block_index() >= list.length) return;
    Desk<BATCHES> &desk = shared<DenseShared<CELLS, BATCHES>>().desk;
    desk.prepare(pass, list, is_feeding_wave<dense_finder_threads>());

    while (desk.feed.tile.batches()) {
        const DenseWork<CELLS, BATCHES> work(pass);
        Feeder feeder;
        if (is_feeding_wave<dense_finder_threads>())
            feeder.fetch_tile(pass, list, desk.feed.next_index);
        const FedQuad quad = work.load_first_quad();
        barrier(); /* the last tile's clusters are built */
        work.clear();
        barrier();
        work.scatter(quad);
        if (is_feeding_wave<dense_finder_threads>()) feeder.fetch_segments(pass);
        barrier();
        work.has_noisy_pads() ? work.template find_candidates<true>(quad)
                              : work.template find_candidates<false>(quad);
        barrier();
        if (is_feeding_wave<dense_finder_threads>()) feeder.publish(pass, desk.feed);
        if (is_ranking_wave<dense_finder_threads>()) work.assign_slots();
        work.has_noisy_pads() ? work.template settle_peaks<true>()
                              : work.template settle_peaks<false>();
        barrier();
        work.template build_clusters<HAS_FOOTPRINTS>();
    }
}

template <uint32_t CELLS, uint32_t BATCHES>
tpcgpu_status launch_find(const Device &device, const Pass &pass)
{
    const Grid grid = {uint64_t(device.multiprocessors) * dense_finder_blocks, dense_finder_threads,
                       sizeof(DenseShared<CELLS, BATCHES>)};
    return pass.footprints
               ? launch<find_in_dense_tiles<CELLS, BATCHES, true>>(device.stream, grid, pass)
               : launch<find_in_dense_tiles<CELLS, BATCHES, false>>(device.stream, grid, pass);
}

} // namespace

tpcgpu_status find_dense(const Device &device, const Pass &pass)
{
    return pass.tile_shape.cells == ordinary_tile.cells
               ? launch_find<ordinary_tile.cells, ordinary_tile.batches>(device, pass)
               : launch_find<wide_tile.cells, wide_tile.batches>(device, pass);
}

} // namespace gpu::finder
