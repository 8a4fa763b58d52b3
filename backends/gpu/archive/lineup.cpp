/* Cuts the sectors into streams of whole chains. */
#include "gpu/archive/compression.h"

namespace gpu::archive {
namespace {

GPU_DEVICE void add_up(uint32_t *total, uint32_t own)
{
    const uint32_t sum = wave_sum(own);
    if (lane_index() == 0 && sum) atomic_add(total, sum);
}

GPU_KERNEL(block_threads, 4) void mark_followers_kernel(const Compression call)
{
    uint32_t links = 0;
    for (uint64_t i = global_index(); i < call.lineup.rows.count; i += global_size()) {
        const uint32_t next = call.lineup.rows.next[i];
        if (next == CHAIN_END) continue;
        atomic_or(&call.lineup.followers[next / 32], 1u << next % 32);
        links++;
    }
    add_up(&call.outcome->links, links);
}

GPU_KERNEL(block_threads, 4) void measure_chains_kernel(const Compression call)
{
    const uint32_t count = call.lineup.rows.count;
    uint32_t chains = 0;
    for (uint64_t i = global_index(); i <= count; i += global_size()) {
        const uint32_t length = i < count ? length_from(&call.lineup, uint32_t(i)) : 0;
        call.places[i] = length;
        chains += length > 1;
    }
    add_up(&call.outcome->chains, chains);
}

struct Cutting {
    Compression call;
    ChunkStreams chunks;
};

struct Cut {
    uint32_t cluster, place;
};

/* Where the sector's stream of that number begins. */
GPU_DEVICE Cut cut_at(const Compression &call, uint32_t begin, uint32_t end, uint32_t number)
{
    const uint32_t enough = min_u32(begin + number * STREAM_CLUSTERS, end);
    if (!call.lineup.rows.next) return {enough, enough};
    const uint32_t cluster =
        uint32_t(last_that(begin, end, [&](uint32_t i) { return call.places[i] < enough; }) + 1);
    return {cluster, call.places[cluster]};
}

/* Gives its length. */
GPU_DEVICE uint32_t place_stream(const Compression &call, const ChunkStreams &chunks,
                                 uint32_t index)
{
    const SortedRows &rows = call.lineup.rows;
    const uint32_t chunk = uint32_t(
        last_that(0, chunks.count, [&](uint32_t i) { return chunks.first_stream[i] <= index; }));
    const uint32_t sector = chunks.sector[chunk], number = index - chunks.first_stream[chunk];
    const uint32_t begin = rows.row_starts[sector * rows.rows];
    const uint32_t end = rows.row_starts[(sector + 1) * rows.rows];
    const Cut own = cut_at(call, begin, end, number), next = cut_at(call, begin, end, number + 1);
    call.streams[index] = {{own.cluster, next.place - own.place, sector}, chunk};
    return next.place - own.place;
}

GPU_KERNEL(block_threads, 4) void cut_streams_kernel(const Cutting cutting)
{
    const Compression &call = cutting.call;
    const SortedRows &rows = call.lineup.rows;
    const uint32_t index = uint32_t(global_index());
    const uint32_t time = index < rows.sectors * rows.rows ? last_time_of_row(&rows, index) : 0;
    const uint32_t length =
        index < call.stream_count ? place_stream(call, cutting.chunks, index) : 0;
    raise_maximum(&call.outcome->latest_time, time);
    raise_maximum(&call.outcome->longest_stream, length);
}

} // namespace

tpcgpu_status measure_chains(const Device &device, Workspace &workspace, const Compression &call)
{
    const uint64_t count = call.lineup.rows.count;
    const Grid grid = striding_grid(device, count + 1, block_threads);
    TRY(fill(device.stream, call.lineup.followers, 0, (count / 32 + 1) * sizeof(uint32_t)));
    TRY(launch<mark_followers_kernel>(device.stream, grid, call));
    TRY(launch<measure_chains_kernel>(device.stream, grid, call));
    return exclusive_sum(device, workspace, call.places, call.places, count + 1);
}

tpcgpu_status cut_streams(const Device &device, const Compression &call, const ChunkStreams &chunks)
{
    const SortedRows &rows = call.lineup.rows;
    const uint32_t threads = max_u32(call.stream_count, rows.sectors * rows.rows);
    return launch<cut_streams_kernel>(
        device.stream, {divide_up(threads, block_threads), block_threads}, Cutting{call, chunks});
}

} // namespace gpu::archive
