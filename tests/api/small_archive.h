/* An archive of a small detector, for the tests of the head and of the calls. */
#ifndef TPCGPU_TESTS_API_SMALL_ARCHIVE_H
#define TPCGPU_TESTS_API_SMALL_ARCHIVE_H

#include "api/cases.h"

/* Sector 1 is empty. */
enum { SECTORS = 4, ROWS = 3, CHUNKS = 3, ROW_CLUSTERS = 10, CHUNK_CLUSTERS = ROWS * ROW_CLUSTERS };
enum { ALL_SECTORS = 1 << 0 | 1 << 2 | 1 << 3, ALL_CLUSTERS = CHUNKS * CHUNK_CLUSTERS };

/* Its three rows have two sizes of pads. */
extern const tpcgpu_geometry SMALL_TPC;

/* Those of a set of sectors, in canonical order. */
tpcgpu_clusters small_clusters(tpcgpu_context *context, uint32_t sectors);

typedef struct Bytes {
    uint8_t *data; /* to be freed; there is room for a few more */
    uint64_t length;
} Bytes;

/* Of all sectors, written by the reference context. */
Bytes small_archive(void);

/* In the test context's device memory. */
tpcgpu_buffer *uploaded(Bytes bytes);

uint32_t word_at(Bytes bytes, uint64_t offset);
void repair_head(Bytes bytes); /* gives it its checksum again */

#endif
