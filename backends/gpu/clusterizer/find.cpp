/* A block takes one tile after another (see common/clusterizer/peaks.h), in five phases with a
 * barrier after each: clear, scatter, candidates, peaks, clusters. Shared memory bounds the tiles
 * in flight, so each phase also fetches a step of what the next tile will need. */
#include "common/clusterizer/cluster.h"
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

#ifndef X_THREADS
#define X_THREADS 256
#endif
#ifndef X_BLOCKS
#define X_BLOCKS 4
#endif
#ifndef X_TEAM
#define X_TEAM 8
#endif
constexpr uint32_t threads = X_THREADS, blocks_per_multiprocessor = X_BLOCKS;
constexpr uint32_t team = X_TEAM, teams = threads / team; /* a team of threads reads one segment */
constexpr uint32_t list_size = 1024;

template <uint32_t CELLS>
struct Shared {
    static constexpr uint32_t words = CELLS / 32;
    static_assert(CELLS % 128 == 0);
    alignas(16) uint16_t cells[CELLS];
    alignas(16) uint8_t claims[CELLS];
    alignas(16) uint32_t candidates[words + 4];
    uint16_t candidates_before[words + 4];
    uint16_t list[list_size]; /* of the candidates that can be judged, in any order */
    uint32_t listed;          /* may exceed list_size; the bitmap then serves in its place */
    uint64_t first_slot;      /* less the candidates before the tile's own */
    Segment segments[threads];
    int32_t share_table[SHARE_TABLE_SIZE];
};

struct Positions {
    uint32_t begin, count;
    GPU_DEVICE bool contain(uint32_t position) const { return position - begin < count; }
};

/* Slots that a block has claimed and not yet used. */
struct Claimed {
    uint64_t next;
    uint32_t left;
};

GPU_DEVICE Segment load_segment(const Pass &pass, const Tile &tile, uint32_t batch)
{
    if (batch >= tile.batches) return {};
    return pass.segments[size_t(tile.first_batch + batch) * pass.rows + tile.row];
}

GPU_DEVICE void prefetch_records(const Pass &pass, Segment segment)
{
    constexpr uint32_t line_quads = 8;
    if (segment.quads == 0) return;
    const Words4 *records = pass.records + segment.first_quad;
    for (uint32_t quad = 0; quad < segment.quads + line_quads - 1; quad += line_quads)
        prefetch(records + min_u32(quad, segment.quads - 1u));
}

template <uint32_t CELLS>
class TileWork {
public:
    GPU_DEVICE TileWork(const Pass &pass, const Tile &tile, uint32_t index)
        : pass_(pass), tile_(tile), memory_(shared<Shared<CELLS>>()), index_(index),
          pitch_(row_pitch(tile.pads))
    {
    }

    GPU_DEVICE void clear(Segment own_segment) const
    {
        const uint32_t cells = TILE_GUARD + lines_within(0).count;
        clear_bytes(memory_.cells, 2 * cells);
        clear_bytes(memory_.claims, cells);
        clear_bytes(memory_.candidates, cells / 8 + 4);
        memory_.segments[thread_index()] = own_segment;
        if (thread_index() == 0) memory_.listed = 0;
    }

    GPU_DEVICE void scatter() const
    {
        for (uint32_t batch = thread_index() / team; batch < tile_.batches; batch += teams) {
            const Segment segment = segment_of(batch);
            const Words4 *records = pass_.records + segment.first_quad;
            for (uint32_t quad = thread_index() % team; quad < segment.quads; quad += 2 * team) {
                const bool has_second = quad + team < segment.quads;
                const Words4 first = records[quad],
                             second = has_second ? records[quad + team] : Words4{};
                store_records(first);
                if (has_second) store_records(second);
            }
        }
    }

    GPU_DEVICE void find_candidates() const
    {
        const TileView view = make_view();
        for (uint32_t batch = thread_index() / team; batch < tile_.batches; batch += teams) {
            const Segment segment = segment_of(batch);
            const uint32_t *records = pass_.records[segment.first_quad].word;
            for (uint32_t i = thread_index() % team; i < segment.maxima; i += team)
                test_maximum(view, records[i]);
        }
    }

    /* By the last wave, which is the last to get a share of the list. */
    GPU_DEVICE void assign_slots(Claimed &claimed) const
    {
        if (wave_index() != threads / wave_size - 1) return;
        const uint32_t count = rank_own_candidates();
        if (lane_index() != 0) return;
        if (count > claimed.left) {
            claimed.left = max_u32(count, slots_per_claim);
            claimed.next = atomic_add(&pass_.piece->slots, uint64_t(claimed.left));
        }
        memory_.first_slot = claimed.next - rank_of(lines_within(HALO_BINS).begin);
        pass_.tile_slots[index_] = {claimed.next, count};
        atomic_add(&pass_.tile_clusters[index_], count);
        claimed = {claimed.next + count, claimed.left - count};
    }

