/* Feeds a frame with the caller's digits, or with a sorted copy of them. */
#ifndef TPCGPU_GPU_CLUSTERIZER_DIGIT_SOURCE_H
#define TPCGPU_GPU_CLUSTERIZER_DIGIT_SOURCE_H

#include "gpu/clusterizer/frame.h"
#include "gpu/clusterizer/sort.h"

namespace gpu::finder {

class DigitSource {
public:
    DigitSource(const Device &device, Frame &frame) : device_(device), frame_(frame) {}

    static bool is_read_by_host(const tpcgpu_clusterizer_job &job)
    {
        return job.digits->memory != TPCGPU_MEMORY_DEVICE;
    }

    tpcgpu_status reserve_most(const tpcgpu_call_size &size);

    tpcgpu_status begin(const tpcgpu_clusterizer_job &job);
    tpcgpu_status queue_pieces();
    /* Names a fault, or says whether the input needs another attempt. */
    tpcgpu_status judge(const tpcgpu_clusterizer_job &job, bool &must_repeat);

private:
    const tpcgpu_digit *digits() const { return static_cast<const tpcgpu_digit *>(digits_.data); }
    tpcgpu_status queue_device_pieces();
    tpcgpu_status queue_host_pieces();

    const Device &device_;
    Frame &frame_;
    tpcgpu_array digits_ = {};
    DigitSorter sorter_;
    ScratchArray<tpcgpu_digit> staging_;
};

} // namespace gpu::finder

#endif
