/* A block takes a stretch of a row. It lists the free clusters, then their pairs, and gives each
 * pair a thread. */
#include "gpu/chains/sweep.h"
#include "gpu/wave.h"

namespace gpu::chains {
namespace {

constexpr uint32_t seed_threads = 64, seed_blocks = 14, stretch = 128;
constexpr uint32_t no_slot = UINT32_MAX;

struct Seeding {
    Sweep sweep;
    ChainRow planes[SEED_STEPS + 1];
    uint32_t row, steps, sector_blocks;
};

struct FreeCluster {
    int32_t cluster, first_partner;
    float lone_bits;
    uint32_t best; /* its pairs' highest rank */
    uint32_t slot; /* of its seed */
};

struct Pair {
    uint8_t free, partner; /* from first_partner on */
};

struct SeedingShared {
    SearchedRow rows[SEED_STEPS + 1];
    uint32_t free_count, pair_count;
    FreeCluster free[stretch];
    Pair pairs[stretch * MOST_PARTNERS];
};

GPU_DEVICE void load_rows(const Seeding &seeding, const IndexedRow *indexed)
{
    SeedingShared &own = shared<SeedingShared>();
    if (thread_index() <= seeding.steps)
        own.rows[thread_index()].clusters = indexed[thread_index()];
    if (thread_index() != 0) return;
    UNROLL
    for (uint32_t step = 0; step <= SEED_STEPS; step++) own.rows[step].plane = seeding.planes[step];
    own.free_count = own.pair_count = 0;
}

GPU_DEVICE void list_free(const ChainIndex &index, uint32_t first, uint32_t end)
{
    SeedingShared &own = shared<SeedingShared>();
    UNROLL
    for (uint32_t offset = 0; offset < stretch; offset += seed_threads) {
        const uint32_t i = first + offset + thread_index();
        if (i < end && is_free(&index, i))
            own.free[atomic_add(&own.free_count, 1)].cluster = int32_t(i);
    }
}

GPU_DEVICE void list_pairs(const ChainIndex &index, uint32_t row, uint32_t free)
{
    SeedingShared &own = shared<SeedingShared>();
    const int32_t cluster = own.free[free].cluster;
    const float lone = free_bits(&index, own.rows, row, cluster);
    const Candidates partners = partners_of(&index, own.rows, cluster);
    own.free[free] = {cluster, partners.first, lone, 0, no_slot};

    uint32_t set = uint32_t(partners.set);
    const uint32_t count = min_u32(count_bits(set), MOST_PARTNERS);
    Pair *pairs = own.pairs + atomic_add(&own.pair_count, count);
    for (uint32_t i = 0; i < count; i++, set &= set - 1)
        pairs[i] = {uint8_t(free), uint8_t(lowest_bit(set))};
}

/* Of the whole block, for a pair each. A better seed takes the slot of the one before. */
GPU_DEVICE void follow_pairs(const Seeding &seeding, uint32_t sector, uint32_t i)
{
    SeedingShared &own = shared<SeedingShared>();
    const Sweep &sweep = seeding.sweep;
    const Pair pair = i < own.pair_count ? own.pairs[i] : Pair{};
    FreeCluster &free = own.free[pair.free];
    Seed seed = {};
    if (i < own.pair_count)
        seed = follow_pair(&sweep.index, own.rows, seeding.row, seeding.steps, free.cluster,
                           free.first_partner + pair.partner, free.lone_bits);
    const uint32_t rank =
        uint32_t(seed.score) * SPOTS_SEARCHED + (SPOTS_SEARCHED - 1 - pair.partner);
    if (seed.score > 0) atomic_max(&free.best, rank);
    barrier();
    if (seed.score > 0 && free.best == rank) {
        if (free.slot == no_slot)
            free.slot = atomic_add(&sweep.tallies[seeding.row + SEED_STEPS + 1].seeds, 1);
        sweep.seeds[free.slot] = {seed, sector};
    }
    barrier();
}

GPU_DEVICE void make_offer(const Seeding &seeding, uint32_t slot)
{
    if (slot == no_slot) return;
    const Offer offer = seed_offer(&seeding.sweep.seeds[slot].seed, 0, seeding.row);
    UNROLL
    for (const int32_t cluster : offer.clusters)
        if (cluster >= 0) atomic_max(&seeding.sweep.bids[cluster], offer.bid);
}

GPU_KERNEL(seed_threads, seed_blocks) void seed_stretch(Seeding seeding)
{
    SeedingShared &own = shared<SeedingShared>();
    const Sweep &sweep = seeding.sweep;
    const uint32_t sector = block_index() / seeding.sector_blocks;
    const IndexedRow *indexed = sweep.indexed_rows + sector * sweep.rows + seeding.row;
    const uint32_t first = indexed->first + block_index() % seeding.sector_blocks * stretch;
    const uint32_t end = indexed->end;
    if (first >= end) return;

    load_rows(seeding, indexed);
    barrier();
    list_free(sweep.index, first, end);
    barrier();
    for (uint32_t i = thread_index(); i < own.free_count; i += seed_threads)
        list_pairs(sweep.index, seeding.row, i);
    barrier();
    for (uint32_t i = 0; i < own.pair_count; i += seed_threads)
        follow_pairs(seeding, sector, i + thread_index());
    for (uint32_t i = thread_index(); i < own.free_count; i += seed_threads)
        make_offer(seeding, own.free[i].slot);
}

} // namespace

tpcgpu_status find_seeds(const Device &device, const Sweep &sweep, const ChainRow *planes,
                         uint32_t row, uint32_t widest)
{
    Seeding seeding = {sweep,
                       {},
                       row,
                       min_u32(SEED_STEPS, sweep.rows - 1 - row),
                       uint32_t(divide_up(widest, stretch))};
    for (uint32_t step = 0; step <= seeding.steps; step++)
        seeding.planes[step] = planes[row + step];
    return launch<seed_stretch>(
        device.stream,
        {uint64_t(sweep.sectors) * seeding.sector_blocks, seed_threads, sizeof(SeedingShared)},
        seeding);
}

} // namespace gpu::chains
