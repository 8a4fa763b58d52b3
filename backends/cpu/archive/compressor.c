/* The archive's compressor: lines the clusters up in streams, fits a model, and writes them. */
#include <stdlib.h>
#include <zlib.h>

#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "common/archive/sharing.h"
#include "common/clusters/track_links.h"
#include "cpu/archive/compression.h"
#include "cpu/chains/finder.h"
#include "cpu/clusters/intake.h"

enum { FOLLOWERS, STREAMS, WRITTEN, DESKS, TREES, FITTING, MODEL, WORDS, ARRAYS };

typedef struct Compressor {
    const tpcgpu_device *device;
    Intake intake;
    ChainFinder finder;
    Scratch arrays[ARRAYS];

    const tpcgpu_compressor_job *job;
    Compression call;
    Tree *trees;
    uint8_t *model_bytes;
    uint32_t first_streams[TPCGPU_MAX_SECTORS]; /* of each chunk */
    atomic_uint chains, links;
} Compressor;

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(Compressor), state);
}

static void destroy(void *state)
{
    Compressor *self = state;
    intake_release(self->device, &self->intake);
    chain_finder_release(&self->finder, self->device);
    for (int i = 0; i < ARRAYS; i++) scratch_release(self->device->context, &self->arrays[i]);
    free(self);
}

static tpcgpu_status reserve(Compressor *self, uint64_t clusters, uint64_t streams)
{
    Compression *call = &self->call;
    RESERVE_SLOT(self, STREAMS, call->streams, streams);
    RESERVE_SLOT(self, WRITTEN, call->written, streams);
    RESERVE_SLOT(self, FOLLOWERS, call->lineup.followers, clusters / 32 + 1);
    RESERVE_SLOT(self, DESKS, call->desks, self->device->threads);
    RESERVE_SLOT(self, TREES, self->trees, FIELDS);
    RESERVE_SLOT(self, FITTING, call->fitting, 1);
    RESERVE_SLOT(self, MODEL, self->model_bytes, TPCGPU_MAX_MODEL_BYTES);
    return TPCGPU_OK;
}

static tpcgpu_status for_each_chunk(Compressor *self, double share, PoolTask *task)
{
    return pool_run(self->device->pool, share, self->job->contents->chunk_count, task, self);
}

static uint32_t first_cluster_of(const Compressor *self, const tpcgpu_chunk *chunk)
{
    const SortedRows *rows = &self->call.lineup.rows;
    return rows->row_starts[(size_t)chunk->sector * rows->rows];
}

static void mark_followers(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    Compressor *self = argument;
    const Lineup *lineup = &self->call.lineup;
    const tpcgpu_chunk *chunk = &self->job->contents->chunks[task];
    const uint32_t *next = lineup->rows.next + first_cluster_of(self, chunk);
    uint32_t links = 0;
    for (uint32_t i = 0; i < chunk->clusters; i++) {
        if (next[i] == CHAIN_END) continue;
        __atomic_fetch_or(&lineup->followers[next[i] / 32], 1u << next[i] % 32, __ATOMIC_RELAXED);
        links++;
    }
    self->links += links;
}

static void cut_streams(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    Compressor *self = argument;
    const Lineup *lineup = &self->call.lineup;
    const tpcgpu_chunk *chunk = &self->job->contents->chunks[task];
    uint32_t cluster = first_cluster_of(self, chunk), taken = 0, chains = 0;
    for (uint32_t i = 0; i < chunk->streams; i++) {
        const uint32_t first = cluster, before = taken;
        const uint32_t enough = min_u32((i + 1) * STREAM_CLUSTERS, chunk->clusters);
        if (!lineup->rows.next) cluster += (taken = enough) - before;
        while (taken < enough) {
            const uint32_t length = length_from(lineup, cluster++);
            taken += length;
            chains += length > 1;
        }
        self->call.streams[self->first_streams[task] + i] =
            (StreamPlan){first, taken - before, chunk->sector};
    }
    self->chains += chains;
}

