/* What an archive's chunks are made of. docs/archive-format.md is the specification: whatever
 * changes a decoded value here is a new version of the format. */
#ifndef TPCGPU_COMMON_ARCHIVE_FORMAT_H
#define TPCGPU_COMMON_ARCHIVE_FORMAT_H

#include "common/chains/filter.h"
#include "common/clusters/rows.h"

/* A cluster is a token for each field, in this order, and some plain bits. */
typedef enum Field {
    FIELD_LINK, /* only in an archive with chains */
    FIELD_CLASS,
    FIELD_Q_TOT,
    FIELD_TIME,
    FIELD_PAD,
    FIELD_SIGMA_PAD,
    FIELD_SIGMA_TIME,
    FIELD_Q_MAX,
    FIELDS
} Field;

enum {
    TOKEN_BITS = 7,
    TOKENS = 1 << TOKEN_BITS,
    CONTEXT_BITS = 9,
    CONTEXTS = 1 << CONTEXT_BITS, /* of each field */
    ALL_CONTEXTS = FIELDS * CONTEXTS,
    SLOT_BITS = 15, /* a table's frequencies sum to SLOTS */
    SLOTS = 1 << SLOT_BITS
};

/* What is known of a cluster, in the order in which a decoder learns it. A predictor is a weighted
 * sum of all features before its target. Those from CHAINED to SLOPE_TIME are 0 outside a chain. */
typedef enum Feature {
    FEATURE_ONE,
    FEATURE_SPLIT_PAD,
    FEATURE_SPLIT_TIME,
    FEATURE_EDGE,
    FEATURE_SINGLE,
    FEATURE_ROW,
    FEATURE_PAD_LENGTH,
    FEATURE_CHAINED,
    FEATURE_MEAN_ONE,
    FEATURE_MEAN_CHARGE,
    FEATURE_MEAN_SIGMA_PAD,
    FEATURE_MEAN_SIGMA_TIME,
    FEATURE_SLOPE_PAD,
    FEATURE_SLOPE_TIME,
    FEATURE_Q_TOT, /* a target */
    FEATURE_OFF_PAD,
    FEATURE_OFF_TIME,
    FEATURE_SIGMA_PAD,  /* a target */
    FEATURE_SIGMA_TIME, /* a target */
    FEATURE_SPREAD_PAD,
    FEATURE_SPREAD_TIME,
    FEATURE_SPREAD_PAD_SQUARED,
    FEATURE_SPREAD_TIME_SQUARED,
    FEATURE_Q_MAX, /* a target */
    FEATURES
} Feature;

enum { MEANS = FEATURE_MEAN_SIGMA_TIME - FEATURE_MEAN_ONE + 1 };
enum { PREDICTORS = 4, WEIGHT_FRACTION_BITS = 12 };

MATHS Feature target_of(int predictor)
{
    return predictor == 0   ? FEATURE_Q_TOT
           : predictor == 1 ? FEATURE_SIGMA_PAD
           : predictor == 2 ? FEATURE_SIGMA_TIME
                            : FEATURE_Q_MAX;
}

MATHS bool is_in_use(int feature, bool has_chains)
{
    return has_chains || feature < FEATURE_CHAINED || feature > FEATURE_SLOPE_TIME;
}

/* All that a stream's meaning depends on, but for the tables. */
typedef struct Model {
    int32_t has_chains;
    int32_t time_bits; /* a place is row << time_bits | time */
    int32_t rows;
    int32_t pad_shift;
    int32_t charge_bits; /* 1 to 16 */
    int32_t weights[PREDICTORS][FEATURES];
    ChainNoise noise;
    float cm_per_time, times_per_cm;
} Model;

/* What the model needs of each row. */
typedef struct RowFacts {
    /* Its pads (bits 0 to 10), its group of 64 (11 to 16), and its pad length's feature. */
    uint32_t packed[TPCGPU_MAX_ROWS];
    float x[TPCGPU_MAX_ROWS], length[TPCGPU_MAX_ROWS];
    float cm_per_pad[TPCGPU_MAX_ROWS], pads_per_cm[TPCGPU_MAX_ROWS];
} RowFacts;

/* A chunk is a directory, with an entry for each stream, and then the streams' 16-bit words. */
MATHS uint32_t directory_entry(uint32_t clusters, uint32_t words) { return clusters | words << 16; }
MATHS uint32_t entry_clusters(uint32_t entry) { return entry & 0xFFFF; }
MATHS uint32_t entry_words(uint32_t entry) { return entry >> 16; }

enum { STATE_WORDS = 2, MAX_CLUSTER_WORDS = 14 };

MATHS bool is_possible_entry(uint32_t entry)
{
    return entry_clusters(entry) <= TPCGPU_MAX_STREAM_CLUSTERS && entry_words(entry) >= STATE_WORDS;
}

MATHS uint64_t chunk_bytes(uint64_t streams, uint64_t words)
{
    return 4 * streams + round_up(2 * words, 4);
}

MATHS bool fills_chunk(const tpcgpu_chunk *chunk, uint64_t clusters, uint64_t words)
{
    return clusters == chunk->clusters && chunk_bytes(chunk->streams, words) == chunk->bytes;
}

/* log2(x) in 1/256, to within 2 of those. */
MATHS vint log_of(vfloat x)
{
    const vint straight = (v_bits(x) >> 15) - 127 * 256, fraction = straight & 255;
    return straight + (fraction * (256 - fraction) * 89 >> 16);
}

#endif
