/* Binary searches, by one thread. */
#ifndef TPCGPU_GPU_CLUSTERIZER_LABELS_SEARCH_H
#define TPCGPU_GPU_CLUSTERIZER_LABELS_SEARCH_H

#include "gpu/wave.h"

namespace gpu::labels {

/* Which of `count` lists holds an item, given where each starts. */
template <class Index, class Start>
GPU_DEVICE Index list_holding(const Start *starts, Index count, Start item)
{
    return first_not(Index(1), count, [=](Index i) { return starts[i] <= item; }) - 1;
}

/* A digit's sector, row and pad, in one load. */
struct Place {
    uint32_t bits;

    GPU_DEVICE static Place of(const tpcgpu_digit &digit)
    {
        Place place;
        memcpy(&place.bits, __builtin_assume_aligned(&digit.sector, sizeof place), sizeof place);
        return place;
    }
    GPU_DEVICE uint32_t sector() const { return bits & 0xFF; }
    GPU_DEVICE uint32_t row() const { return bits >> 8 & 0xFF; }
    GPU_DEVICE uint32_t pad() const { return bits >> 16; }
};

/* Ascends as the digits do, and has room for a time or a row beyond the last. */
GPU_DEVICE uint64_t search_key(uint32_t sector, uint32_t time, uint32_t row, uint32_t pad)
{
    return uint64_t(sector << 24 | time) << 32 | row << 16 | pad;
}

GPU_DEVICE uint64_t first_digit_from(const tpcgpu_digit *digits, uint64_t low, uint64_t high,
                                     uint64_t key)
{
    return first_not(low, high, [=](uint64_t i) {
        const Place place = Place::of(digits[i]);
        return search_key(place.sector(), digits[i].time, place.row(), place.pad()) < key;
    });
}

} // namespace gpu::labels

#endif
