/* The compressor's work on rows: drop clusters, then sort and write those that no track took. */
#include "gpu/clusters/track_lists.h"
#include "gpu/o2/compression.h"

namespace gpu::o2 {
namespace {

using CountSum = BlockSum<uint32_t, block_threads>;

/* A thread looks at half a word of the bitmap, so a block at this many clusters. */
constexpr uint32_t thread_bits = 16, window = thread_bits * block_threads;

/* A bit for each of the clusters from `first` on that is in [begin, end) and not taken. */
GPU_DEVICE uint32_t free_clusters(const Compression &call, uint64_t first, uint64_t begin,
                                  uint64_t end)
{
    if (first >= end) return 0;
    const uint32_t bits = ~call.taken[first / 32] >> first % 32;
    const uint32_t skipped = uint32_t(max_u64(begin, first) - first);
    return (bits & ((1u << min_u64(end - first, thread_bits)) - 1)) >> skipped << skipped;
}

/* Checks every cluster's word, and takes the clusters that are dropped. */
GPU_KERNEL(block_threads, 8) void drop_kernel(const Compression call)
{
    const ClusterInput &input = call.input;
    uint32_t latest_time = 0;
    for (uint64_t i = global_index(); i < input.cluster_count; i += global_size()) {
        if (!check_and_judge_word(input, call.is_unwanted, uint32_t(i), &call.tally->fault))
            continue;
        take(call, uint32_t(i));
        if (call.settings.last_time_bin < 0)
            latest_time = max_u32(latest_time, packed_time(input.clusters[i]));
    }
    if (input.rejection.strategy) raise_maximum(&call.tally->latest_time, latest_time);
}

/* With a wave for each row. */
GPU_KERNEL(block_threads, 8) void count_kernel(const Compression call)
{
    const bool has_rows = !fault_precedes(call.tally->fault, FAULT_LIST_TOO_LONG);
    for (uint32_t row = first_wave_item(); row < O2_ROWS; row += wave_stride()) {
        const uint64_t begin = call.rows->starts[row],
                       end = has_rows ? call.rows->starts[row + 1] : 0;
        uint32_t count = 0;
        for (uint64_t part = begin / thread_bits + lane_index(); part * thread_bits < end;
             part += wave_size)
            count += count_bits(free_clusters(call, part * thread_bits, begin, end));
        if (begin < end) count = wave_sum(count);
        if (lane_index() == 0) call.rows->unattached[row] = count;
    }
}

struct Chunk {
    uint64_t keys[O2_CHUNK];
    PackedCluster clusters[O2_CHUNK];
    uint32_t members[O2_CHUNK]; /* the clusters' indices in the input */
    CountSum sum;
};

/* Lists the next unattached clusters from `position` on, moves past them, and gives
 * their number. */
GPU_DEVICE uint32_t list_members(const Compression &call, Chunk &chunk, uint64_t &position,
                                 uint64_t end)
{
    uint32_t count = 0;
    while (position < end) {
        const uint64_t start = position - position % thread_bits;
        const uint64_t first = start + uint64_t(thread_bits) * thread_index();
        uint32_t bits = free_clusters(call, first, position, end), found;
        uint32_t slot = count + chunk.sum.exclusive(count_bits(bits), &found);
        for (; bits && slot < O2_CHUNK; bits &= bits - 1)
            chunk.members[slot++] = uint32_t(first) + lowest_bit(bits);
        barrier();
        count += found;
        position = start + window;
        if (count <= O2_CHUNK) continue;
        position = uint64_t(chunk.members[O2_CHUNK - 1]) + 1;
        return O2_CHUNK;
    }
    return count;
}

/* Gives whether the two were out of order. */
GPU_DEVICE bool put_in_order(uint64_t *keys, uint32_t low, uint32_t high, uint32_t count)
{
    if (high >= count) return false;
    const uint64_t a = keys[low], b = keys[high];
    if (a < b) return false;
    keys[low] = b;
    keys[high] = a;
    return true;
}

/* Swaps neighbours, which soon sorts what a cluster finder gives. Gives up on anything else. */
GPU_DEVICE bool sort_by_swaps(uint64_t *keys, uint32_t count)
{
    constexpr int rounds = 8;
    for (int round = 0; round < rounds; round++) {
        bool has_swapped = false;
        for (uint32_t i = 2 * thread_index(); i < count; i += 2 * block_threads)
            has_swapped |= put_in_order(keys, i, i + 1, count);
        barrier();
        for (uint32_t i = 2 * thread_index() + 1; i < count; i += 2 * block_threads)
            has_swapped |= put_in_order(keys, i, i + 1, count);
        if (!barrier_any(has_swapped)) return true;
    }
    return false;
}

/* A bitonic network whose comparisons all point one way, so that it takes any count. */
GPU_DEVICE void sort_by_network(uint64_t *keys, uint32_t count)
{
    for (uint32_t run = 1; run < count; run *= 2)
        for (uint32_t gap = run; gap; gap /= 2) {
            for (uint32_t pair = thread_index(); pair < O2_CHUNK / 2; pair += block_threads) {
                const uint32_t low = 2 * pair - (pair & (gap - 1));
                put_in_order(keys, low, gap == run ? low ^ (2 * run - 1) : low + gap, count);
            }
            barrier();
        }
}

/* Gives the latest time among the thread's share. */
GPU_DEVICE uint32_t load_chunk(const Compression &call, Chunk &chunk, uint32_t count)
{
    constexpr uint32_t share = O2_CHUNK / block_threads;
    PackedCluster own[share];
    UNROLL
    for (uint32_t k = 0, i = thread_index(); k < share; k++, i += block_threads)
        own[k] = i < count ? call.input.clusters[chunk.members[i]] : PackedCluster{};
    uint32_t latest_time = 0;
    UNROLL
    for (uint32_t k = 0, i = thread_index(); k < share; k++, i += block_threads) {
        chunk.clusters[i] = round_cluster(own[k], o2_rounding(&call.settings));
        chunk.keys[i] = o2_sort_key(&call.settings, own[k], i);
        latest_time = max_u32(latest_time, packed_time(own[k]));
    }
    barrier();
    return latest_time;
}

/* Gives the latest time among the thread's share. */
GPU_DEVICE uint32_t write_row(const Compression &call, const O2Columns &columns, uint32_t row)
{
    const O2Settings &settings = call.settings;
    const RowTables &rows = *call.rows;
    Chunk &chunk = shared<Chunk>();
    const auto sorted = [&](uint32_t i) { return chunk.clusters[chunk.keys[i] % O2_CHUNK]; };

    uint64_t position = rows.starts[row];
    PackedCluster last = {};
    uint32_t latest_time = 0;
    for (uint32_t at = rows.unattached_starts[row], end = rows.unattached_starts[row + 1];
         at < end;) {
        const uint32_t count = list_members(call, chunk, position, rows.starts[row + 1]);
        latest_time = max_u32(latest_time, load_chunk(call, chunk, count));
        if (o2_sorts(&settings) && !sort_by_swaps(chunk.keys, count))
            sort_by_network(chunk.keys, count);
        for (uint32_t i = thread_index(); i < count; i += block_threads)
            o2_put_unattached(&settings, &columns, at + i, i ? sorted(i - 1) : last, sorted(i));
        last = sorted(count - 1);
        at += count;
    }
    if (thread_index() == 0) columns.row_length[row] = rows.unattached[row];
    return latest_time;
}

GPU_KERNEL(block_threads, 4) void write_rows_kernel(const Compression call)
{
    if (!call.tally->may_write) return;
    const O2Settings &settings = call.settings;
    const O2Columns columns = call.tally->columns;
    uint32_t latest_time = 0;
    for (uint32_t row = block_index(); row < O2_ROWS; row += block_count())
        latest_time = max_u32(latest_time, write_row(call, columns, row));
    if (settings.last_time_bin < 0)
        raise_maximum(
            reinterpret_cast<uint32_t *>(call.flat + offsetof(tpcgpu_o2_header, last_time_bin)),
            o2_last_time_bin(&settings, latest_time));
}

} // namespace

tpcgpu_status count_rows(const Device &device, const Compression &call)
{
    if (call.input.words)
        TRY(launch<drop_kernel>(
            device.stream, striding_grid(device, call.input.cluster_count, block_threads), call));
    return launch<count_kernel>(device.stream, wave_grid(device, O2_ROWS), call);
}

tpcgpu_status write_rows(const Device &device, const Compression &call)
{
    return launch<write_rows_kernel>(device.stream, block_grid(device, O2_ROWS, sizeof(Chunk)),
                                     call);
}

} // namespace gpu::o2
