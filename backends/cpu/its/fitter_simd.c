/* Fits roads a batch at a time, one to a lane. */
#include "cpu/its/records.h"
#include "cpu/its/traffic.h"

#define BETWEEN_HITS(road) traffic_advance((road)->errands)
#include "common/its/fit.h"

enum { TRACK_GROUPS = (TRACK_WORDS + GROUP_WORDS - 1) / GROUP_WORDS };

/* A batch's hit records, by slot and lane. */
typedef struct Batch {
    RecordGroup hits[TPCGPU_MAX_ITS_LAYERS];
    vfloat thickness[TPCGPU_MAX_ITS_LAYERS];
    vint count, layers;
    int slots;
} Batch;

/* Gives the position of the first bad index, or NO_BAD_INDEX. */
static uint64_t gather_batch(const RoadRange *range, uint64_t first, uint32_t lanes,
                             Batch *restrict batch)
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

static void stage_tracks(const vfloat words[TRACK_WORDS], float staged[LANES][TRACK_WORDS])
{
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
}

uint64_t ISA_NAME(fit_roads)(const RoadRange *range)
{
    Batch batch = {0};
    float staged[LANES][TRACK_WORDS];
    Traffic traffic = {.range = range};
    uint64_t bad_position = NO_BAD_INDEX;
    for (uint64_t first = range->first; first < range->end; first += LANES) {
        const uint32_t lanes = (uint32_t)min_u64(range->end - first, LANES);
        bad_position = gather_batch(range, first, lanes, &batch);
        if (bad_position != NO_BAD_INDEX) break;
        traffic_queue_hits(&traffic, first + lanes, min_u64(first + lanes + LANES, range->end));

        RoadHit storage[TPCGPU_MAX_ITS_LAYERS];
        Road road = road_of(&batch, storage);
        road.errands = &traffic;
        vfloat words[TRACK_WORDS];
        fit_road(range->fit, &road, words);

        traffic_flush(&traffic);
        stage_tracks(words, staged);
        traffic_queue_tracks(&traffic, first, staged, lanes);
    }
    traffic_finish(&traffic);
    return bad_position;
}
