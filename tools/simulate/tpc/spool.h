/* One sector's blobs, kept in a temporary file between the two passes. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_SPOOL_H
#define TPCGPU_TOOLS_SIMULATE_TPC_SPOOL_H

#include "base/file.h"
#include "blob.h"

typedef struct Spool {
    File file;
    uint64_t count;
} Spool;

/* Appends blobs to the spools of their sectors, and empties `blobs`. Threads may share spools. */
bool sim_spool_blobs(Spool *spools, Blobs *blobs);

/* The blobs, grouped by slab and row, or NULL; one that straddles two slabs is in both.
 * Group slab * ROWS + row begins at its entry of `start`, which comes zeroed. */
Blob *sim_load_blobs(const Spool *spool, int slabs, size_t *start);

#endif
