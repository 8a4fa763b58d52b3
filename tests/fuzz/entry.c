/* libFuzzer's entry points. They test TPCGPU_BACKEND, and compare a GPU with the CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz/target.h"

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
    static tpcgpu_context *volatile tested,
        *volatile reference; /* kept, so that they are no leak */
    tested = open_backend(is_cpu ? "cpu" : backend);
    if (!is_cpu) reference = open_backend("cpu");
    open_target(tested, reference);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (passes(input, size)) return 0;
    fprintf(stderr, "%s\n", failure_message());
    abort();
}
