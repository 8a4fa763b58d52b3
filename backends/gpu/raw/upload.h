/* The way of a frame's pages to the device, in batches that can be decoded as they arrive.
 *
 * The host does not read every page, which would take a third as long as the upload. It finds the
 * sectors' ends by bisection, and the kernels report a page that turns up in the wrong batch.
 */
#ifndef TPCGPU_GPU_RAW_UPLOAD_H
#define TPCGPU_GPU_RAW_UPLOAD_H

#include "gpu/raw/batch.h"

namespace gpu::raw {

struct BatchPlan {
    Range runs, ordinals, sectors;
};

bool is_all_on_host(const tpcgpu_raw_input &raw);

/* Queues a kernel that copies the pinned ones among a batch's runs. */
tpcgpu_status fetch_pinned(Stream stream, const Run *runs, const BatchPlan &plan);

class PageUpload {
public:
    tpcgpu_status reserve_most(const Device &device, const tpcgpu_call_size &size);

    /* `in_batches` reads pages in host memory, so the stream must have delivered them. */
    tpcgpu_status plan(const Device &device, const tpcgpu_raw_input &raw, uint32_t sectors,
                       bool in_batches);

    /* Queues a batch's pages in the upload stream, unless they are there already. Batches come in
     * order. */
    tpcgpu_status send(const Device &device, uint32_t batch);

    /* Once all have been sent, and the stream is idle: makes one batch of them. */
    tpcgpu_status join_batches(const Device &device);

    uint32_t batch_count() const { return batch_count_; }
    const BatchPlan &batch(uint32_t index) const { return batches_[index]; }
    const Run *runs() const { return device_runs_.data(); }

private:
    /* Where a run comes from. */
    struct Source {
        const tpcgpu_page *pages;
        const tpcgpu_array *array;
        uint32_t first_index, count, sector;
        uint32_t run = 0, batch = 0;

        bool is_on_host() const { return array->memory != TPCGPU_MEMORY_DEVICE; }
    };

    tpcgpu_status reserve_runs(const Device &device, uint64_t runs);
    void take_arrays(const tpcgpu_raw_input &raw);
    bool cut_by_sector(const tpcgpu_raw_input &raw, uint64_t most_runs);
    tpcgpu_status place_runs(const Device &device);
    void group_into_batches();
    tpcgpu_status link_runs(const Device &device);

    uint32_t sectors_ = 0, run_count_ = 0, batch_count_ = 0, sent_runs_ = 0;
    BatchPlan batches_[TPCGPU_MAX_SECTORS] = {};
    ScratchArray<Source, TPCGPU_MEMORY_HOST> sources_; /* in the list's order */
    ScratchArray<uint32_t, TPCGPU_MEMORY_HOST> run_sources_;
    PinnedArray<Run> host_runs_;
    ScratchArray<Run> device_runs_;
    ScratchArray<tpcgpu_page> staging_;
};

} // namespace gpu::raw

#endif
