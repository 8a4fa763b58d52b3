/* A thread for each cluster of the row lists its pairs, and a thread for each pair follows it. */
#include "gpu/chains/sweep.h"
#include "gpu/wave.h"

namespace gpu::chains {
namespace {

constexpr uint32_t seed_threads = 128, seed_blocks = 6;

/* A block takes the clusters whose first pairs lie in a stretch this long, with all their pairs. */
constexpr uint32_t pair_stretch = seed_threads - (MOST_PARTNERS - 1);

struct Seeding {
    Sweep sweep;
    Tally *tally;
    uint32_t row, sector_blocks, first_block;
};

struct SeedScores {
    int32_t of[seed_threads];
};

GPU_DEVICE const SearchedRow *rows_from(const Seeding &seeding, uint32_t sector)
{
    return seeding.sweep.searched_rows + sector * seeding.sweep.rows + seeding.row;
}

GPU_KERNEL(pair_threads, 1) void list_pairs(Seeding seeding)
{
    const ChainIndex &index = seeding.sweep.index;
    const uint32_t block = seeding.first_block + block_index();
    const uint32_t sector = block / seeding.sector_blocks;
    const SearchedRow *rows = rows_from(seeding, sector);
    const uint32_t i =
        rows->clusters.first + block % seeding.sector_blocks * pair_threads + thread_index();
    Candidates partners = {0, 0};
    if (i < rows->clusters.end && is_free(&index, i))
        partners = partners_of(&index, rows, int32_t(i));

    const uint32_t count = min_u32(count_bits(uint32_t(partners.set)), MOST_PARTNERS);
    const uint32_t through = wave_inclusive_sum(count);
    uint64_t first = 0;
    if (lane_index() == wave_size - 1 && through > 0)
        first = atomic_add(&seeding.tally->pairs, uint64_t(through));
    const float lone = count > 0 ? free_bits(&index, rows, seeding.row, int32_t(i)) : 0;
    Pair *pairs = seeding.sweep.pairs + shuffle(first, wave_size - 1) + (through - count);
    for (uint32_t k = 0; k < count; k++)
        pairs[k] = {int32_t(i),    take_candidate(&partners), lone, uint16_t(sector), uint8_t(k),
                    uint8_t(count)};
}

/* The first of the best among a cluster's pairs. */
GPU_DEVICE bool is_best(const Pair &pair, int32_t score)
{
    const int32_t *scores = shared<SeedScores>().of + thread_index() - pair.order;
    bool is_so = true;
    for (uint32_t k = 0; k < pair.siblings; k++)
        is_so &= k < pair.order ? scores[k] < score : scores[k] <= score;
    return is_so;
}

GPU_DEVICE void make_offer(const Seeding &seeding, const PlacedSeed &placed)
{
    const Offer offer = seed_offer(&placed.seed, 0, seeding.row);
    UNROLL
    for (const int32_t cluster : offer.clusters)
        if (cluster >= 0) atomic_max(&seeding.sweep.bids[cluster], offer.bid);
    seeding.sweep.seeds[atomic_add(&seeding.tally->seeds, 1)] = placed;
}

GPU_KERNEL(seed_threads, seed_blocks) void follow_pairs(Seeding seeding)
{
    const Sweep &sweep = seeding.sweep;
    const uint64_t count = seeding.tally->pairs;
    for (uint64_t first = block_index() * pair_stretch; first < count;
         first += block_count() * pair_stretch) {
        const uint64_t i = first + thread_index();
        const Pair pair = sweep.pairs[min_u64(i, count - 1)];
        Seed seed = {};
        if (i < count && thread_index() - pair.order < pair_stretch)
            seed = follow_pair(&sweep.index, rows_from(seeding, pair.sector), seeding.row,
                               sweep.rows, pair.first, pair.second, pair.lone_bits);
        shared<SeedScores>().of[thread_index()] = seed.score;
        barrier();
        if (seed.score > 0 && is_best(pair, seed.score)) make_offer(seeding, {seed, pair.sector});
        barrier();
    }
}

} // namespace

tpcgpu_status find_seeds(const Device &device, const Sweep &sweep, uint32_t row, uint32_t widest)
{
    Seeding seeding = {sweep, sweep.tallies + row + SEED_STEPS + 1, row,
                       uint32_t(divide_up(widest, pair_threads)), 0};
    const uint32_t all = sweep.sectors * seeding.sector_blocks;
    for (; seeding.first_block < all; seeding.first_block += sweep.batch_blocks) {
        const uint32_t blocks = min_u32(all - seeding.first_block, sweep.batch_blocks);
        const uint32_t followers = min_u32(blocks, device.multiprocessors * seed_blocks);
        if (seeding.first_block)
            TRY(fill(device.stream, &seeding.tally->pairs, 0, sizeof seeding.tally->pairs));
        TRY(launch<list_pairs>(device.stream, {blocks, pair_threads}, seeding));
        TRY(launch<follow_pairs>(device.stream, {followers, seed_threads, sizeof(SeedScores)},
                                 seeding));
    }
    return TPCGPU_OK;
}

} // namespace gpu::chains
