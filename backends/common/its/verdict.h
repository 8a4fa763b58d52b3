/* Each lane's first failure. A lane that has failed may go on computing, but nothing of
 * it counts. */
#ifndef TPCGPU_COMMON_ITS_VERDICT_H
#define TPCGPU_COMMON_ITS_VERDICT_H

#include <tpcgpu/records.h>

#include "common/lanes.h"

enum { BEFORE_PASSES, SEED_PASS, OUTWARD_PASS, INWARD_PASS };
enum { NO_SLOTS = 0 };

typedef struct Verdict {
    vint status_and_pass; /* as in the record */
    vint slots;           /* as bits; it failed at the lowest */
} Verdict;

MATHS vmask is_alive(const Verdict *verdict) { return verdict->status_and_pass == 0; }

MATHS void fail_if(Verdict *verdict, vmask condition, int status, int pass, vint slots)
{
    const vmask fails = is_alive(verdict) & condition;
    verdict->status_and_pass =
        v_select_int(fails, v_int(status | pass << 8), verdict->status_and_pass);
    verdict->slots = v_select_int(fails, slots, verdict->slots);
}

/* A comparison with NaN does not hold. */
MATHS void require(Verdict *verdict, vmask holds, int status, int pass, vint slots)
{
    fail_if(verdict, v_not(holds), status, pass, slots);
}

#endif
