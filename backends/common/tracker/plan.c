#include "common/tracker/plan.h"

#include "common/chains/search.h"
#include "common/tracker/steps.h"

#define RUN(step, items) TRY(engine->run(engine->self, STEP_##step, t, items))
#define FILL(array, value, length) \
    TRY(engine->fill(engine->self, array, value, (uint64_t)(length) * sizeof *(array)))
#define SUM(values, count, total) TRY(engine->sum(engine->self, values, count, total))
#define CARVE(array, length) \
    ((array) = scratch_carve(base, &used, (uint64_t)(length) * sizeof *(array)))

static const uint32_t SHORTEST_STRETCH[TRACKER_ROUNDS] = {48, 16, 6};

/* Points some of the arrays into `base`, for `count` items, and gives their size. */
typedef uint64_t Layout(Tracking *t, uint32_t count, void *base);

static tpcgpu_status provide(const TrackerEngine *engine, Scratch *scratch, Layout *layout,
                             Tracking *t, uint32_t count)
{
    scratch->memory = engine->memory;
    TRY(scratch_reserve(engine->context, scratch, layout(t, count, NULL)));
    layout(t, count, scratch->data);
    return TPCGPU_OK;
}

static uint64_t lay_out_clusters(Tracking *t, uint32_t count, void *base)
{
    uint64_t used = 0;
    CARVE(t->planes, t->sorted.rows);
    CARVE(t->rows, t->sorted.sectors * t->sorted.rows);
    CARVE(t->index.spots, count + SPOTS_SEARCHED);
    CARVE(t->index.buckets, count + 1);
    CARVE(t->origins, count);
    CARVE(t->is_linked, count);
    CARVE(t->bids, count);
    CARVE(t->sums, count / 2 + 2); /* there are no more chains than that, and fewer pieces */
    return used;
}

static uint64_t lay_out_chains(Tracking *t, uint32_t count, void *base)
{
    uint64_t used = 0;
    CARVE(t->chains, count);
    CARVE(t->pieces, min_u64((uint64_t)count * TRACKER_ROUNDS, t->sorted.count / 2));
    return used;
}

static uint64_t lay_out_round(Tracking *t, uint32_t count, void *base)
{
    uint64_t used = 0;
    CARVE(t->walkers, count);
    CARVE(t->piece_clusters, (uint64_t)count * t->sorted.rows);
    CARVE(t->piece_sectors, (uint64_t)count * t->sorted.rows);
    return used;
}

static uint64_t lay_out_kept(Tracking *t, uint32_t count, void *base)
{
    uint64_t used = 0;
    t->cell_mask = low_bits(highest_set_bit(count | 1) + 1);
    CARVE(t->kept, count);
    CARVE(t->walkers, 2 * count);
    CARVE(t->ends, 2 * count);
    CARVE(t->links, 2 * count);
    CARVE(t->ports, (uint64_t)count * 2 * PORT_KINDS);
    CARVE(t->filed_ports, (uint64_t)count * 2 * PORT_KINDS);
    CARVE(t->cell_starts, t->cell_mask + 2);
    CARVE(t->cell_fills, t->cell_mask + 1);
    CARVE(t->roles, count);
    CARVE(t->track_sums, count + 1);
    CARVE(t->hit_sums, count + 1);
    return used;
}

static Wedges wedges_of(uint32_t sectors)
{
    Wedges wedges = {.count = (sectors + 1) / 2};
    wedges.angle = 2 * PI_FLOAT / (float)wedges.count;
    wedges.turn = direction_of(wedges.angle);
    const bool has_neighbours = sectors % 2 == 0 && wedges.count > 4;
    wedges.half_tangent = has_neighbours ? wedges.turn.sine / (1 + wedges.turn.cosine) : INFINITY;
    return wedges;
}

/* With the archive's constants the filter soon forgets, since any particle's cluster saves bits. To
 * stay with one particle it must be nearly as stiff as the gas allows. It scatters by curvature,
 * and the weaker the field, the less that says of the momentum. */
