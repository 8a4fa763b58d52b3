/* The archive's decompressor: checks the chunks, decodes their streams, and sorts the rows. */
#include <stdlib.h>
#include <zlib.h>

#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "cpu/archive/decompression.h"
#include "cpu/clusters/regroup.h"

enum { LOOKUP, BUNDLES, CLUSTERS, ROWS, ARRAYS };

typedef struct Decompressor {
    const tpcgpu_device *device;
    Regrouper regrouper;
    Scratch arrays[ARRAYS];

    const tpcgpu_decompressor_job *job;
    Decompression call;
    uint32_t sector_starts[TPCGPU_MAX_SECTORS + 1];
    uint32_t first_bundles[TPCGPU_MAX_SECTORS + 1]; /* of each chunk */
} Decompressor;

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(Decompressor), state);
}

static void destroy(void *state)
{
    Decompressor *self = state;
    regrouper_release(self->device, &self->regrouper);
    for (int i = 0; i < ARRAYS; i++) scratch_release(self->device->context, &self->arrays[i]);
    free(self);
}

static tpcgpu_chunk_fault read_directory(const tpcgpu_chunk *chunk, const uint8_t *bytes,
                                         uint32_t first_cluster, Bundle *bundles)
{
    uint64_t clusters = 0, words = 0;
    for (uint32_t i = 0; i < chunk->streams; i++) {
        Bundle *bundle = &bundles[i / BUNDLE_STREAMS];
        if (i % BUNDLE_STREAMS == 0) {
            bundle->words = bytes + chunk_bytes(chunk->streams, 0) + 2 * words;
            bundle->first_cluster = first_cluster + (uint32_t)clusters;
        }
        uint32_t entry;
        memcpy(&entry, bytes + i * sizeof entry, sizeof entry);
        bundle->entries[bundle->streams++] = entry;
        clusters += entry_clusters(entry);
        words += entry_words(entry);
        if (!is_possible_entry(entry) || chunk_bytes(chunk->streams, words) > chunk->bytes)
            return TPCGPU_CHUNK_DIRECTORY;
    }
    return fills_chunk(chunk, clusters, words) ? TPCGPU_CHUNK_WHOLE : TPCGPU_CHUNK_DIRECTORY;
}

static void check_chunk(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Decompressor *self = argument;
    tpcgpu_chunk *chunk = &self->job->chunks[task];
    const uint8_t *bytes = (const uint8_t *)self->job->archive->data + chunk->offset;
    Bundle *bundles = self->call.bundles + self->first_bundles[task];
    const size_t size = divide_up(chunk->streams, BUNDLE_STREAMS) * sizeof *bundles;
    memset(bundles, 0, size);
    chunk->fault = crc32_z(0, bytes, chunk->bytes) != chunk->checksum
                       ? TPCGPU_CHUNK_CHECKSUM
                       : read_directory(chunk, bytes, self->sector_starts[chunk->sector], bundles);
    if (chunk->fault) memset(bundles, 0, size);
}

static void fill_table(void *argument, uint64_t table, uint32_t worker)
{
    (void)worker;
    Lookup *lookup = argument;
    fill_spans(lookup->roots.of_table[table], lookup->spans.of_table[table]);
    for (uint32_t i = 0; i < STRETCHES; i++)
        lookup->guesses[table][i] = (uint8_t)token_amid(lookup->spans.of_table[table], i);
}

static tpcgpu_status reserve(Decompressor *self, uint64_t clusters, uint64_t bundles)
{
    RESERVE_SLOT(self, LOOKUP, self->call.lookup, 1);
    RESERVE_SLOT(self, BUNDLES, self->call.bundles, bundles);
    RESERVE_SLOT(self, CLUSTERS, self->call.clusters, clusters);
    RESERVE_SLOT(self, ROWS, self->call.rows, clusters);
    return TPCGPU_OK;
}

static tpcgpu_status prepare(Decompressor *self)
{
    const tpcgpu_decompressor_job *job = self->job;
    Decompression *call = &self->call;
    const uint32_t clusters = find_sector_starts(job, self->sector_starts);
    for (uint32_t i = 0; i < job->chunk_count; i++)
        self->first_bundles[i + 1] =
            self->first_bundles[i] + (uint32_t)divide_up(job->chunks[i].streams, BUNDLE_STREAMS);
    TRY(reserve(self, clusters, self->first_bundles[job->chunk_count]));

    uint32_t tables;
    TRY(model_read(job, &call->model, &call->lookup->roots, &tables));
    describe_rows(job->plane, job->places, &call->facts);
    return pool_run(self->device->pool, 0.01, tables, fill_table, call->lookup);
}

static bool are_chunks_whole(const Decompressor *self)
{
    bool is_whole = true;
    for (uint32_t i = 0; i < self->job->chunk_count; i++) {
        tpcgpu_chunk *chunk = &self->job->chunks[i];
        for (uint32_t bundle = self->first_bundles[i]; bundle < self->first_bundles[i + 1];
             bundle++)
            if (self->call.bundles[bundle].is_bad) chunk->fault = TPCGPU_CHUNK_STREAM;
        is_whole &= chunk->fault == TPCGPU_CHUNK_WHOLE;
    }
    return is_whole;
}

static tpcgpu_status decompress_archive(void *state, const void *argument)
{
    Decompressor *self = state;
    const tpcgpu_decompressor_job *job = self->job = argument;
    Pool *pool = self->device->pool;
    const double decoded_at = 0.75;
    pool_begin_stage(pool, 0, decoded_at);
    TRY(prepare(self));
    TRY(pool_run(pool, 0.04, job->chunk_count, check_chunk, self));
    TRY(pool_run(pool, 0.95, self->first_bundles[job->chunk_count],
                 ISA_PICK(self->device->isa, read_bundle), &self->call));
    if (!are_chunks_whole(self)) return TPCGPU_OK;
    const LooseClusters loose = {self->call.clusters, self->call.rows, self->sector_starts,
                                 job->plane->sectors, job->plane->rows};
    pool_begin_stage(pool, decoded_at, 1);
    return regroup(self->device, &self->regrouper, &loose, job->clusters->data, job->counts->data);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    const uint64_t streams = request->size.compressed_bytes / TPCGPU_MIN_STREAM_BYTES;
    bound_decompressor_outputs(request, bound);
    TRY(reserve(&(Decompressor){.device = &dry_run}, bound->clusters,
                streams / BUNDLE_STREAMS + TPCGPU_MAX_SECTORS));
    return regrouper_bound(&dry_run, bound->clusters);
}

const tpcgpu_processor_table CPU_DECOMPRESSOR = {
    .create = create, .destroy = destroy, .wait = decompress_archive, .bound = bound_memory};
