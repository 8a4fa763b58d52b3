/* The rounding of whole arrays. */
#ifndef TPCGPU_CPU_CLUSTERS_ROUNDING_H
#define TPCGPU_CPU_CLUSTERS_ROUNDING_H

#include "common/clusters/rounding.h"
#include "cpu/isa.h"

/* Of records of three words, with widths and charges as in a PackedCluster. `to` may be `from`. */
typedef void RoundRecords(Rounding rounding, const void *from, size_t count, void *to);

ISA_DECLARE(RoundRecords, round_records);

#endif
