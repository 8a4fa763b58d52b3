#include <inttypes.h>
#include <string.h>
#include <tpcgpu/its_fitter.h>

#include "budget.h"
#include "call.h"

struct tpcgpu_its_fitter {
    Processor processor;
    tpcgpu_its_fitter_job job;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_its_fitter, TPCGPU_PROCESSOR_ITS_FITTER, .outputs = HAS(OUT_ITS_TRACKS));

tpcgpu_status tpcgpu_its_fitter_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                       tpcgpu_its_fitter **fitter)
{
    return processor_create(&TYPE, context, detector, fitter);
}

tpcgpu_status tpcgpu_its_fitter_destroy(tpcgpu_its_fitter *fitter)
{
    return handle_destroy(fitter, &TYPE.handle);
}

tpcgpu_status tpcgpu_its_fitter_set(tpcgpu_its_fitter *fitter, const char *name, double value)
{
    return processor_set(fitter, &TYPE, name, value);
}

tpcgpu_status tpcgpu_its_fitter_get(const tpcgpu_its_fitter *fitter, const char *name,
                                    double *value)
{
    return processor_get(fitter, &TYPE, name, value);
}

tpcgpu_status tpcgpu_its_fitter_bound_memory(const tpcgpu_its_fitter *fitter,
                                             const tpcgpu_call_size *size,
                                             tpcgpu_memory_bound *bound)
{
    return budget_bound(fitter, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_its_fitter_start(tpcgpu_its_fitter *fitter, const tpcgpu_its_roads *input,
                                      tpcgpu_buffer *tracks)
{
    TRY(call_begin(fitter, &TYPE));
    Processor *processor = &fitter->processor;
    tpcgpu_its_fitter_job *job = &fitter->job;
    tpcgpu_its_roads roads;
    TRY(struct_import(&roads, sizeof roads, input, SIZE_THROUGH(tpcgpu_its_roads, roads), "input"));
    TRY(call_input(processor, roads.hits, TPCGPU_RECORD_ITS_HIT, "input->hits", &job->hits));
    TRY(call_input(processor, roads.roads, TPCGPU_RECORD_I32, "input->roads", &job->roads));
    TRY(call_output(processor, tracks, OUT_ITS_TRACKS, &job->tracks));

    job->layers = processor->detector->layers;
    memcpy(job->thickness_x0, processor->detector->layer_thickness_x0, sizeof job->thickness_x0);
    if (job->roads->length % job->layers)
        return FAIL(TPCGPU_ERROR_DATA,
                    "the roads have %" PRIu64
                    " indices, which is no multiple of the detector's %u layers",
                    job->roads->length, job->layers);
    return call_start(processor);
}

tpcgpu_status tpcgpu_its_fitter_wait(tpcgpu_its_fitter *fitter) { return call_wait(fitter, &TYPE); }

tpcgpu_status tpcgpu_its_fitter_run(tpcgpu_its_fitter *fitter, const tpcgpu_its_roads *input,
                                    tpcgpu_buffer *tracks)
{
    TRY(tpcgpu_its_fitter_start(fitter, input, tracks));
    return tpcgpu_its_fitter_wait(fitter);
}
