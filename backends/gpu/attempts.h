/* For processors that guess how much room a call needs, and run it again if that was too little. */
#ifndef TPCGPU_GPU_ATTEMPTS_H
#define TPCGPU_GPU_ATTEMPTS_H

#include "gpu/device.h"

namespace gpu {

/* Of a call's time. The rest is for the delivery of its outputs. */
constexpr double attempts_share = 0.8;

inline tpcgpu_status progress_within_attempt(const Device &device, uint64_t done, uint64_t all)
{
    return progress(device, attempts_share * double(done) / double(all));
}

inline tpcgpu_status progress_after_attempt(const Device &device, bool must_repeat)
{
    return progress_within_attempt(device, must_repeat ? 1 : 2, 2);
}

/* Sets an output's capacity, and leaves it empty. */
inline tpcgpu_status reserve_output(tpcgpu_array *output, uint64_t capacity)
{
    TRY(services->resize(output, capacity));
    return services->resize(output, 0);
}

/* A failure may have cut an upload short, or have come from a wish for too much room. */
template <class State>
tpcgpu_status forget_after_failure(State &state, tpcgpu_status status)
{
    if (status != TPCGPU_OK && status != TPCGPU_ERROR_CAPACITY) state.forget();
    return status;
}

} // namespace gpu

#endif
