#include "fuzz/archive/judge.h"

#include <stdio.h>

#include "support/support.h"

/* A decompressor may keep this much memory. The fixed part is for the model's tables. */
enum { FIXED_BYTES = 16 << 20, BYTES_PER_CLUSTER = 64, BYTES_PER_ARCHIVE_BYTE = 16 };

typedef struct Outcome {
    tpcgpu_status status;
    char message[512];
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    uint64_t cluster_count, rows;
    uint32_t chunk_count;
    tpcgpu_chunk_info chunks[TPCGPU_MAX_SECTORS];
} Outcome;

/* For the calls that no input can make fail. */
static void must(tpcgpu_status status)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    abort();
}

static uint64_t held_bytes(const tpcgpu_context *context)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    must(tpcgpu_context_describe(context, &info));
    return info.held_bytes[0] + info.held_bytes[1] + info.held_bytes[2];
}

static void reopen(Subject *subject)
{
    tpcgpu_decompressor_destroy(subject->decompressor);
    subject->foreign_bytes = held_bytes(subject->context);
    subject->allowed_bytes = 0;
    must(tpcgpu_decompressor_create(subject->context, &subject->decompressor));
}

ArchiveJudge *open_archive_judge(tpcgpu_context *tested, tpcgpu_context *reference)
{
    ArchiveJudge *judge = must_allocate(1, sizeof *judge);
    judge->tested.context = tested;
    judge->reference.context = reference;
    return judge;
}

void close_archive_judge(ArchiveJudge *judge)
{
    tpcgpu_decompressor_destroy(judge->tested.decompressor);
    tpcgpu_decompressor_destroy(judge->reference.decompressor);
    free(judge);
}

static uint64_t max_clusters(ArchiveRecipe recipe) { return MOST_CLUSTERS >> recipe.limit_shift; }

static void apply_recipe(tpcgpu_decompressor *decompressor, ArchiveRecipe recipe)
{
    const int last = recipe.sectors ? recipe.first_sector + recipe.sectors - 1 : 255;
    must(tpcgpu_decompressor_set(decompressor, "first_sector", recipe.first_sector));
    must(tpcgpu_decompressor_set(decompressor, "last_sector", last));
    must(tpcgpu_decompressor_set(decompressor, "skip_bad_chunks", recipe.skips_bad_chunks));
    must(tpcgpu_decompressor_set(decompressor, "max_clusters", (double)max_clusters(recipe)));
}

/* Gives the buffer's records, and destroys it. */
static void *drain(tpcgpu_buffer *buffer, uint64_t *length)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    must(tpcgpu_buffer_describe(buffer, &info));
    void *records = must_allocate(*length = info.length, info.record_bytes);
    must(tpcgpu_buffer_read(buffer, 0, info.length, records));
    tpcgpu_buffer_destroy(buffer);
    return records;
}

static void decode_buffer(const Subject *subject, tpcgpu_buffer *archive, tpcgpu_memory memory,
                          Outcome *outcome)
{
    tpcgpu_clusters output = {.struct_size = sizeof output};
    must(tpcgpu_buffer_create(subject->context, TPCGPU_RECORD_CLUSTER, memory, &output.clusters));
    must(tpcgpu_buffer_create(subject->context, TPCGPU_RECORD_U32, memory, &output.counts));
    tpcgpu_archive_measure_head(NULL, 0,
                                NULL); /* so that no earlier message passes for a new one */
    outcome->status = tpcgpu_decompressor_run(subject->decompressor, archive, &output);
    snprintf(outcome->message, sizeof outcome->message, "%s",
             outcome->status ? tpcgpu_last_error() : "");
    outcome->clusters = drain(output.clusters, &outcome->cluster_count);
    outcome->counts = drain(output.counts, &outcome->rows);
    for (uint32_t i = 0; i < TPCGPU_MAX_SECTORS; outcome->chunk_count = ++i) {
        outcome->chunks[i].struct_size = sizeof *outcome->chunks;
        if (tpcgpu_decompressor_report_chunk(subject->decompressor, i, &outcome->chunks[i])) break;
    }
}

/* In host memory the archive ends with its allocation, so that a sanitizer sees any overrun. */
static void decode(Subject *subject, const Trial *trial, Outcome *outcome)
{
    const ArchiveRecipe recipe = trial->recipe;
    const tpcgpu_memory memory = recipe.memory % 3;
    if (recipe.reopens || !subject->decompressor) reopen(subject);
    apply_recipe(subject->decompressor, recipe);
    uint8_t *copy = must_allocate(recipe.is_odd + trial->length, 1);
    tpcgpu_buffer *archive;
    if (memory == TPCGPU_MEMORY_HOST)
        must(tpcgpu_buffer_wrap(subject->context, TPCGPU_RECORD_BYTE, memory, copy + recipe.is_odd,
                                0, trial->length, &archive));
    else must(tpcgpu_buffer_create(subject->context, TPCGPU_RECORD_BYTE, memory, &archive));
    must(tpcgpu_buffer_write(archive, trial->bytes, trial->length));
    decode_buffer(subject, archive, memory, outcome);
    tpcgpu_buffer_destroy(archive);
    free(copy);
}

