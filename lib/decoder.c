#include <tpcgpu/decoder.h>

#include "budget.h"
#include "clusters.h"
#include "pages.h"

struct tpcgpu_decoder {
    Processor processor;
    tpcgpu_decoder_job job;
    PageList pages;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_decoder, TPCGPU_PROCESSOR_DECODER, .outputs = HAS(OUT_DIGITS));

tpcgpu_status tpcgpu_decoder_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                    tpcgpu_decoder **decoder)
{
    return processor_create(&TYPE, context, detector, decoder);
}

tpcgpu_status tpcgpu_decoder_destroy(tpcgpu_decoder *decoder)
{
    return handle_destroy(decoder, &TYPE.handle);
}

tpcgpu_status tpcgpu_decoder_set(tpcgpu_decoder *decoder, const char *name, double value)
{
    return processor_set(decoder, &TYPE, name, value);
}

tpcgpu_status tpcgpu_decoder_get(const tpcgpu_decoder *decoder, const char *name, double *value)
{
    return processor_get(decoder, &TYPE, name, value);
}

tpcgpu_status tpcgpu_decoder_bound_memory(const tpcgpu_decoder *decoder,
                                          const tpcgpu_call_size *size, tpcgpu_memory_bound *bound)
{
    return budget_bound(decoder, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_decoder_start(tpcgpu_decoder *decoder, const tpcgpu_pages *input,
                                   const tpcgpu_digits *output)
{
    TRY(call_begin(decoder, &TYPE));
    Processor *processor = &decoder->processor;
    tpcgpu_decoder_job *job = &decoder->job;
    tpcgpu_digits digits;
    TRY(import_digits(&digits, output, false, "output"));
    TRY(page_list_fill(&decoder->pages, processor, input));
    TRY(call_output(processor, digits.digits, OUT_DIGITS, &job->digits));
    job->plane = &processor->detector->plane;
    job->raw = &decoder->pages.input;
    decoder->pages.report = (tpcgpu_page_report){0};
    return call_start(processor);
}

tpcgpu_status tpcgpu_decoder_wait(tpcgpu_decoder *decoder) { return call_wait(decoder, &TYPE); }

tpcgpu_status tpcgpu_decoder_run(tpcgpu_decoder *decoder, const tpcgpu_pages *input,
                                 const tpcgpu_digits *output)
{
    TRY(tpcgpu_decoder_start(decoder, input, output));
    return tpcgpu_decoder_wait(decoder);
}

tpcgpu_status tpcgpu_decoder_report_pages(const tpcgpu_decoder *decoder, tpcgpu_page_report *report)
{
    TRY(processor_check_idle(decoder, &TYPE));
    return page_list_report(&decoder->pages, report);
}
