/* A block takes one tile after another (see common/clusterizer/peaks.h), in five phases with a
 * barrier after each: clear, scatter, candidates, peaks, clusters. Shared memory bounds the tiles
 * in flight, so a tile must not wait for device memory: feed.h works one tile ahead. */
#include "gpu/clusterizer/feed.h"

namespace gpu::finder {
namespace {

constexpr uint32_t threads = finder_threads, blocks_per_multiprocessor = finder_blocks;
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
struct Shared {
    static constexpr uint32_t pairs = most_pairs(CELLS);
    static_assert(CELLS % 64 == 0);
    static constexpr uint32_t lane_pairs = pairs_per_lane(CELLS, wave_size);

    alignas(16) uint16_t cells[CELLS];
    alignas(16) uint8_t claims[CELLS];
    alignas(16) uint32_t candidates[2 * pairs];
    uint16_t candidates_before[pairs];
    uint16_t list[list_size]; /* of the candidates, in any order */
    uint32_t listed;          /* may exceed list_size; the bitmap then serves in its place */
    uint32_t spare_slots;     /* that the block has claimed, from next_slot on */
    uint64_t next_slot;
    uint64_t first_slot; /* of the tile, less the candidates before its own */
    Rival rivals[RIVALS];
    int32_t share_table[SHARE_TABLE_SIZE];
    Feed<BATCHES> feed;
};

struct Positions {
    uint32_t begin, count;
    GPU_DEVICE bool contain(uint32_t position) const { return position - begin < count; }
};

/* Lists fill from the first wave on, so the last two have the most time for chores. */
GPU_DEVICE bool is_ranking_wave() { return wave_index() == threads / wave_size - 1; }
GPU_DEVICE bool is_feeding_wave() { return wave_index() == threads / wave_size - 2; }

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

template <class Memory>
class TileWork {
public:
    GPU_DEVICE explicit TileWork(const Pass &pass)
        : pass_(pass), memory_(shared<Memory>()), tile_(memory_.feed.tile),
          entry_(memory_.feed.entry), number_(memory_.feed.number), pitch_(row_pitch(tile_.pads()))
    {
    }

    GPU_DEVICE bool has_noisy_pads() const { return tile_.has_noisy_pads(); }

    GPU_DEVICE FedQuad load_first_quad() const
    {
        return thread_index() < memory_.feed.quads ? load_quad(thread_index()) : FedQuad{};
    }

    GPU_DEVICE void clear() const
    {
        constexpr uint32_t quads = offsetof(Memory, candidates_before) / sizeof(Words4);
        Words4 *own = reinterpret_cast<Words4 *>(&memory_) + thread_index();
        UNROLL
        for (uint32_t first = 0; first < quads; first += threads)
            if (first + threads <= quads || first + thread_index() < quads) own[first] = {};
        if (is_ranking_wave() && lane_index() < RIVALS) {
            memory_.rivals[lane_index()] = rival_at(int(lane_index()), int(pitch_));
            if (lane_index() == 0) memory_.listed = 0;
        }
    }

    GPU_DEVICE void scatter(const FedQuad &first) const
    {
        const uint32_t quads = memory_.feed.quads;
        if (thread_index() < quads) store_records(first.records);
        ROLLED
        for (uint32_t index = threads + thread_index(); index < quads; index += threads)
            store_records(load_quad(index).records);
    }

    /* Few tiles have noisy pads, so the others get code that never asks. */
    template <bool HAS_NOISY_PADS>
    GPU_DEVICE void find_candidates(FedQuad quad) const
    {
        const TileView view = make_view<HAS_NOISY_PADS>();
        const uint32_t quads = memory_.feed.quads_with_maxima;
        ROLLED
        for (uint32_t index = thread_index(); index < quads; index += threads) {
            if (index >= threads) quad = load_quad(index);
            test_maxima(view, quad);
        }
    }

    GPU_DEVICE void assign_slots() const
    {
        rank_candidates();
        if (lane_index() != 0) return;
        const Positions own = lines_within(HALO_BINS);
        const uint32_t before = rank_of(own.begin), count = rank_of(own.begin + own.count) - before;
        if (count > memory_.spare_slots) {
            memory_.spare_slots = max_u32(count, slots_per_claim);
            memory_.next_slot = atomic_add(&pass_.piece->slots, uint64_t(memory_.spare_slots));
        }
        pass_.tile_slots[entry_] = {memory_.next_slot, count};
        atomic_add(&pass_.tile_clusters[number_], count);
        memory_.first_slot = memory_.next_slot - before;
        memory_.next_slot += count;
        memory_.spare_slots -= count;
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
            const Window window = load_window(position);
            const int32_t line = line_of(int32_t(position), 1.0f / float(pitch_));
            const int32_t pad = int32_t(position - TILE_GUARD - line * pitch_),
                          time = int32_t(tile_.begin()) - HALO_BINS + line;
            const ClusterWords cluster = build_cluster(&pass_.rules, memory_.share_table, &window,
                                                       pad, time, int32_t(tile_.pads()));
            /* No peak is next to a candidate, so only its own claim can be there. */
            const bool is_cluster =
                cluster.passes_cuts & (window_claims(&window, 0, 0) >= INNER_CLAIM);
            const uint64_t slot = memory_.first_slot + rank_of(position);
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
        });
    }

private:
    GPU_DEVICE FedQuad load_quad(uint32_t index) const
    {
        return memory_.feed.load(pass_, tile_.batches, index);
    }

