#include "commands.h"
#include "data_set.h"
#include "raw_input.h"

static const char *const DEPENDENTS[] = {DIGIT_LABELS_NPY, DIGIT_LABEL_OFFSETS_NPY, CLUSTERS_NPY,
                                         CLUSTER_COUNTS_NPY, NULL};

DEFINE_PROCESSOR(decoder)

static bool run(Job *job, const Arrays *arrays)
{
    const tpcgpu_pages input = pages_of(arrays);
    const tpcgpu_digits output = {.struct_size = sizeof output, .digits = arrays->out[0]};
    return pages_succeeded(job, tpcgpu_decoder_run(job->processor, &input, &output));
}

static bool summarize(Job *job, const Arrays *arrays)
{
    (void)arrays;
    tpcgpu_page_report report = {.struct_size = sizeof report};
    if (!succeeded(tpcgpu_decoder_report_pages(job->processor, &report))) return false;
    summarize_pages(job, &report);
    return true;
}

const Step DECODE = {PROCESSOR(decoder, TPCGPU_FOR_DECODER),
                     .inputs = {&PAGES_FILE},
                     .outputs = {&DIGITS_FILE},
                     .dependents = DEPENDENTS,
                     .run = run,
                     .summarize = summarize};
