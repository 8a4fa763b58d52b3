#include "cpu/raw/steps.h"

static tpcgpu_status prepare(PageReader *reader)
{
    tpcgpu_context *context = reader->device->context;
    const tpcgpu_raw_input *raw = reader->job->raw;
    if (!reader->tables.data || raw->wiring_version != reader->wiring_version) {
        TRY(scratch_reserve(context, &reader->tables, sizeof(RawTables)));
        raw_tables_fill(reader->tables.data, reader->job);
        reader->wiring_version = raw->wiring_version;
    }
    TRY(scratch_reserve(context, &reader->workers, reader->device->threads * sizeof(LineScratch)));
    TRY(scratch_reserve(context, &reader->pages, raw->pages * sizeof(CheckedPage)));
    TRY(scratch_reserve(context, &reader->heads, raw->pages * sizeof(PageHead)));
    TRY(scratch_reserve(context, &reader->stitches, raw->pages * sizeof(Stitch)));
    TRY(scratch_reserve(context, &reader->duplicate_times, raw->pages * sizeof(uint32_t)));
    for (uint64_t i = 0; i < raw->pages; i++)
        ((uint32_t *)reader->duplicate_times.data)[i] = NO_DUPLICATE;
    return TPCGPU_OK;
}

static tpcgpu_status attempt(PageReader *reader, DigitUser *use, void *user, bool *has_duplicates)
{
    for (bool must_repeat = true; must_repeat;) {
        TRY(check_pages(reader));
        TRY(judge_pages(&reader->rules, &reader->tally, &reader->first_bad, &must_repeat));
    }
    TRY(list_lines(reader));
    return use(user, reader, has_duplicates);
}

tpcgpu_status read_pages(PageReader *reader, const tpcgpu_decoder_job *job, uint32_t time_end,
                         DigitUser *use, void *user)
{
    reader->job = job;
    reader->rules = raw_rules(job, time_end);
    reader->knows_duplicates = false;
    TRY(prepare(reader));
    bool has_duplicates = false;
    TRY(attempt(reader, use, user, &has_duplicates));
    if (has_duplicates) {
        mark_duplicates(reader);
        reader->knows_duplicates = true;
        TRY(attempt(reader, use, user, &has_duplicates));
        if (has_duplicates) return fail_changed_pages();
    }
    report_pages(reader->device->context, job, &reader->tally, &reader->first_bad);
    return TPCGPU_OK;
}

void page_reader_release(PageReader *reader)
{
    Scratch *const all[] = {&reader->tables,          &reader->pages,           &reader->heads,
                            &reader->stitches,        &reader->duplicate_times, &reader->spans,
                            &reader->pages_by_sector, &reader->lines,           &reader->records,
                            &reader->workers};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        scratch_release(reader->device->context, all[i]);
}
