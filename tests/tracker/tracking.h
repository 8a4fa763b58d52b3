/* The tracker as a single call, and what every result must satisfy. */
#ifndef TPCGPU_TESTS_TRACKER_TRACKING_H
#define TPCGPU_TESTS_TRACKER_TRACKING_H

#include "tracker/frames.h"

/* A tracker, with buffers in one kind of memory. */
typedef struct Tracking {
    tpcgpu_tracker *tracker;
    tpcgpu_clusters input;
    tpcgpu_tracks output;
} Tracking;

Tracking open_tracking(tpcgpu_context *context, tpcgpu_memory memory, tpcgpu_detector *detector);
void close_tracking(Tracking *tracking);

void load_frame(Tracking *tracking, const Frame *frame);
tpcgpu_status run_tracking(Tracking *tracking);

typedef struct Result {
    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits;
    tpcgpu_track_extra *extras;
    uint32_t *attachment;
    uint64_t track_count, hit_count;
} Result;

/* Demands the reference's bytes from the back end under test, that they hang together, and that
 * both compressors take them. */
Result check_frame(const Frame *frame, double bz_kilogauss);
void free_result(Result *result);

/* Of a track that is ok: the hits that the fit did not reject, and those of them from `particle`.
 */
uint32_t good_hits(const Result *result, uint64_t track);
uint32_t hits_from(const Result *result, uint64_t track, const Frame *frame, uint64_t particle);
uint32_t clusters_from(const Frame *frame, uint64_t particle);

void add_helix_tests(Suite *suite);
void add_collision_tests(Suite *suite);
void add_extreme_tests(Suite *suite);
void add_call_tests(Suite *suite);

#endif
