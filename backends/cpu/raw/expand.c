/* The work on lines: turning them into digits, and finding the pages that repeat a cell. */
#include <stdatomic.h>

#include "cpu/raw/steps.h"

enum { TASK_LINES = 32 };

static Line line_at(const PageReader *reader, uint32_t sector, uint64_t index)
{
    const SectorLines *own = &reader->sectors[sector];
    const LineStart *start = (const LineStart *)reader->lines.data + index;
    const Record *records = (const Record *)reader->records.data + own->first_record;
    return (Line){sector, own->first_time + (uint32_t)(index - own->first_line),
                  records + start[0].record, records + start[1].record};
}

static LineScratch *scratch_of(const PageReader *reader, uint32_t worker)
{
    return (LineScratch *)reader->workers.data + worker;
}

typedef struct Expansion {
    const PageReader *reader;
    uint32_t first_sector, end_sector;
    tpcgpu_digit *digits;
    atomic_bool has_duplicates;
} Expansion;

static void expand_lines(void *argument, uint64_t task, uint32_t worker)
{
    Expansion *work = argument;
    const PageReader *reader = work->reader;
    const SectorLines *sectors = reader->sectors;
    const uint64_t first = sectors[work->first_sector].first_line + task * TASK_LINES;
    const uint64_t end = min_u64(first + TASK_LINES, sectors[work->end_sector].first_line);
    LineScratch *scratch = scratch_of(reader, worker);
    memset(scratch->filled, 0, sizeof scratch->filled);
    uint32_t sector = work->first_sector;
    for (uint64_t index = first; index < end; index++) {
        while (index >= sectors[sector + 1].first_line) sector++;
        const LineStart *start = (const LineStart *)reader->lines.data + index;
        if (index + 1 == sectors[sector + 1].first_line || start[0].digit == start[1].digit)
            continue;
        const Line line = line_at(reader, sector, index);
        const uint64_t before =
            digits_before(reader, sector) - digits_before(reader, work->first_sector);
        const uint32_t cells = ISA_PICK(reader->device->isa, expand_line)(
            reader->tables.data, &line, scratch, work->digits + before + start->digit);
        if (cells != start[1].digit - start[0].digit) work->has_duplicates = true;
    }
}

tpcgpu_status read_sectors(PageReader *reader, uint32_t first, uint32_t end, tpcgpu_digit *digits,
                           bool *has_duplicates)
{
    Expansion work = {reader, first, end, digits, false};
    const uint64_t lines = reader->sectors[end].first_line - reader->sectors[first].first_line;
    TRY(pool_run(reader->device->pool, 1, divide_up(lines, TASK_LINES), expand_lines, &work));
    *has_duplicates = work.has_duplicates;
    return TPCGPU_OK;
}

typedef struct Claim {
    LineScratch *scratch;
    uint32_t *duplicate_times;
    uint32_t page, time;
} Claim;

/* Of two pages that meet in a cell, the later is the duplicate, and the earlier stays. */
static void claim_cell(void *visit, uint32_t cell, uint32_t sample)
{
    (void)sample;
    const Claim *claim = visit;
    uint64_t *filled = &claim->scratch->filled[cell / 64];
    uint32_t *owner = &claim->scratch->cells[cell];
    if (*filled >> cell % 64 & 1) {
        uint32_t *time = &claim->duplicate_times[max_u32(*owner, claim->page)];
        *time = min_u32(*time, claim->time);
        *owner = min_u32(*owner, claim->page);
    } else {
        *filled |= UINT64_C(1) << cell % 64;
        *owner = claim->page;
    }
}

static void mark_in_sector(void *argument, uint64_t sector, uint32_t worker)
{
    const PageReader *reader = argument;
    const SectorLines *own = &reader->sectors[sector];
    LineScratch *scratch = scratch_of(reader, worker);
    for (uint64_t index = own->first_line; index + 1 < own[1].first_line; index++) {
        if (index % TASK_LINES == 0 && !pool_goes_on(reader->device->pool, worker, 0)) return;
        const Line line = line_at(reader, (uint32_t)sector, index);
        if (line.records < line.records_end) memset(scratch->filled, 0, sizeof scratch->filled);
        for (const Record *record = line.records; record < line.records_end; record++) {
            Claim claim = {scratch, reader->duplicate_times.data, record->tag, line.time};
            visit_record(reader->tables.data, *record, claim_cell, &claim);
        }
    }
}

tpcgpu_status mark_duplicates(PageReader *reader)
{
    return pool_run(reader->device->pool, 0, reader->rules.sectors, mark_in_sector, reader);
}
