/* Reads a head, and trusts nothing in it. */
#include <inttypes.h>
#include <string.h>

#include "archive_head.h"
#include "detector.h"
#include "settings.h"

/* Most heads are shorter, and then take one copy from the device. */
enum { FIRST_COPY_BYTES = 128 << 10 };

/* Above any chunk of 2^31 clusters, and low enough that no sum overflows. */
#define MAX_CHUNK_BYTES (UINT64_C(1) << 40)

#define BAD_DATA(...) FAIL(TPCGPU_ERROR_DATA, __VA_ARGS__)

static tpcgpu_status check_magic(const uint8_t *start, uint64_t bytes)
{
    if (!memcmp(start, ARCHIVE_MAGIC, bytes < sizeof ARCHIVE_MAGIC ? bytes : sizeof ARCHIVE_MAGIC))
        return TPCGPU_OK;
    tpcgpu_o2_header flat = {0};
    if (bytes >= sizeof flat) memcpy(&flat, start, sizeof flat);
    if (flat.rows == 36 * 152 && flat.residuals == flat.attached - flat.tracks)
        return BAD_DATA("this is not an archive: it looks like O2's flat buffer");
    return BAD_DATA("this is not an archive, or its start is damaged: the magic number is wrong");
}

tpcgpu_status tpcgpu_archive_measure_head(const void *start, uint64_t start_bytes,
                                          uint64_t *head_bytes)
{
    REQUIRE_POINTER(start);
    REQUIRE_POINTER(head_bytes);
    if (start_bytes < TPCGPU_ARCHIVE_START_BYTES)
        return BAD_DATA("an archive's start has %d bytes, but there are only %" PRIu64,
                        TPCGPU_ARCHIVE_START_BYTES, start_bytes);
    HeadFields fields = {0};
    memcpy(&fields, start, TPCGPU_ARCHIVE_START_BYTES);
    TRY(check_magic(start, TPCGPU_ARCHIVE_START_BYTES));
    if (fields.version != ARCHIVE_VERSION)
        return BAD_DATA("the archive has format version %u, but tpcgpu %s reads only version %d: "
                        "it is from a newer release, or its head is damaged",
                        fields.version, tpcgpu_version(), ARCHIVE_VERSION);
    if (fields.head_bytes < sizeof fields + HEAD_CHECKSUM_BYTES ||
        fields.head_bytes > TPCGPU_MAX_HEAD_BYTES || fields.head_bytes % 4)
        return BAD_DATA("the archive's head is damaged: it cannot have %u bytes",
                        fields.head_bytes);
    *head_bytes = fields.head_bytes;
    return TPCGPU_OK;
}

/* Makes `staging` hold the archive's first bytes. */
static tpcgpu_status stage(const tpcgpu_buffer *archive, uint64_t bytes, tpcgpu_buffer *staging)
{
    TRY(tpcgpu_buffer_resize(staging, bytes));
    return tpcgpu_buffer_read(archive, 0, bytes, staging->array.data);
}

/* Leaves in `staging` a head of this version that has its checksum. */
static tpcgpu_status fetch(const tpcgpu_buffer *archive, tpcgpu_buffer *staging)
{
    const uint64_t length = archive->array.length;
    if (!length) return BAD_DATA("this is not an archive: it is empty");
    TRY(stage(archive, length < FIRST_COPY_BYTES ? length : FIRST_COPY_BYTES, staging));
    TRY(check_magic(staging->array.data, staging->array.length));
    uint64_t head_bytes = TPCGPU_ARCHIVE_START_BYTES;
    if (length >= head_bytes)
        TRY(tpcgpu_archive_measure_head(staging->array.data, staging->array.length, &head_bytes));
    if (length < head_bytes)
        return BAD_DATA("the archive is cut off or damaged: it has %" PRIu64
                        " bytes, but its head alone needs %" PRIu64,
                        length, head_bytes);
    if (head_bytes > staging->array.length) TRY(stage(archive, head_bytes, staging));

    const uint8_t *head = staging->array.data;
    uint32_t checksum;
    memcpy(&checksum, head + head_bytes - sizeof checksum, sizeof checksum);
    if (checksum != head_checksum(head, (uint32_t)head_bytes))
        return BAD_DATA("the archive's head is damaged: it does not have its checksum");
    return TPCGPU_OK;
}

