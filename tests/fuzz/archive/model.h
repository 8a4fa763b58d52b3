#ifndef TPCGPU_TESTS_FUZZ_ARCHIVE_MODEL_H
#define TPCGPU_TESTS_FUZZ_ARCHIVE_MODEL_H

#include <stdio.h>

#include "fuzz/source.h"

/* Writes a model that parses, and is otherwise as close to `source` as can be. */
void repair_model(Source source, FILE *model);

#endif
