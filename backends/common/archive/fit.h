/* How a writer cuts its streams and fits its model. A reader needs none of this, but every back end
 * must do it alike. */
#ifndef TPCGPU_COMMON_ARCHIVE_FIT_H
#define TPCGPU_COMMON_ARCHIVE_FIT_H

#include <assert.h>

#include "common/archive/format.h"

/* A sector's stream k begins with its first head at or after k * STREAM_CLUSTERS. Shorter streams
 * give a GPU more threads, and each costs about 11 bytes. */
enum { STREAM_CLUSTERS = 512, LONGEST_STREAM = STREAM_CLUSTERS + TPCGPU_MAX_ROWS };
static_assert((int)LONGEST_STREAM <= (int)TPCGPU_MAX_STREAM_CLUSTERS, "a chain must fit");

/* The first `length` clusters of every `stride`th stream of the archive. */
typedef struct Sample {
    uint32_t stride, length;
} Sample;

/* No sample for the weights has room for more than whole streams of this many clusters have. */
enum { WEIGHT_SAMPLE_CLUSTERS = 1 << 16 };

SHARED Sample sample_for_weights(uint32_t clusters, bool has_chains);
SHARED Sample sample_for_tables(uint32_t clusters, bool has_chains);

/* The sums of the features' products over a sample, for j <= i. */
typedef struct FeatureProducts {
    int64_t sums[FEATURES][FEATURES];
} FeatureProducts;

/* How often a sample has each symbol. */
typedef struct Census {
    uint32_t counts[FIELDS][CONTEXTS * TOKENS];
} Census;

/* A model without weights. `latest_time` is that of any cluster. */
SHARED Model model_begin(const tpcgpu_compressor_job *job, uint32_t latest_time, bool has_chains);

/* By least squares. */
SHARED void model_fit_weights(Model *model, const FeatureProducts *products);

#endif
