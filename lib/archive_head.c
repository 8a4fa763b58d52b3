/* The head's layout, and its writer. */
#include "archive_head.h"

#include <string.h>
#include <zlib.h>

_Static_assert(sizeof(HeadFields) == 60 && sizeof(PadRun) == 12 && sizeof(IndexEntry) == 24 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the head's parts are stored as they are in memory");

/* As PNG's: a transfer as text or in 7 bits changes it. */
const uint8_t ARCHIVE_MAGIC[8] = {0x89, 'T', 'P', 'C', '\r', '\n', 0x1A, '\n'};

uint64_t head_length(const HeadFields *fields)
{
    const uint64_t pads = (fields->rows + fields->rows % 2u) * sizeof(uint16_t);
    const uint64_t places = (2u + fields->rows) * sizeof(float) + fields->pad_runs * sizeof(PadRun);
    return sizeof *fields + pads + (fields->pad_runs ? places : 0) + fields->model_bytes +
           fields->chunks * sizeof(IndexEntry) + HEAD_CHECKSUM_BYTES;
}

uint32_t head_checksum(const uint8_t *head, uint32_t head_bytes)
{
    return (uint32_t)crc32(0, head, head_bytes - HEAD_CHECKSUM_BYTES);
}

static uint16_t find_pad_runs(uint32_t rows, const tpcgpu_pad_places *places,
                              PadRun runs[TPCGPU_MAX_ROWS])
{
    uint16_t count = 0;
    for (uint32_t row = 0; tpcgpu_has_places(places) && row < rows; row++) {
        const PadRun run = {1, places->pad_width_cm[row], places->pad_length_cm[row]};
        if (count && runs[count - 1].width_cm == run.width_cm &&
            runs[count - 1].length_cm == run.length_cm)
            runs[count - 1].rows++;
        else runs[count++] = run;
    }
    return count;
}

uint32_t head_fixed_bytes(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places)
{
    PadRun runs[TPCGPU_MAX_ROWS];
    const HeadFields fields = {.rows = (uint16_t)plane->rows,
                               .pad_runs = find_pad_runs(plane->rows, places, runs)};
    return (uint32_t)head_length(&fields);
}

static HeadFields fields_of(const tpcgpu_compressor_job *job, uint16_t pad_runs)
{
    const tpcgpu_compressor_settings *settings = &job->settings;
    const tpcgpu_archive_contents *contents = job->contents;
    HeadFields fields = {.version = ARCHIVE_VERSION,
                         .charge_bits = (uint8_t)settings->charge_bits,
                         .width_bits = (uint8_t)settings->width_bits,
                         .reject = (uint8_t)settings->reject,
                         .flags = (settings->find_tracks ? HEAD_FIND_TRACKS : 0) |
                                  (job->tracks ? HEAD_HAD_TRACKS : 0),
                         .reject_q_pt = settings->reject_q_pt,
                         .bz_kilogauss = settings->bz_kilogauss,
                         .last_time_bin = settings->last_time_bin,
                         .chains = (uint32_t)contents->chains,
                         .chained_clusters = (uint32_t)contents->chained_clusters,
                         .model_bytes = contents->model_bytes,
                         .chunks = (uint16_t)contents->chunk_count,
                         .sectors = (uint16_t)job->plane->sectors,
                         .rows = (uint16_t)job->plane->rows,
                         .pad_runs = pad_runs};
    memcpy(fields.magic, ARCHIVE_MAGIC, sizeof fields.magic);
    for (uint32_t i = 0; i < fields.chunks; i++) fields.clusters += contents->chunks[i].clusters;
    fields.rejected_clusters = (uint32_t)job->clusters->length - fields.clusters;
    fields.head_bytes = (uint32_t)head_length(&fields);
    return fields;
}

static void put(uint8_t **at, const void *data, size_t bytes)
{
    if (bytes) memcpy(*at, data, bytes);
    *at += bytes;
}

static void put_detector(uint8_t **at, const tpcgpu_compressor_job *job, const PadRun *runs,
                         uint32_t run_count)
{
    const uint32_t rows = job->plane->rows;
    const uint16_t padding = 0;
    put(at, job->plane->pads, rows * sizeof(uint16_t));
    put(at, &padding, rows % 2 * sizeof padding);
    if (!run_count) return;
    put(at, &job->places->drift_length_cm, sizeof(float));
    put(at, &job->places->drift_cm_per_bin, sizeof(float));
    put(at, job->places->row_x_cm, rows * sizeof(float));
    put(at, runs, run_count * sizeof *runs);
}

static void put_index(uint8_t **at, const tpcgpu_archive_contents *contents)
{
    for (uint32_t i = 0; i < contents->chunk_count; i++) {
        const tpcgpu_chunk *chunk = &contents->chunks[i];
        const IndexEntry entry = {chunk->sector, chunk->clusters, chunk->streams, chunk->checksum,
                                  chunk->bytes};
        put(at, &entry, sizeof entry);
    }
}

tpcgpu_status head_write(const tpcgpu_compressor_job *job, tpcgpu_buffer *staging)
{
    PadRun runs[TPCGPU_MAX_ROWS];
    const HeadFields fields = fields_of(job, find_pad_runs(job->plane->rows, job->places, runs));
    TRY(tpcgpu_buffer_resize(staging, fields.head_bytes));
    uint8_t *const head = staging->array.data, *at = head;
    put(&at, &fields, sizeof fields);
    put_detector(&at, job, runs, fields.pad_runs);
    put(&at, job->contents->model, fields.model_bytes);
    put_index(&at, job->contents);
    const uint32_t checksum = head_checksum(head, fields.head_bytes);
    put(&at, &checksum, sizeof checksum);

    const tpcgpu_context *context = staging->context;
    return context->backend->copy(context->device, job->archive->data, head, fields.head_bytes);
}