static tpcgpu_status check_settings(const HeadFields *fields)
{
    const tpcgpu_processor_kind kind = TPCGPU_PROCESSOR_COMPRESSOR;
    tpcgpu_compressor_settings unused;
    TRY(settings_set(kind, &unused, "charge_bits", fields->charge_bits));
    TRY(settings_set(kind, &unused, "width_bits", fields->width_bits));
    TRY(settings_set(kind, &unused, "reject", fields->reject));
    TRY(settings_set(kind, &unused, "reject_q_pt", fields->reject_q_pt));
    TRY(settings_set(kind, &unused, "bz_kilogauss", fields->bz_kilogauss));
    TRY(settings_set(kind, &unused, "last_time_bin", fields->last_time_bin));
    if (fields->flags & ~(HEAD_FIND_TRACKS | HEAD_HAD_TRACKS))
        return BAD_DATA("its flags are 0x%02x, with reserved bits", fields->flags);
    return TPCGPU_OK;
}

/* After this, the parts that follow fit into the head and into their arrays. */
static tpcgpu_status check_lengths(const HeadFields *fields)
{
    if (fields->rows > TPCGPU_MAX_ROWS || fields->pad_runs > fields->rows)
        return BAD_DATA("its detector has %u rows in %u runs", fields->rows, fields->pad_runs);
    if (fields->chunks > TPCGPU_MAX_SECTORS) return BAD_DATA("it has %u chunks", fields->chunks);
    if (fields->model_bytes > TPCGPU_MAX_MODEL_BYTES || fields->model_bytes % 4)
        return BAD_DATA("its model cannot have %u bytes", fields->model_bytes);
    if (head_length(fields) != fields->head_bytes)
        return BAD_DATA("it has %u bytes, but its parts have %" PRIu64, fields->head_bytes,
                        head_length(fields));
    return TPCGPU_OK;
}

static tpcgpu_status check_totals(const HeadFields *fields)
{
    if ((uint64_t)fields->clusters + fields->rejected_clusters > TPCGPU_MAX_SORTED_CLUSTERS ||
        (fields->rejected_clusters && !fields->reject))
        return BAD_DATA("it counts %u clusters, and %u rejected ones with reject=%u",
                        fields->clusters, fields->rejected_clusters, fields->reject);
    if (fields->chained_clusters > fields->clusters || fields->chains > fields->chained_clusters)
        return BAD_DATA("it counts %u chains with %u of %u clusters", fields->chains,
                        fields->chained_clusters, fields->clusters);
    return TPCGPU_OK;
}

static void take(const uint8_t **at, void *data, size_t bytes)
{
    memcpy(data, *at, bytes);
    *at += bytes;
}

static tpcgpu_status take_places(const uint8_t **at, const HeadFields *fields,
                                 tpcgpu_pad_places *places)
{
    take(at, &places->drift_length_cm, sizeof(float));
    take(at, &places->drift_cm_per_bin, sizeof(float));
    take(at, places->row_x_cm, fields->rows * sizeof(float));
    uint32_t row = 0;
    for (uint32_t i = 0; i < fields->pad_runs; i++) {
        PadRun run;
        take(at, &run, sizeof run);
        if (!run.rows || run.rows > fields->rows - row)
            return BAD_DATA("run %u of its pad sizes has %u rows, with %u left", i, run.rows,
                            fields->rows - row);
        for (; run.rows; run.rows--, row++) {
            places->pad_width_cm[row] = run.width_cm;
            places->pad_length_cm[row] = run.length_cm;
        }
    }
    if (row < fields->rows)
        return BAD_DATA("its runs of pad sizes cover %u of %u rows", row, fields->rows);
    return TPCGPU_OK;
}

