/* The fuzzer's kind of input, from a seed: see fuzz/README.md. */
#include "archive/samples.h"
#include "fuzz/archive/judge.h"

static uint32_t head_bytes_of(Flat archive)
{
    uint64_t bytes;
    ASSERT_OK(tpcgpu_archive_measure_head(archive.bytes, archive.length, &bytes));
    return (uint32_t)bytes;
}

static uint8_t *input_of(ArchiveRecipe recipe, Flat archive)
{
    uint8_t *input = allocate_zeroed(sizeof recipe + archive.length, 1);
    memcpy(input, &recipe, sizeof recipe);
    memcpy(input + sizeof recipe, archive.bytes, archive.length);
    return input;
}

/* Or else the repairs have fallen behind the format, and the fuzzer reaches little. */
START_TEST(repairs_leave_a_sound_archive_alone)
{
    for (uint32_t i = 0; i < SAMPLE_ARCHIVES; i++) {
        const Flat archive = sample_archive(i);
        uint8_t *input = input_of((ArchiveRecipe){0}, archive);
        const Trial trial = trial_of_input(input, sizeof(ArchiveRecipe) + archive.length);
        ck_assert_uint_eq(trial.length, archive.length);
        ck_assert(!memcmp(trial.bytes, archive.bytes, archive.length));
        free(trial.bytes);
        free(input);
        free(archive.bytes);
    }
}
END_TEST

/* The detector and the model's constants come early in the head, and the index last. */
static void mutate(Random *random, uint8_t *bytes, uint32_t length, uint32_t head_bytes)
{
    static const float odd_floats[] = {1e-45f, 1e-30f, 1e30f, 3e38f, INFINITY, NAN, -1, 0};
    const uint32_t starts[] = {0, 0, head_bytes - 52, head_bytes, head_bytes},
                   spans[] = {min_u32(head_bytes, 500), head_bytes, 48, 8, length - head_bytes};
    const uint32_t part = random_below(random, COUNT(starts));
    const uint32_t at = min_u32(starts[part] + random_below(random, spans[part]), length - 1);
    const uint32_t kind = random_below(random, 4);
    if (kind == 0) memcpy(bytes + at - at % 4, &odd_floats[random_below(random, 8)], sizeof(float));
    else if (kind == 1) bytes[at] = (uint8_t)random_bits(random);
    else bytes[at] ^= 1 << random_below(random, 8);
}

static ArchiveRecipe random_recipe(Random *random)
{
    ArchiveRecipe recipe = {0};
    const uint64_t bits = random_bits(random);
    if (random_below(random, 4) == 0) memcpy(&recipe, &bits, sizeof recipe);
    else recipe.skips_bad_chunks = bits & 1;
    return recipe;
}

START_TEST(mutated_archives_end_alike_everywhere)
{
    Random random = {700 + (uint64_t)_i};
    const uint32_t trials = is_short_run() ? 6 : 150;
    const Flat archive = sample_archive(_i % SAMPLE_ARCHIVES);
    ArchiveJudge *judge = open_archive_judge(test_context, reference_context);
    for (uint32_t i = 0; i < trials; i++) {
        uint8_t *input = input_of(random_recipe(&random), archive);
        for (uint32_t edits = 1 + random_below(&random, 3); edits; edits--)
            mutate(&random, input + sizeof(ArchiveRecipe), (uint32_t)archive.length,
                   head_bytes_of(archive));
        ck_assert_msg(judge_archive(judge, input, sizeof(ArchiveRecipe) + archive.length),
                      "trial %u: %s", i, failure_message());
        free(input);
    }
    if (archive.length > head_bytes_of(archive) && !is_short_run())
        ck_assert_uint_ge(judge->bad_streams, trials / 4);
    close_archive_judge(judge);
    free(archive.bytes);
}
END_TEST

void add_hostile_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "hostile", ""),
          *large = add_case(suite, "more hostile", "large");
    add_shared_test(tests, repairs_leave_a_sound_archive_alone, 0, 1);
    add_shared_test(tests, mutated_archives_end_alike_everywhere, 0, 5);
    add_shared_test(large, mutated_archives_end_alike_everywhere, 5, 2 * SAMPLE_ARCHIVES);
}
