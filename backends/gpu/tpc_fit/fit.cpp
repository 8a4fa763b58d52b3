/* A wave turns each list into points, a thread fits it, and a wave passes on the verdicts. */
#include "gpu/tpc_fit/fit.h"

#include "common/tpc_fit/dedx.h"
#include "common/tpc_fit/fit.h"
#include "gpu/clusters/kernels.h"

namespace gpu {
namespace tpc_fit {
namespace {

using clusters::block_threads;
using clusters::first_wave_item;
using clusters::wave_stride;

constexpr uint32_t fit_threads = 64;
constexpr int length_bits = 11;
static_assert(MAX_FITTED_HITS < 1 << length_bits);

struct Call {
    TpcModel model;
    TpcCandidates candidates;
    Point *points; /* in a list's place among the hits, but in the order of flight */
    Note *notes;   /* likewise */
    SortBuffers<uint64_t> shortness, order;
    uint8_t *first_legs;
};

GPU_DEVICE HitWords read_hit(const TpcCandidates &candidates, uint32_t index)
{
    const auto *words = reinterpret_cast<const uint32_t *>(candidates.hits + index);
    const PackedCluster cluster = candidates.clusters[words[0]];
    return {vint(words[1]), vint(cluster.time_flags), vint(cluster.pad_widths),
            vint(cluster.charges)};
}

GPU_DEVICE int32_t first_time(const TpcCandidates &candidates, const tpcgpu_track &track)
{
    return read_hit(candidates, hit_in_flight(&track, 0)).time_flags & 0xFFFFFF;
}

GPU_KERNEL(block_threads, 6) void points_kernel(const Call call)
{
    const TpcCandidates &candidates = call.candidates;
    for (uint32_t i = first_wave_item(); i < candidates.track_count; i += wave_stride()) {
        const tpcgpu_track &track = candidates.tracks[i];
        const uint32_t length = fitted_length(&track);
        if (lane_index() == 0) {
            call.shortness.current[i] = MAX_FITTED_HITS - length;
            call.order.current[i] = i;
        }
        if (!length) continue;
        const int32_t start = first_time(candidates, track);
        for (uint32_t k = lane_index(); k < length; k += wave_size) {
            const HitWords words = read_hit(candidates, hit_in_flight(&track, k));
            call.points[track.first_hit + k] = point_of(&call.model, &words, start);
        }
    }
}

/* The longest tracks start first, and a wave's are of one length. More blocks would spill. */
GPU_KERNEL(fit_threads, 6) void fit_kernel(const Call call)
{
    const TpcCandidates &candidates = call.candidates;
    if (global_index() >= candidates.track_count) return;
    const auto index = uint32_t(call.order.current[global_index()]);
    const tpcgpu_track &track = candidates.tracks[index];
    if (!track.n_hits) return clear_track(&candidates, index);
    const Fitted fitted =
        fit_points(&call.model, call.points + track.first_hit, call.notes + track.first_hit,
                   vint(fitted_length(&track)), first_time(candidates, track));
    write_track(&candidates, index, &fitted, 0);
    call.first_legs[index] = uint8_t(leg_of(fitted.inner_place));
}

struct WaveKeys {
    DedxKeys of_wave[block_threads / min_wave_size];
};

GPU_DEVICE void measure_dedx(const Call &call, uint32_t index)
{
    const tpcgpu_track &track = call.candidates.tracks[index];
    const uint32_t length = min_u32(track.n_hits, DEDX_HITS);
    DedxKeys &keys = shared<WaveKeys>().of_wave[wave_index()];
    DedxTally tally = 0;
    wave_barrier();
    for (uint32_t k = lane_index(); k < length; k += wave_size)
        tally += make_dedx_keys(call.model.tables, call.points + track.first_hit,
                                call.notes + track.first_hit, 0, call.first_legs[index], k, &keys);
    wave_barrier();
    tally = wave_sum(tally);
    for (int charge = 0; charge < DEDX_CHARGES; charge++) {
        vint sums[DEDX_MEANS] = {};
        for (uint32_t k = lane_index(); k < length; k += wave_size)
            add_kept_values(sums, keys.of[charge][k], keys.of[charge], length, tally);
        int32_t own = 0;
        UNROLL
        for (uint32_t mean = 0; mean < DEDX_MEANS; mean++) {
            const auto sum = int32_t(wave_sum(uint32_t(sums[mean])));
            if (lane_index() == mean) own = sum;
        }
        if (lane_index() < DEDX_MEANS)
            write_dedx(&call.candidates.extras[index], charge, int(lane_index()), own, tally);
    }
}

GPU_KERNEL(block_threads, 6) void verdicts_kernel(const Call call)
{
    const TpcCandidates &candidates = call.candidates;
    for (uint32_t i = first_wave_item(); i < candidates.track_count; i += wave_stride()) {
        const tpcgpu_track track = candidates.tracks[i];
        for (uint32_t k = lane_index(); k < track.n_hits; k += wave_size) {
            uint8_t &state = candidates.hits[hit_in_flight(&track, k)].state;
            state = judged_state(&track, call.notes + track.first_hit, 0, k, state);
        }
        if (track.ok && candidates.extras) measure_dedx(call, i);
    }
}

void lay_out(Call &call, TpcTables *&tables, uint64_t tracks, uint64_t hits, Carver &carver)
{
    carver.take(tables, 1);
    carver.take(call.points, hits);
    carver.take(call.notes, hits);
    carver.take(call.shortness.current, tracks);
    carver.take(call.shortness.spare, tracks);
    carver.take(call.order.current, tracks);
    carver.take(call.order.spare, tracks);
    carver.take(call.first_legs, tracks);
}

} // namespace
} // namespace tpc_fit

tpcgpu_status TpcFit::reserve_most(const Device &device, Arena &arena, uint64_t tracks,
                                   uint64_t hits)
{
    using namespace tpc_fit;
    Call call = {};
    TpcTables *tables = nullptr;
    TRY(tables_.reserve(device, 1));
    TRY(workspace_.reserve(device, most_sort_bytes(tracks)));
    return carve(device, arena,
                 [&](Carver &carver) { lay_out(call, tables, tracks, hits, carver); });
}

tpcgpu_status TpcFit::run(const Device &device, Arena &arena, const TpcFitSetup &setup,
                          const TpcCandidates &candidates)
{
    using namespace tpc_fit;
    const uint32_t tracks = candidates.track_count;
    if (!tracks) return TPCGPU_OK;
    if (!tables_.data()) {
        TRY(tables_.reserve(device, 1));
        tpc_fill_tables(&setup, tables_.data());
    }
    Call call = {};
    call.candidates = candidates;
    TpcTables *tables = nullptr;
    TRY(carve(device, arena, [&](Carver &carver) {
        lay_out(call, tables, tracks, candidates.hit_count, carver);
    }));
    call.model = tpc_model_of(&setup, tables);

    TRY(copy(device.stream, tables, tables_.data(), sizeof *tables));
    TRY(launch<points_kernel>(device.stream, clusters::wave_grid(device, tracks), call));
    TRY(sort_pairs(device, workspace_, call.shortness, call.order, tracks, length_bits));
    TRY(launch<fit_kernel>(device.stream, {divide_up(tracks, fit_threads), fit_threads}, call));
    return launch<verdicts_kernel>(device.stream,
                                   clusters::wave_grid(device, tracks, sizeof(WaveKeys)), call);
}

} // namespace gpu
