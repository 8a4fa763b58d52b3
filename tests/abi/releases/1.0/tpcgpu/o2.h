/* Track-model compression in the format of ALICE O2: the flat buffer of 23 columns that it calls
 * CompressedClustersFlat, before entropy coding. Either side may be O2 (October 2024).
 *
 * The format's geometry is frozen, so a detector with another pad plane than ALICE's is an error.
 */
#ifndef TPCGPU_O2_H
#define TPCGPU_O2_H

#include "bound.h"
#include "buffer.h"
#include "detector.h"

typedef struct tpcgpu_o2_compressor tpcgpu_o2_compressor;
typedef struct tpcgpu_o2_decompressor tpcgpu_o2_decompressor;

TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_create(tpcgpu_context *context,
                                                     const tpcgpu_detector *detector,
                                                     tpcgpu_o2_compressor **compressor);
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_destroy(tpcgpu_o2_compressor *compressor);

TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_set(tpcgpu_o2_compressor *compressor,
                                                  const char *name, double value);
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_get(const tpcgpu_o2_compressor *compressor,
                                                  const char *name, double *value);

/* See bound.h. It reads clusters, tracks and track_hits. */
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_bound_memory(const tpcgpu_o2_compressor *compressor,
                                                           const tpcgpu_call_size *size,
                                                           tpcgpu_memory_bound *bound);

/* Writes the flat buffer to `flat` (TPCGPU_RECORD_BYTE). `tracks` may be NULL, and then
 * find_tracks=1 finds some. Missing attachment words are derived from the tracks' lists. The
 * default settings lose nothing but the order of the clusters within a row, which may be any. The
 * tracks' ranges of hits may overlap. Counts that do not sum to the clusters, and lists or words
 * that contradict them, are TPCGPU_ERROR_DATA, and the message names the first bad track, hit or
 * cluster. */
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_run(tpcgpu_o2_compressor *compressor,
                                                  const tpcgpu_clusters *clusters,
                                                  const tpcgpu_tracks *tracks, tpcgpu_buffer *flat);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_start(tpcgpu_o2_compressor *compressor,
                                                    const tpcgpu_clusters *clusters,
                                                    const tpcgpu_tracks *tracks,
                                                    tpcgpu_buffer *flat);
TPCGPU_API tpcgpu_status tpcgpu_o2_compressor_wait(tpcgpu_o2_compressor *compressor);

TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_create(tpcgpu_context *context,
                                                       const tpcgpu_detector *detector,
                                                       tpcgpu_o2_decompressor **decompressor);
TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_destroy(tpcgpu_o2_decompressor *decompressor);

TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_set(tpcgpu_o2_decompressor *decompressor,
                                                    const char *name, double value);
TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_get(const tpcgpu_o2_decompressor *decompressor,
                                                    const char *name, double *value);

/* See bound.h. It reads compressed_bytes. */
TPCGPU_API tpcgpu_status
tpcgpu_o2_decompressor_bound_memory(const tpcgpu_o2_decompressor *decompressor,
                                    const tpcgpu_call_size *size, tpcgpu_memory_bound *bound);

/* Decodes a flat buffer, of which nothing is trusted; the output is never larger than the buffer.
 * Each row gets its attached clusters first, track by track and along each track as they are
 * stored, and then its unattached ones as they are stored. So a row is not sorted by time. */
TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_run(tpcgpu_o2_decompressor *decompressor,
                                                    const tpcgpu_buffer *flat,
                                                    const tpcgpu_clusters *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_start(tpcgpu_o2_decompressor *decompressor,
                                                      const tpcgpu_buffer *flat,
                                                      const tpcgpu_clusters *output);
TPCGPU_API tpcgpu_status tpcgpu_o2_decompressor_wait(tpcgpu_o2_decompressor *decompressor);

/* What a flat buffer's header says. */
typedef struct tpcgpu_o2_info {
    uint64_t struct_size;
    uint64_t tracks;
    uint64_t attached_clusters;
    uint64_t unattached_clusters;
    uint32_t mask;         /* the sum of 1 rounding, 2 differences, 4 track model */
    int32_t last_time_bin; /* -1000000 if not recorded */
    double bz_kilogauss;   /* -1e6 if not recorded */
} tpcgpu_o2_info;

/* Fills `info`, whose struct_size the caller has set. Waits for the device. */
TPCGPU_API tpcgpu_status tpcgpu_o2_describe(const tpcgpu_buffer *flat, tpcgpu_o2_info *info);

#endif
