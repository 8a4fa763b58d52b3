#include "gpu/chains/finder.h"

#include "gpu/chains/sweep.h"

namespace gpu {
namespace chains {
namespace {

/* Sectors are swept together up to this many clusters, which fill a GPU. */
constexpr uint32_t group_clusters = 48 << 20;

struct Group {
    const uint32_t *starts; /* of its rows, in host memory */
    uint32_t first_sector, sectors, rows;
};

Group group_from(const SortedRows &rows, const uint32_t *row_starts, uint32_t first_sector)
{
    Group group = {row_starts + size_t(first_sector) * rows.rows, first_sector, 1, rows.rows};
    while (first_sector + group.sectors < rows.sectors &&
           group.starts[size_t(group.sectors + 1) * rows.rows] - group.starts[0] <= group_clusters)
        group.sectors++;
    return group;
}

uint32_t widest_of(const Group &group, uint32_t row)
{
    uint32_t widest = 0;
    for (uint32_t i = row; i < group.sectors * group.rows; i += group.rows)
        widest = max_u32(widest, group.starts[i + 1] - group.starts[i]);
    return widest;
}

struct Layout {
    Sweep sweep;
    uint64_t zeroed_bytes, bytes;
};

Layout lay_out(const SortedRows &rows, const Group &group, uint8_t *base)
{
    Sweep sweep = {};
    sweep.sectors = group.sectors;
    sweep.rows = group.rows;
    sweep.first_cluster = group.starts[0];
    sweep.cluster_count = group.starts[size_t(group.sectors) * group.rows] - group.starts[0];
    sweep.trail_capacity = most_in_rows(group.starts, group.sectors, group.rows, CHAIN_MAX_STEP);
    sweep.index.clusters = rows.clusters + sweep.first_cluster;
    sweep.next = rows.next + sweep.first_cluster;
    sweep.row_starts = rows.row_starts + size_t(group.first_sector) * group.rows;

    Carver carver = {base, 0};
    carver.take(sweep.tallies, group.rows + SEED_STEPS + 1);
    carver.take(sweep.bids, sweep.cluster_count);
    const uint64_t zeroed_bytes = carver.bytes;
    carver.take(sweep.index.spots, uint64_t(sweep.cluster_count) + SPOTS_SEARCHED);
    carver.take(sweep.index.buckets, sweep.cluster_count);
    carver.take(sweep.planes, group.rows);
    carver.take(sweep.searched_rows, uint64_t(group.sectors) * group.rows);
    for (Words4 *&trails : sweep.trails)
        carver.take(trails, uint64_t(sweep.trail_capacity) * trail_pieces);
    const uint64_t most_seeds = most_in_rows(group.starts, group.sectors, group.rows, 1);
    carver.take(sweep.pairs, most_seeds * MOST_PARTNERS);
    carver.take(sweep.seeds, most_seeds);
    return {sweep, zeroed_bytes, carver.bytes};
}

tpcgpu_status sweep_group(const Device &device, const Group &group, const Layout &layout,
                          const ChainRow *planes)
{
    const Sweep &sweep = layout.sweep;
    if (sweep.cluster_count == 0) return TPCGPU_OK;
    TRY(fill(device.stream, sweep.tallies, 0, layout.zeroed_bytes));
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

tpcgpu_status ChainFinder::run(const Device &device, const tpcgpu_pad_plane &plane,
                               const tpcgpu_pad_places &places, const SortedRows &rows)
{
    using namespace chains;
    if (rows.count == 0) return TPCGPU_OK;
    const uint64_t start_count = uint64_t(rows.sectors) * rows.rows + 1;
    TRY(row_starts_.reserve(device, start_count));
    TRY(copy_now(device, row_starts_.data(), rows.row_starts, start_count * sizeof(uint32_t)));

    TRY(planes_.reserve(device, rows.rows));
    ChainRow *planes = planes_.data();
    for (uint32_t row = 0; row < rows.rows; row++) planes[row] = chain_plane(&plane, &places, row);
    for (uint32_t sector = 0; sector < rows.sectors;) {
        const Group group = group_from(rows, row_starts_.data(), sector);
        TRY(scratch_.reserve(device, lay_out(rows, group, nullptr).bytes));
        TRY(sweep_group(device, group, lay_out(rows, group, scratch_.data()), planes));
        sector += group.sectors;
    }
    return TPCGPU_OK;
}

} // namespace gpu