static bool memory_is_bounded(Subject *subject, const Trial *trial)
{
    const uint64_t allowed = FIXED_BYTES + BYTES_PER_CLUSTER * max_clusters(trial->recipe) +
                             BYTES_PER_ARCHIVE_BYTE * trial->length;
    const uint64_t held = held_bytes(subject->context) - subject->foreign_bytes;
    if (allowed > subject->allowed_bytes) subject->allowed_bytes = allowed;
    return held <= subject->allowed_bytes || FAILURE("it holds %zu bytes", (size_t)held);
}

static bool fails_cleanly(const Outcome *outcome)
{
    if (outcome->status != TPCGPU_ERROR_DATA && outcome->status != TPCGPU_ERROR_SETTING)
        return FAILURE("it fails with status %d: %s", outcome->status, outcome->message);
    if (!*outcome->message || strstr(outcome->message, "NULL"))
        return FAILURE("it fails without a message");
    return !(outcome->cluster_count || outcome->rows) || FAILURE("it fails, but leaves an output");
}

static bool rows_are_sorted(const Outcome *outcome)
{
    uint64_t first = 0;
    for (size_t row = 0; row < outcome->rows; first += outcome->counts[row++]) {
        const uint64_t end = first + outcome->counts[row];
        if (end > outcome->cluster_count) return FAILURE("row %zu ends after the clusters", row);
        for (uint64_t i = first + 1; i < end; i++)
            if (compare_canonically(&outcome->clusters[i - 1], &outcome->clusters[i]) > 0)
                return FAILURE("row %zu is not in canonical order", row);
    }
    return first == outcome->cluster_count || FAILURE("some clusters are in no row");
}

static bool sectors_are_the_whole_chunks(const Outcome *outcome, const Trial *trial)
{
    enum { SECTORS_OFFSET = 54 };
    uint16_t shape[2];
    memcpy(shape, trial->bytes + SECTORS_OFFSET, sizeof shape);
    const size_t sectors = shape[0], rows = shape[1];
    if (outcome->rows != sectors * rows) return FAILURE("it has %zu counts", (size_t)outcome->rows);
    uint64_t clusters = 0, bytes = 0;
    for (uint32_t i = 0; i < outcome->chunk_count; i++) {
        const tpcgpu_chunk_info *chunk = &outcome->chunks[i];
        if (chunk->fault != TPCGPU_CHUNK_WHOLE) {
            if (trial->recipe.skips_bad_chunks || chunk->fault == TPCGPU_CHUNK_UNREAD) continue;
            return FAILURE("it succeeds, though chunk %u is bad", i);
        }
        uint64_t own = 0;
        for (size_t row = 0; row < rows; row++) own += outcome->counts[chunk->sector * rows + row];
        if (own != chunk->clusters) return FAILURE("chunk %u gives %zu clusters", i, (size_t)own);
        clusters += own;
        bytes += chunk->size_bytes;
    }
    if (clusters != outcome->cluster_count) return FAILURE("some clusters are of no whole chunk");
    return (clusters <= max_clusters(trial->recipe) && clusters <= 128 * bytes) ||
           FAILURE("%zu clusters are too many", (size_t)clusters);
}

static bool same_outcome(const Outcome *a, const Outcome *b)
{
    if (a->status != b->status || strcmp(a->message, b->message) != 0)
        return FAILURE("it ends with %d '%s', not %d '%s'", a->status, a->message, b->status,
                       b->message);
    if (a->chunk_count != b->chunk_count ||
        memcmp(a->chunks, b->chunks, a->chunk_count * sizeof *a->chunks) != 0)
        return FAILURE("the reports of the chunks differ");
    if (a->rows != b->rows || memcmp(a->counts, b->counts, a->rows * sizeof *a->counts) != 0)
        return FAILURE("the counts differ");
    return (a->cluster_count == b->cluster_count &&
            !memcmp(a->clusters, b->clusters, a->cluster_count * sizeof *a->clusters)) ||
           FAILURE("the clusters differ");
}

static bool has_bad_stream(const Outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->chunk_count; i++)
        if (outcome->chunks[i].fault == TPCGPU_CHUNK_STREAM) return true;
    return false;
}

bool judge_archive(ArchiveJudge *judge, const uint8_t *input, size_t size)
{
    const Trial trial = trial_of_input(input, size);
    Outcome actual = {0}, expected = {0};
    decode(&judge->tested, &trial, &actual);
    judge->bad_streams += has_bad_stream(&actual);
    bool is_right =
        memory_is_bounded(&judge->tested, &trial) &&
        (actual.status ? fails_cleanly(&actual)
                       : rows_are_sorted(&actual) && sectors_are_the_whole_chunks(&actual, &trial));
    if (is_right && judge->reference.context) {
        decode(&judge->reference, &trial, &expected);
        is_right = same_outcome(&actual, &expected);
    }
    void *arrays[] = {actual.clusters, actual.counts, expected.clusters, expected.counts,
                      trial.bytes};
    for (size_t i = 0; i < COUNT(arrays); i++) free(arrays[i]);
    return is_right;
}