static void choose_noise(Tracking *t, const tpcgpu_tpc_fitter_settings *settings)
{
    const float field2 = squared(settings->bz_kilogauss);
    const float usual_floor_cm = 0.05f; /* the constants allow for clusters' errors up to it */
    ChainNoise noise = CHAIN_NOISE_DEFAULT;
    noise.y.floor += v_max(squared(settings->error_floor_y) - squared(usual_floor_cm), 0);
    noise.z.floor += v_max(squared(settings->error_floor_z) - squared(usual_floor_cm), 0);
    noise.scatter = 0.15f / v_max(field2, 1);
    noise.straggle = 0.3f;
    noise.follow = 1.5f;
    noise.y.inclined = noise.z.inclined = 0.025f;
    noise.y.faint = 0.42f;
    noise.z.faint = 0.32f;
    noise.y.lag_place = noise.z.lag_place = 0.015f;
    noise.y.lag_slope = noise.z.lag_slope = 1e-4f;
    t->noise = noise;
    t->least_scatter = 1e-6f / (1 + field2);
}

static tpcgpu_status index_clusters(TrackerPlan *plan, const TrackerEngine *engine,
                                    const TpcFitSetup *setup)
{
    Tracking *t = &plan->tracking;
    const uint32_t count = t->sorted.count, rows = t->sorted.rows;
    TRY(provide(engine, &plan->cluster_arrays, lay_out_clusters, t, count));
    for (uint32_t row = 0; row < rows; row++) {
        const ChainRow plane = chain_plane(setup->plane, setup->places, row);
        memcpy(&plan->planes[row], &plane, sizeof plane);
        t->cm_per_time = plane.cm_per_time;
    }
    t->inner_cm = setup->places->row_x_cm[0];
    t->outer_cm = setup->places->row_x_cm[rows - 1];
    TRY(engine->upload(engine->self, t->planes, plan->planes, rows * sizeof(PlainRow)));
    FILL(t->origins, 0xFF, count);
    FILL(t->is_linked, 0, count);
    FILL(t->bids, 0, count);
    RUN(place_stand_in, SPOTS_SEARCHED);
    RUN(describe_row, t->sorted.sectors * rows);
    return engine->enter_clusters(engine->self, t);
}

static tpcgpu_status gather_chains(TrackerPlan *plan, const TrackerEngine *engine, uint32_t *chains)
{
    Tracking *t = &plan->tracking;
    const uint32_t groups = (uint32_t)divide_up(t->sorted.count, HEAD_GROUP);
    RUN(count_heads, groups);
    SUM(t->sums, groups, chains);
    TRY(provide(engine, &plan->chain_arrays, lay_out_chains, t, *chains));
    RUN(list_chains, groups);
    return TPCGPU_OK;
}

/* Long chains go first, which spares most of the short ones their turn. */
static tpcgpu_status grow_pieces(TrackerPlan *plan, const TrackerEngine *engine, uint32_t chains)
{
    static const uint32_t SEED_EIGHTHS[TRACKER_ROUNDS] = {6, 3, 6};
    Tracking *t = &plan->tracking;
    for (uint32_t round = 0; round < TRACKER_ROUNDS; round++) {
        uint32_t seeds;
        t->shortest_stretch = SHORTEST_STRETCH[round];
        t->seed_eighths = SEED_EIGHTHS[round];
        RUN(choose_seed, chains);
        SUM(t->sums, chains, &seeds);
        TRY(provide(engine, &plan->round_arrays[round], lay_out_round, t, seeds));
        RUN(plant_seed, chains);
        t->seed_count = seeds;
        RUN(filter_seeds, seeds);
        RUN(walk_seeds, 2 * seeds);
        RUN(claim_anew, seeds);
        RUN(judge_anew, seeds);
        t->first_piece += seeds;
    }
    RUN(claim_clusters, t->first_piece);
    RUN(judge_finally, t->first_piece);
    SUM(t->sums, t->first_piece, &plan->kept_count);
    TRY(provide(engine, &plan->kept_arrays, lay_out_kept, t, plan->kept_count));
    RUN(keep_piece, t->first_piece);
    return TPCGPU_OK;
}

