/* Writes the fuzzer's first inputs into the current directory. It is a suite, since the sample
 * archives are made under Check's assertions. */
#include <stdio.h>

#include "archive/samples.h"
#include "fuzz/archive/input.h"

START_TEST(write_seed)
{
    const ArchiveRecipe recipe = {.skips_bad_chunks = _i % 2, .reopens = _i % 2};
    const Flat archive = sample_archive(_i / 2);
    char name[16];
    snprintf(name, sizeof name, "seed%d", _i);
    FILE *file = fopen(name, "wb");
    ck_assert(file && fwrite(&recipe, sizeof recipe, 1, file) &&
              fwrite(archive.bytes, archive.length, 1, file) && !fclose(file));
    free(archive.bytes);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("seeds");
    tcase_add_loop_test(add_case(suite, "seeds", ""), write_seed, 0, 2 * SAMPLE_ARCHIVES);
    return suite;
}
