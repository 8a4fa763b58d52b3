#include "fuzz/target.h"

#include "fuzz/archive/judge.h"

static ArchiveJudge *judge;

void open_target(tpcgpu_context *tested, tpcgpu_context *reference)
{
    judge = open_archive_judge(tested, reference);
}

bool passes(const uint8_t *input, size_t size) { return judge_archive(judge, input, size); }
