/* The steps of reader.c. The innermost are built for each instruction set, to count bits fast. */
#ifndef TPCGPU_CPU_RAW_STEPS_H
#define TPCGPU_CPU_RAW_STEPS_H

#include "cpu/raw/reader.h"

/* Fills pages, spans, the tally and the first bad page. */
tpcgpu_status check_pages(PageReader *reader);
tpcgpu_status reserve_spans(PageReader *reader, uint64_t spans);

/* Fills sectors, lines and records. */
tpcgpu_status list_lines(PageReader *reader);
tpcgpu_status reserve_lines(PageReader *reader, const SectorLines *end);

/* Fills duplicate_times. */
tpcgpu_status mark_duplicates(PageReader *reader);

/* One thread's. */
typedef struct LineScratch {
    uint64_t filled[LINE_CELLS / 64];
    uint32_t cells[LINE_CELLS]; /* a sample, or the first page that has the cell */
} LineScratch;

typedef struct Line {
    uint32_t sector, time;
    const Record *records, *records_end;
} Line;

typedef void CheckPages(const PageReader *reader, uint64_t first, uint64_t end);
ISA_DECLARE(CheckPages, check_some_pages);

/* Returns the number of different cells. `filled` is zero before and after. */
typedef uint32_t ExpandLine(const RawTables *tables, const Line *line, LineScratch *scratch,
                            tpcgpu_digit *digits);
ISA_DECLARE(ExpandLine, expand_line);

#endif
