/* The track model on the CPU: tracks of similar length share a vector. */
#ifndef TPCGPU_CPU_O2_FOLLOW_H
#define TPCGPU_CPU_O2_FOLLOW_H

#include "common/o2/follow.h"
#include "cpu/isa.h"

/* A batch is enough tracks to fill the vectors well, and few enough points to stay in the cache.
 * It takes no further track once it has O2_BATCH_POINTS. */
enum {
    O2_BATCH_TRACKS = 256,
    O2_BATCH_POINTS = 16384,
    O2_BATCH_ROOM = O2_BATCH_POINTS + O2_MAX_TRACK_LENGTH
};

/* Runs o2_follow on a batch, and cuts each span to the length that it reached. */
typedef void O2FollowBatch(const O2Course *course, O2Point *points, O2Span *spans, uint32_t count);

ISA_DECLARE(O2FollowBatch, o2_encode_batch);
ISA_DECLARE(O2FollowBatch, o2_decode_batch);

#endif
