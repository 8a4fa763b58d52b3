/* From the caller's arrays to sorted rows: checks, drops, rounds, sorts, and links the tracks. */
#ifndef TPCGPU_GPU_CLUSTERS_INTAKE_H
#define TPCGPU_GPU_CLUSTERS_INTAKE_H

#include "gpu/clusters/input.h"
#include "gpu/clusters/sort.h"

namespace gpu::clusters {

/* One call, as its kernels see it. */
struct IntakeCall {
    ClusterInput input;
    Rounding rounding;
    InputFault *fault;
    uint32_t *given_starts, *starts; /* before and after the dropping */
    PackedCluster *sorted;

    /* These are NULL if they are not needed. */
    uint32_t *next;
    uint8_t *is_unwanted; /* per track */
    uint32_t *ranks;      /* per cluster, and one more: whether it is kept, then the sums of that */
    PackedCluster *kept;
};

class Intake {
public:
    Intake(const Device &device, Arena &arena) : device_(device), arena_(arena) {}

    /* Queues work in the device's stream. */
    tpcgpu_status start(const tpcgpu_compressor_job &job);

    /* Of `job` it reads the settings and the detector. */
    tpcgpu_status reserve_most(tpcgpu_compressor_job job, const tpcgpu_call_size &size);

    /* Waits for the stream, names a fault in the input, and may queue more. The rows' arrays last
     * until the next start. `next` is NULL unless the detector says where its pads lie, and the job
     * has tracks or asks to find some. */
    tpcgpu_status wait(const tpcgpu_compressor_job &job, SortedRows *rows);

    /* After the wait: a copy of the rows' `row_starts`, in pinned memory. */
    const uint32_t *host_row_starts() const
    {
        return reinterpret_cast<const uint32_t *>(outcome_.data() + 1);
    }

    /* After the start: the caller's clusters, on the device. */
    const PackedCluster *given_clusters() const { return call_.input.clusters; }

private:
    tpcgpu_status reserve(const tpcgpu_compressor_job &job, uint64_t clusters, uint64_t tracks);
    uint64_t outcome_bytes() const
    {
        return sizeof(InputFault) + (row_count_ + 1) * sizeof(uint32_t);
    }
    tpcgpu_status check_and_drop();
    tpcgpu_status start_sorting(const PackedCluster *clusters, uint32_t count);

    const Device &device_;
    Arena &arena_;
    IntakeCall call_ = {};
    uint32_t row_count_ = 0;
    StagedClusters input_;
    RowSorter sorter_;
    ScratchArray<uint8_t> arrays_;
    PinnedArray<InputFault> outcome_; /* the fault, then the starts */
    Workspace workspace_;
};

} // namespace gpu::clusters

#endif
