/* Sorts the records by line: first the pages by sector, then each sector's records by time. */
#include "cpu/raw/steps.h"

/* Counts into the entry after each sector's own. */
static void count_by_sector(PageReader *reader)
{
    const CheckedPage *pages = reader->pages.data;
    const PageHead *heads = reader->heads.data;
    SectorLines *sectors = reader->sectors;
    for (uint32_t sector = 0; sector <= reader->rules.sectors; sector++)
        sectors[sector] = (SectorLines){.first_time = UINT32_MAX};
    for (uint64_t i = 0; i < reader->job->raw->pages; i++) {
        if (!pages[i].spans) continue;
        SectorLines *own = &sectors[pages[i].sector];
        own->first_time = min_u32(own->first_time, heads[i].first_bin);
        own->last_time = max_u32(own->last_time, heads[i].last_bin);
        own[1].first_page++;
        own[1].first_record += pages[i].spans;
        own[1].first_digit += pages[i].samples;
    }
}

/* A sector with digits has a LineStart after its last line, too. */
static void add_up_sectors(PageReader *reader)
{
    for (SectorLines *own = reader->sectors; own < reader->sectors + reader->rules.sectors; own++) {
        own[1].first_line =
            own->first_line + (own[1].first_page ? own->last_time - own->first_time + 2 : 0);
        own[1].first_page += own->first_page;
        own[1].first_record += own->first_record;
        own[1].first_digit += own->first_digit;
    }
}

static void sort_pages(const PageReader *reader)
{
    const CheckedPage *pages = reader->pages.data;
    uint32_t *sorted = reader->pages_by_sector.data, done[TPCGPU_MAX_SECTORS] = {0};
    for (uint32_t i = 0; i < reader->job->raw->pages; i++)
        if (pages[i].spans)
            sorted[reader->sectors[pages[i].sector].first_page + done[pages[i].sector]++] = i;
}

static void sort_records(void *argument, uint64_t sector, uint32_t worker)
{
    (void)worker;
    const PageReader *reader = argument;
    const SectorLines *own = &reader->sectors[sector];
    if (own->first_page == own[1].first_page) return;
    const uint32_t *sorted = reader->pages_by_sector.data,
                   lines = (uint32_t)(own[1].first_line - own->first_line);
    const CheckedPage *pages = reader->pages.data;
    const RecordSpan *spans = reader->spans.data;
    LineStart *starts =
        memset((LineStart *)reader->lines.data + own->first_line, 0, lines * sizeof *starts);

    for (const uint32_t *page = sorted + own->first_page; page < sorted + own[1].first_page; page++)
        for (uint32_t i = 0; i < pages[*page].spans; i++) {
            const RecordSpan span = spans[pages[*page].first_span + i];
            starts[span.time - own->first_time].record++;
            starts[span.time - own->first_time + 1].digit += span.samples;
        }
    for (uint32_t line = 1; line < lines; line++) {
        starts[line].record += starts[line - 1].record;
        starts[line].digit += starts[line - 1].digit;
    }
    /* Each line fills from its end, which leaves its start. */
    Record *records = (Record *)reader->records.data + own->first_record;
    for (const uint32_t *page = sorted + own->first_page; page < sorted + own[1].first_page; page++)
        for (uint32_t i = 0; i < pages[*page].spans; i++) {
            const RecordSpan span = spans[pages[*page].first_span + i];
            records[--starts[span.time - own->first_time].record] =
                record_of(&pages[*page], (const Stitch *)reader->stitches.data + *page, span,
                          pages[*page].index);
        }
}

tpcgpu_status reserve_lines(PageReader *reader, const SectorLines *end)
{
    const tpcgpu_device *device = reader->device;
    TRY(reserve_bytes(device, &reader->pages_by_sector, end->first_page * sizeof(uint32_t)));
    TRY(reserve_bytes(device, &reader->lines, end->first_line * sizeof(LineStart)));
    return reserve_bytes(device, &reader->records, end->first_record * sizeof(Record));
}

tpcgpu_status list_lines(PageReader *reader)
{
    count_by_sector(reader);
    add_up_sectors(reader);
    TRY(reserve_lines(reader, &reader->sectors[reader->rules.sectors]));
    sort_pages(reader);
    return pool_run(reader->device->pool, 0.25, reader->rules.sectors, sort_records, reader);
}
