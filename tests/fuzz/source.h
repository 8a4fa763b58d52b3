/* What is left of a fuzzer's input. */
#ifndef TPCGPU_TESTS_FUZZ_SOURCE_H
#define TPCGPU_TESTS_FUZZ_SOURCE_H

#include <stdint.h>
#include <string.h>

typedef struct Source {
    const uint8_t *at;
    size_t left;
} Source;

/* The next bytes, or as many as there are. */
static inline Source split_off(Source *source, size_t bytes)
{
    const Source part = {source->at, bytes < source->left ? bytes : source->left};
    source->at += part.left;
    source->left -= part.left;
    return part;
}

/* Those that are missing are 0. */
static inline void draw(Source *source, void *to, size_t bytes)
{
    const Source part = split_off(source, bytes);
    memset(to, 0, bytes);
    if (part.left) memcpy(to, part.at, part.left);
}

#endif
