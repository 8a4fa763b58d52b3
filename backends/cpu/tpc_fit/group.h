/* The fit of as many tracks as a vector has lanes. */
#ifndef TPCGPU_CPU_TPC_FIT_GROUP_H
#define TPCGPU_CPU_TPC_FIT_GROUP_H

#include "common/tpc_fit/model.h"
#include "cpu/isa.h"

/* What a thread needs for the widest vectors and the longest lists. */
enum { WIDEST_GROUP = 16, GROUP_SCRATCH_BYTES = 48 * WIDEST_GROUP * MAX_FITTED_HITS };

/* `order` has the indices of `count` tracks, from the longest list down. */
typedef void FitGroups(const TpcModel *model, const TpcCandidates *candidates,
                       const uint32_t *order, uint32_t count, void *scratch);
ISA_DECLARE(FitGroups, tpc_fit_groups);

#endif
