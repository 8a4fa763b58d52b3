/* Reads the head, picks the chunks for the plugin, and deals with the bad ones. */
#include <inttypes.h>
#include <stdio.h>

#include "archive_head.h"
#include "budget.h"
#include "clusters.h"

struct tpcgpu_decompressor {
    Processor processor;
    tpcgpu_decompressor_job job;
    const tpcgpu_buffer *archive;
    tpcgpu_clusters output;
    Head head; /* its chunks keep what became of them */
    tpcgpu_chunk chosen[TPCGPU_MAX_SECTORS];
};

/* An error, or a warning that says what follows. */
static tpcgpu_status complain(const tpcgpu_decompressor *decompressor, bool is_error,
                              const char *cause, const char *consequence)
{
    if (is_error) return FAIL(TPCGPU_ERROR_DATA, "%s", cause);
    context_log(decompressor->processor.context, TPCGPU_LOG_WARNING, "%s; %s", cause, consequence);
    return TPCGPU_OK;
}

static tpcgpu_status reject_chunk(const tpcgpu_decompressor *decompressor, uint32_t index)
{
    static const char *const CAUSES[] = {
        [TPCGPU_CHUNK_CHECKSUM] = "is damaged: it does not have its checksum",
        [TPCGPU_CHUNK_DIRECTORY] = "is invalid: its streams do not add up to it",
        [TPCGPU_CHUNK_STREAM] = "is invalid: one of its streams does not decode",
        [TPCGPU_CHUNK_CUT_OFF] = "is cut off: the archive ends before it does"};
    const tpcgpu_chunk *chunk = &decompressor->head.chunks[index];
    char cause[MESSAGE_BYTES];
    snprintf(cause, sizeof cause,
             "chunk %u (sector %u, %u clusters, bytes %" PRIu64 " to %" PRIu64 ") %s", index,
             chunk->sector, chunk->clusters, chunk->offset, chunk->offset + chunk->bytes - 1,
             CAUSES[chunk->fault]);
    return complain(decompressor, !decompressor->job.settings.skip_bad_chunks, cause,
                    "its clusters are lost");
}

static tpcgpu_status check_range(const tpcgpu_decompressor_settings *settings, const Head *head)
{
    if (settings->first_sector > settings->last_sector)
        return FAIL(TPCGPU_ERROR_SETTING, "setting first_sector is %d, above last_sector, %d",
                    settings->first_sector, settings->last_sector);
    if ((uint32_t)settings->first_sector >= head->plane.sectors)
        return FAIL(TPCGPU_ERROR_SETTING,
                    "setting first_sector is %d, but the archive's detector has %u sectors",
                    settings->first_sector, head->plane.sectors);
    return TPCGPU_OK;
}

static tpcgpu_status check_end(const tpcgpu_decompressor *decompressor)
{
    const tpcgpu_decompressor_job *job = &decompressor->job;
    const Head *head = &decompressor->head;
    if (job->archive->length <= head->archive_bytes) return TPCGPU_OK;
    const bool reads_all = job->settings.first_sector == 0 &&
                           (uint32_t)job->settings.last_sector + 1 >= head->plane.sectors;
    char cause[MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%" PRIu64 " bytes follow the archive's end, at byte %" PRIu64,
             job->archive->length - head->archive_bytes, head->archive_bytes);
    return complain(decompressor, reads_all && !job->settings.skip_bad_chunks, cause,
                    "they are not read");
}

static bool is_in_range(const tpcgpu_decompressor_job *job, const tpcgpu_chunk *chunk)
{
    return chunk->sector >= (uint32_t)job->settings.first_sector &&
           chunk->sector <= (uint32_t)job->settings.last_sector;
}

static tpcgpu_status reject_cut_chunks(tpcgpu_decompressor *decompressor)
{
    const tpcgpu_decompressor_job *job = &decompressor->job;
    Head *head = &decompressor->head;
    for (uint32_t i = 0; i < head->fields.chunks; i++) {
        tpcgpu_chunk *chunk = &head->chunks[i];
        if (!is_in_range(job, chunk) || chunk->offset + chunk->bytes <= job->archive->length)
            continue;
        chunk->fault = TPCGPU_CHUNK_CUT_OFF;
        TRY(reject_chunk(decompressor, i));
    }
    return TPCGPU_OK;
}

/* Gives the job the chunks in the range that are not known to be bad, and outputs for them. */
static tpcgpu_status choose_chunks(tpcgpu_decompressor *decompressor)
{
    tpcgpu_decompressor_job *job = &decompressor->job;
    const Head *head = &decompressor->head;
    uint32_t clusters = 0;
    job->chunks = decompressor->chosen;
    job->chunk_count = 0;
    for (uint32_t i = 0; i < head->fields.chunks; i++) {
        tpcgpu_chunk chunk = head->chunks[i];
        if (!is_in_range(job, &chunk) ||
            (chunk.fault != TPCGPU_CHUNK_UNREAD && chunk.fault != TPCGPU_CHUNK_WHOLE))
            continue;
        chunk.fault = TPCGPU_CHUNK_WHOLE;
        job->chunks[job->chunk_count++] = chunk;
        clusters += chunk.clusters;
    }
    if (clusters > (uint32_t)job->settings.max_clusters)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %u clusters to decode, but the setting max_clusters is %d", clusters,
                    job->settings.max_clusters);

    /* If both wrap too little memory, both say how much they need. */
    const uint64_t rows = (uint64_t)head->plane.sectors * head->plane.rows;
    const tpcgpu_status room = buffer_check_room(decompressor->output.counts, rows);
    TRY(buffer_check_room(decompressor->output.clusters, clusters));
    TRY(room);
    decompressor->processor.size.clusters = clusters;
    TRY(budget_admit(&decompressor->processor));
    TRY(buffer_resize_array(job->counts, rows));
    return buffer_resize_array(job->clusters, clusters);
}