static tpcgpu_status line_up(Compressor *self)
{
    Compression *call = &self->call;
    SortedRows *rows = &call->lineup.rows;
    tpcgpu_archive_contents *contents = self->job->contents;
    call->stream_count = list_chunks(rows->row_starts, self->job->plane, contents);
    for (uint32_t i = 0, sum = 0; i < contents->chunk_count; sum += contents->chunks[i++].streams)
        self->first_streams[i] = sum;
    TRY(reserve(self, rows->count, call->stream_count));

    self->chains = self->links = 0;
    if (rows->next) {
        memset(call->lineup.followers, 0, (rows->count / 32 + 1) * sizeof(uint32_t));
        TRY(for_each_chunk(self, 0.02, mark_followers));
    }
    if (!self->links) rows->next = NULL;
    TRY(for_each_chunk(self, rows->next ? 0.05 : 0, cut_streams));
    contents->chains = self->chains;
    contents->chained_clusters = self->chains + self->links;
    return TPCGPU_OK;
}

static uint32_t latest_time(const SortedRows *rows)
{
    uint32_t latest = 0;
    for (uint32_t row = 0; row < rows->sectors * rows->rows; row++)
        latest = max_u32(latest, last_time_of_row(rows, row));
    return latest;
}

static tpcgpu_status walk_streams(Compressor *self, double share, Sample sample, PoolTask *task)
{
    self->call.sample = sample;
    return pool_run(self->device->pool, share,
                    divide_up(divide_up(self->call.stream_count, sample.stride), TASK_STREAMS),
                    task, &self->call);
}

static tpcgpu_status fit_weights(Compressor *self, uint32_t desks)
{
    Compression *call = &self->call;
    FeatureProducts *all = &call->desks[0].products;
    for (uint32_t i = 0; i < desks; i++) memset(&call->desks[i].products, 0, sizeof *all);
    TRY(walk_streams(self, 0.02,
                     sample_for_weights(call->lineup.rows.count, call->model.has_chains),
                     ISA_PICK(self->device->isa, sum_products)));
    for (uint32_t desk = 1; desk < desks; desk++)
        for (int i = 0; i < FEATURES; i++)
            for (int j = 0; j <= i; j++) all->sums[i][j] += call->desks[desk].products.sums[i][j];
    model_fit_weights(&call->model, all);
    return TPCGPU_OK;
}

static void fit_tables(void *argument, uint64_t field, uint32_t worker)
{
    (void)worker;
    const Compressor *self = argument;
    const Compression *call = &self->call;
    Tree *tree = &self->trees[field];
    memset(tree->counts[CONTEXTS], 0, CONTEXTS * sizeof *tree->counts);
    for (const Desk *desk = call->desks; desk < call->desks + self->device->threads; desk++)
        for (uint32_t context = 0; desk->has_census && context < CONTEXTS; context++)
            for (size_t token = 0; token < TOKENS; token++)
                tree->counts[CONTEXTS + context][token] +=
                    desk->census.counts[field][(size_t)context * TOKENS + token];
    for (uint32_t node = CONTEXTS - 1; node >= ROOT_NODE; node--)
        for (uint32_t token = 0; token < TOKENS; token++) add_children(tree, node, token);

    const float scale = sample_scale(tree, call->lineup.rows.count);
    for (uint32_t node = NODES - 1; node >= ROOT_NODE; node--) {
        cost_node(tree, node, scale);
        if (node < CONTEXTS) settle_node(tree, node);
    }
    for (uint32_t context = 0; context < CONTEXTS; context++)
        assign_table(tree, (uint32_t)field, context, &call->fitting->roots, &call->fitting->spans);
}

static tpcgpu_status fit_model(Compressor *self)
{
    Compression *call = &self->call;
    const SortedRows *rows = &call->lineup.rows;
    const uint32_t desks = self->device->threads;
    describe_rows(self->job->plane, self->job->places, &call->facts);
    call->model = model_begin(self->job, latest_time(rows), rows->next);
    TRY(fit_weights(self, desks));

    for (uint32_t i = 0; i < desks; i++) call->desks[i].has_census = false;
    TRY(walk_streams(self, 0.15, sample_for_tables(rows->count, call->model.has_chains),
                     ISA_PICK(self->device->isa, take_census)));
    TRY(pool_run(self->device->pool, 0.02, FIELDS, fit_tables, self));
    self->job->contents->model = self->model_bytes;
    self->job->contents->model_bytes =
        model_write(&call->model, &call->fitting->roots, self->model_bytes);
    return TPCGPU_OK;
}

