#include "gpu/chains/finder.h"

#include <initializer_list>

#include "gpu/chains/sweep.h"

namespace gpu {
namespace chains {
namespace {

/* Sectors are swept together up to this many clusters, which fill a GPU. */
constexpr uint32_t group_clusters = 48 << 20;

/* At each row, every sector of a group gets threads for the fullest. So that a crowded row does not
 * multiply them, they may outnumber the group's clusters by only this many. */
constexpr uint32_t spare_threads = 1 << 16;

struct Group {
    const uint32_t *starts; /* of its rows, in host memory */
    uint32_t first_sector, sectors, rows;

    uint32_t clusters() const { return starts[size_t(sectors) * rows] - starts[0]; }
};

Group group_from(const SortedRows &rows, const uint32_t *row_starts, uint32_t first_sector)
{
    Group group = {row_starts + size_t(first_sector) * rows.rows, first_sector, 0, rows.rows};
    for (uint64_t widest = 0; first_sector + group.sectors < rows.sectors;) {
        const uint32_t *added = group.starts + size_t(group.sectors) * rows.rows;
        widest = max_u64(widest, most_in_rows(added, 1, rows.rows, 1));
        Group larger = group;
        larger.sectors++;
        if (group.sectors && (larger.clusters() > group_clusters ||
                              larger.sectors * widest > larger.clusters() + spare_threads))
            break;
        group = larger;
    }
    return group;
}

uint32_t widest_of(const Group &group, uint32_t row)
{
    uint32_t widest = 0;
    for (uint32_t i = row; i < group.sectors * group.rows; i += group.rows)
        widest = max_u32(widest, group.starts[i + 1] - group.starts[i]);
    return widest;
}

/* What a group needs room for. */
struct Room {
    uint64_t clusters, seeds, trails;
    uint64_t paired; /* clusters at a time */
};

/* Only a row with more than an eighth of the clusters is paired in batches, of whole blocks. */
uint64_t most_paired(uint64_t clusters) { return (clusters / 8 / pair_threads + 1) * pair_threads; }

/* A trail has two clusters or more to itself, and only one of them in the fullest row. */
Room room_for(const Group &group)
{
    const uint32_t clusters = group.clusters();
    const uint32_t fullest = most_in_rows(group.starts, group.sectors, group.rows, 1);
    const uint32_t in_reach = most_in_rows(group.starts, group.sectors, group.rows, CHAIN_MAX_STEP);
    return {clusters, fullest, min_u32(in_reach, min_u32(clusters / 2, clusters - fullest)),
            min_u64(fullest, most_paired(clusters))};
}

/* Gives the size of the first parts, which must be zeros. */
uint64_t lay_out(Sweep &sweep, const Room &room, Carver &carver)
{
    carver.take(sweep.tallies, sweep.rows + SEED_STEPS + 1);
    carver.take(sweep.bids, room.clusters);
    const uint64_t zeroed_bytes = carver.bytes;
    carver.take(sweep.index.spots, room.clusters + SPOTS_SEARCHED);
    carver.take(sweep.index.buckets, room.clusters);
    carver.take(sweep.planes, sweep.rows);
    carver.take(sweep.searched_rows, uint64_t(sweep.sectors) * sweep.rows);
    for (Words4 *&trails : sweep.trails) carver.take(trails, room.trails * trail_pieces);
    carver.take(sweep.pairs, room.paired * MOST_PARTNERS);
    carver.take(sweep.seeds, room.seeds);
    return zeroed_bytes;
}

Sweep sweep_of(const SortedRows &rows, const Group &group, const Room &room)
{
    Sweep sweep = {};
    sweep.sectors = group.sectors;
    sweep.rows = group.rows;
    sweep.first_cluster = group.starts[0];
    sweep.cluster_count = group.clusters();
    sweep.trail_capacity = uint32_t(room.trails);
    sweep.batch_blocks =
        room.paired < room.seeds ? uint32_t(room.paired / pair_threads) : INT32_MAX;
    sweep.index.clusters = rows.clusters + sweep.first_cluster;
    sweep.next = rows.next + sweep.first_cluster;
    sweep.row_starts = rows.row_starts + size_t(group.first_sector) * group.rows;
    return sweep;
}

tpcgpu_status sweep_group(const Device &device, Arena &arena, const SortedRows &rows,
                          const Group &group, const ChainRow *planes)
{
    const Room room = room_for(group);
    if (room.trails == 0) return TPCGPU_OK;
    Sweep sweep = sweep_of(rows, group, room);
    uint64_t zeroed_bytes = 0;
    TRY(carve(device, arena, [&](Carver &carver) { zeroed_bytes = lay_out(sweep, room, carver); }));
    TRY(fill(device.stream, sweep.tallies, 0, zeroed_bytes));
    TRY(fill(device.stream, sweep.index.spots + sweep.cluster_count, 0,
             SPOTS_SEARCHED * sizeof(int32_t)));
    TRY(copy(device.stream, sweep.planes, planes, group.rows * sizeof(ChainRow)));
    TRY(build_index(device, sweep));
    for (uint32_t row = 0; row + 1 < group.rows; row++) {
        TRY(find_seeds(device, sweep, row, widest_of(group, row)));
        TRY(advance_trails(device, sweep, row + SEED_STEPS + 1));
    }
    return TPCGPU_OK;
}

} // namespace
} // namespace chains

tpcgpu_status ChainFinder::reserve_tables(const Device &device, const tpcgpu_pad_plane &plane)
{
    TRY(row_starts_.reserve(device, uint64_t(plane.sectors) * plane.rows + 1));
    return planes_.reserve(device, plane.rows);
}

/* The most is needed if the fullest row has all clusters, or half of them. Between the two the size
 * is linear, but for the rounding of its parts. */
tpcgpu_status ChainFinder::reserve_most(const Device &device, Arena &arena,
                                        const tpcgpu_pad_plane &plane, uint64_t clusters)
{
    using namespace chains;
    constexpr uint64_t rounding = 16;
    const uint64_t half = clusters / 2 + rounding;
    const uint64_t paired = min_u64(clusters, most_paired(clusters));
    Sweep sweep = {};
    sweep.sectors = plane.sectors;
    sweep.rows = plane.rows;
    for (const Room room : {Room{clusters, clusters + rounding, rounding, paired},
                            Room{clusters, half, half, paired}})
        TRY(carve(device, arena, [&](Carver &carver) { lay_out(sweep, room, carver); }));
    return reserve_tables(device, plane);
}

tpcgpu_status ChainFinder::run(const Device &device, Arena &arena, const tpcgpu_pad_plane &plane,
                               const tpcgpu_pad_places &places, const SortedRows &rows)
{
    using namespace chains;
    if (rows.count == 0) return TPCGPU_OK;
    const uint64_t start_count = uint64_t(rows.sectors) * rows.rows + 1;
    TRY(reserve_tables(device, plane));
    TRY(copy_now(device, row_starts_.data(), rows.row_starts, start_count * sizeof(uint32_t)));

    ChainRow *planes = planes_.data();
    for (uint32_t row = 0; row < rows.rows; row++) planes[row] = chain_plane(&plane, &places, row);
    for (uint32_t sector = 0; sector < rows.sectors;) {
        const Group group = group_from(rows, row_starts_.data(), sector);
        TRY(progress(device, 0));
        TRY(sweep_group(device, arena, rows, group, planes));
        sector += group.sectors;
    }
    return TPCGPU_OK;
}

} // namespace gpu
