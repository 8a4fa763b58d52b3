/* The fit's one kernel, with a road to a thread.
 *
 * Each wave has its own stretch of shared memory, so no wave waits for another. While it fits, a
 * thread keeps its road's hits there, at an odd stride that spreads the threads over the banks.
 * Then the wave lays its tracks out there as they will stand in memory, and copies them in one run.
 */
#ifndef TPCGPU_GPU_ITS_KERNEL_H
#define TPCGPU_GPU_ITS_KERNEL_H

#include "common/its/fit.h"
#include "gpu/wave.h"

namespace gpu::its {

constexpr uint32_t fit_threads = 64, fit_blocks = 10;

struct FitArguments {
    ItsFit fit;
    const tpcgpu_its_hit *hits;
    const int32_t *roads;
    tpcgpu_its_track *tracks;
    uint64_t first, end; /* the roads of this launch; `first` is a multiple of the block's size */
    uint64_t *bad_position;
};

/* A thread's share of shared memory. */
MATHS uint32_t thread_words(uint32_t layers)
{
    return max_u32(layers * sizeof(RoadHit) / 4, TRACK_WORDS) | 1;
}

struct alignas(16) HitRecord {
    float words[HIT_WORDS];
};

/* A hit fills one 32-byte sector, so gathering whole ones wastes no traffic. */
template <bool ALIGNED>
GPU_DEVICE HitRecord load_hit(const tpcgpu_its_hit *hit)
{
    if (ALIGNED) return *reinterpret_cast<const HitRecord *>(hit);
    return {{hit->alpha, hit->x, hit->y, hit->z, hit->cov[0], hit->cov[1], hit->cov[2], 0}};
}

/* Takes the layers a group at a time, so that all loads of a group are in flight together. */
template <bool ALIGNED>
GPU_DEVICE Road gather_road(const FitArguments &a, uint64_t road_index, RoadHit *storage)
{
    constexpr uint32_t group = 8;
    const uint64_t position = road_index * a.fit.layers;
    const uint32_t layers = road_index < a.end ? a.fit.layers : 0;
    Road road = road_begin(storage);
    uint32_t bad_layers = 0;
    for (uint32_t first = 0; first < layers; first += group) {
        int32_t indices[group];
        UNROLL
        for (uint32_t i = 0; i < group; i++)
            indices[i] = first + i < layers ? a.roads[position + first + i] : HOLE;
        HitRecord records[group];
        UNROLL
        for (uint32_t i = 0; i < group; i++)
            if (uint32_t(indices[i]) < a.fit.hit_count)
                records[i] = load_hit<ALIGNED>(a.hits + indices[i]);
        UNROLL
        for (uint32_t i = 0; i < group; i++) {
            if (uint32_t(indices[i]) < a.fit.hit_count) {
                road_append(&road, records[i].words, a.fit.thickness[first + i]);
                road.layers |= 1 << (first + i);
            } else if (indices[i] != HOLE) {
                bad_layers |= 1 << (first + i);
            }
        }
    }
    road.count = road.slots;
    if (bad_layers) atomic_min(a.bad_position, position + lowest_bit(bad_layers));
    return road;
}

GPU_DEVICE void stage_track(uint32_t *wave_words, const float record[TRACK_WORDS])
{
    Words2 *pairs = reinterpret_cast<Words2 *>(wave_words + lane_index() * TRACK_WORDS);
    UNROLL
    for (uint32_t i = 0; i < TRACK_WORDS / 2; i++)
        pairs[i] = {{uint32_t(v_bits(record[2 * i])), uint32_t(v_bits(record[2 * i + 1]))}};
}

template <bool ALIGNED>
GPU_DEVICE void write_tracks(tpcgpu_its_track *tracks, const uint32_t *wave_words, uint32_t count)
{
    if (ALIGNED && count == wave_size) {
        constexpr uint32_t quads = wave_size * TRACK_WORDS / 4;
        UNROLL
        for (uint32_t first = 0; first < quads; first += wave_size) {
            const uint32_t i = first + lane_index();
            if (i < quads)
                reinterpret_cast<Words4 *>(tracks)[i] =
                    reinterpret_cast<const Words4 *>(wave_words)[i];
        }
        return;
    }
    ROLLED
    for (uint32_t i = lane_index(); i < count * TRACK_WORDS; i += wave_size)
        reinterpret_cast<uint32_t *>(tracks)[i] = wave_words[i];
}

/* ALIGNED says that the hits and the tracks both start on a multiple of 16 bytes. */
template <bool ALIGNED>
GPU_KERNEL(fit_threads, fit_blocks)
void fit_roads(const FitArguments a)
{
    const uint64_t road_index = a.first + global_index(), wave_first = road_index - lane_index();
    if (wave_first >= a.end) return;
    const uint32_t stride = thread_words(a.fit.layers);
    uint32_t *wave_words = &shared<uint32_t>() + wave_index() * wave_size * stride;

    RoadHit *storage = reinterpret_cast<RoadHit *>(wave_words + lane_index() * stride);
    Road road = gather_road<ALIGNED>(a, road_index, storage);
    float record[TRACK_WORDS];
    fit_road(&a.fit, &road, record);

    wave_barrier();
    stage_track(wave_words, record);
    wave_barrier();
    write_tracks<ALIGNED>(a.tracks + wave_first, wave_words,
                          uint32_t(min_u64(a.end - wave_first, wave_size)));
}

} // namespace gpu::its

#endif