static uint64_t usual_words(uint64_t clusters, uint64_t streams)
{
    return 4 * clusters + 8 * streams;
}

/* Only clusters that hardly compress need a second round. */
static tpcgpu_status write_words(Compressor *self)
{
    Compression *call = &self->call;
    uint64_t needed = usual_words(call->lineup.rows.count, call->stream_count);
    do {
        RESERVE_SLOT(self, WORDS, call->words, needed);
        call->word_room = self->arrays[WORDS].bytes / sizeof *call->words;
        call->claimed_words = 0;
        TRY(walk_streams(self, 0.7, (Sample){1, LONGEST_STREAM},
                         ISA_PICK(self->device->isa, write_streams)));
        needed = call->claimed_words;
    } while (needed > call->word_room);
    return TPCGPU_OK;
}

static void assemble_chunk(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Compressor *self = argument;
    const Compression *call = &self->call;
    tpcgpu_chunk *chunk = &self->job->contents->chunks[task];
    uint8_t *const begin = (uint8_t *)self->job->archive->data + chunk->offset;
    uint8_t *to = begin + chunk_bytes(chunk->streams, 0);
    for (uint32_t i = 0, stream = self->first_streams[task]; i < chunk->streams; i++, stream++) {
        const Written written = call->written[stream];
        const uint32_t entry = directory_entry(call->streams[stream].count, written.words);
        memcpy(begin + i * sizeof entry, &entry, sizeof entry);
        to = mempcpy(to, call->words + written.first_word, written.words * sizeof *call->words);
    }
    memset(to, 0, (size_t)(begin + chunk->bytes - to));
    chunk->checksum = (uint32_t)crc32_z(0, begin, chunk->bytes);
}

static tpcgpu_status assemble(Compressor *self)
{
    tpcgpu_archive_contents *contents = self->job->contents;
    const Written *written = self->call.written;
    for (uint32_t i = 0; i < contents->chunk_count; i++) {
        tpcgpu_chunk *chunk = &contents->chunks[i];
        uint64_t words = 0;
        for (uint32_t stream = 0; stream < chunk->streams; stream++) words += written++->words;
        chunk->bytes = chunk_bytes(chunk->streams, words);
    }
    TRY(services->resize(self->job->archive, place_chunks(self->job)));
    return for_each_chunk(self, 0.05, assemble_chunk);
}

static tpcgpu_status compress_archive(void *state, const void *argument)
{
    Compressor *self = state;
    const tpcgpu_compressor_job *job = self->job = argument;
    SortedRows *rows = &self->call.lineup.rows;
    Pool *pool = self->device->pool;
    const bool finds = wants_chains(job) && job->settings.find_tracks;
    const double sorted_at = finds ? 0.04 : 0.2, chained_at = finds ? 0.55 : sorted_at;
    pool_begin_stage(pool, 0, sorted_at);
    TRY(intake_run(self->device, &self->intake, job, rows));
    pool_begin_stage(pool, sorted_at, chained_at);
    if (finds) TRY(chain_finder_run(&self->finder, self->device, job->plane, job->places, rows));
    pool_begin_stage(pool, chained_at, 1);
    TRY(line_up(self));
    TRY(fit_model(self));
    TRY(write_words(self));
    return assemble(self);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    const tpcgpu_compressor_settings *settings = request->settings;
    const uint64_t clusters = request->size.clusters,
                   streams = most_streams(clusters, request->plane->sectors);
    bound_compressor_outputs(request, bound);
    if (settings->find_tracks && tpcgpu_has_places(request->places))
        chain_finder_bound(&dry_run, request->plane, clusters);
    Compressor self = {.device = &dry_run};
    RESERVE_SLOT(&self, WORDS, self.call.words,
                 max_u64(usual_words(clusters, streams),
                         most_stream_words(clusters, request->plane->sectors)));
    TRY(reserve(&self, clusters, streams));
    return intake_bound(&dry_run, request->plane, clusters, request->size.tracks);
}

const tpcgpu_processor_table CPU_COMPRESSOR = {
    .create = create, .destroy = destroy, .wait = compress_archive, .bound = bound_memory};
