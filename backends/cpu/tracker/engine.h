/* The tracker's steps on the CPU: a task for each few items. */
#ifndef TPCGPU_CPU_TRACKER_ENGINE_H
#define TPCGPU_CPU_TRACKER_ENGINE_H

#include "common/tracker/plan.h"
#include "cpu/device.h"

TrackerEngine tracker_engine(const tpcgpu_device *device);

/* Runs a step for the items [first, end). */
typedef void StepLoop(const Tracking *t, uint32_t first, uint32_t end);

typedef struct LaneLoops {
    StepLoop *of_step[LANE_STEPS];
} LaneLoops;

ISA_DECLARE(const LaneLoops, LANE_LOOPS);

#endif