static tpcgpu_status join_pieces(TrackerPlan *plan, const TrackerEngine *engine)
{
    const Tracking *t = &plan->tracking;
    const uint32_t pieces = plan->kept_count, ends = 2 * pieces, cells = t->cell_mask + 1;
    uint32_t ports;
    FILL(t->cell_starts, 0, cells);
    FILL(t->cell_fills, 0, cells);
    RUN(filter_ends, ends);
    RUN(open_ports, ends);
    SUM(t->cell_starts, cells, &ports);
    RUN(file_port, PORT_KINDS * ends);
    RUN(choose_partner, ends);
    RUN(stand_alone, pieces);
    RUN(cast_roles, ends);
    SUM(t->track_sums, pieces, &plan->track_count);
    SUM(t->hit_sums, pieces, &plan->hit_count);
    if (plan->track_count > TPCGPU_ATTACH_OWNER)
        return FAIL(TPCGPU_ERROR_DATA, "there are %u tracks, but a word can name only %d",
                    plan->track_count, TPCGPU_ATTACH_OWNER);
    return TPCGPU_OK;
}

tpcgpu_compressor_job tracker_sorting_job(const tpcgpu_tracker_job *job)
{
    return (tpcgpu_compressor_job){.settings = {.last_time_bin = -1, .find_tracks = 1},
                                   .plane = job->plane,
                                   .places = job->places,
                                   .clusters = job->clusters,
                                   .counts = job->counts};
}

TpcFitSetup tracker_fit_setup(const tpcgpu_tracker_job *job)
{
    return (TpcFitSetup){&job->settings.fit, job->plane, job->places, job->field_map};
}

tpcgpu_status tracker_find(TrackerPlan *plan, const TrackerEngine *engine, const TpcFitSetup *setup,
                           const SortedRows *rows, const PackedCluster *given)
{
    plan->tracking = (Tracking){.sorted = *rows,
                                .given = given,
                                .wedges = wedges_of(rows->sectors),
                                .index.clusters = rows->clusters};
    choose_noise(&plan->tracking, setup->settings);
    uint32_t chains;
    TRY(index_clusters(plan, engine, setup));
    TRY(gather_chains(plan, engine, &chains));
    TRY(grow_pieces(plan, engine, chains));
    return join_pieces(plan, engine);
}

tpcgpu_status tracker_size_outputs(const TrackerPlan *plan, const tpcgpu_tracker_job *job)
{
    tpcgpu_array *const outputs[] = {job->tracks, job->hits, job->extras, job->attachment};
    const uint64_t lengths[] = {plan->track_count, plan->hit_count, plan->track_count,
                                job->clusters->length};
    return resize_outputs(outputs, lengths, 4);
}

tpcgpu_status tracker_list(TrackerPlan *plan, const TrackerEngine *engine,
                           const TpcCandidates *candidates)
{
    Tracking *t = &plan->tracking;
    t->tracks = candidates->tracks;
    t->hits = candidates->hits;
    RUN(write_list, plan->kept_count);
    return TPCGPU_OK;
}

tpcgpu_status tracker_attach(TrackerPlan *plan, const TrackerEngine *engine, uint32_t *words)
{
    Tracking *t = &plan->tracking;
    t->words = words;
    FILL(words, 0, t->sorted.count);
    RUN(attach_piece, plan->kept_count);
    return TPCGPU_OK;
}

/* No cluster is in two chains, which have two or more, nor in two pieces that are kept. */
uint64_t tracker_most_bytes(const tpcgpu_pad_plane *plane, uint64_t clusters)
{
    const uint32_t count = (uint32_t)min_u64(clusters, TPCGPU_MAX_SORTED_CLUSTERS);
    Tracking t = {.sorted = {.count = count, .sectors = plane->sectors, .rows = plane->rows}};
    uint64_t bytes = lay_out_clusters(&t, count, NULL) + lay_out_chains(&t, count / 2, NULL);
    for (uint32_t round = 0; round < TRACKER_ROUNDS; round++)
        bytes += lay_out_round(&t, count / SHORTEST_STRETCH[round], NULL);
    return bytes + lay_out_kept(&t, count / (LEAST_WORTH / WON_WORTH), NULL);
}

void tracker_release(TrackerPlan *plan, tpcgpu_context *context)
{
    scratch_release(context, &plan->cluster_arrays);
    scratch_release(context, &plan->chain_arrays);
    for (uint32_t round = 0; round < TRACKER_ROUNDS; round++)
        scratch_release(context, &plan->round_arrays[round]);
    scratch_release(context, &plan->kept_arrays);
}
