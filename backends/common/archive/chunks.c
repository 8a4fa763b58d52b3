#include "common/archive/chunks.h"

#include "common/archive/fit.h"

uint32_t list_chunks(const uint32_t *row_starts, const tpcgpu_pad_plane *plane,
                     tpcgpu_archive_contents *contents)
{
    uint32_t streams = 0;
    contents->chunk_count = 0;
    for (uint32_t sector = 0; sector < plane->sectors; sector++, row_starts += plane->rows) {
        const uint32_t clusters = row_starts[plane->rows] - row_starts[0];
        if (!clusters) continue;
        const uint32_t own = (uint32_t)divide_up(clusters, STREAM_CLUSTERS);
        contents->chunks[contents->chunk_count++] =
            (tpcgpu_chunk){.sector = sector, .clusters = clusters, .streams = own};
        streams += own;
    }
    return streams;
}

uint64_t place_chunks(const tpcgpu_compressor_job *job)
{
    tpcgpu_archive_contents *contents = job->contents;
    uint64_t offset = (uint64_t)job->fixed_head_bytes + contents->model_bytes +
                      (uint64_t)contents->chunk_count * job->index_entry_bytes;
    for (uint32_t i = 0; i < contents->chunk_count; i++) {
        contents->chunks[i].offset = offset;
        offset += contents->chunks[i].bytes;
    }
    return offset;
}

uint32_t find_sector_starts(const tpcgpu_decompressor_job *job, uint32_t *starts)
{
    starts[0] = 0;
    for (uint32_t sector = 0, chunk = 0; sector < job->plane->sectors; sector++) {
        const bool is_there = chunk < job->chunk_count && job->chunks[chunk].sector == sector;
        starts[sector + 1] = starts[sector] + (is_there ? job->chunks[chunk++].clusters : 0);
    }
    return starts[job->plane->sectors];
}
