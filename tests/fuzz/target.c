/* libFuzzer's entry points. TPCGPU_BACKEND is tested; any other than the CPU is compared with it.
 */
#include <stdio.h>

#include "fuzz/input.h"
#include "raw_judge/judge.h"

enum { INPUTS_PER_CLUSTER_RUN = 32, INPUTS_PER_NEW_READER = 8 };

static Judge *judge;

static tpcgpu_context *open_backend(const char *backend)
{
    const tpcgpu_context_options options = {
        .struct_size = sizeof options, .backend = backend, .threads = 1};
    tpcgpu_context *context;
    if (tpcgpu_context_create(&options, &context) == TPCGPU_OK) return context;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    exit(EXIT_FAILURE);
}

/* Plugins must be loaded before libFuzzer looks for counters. It finds these functions by name. */
__attribute__((visibility("default"))) int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *backend = getenv("TPCGPU_BACKEND");
    const bool is_cpu = !backend || !strcmp(backend, "cpu");
    judge = open_judge(open_backend(is_cpu ? "cpu" : backend), is_cpu ? NULL : open_backend("cpu"),
                       NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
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
    if (!(with_clusters ? judge_clusters : judge_digits)(judge, &frame)) {
        fprintf(stderr, "%s\n", failure_message());
        abort();
    }
    free(frame.pages);
    return 0;
}
