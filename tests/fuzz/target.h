/* What each target gives to entry.c. */
#ifndef TPCGPU_TESTS_FUZZ_TARGET_H
#define TPCGPU_TESTS_FUZZ_TARGET_H

#include <tpcgpu/tpcgpu.h>

#include "base/failure.h"

/* `reference` is NULL if the CPU is tested. */
void open_target(tpcgpu_context *tested, tpcgpu_context *reference);

/* If it is false, failure_message() says why. */
bool passes(const uint8_t *input, size_t size);

#endif
