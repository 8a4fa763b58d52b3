/* Sorts clusters that are all near their places, in one pass over memory.
 *
 * A block sorts its tile together with a margin on either side, and writes the middle. If every two
 * neighbours agree on which cluster comes first after their seam, the output ascends strictly by
 * row, cluster and place in the input. It is then the whole input, sorted. */
#ifndef TPCGPU_GPU_CLUSTERS_TILE_SORT_H
#define TPCGPU_GPU_CLUSTERS_TILE_SORT_H

#include "common/clusters/order.h"
#include "gpu/clusters/kernels.h"
#include "gpu/clusters/sort.h"

namespace gpu::clusters {

/* A thread holds a run of keys, and trades halves of it with its neighbours. */
constexpr uint32_t half_run = 4, run_keys = 2 * half_run;
constexpr uint32_t place_bits = 11, window_clusters = 1 << place_bits;
constexpr uint32_t tile_margin = 96, tile_clusters = window_clusters - 2 * tile_margin;
static_assert(window_clusters == run_keys * block_threads);

struct TileSort {
    Sorting sorting;
    const uint32_t *order; /* in which the clusters are taken, or NULL */
    uint32_t *has_failed, *seams;
};

struct alignas(Words4) TileWindow {
    PackedCluster clusters[window_clusters];
    uint64_t halves[half_run][block_threads];
    uint16_t places[window_clusters]; /* of the clusters, in sorted order */
    uint8_t ties[block_threads];      /* a bit for each key that cannot be told from the next */
};

/* Follows ascending indices through the ranges that `starts` bounds. */
struct RangeCursor {
    const uint32_t *starts;
    uint32_t ranges, range = 0, end = 0;

