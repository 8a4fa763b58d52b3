#include "gpu/clusters/input.h"

#include "gpu/clusters/track_lists.h"

namespace gpu::clusters {
namespace {

struct Starting {
    ClusterInput input;
    const uint32_t *counts;
    uint32_t *row_starts;
    InputFault *fault;
};

/* With one block. */
GPU_KERNEL(block_threads, 1) void row_starts_kernel(const Starting call)
{
    const uint32_t rows = call.input.sectors * call.input.rows;
    const uint64_t sum = find_row_starts(call.counts, rows, rows, call.row_starts);
    if (thread_index() == 0) *call.fault = check_counts_sum(&call.input, sum);
}

struct Bidding {
    ClusterInput input;
    uint32_t *words;
};

/* Passes over bad hits, which count_candidates reports. */
GPU_KERNEL(block_threads, 4) void bid_kernel(const Bidding call)
{
    const ClusterInput &input = call.input;
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        if (!list.is_ok) continue;
        for (uint32_t entry = lane_index(); entry < list.length; entry += wave_size) {
            const tpcgpu_track_hit hit = list[entry];
            if (hit.cluster < input.cluster_count)
                atomic_max(&call.words[hit.cluster],
                           bid_of_hit(track, hit, list[list.length - 1].leg));
        }
    }
}

tpcgpu_status fetch_records(const void *device, void *to, const void *from, uint64_t bytes)
{
    return copy_now(*static_cast<const Device *>(device), to, from, bytes);
}

} // namespace

tpcgpu_status StagedClusters::stage(const Device &device, const ClusterArrays &arrays,
                                    uint32_t rows, Rejection rejection)
{
    arrays_ = arrays;
    input_ = describe_input(&arrays, rows, rejection);
    TRY(counts_.stage(device, *arrays.counts));
    TRY(clusters_.stage(device, *arrays.clusters));
    input_.clusters = clusters_.data();
    if (!arrays.tracks) return TPCGPU_OK;
    TRY(tracks_.stage(device, *arrays.tracks));
    TRY(hits_.stage(device, *arrays.hits));
    input_.tracks = tracks_.data();
    input_.hits = hits_.data();
    return TPCGPU_OK;
}

tpcgpu_status StagedClusters::reserve_most(const Device &device, const tpcgpu_call_size &size,
                                           const tpcgpu_pad_plane &plane)
{
    TRY(counts_.reserve(device, size.input_memory, uint64_t(plane.sectors) * plane.rows));
    TRY(clusters_.reserve(device, size.input_memory, size.clusters));
    TRY(tracks_.reserve(device, size.input_memory, size.tracks));
    return hits_.reserve(device, size.input_memory, size.track_hits);
}

tpcgpu_status StagedClusters::stage_words(const Device &device)
{
    if (!arrays_.tracks) return TPCGPU_OK;
    if (arrays_.attachment) {
        TRY(words_.stage(device, *arrays_.attachment));
        input_.words = words_.data();
        return TPCGPU_OK;
    }
    Bidding bidding = {input_, nullptr};
    TRY(provide(device, derived_words_, input_.cluster_count, bidding.words));
    TRY(fill(device.stream, bidding.words, 0, input_.cluster_count * sizeof *bidding.words));
    input_.words = bidding.words;
    return launch<bid_kernel>(device.stream, wave_grid(device, input_.track_count), bidding);
}

tpcgpu_status StagedClusters::reserve_most_words(const Device &device, const tpcgpu_call_size &size)
{
    TRY(words_.reserve(device, size.input_memory, size.clusters));
    return derived_words_.reserve(device, size.clusters);
}

tpcgpu_status StagedClusters::find_starts(const Device &device, uint32_t *row_starts,
                                          InputFault *fault) const
{
    return launch<row_starts_kernel>(device.stream, {1, block_threads, sizeof(RowSum)},
                                     Starting{input_, counts(), row_starts, fault});
}

tpcgpu_status StagedClusters::explain(const Device &device, InputFault fault) const
{
    return explain_input_fault(&arrays_, fault, {fetch_records, &device});
}

} // namespace gpu::clusters
