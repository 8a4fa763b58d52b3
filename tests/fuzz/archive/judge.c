#include "fuzz/archive/judge.h"

#include "fuzz/decoding.h"
#include "support/support.h"

/* A decompressor may keep this much memory. The fixed part is for the model's tables. */
enum { FIXED_BYTES = 16 << 20, BYTES_PER_CLUSTER = 64, BYTES_PER_ARCHIVE_BYTE = 16 };

typedef struct Outcome {
    Decoded decoded;
    uint32_t chunk_count;
    tpcgpu_chunk_info chunks[TPCGPU_MAX_SECTORS];
} Outcome;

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

static void decode(Subject *subject, const Trial *trial, Outcome *outcome)
{
    const ArchiveRecipe recipe = trial->recipe;
    if (recipe.reopens || !subject->decompressor) reopen(subject);
    apply_recipe(subject->decompressor, recipe);
    const Decoding call = begin_decoding(subject->context, recipe.memory % 3, recipe.is_odd,
                                         trial->bytes, trial->length);
    outcome->decoded = end_decoding(
        call, tpcgpu_decompressor_run(subject->decompressor, call.input, &call.output));
    for (uint32_t i = 0; i < TPCGPU_MAX_SECTORS; outcome->chunk_count = ++i) {
        outcome->chunks[i].struct_size = sizeof *outcome->chunks;
        if (tpcgpu_decompressor_report_chunk(subject->decompressor, i, &outcome->chunks[i])) break;
    }
}

static bool memory_is_bounded(Subject *subject, const Trial *trial)
{
    const uint64_t allowed = FIXED_BYTES + BYTES_PER_CLUSTER * max_clusters(trial->recipe) +
                             BYTES_PER_ARCHIVE_BYTE * trial->length;
    const uint64_t held = held_bytes(subject->context) - subject->foreign_bytes;
    if (allowed > subject->allowed_bytes) subject->allowed_bytes = allowed;
    return held <= subject->allowed_bytes || FAILURE("it holds %zu bytes", (size_t)held);
}

static bool rows_are_sorted(const Decoded *decoded)
{
    uint64_t first = 0;
    for (size_t row = 0; row < decoded->rows; first += decoded->counts[row++]) {
        const uint64_t end = first + decoded->counts[row];
        if (end > decoded->cluster_count) return FAILURE("row %zu ends after the clusters", row);
        for (uint64_t i = first + 1; i < end; i++)
            if (compare_canonically(&decoded->clusters[i - 1], &decoded->clusters[i]) > 0)
                return FAILURE("row %zu is not in canonical order", row);
    }
    return first == decoded->cluster_count || FAILURE("some clusters are in no row");
}

static bool sectors_are_the_whole_chunks(const Outcome *outcome, const Trial *trial)
{
    enum { SECTORS_OFFSET = 54 };
    uint16_t shape[2];
    memcpy(shape, trial->bytes + SECTORS_OFFSET, sizeof shape);
    const size_t sectors = shape[0], rows = shape[1];
    if (outcome->decoded.rows != sectors * rows)
        return FAILURE("it has %zu counts", (size_t)outcome->decoded.rows);
    uint64_t clusters = 0, bytes = 0;
    for (uint32_t i = 0; i < outcome->chunk_count; i++) {
        const tpcgpu_chunk_info *chunk = &outcome->chunks[i];
        if (chunk->fault != TPCGPU_CHUNK_WHOLE) {
            if (trial->recipe.skips_bad_chunks || chunk->fault == TPCGPU_CHUNK_UNREAD) continue;
            return FAILURE("it succeeds, though chunk %u is bad", i);
        }
        uint64_t own = 0;
        for (size_t row = 0; row < rows; row++)
            own += outcome->decoded.counts[chunk->sector * rows + row];
        if (own != chunk->clusters) return FAILURE("chunk %u gives %zu clusters", i, (size_t)own);
        clusters += own;
        bytes += chunk->size_bytes;
    }
    if (clusters != outcome->decoded.cluster_count)
        return FAILURE("some clusters are of no whole chunk");
    return (clusters <= max_clusters(trial->recipe) && clusters <= 128 * bytes) ||
           FAILURE("%zu clusters are too many", (size_t)clusters);
}

static bool same_outcome(const Outcome *a, const Outcome *b)
{
    return same_decoded(&a->decoded, &b->decoded) &&
           ((a->chunk_count == b->chunk_count &&
             !memcmp(a->chunks, b->chunks, a->chunk_count * sizeof *a->chunks)) ||
            FAILURE("the reports of the chunks differ"));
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
    bool is_right = memory_is_bounded(&judge->tested, &trial) &&
                    (actual.decoded.status ? fails_cleanly(&actual.decoded)
                                           : rows_are_sorted(&actual.decoded) &&
                                                 sectors_are_the_whole_chunks(&actual, &trial));
    if (is_right && judge->reference.context) {
        decode(&judge->reference, &trial, &expected);
        is_right = same_outcome(&actual, &expected);
    }
    free_decoded(&actual.decoded);
    free_decoded(&expected.decoded);
    free(trial.bytes);
    return is_right;
}