static tpcgpu_status prepare(void *object)
{
    tpcgpu_decompressor *decompressor = object;
    tpcgpu_decompressor_job *job = &decompressor->job;
    Head *head = &decompressor->head;
    TRY(head_read(decompressor->archive, decompressor->processor.staging, head));
    head_lend_model(head, job);
    TRY(check_range(&job->settings, head));
    TRY(check_end(decompressor));
    TRY(reject_cut_chunks(decompressor));
    return choose_chunks(decompressor);
}

/* Copies the plugin's verdicts to the head. The first bad chunk gives the status. */
static tpcgpu_status take_verdicts(tpcgpu_decompressor *decompressor, bool *all_whole)
{
    const tpcgpu_decompressor_job *job = &decompressor->job;
    tpcgpu_status status = TPCGPU_OK;
    *all_whole = true;
    for (uint32_t i = 0, index = 0; i < job->chunk_count; i++) {
        while (decompressor->head.chunks[index].sector != job->chunks[i].sector) index++;
        decompressor->head.chunks[index].fault = job->chunks[i].fault;
        if (job->chunks[i].fault == TPCGPU_CHUNK_WHOLE) continue;
        *all_whole = false;
        if (status == TPCGPU_OK) status = reject_chunk(decompressor, index);
    }
    return status;
}

/* Each further turn has fewer chunks. */
static tpcgpu_status finish(void *object)
{
    tpcgpu_decompressor *decompressor = object;
    for (;;) {
        bool all_whole;
        TRY(take_verdicts(decompressor, &all_whole));
        if (all_whole) return TPCGPU_OK;
        TRY(choose_chunks(decompressor));
        TRY(call_run_again(&decompressor->processor));
    }
}

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_decompressor, TPCGPU_PROCESSOR_DECOMPRESSOR,
                   .outputs = HAS(OUT_CLUSTERS) | HAS(OUT_COUNTS), .prepare = prepare,
                   .finish = finish, .staging_bytes = TPCGPU_MAX_HEAD_BYTES);

tpcgpu_status tpcgpu_decompressor_create(tpcgpu_context *context,
                                         tpcgpu_decompressor **decompressor)
{
    return processor_create(&TYPE, context, NULL, decompressor);
}

tpcgpu_status tpcgpu_decompressor_destroy(tpcgpu_decompressor *decompressor)
{
    return handle_destroy(decompressor, &TYPE.handle);
}

tpcgpu_status tpcgpu_decompressor_set(tpcgpu_decompressor *decompressor, const char *name,
                                      double value)
{
    return processor_set(decompressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_decompressor_get(const tpcgpu_decompressor *decompressor, const char *name,
                                      double *value)
{
    return processor_get(decompressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_decompressor_bound_memory(const tpcgpu_decompressor *decompressor,
                                               const tpcgpu_call_size *size,
                                               tpcgpu_memory_bound *bound)
{
    return budget_bound(decompressor, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_decompressor_start(tpcgpu_decompressor *decompressor,
                                        const tpcgpu_buffer *archive, const tpcgpu_clusters *output)
{
    TRY(call_begin(decompressor, &TYPE));
    Processor *processor = &decompressor->processor;
    tpcgpu_decompressor_job *job = &decompressor->job;
    decompressor->head.fields.chunks = 0;
    decompressor->archive = archive;
    TRY(call_input(processor, archive, TPCGPU_RECORD_BYTE, "archive", &job->archive));
    TRY(import_clusters(&decompressor->output, output, false, "output"));
    TRY(call_output(processor, decompressor->output.clusters, OUT_CLUSTERS, &job->clusters));
    TRY(call_output(processor, decompressor->output.counts, OUT_COUNTS, &job->counts));
    return call_start(processor);
}

tpcgpu_status tpcgpu_decompressor_wait(tpcgpu_decompressor *decompressor)
{
    return call_wait(decompressor, &TYPE);
}

tpcgpu_status tpcgpu_decompressor_run(tpcgpu_decompressor *decompressor,
                                      const tpcgpu_buffer *archive, const tpcgpu_clusters *output)
{
    TRY(tpcgpu_decompressor_start(decompressor, archive, output));
    return tpcgpu_decompressor_wait(decompressor);
}

tpcgpu_status tpcgpu_decompressor_report_chunk(const tpcgpu_decompressor *decompressor,
                                               uint32_t index, tpcgpu_chunk_info *info)
{
    TRY(processor_check_idle(decompressor, &TYPE));
    return head_describe_chunk(&decompressor->head, index, info);
}
