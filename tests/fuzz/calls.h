/* The library's calls that no input can make fail. */
#ifndef TPCGPU_TESTS_FUZZ_CALLS_H
#define TPCGPU_TESTS_FUZZ_CALLS_H

#include <stdio.h>
#include <stdlib.h>
#include <tpcgpu/tpcgpu.h>

#include "base/failure.h"

static inline void must(tpcgpu_status status)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    abort();
}

static inline uint64_t held_bytes(const tpcgpu_context *context)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    must(tpcgpu_context_describe(context, &info));
    return info.held_bytes[0] + info.held_bytes[1] + info.held_bytes[2];
}

#endif