    GPU_DEVICE void settle_peaks() const
    {
        const TileView view = make_view();
        for_each_candidate(lines_within(PEAK_MARGIN), [&](uint32_t position) {
            if (is_peak(&pass_.rules, &view, int32_t(position)))
                add_claims(position, claims_of(&pass_.rules, &view, int32_t(position)));
        });
    }

    GPU_DEVICE void build_clusters() const
    {
        const float inverse_pitch = 1.0f / float(pitch_);
        for_each_candidate(lines_within(HALO_BINS), [&](uint32_t position) {
            const Window window = load_window(position);
            const int32_t line = line_of(int32_t(position), inverse_pitch);
            const ClusterWords cluster =
                build_cluster(&pass_.rules, memory_.share_table, &window,
                              int32_t(position - TILE_GUARD - line * pitch_),
                              int32_t(tile_.begin) - HALO_BINS + line, tile_.pads);
            /* No peak is next to a candidate, so only its own claim can be there. */
            const bool is_cluster =
                cluster.passes_cuts & (window_claims(&window, 0, 0) >= INNER_CLAIM);
            if (!is_cluster) atomic_add(&pass_.tile_clusters[index_], UINT32_MAX);
            const uint64_t slot = memory_.first_slot + rank_of(position);
            if (slot >= pass_.room.slots) return;
            uint32_t *words = reinterpret_cast<uint32_t *>(pass_.slots + slot);
            words[0] = cluster.word[0];
            words[1] = cluster.word[1];
            words[2] = is_cluster ? cluster.word[2] : 0;
        });
    }

private:
    GPU_DEVICE Positions lines_within(uint32_t margin) const
    {
        return {TILE_GUARD + margin * pitch_, (tile_.bins + 2 * (HALO_BINS - margin)) * pitch_};
    }

    /* Records from before or after the tile give a position beyond its end. */
    GPU_DEVICE uint32_t position_of(uint32_t record) const
    {
        return (record -
                (((uint32_t(tile_.begin) - HALO_BINS) * pitch_ - TILE_GUARD) << VALUE_BITS)) >>
               VALUE_BITS;
    }

    GPU_DEVICE TileView make_view() const
    {
        TileView view = {memory_.cells, memory_.candidates, int32_t(pitch_), nullptr, 0};
        if (tile_.has_noisy_pads) {
            view.noisy_from = pass_.noisy_from + size_t(tile_.sector) * pass_.columns +
                              pass_.tiling->layout.row[tile_.row].first_column;
            view.fragment = fragment_of(&pass_.rules, tile_.begin);
        }
        return view;
    }

    GPU_DEVICE Segment segment_of(uint32_t batch) const
    {
        return batch < threads ? memory_.segments[batch] : load_segment(pass_, tile_, batch);
    }

