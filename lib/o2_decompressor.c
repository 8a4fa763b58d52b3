#include "budget.h"
#include "clusters.h"
#include "o2_format.h"

struct tpcgpu_o2_decompressor {
    Processor processor;
    tpcgpu_o2_decompressor_job job;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_o2_decompressor, TPCGPU_PROCESSOR_O2_DECOMPRESSOR,
                   .outputs = HAS(OUT_CLUSTERS) | HAS(OUT_COUNTS));

tpcgpu_status tpcgpu_o2_decompressor_create(tpcgpu_context *context,
                                            const tpcgpu_detector *detector,
                                            tpcgpu_o2_decompressor **decompressor)
{
    return o2_processor_create(&TYPE, context, detector, decompressor);
}

tpcgpu_status tpcgpu_o2_decompressor_destroy(tpcgpu_o2_decompressor *decompressor)
{
    return handle_destroy(decompressor, &TYPE.handle);
}

tpcgpu_status tpcgpu_o2_decompressor_set(tpcgpu_o2_decompressor *decompressor, const char *name,
                                         double value)
{
    return processor_set(decompressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_o2_decompressor_get(const tpcgpu_o2_decompressor *decompressor,
                                         const char *name, double *value)
{
    return processor_get(decompressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_o2_decompressor_bound_memory(const tpcgpu_o2_decompressor *decompressor,
                                                  const tpcgpu_call_size *size,
                                                  tpcgpu_memory_bound *bound)
{
    return budget_bound(decompressor, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_o2_decompressor_start(tpcgpu_o2_decompressor *decompressor,
                                           const tpcgpu_buffer *flat, const tpcgpu_clusters *output)
{
    TRY(call_begin(decompressor, &TYPE));
    Processor *processor = &decompressor->processor;
    tpcgpu_o2_decompressor_job *job = &decompressor->job;
    TRY(call_input(processor, flat, TPCGPU_RECORD_BYTE, "flat", &job->flat));
    tpcgpu_clusters clusters;
    TRY(import_clusters(&clusters, output, false, "output"));
    TRY(call_output_clusters(processor, &clusters, &job->clusters, &job->counts));
    job->rows = o2_rows(processor);
    return call_start(processor);
}

tpcgpu_status tpcgpu_o2_decompressor_wait(tpcgpu_o2_decompressor *decompressor)
{
    return call_wait(decompressor, &TYPE);
}

tpcgpu_status tpcgpu_o2_decompressor_run(tpcgpu_o2_decompressor *decompressor,
                                         const tpcgpu_buffer *flat, const tpcgpu_clusters *output)
{
    TRY(tpcgpu_o2_decompressor_start(decompressor, flat, output));
    return tpcgpu_o2_decompressor_wait(decompressor);
}