static tpcgpu_status take_detector(const uint8_t **at, Head *head)
{
    const HeadFields *fields = &head->fields;
    tpcgpu_pad_plane plane = {.sectors = fields->sectors, .rows = fields->rows};
    tpcgpu_pad_places places = {0};
    uint16_t padding = 0;
    take(at, plane.pads, fields->rows * sizeof(uint16_t));
    take(at, &padding, fields->rows % 2u * sizeof padding);
    if (padding) return BAD_DATA("the padding after its pads per row is not 0");
    if (fields->pad_runs) TRY(take_places(at, fields, &places));
    const tpcgpu_geometry geometry = tpc_geometry(&plane, fields->pad_runs ? &places : NULL);
    return tpc_from_geometry(&geometry, &head->plane, &head->places);
}

static tpcgpu_status check_entry(const IndexEntry *entry, uint32_t index, const Head *head)
{
    if (entry->sector >= head->plane.sectors)
        return BAD_DATA("chunk %u is of sector %u, but the detector has %u", index, entry->sector,
                        head->plane.sectors);
    if (index && entry->sector <= head->chunks[index - 1].sector)
        return BAD_DATA("chunk %u is of sector %u, after one of sector %u", index, entry->sector,
                        head->chunks[index - 1].sector);
    if (!entry->clusters ||
        entry->clusters > (uint64_t)entry->streams * TPCGPU_MAX_STREAM_CLUSTERS ||
        entry->bytes < (uint64_t)entry->streams * TPCGPU_MIN_STREAM_BYTES ||
        entry->bytes > MAX_CHUNK_BYTES || entry->bytes % 4)
        return BAD_DATA("chunk %u (sector %u) cannot have %u clusters in %u streams and %" PRIu64
                        " bytes",
                        index, entry->sector, entry->clusters, entry->streams, entry->bytes);
    return TPCGPU_OK;
}

static tpcgpu_status take_index(const uint8_t **at, Head *head)
{
    uint64_t clusters = 0, streams = 0;
    head->archive_bytes = head->fields.head_bytes;
    for (uint32_t i = 0; i < head->fields.chunks; i++) {
        IndexEntry entry;
        take(at, &entry, sizeof entry);
        TRY(check_entry(&entry, i, head));
        head->chunks[i] = (tpcgpu_chunk){.offset = head->archive_bytes,
                                         .bytes = entry.bytes,
                                         .sector = entry.sector,
                                         .clusters = entry.clusters,
                                         .streams = entry.streams,
                                         .checksum = entry.checksum,
                                         .fault = TPCGPU_CHUNK_UNREAD};
        head->archive_bytes += entry.bytes;
        clusters += entry.clusters;
        streams += entry.streams;
    }
    if (streams > INT32_MAX) return BAD_DATA("its chunks have %" PRIu64 " streams", streams);
    if (clusters != head->fields.clusters)
        return BAD_DATA("it counts %u clusters, but its chunks have %" PRIu64,
                        head->fields.clusters, clusters);
    return TPCGPU_OK;
}

static tpcgpu_status parse(const uint8_t *at, Head *head)
{
    take(&at, &head->fields, sizeof head->fields);
    TRY(check_settings(&head->fields));
    TRY(check_lengths(&head->fields));
    TRY(check_totals(&head->fields));
    TRY(take_detector(&at, head));
    head->model = at;
    at += head->fields.model_bytes;
    return take_index(&at, head);
}

tpcgpu_status head_read(const tpcgpu_buffer *archive, tpcgpu_buffer *staging, Head *head)
{
    head->fields.chunks = 0;
    TRY(fetch(archive, staging));
    if (parse(staging->array.data, head) == TPCGPU_OK) return TPCGPU_OK;
    head->fields.chunks = 0;
    return BAD_DATA("the archive's head has its checksum, but is invalid: %s", tpcgpu_last_error());
}

void head_lend_model(const Head *head, tpcgpu_decompressor_job *job)
{
    job->plane = &head->plane;
    job->places = &head->places;
    job->charge_bits = head->fields.charge_bits;
    job->width_bits = head->fields.width_bits;
    job->model = head->model;
    job->model_bytes = head->fields.model_bytes;
}
