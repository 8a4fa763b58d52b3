#include <inttypes.h>
#include <tpcgpu/clusterizer.h>

#include "budget.h"
#include "clusters.h"
#include "pages.h"

struct tpcgpu_clusterizer {
    Processor processor;
    tpcgpu_clusterizer_job job;
    PageList pages;
};

static const ProcessorType TYPE = PROCESSOR_TYPE(
    tpcgpu_clusterizer, TPCGPU_PROCESSOR_CLUSTERIZER,
    .outputs = HAS(OUT_CLUSTERS) | HAS(OUT_COUNTS) | HAS(OUT_LABELS) | HAS(OUT_LABEL_OFFSETS));

tpcgpu_status tpcgpu_clusterizer_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                        tpcgpu_clusterizer **clusterizer)
{
    return processor_create(&TYPE, context, detector, clusterizer);
}

tpcgpu_status tpcgpu_clusterizer_destroy(tpcgpu_clusterizer *clusterizer)
{
    return handle_destroy(clusterizer, &TYPE.handle);
}

tpcgpu_status tpcgpu_clusterizer_set(tpcgpu_clusterizer *clusterizer, const char *name,
                                     double value)
{
    return processor_set(clusterizer, &TYPE, name, value);
}

tpcgpu_status tpcgpu_clusterizer_get(const tpcgpu_clusterizer *clusterizer, const char *name,
                                     double *value)
{
    return processor_get(clusterizer, &TYPE, name, value);
}

tpcgpu_status tpcgpu_clusterizer_bound_memory(const tpcgpu_clusterizer *clusterizer,
                                              const tpcgpu_call_size *size,
                                              tpcgpu_memory_bound *bound)
{
    return budget_bound(clusterizer, &TYPE, size, bound);
}

static tpcgpu_status begin(tpcgpu_clusterizer *clusterizer)
{
    TRY(call_begin(clusterizer, &TYPE));
    const Calibration *gain = call_calibration(&clusterizer->processor, GAIN_FACTORS);
    clusterizer->job = (tpcgpu_clusterizer_job){.plane = &clusterizer->processor.detector->plane,
                                                .gain = gain ? (const float *)gain->data : NULL,
                                                .gain_version = gain ? gain->version : 0,
                                                .settings = clusterizer->job.settings};
    return TPCGPU_OK;
}

static tpcgpu_status start(tpcgpu_clusterizer *clusterizer, const tpcgpu_clusters *output)
{
    Processor *processor = &clusterizer->processor;
    tpcgpu_clusterizer_job *job = &clusterizer->job;
    TRY(call_output_clusters(processor, output, &job->clusters, &job->counts));
    if (output->labels) {
        TRY(call_output(processor, output->labels, OUT_LABELS, &job->cluster_labels));
        TRY(call_output(processor, output->label_offsets, OUT_LABEL_OFFSETS,
                        &job->cluster_label_offsets));
    }
    clusterizer->pages.report = (tpcgpu_page_report){0};
    return call_start(processor);
}

static tpcgpu_status take_labels(tpcgpu_clusterizer *clusterizer, const tpcgpu_digits *input)
{
    Processor *processor = &clusterizer->processor;
    tpcgpu_clusterizer_job *job = &clusterizer->job;
    TRY(call_input(processor, input->labels, TPCGPU_RECORD_U64, "input->labels",
                   &job->digit_labels));
    TRY(call_input(processor, input->label_offsets, TPCGPU_RECORD_U64, "input->label_offsets",
                   &job->digit_label_offsets));
    if (job->digit_label_offsets->length != job->digits->length + 1)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " label offsets, but %" PRIu64
                    " digits need one more than that",
                    job->digit_label_offsets->length, job->digits->length);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_clusterizer_start(tpcgpu_clusterizer *clusterizer, const tpcgpu_digits *input,
                                       const tpcgpu_clusters *output)
{
    TRY(begin(clusterizer));
    tpcgpu_digits digits;
    tpcgpu_clusters clusters;
    TRY(import_digits(&digits, input, true, "input"));
    TRY(import_clusters(&clusters, output, digits.labels, "output"));
    TRY(call_input(&clusterizer->processor, digits.digits, TPCGPU_RECORD_DIGIT, "input->digits",
                   &clusterizer->job.digits));
    clusterizer->job.first_index = digits.first_index;
    if (clusters.labels) TRY(take_labels(clusterizer, &digits));
    return start(clusterizer, &clusters);
}

tpcgpu_status tpcgpu_clusterizer_start_pages(tpcgpu_clusterizer *clusterizer,
                                             const tpcgpu_pages *input,
                                             const tpcgpu_clusters *output)
{
    TRY(begin(clusterizer));
    tpcgpu_clusters clusters;
    TRY(import_clusters(&clusters, output, false, "output"));
    TRY(page_list_fill(&clusterizer->pages, &clusterizer->processor, input));
    clusterizer->job.raw = &clusterizer->pages.input;
    return start(clusterizer, &clusters);
}

tpcgpu_status tpcgpu_clusterizer_wait(tpcgpu_clusterizer *clusterizer)
{
    return call_wait(clusterizer, &TYPE);
}

tpcgpu_status tpcgpu_clusterizer_run(tpcgpu_clusterizer *clusterizer, const tpcgpu_digits *input,
                                     const tpcgpu_clusters *output)
{
    TRY(tpcgpu_clusterizer_start(clusterizer, input, output));
    return tpcgpu_clusterizer_wait(clusterizer);
}

tpcgpu_status tpcgpu_clusterizer_run_pages(tpcgpu_clusterizer *clusterizer,
                                           const tpcgpu_pages *input, const tpcgpu_clusters *output)
{
    TRY(tpcgpu_clusterizer_start_pages(clusterizer, input, output));
    return tpcgpu_clusterizer_wait(clusterizer);
}

tpcgpu_status tpcgpu_clusterizer_report_pages(const tpcgpu_clusterizer *clusterizer,
                                              tpcgpu_page_report *report)
{
    TRY(processor_check_idle(clusterizer, &TYPE));
    return page_list_report(&clusterizer->pages, report);
}
