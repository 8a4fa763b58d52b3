/* The steps, for each back end to make its loops or kernels of. */
#ifndef TPCGPU_COMMON_TRACKER_STEPS_H
#define TPCGPU_COMMON_TRACKER_STEPS_H

#include "common/tracker/attach.h"
#include "common/tracker/claims.h"
#include "common/tracker/seeds.h"

#endif
