#include "fuzz/target.h"

#include <string.h>

#include "common/o2/format.h"
#include "fuzz/decoding.h"
#include "fuzz/o2/input.h"

/* A decompressor may keep this much memory. */
enum { FIXED_BYTES = 4 << 20, BYTES_PER_FLAT_BYTE = 8 };

typedef struct Subject {
    tpcgpu_context *context;
    tpcgpu_o2_decompressor *decompressor;
    size_t longest; /* flat buffer that it has seen */
} Subject;

static Subject tested_subject, reference_subject;

void open_target(tpcgpu_context *tested, tpcgpu_context *reference)
{
    tested_subject.context = tested;
    reference_subject.context = reference;
}

static Decoded decode(Subject *subject, const O2Trial *trial)
{
    const O2Recipe recipe = trial->recipe;
    if (recipe.reopens || !subject->decompressor) {
        tpcgpu_o2_decompressor_destroy(subject->decompressor);
        must(tpcgpu_o2_decompressor_create(subject->context, NULL, &subject->decompressor));
        subject->longest = 0;
    }
    if (subject->longest < trial->length) subject->longest = trial->length;
    must(
        tpcgpu_o2_decompressor_set(subject->decompressor, "decoded_time_shift", recipe.time_shift));
    const Decoding call = begin_decoding(subject->context, recipe.memory % 3, recipe.is_odd,
                                         trial->bytes, trial->length);
    return end_decoding(
        call, tpcgpu_o2_decompressor_run(subject->decompressor, call.input, &call.output));
}

static bool memory_is_bounded(const Subject *subject)
{
    const uint64_t held = held_bytes(subject->context);
    return held <= FIXED_BYTES + BYTES_PER_FLAT_BYTE * subject->longest ||
           FAILURE("it holds %zu bytes", (size_t)held);
}

static bool has_the_headers_clusters(const Decoded *decoded, const O2Trial *trial)
{
    tpcgpu_o2_header header;
    memcpy(&header, trial->bytes, sizeof header);
    uint64_t sum = 0;
    for (uint64_t row = 0; row < decoded->rows; row++) sum += decoded->counts[row];
    if (decoded->rows != O2_ROWS || sum != decoded->cluster_count)
        return FAILURE("the counts do not add up to the clusters");
    if (sum != (uint64_t)header.attached + header.unattached)
        return FAILURE("the clusters are not as many as the header says");
    return sum * sizeof(tpcgpu_cluster) <= trial->length ||
           FAILURE("the clusters are larger than the flat buffer");
}

bool passes(const uint8_t *input, size_t size)
{
    const O2Trial trial = o2_trial_of_input(input, size);
    Decoded actual = decode(&tested_subject, &trial), expected = {0};
    bool is_right =
        memory_is_bounded(&tested_subject) &&
        (actual.status ? fails_cleanly(&actual) : has_the_headers_clusters(&actual, &trial));
    if (is_right && reference_subject.context) {
        expected = decode(&reference_subject, &trial);
        is_right = same_decoded(&actual, &expected);
    }
    free_decoded(&actual);
    free_decoded(&expected);
    free(trial.bytes);
    return is_right;
}
