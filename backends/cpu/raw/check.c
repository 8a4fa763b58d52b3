#include "cpu/raw/steps.h"

enum { TASK_PAGES = 32 };

static uint64_t task_end(const PageReader *reader, uint64_t task)
{
    return min_u64((task + 1) * TASK_PAGES, reader->job->raw->pages);
}

static void read_heads(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const PageReader *reader = argument;
    CheckedPage *pages = reader->pages.data;
    PageHead *heads = reader->heads.data;
    for (uint64_t i = task * TASK_PAGES; i < task_end(reader, task); i++) {
        pages[i].index = (uint32_t)i;
        heads[i] = read_head(&reader->rules, pages[i].words, &pages[i].flaw);
    }
}

static void walk_pages(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const PageReader *reader = argument;
    ISA_PICK(reader->device->isa, check_some_pages)
    (reader, task * TASK_PAGES, task_end(reader, task));
}

static void locate_pages(const tpcgpu_raw_input *raw, CheckedPage *next)
{
    for (uint64_t array = 0; array < raw->array_count; array++)
        for (uint64_t i = 0; i < raw->arrays[array].length; i++)
            next++->words = ((const tpcgpu_page *)raw->arrays[array].data)[i].words;
}

tpcgpu_status reserve_spans(PageReader *reader, uint64_t spans)
{
    return reserve_bytes(reader->device, &reader->spans, (spans + 1) * sizeof(RecordSpan));
}

static tpcgpu_status share_out_spans(PageReader *reader)
{
    CheckedPage *pages = reader->pages.data;
    const PageHead *heads = reader->heads.data;
    uint64_t spans = 0;
    for (uint64_t i = 0; i < reader->job->raw->pages; i++) {
        pages[i].first_span = spans;
        spans += most_spans(&heads[i]);
    }
    return reserve_spans(reader, spans);
}

static void count_pages(PageReader *reader)
{
    CheckedPage *pages = reader->pages.data;
    PageTally *tally = &reader->tally;
    *tally = (PageTally){0};
    for (uint32_t i = 0, lowest_rank = UINT32_MAX; i < reader->job->raw->pages; i++) {
        if (pages[i].kind == PAGE_IS_BAD && naming_rank(&pages[i]) < lowest_rank) {
            lowest_rank = naming_rank(&pages[i]);
            reader->first_bad = (BadPage){i, pages[i].flaw};
        }
        if (i + 1 < reader->job->raw->pages &&
            drop_damaged_record(&pages[i], reader->spans.data, &pages[i + 1]))
            tally->lost_records++;
        tally->kinds[pages[i].kind]++;
        tally->flaws[pages[i].flaw.kind]++;
        tally->digits += pages[i].samples;
        tally->lost_records += pages[i].has_lost_record;
    }
}

tpcgpu_status check_pages(PageReader *reader)
{
    const uint64_t tasks = divide_up(reader->job->raw->pages, TASK_PAGES);
    locate_pages(reader->job->raw, reader->pages.data);
    TRY(pool_run(reader->device->pool, 0.05, tasks, read_heads, reader));
    TRY(share_out_spans(reader));
    TRY(pool_run(reader->device->pool, 0.7, tasks, walk_pages, reader));
    count_pages(reader);
    return TPCGPU_OK;
}
