/* The slow path: digits that the fast one refused are either faulty, or merely out of order. */
#ifndef TPCGPU_GPU_CLUSTERIZER_SORT_H
#define TPCGPU_GPU_CLUSTERIZER_SORT_H

#include "gpu/clusterizer/pass.h"

namespace gpu::finder {

class DigitSorter {
public:
    tpcgpu_status reserve_most(const Device &device, const tpcgpu_call_size &size,
                               Workspace &workspace);

    /* Names the job's first fault, or sorts a copy of its digits. Waits for the device. */
    tpcgpu_status sort(const Device &device, const tpcgpu_clusterizer_job &job, const Pass &pass,
                       Workspace &workspace);
    const tpcgpu_digit *sorted() const { return sorted_.data(); }
    const uint64_t *order() const { return order_; } /* each sorted digit's index in the job */

private:
    tpcgpu_status reserve_copies(const Device &device, uint64_t count);

    StagedInput<tpcgpu_digit> input_;
    ScratchArray<uint64_t> keys_and_indices_, fault_;
    ScratchArray<tpcgpu_digit> sorted_;
    const uint64_t *order_ = nullptr;
};

} // namespace gpu::finder

#endif
