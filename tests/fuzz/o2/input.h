/* The fuzzer's input: an O2Recipe, and then the flat buffer itself, or what a sound one is built
 * from and the damage that is done to it. Bytes that are missing at the end count as 0. */
#ifndef TPCGPU_TESTS_FUZZ_O2_INPUT_H
#define TPCGPU_TESTS_FUZZ_O2_INPUT_H

#include <stddef.h>
#include <stdint.h>

typedef struct O2Recipe {
    uint8_t is_literal : 1;
    uint8_t keeps_places : 1; /* rows and sectors need not be in range */
    uint8_t is_packed : 1;    /* no column is aligned, and the last ends with the buffer */
    uint8_t memory : 2;       /* modulo 3 */
    uint8_t reopens : 1; /* scratch memory that has grown for an earlier input hides an overrun */
    uint8_t is_odd : 1;  /* the buffer's address, in host memory */
    uint8_t keeps_field : 1; /* it is any float, and not one from -12.8 to 12.7 kG */
    int8_t time_shift;
} O2Recipe;

typedef struct O2Trial {
    O2Recipe recipe;
    uint8_t *bytes; /* to be freed */
    size_t length;
} O2Trial;

O2Trial o2_trial_of_input(const uint8_t *input, size_t size);

#endif
