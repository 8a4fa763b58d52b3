#include "gpu/clusters/sort.h"

#include "gpu/clusters/tile_sort.h"

namespace gpu::clusters {
namespace {

/* A kernel that visits every cluster takes this many in each block. */
constexpr uint32_t visits = 8, visited_clusters = visits * block_threads;

Grid visiting_grid(uint64_t clusters)
{
    return {divide_up(clusters, visited_clusters), block_threads};
}

GPU_DEVICE uint32_t visited_index(uint32_t visit)
{
    return block_index() * visited_clusters + visit * block_threads + thread_index();
}

GPU_DEVICE uint32_t row_in_group(const Sorting &sorting, uint32_t index)
{
    return sorting.cluster_rows ? sorting.cluster_rows[index] : 0;
}

Grid row_grid(const Sorting &sorting)
{
    return {sorting.groups * sorting.group_rows / block_threads + 1, block_threads};
}

/* With a thread for each row, and one more. `start_of` takes a sector and one of its rows. */
template <class Start>
GPU_DEVICE void describe_row(const Sorting &sorting, Start start_of)
{
    const auto index = uint32_t(global_index());
    const uint32_t sector = index / sorting.group_rows, row = index % sorting.group_rows;
    if (sector == sorting.groups && row == 0) sorting.row_starts[index] = sorting.count;
    if (sector >= sorting.groups) return;
    const uint32_t start = start_of(sector, row);
    sorting.row_starts[index] = start;
    sorting.row_counts[index] = start_of(sector, row + 1) - start;
}

/* ---- Tiles ---- */

uint64_t verdict_words(uint64_t count) { return 1 + divide_up(count, tile_clusters); }

GPU_KERNEL(block_threads, 5) void tile_kernel(const TileSort call)
{
    sort_tile(call, block_index());
}

/* Fails the tiles unless the rows ascend within each sector. */
GPU_KERNEL(block_threads, 8) void check_rows_kernel(const TileSort call)
{
    const Sorting &sorting = call.sorting;
    uint32_t falls = 0;
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++) {
        const uint32_t i = min_u32(visited_index(visit), sorting.count - 1);
        falls |= uint32_t(sorting.cluster_rows[i] < sorting.cluster_rows[i - (i > 0)]) << visit;
    }
    RangeCursor sector = {sorting.group_starts, sorting.groups};
    for (; falls; falls &= falls - 1) {
        const uint32_t i = min_u32(visited_index(lowest_bit(falls)), sorting.count - 1);
        sector.move_to(i);
        if (i != sorting.group_starts[sector.range]) break;
    }
    if (barrier_any(falls) && thread_index() == 0) atomic_or(call.has_failed, 1);
}

GPU_KERNEL(block_threads, 1) void search_rows_kernel(const Sorting sorting)
{
    describe_row(sorting, [&](uint32_t sector, uint32_t row) {
        const auto is_before = [&](uint32_t i) { return sorting.cluster_rows[i] < row; };
        return uint32_t(
            last_that(sorting.group_starts[sector], sorting.group_starts[sector + 1], is_before) +
            1);
    });
}

/* ---- Dealing ---- */

constexpr uint32_t bucket_clusters = 4; /* on average */

struct alignas(8) Ticket {
    uint32_t bucket, turn;
};

struct Deal {
    Sorting sorting;
    uint32_t *extremes; /* the latest time, and the complement of the earliest */
    uint32_t *buckets;  /* their sizes, then their starts */
    Ticket *tickets;
    uint32_t *order;
};

uint64_t bucket_count(uint64_t count, uint64_t rows) { return count / bucket_clusters + rows + 1; }

/* Gives the size of the first parts, which must be zeros. */
uint64_t lay_out(Deal &call, uint64_t count, uint64_t buckets, Carver &carver)
{
    carver.take(call.extremes, 2);
    carver.take(call.buckets, buckets);
    const uint64_t zeroed_bytes = carver.bytes;
    carver.take(call.tickets, count);
    carver.take(call.order, count);
    return zeroed_bytes;
}

/* All rows of a group have the same number of buckets. */
struct GroupBuckets {
    uint32_t first, per_row;
};

GPU_DEVICE GroupBuckets buckets_of_group(const Sorting &sorting, uint32_t group)
{
    const uint32_t start = sorting.group_starts[group];
    const uint32_t size = sorting.group_starts[group + 1] - start;
    return {start / bucket_clusters + group * sorting.group_rows,
            size / bucket_clusters / sorting.group_rows + 1};
}

/* A sample will do: the few clusters beyond it go into the outer buckets. */
constexpr uint32_t time_samples = 64 * block_threads;

GPU_KERNEL(block_threads, 1) void sample_times_kernel(const Deal call)
{
    const uint32_t time =
        packed_time(call.sorting.clusters[global_index() * call.sorting.count / time_samples]);
    raise_maximum(&call.extremes[0], time);
    raise_maximum(&call.extremes[1], ~time);
}

GPU_KERNEL(block_threads, 4) void draw_tickets_kernel(const Deal call)
{
    const Sorting &sorting = call.sorting;
    uint32_t times[visits], rows[visits];
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++) {
        const uint32_t i = min_u32(visited_index(visit), sorting.count - 1);
        times[visit] = packed_time(sorting.clusters[i]);
        rows[visit] = row_in_group(sorting, i);
    }
    const uint32_t earliest = ~call.extremes[1], latest = call.extremes[0];
    RangeCursor group = {sorting.group_starts, sorting.groups};
    GroupBuckets buckets = {};
    TimeBuckets scale = {};
    Ticket tickets[visits] = {};
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++) {
        if (visited_index(visit) >= sorting.count) continue;
        if (group.move_to(visited_index(visit))) {
            buckets = buckets_of_group(sorting, group.range);
            scale = time_buckets(earliest, latest, buckets.per_row);
        }
        const uint32_t bucket =
            buckets.first + rows[visit] * buckets.per_row + time_bucket(scale, times[visit]);
        tickets[visit] = {bucket, atomic_add(&call.buckets[bucket], 1)};
    }
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++)
        if (visited_index(visit) < sorting.count)
            call.tickets[visited_index(visit)] = tickets[visit];
}

