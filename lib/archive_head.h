/* An archive's head, to and from its bytes. See docs/archive-format.md. */
#ifndef TPCGPU_LIB_ARCHIVE_HEAD_H
#define TPCGPU_LIB_ARCHIVE_HEAD_H

#include "buffer.h"

/* The head's first bytes, as they are stored. */
typedef struct HeadFields {
    uint8_t magic[8];
    uint32_t version, head_bytes;
    uint8_t charge_bits, width_bits, reject, flags;
    float reject_q_pt, bz_kilogauss;
    int32_t last_time_bin;
    uint32_t clusters, rejected_clusters, chains, chained_clusters;
    uint32_t model_bytes;
    uint16_t chunks, sectors, rows, pad_runs; /* no runs if the pads' places are not known */
} HeadFields;

enum { HEAD_FIND_TRACKS = 1, HEAD_HAD_TRACKS = 2 };

/* Neighbouring rows whose pads have one size. */
typedef struct PadRun {
    uint32_t rows;
    float width_cm, length_cm;
} PadRun;

typedef struct IndexEntry {
    uint32_t sector, clusters, streams, checksum;
    uint64_t bytes;
} IndexEntry;

enum { ARCHIVE_VERSION = 1, HEAD_CHECKSUM_BYTES = 4 };

extern const uint8_t ARCHIVE_MAGIC[8];

/* What the fields add up to. */
uint64_t head_length(const HeadFields *fields);
uint32_t head_checksum(const uint8_t *head, uint32_t head_bytes);

/* ---- Writing ---- */

/* Of a head without a model and chunks. */
uint32_t head_fixed_bytes(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places);

/* Fills the gap that the plugin has left. `staging` is a buffer of bytes that the host
 * can reach. */
tpcgpu_status head_write(const tpcgpu_compressor_job *job, tpcgpu_buffer *staging);

/* ---- Reading ---- */

typedef struct Head {
    HeadFields fields;
    tpcgpu_pad_plane plane;
    tpcgpu_pad_places places;
    const uint8_t *model; /* in the staging buffer */
    tpcgpu_chunk chunks[TPCGPU_MAX_SECTORS];
    uint64_t archive_bytes;
} Head;

/* Checks all that can be checked without the chunks' bytes. After a failure there are no chunks. */
tpcgpu_status head_read(const tpcgpu_buffer *archive, tpcgpu_buffer *staging, Head *head);

/* Gives a job all that the model's meaning depends on. */
void head_lend_model(const Head *head, tpcgpu_decompressor_job *job);

tpcgpu_status head_describe_chunk(const Head *head, uint32_t index, tpcgpu_chunk_info *info);

#endif
