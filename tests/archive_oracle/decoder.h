/* A plain decoder, written from docs/archive-format.md. It shares no code with the library, and
 * keeps the document's names. */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_DECODER_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_DECODER_H

#include <stddef.h>
#include <tpcgpu/records.h>

/* The clusters are grouped by sector and row, and in no order within a row. */
typedef struct PlainFrame {
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    uint32_t cluster_count, rows; /* of all sectors */
} PlainFrame;

/* Gives NULL, or the name of the first bad part. Both arrays are to be freed, also then. */
const char *decode_plainly(const uint8_t *bytes, size_t length, PlainFrame *frame);

#endif