/* The order within a bucket varies from run to run, but only equal clusters keep theirs. */
GPU_KERNEL(block_threads, 8) void line_up_kernel(const Deal call)
{
    uint32_t places[visits];
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++) {
        const Ticket ticket = call.tickets[min_u32(visited_index(visit), call.sorting.count - 1)];
        places[visit] = call.buckets[ticket.bucket] + ticket.turn;
    }
    UNROLL
    for (uint32_t visit = 0; visit < visits; visit++)
        if (visited_index(visit) < call.sorting.count)
            call.order[places[visit]] = visited_index(visit);
}

GPU_KERNEL(block_threads, 1) void bucket_rows_kernel(const Deal call)
{
    describe_row(call.sorting, [&](uint32_t sector, uint32_t row) {
        const GroupBuckets buckets = buckets_of_group(call.sorting, sector);
        return call.buckets[buckets.first + row * buckets.per_row];
    });
}

/* ---- The vendor's sort: by shape, and then stably by row and position ---- */

struct KeySort {
    Sorting sorting;
    SortBuffers<uint64_t> keys, indices;
};

void lay_out(KeySort &call, uint64_t count, Carver &carver)
{
    carver.take(call.keys.current, count);
    carver.take(call.keys.spare, count);
    carver.take(call.indices.current, count);
    carver.take(call.indices.spare, count);
}

GPU_KERNEL(block_threads, 1) void shape_keys_kernel(const KeySort call)
{
    const Sorting &sorting = call.sorting;
    for (uint64_t i = global_index(); i < sorting.count; i += global_size()) {
        call.keys.current[i] = shape_key(round_cluster(sorting.clusters[i], sorting.rounding));
        call.indices.current[i] = i;
    }
}

GPU_KERNEL(block_threads, 1) void position_keys_kernel(const KeySort call)
{
    const Sorting &sorting = call.sorting;
    for (uint64_t i = global_index(); i < sorting.count; i += global_size()) {
        const auto index = uint32_t(call.indices.current[i]);
        RangeCursor group = {sorting.group_starts, sorting.groups};
        group.move_to(index);
        const uint64_t row = group.range * sorting.group_rows + row_in_group(sorting, index);
        call.keys.current[i] = row << POSITION_KEY_BITS | position_key(sorting.clusters[index]);
    }
}

GPU_KERNEL(block_threads, 1) void reorder_kernel(const KeySort call)
{
    const Sorting &sorting = call.sorting;
    for (uint64_t i = global_index(); i < sorting.count; i += global_size())
        sorting.sorted[i] =
            round_cluster(sorting.clusters[call.indices.current[i]], sorting.rounding);
}

} // namespace

