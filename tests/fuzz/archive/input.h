/* The fuzzer's input: an ArchiveRecipe, and then an archive that is repaired before it is read, so
 * that most mutations get past the head's checks. Bytes that are missing at the end count as 0. */
#ifndef TPCGPU_TESTS_FUZZ_ARCHIVE_INPUT_H
#define TPCGPU_TESTS_FUZZ_ARCHIVE_INPUT_H

#include <stddef.h>
#include <stdint.h>

typedef struct ArchiveRecipe {
    uint8_t keeps_lengths : 1;     /* only the checksums are repaired */
    uint8_t keeps_model : 1;       /* it need not parse */
    uint8_t keeps_directories : 1; /* they need not add up */
    uint8_t skips_bad_chunks : 1;
    uint8_t memory : 2;  /* modulo 3 */
    uint8_t reopens : 1; /* scratch memory that has grown for an earlier input hides an overrun */
    uint8_t is_odd : 1;  /* the archive's address, in host memory */
    uint8_t first_sector : 2, sectors : 2; /* 0 sectors are all the rest */
    uint8_t limit_shift : 4;               /* max_clusters is MOST_CLUSTERS shifted down by this */
} ArchiveRecipe;

enum { MOST_CLUSTERS = 1 << 14 };

typedef struct Trial {
    ArchiveRecipe recipe;
    uint8_t *bytes; /* to be freed */
    size_t length;
} Trial;

Trial trial_of_input(const uint8_t *input, size_t size);

/* Of the head and of every chunk, as far as they can be found. */
void repair_checksums(uint8_t *archive, size_t length);

#endif
