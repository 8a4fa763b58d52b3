#include "fuzz/archive/input.h"

#include <stdlib.h>
#include <zlib.h>

#include "archive_head.h"
#include "base/failure.h"
#include "fuzz/archive/model.h"

enum { MOST_CHUNKS = 8, MOST_STREAMS = 200 };

typedef struct Stream {
    uint16_t clusters, words;
} Stream;

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
    return value < low || high < low ? low : value > high ? high : value;
}

static void copy_bytes(Source *source, size_t bytes, FILE *archive)
{
    const Source part = split_off(source, bytes);
    if (part.left) fwrite(part.at, 1, part.left, archive);
    for (size_t i = part.left; i < bytes; i++) fputc(0, archive);
}

static HeadFields draw_fields(Source *source)
{
    HeadFields fields;
    draw(source, &fields, sizeof fields);
    fields.version = ARCHIVE_VERSION;
    fields.charge_bits %= 17;
    fields.width_bits %= 9;
    fields.sectors = clamp(fields.sectors, 1, TPCGPU_MAX_SECTORS);
    fields.rows = clamp(fields.rows, 1, TPCGPU_MAX_ROWS);
    fields.pad_runs = clamp(fields.pad_runs, 0, fields.rows);
    fields.chunks = clamp(clamp(fields.chunks, 0, MOST_CHUNKS), 0, fields.sectors);
    return fields;
}

/* Its lengths in centimetres stay as they are. */
static void repair_detector(Source *source, const HeadFields *fields, FILE *archive)
{
    for (uint32_t row = 0; row < fields->rows + fields->rows % 2u; row++) {
        uint16_t pads;
        draw(source, &pads, sizeof pads);
        pads = row < fields->rows ? clamp(pads, 1, TPCGPU_MAX_PADS) : 0;
        fwrite(&pads, sizeof pads, 1, archive);
    }
    if (fields->pad_runs) copy_bytes(source, (2 + fields->rows) * sizeof(float), archive);
    for (uint32_t runs = fields->pad_runs, rows = fields->rows; runs--;) {
        PadRun run;
        draw(source, &run, sizeof run);
        rows -= run.rows = runs ? clamp(run.rows, 1, rows - runs) : rows;
        fwrite(&run, sizeof run, 1, archive);
    }
}

/* The entry follows the directory. */
static void repair_chunk(Source chunk, IndexEntry *entry, FILE *archive)
{
    entry->streams = clamp(entry->streams, 1, MOST_STREAMS);
    Source directory = split_off(&chunk, entry->streams * sizeof(Stream));
    uint64_t words = 0;
    entry->clusters = 0;
    for (uint32_t i = 0; i < entry->streams; i++) {
        Stream stream;
        draw(&directory, &stream, sizeof stream);
        entry->clusters += stream.clusters = clamp(stream.clusters, 0, TPCGPU_MAX_STREAM_CLUSTERS);
        words += stream.words =
            clamp(stream.words, 2, chunk.left / 2 - clamp(words, 0, chunk.left / 2));
        fwrite(&stream, sizeof stream, 1, archive);
    }
    copy_bytes(&chunk, 2 * words, archive);
    copy_bytes(&(Source){chunk.at, 0}, words % 2 * 2, archive);
    entry->bytes = entry->streams * sizeof(Stream) + 2 * (words + words % 2);
}

/* The entry is only made possible. */
static void keep_chunk(Source chunk, IndexEntry *entry, FILE *archive)
{
    entry->bytes = clamp(chunk.left / 4 * 4, TPCGPU_MIN_STREAM_BYTES, UINT32_MAX);
    entry->streams = clamp(entry->streams, 1, entry->bytes / TPCGPU_MIN_STREAM_BYTES);
    entry->clusters = clamp(entry->clusters, 1, entry->streams * TPCGPU_MAX_STREAM_CLUSTERS);
    copy_bytes(&chunk, entry->bytes, archive);
}

static void repair_lengths(Source source, Trial *trial)
{
    char *bytes;
    FILE *archive = open_memstream(&bytes, &trial->length);
    if (!archive) abort();
    HeadFields fields = draw_fields(&source);
    fwrite(&fields, sizeof fields, 1, archive);
    repair_detector(&source, &fields, archive);

    const long model_start = ftell(archive);
    Source model = split_off(&source, fields.model_bytes);
    if (trial->recipe.keeps_model) copy_bytes(&model, model.left / 4 * 4, archive);
    else repair_model(model, archive);
    const long index_start = ftell(archive);
    fields.model_bytes = index_start - model_start;

    IndexEntry index[MOST_CHUNKS + 1]; /* and room for the head's checksum */
    const size_t index_bytes = fields.chunks * sizeof *index + HEAD_CHECKSUM_BYTES;
    draw(&source, index, index_bytes);
    fields.head_bytes = index_start + fwrite(index, 1, index_bytes, archive);
    fields.clusters = 0;
    for (uint32_t i = 0; i < fields.chunks; i++) {
        index[i].sector = clamp(index[i].sector, i ? index[i - 1].sector + 1 : 0,
                                fields.sectors - fields.chunks + i);
        const Source chunk = split_off(&source, index[i].bytes);
        (trial->recipe.keeps_directories ? keep_chunk : repair_chunk)(chunk, &index[i], archive);
        fields.clusters += index[i].clusters;
    }
    fields.chained_clusters = clamp(fields.chained_clusters, 0, fields.clusters);
    fields.chains = clamp(fields.chains, 0, fields.chained_clusters);

    if (fclose(archive)) abort();
    memcpy(bytes, &fields, sizeof fields);
    memcpy(bytes + index_start, index, index_bytes);
    trial->bytes = (uint8_t *)bytes;
}

void repair_checksums(uint8_t *archive, size_t length)
{
    HeadFields fields;
    draw(&(Source){archive, length}, &fields, sizeof fields);
    const size_t index_bytes = fields.chunks * sizeof(IndexEntry);
    if (fields.head_bytes > length || fields.head_bytes < index_bytes + HEAD_CHECKSUM_BYTES) return;
    uint8_t *index_end = archive + fields.head_bytes - HEAD_CHECKSUM_BYTES;
    Source chunks = {archive + fields.head_bytes, length - fields.head_bytes};
    for (uint8_t *at = index_end - index_bytes; at < index_end; at += sizeof(IndexEntry)) {
        IndexEntry entry;
        memcpy(&entry, at, sizeof entry);
        const Source chunk = split_off(&chunks, entry.bytes);
        entry.checksum = crc32_z(0, chunk.at, chunk.left);
        memcpy(at, &entry, sizeof entry);
    }
    const uint32_t checksum = crc32_z(0, archive, index_end - archive);
    memcpy(index_end, &checksum, sizeof checksum);
}

Trial trial_of_input(const uint8_t *input, size_t size)
{
    Source source = {input, size};
    Trial trial;
    draw(&source, &trial.recipe, sizeof trial.recipe);
    if (trial.recipe.keeps_lengths) {
        trial.length = source.left;
        trial.bytes = must_allocate(trial.length, 1);
        draw(&source, trial.bytes, trial.length);
    } else {
        repair_lengths(source, &trial);
    }
    repair_checksums(trial.bytes, trial.length);
    return trial;
}
