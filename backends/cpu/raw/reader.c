#include "cpu/raw/steps.h"

static tpcgpu_status reserve(PageReader *reader, uint64_t pages)
{
    const tpcgpu_device *device = reader->device;
    TRY(reserve_bytes(device, &reader->tables, sizeof(RawTables)));
    TRY(reserve_bytes(device, &reader->workers, device->threads * sizeof(LineScratch)));
    TRY(reserve_bytes(device, &reader->pages, pages * sizeof(CheckedPage)));
    TRY(reserve_bytes(device, &reader->heads, pages * sizeof(PageHead)));
    TRY(reserve_bytes(device, &reader->stitches, pages * sizeof(Stitch)));
    return reserve_bytes(device, &reader->duplicate_times, pages * sizeof(uint32_t));
}

static tpcgpu_status prepare(PageReader *reader)
{
    const tpcgpu_raw_input *raw = reader->job->raw;
    TRY(reserve(reader, raw->pages));
    if (!reader->has_tables || raw->wiring_version != reader->wiring_version) {
        raw_tables_fill(reader->tables.data, reader->job);
        reader->has_tables = true;
        reader->wiring_version = raw->wiring_version;
    }
    for (uint64_t i = 0; i < raw->pages; i++)
        ((uint32_t *)reader->duplicate_times.data)[i] = NO_DUPLICATE;
    return TPCGPU_OK;
}

static tpcgpu_status attempt(PageReader *reader, DigitUser *use, void *user, bool *has_duplicates)
{
    pool_begin_stage(reader->device->pool, 0, PAGES_LISTED_AT);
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
        TRY(mark_duplicates(reader));
        reader->knows_duplicates = true;
        TRY(attempt(reader, use, user, &has_duplicates));
        if (has_duplicates) return fail_changed_pages();
    }
    report_pages(reader->device->context, job, &reader->tally, &reader->first_bad);
    return TPCGPU_OK;
}

/* Two pages of a sector may lie at both ends of the frame, with a line for each bin in between. */
tpcgpu_status page_reader_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request,
                                uint32_t time_end)
{
    const uint64_t pages = request->size.pages;
    const SectorLines end = {.first_page = pages,
                             .first_line = min_u64(pages, request->plane->sectors) * (time_end + 1),
                             .first_record = most_page_spans(pages)};
    PageReader reader = {.device = dry_run};
    TRY(reserve(&reader, pages));
    TRY(reserve_spans(&reader, end.first_record));
    return reserve_lines(&reader, &end);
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