    GPU_DEVICE static void clear_bytes(void *data, uint32_t bytes)
    {
        for (uint32_t i = thread_index(); i * sizeof(Words4) < bytes; i += threads)
            static_cast<Words4 *>(data)[i] = {};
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

    GPU_DEVICE bool beats(uint32_t position, uint32_t value, int dp, int dt) const
    {
        const uint32_t neighbour = memory_.cells[position + dt * pitch_ + dp];
        return wins_ties(dp, dt) ? value > neighbour : value >= neighbour;
    }

    /* Pack has compared it with its neighbours along the row. */
    GPU_DEVICE void test_maximum(const TileView &view, uint32_t record) const
    {
        const uint32_t position = position_of(record), value = record & VALUE_MASK;
        if (!lines_within(CANDIDATE_MARGIN).contain(position)) return;
        if (!(beats(position, value, 0, -1) & beats(position, value, 0, 1))) return;
        if (!(beats(position, value, -1, -1) & beats(position, value, 1, -1) &
              beats(position, value, -1, 1) & beats(position, value, 1, 1)))
            return;
        if (is_on_noisy_pad(&view, int32_t(position))) return;
        atomic_or(&memory_.candidates[position / 32], 1u << position % 32);
        if (!lines_within(PEAK_MARGIN).contain(position)) return;
        const uint32_t entry = atomic_add(&memory_.listed, 1);
        if (entry < list_size) memory_.list[entry] = uint16_t(position);
    }

    template <class Action>
    GPU_DEVICE void for_each_candidate(Positions range, Action action) const
    {
        const bool is_listed = memory_.listed <= list_size;
        const uint32_t count = is_listed ? memory_.listed : range.count;
        for (uint32_t i = thread_index(); i < count; i += threads) {
            const uint32_t position = is_listed ? memory_.list[i] : range.begin + i;
            if (is_listed ? range.contain(position)
                          : memory_.candidates[position / 32] >> position % 32 & 1)
                action(position);
        }
    }

    GPU_DEVICE uint32_t rank_of(uint32_t position) const
    {
        return memory_.candidates_before[position / 32] +
               count_bits(memory_.candidates[position / 32] & ((1u << position % 32) - 1));
    }

    /* Fills candidates_before, and returns how many candidates the tile owns. */
    GPU_DEVICE uint32_t rank_own_candidates() const
    {
        const Positions own = lines_within(HALO_BINS);
        const uint32_t words = (own.begin + own.count) / 32 + 1;
        constexpr uint32_t each =
            (Shared<CELLS>::words / wave_size + 1) | 1; /* odd, for the banks */
        const uint32_t first = lane_index() * each;
        uint32_t before[each], sum = 0;
        UNROLL
        for (uint32_t i = 0; i < each; i++) {
            before[i] = sum;
            if (first + i < words) sum += count_bits(memory_.candidates[first + i]);
        }
        const uint32_t lanes_below = wave_inclusive_sum(sum) - sum;
        UNROLL
        for (uint32_t i = 0; i < each; i++)
            if (first + i < words)
                memory_.candidates_before[first + i] = uint16_t(lanes_below + before[i]);
        wave_barrier();
        return rank_of(own.begin + own.count) - rank_of(own.begin);
    }

    /* The pitch is a multiple of 4, so all lines of a window are aligned alike. */
    GPU_DEVICE void add_claims(uint32_t position, const Claims &claims) const
    {
        const uint32_t corner = position - 2 * pitch_ - 2;
        uint32_t *words = reinterpret_cast<uint32_t *>(memory_.claims) + corner / 4;
        UNROLL
        for (uint32_t line = 0; line < 5; line++, words += pitch_ / 4) {
            const uint64_t bytes = claims.line[line] << corner % 4 * 8;
            if (uint32_t(bytes)) atomic_add(words, uint32_t(bytes));
            if (bytes >> 32) atomic_add(words + 1, uint32_t(bytes >> 32));
        }
    }

    /* Takes N words from `shift` bits into them; the last keeps only what was in the last. */
    template <uint32_t N>
    GPU_DEVICE static void load_shifted(const void *plane, uint32_t first_word, uint32_t shift,
                                        uint32_t (&to)[N])
    {
        uint32_t words[N + 1] = {};
        UNROLL
        for (uint32_t i = 0; i < N; i++)
            words[i] = static_cast<const uint32_t *>(plane)[first_word + i];
        UNROLL
        for (uint32_t i = 0; i < N; i++)
            to[i] = uint32_t((uint64_t(words[i + 1]) << 32 | words[i]) >> shift);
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
    const Tile tile_;
    Shared<CELLS> &memory_;
    const uint32_t index_, pitch_;
};

template <uint32_t CELLS>
GPU_KERNEL(threads, blocks_per_multiprocessor)
void find_in_tiles(Pass pass)
{
    const uint32_t tiles = pass.report->is_refused ? 0 : pass.piece->tiles;
    if (block_index() >= tiles) return;
    if (thread_index() < SHARE_TABLE_SIZE)
        shared<Shared<CELLS>>().share_table[thread_index()] = share_table_entry(thread_index());
    Claimed claimed = {};
    Tile next = pass.tiles[block_index()];
    Segment segment = load_segment(pass, next, thread_index());

    for (uint32_t index = block_index(); index < tiles; index += block_count()) {
        const Tile tile = next;
        next = index + block_count() < tiles ? pass.tiles[index + block_count()] : Tile{};
        const TileWork<CELLS> work(pass, tile, index);
        if (tile.batches == 0 || !barrier_any(segment.quads != 0 || tile.batches > threads)) {
            segment = load_segment(pass, next, thread_index());
            continue;
        }
        work.clear(segment);
        barrier();
        work.scatter();
        segment = load_segment(pass, next, thread_index());
        barrier();
        work.find_candidates();
        barrier();
        prefetch_records(pass, segment);
        work.assign_slots(claimed);
        work.settle_peaks();
        barrier();
        work.build_clusters();
    }
}

uint64_t blocks(const Device &device)
{
    return uint64_t(device.multiprocessors) * blocks_per_multiprocessor;
}

template <uint32_t CELLS>
tpcgpu_status launch_find(const Device &device, const Pass &pass)
{
    return launch<find_in_tiles<CELLS>>(device.stream,
                                        {blocks(device), threads, sizeof(Shared<CELLS>)}, pass);
}

} // namespace

uint64_t spare_slots(const Device &device) { return blocks(device) * slots_per_claim; }

tpcgpu_status find(const Device &device, const Pass &pass)
{
    return pass.cells == tile_cells ? launch_find<tile_cells>(device, pass)
                                    : launch_find<wide_tile_cells>(device, pass);
}

} // namespace gpu::finder
