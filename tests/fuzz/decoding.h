/* What the judges of the two decompressors share. */
#ifndef TPCGPU_TESTS_FUZZ_DECODING_H
#define TPCGPU_TESTS_FUZZ_DECODING_H

#include "fuzz/calls.h"

typedef struct Decoded {
    tpcgpu_status status;
    char message[512];
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    uint64_t cluster_count, rows;
} Decoded;

typedef struct Decoding {
    tpcgpu_buffer *input;
    tpcgpu_clusters output;
    uint8_t *copy;
} Decoding;

/* In host memory the input ends with its allocation, so that a sanitizer sees any overrun, and
 * `is_odd` says whether its address is. */
Decoding begin_decoding(tpcgpu_context *context, tpcgpu_memory memory, bool is_odd,
                        const uint8_t *bytes, size_t length);
Decoded end_decoding(Decoding decoding, tpcgpu_status status);
void free_decoded(Decoded *decoded);

bool fails_cleanly(const Decoded *decoded);
bool same_decoded(const Decoded *a, const Decoded *b);

#endif
