/* The cluster finder as docs/cluster-finder.md states it: plain, slow, and sharing no code with
 * the back ends. */
#ifndef TPCGPU_TESTS_CLUSTERIZER_ORACLE_H
#define TPCGPU_TESTS_CLUSTERIZER_ORACLE_H

#include "clusterizer/lists.h"

/* Both arrays are to be freed. */
typedef struct OracleResult {
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    uint64_t count;
} OracleResult;

/* For valid digits in any order, with the settings of `configured`. `gain` may be NULL. */
OracleResult oracle_clusters(const tpcgpu_clusterizer *configured, const tpcgpu_geometry *geometry,
                             const float *gain, const tpcgpu_digit *digits, uint64_t count);

/* The same, and the clusters' labels are added to `found`. */
OracleResult oracle_labelled_clusters(const tpcgpu_clusterizer *configured,
                                      const tpcgpu_geometry *geometry, const float *gain,
                                      const tpcgpu_digit *digits, uint64_t count,
                                      const Lists *labels, Lists *found);

#endif
