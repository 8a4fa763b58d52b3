/* What an archive's head says, for the caller. */
#include "archive_head.h"
#include "detector.h"

const char *tpcgpu_chunk_fault_name(tpcgpu_chunk_fault fault)
{
    static const char *const NAMES[] = {
        [TPCGPU_CHUNK_WHOLE] = "whole",         [TPCGPU_CHUNK_CHECKSUM] = "checksum",
        [TPCGPU_CHUNK_DIRECTORY] = "directory", [TPCGPU_CHUNK_STREAM] = "stream",
        [TPCGPU_CHUNK_CUT_OFF] = "cut_off",     [TPCGPU_CHUNK_UNREAD] = "unread"};
    return (size_t)fault < sizeof NAMES / sizeof *NAMES ? NAMES[fault] : NULL;
}

static tpcgpu_status create_staging(const tpcgpu_buffer *archive, tpcgpu_buffer **staging)
{
    TRY(handle_check(archive, &BUFFER_TYPE, "archive"));
    TRY(buffer_check(archive, archive->context, TPCGPU_RECORD_BYTE, false, "archive"));
    return tpcgpu_buffer_create(archive->context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST, staging);
}

/* The model is gone afterwards. */
static tpcgpu_status read_head_once(const tpcgpu_buffer *archive, Head *head)
{
    tpcgpu_buffer *staging;
    TRY(create_staging(archive, &staging));
    const tpcgpu_status status = head_read(archive, staging, head);
    handle_release(staging);
    head->model = NULL;
    return status;
}

tpcgpu_status tpcgpu_archive_describe(const tpcgpu_buffer *archive, tpcgpu_archive_info *info)
{
    IN_DEFAULT_MODE;
    Head head;
    TRY(read_head_once(archive, &head));
    const HeadFields *fields = &head.fields;
    const tpcgpu_archive_info ours = {.archive_bytes = head.archive_bytes,
                                      .head_bytes = fields->head_bytes,
                                      .model_bytes = fields->model_bytes,
                                      .clusters = fields->clusters,
                                      .rejected_clusters = fields->rejected_clusters,
                                      .chains = fields->chains,
                                      .chained_clusters = fields->chained_clusters,
                                      .version = fields->version,
                                      .chunks = fields->chunks,
                                      .had_tracks = !!(fields->flags & HEAD_HAD_TRACKS),
                                      .find_tracks = !!(fields->flags & HEAD_FIND_TRACKS),
                                      .charge_bits = fields->charge_bits,
                                      .width_bits = fields->width_bits,
                                      .reject = fields->reject,
                                      .last_time_bin = fields->last_time_bin,
                                      .reject_q_pt = fields->reject_q_pt,
                                      .bz_kilogauss = fields->bz_kilogauss};
    return struct_export(info, SIZE_THROUGH(tpcgpu_archive_info, bz_kilogauss), &ours, sizeof ours,
                         "info");
}

tpcgpu_status head_describe_chunk(const Head *head, uint32_t index, tpcgpu_chunk_info *info)
{
    if (index >= head->fields.chunks)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "there is no chunk %u among %u", index,
                    head->fields.chunks);
    const tpcgpu_chunk *chunk = &head->chunks[index];
    const tpcgpu_chunk_info ours = {.offset_bytes = chunk->offset,
                                    .size_bytes = chunk->bytes,
                                    .clusters = chunk->clusters,
                                    .sector = chunk->sector,
                                    .fault = chunk->fault};
    return struct_export(info, SIZE_THROUGH(tpcgpu_chunk_info, fault), &ours, sizeof ours, "info");
}

tpcgpu_status tpcgpu_archive_describe_chunk(const tpcgpu_buffer *archive, uint32_t index,
                                            tpcgpu_chunk_info *info)
{
    IN_DEFAULT_MODE;
    Head head;
    TRY(read_head_once(archive, &head));
    return head_describe_chunk(&head, index, info);
}

/* Makes the fields' means sum to `total`. A model without any statistics shares it evenly. */
static void scale_fields(tpcgpu_archive_bits *bits, double total)
{
    double *const fields[] = {&bits->time,  &bits->pad,   &bits->sigma_time, &bits->sigma_pad,
                              &bits->q_max, &bits->q_tot, &bits->flags,      &bits->chains};
    enum { FIELDS = sizeof fields / sizeof *fields };
    double sum = 0;
    for (int i = 0; i < FIELDS; i++) sum += *fields[i];
    for (int i = 0; i < FIELDS; i++)
        *fields[i] = total * (sum > 0 ? *fields[i] / sum : 1. / FIELDS);
}

static tpcgpu_status share_out_bits(const tpcgpu_buffer *archive, tpcgpu_buffer *staging,
                                    tpcgpu_archive_bits *bits)
{
    Head head;
    TRY(head_read(archive, staging, &head));
    const HeadFields *fields = &head.fields;
    tpcgpu_decompressor_job job = {0};
    head_lend_model(&head, &job);
    const double followers = fields->chained_clusters - fields->chains;
    TRY(archive->context->backend->estimate_bits(
        archive->context, &job, fields->clusters ? followers / fields->clusters : 0, bits));
    bits->head = 8. * fields->head_bytes;
    for (uint32_t i = 0; i < fields->chunks; i++)
        bits->streams += 8. * TPCGPU_MIN_STREAM_BYTES * head.chunks[i].streams;
    scale_fields(bits, 8. * (double)head.archive_bytes - bits->head - bits->streams);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_archive_estimate_bits(const tpcgpu_buffer *archive, tpcgpu_archive_bits *bits)
{
    IN_DEFAULT_MODE;
    tpcgpu_buffer *staging;
    TRY(create_staging(archive, &staging));
    tpcgpu_archive_bits ours = {0};
    const tpcgpu_status status = share_out_bits(archive, staging, &ours);
    handle_release(staging);
    TRY(status);
    return struct_export(bits, SIZE_THROUGH(tpcgpu_archive_bits, head), &ours, sizeof ours, "bits");
}

tpcgpu_status tpcgpu_archive_create_detector(const tpcgpu_buffer *archive,
                                             tpcgpu_detector **detector)
{
    IN_DEFAULT_MODE;
    REQUIRE_POINTER(detector);
    *detector = NULL;
    Head head;
    TRY(read_head_once(archive, &head));
    const tpcgpu_geometry geometry =
        tpc_geometry(&head.plane, head.fields.pad_runs ? &head.places : NULL);
    return tpcgpu_detector_create(&geometry, detector);
}
