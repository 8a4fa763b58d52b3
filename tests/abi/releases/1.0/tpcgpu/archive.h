/* The archive: clusters as final bytes, entropy-coded and under checksums. It has a head, with the
 * detector, the settings and an index, and then a chunk for each sector that has clusters.
 * Archives are buffers of TPCGPU_RECORD_BYTE; docs/archive-format.md defines their bytes.
 */
#ifndef TPCGPU_ARCHIVE_H
#define TPCGPU_ARCHIVE_H

#include "bound.h"
#include "buffer.h"
#include "detector.h"

/* ---- Writing ---- */

typedef struct tpcgpu_compressor tpcgpu_compressor;

TPCGPU_API tpcgpu_status tpcgpu_compressor_create(tpcgpu_context *context,
                                                  const tpcgpu_detector *detector,
                                                  tpcgpu_compressor **compressor);
TPCGPU_API tpcgpu_status tpcgpu_compressor_destroy(tpcgpu_compressor *compressor);

TPCGPU_API tpcgpu_status tpcgpu_compressor_set(tpcgpu_compressor *compressor, const char *name,
                                               double value);
TPCGPU_API tpcgpu_status tpcgpu_compressor_get(const tpcgpu_compressor *compressor,
                                               const char *name, double *value);

/* See bound.h. It reads clusters, tracks and track_hits. */
TPCGPU_API tpcgpu_status tpcgpu_compressor_bound_memory(const tpcgpu_compressor *compressor,
                                                        const tpcgpu_call_size *size,
                                                        tpcgpu_memory_bound *bound);

/* Writes an archive of up to 2^31 - 1 clusters. The default settings lose nothing but the order of
 * the clusters within a row, which may be any. Any 12 bytes are a cluster. Labels are not stored.
 *
 * `tracks` may be NULL. They guide the coding and decide what `reject` drops, but are not stored.
 * With find_tracks=1, on a detector that says where its pads lie, the compressor finds its own
 * among the clusters that are on none. find_tracks=0 is several times faster.
 *
 * Counts that do not sum to the clusters, and lists or words that contradict them, are
 * TPCGPU_ERROR_DATA, and the message names the first bad track, hit or cluster. */
TPCGPU_API tpcgpu_status tpcgpu_compressor_run(tpcgpu_compressor *compressor,
                                               const tpcgpu_clusters *clusters,
                                               const tpcgpu_tracks *tracks, tpcgpu_buffer *archive);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_compressor_start(tpcgpu_compressor *compressor,
                                                 const tpcgpu_clusters *clusters,
                                                 const tpcgpu_tracks *tracks,
                                                 tpcgpu_buffer *archive);
TPCGPU_API tpcgpu_status tpcgpu_compressor_wait(tpcgpu_compressor *compressor);

/* ---- What an archive holds ---- */

typedef struct tpcgpu_archive_info {
    uint64_t struct_size;
    uint64_t archive_bytes;     /* of the whole archive, however much of it the buffer has */
    uint64_t head_bytes;        /* with the model's */
    uint64_t model_bytes;       /* the entropy coder's tables */
    uint64_t clusters;          /* that it holds */
    uint64_t rejected_clusters; /* that `reject` dropped */
    uint64_t chains;            /* stretches of tracks that are coded as residuals */
    uint64_t chained_clusters;
    uint32_t version; /* of the format */
    uint32_t chunks;
    uint32_t had_tracks; /* 1 if the caller gave tracks */

    /* The compressor's settings. */
    int32_t find_tracks, charge_bits, width_bits, reject, last_time_bin;
    double reject_q_pt, bz_kilogauss;
} tpcgpu_archive_info;

/* The numbers never change. Later releases may add more. */
typedef int32_t tpcgpu_chunk_fault;
enum {
    TPCGPU_CHUNK_WHOLE = 0,     /* it was decoded */
    TPCGPU_CHUNK_CHECKSUM = 1,  /* its bytes do not have the checksum */
    TPCGPU_CHUNK_DIRECTORY = 2, /* its streams' sizes do not add up to its own */
    TPCGPU_CHUNK_STREAM = 3,    /* a stream does not decode */
    TPCGPU_CHUNK_CUT_OFF = 4,   /* the archive ends before it does */
    TPCGPU_CHUNK_UNREAD = 5     /* it was not asked for, or the call failed before its turn */
};

/* A word for it, in static storage; NULL for any other number. */
TPCGPU_API const char *tpcgpu_chunk_fault_name(tpcgpu_chunk_fault fault);

typedef struct tpcgpu_chunk_info {
    uint64_t struct_size;
    uint64_t offset_bytes, size_bytes; /* its place in the archive */
    uint64_t clusters;
    uint32_t sector;
    tpcgpu_chunk_fault fault;
} tpcgpu_chunk_info;

