/* Feeds a frame with the digits of raw pages, which it decodes a few sectors at a time. */
#ifndef TPCGPU_GPU_CLUSTERIZER_PAGE_SOURCE_H
#define TPCGPU_GPU_CLUSTERIZER_PAGE_SOURCE_H

#include "gpu/clusterizer/frame.h"
#include "gpu/raw/reader.h"

namespace gpu::finder {

class PageSource {
public:
    PageSource(const Device &device, Frame &frame) : device_(device), frame_(frame), reader_(device)
    {
    }

    static bool is_read_by_host(const tpcgpu_clusterizer_job &job)
    {
        return raw::is_all_on_host(*job.raw);
    }

    tpcgpu_status reserve_most(const tpcgpu_bound_request &request);

    tpcgpu_status begin(const tpcgpu_clusterizer_job &job);
    tpcgpu_status queue_pieces();
    /* Names a fault, or says whether the input needs another attempt. */
    tpcgpu_status judge(bool &must_repeat);
    void publish() const { reader_.publish(); }
    void forget();

private:
    tpcgpu_status make_room();
    tpcgpu_status queue_batch(uint32_t batch);

    const Device &device_;
    Frame &frame_;
    raw::PageReader reader_;
    bool copies_block_ = false;
    uint64_t room_ = 0;
    uint64_t wanted_ = 0; /* by the latest frame that had too little */
    ScratchArray<tpcgpu_digit> digits_;
};

} // namespace gpu::finder

#endif
