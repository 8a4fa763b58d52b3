/* Fits roads a batch at a time, one to a lane. */
#include "common/its/fit.h"
#include "cpu/its/fitter.h"
#include "cpu/its/records.h"

enum { TRACK_GROUPS = (TRACK_WORDS + GROUP_WORDS - 1) / GROUP_WORDS };

/* A batch's hit records, by slot and lane. */
typedef struct Batch {
    RecordGroup hits[TPCGPU_MAX_ITS_LAYERS];
    vfloat thickness[TPCGPU_MAX_ITS_LAYERS];
    vint count, layers;
    int slots;
} Batch;

/* Hits lie scattered, so those of the next batch are asked for before this one is fitted. */
static void prefetch_hits(const RoadRange *range, uint64_t first, uint64_t end)
{
    const uint32_t layers = range->fit->layers, hit_count = range->fit->hit_count;
    for (uint64_t position = first * layers; position < end * layers; position++) {
        const uint32_t index = (uint32_t)range->roads[position];
        if (index >= hit_count) continue;
        __builtin_prefetch(&range->hits[index].alpha, 0, 2);
        __builtin_prefetch(&range->hits[index].layer, 0, 2); /* a hit may straddle two lines */
    }
}

/* Gives the position of the first bad index, or NO_BAD_INDEX. */
static __attribute__((noinline)) uint64_t gather_batch(const RoadRange *range, uint64_t first,
                                                       uint32_t lanes, Batch *restrict batch)
{
    const ItsFit *fit = range->fit;
    const tpcgpu_its_hit *hits = range->hits;
    const uint32_t layers = fit->layers, hit_count = fit->hit_count;
    batch->count = batch->layers = v_int(0);
    batch->slots = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        const uint64_t position = (first + lane) * layers;
        const int32_t *indices = range->roads + position;
        int slot = 0, present = (1 << layers) - 1;
        for (uint32_t layer = 0; layer < layers; layer++) {
            const int32_t index = indices[layer];
            if ((uint32_t)index >= hit_count) {
                if (index != HOLE) return position + layer;
                present ^= 1 << layer;
                continue;
            }
            memcpy(batch->hits[slot].records[lane], &hits[index], sizeof *hits);
            batch->thickness[slot++][lane] = fit->thickness[layer];
        }
        batch->count[lane] = slot;
        batch->layers[lane] = present;
        if (slot > batch->slots) batch->slots = slot;
    }
    return NO_BAD_INDEX;
}

static Road road_of(const Batch *batch, RoadHit *storage)
{
    Road road = road_begin(storage);
    road.count = batch->count;
    road.layers = batch->layers;
    for (int slot = 0; slot < batch->slots; slot++) {
        RecordGroup hits = batch->hits[slot];
        records_to_vectors(&hits);
        road_append(&road, hits.vectors, batch->thickness[slot]);
    }
    return road;
}

static void write_tracks(const vfloat words[TRACK_WORDS], tpcgpu_its_track *tracks, uint32_t lanes,
                         bool bypass_cache)
{
    float staged[LANES][TRACK_WORDS];
    UNROLL
    for (int i = 0; i < TRACK_GROUPS; i++) {
        /* The last group overlaps the one before it. */
        const uint32_t first = min_u32(i * GROUP_WORDS, TRACK_WORDS - GROUP_WORDS);
        RecordGroup group;
        UNROLL
        for (int word = 0; word < GROUP_WORDS; word++) group.vectors[word] = words[first + word];
        vectors_to_records(&group);
        UNROLL
        for (int lane = 0; lane < LANES; lane++)
            memcpy(&staged[lane][first], group.records[lane], sizeof group.records[lane]);
    }
    if (bypass_cache && lanes == LANES && (uintptr_t)tracks % 16 == 0)
        stream_out(tracks, staged, sizeof staged);
    else memcpy(tracks, staged, lanes * sizeof *tracks);
}

uint64_t ISA_NAME(fit_roads)(const RoadRange *range)
{
    Batch batch = {0};
    uint64_t bad_position = NO_BAD_INDEX;
    for (uint64_t first = range->first; first < range->end; first += LANES) {
        const uint32_t lanes = (uint32_t)min_u64(range->end - first, LANES);
        bad_position = gather_batch(range, first, lanes, &batch);
        if (bad_position != NO_BAD_INDEX) break;
        prefetch_hits(range, first + lanes, min_u64(first + lanes + LANES, range->end));

        RoadHit storage[TPCGPU_MAX_ITS_LAYERS];
        Road road = road_of(&batch, storage);
        vfloat words[TRACK_WORDS];
        fit_road(range->fit, &road, words);
        write_tracks(words, range->tracks + first, lanes, range->bypass_cache);
    }
    finish_streaming();
    return bad_position;
}