    GPU_DEVICE Positions lines_within(uint32_t margin) const
    {
        return {TILE_GUARD + margin * pitch_, (tile_.bins() + 2 * (HALO_BINS - margin)) * pitch_};
    }

    /* Records from before or after the tile give a position beyond its end. */
    GPU_DEVICE uint32_t position_of(uint32_t record) const
    {
        return (record - (((tile_.begin() - HALO_BINS) * pitch_ - TILE_GUARD) << VALUE_BITS)) >>
               VALUE_BITS;
    }

    template <bool HAS_NOISY_PADS>
    GPU_DEVICE TileView make_view() const
    {
        TileView view = {
            memory_.cells, memory_.candidates, int32_t(pitch_), memory_.rivals, nullptr, 0};
        if (HAS_NOISY_PADS) {
            view.noisy_from = pass_.noisy_from + size_t(tile_.sector()) * pass_.columns +
                              pass_.tiling->layout.row[tile_.row()].first_column;
            view.fragment = fragment_of(&pass_.rules, tile_.begin());
        }
        return view;
    }

    GPU_DEVICE void store_records(const Words4 &records) const
    {
        /* A digit from just before the tile may land in the guard, which only a window of the
         * first two lines would see. */
        const uint32_t end = TILE_GUARD + lines_within(0).count;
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
        int32_t to_exceed = 0, to_match = 0;
        UNROLL
        for (int i = 0; i < 6; i++) {
            const int dp = i % 3 - 1, dt = i / 3 * 2 - 1;
            if (dp * dp != distance) continue;
            const int32_t neighbour = (cell + dt * int32_t(pitch_))[dp];
            int32_t &limit = wins_ties(dp, dt) ? to_exceed : to_match;
            limit = neighbour > limit ? neighbour : limit;
        }
        return is_in_race & (value > to_exceed) & (value >= to_match);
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
        uint32_t entry = atomic_add(&memory_.listed, found);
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
        const bool is_listed = memory_.listed <= list_size;
        const uint32_t count = is_listed ? memory_.listed : range.count;
        ROLLED
        for (uint32_t i = thread_index(); i < count; i += threads) {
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
        uint32_t *words = reinterpret_cast<uint32_t *>(memory_.claims) + corner / 4;
        UNROLL
        for (uint32_t line = 0; line < 5; line++, words += pitch_ / 4) {
            const uint64_t bytes = claims.line[line] << corner % 4 * 8;
            atomic_add(words, uint32_t(bytes));
            atomic_add(words + 1, uint32_t(bytes >> 32));
        }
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

    const Pass &pass_;
    Memory &memory_;
    const Tile tile_;
    const uint32_t entry_, number_, pitch_;
};

template <class Memory, bool HAS_FOOTPRINTS>
GPU_KERNEL(threads, blocks_per_multiprocessor)
void find_in_tiles(Pass pass)
{
    const uint32_t listed_tiles = pass.piece->listed_tiles;
    if (block_index() >= listed_tiles) return;
    Memory &memory = shared<Memory>();
    if (thread_index() < SHARE_TABLE_SIZE)
        memory.share_table[thread_index()] = share_table_entry(thread_index());
    if (thread_index() == 0) memory.next_slot = memory.spare_slots = 0;
    if (is_feeding_wave()) {
        Feeder feeder;
        feeder.fetch_tile(pass, block_index(), listed_tiles);
        feeder.fetch_segments(pass);
        feeder.publish(pass, memory.feed);
    }
    barrier();

    while (memory.feed.tile.batches) {
        const TileWork<Memory> work(pass);
        Feeder feeder;
        if (is_feeding_wave()) feeder.fetch_tile(pass, memory.feed.next_entry, listed_tiles);
        const FedQuad quad = work.load_first_quad();
        barrier(); /* the last tile's clusters are built */
        work.clear();
        barrier();
        work.scatter(quad);
        if (is_feeding_wave()) feeder.fetch_segments(pass);
        barrier();
        work.has_noisy_pads() ? work.template find_candidates<true>(quad)
                              : work.template find_candidates<false>(quad);
        barrier();
        if (is_feeding_wave()) feeder.publish(pass, memory.feed);
        if (is_ranking_wave()) work.assign_slots();
        work.has_noisy_pads() ? work.template settle_peaks<true>()
                              : work.template settle_peaks<false>();
        barrier();
        work.template build_clusters<HAS_FOOTPRINTS>();
    }
}

template <const TileShape &SHAPE>
tpcgpu_status launch_find(const Device &device, const Pass &pass, uint64_t blocks)
{
    using Memory = Shared<SHAPE.cells, SHAPE.batches>;
    const Grid grid = {blocks, threads, sizeof(Memory)};
    return pass.footprints ? launch<find_in_tiles<Memory, true>>(device.stream, grid, pass)
                           : launch<find_in_tiles<Memory, false>>(device.stream, grid, pass);
}

} // namespace

uint64_t spare_slots(const Device &device)
{
    return uint64_t(device.multiprocessors) * blocks_per_multiprocessor * slots_per_claim;
}

tpcgpu_status find(const Device &device, const Pass &pass)
{
    const uint64_t blocks = uint64_t(device.multiprocessors) * blocks_per_multiprocessor;
    return pass.tile_shape.cells == ordinary_tile.cells
               ? launch_find<ordinary_tile>(device, pass, blocks)
               : launch_find<wide_tile>(device, pass, blocks);
}

} // namespace gpu::finder
