#include <tpcgpu/clusterizer.h>

#include "processor.h"

struct tpcgpu_clusterizer {
    Processor processor;
    tpcgpu_clusterizer_job job;
};

static const ProcessorType TYPE = PROCESSOR_TYPE(tpcgpu_clusterizer, TPCGPU_PROCESSOR_CLUSTERIZER);

tpcgpu_status tpcgpu_clusterizer_create(tpcgpu_context *context, tpcgpu_detector *detector,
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

tpcgpu_status tpcgpu_clusterizer_start(tpcgpu_clusterizer *clusterizer, const tpcgpu_digits *input,
                                       const tpcgpu_clusters *output)
{
    TRY(processor_begin(clusterizer, &TYPE));
    Processor *processor = &clusterizer->processor;
    tpcgpu_clusterizer_job *job = &clusterizer->job;
    tpcgpu_digits digits;
    TRY(struct_import(&digits, sizeof digits, input, SIZE_THROUGH(tpcgpu_digits, first_index),
                      "input"));
    TRY(processor_input(processor, digits.digits, TPCGPU_RECORD_DIGIT, "input->digits",
                        &job->digits));
    TRY(processor_output_clusters(processor, output, &job->clusters, &job->counts));

    const GainMap *gain = processor->gain = detector_retain_gain(processor->detector);
    job->first_index = digits.first_index;
    job->plane = &processor->detector->plane;
    job->gain = gain ? gain->factors : NULL;
    job->gain_version = gain ? gain->version : 0;
    return processor_start(processor);
}

tpcgpu_status tpcgpu_clusterizer_wait(tpcgpu_clusterizer *clusterizer)
{
    return processor_wait(clusterizer, &TYPE);
}

tpcgpu_status tpcgpu_clusterizer_run(tpcgpu_clusterizer *clusterizer, const tpcgpu_digits *input,
                                     const tpcgpu_clusters *output)
{
    TRY(tpcgpu_clusterizer_start(clusterizer, input, output));
    return tpcgpu_clusterizer_wait(clusterizer);
}
