/* Pass 1 generates collisions, transports their particles and spools the charge clouds ("blobs")
 * that reach the pads. Pass 2 turns one sector's blobs at a time into digits. Charge is summed in
 * integers, so the order in which threads spool it does not matter. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "electronics.h"
#include "ionisation.h"
#include "spool.h"
#include "transport.h"

/* This seed gives the short Pb-Pb windows the average load. */
enum { DEFAULT_SEED = 1467 };

NPY_DEFINE_TYPE(NPY_TPC_PARTICLE, TpcParticle, NPY_FIELD("label", 'u', 8),
                NPY_FIELD("collision_time", 'f', 8), NPY_FLOATS("vertex", 3),
                NPY_FLOATS("momentum", 3), NPY_FLOATS("mass", 1), NPY_FIELD("pdg", 'i', 4),
                NPY_FIELD("n_crossings", 'u', 4), NPY_FIELD("n_rows", 'u', 1),
                NPY_FIELD("source", 'u', 1), NPY_FIELD("charge", 'i', 1),
                NPY_FIELD("primary", 'u', 1));

NPY_DEFINE_TYPE(NPY_TPC_ENTRY, TpcEntry, NPY_FLOATS("alpha", 1), NPY_FLOATS("position", 3),
                NPY_FLOATS("momentum", 3));

bool tpc_simulation_preset(const char *name, TpcSimulation *simulation)
{
    static const struct {
        const char *name;
        CollisionSystem system;
        double rate_khz;
        int time_bins;
    } PRESETS[] = {{"small", COLLIDE_FEW, 200, 640},
                   {"pp", COLLIDE_PP, 500, 1000},
                   {"pbpb", COLLIDE_PBPB, 50, 600},
                   {"bench", COLLIDE_PBPB, 50, 4000}};
    for (size_t i = 0; i < COUNT(PRESETS); i++) {
        if (strcmp(name, PRESETS[i].name) != 0) continue;
        *simulation = (TpcSimulation){.system = PRESETS[i].system,
                                      .rate_khz = PRESETS[i].rate_khz,
                                      .seed = DEFAULT_SEED,
                                      .time_bins = PRESETS[i].time_bins,
                                      .sectors = (UINT64_C(1) << SECTORS) - 1};
        return true;
    }
    return FAILURE("unknown preset '%s': take small, pp, pbpb or bench", name);
}

static void init_tables(void)
{
    sim_init_normal();
    sim_init_geometry();
    sim_init_electronics();
    sim_init_ionisation();
}

static bool simulate_collision(const TpcSimulation *o, const Collision *c, Spool *spools,
                               TpcFrame *frame)
{
    int first[SOURCES + 1] = {0}; /* track ids of each source */
    Random r = stream(o->seed, STREAM_PARTICLE, make_label(c->id, INT32_MAX));
    for (int s = 0; s < SOURCES; s++)
        first[s + 1] = first[s] + (int)(SIM_YIELD[s] * c->dn_deta + uniform(&r));
    TpcParticle *particles = must_allocate((size_t)first[SOURCES], sizeof *particles);
    TpcEntry *entries = must_allocate((size_t)first[SOURCES], sizeof *entries);

    bool ok = true;
#pragma omp parallel if (first[SOURCES] > 500) reduction(&& : ok)
    {
        Blobs blobs = {0};
#pragma omp for schedule(dynamic, 16) nowait
        for (int i = 0; i < first[SOURCES]; i++) {
            Source source = PRIMARY;
            while (i >= first[source + 1]) source++;
            particles[i].label = make_label(c->id, (uint32_t)i);
            if (ok) sim_follow_particle(o, c, source, &particles[i], &entries[i], &blobs);
            if (blobs.size > 20000) ok = sim_spool_blobs(spools, &blobs);
        }
        ok = ok && sim_spool_blobs(spools, &blobs);
        free(blobs.at);
    }
    ok = ok && SINK_APPEND(&frame->particles, particles, (size_t)first[SOURCES]) &&
         (!o->entries || SINK_APPEND(&frame->entries, entries, (size_t)first[SOURCES]));
    frame->collisions++;
    free(particles);
    free(entries);
    return ok;
}

static bool append_slab(Slab *slab, TpcFrame *frame)
{
    if (frame->labels.length + slab->labels.size > UINT32_MAX)
        return FAILURE("the frame has more than 2^32 labels");
    for (size_t i = 0; i < slab->label_ends.size; i++)
        slab->label_ends.at[i] += (uint32_t)frame->labels.length;
    frame->checksum += slab->checksum;
    return SINK_APPEND(&frame->digits, slab->digits.at, slab->digits.size) &&
           SINK_APPEND(&frame->label_offsets, slab->label_ends.at, slab->label_ends.size) &&
           SINK_APPEND(&frame->labels, slab->labels.at, slab->labels.size);
}

static bool digitise_sector(const TpcSimulation *o, int sector, Spool *spool, TpcFrame *frame)
{
    const int slabs = (o->time_bins + SLAB_BINS - 1) / SLAB_BINS;
    size_t *start = must_allocate((size_t)slabs * ROWS + 1, sizeof *start);
    Blob *blobs = sim_load_blobs(spool, slabs, start);
    file_close(&spool->file);

    bool ok = blobs;
    if (ok) {
#pragma omp parallel
        {
            Slab slab = sim_create_slab(o->labels);
#pragma omp for ordered schedule(dynamic)
            for (int s = 0; s < slabs; s++) {
                const size_t *group = start + (size_t)s * ROWS;
                sim_digitise_slab(&slab, o, sector, s * SLAB_BINS, blobs + group[0],
                                  group[ROWS] - group[0]);
#pragma omp ordered
                ok = ok && append_slab(&slab, frame);
            }
            sim_destroy_slab(&slab);
        }
    }
    free(blobs);
    free(start);
    return ok;
}

static bool run_passes(const TpcSimulation *o, Spool *spools, TpcFrame *frame)
{
    const char *scratch = o->scratch_path ? o->scratch_path : "/tmp/spool";
    for (int s = 0; s < SECTORS; s++)
        if (o->sectors >> s & 1 && !file_create_unnamed(&spools[s].file, scratch)) return false;

    Collision collision = {0};
    for (uint32_t id = 0; sim_next_collision(o, id, &collision); id++) {
        if (o->progress) o->progress("transport", clamp(collision.time / o->time_bins, 0, 1));
        if (!simulate_collision(o, &collision, spools, frame)) return false;
    }

    const uint32_t first_offset = 0;
    if (o->labels && !SINK_APPEND(&frame->label_offsets, &first_offset, 1)) return false;
    for (int s = 0; s < SECTORS; s++) {
        if (o->progress) o->progress("read-out", (double)s / SECTORS);
        if (o->sectors >> s & 1 && !digitise_sector(o, s, &spools[s], frame)) return false;
    }
    return true;
}

bool simulate_tpc(const TpcSimulation *simulation, TpcFrame *frame)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_tables);
    Spool spools[SECTORS] = {0};
    const bool ok = run_passes(simulation, spools, frame);
    for (int s = 0; s < SECTORS; s++) file_close(&spools[s].file);
    return ok;
}
