/* The order of the tracker's steps, and their memory. Each back end gives it an engine. */
#ifndef TPCGPU_COMMON_TRACKER_PLAN_H
#define TPCGPU_COMMON_TRACKER_PLAN_H

#include "common/tpc_fit/candidates.h"
#include "common/tracker/tracking.h"

/* Steps that take a range of items into their lanes, one item, and a team's share of one. */
/* clang-format off */
#define TRACKER_LANE_STEPS(X) X(filter_seeds) X(walk_seeds) X(filter_ends)
#define TRACKER_ITEM_STEPS(X)                                                                  \
    X(describe_row) X(place_stand_in) X(count_heads) X(list_chains) X(choose_seed)             \
    X(plant_seed) X(judge_anew) X(judge_finally) X(open_ports) X(file_port) X(choose_partner)  \
    X(stand_alone) X(cast_roles)
#define TRACKER_TEAM_STEPS(X)                                                                  \
    X(claim_anew) X(claim_clusters) X(keep_piece) X(write_list) X(attach_piece)
#define TRACKER_STEPS(X) TRACKER_LANE_STEPS(X) TRACKER_ITEM_STEPS(X) TRACKER_TEAM_STEPS(X)
/* clang-format on */

#define STEP_NAME(step) STEP_##step,
typedef enum TrackerStep { TRACKER_STEPS(STEP_NAME) } TrackerStep;
#undef STEP_NAME

enum { LANE_STEPS = STEP_describe_row, FIRST_TEAM_STEP = STEP_claim_anew };

/* Work is done in the order of the calls. Only `sum` need wait for it. */
typedef struct TrackerEngine {
    const void *self;
    tpcgpu_context *context;
    tpcgpu_memory memory;
    tpcgpu_status (*run)(const void *self, TrackerStep step, const Tracking *t, uint32_t items);
    tpcgpu_status (*enter_clusters)(const void *self, const Tracking *t);
    tpcgpu_status (*fill)(const void *self, void *to, uint8_t value, uint64_t bytes);
    tpcgpu_status (*upload)(const void *self, void *to, const void *from, uint64_t bytes);
    /* Turns `count` + 1 values into the sums of those before. The last of them is `total`. */
    tpcgpu_status (*sum)(const void *self, uint32_t *values, uint32_t count, uint32_t *total);
} TrackerEngine;

enum { TRACKER_ROUNDS = 3 };

/* All zero at first, and kept between calls. */
typedef struct TrackerPlan {
    Tracking tracking;
    uint32_t kept_count, track_count, hit_count;
    PlainRow planes[TPCGPU_MAX_ROWS];
    Scratch cluster_arrays, chain_arrays, round_arrays[TRACKER_ROUNDS], kept_arrays;
} TrackerPlan;

/* The job with which the compressors' intake sorts the clusters, and makes room for chains. */
SHARED tpcgpu_compressor_job tracker_sorting_job(const tpcgpu_tracker_job *job);
SHARED TpcFitSetup tracker_fit_setup(const tpcgpu_tracker_job *job);

/* From chains to the plan's counts of tracks and hits. `given` is in the engine's memory. */
SHARED tpcgpu_status tracker_find(TrackerPlan *plan, const TrackerEngine *engine,
                                  const TpcFitSetup *setup, const SortedRows *rows,
                                  const PackedCluster *given);

/* Sets the lengths of the job's outputs for what was found. */
SHARED tpcgpu_status tracker_size_outputs(const TrackerPlan *plan, const tpcgpu_tracker_job *job);

/* Writes the candidates for the fit, into arrays of those lengths. */
SHARED tpcgpu_status tracker_list(TrackerPlan *plan, const TrackerEngine *engine,
                                  const TpcCandidates *candidates);

/* After the fit: writes a word for each given cluster. */
SHARED tpcgpu_status tracker_attach(TrackerPlan *plan, const TrackerEngine *engine,
                                    uint32_t *words);

/* The most that a plan holds, in its engine's memory. */
SHARED uint64_t tracker_most_bytes(const tpcgpu_pad_plane *plane, uint64_t clusters);

SHARED void tracker_release(TrackerPlan *plan, tpcgpu_context *context);

#endif
