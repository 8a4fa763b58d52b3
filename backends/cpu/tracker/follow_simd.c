#include "common/tracker/follow.h"
#include "cpu/tracker/engine.h"

#define DEFINE_LOOP(step)                                                    \
    static void step##_loop(const Tracking *t, uint32_t first, uint32_t end) \
    {                                                                        \
        step(t, first, end);                                                 \
    }
TRACKER_LANE_STEPS(DEFINE_LOOP)

#define NAME_LOOP(step) step##_loop,
const LaneLoops ISA_NAME(LANE_LOOPS) = {{TRACKER_LANE_STEPS(NAME_LOOP)}};