    /* Gives whether that is another range. */
    GPU_DEVICE bool move_to(uint32_t index)
    {
        if (index < end) return false;
        range = last_that(range + 1, ranges, [&](uint32_t r) { return starts[r] <= index; });
        end = starts[range + 1];
        return true;
    }
};

GPU_DEVICE void load_window(const TileSort &call, TileWindow &window, uint32_t first, uint32_t size)
{
    uint32_t sources[run_keys];
    PackedCluster own[run_keys];
    UNROLL
    for (uint32_t k = 0; k < run_keys; k++) {
        const uint32_t index = first + min_u32(k * block_threads + thread_index(), size - 1);
        sources[k] = call.order ? call.order[index] : index;
    }
    UNROLL
    for (uint32_t k = 0; k < run_keys; k++) own[k] = call.sorting.clusters[sources[k]];
    UNROLL
    for (uint32_t k = 0; k < run_keys; k++)
        window.clusters[k * block_threads + thread_index()] =
            round_cluster(own[k], call.sorting.rounding);
    barrier();
}

/* A key is the row, the time, most of the pad, and the place in the window. */
GPU_DEVICE void make_run(const Sorting &sorting, const TileWindow &window, uint32_t first,
                         uint32_t size, uint64_t *keys)
{
    constexpr uint32_t lost_bits = 16 + POSITION_KEY_BITS + place_bits - 64;
    struct alignas(Words4) Run {
        PackedCluster clusters[run_keys];
    };
    const Run run = reinterpret_cast<const Run *>(window.clusters)[thread_index()];
    RangeCursor row = {sorting.row_starts, sorting.groups * sorting.group_rows};
    UNROLL
    for (uint32_t k = 0; k < run_keys; k++) {
        const uint32_t place = thread_index() * run_keys + k;
        if (place < size) row.move_to(first + place);
        const uint64_t key =
            uint64_t(row.range) << POSITION_KEY_BITS | position_key(run.clusters[k]);
        keys[k] = (place < size ? key >> lost_bits : UINT64_MAX) << place_bits | place;
    }
}

GPU_DEVICE void order_keys(uint64_t *keys, uint32_t low, uint32_t high)
{
    const uint64_t a = keys[low], b = keys[high];
    keys[low] = a < b ? a : b;
    keys[high] = a < b ? b : a;
}

GPU_DEVICE void sort_half(uint64_t *keys)
{
    order_keys(keys, 0, 1), order_keys(keys, 2, 3), order_keys(keys, 0, 2), order_keys(keys, 1, 3);
    order_keys(keys, 1, 2);
}

GPU_DEVICE void merge_halves(uint64_t *keys)
{
    order_keys(keys, 0, 4), order_keys(keys, 1, 5), order_keys(keys, 2, 6), order_keys(keys, 3, 7);
    order_keys(keys, 2, 4), order_keys(keys, 3, 5);
    order_keys(keys, 1, 2), order_keys(keys, 3, 4), order_keys(keys, 5, 6);
}

/* Merges each half with the one after it and the one before it, in turn. `keys` is the thread's run
 * and then the next thread's lower half. Gives up if that takes too long. */
GPU_DEVICE bool sort_runs(TileWindow &window, uint64_t *keys)
{
    const uint32_t own = thread_index(), next = own + 1;
    sort_half(keys);
    sort_half(keys + half_run);
    ROLLED
    for (uint32_t round = 0; round < 2 * tile_margin / run_keys; round++) {
        merge_halves(keys);
        UNROLL
        for (uint32_t k = 0; k < half_run; k++) window.halves[k][own] = keys[k];
        barrier();
        keys[run_keys] = next < block_threads ? window.halves[0][next] : UINT64_MAX;
        const bool trades = keys[run_keys] < keys[run_keys - 1];
        if (trades) {
            UNROLL
            for (uint32_t k = 1; k < half_run; k++) keys[run_keys + k] = window.halves[k][next];
            merge_halves(keys + half_run);
            UNROLL
            for (uint32_t k = 0; k < half_run; k++) window.halves[k][next] = keys[run_keys + k];
        }
        if (!barrier_any(trades)) return true;
        UNROLL
        for (uint32_t k = 0; k < half_run; k++) keys[k] = window.halves[k][own];
    }
    return false;
}

/* Gives whether the window has ties. */
GPU_DEVICE bool note_places(TileWindow &window, const uint64_t *keys, uint32_t size)
{
    uint32_t ties = 0;
    UNROLL
    for (uint32_t k = 0; k < run_keys; k++) {
        const uint32_t at = thread_index() * run_keys + k;
        window.places[at] = keys[k] % window_clusters;
        ties |= uint32_t((keys[k] ^ keys[k + 1]) < window_clusters && at + 1 < size) << k;
    }
    window.ties[thread_index()] = uint8_t(ties);
    return barrier_any(ties);
}

/* Sorts each stretch of tied keys by the whole cluster, stably. Gives up on a long one. */
GPU_DEVICE bool break_ties(TileWindow &window)
{
    constexpr uint32_t most_ties = 32;
    const auto is_tied = [&](uint32_t at) {
        return window.ties[at / run_keys] >> at % run_keys & 1;
    };
    bool is_too_long = false;
    ROLLED
    for (uint32_t first = thread_index(); first < window_clusters; first += block_threads) {
        if (first && is_tied(first - 1)) continue;
        for (uint32_t last = first; is_tied(last) && !is_too_long; last++) {
            const uint16_t place = window.places[last + 1];
            uint32_t to = last + 1;
            for (; to > first &&
                   cluster_precedes(window.clusters[place], window.clusters[window.places[to - 1]]);
                 to--)
                window.places[to] = window.places[to - 1];
            window.places[to] = place;
            is_too_long = last - first == most_ties;
        }
    }
    return !barrier_any(is_too_long);
}

GPU_DEVICE void write_tile(const TileWindow &window, uint32_t skipped, uint32_t count,
                           PackedCluster *to)
{
    constexpr uint32_t words = sizeof(PackedCluster) / sizeof(uint32_t);
    constexpr uint32_t stride = block_threads / max_wave_size / words * max_wave_size;
    const auto *from = reinterpret_cast<const uint32_t *>(window.clusters) + thread_index() % words;
    if (thread_index() >= stride * words) return;
    auto *word = reinterpret_cast<uint32_t *>(to) + thread_index();
    for (uint32_t i = thread_index() / words; i < count; i += stride, word += stride * words)
        *word = from[window.places[skipped + i] * words];
}

GPU_DEVICE void agree_on_seam(const TileSort &call, uint32_t seam, uint32_t first_after)
{
    const uint32_t other = atomic_max(&call.seams[seam], first_after + 1);
    if (other && other != first_after + 1) atomic_or(call.has_failed, 1);
}

GPU_DEVICE void sort_tile(const TileSort &call, uint32_t tile)
{
    if (barrier_any(thread_index() == 0 && atomic_or(call.has_failed, 0))) return;
    TileWindow &window = shared<TileWindow>();
    const Sorting &sorting = call.sorting;
    const uint32_t skipped = tile ? tile_margin : 0, first = tile * tile_clusters - skipped;
    const uint32_t size = min_u32(sorting.count - first, window_clusters);
    uint64_t keys[run_keys + half_run];
    load_window(call, window, first, size);
    make_run(sorting, window, first, size, keys);
    if (!sort_runs(window, keys) || (note_places(window, keys, size) && !break_ties(window))) {
        if (thread_index() == 0) atomic_or(call.has_failed, 1);
        return;
    }
    write_tile(window, skipped, min_u32(size - skipped, tile_clusters),
               sorting.sorted + first + skipped);
    const uint32_t side = block_threads - 1 - thread_index(), seam = skipped + side * tile_clusters;
    if (side < 2 && seam < size) agree_on_seam(call, tile + side, first + window.places[seam]);
}

} // namespace gpu::clusters

#endif
