/* How much memory a call needs at most. Every processor has a _bound_memory function, which answers
 * for its back end, detector and current settings, and neither allocates nor waits.
 *
 * A bound is for the worst input of a size, however dense, sparse or unsorted, so ordinary data
 * needs much less. It also holds for any series of calls of at most that size, although a processor
 * keeps its scratch memory from one call to the next. Later releases may give other bounds.
 *
 * A context's memory_limit_bytes is never exceeded. Under it, _start refuses a call whose bound
 * does not fit beside what the context holds: TPCGPU_ERROR_MEMORY, before any work is done. Buffers
 * that wrap memory do not count; inputs that own theirs do, and are not in the bound. So a call
 * that has started does not run into the limit, unless the ranges of its tracks' hits overlap. To
 * let calls try their luck in less memory, set no limit and give an allocator that returns NULL.
 */
#ifndef TPCGPU_BOUND_H
#define TPCGPU_BOUND_H

#include "context.h"

/* The lengths of a call's inputs, each up to 2^40. A processor reads those that it takes. */
typedef struct tpcgpu_call_size {
    uint64_t struct_size;
    uint64_t digits;
    uint64_t labels; /* of the digits; at least 1 if the output takes labels */
    uint64_t pages;
    uint64_t clusters;   /* for the archive's decompressor, those that it decodes */
    uint64_t tracks;     /* at least 1 if tracks are given */
    uint64_t track_hits; /* or the sum of the tracks' n_hits, if that is more */
    uint64_t its_hits;
    uint64_t roads;
    uint64_t compressed_bytes; /* of an archive or a flat buffer */

    /* Each covers buffers of its own kind and of higher ones, so TPCGPU_MEMORY_HOST covers all. */
    tpcgpu_memory input_memory, output_memory;
} tpcgpu_call_size;

typedef struct tpcgpu_memory_bound {
    uint64_t struct_size;
    uint64_t total_bytes;                        /* the sum of the next two */
    uint64_t scratch_bytes[TPCGPU_MEMORY_KINDS]; /* by tpcgpu_memory */
    uint64_t output_bytes;                       /* of all outputs, if they own their memory */

    /* The outputs' greatest lengths: wrapped memory of this capacity is never too small. Counts,
     * label offsets, attachment words and extras have the lengths that buffer.h gives them. */
    uint64_t digits, clusters, labels, tracks, track_hits, its_tracks, compressed_bytes;
} tpcgpu_memory_bound;

#endif
