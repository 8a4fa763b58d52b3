/* What can be wrong with digits. The fast paths only notice that something is; then these name it,
 * in the same words on every back end. */
#ifndef TPCGPU_COMMON_CLUSTERIZER_FAULTS_H
#define TPCGPU_COMMON_CLUSTERIZER_FAULTS_H

#include "common/clusterizer/pads.h"
#include "common/clusterizer/rules.h"

enum { CELL_KEY_BITS = 44 };

/* Ascends in the order of the fast path. For valid digits only. */
MATHS uint64_t cell_key(tpcgpu_digit digit)
{
    return (uint64_t)digit.sector << 36 | (uint64_t)digit.time << 18 | (uint64_t)digit.row << 10 |
           digit.pad;
}

MATHS bool digit_is_valid(tpcgpu_digit digit, const PadLayout *layout, const FinderRules *rules)
{
    return digit.sector < layout->sectors && digit.pad < layout->row[digit.row].pads &&
           digit.time < rules->time_end && v_any(charge_is_valid(v_float(digit.charge)));
}

SHARED tpcgpu_status fail_invalid_digit(const tpcgpu_clusterizer_job *job, uint64_t index,
                                        tpcgpu_digit digit);
SHARED tpcgpu_status fail_duplicate_digit(const tpcgpu_clusterizer_job *job, uint64_t index,
                                          tpcgpu_digit digit);

/* Names the first invalid one of digits in host memory, if there is one. */
SHARED tpcgpu_status check_digits_on_host(const tpcgpu_clusterizer_job *job);

/* A sector's digits, and so a row's clusters, are counted in 32 bits. */
#define MAX_SECTOR_DIGITS UINT64_C(4000000000)
SHARED tpcgpu_status fail_crowded_sector(void);

/* For digits that were valid and in order when they were sorted, and then were not. */
SHARED tpcgpu_status fail_changed_digits(void);

#define SORTED_NOTE "the digits are not in the order of sector, time, row and pad; sorting a copy"

#endif
