#include "spool.h"

#include <stdlib.h>

#include "electronics.h"

enum { CHUNK_BLOBS = 4096 };

/* So that each spool takes one write. `ends` receives where each sector's blobs end. */
static Blob *grouped_by_sector(const Blobs *blobs, size_t ends[SECTORS + 1])
{
    Blob *grouped = must_allocate(blobs->size, sizeof *grouped);
    for (size_t i = 0; i < blobs->size; i++) ends[blobs->at[i].sector + 1]++;
    for (int s = 0; s < SECTORS; s++) ends[s + 1] += ends[s];
    for (size_t i = 0; i < blobs->size; i++) grouped[ends[blobs->at[i].sector]++] = blobs->at[i];
    return grouped;
}

bool sim_spool_blobs(Spool *spools, Blobs *blobs)
{
    size_t ends[SECTORS + 1] = {0};
    Blob *grouped = grouped_by_sector(blobs, ends);
    bool ok = true;
#pragma omp critical(spool)
    for (size_t s = 0, first = 0; s < SECTORS && ok; first = ends[s++]) {
        ok = file_write(&spools[s].file, spools[s].count * sizeof(Blob), grouped + first,
                        (ends[s] - first) * sizeof(Blob));
        spools[s].count += ends[s] - first;
    }
    free(grouped);
    blobs->size = 0;
    return ok;
}

/* Counts each group's blobs in `start`; or, with `sorted`, places them from each group's back. */
static bool distribute(const Spool *spool, int slabs, size_t *start, Blob *sorted)
{
    Blob chunk[CHUNK_BLOBS];
    for (uint64_t first = 0; first < spool->count; first += CHUNK_BLOBS) {
        const uint64_t count =
            spool->count - first < CHUNK_BLOBS ? spool->count - first : CHUNK_BLOBS;
        if (!file_read(&spool->file, first * sizeof(Blob), chunk, count * sizeof(Blob)))
            return false;
        for (const Blob *b = chunk; b < chunk + count; b++) {
            int lo = first_bin(b), hi = lo + TAPS - 1;
            for (int s = lo < 0 ? 0 : lo / SLAB_BINS; hi >= 0 && s <= hi / SLAB_BINS && s < slabs;
                 s++)
                if (sorted) sorted[--start[s * ROWS + b->row]] = *b;
                else start[s * ROWS + b->row]++;
        }
    }
    return true;
}

Blob *sim_load_blobs(const Spool *spool, int slabs, size_t *start)
{
    const size_t groups = (size_t)slabs * ROWS;
    if (!distribute(spool, slabs, start, NULL)) return NULL;
    for (size_t g = 1; g <= groups; g++) start[g] += start[g - 1];
    Blob *sorted = must_allocate(start[groups], sizeof *sorted);
    if (distribute(spool, slabs, start, sorted)) return sorted;
    free(sorted);
    return NULL;
}