tpcgpu_status RowSorter::start(const Device &device, const Sorting &sorting)
{
    sorting_ = sorting;
    TRY(has_failed_.reserve(device, 1));
    TRY(clear_verdict(device));
    if (sorting.row_counts) {
        TRY(launch<search_rows_kernel>(device.stream, row_grid(sorting), sorting));
        TRY(launch<check_rows_kernel>(device.stream, visiting_grid(sorting.count),
                                      TileSort{sorting, nullptr, verdict_.data(), nullptr}));
    }
    return sort_tiles(device, nullptr);
}

tpcgpu_status RowSorter::wait(const Device &device, Arena &arena)
{
    TRY(synchronize(device.stream));
    if (!*has_failed_.data()) return TPCGPU_OK;
    TRY(progress(device, 0));
    uint32_t *order = nullptr;
    TRY(deal(device, arena, &order));
    TRY(clear_verdict(device));
    TRY(sort_tiles(device, order));
    TRY(synchronize(device.stream));
    if (!*has_failed_.data()) return TPCGPU_OK;
    TRY(progress(device, 0));
    TRY(sort_by_keys(device, arena));
    return synchronize(device.stream);
}

tpcgpu_status RowSorter::reserve_most(const Device &device, Arena &arena, uint64_t count,
                                      uint64_t rows)
{
    const uint64_t buckets = bucket_count(count, rows);
    Deal dealing = {};
    KeySort keys = {};
    TRY(has_failed_.reserve(device, 1));
    TRY(verdict_.reserve(device, verdict_words(count)));
    TRY(carve(device, arena, [&](Carver &carver) { lay_out(dealing, count, buckets, carver); }));
    TRY(carve(device, arena, [&](Carver &carver) { lay_out(keys, count, carver); }));
    return workspace_.reserve(device, max_u64(most_scan_bytes(buckets), most_sort_bytes(count)));
}

tpcgpu_status RowSorter::clear_verdict(const Device &device)
{
    const uint64_t words = verdict_words(sorting_.count);
    TRY(verdict_.reserve(device, words));
    return fill(device.stream, verdict_.data(), 0, words * sizeof(uint32_t));
}

tpcgpu_status RowSorter::sort_tiles(const Device &device, const uint32_t *order)
{
    const TileSort call = {sorting_, order, verdict_.data(), verdict_.data() + 1};
    const Grid grid = {divide_up(sorting_.count, tile_clusters), block_threads, sizeof(TileWindow)};
    TRY(launch<tile_kernel>(device.stream, grid, call));
    return copy(device.stream, has_failed_.data(), call.has_failed, sizeof(uint32_t));
}

tpcgpu_status RowSorter::deal(const Device &device, Arena &arena, uint32_t **order)
{
    const uint64_t count = sorting_.count;
    const uint64_t buckets = bucket_count(count, uint64_t(sorting_.groups) * sorting_.group_rows);
    Deal call = {sorting_, nullptr, nullptr, nullptr, nullptr};
    uint64_t zeroed_bytes = 0;
    TRY(carve(device, arena,
              [&](Carver &carver) { zeroed_bytes = lay_out(call, count, buckets, carver); }));
    *order = call.order;

    TRY(fill(device.stream, arena.data(), 0, zeroed_bytes));
    TRY(launch<sample_times_kernel>(device.stream, {time_samples / block_threads, block_threads},
                                    call));
    TRY(launch<draw_tickets_kernel>(device.stream, visiting_grid(count), call));
    TRY(exclusive_sum(device, workspace_, call.buckets, call.buckets, buckets));
    TRY(launch<line_up_kernel>(device.stream, visiting_grid(count), call));
    if (!sorting_.row_counts) return TPCGPU_OK;
    return launch<bucket_rows_kernel>(device.stream, row_grid(sorting_), call);
}

tpcgpu_status RowSorter::sort_by_keys(const Device &device, Arena &arena)
{
    const uint64_t count = sorting_.count;
    KeySort call = {sorting_, {}, {}};
    TRY(carve(device, arena, [&](Carver &carver) { lay_out(call, count, carver); }));
    const Grid grid = striding_grid(device, count, block_threads);
    TRY(launch<shape_keys_kernel>(device.stream, grid, call));
    TRY(sort_pairs(device, workspace_, call.keys, call.indices, count, SHAPE_KEY_BITS));
    TRY(launch<position_keys_kernel>(device.stream, grid, call));
    TRY(sort_pairs(device, workspace_, call.keys, call.indices, count, 16 + POSITION_KEY_BITS));
    return launch<reorder_kernel>(device.stream, grid, call);
}

} // namespace gpu::clusters