/* An archive's bits, by what they hold. They sum to 8 * archive_bytes. */
typedef struct tpcgpu_archive_bits {
    uint64_t struct_size;
    double time; /* with the row of a cluster that follows none in a chain */
    double pad, sigma_time, sigma_pad, q_max, q_tot;
    double flags;   /* with whether the pad and the time are whole numbers */
    double chains;  /* whether a cluster follows the last, and in which row */
    double streams; /* their sizes, and the entropy coder's states */
    double head;
} tpcgpu_archive_bits;

/* The length of the head, from an archive's first bytes in host memory, of which it needs
 * TPCGPU_ARCHIVE_START_BYTES. With it and the index, a reader can fetch only the chunks that it
 * wants. */
enum { TPCGPU_ARCHIVE_START_BYTES = 16 };
TPCGPU_API tpcgpu_status tpcgpu_archive_measure_head(const void *start, uint64_t start_bytes,
                                                     uint64_t *head_bytes);

/* The next four read and check the head, and need nothing after it. They wait for the device. A
 * bad head is TPCGPU_ERROR_DATA. The caller sets the struct_size of `info` or `bits`. */

TPCGPU_API tpcgpu_status tpcgpu_archive_describe(const tpcgpu_buffer *archive,
                                                 tpcgpu_archive_info *info);

/* Chunks are numbered from 0, by ascending sector. `fault` is TPCGPU_CHUNK_UNREAD. */
TPCGPU_API tpcgpu_status tpcgpu_archive_describe_chunk(const tpcgpu_buffer *archive, uint32_t index,
                                                       tpcgpu_chunk_info *info);

/* `head` and `streams` are exact. The rest of the archive's size is shared out by the statistics in
 * its model, so these are estimates, which a later release may improve. */
TPCGPU_API tpcgpu_status tpcgpu_archive_estimate_bits(const tpcgpu_buffer *archive,
                                                      tpcgpu_archive_bits *bits);

/* A new detector with the archive's TPC, without calibration, and with ALICE's silicon tracker. */
TPCGPU_API tpcgpu_status tpcgpu_archive_create_detector(const tpcgpu_buffer *archive,
                                                        tpcgpu_detector **detector);

/* ---- Reading ---- */

typedef struct tpcgpu_decompressor tpcgpu_decompressor;

TPCGPU_API tpcgpu_status tpcgpu_decompressor_create(tpcgpu_context *context,
                                                    tpcgpu_decompressor **decompressor);
TPCGPU_API tpcgpu_status tpcgpu_decompressor_destroy(tpcgpu_decompressor *decompressor);

TPCGPU_API tpcgpu_status tpcgpu_decompressor_set(tpcgpu_decompressor *decompressor,
                                                 const char *name, double value);
TPCGPU_API tpcgpu_status tpcgpu_decompressor_get(const tpcgpu_decompressor *decompressor,
                                                 const char *name, double *value);

/* See bound.h. It reads compressed_bytes and clusters. */
TPCGPU_API tpcgpu_status tpcgpu_decompressor_bound_memory(const tpcgpu_decompressor *decompressor,
                                                          const tpcgpu_call_size *size,
                                                          tpcgpu_memory_bound *bound);

/* Decodes the chunks from first_sector to last_sector. There is a count for every row of the
 * archive's detector, 0 in the other sectors. Within a row the clusters ascend by time, pad,
 * sigma_time, sigma_pad, q_max, q_tot and flags.
 *
 * Damage is TPCGPU_ERROR_DATA, and the message names the chunk or the cause. A range of sectors
 * needs only the head and its own chunks to be there and intact. With skip_bad_chunks=1, damaged
 * chunks and bytes after the last one are left out, each with a warning to the context's log.
 *
 * Nothing is trusted, whatever the checksums say. The output has at most max_clusters records, and
 * at most 128 for each byte of the chunks that are read; that is checked before it is allocated.
 * Scratch memory is 16 MiB, and more in proportion to the output and those chunks. */
TPCGPU_API tpcgpu_status tpcgpu_decompressor_run(tpcgpu_decompressor *decompressor,
                                                 const tpcgpu_buffer *archive,
                                                 const tpcgpu_clusters *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. This _start reads the head, so it waits
 * for what is already in the stream, and reports the head's faults. */
TPCGPU_API tpcgpu_status tpcgpu_decompressor_start(tpcgpu_decompressor *decompressor,
                                                   const tpcgpu_buffer *archive,
                                                   const tpcgpu_clusters *output);
TPCGPU_API tpcgpu_status tpcgpu_decompressor_wait(tpcgpu_decompressor *decompressor);

/* What became of a chunk in the latest call, also if that failed. There are none after a bad head.
 * The caller sets the struct_size of `info`. */
TPCGPU_API tpcgpu_status tpcgpu_decompressor_report_chunk(const tpcgpu_decompressor *decompressor,
                                                          uint32_t index, tpcgpu_chunk_info *info);

#endif
