#include "cpu/raw/steps.h"

void ISA_NAME(check_some_pages)(const PageReader *reader, uint64_t first, uint64_t end)
{
    CheckedPage *pages = reader->pages.data;
    const PageHead *heads = reader->heads.data;
    const uint32_t *duplicate_times = reader->duplicate_times.data;
    for (uint64_t i = first; i < end; i++) {
        const PageWalk walk = {.page = pages[i].words,
                               .previous = i > 0 ? pages[i - 1].words : NULL,
                               .next = i + 1 < reader->job->raw->pages ? pages[i + 1].words : NULL,
                               .duplicate_time = duplicate_times[i],
                               .stitch = (Stitch *)reader->stitches.data + i,
                               .spans = (RecordSpan *)reader->spans.data + pages[i].first_span};
        check_page(&reader->rules, reader->tables.data, &walk, &heads[i], &pages[i]);
    }
}

static inline void fill_cell(void *visit, uint32_t cell, uint32_t sample)
{
    LineScratch *scratch = visit;
    scratch->filled[cell / 64] |= UINT64_C(1) << cell % 64;
    scratch->cells[cell] = sample;
}

uint32_t ISA_NAME(expand_line)(const RawTables *tables, const Line *line, LineScratch *scratch,
                               tpcgpu_digit *digits)
{
    for (const Record *record = line->records; record < line->records_end; record++)
        visit_record(tables, *record, fill_cell, scratch);
    const uint32_t time = line->time, sector = line->sector;
    uint32_t count = 0;
    for (uint32_t word = 0; word < LINE_CELLS / 64; word++) {
        for (uint64_t bits = scratch->filled[word]; bits; bits &= bits - 1, count++) {
            const uint32_t cell = 64 * word + lowest_set_bit(bits);
            const uint32_t place = digit_place(tables, sector, cell);
            digits[count].time = time;
            digits[count].charge = sample_charge(scratch->cells[cell]);
            memcpy((char *)&digits[count] + offsetof(tpcgpu_digit, sector), &place, sizeof place);
        }
        scratch->filled[word] = 0;
    }
    return count;
}
