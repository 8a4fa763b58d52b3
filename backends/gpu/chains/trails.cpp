/* A thread for each trail, and for each seed that may become one. */
#include "gpu/chains/sweep.h"
#include "gpu/wave.h"

namespace gpu::chains {
namespace {

constexpr uint32_t trail_threads = 128, trail_blocks = 8;

struct Advance {
    Sweep sweep;
    const Words4 *old_trails;
    Words4 *new_trails;
    uint32_t front;
};

GPU_DEVICE PlacedTrail load_trail(const Advance &advance, uint32_t i)
{
    Words4 pieces[trail_pieces];
    UNROLL
    for (uint64_t piece = 0; piece < trail_pieces; piece++)
        pieces[piece] = advance.old_trails[piece * advance.sweep.trail_capacity + i];
    PlacedTrail placed;
    __builtin_memcpy(&placed, pieces, sizeof placed);
    return placed;
}

GPU_DEVICE void store_trail(const Advance &advance, uint32_t i, const PlacedTrail &placed)
{
    Words4 pieces[trail_pieces] = {};
    __builtin_memcpy(pieces, &placed, sizeof placed);
    UNROLL
    for (uint64_t piece = 0; piece < trail_pieces; piece++)
        advance.new_trails[piece * advance.sweep.trail_capacity + i] = pieces[piece];
}

GPU_DEVICE void settle_trail(const Advance &advance, Trail &trail)
{
    if (trail.wanted < 0) return;
    const Sweep &sweep = advance.sweep;
    const bool has_won = sweep.bids[trail.wanted] == trail_bid(trail.score, trail.last);
    if (has_won) sweep.next[trail.last] = sweep.first_cluster + uint32_t(trail.wanted);
    const uint32_t row = advance.front - 1;
    take_cluster(&sweep.index, &sweep.planes[row], row, has_won, &trail);
}

/* Whether it has become a trail. */
GPU_DEVICE bool settle_seed(const Advance &advance, const PlacedSeed &own, PlacedTrail &placed)
{
    const Sweep &sweep = advance.sweep;
    const Offer offer = seed_offer(&own.seed, 0, advance.front - 1 - SEED_STEPS);
    placed = {{own.seed.filter, own.seed.last, own.seed.last_row, NO_CLUSTER, 0}, own.sector};
    if (!has_won_all(&offer, sweep.bids)) return false;
    chain_offer(&offer, &sweep.index, sweep.next, sweep.first_cluster);
    return true;
}

GPU_DEVICE void make_bid(const Advance &advance, PlacedTrail &placed)
{
    const Sweep &sweep = advance.sweep;
    Trail &trail = placed.trail;
    const SearchedRow *row = &sweep.searched_rows[placed.sector * sweep.rows + advance.front];
    choose_cluster(&sweep.index, row, advance.front, true, &trail);
    if (trail.wanted < 0) return;
    atomic_max(&sweep.bids[trail.wanted], trail_bid(trail.score, trail.last));
    atomic_or(reinterpret_cast<uint32_t *>(&sweep.index.spots[trail.wanted]), SPOT_CLAIMED);
}

GPU_KERNEL(trail_threads, trail_blocks) void settle_and_bid(Advance advance)
{
    const Sweep &sweep = advance.sweep;
    const Tally old = sweep.tallies[advance.front];
    for (uint64_t i = global_index(); i - lane_index() < uint64_t(old.trails) + old.seeds;
         i += global_size()) {
        PlacedTrail placed = {};
        bool goes_on = i < old.trails;
        if (goes_on) {
            placed = load_trail(advance, uint32_t(i));
            settle_trail(advance, placed.trail);
        } else if (i - old.trails < old.seeds) {
            goes_on = settle_seed(advance, sweep.seeds[i - old.trails], placed);
        }
        goes_on = goes_on && advance.front < sweep.rows && can_reach(&placed.trail, advance.front);

        const WaveMask going = ballot(goes_on);
        uint32_t first = 0;
        if (lane_index() == 0 && going)
            first = atomic_add(&sweep.tallies[advance.front + 1].trails, count_bits(going));
        if (goes_on) make_bid(advance, placed);
        first = shuffle(first, 0);
        if (goes_on) store_trail(advance, first + lanes_before(going), placed);
    }
}

} // namespace

tpcgpu_status advance_trails(const Device &device, const Sweep &sweep, uint32_t front)
{
    const Advance advance = {sweep, sweep.trails[(front - 1) % 2], sweep.trails[front % 2], front};
    const uint64_t blocks = min_u64(divide_up(sweep.trail_capacity, trail_threads),
                                    uint64_t(device.multiprocessors) * trail_blocks);
    return launch<settle_and_bid>(device.stream, {blocks, trail_threads}, advance);
}

} // namespace gpu::chains
