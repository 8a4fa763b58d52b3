/* Fitted tracks, on their way from the kernels to the caller. */
#ifndef TPCGPU_GPU_TPC_FIT_OUTPUTS_H
#define TPCGPU_GPU_TPC_FIT_OUTPUTS_H

#include "common/tpc_fit/candidates.h"
#include "gpu/memory.h"

namespace gpu {

class StagedTracks {
public:
    struct Arrays {
        tpcgpu_array *tracks, *hits;
        tpcgpu_array *extras; /* or NULL */
    };

    /* Sets the outputs' lengths to the candidates' counts, and points the candidates at them. */
    tpcgpu_status prepare(const Device &device, Arrays arrays, TpcCandidates &candidates)
    {
        arrays_ = arrays;
        TRY(tracks_.prepare(device, *arrays.tracks, candidates.track_count));
        TRY(hits_.prepare(device, *arrays.hits, candidates.hit_count));
        if (arrays.extras) TRY(extras_.prepare(device, *arrays.extras, candidates.track_count));
        candidates.tracks = tracks_.data();
        candidates.hits = hits_.data();
        candidates.extras = arrays.extras ? extras_.data() : nullptr;
        return TPCGPU_OK;
    }

    tpcgpu_status reserve(const Device &device, tpcgpu_memory memory, uint64_t tracks,
                          uint64_t hits)
    {
        TRY(tracks_.reserve(device, memory, tracks));
        TRY(hits_.reserve(device, memory, hits));
        return extras_.reserve(device, memory, tracks);
    }

    tpcgpu_status deliver(Stream stream) const
    {
        const uint64_t tracks = arrays_.tracks->length;
        TRY(tracks_.deliver(stream, *arrays_.tracks, 0, tracks));
        TRY(hits_.deliver(stream, *arrays_.hits, 0, arrays_.hits->length));
        return arrays_.extras ? extras_.deliver(stream, *arrays_.extras, 0, tracks) : TPCGPU_OK;
    }

private:
    Arrays arrays_ = {};
    StagedOutput<tpcgpu_track> tracks_;
    StagedOutput<tpcgpu_track_hit> hits_;
    StagedOutput<tpcgpu_track_extra> extras_;
};

} // namespace gpu

#endif
