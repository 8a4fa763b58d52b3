/* Roads come in read-out frames of one collision each. The frames are laid out first, so that
 * threads can then make them in any order. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"
#include "road.h"

NPY_DEFINE_TYPE(NPY_ITS_TRUTH, ItsTruth, NPY_FLOATS("x", 1), NPY_FLOATS("alpha", 1),
                NPY_FLOATS("par", 5), NPY_FLOATS("outer_x", 1), NPY_FLOATS("outer_alpha", 1),
                NPY_FLOATS("outer_par", 5), NPY_FIELD("clean", 'u', 1),
                NPY_FIELD("wrong_layer", 'i', 1), NPY_FIELD("n_hits", 'u', 1),
                NPY_FIELD("layers", 'u', 1));

typedef struct Frame {
    uint64_t first_road, roads;
    double vertex_z;
    uint64_t first_hit[LAYERS], hits[LAYERS];
} Frame;

/* One thread's room for a frame. */
typedef struct Workspace {
    FrameHit *made[LAYERS];
    tpcgpu_its_hit *hits[LAYERS];
    int32_t *roads;
    ItsTruth *truth;
} Workspace;

bool its_simulation_preset(const char *name, ItsSimulation *simulation)
{
    const bool bench = !strcmp(name, "bench");
    if (!bench && strcmp(name, "small") != 0)
        return FAILURE("unknown preset '%s': take small or bench", name);
    *simulation = (ItsSimulation){.seed = 1,
                                  .roads = bench ? 4000000 : 3000,
                                  .frame = bench ? 4000 : 200,
                                  .bz = -5,
                                  .holes = 0.015,
                                  .shorts = 0.1,
                                  .wrong = 0.03,
                                  .material = 1};
    return true;
}

static Frame *draw_frames(const ItsSimulation *set, uint64_t *count)
{
    Frame *frames = NULL;
    *count = 0;
    for (uint64_t first = 0; first < set->roads; first += frames[(*count)++].roads) {
        Rng r = rng_for(set->seed, FOR_FRAME, *count);
        const double u = uniform(&r);
        Frame frame = {.first_road = first, .roads = 1 + (uint64_t)((set->frame - 1) * u * u * u)};
        if (frame.roads > set->roads - first) frame.roads = set->roads - first;
        do frame.vertex_z = 5 * normal(&r);
        while (fabs(frame.vertex_z) > 10);
        frames = must_reallocate(frames, *count + 1, sizeof frame);
        frames[*count] = frame;
    }
    return frames;
}

static void lay_out_hits(const ItsSimulation *set, Frame *frames, uint64_t count)
{
#pragma omp parallel for schedule(dynamic)
    for (uint64_t f = 0; f < count; f++)
        for (uint64_t i = 0; i < frames[f].roads; i++) {
            const unsigned mask = sim_road_layers(set, frames[f].first_road + i);
            for (int l = 0; l < LAYERS; l++) frames[f].hits[l] += mask >> l & 1;
        }
    uint64_t next = 0;
    for (int l = 0; l < LAYERS; l++)
        for (uint64_t f = 0; f < count; next += frames[f++].hits[l]) frames[f].first_hit[l] = next;
}

static Workspace create_workspace(size_t roads)
{
    Workspace space = {.roads = must_allocate(roads * LAYERS, sizeof(int32_t)),
                       .truth = must_allocate(roads, sizeof(ItsTruth))};
    for (int l = 0; l < LAYERS; l++) {
        space.made[l] = must_allocate(roads, sizeof(FrameHit));
        space.hits[l] = must_allocate(roads, sizeof(tpcgpu_its_hit));
    }
    return space;
}

static void destroy_workspace(Workspace *space)
{
    for (int l = 0; l < LAYERS; l++) {
        free(space->made[l]);
        free(space->hits[l]);
    }
    free(space->roads);
    free(space->truth);
}

static int readout_order(const void *pa, const void *pb)
{
    const FrameHit *a = pa, *b = pb;
    if (a->stave != b->stave) return a->stave - b->stave;
    if (a->hit.z != b->hit.z) return a->hit.z < b->hit.z ? -1 : 1;
    return a->road - b->road;
}

static bool make_frame(const ItsSimulation *set, const Barrel *barrel, const Frame *frame,
                       Workspace *space)
{
    size_t filled[LAYERS] = {0};
    for (size_t i = 0; i < frame->roads; i++) {
        FrameHit made[LAYERS];
        if (!sim_make_road(set, barrel, frame->first_road + i, frame->vertex_z, &space->truth[i],
                           made))
            return false;
        for (int l = 0; l < LAYERS; l++) {
            space->roads[i * LAYERS + l] = -1;
            if (!(space->truth[i].layers >> l & 1)) continue;
            made[l].road = (int)i;
            space->made[l][filled[l]++] = made[l];
        }
    }
    for (int l = 0; l < LAYERS; l++) {
        qsort(space->made[l], filled[l], sizeof(FrameHit), readout_order);
        for (size_t j = 0; j < filled[l]; j++) {
            space->hits[l][j] = space->made[l][j].hit;
            space->roads[space->made[l][j].road * LAYERS + l] = (int32_t)(frame->first_hit[l] + j);
        }
    }
    return true;
}

static bool put_frame(const Frame *frame, const Workspace *space, ItsSample *sample)
{
    for (int l = 0; l < LAYERS; l++)
        if (!SINK_PUT(&sample->hits, frame->first_hit[l], space->hits[l], frame->hits[l]))
            return false;
    return SINK_PUT(&sample->roads, frame->first_road * LAYERS, space->roads,
                    frame->roads * LAYERS) &&
           SINK_PUT(&sample->truth, frame->first_road, space->truth, frame->roads);
}

bool simulate_its(const ItsSimulation *simulation, ItsSample *sample)
{
    Barrel barrel;
    sim_place_staves(&barrel, simulation->seed);
    Frame *frames = draw_frames(simulation, &sample->frames);
    lay_out_hits(simulation, frames, sample->frames);

    atomic_bool ok = true;
#pragma omp parallel
    {
        Workspace space = create_workspace((size_t)simulation->frame);
#pragma omp for schedule(dynamic)
        for (uint64_t f = 0; f < sample->frames; f++) {
            if (!ok) continue;
            const bool made = make_frame(simulation, &barrel, &frames[f], &space);
#pragma omp critical(sink)
            if (ok) {
                ok = made ? put_frame(&frames[f], &space, sample)
                          : FAILURE("no particle reaches the outer layers with this pT, field and "
                                    "material");
                if (simulation->progress)
                    simulation->progress("roads",
                                         (double)sample->truth.length / (double)simulation->roads);
            }
        }
        destroy_workspace(&space);
    }
    free(frames);
    return ok;
}
