#include <tpcgpu/decoder.h>

#include "pages.h"

struct tpcgpu_decoder {
    Processor processor;
    tpcgpu_decoder_job job;
    PageList pages;
};

static const ProcessorType TYPE = PROCESSOR_TYPE(tpcgpu_decoder, TPCGPU_PROCESSOR_DECODER);

tpcgpu_status tpcgpu_decoder_create(tpcgpu_context *context, tpcgpu_detector *detector,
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

tpcgpu_status tpcgpu_decoder_start(tpcgpu_decoder *decoder, const tpcgpu_pages *input,
                                   const tpcgpu_digits *output)
{
    TRY(processor_begin(decoder, &TYPE));
    Processor *processor = &decoder->processor;
    tpcgpu_decoder_job *job = &decoder->job;
    tpcgpu_digits digits;
    TRY(import_digits(&digits, output, false, "output"));
    TRY(page_list_fill(&decoder->pages, processor, input));
    TRY(processor_output(processor, digits.digits, TPCGPU_RECORD_DIGIT, "output->digits",
                         &job->digits));
    job->plane = &processor->detector->plane;
    job->raw = &decoder->pages.input;
    decoder->pages.report = (tpcgpu_page_report){0};
    return processor_start(processor);
}

tpcgpu_status tpcgpu_decoder_wait(tpcgpu_decoder *decoder)
{
    return processor_wait(decoder, &TYPE);
}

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
