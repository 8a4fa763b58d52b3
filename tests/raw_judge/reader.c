#include "raw_judge/reader.h"

#include <stdio.h>

/* For the calls around those under test, which have no reason to fail. */
static void must(tpcgpu_status status)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s\n", tpcgpu_last_error());
    abort();
}

static tpcgpu_buffer *make_buffer(tpcgpu_context *context, tpcgpu_record record,
                                  tpcgpu_memory memory)
{
    tpcgpu_buffer *buffer;
    must(tpcgpu_buffer_create(context, record, memory, &buffer));
    return buffer;
}

static void *download(const tpcgpu_buffer *buffer, uint64_t *length)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    must(tpcgpu_buffer_describe(buffer, &info));
    void *records = must_allocate(info.length + 1, info.record_bytes);
    must(tpcgpu_buffer_read(buffer, 0, info.length, records));
    *length = info.length;
    return records;
}

Reader open_reader(tpcgpu_context *context, tpcgpu_detector *detector)
{
    const tpcgpu_memory memory = TPCGPU_MEMORY_DEVICE;
    Reader reader = {.context = context,
                     .digits = {.struct_size = sizeof reader.digits,
                                .digits = make_buffer(context, TPCGPU_RECORD_DIGIT, memory)},
                     .clusters = {.struct_size = sizeof reader.clusters,
                                  .clusters = make_buffer(context, TPCGPU_RECORD_CLUSTER, memory),
                                  .counts = make_buffer(context, TPCGPU_RECORD_U32, memory)}};
    must(tpcgpu_decoder_create(context, detector, &reader.decoder));
    must(tpcgpu_clusterizer_create(context, detector, &reader.finder));
    return reader;
}

void close_reader(Reader *reader)
{
    must(tpcgpu_decoder_destroy(reader->decoder));
    must(tpcgpu_clusterizer_destroy(reader->finder));
    must(tpcgpu_buffer_destroy(reader->digits.digits));
    must(tpcgpu_buffer_destroy(reader->clusters.clusters));
    must(tpcgpu_buffer_destroy(reader->clusters.counts));
}

tpcgpu_pages upload_frame(tpcgpu_context *context, const Frame *frame)
{
    const uint32_t step = frame->buffer_pages ? frame->buffer_pages : frame->count;
    tpcgpu_buffer **buffers = must_allocate(frame->count + 1, sizeof *buffers);
    uint64_t count = 0;
    for (uint32_t first = 0; first < frame->count; first += step, count++) {
        const tpcgpu_memory memory =
            frame->memory == MIXED_MEMORY ? (int)(count % 3) : frame->memory;
        const uint32_t left = frame->count - first;
        buffers[count] = make_buffer(context, TPCGPU_RECORD_PAGE, memory);
        must(tpcgpu_buffer_write(buffers[count], frame->pages + first, left < step ? left : step));
    }
    return (tpcgpu_pages){sizeof(tpcgpu_pages), buffers, count};
}

void free_upload(tpcgpu_pages *pages)
{
    for (uint64_t i = 0; i < pages->buffer_count; i++)
        must(tpcgpu_buffer_destroy(pages->buffers[i]));
    free((void *)pages->buffers);
}

void free_outcome(Outcome *outcome)
{
    free(outcome->digits.at);
    free(outcome->clusters);
    free(outcome->counts);
    *outcome = (Outcome){0};
}

static void set_both(Reader *reader, const char *name, double value)
{
    must(tpcgpu_decoder_set(reader->decoder, name, value));
    must(tpcgpu_clusterizer_set(reader->finder, name, value));
}

void prepare_reader(Reader *reader, const Frame *frame, bool skip_bad_pages)
{
    set_both(reader, "first_orbit", frame->first_orbit);
    set_both(reader, "last_time_bin", frame->bins - 1.0);
    set_both(reader, "skip_bad_pages", skip_bad_pages);
}

static Outcome outcome_of(tpcgpu_status status)
{
    Outcome outcome = {.status = status, .report = {.struct_size = sizeof outcome.report}};
    if (status) snprintf(outcome.message, sizeof outcome.message, "%s", tpcgpu_last_error());
    return outcome;
}

Outcome decode_pages(Reader *reader, const tpcgpu_pages *pages)
{
    Outcome outcome = outcome_of(tpcgpu_decoder_run(reader->decoder, pages, &reader->digits));
    must(tpcgpu_decoder_report_pages(reader->decoder, &outcome.report));
    outcome.digits.at = download(reader->digits.digits, &outcome.digits.count);
    return outcome;
}

static Outcome finder_outcome(const Reader *reader, tpcgpu_status status)
{
    Outcome outcome = outcome_of(status);
    must(tpcgpu_clusterizer_report_pages(reader->finder, &outcome.report));
    outcome.clusters = download(reader->clusters.clusters, &outcome.cluster_count);
    outcome.counts = download(reader->clusters.counts, &outcome.rows);
    return outcome;
}

Outcome clusterize_pages(Reader *reader, const tpcgpu_pages *pages)
{
    return finder_outcome(reader,
                          tpcgpu_clusterizer_run_pages(reader->finder, pages, &reader->clusters));
}

Outcome clusterize_digits(Reader *reader, DigitList digits)
{
    must(tpcgpu_buffer_write(reader->digits.digits, digits.at, digits.count));
    return finder_outcome(
        reader, tpcgpu_clusterizer_run(reader->finder, &reader->digits, &reader->clusters));
}
