#include "gpu/clusters/input.h"

#include "gpu/tracks/lists.h"

namespace gpu::clusters {
namespace {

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
    return arrays.tracks ? stage_tracks(device) : TPCGPU_OK;
}

tpcgpu_status StagedClusters::stage_tracks(const Device &device)
{
    TRY(tracks_.stage(device, *arrays_.tracks));
    TRY(hits_.stage(device, *arrays_.hits));
    input_.tracks = tracks_.data();
    input_.hits = hits_.data();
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

tpcgpu_status StagedClusters::explain(const Device &device, InputFault fault) const
{
    return explain_input_fault(&arrays_, fault, {fetch_records, &device});
}

} // namespace gpu::clusters
