/* The fuzzer's input: a frame in few bytes, so that most mutations leave its pages nearly sound.
 *
 * A FrameRecipe comes first. Each page is a PageRecipe, its edits and its payload. Bytes that are
 * missing at the end count as 0. */
#ifndef TPCGPU_TESTS_FUZZ_PAGES_INPUT_H
#define TPCGPU_TESTS_FUZZ_PAGES_INPUT_H

#include "raw_judge/oracle.h"

typedef struct FrameRecipe {
    uint8_t first_orbit : 2, buffer_pages : 2, memory : 2, unused : 2;
    uint8_t bins; /* its square is Frame.bins */
} FrameRecipe;

typedef struct PageRecipe {
    uint8_t version : 2; /* less 1 */
    uint8_t endpoint : 1;
    uint8_t counts_samples : 1; /* `samples` is added to the right number */
    uint8_t is_filled : 1;      /* version 4: sound records come before the payload's own */
    uint8_t follows : 1;        /* it is the next page of the link and orbit before */
    uint8_t edits : 2;
    uint8_t cru, orbit; /* the upper halves reach past the detector's and the frame's end */
    uint8_t span, first, records;
    uint16_t time_offset : 12, flags : 4;
    uint16_t samples : 5, payload_bytes : 11;
} PageRecipe;

/* Flips bits of the finished page, at an offset from its start or back from its used size. */
typedef struct Edit {
    uint8_t offset : 7, from_end : 1;
    uint8_t bits;
} Edit;

/* Its pages are to be freed. */
Frame frame_of_input(const Readout *readout, const uint8_t *input, size_t size);

#endif
