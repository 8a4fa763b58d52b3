#include "fuzz/target.h"

#include "fuzz/pages/input.h"
#include "raw_judge/judge.h"

enum { INPUTS_PER_CLUSTER_RUN = 32, INPUTS_PER_NEW_READER = 8 };

static Judge *judge;

void open_target(tpcgpu_context *tested, tpcgpu_context *reference)
{
    judge = open_judge(tested, reference, NULL);
}

bool passes(const uint8_t *input, size_t size)
{
    /* By a hash, so that mutations cannot settle on the slower kinds of run. */
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++) hash = (hash + input[i]) * 2654435761u;
    const bool with_clusters = (hash >> 16) % INPUTS_PER_CLUSTER_RUN == 0;

    /* Scratch memory that has grown for an earlier input hides an overrun. */
    if ((hash >> 24) % INPUTS_PER_NEW_READER == 0) {
        close_reader(&judge->tested);
        judge->tested = open_reader(judge->tested.context, judge->detector);
    }

    const Frame frame = frame_of_input(&(Readout){judge->sectors, judge->channel_map}, input, size);
    const bool is_right = (with_clusters ? judge_clusters : judge_digits)(judge, &frame);
    free(frame.pages);
    return is_right;
}
