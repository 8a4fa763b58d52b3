/* What must hold for any bytes that a decompressor is given. The tests and the fuzzer both demand
 * it. Nothing here calls Check. */
#ifndef TPCGPU_TESTS_FUZZ_ARCHIVE_JUDGE_H
#define TPCGPU_TESTS_FUZZ_ARCHIVE_JUDGE_H

#include <tpcgpu/tpcgpu.h>

#include "base/failure.h"
#include "fuzz/archive/input.h"

typedef struct Subject {
    tpcgpu_context *context;
    tpcgpu_decompressor *decompressor;
    uint64_t foreign_bytes; /* that the context held before it had the decompressor */
    uint64_t allowed_bytes; /* for the largest archive since then */
} Subject;

typedef struct ArchiveJudge {
    Subject tested, reference;
    uint64_t bad_streams; /* inputs so far that had one, and so reached the entropy decoder */
} ArchiveJudge;

/* `reference` may be NULL. Nothing else may allocate in the contexts while the judge is open. */
ArchiveJudge *open_archive_judge(tpcgpu_context *tested, tpcgpu_context *reference);
void close_archive_judge(ArchiveJudge *judge);

/* If it is false, failure_message() says why. */
bool judge_archive(ArchiveJudge *judge, const uint8_t *input, size_t size);

#endif
