/* The decoding of a batch: all pages of some sectors.
 *
 *   check_pages      a thread walks each page, checks it, and notes where its records lie
 *   list_lines       sorts the records by line, by counting
 *   expand           turns the lines of some of the sectors into sorted digits
 *   mark_duplicates  finds the pages that repeat a cell; only after expand has met such a cell
 *
 * The host guesses how much room a batch needs. If that is too little the kernels report the truth,
 * and the rest of the attempt does nothing.
 */
#ifndef TPCGPU_GPU_RAW_BATCH_H
#define TPCGPU_GPU_RAW_BATCH_H

#include "common/raw/verdict.h"
#include "common/raw/walk.h"
#include "gpu/algorithms.h"
#include "gpu/wave.h"

namespace gpu::raw {

/* Pages that follow each other in the caller's list and in device memory. Ordinals count pages in
 * the order of the runs. */
struct Run {
    const tpcgpu_page *pages;
    const tpcgpu_page *previous, *next; /* in the list; nullptr if there is none in the batch */
    const tpcgpu_page *pinned;          /* where a kernel is to fetch them from, or nullptr */
    uint32_t first_index, first_ordinal, count;
    uint32_t next_ordinal = 0;
};

struct Range {
    uint32_t begin, end;
};

GPU_DEVICE const Run &run_of(const Run *runs, Range among, uint32_t ordinal)
{
    return runs[last_that(among.begin, among.end,
                          [&](uint32_t i) { return runs[i].first_ordinal <= ordinal; })];
}

/* Digits over records, so that one atomic addition and one scan serve both. */
constexpr uint32_t record_count_bits = 30;
constexpr uint64_t max_records = (uint64_t(1) << record_count_bits) - 1,
                   max_digits = UINT64_MAX >> record_count_bits;
MATHS uint32_t records_in(uint64_t sum) { return uint32_t(sum & max_records); }
MATHS uint64_t digits_in(uint64_t sum) { return sum >> record_count_bits; }

/* Lines are expanded in groups, which never straddle two sectors. */
constexpr uint32_t group_lines = 4;

/* What a batch needs, and has. */
struct Room {
    uint64_t spans;
    uint32_t bins; /* lines for each sector */
};

/* Cleared before an attempt, and read by the host after it. */
struct Report {
    PageTally tally;
    uint64_t first_bad; /* inverted: its naming_rank() over its ordinal */
    Room needed;
    uint64_t most_digits;  /* that one expansion had to write */
    uint32_t is_abandoned; /* for lack of room, or for a page outside its batch's sectors */
    uint32_t has_duplicates;

    uint64_t taken_spans;    /* in the latest batch */
    uint64_t written_digits; /* by the latest expansion */
};

struct Batch {
    RawRules rules;
    const RawTables *tables;
    const Run *runs;
    Range run_range, ordinals, sectors;
    Room room;

    Report *report;
    CheckedPage *pages;        /* of the frame, by ordinal */
    uint32_t *duplicate_times; /* of the frame, by index */
    Stitch *stitches;
    RecordSpan *spans;
    uint64_t *line_sums, *line_starts;
    Record *records;        /* by line */
    uint32_t *record_pages; /* their pages' indices; nullptr unless duplicates are looked for */
};

MATHS uint32_t line_of(const Batch &batch, uint32_t sector, uint32_t time)
{
    return (sector - batch.sectors.begin) * batch.room.bins + time;
}

/* A listed record's tag is its sector over its time bin. */
constexpr uint32_t tag_sector_shift = 24;
MATHS uint32_t time_of(const Record &record) { return record.tag % (1 << tag_sector_shift); }

struct Group {
    uint32_t line, sector, time; /* its first */
};

/* Calls `action` with each of the block's groups that has a record. Blocks share the records
 * evenly, and a group goes with its first, so empty time costs nothing. */
template <class Action>
GPU_DEVICE void for_each_group(const Batch &batch, Range sectors, Action action)
{
    const auto first_record = [&](uint32_t line) { return records_in(batch.line_starts[line]); };
    const uint32_t first = first_record(line_of(batch, sectors.begin, 0));
    const uint64_t count = first_record(line_of(batch, sectors.end, 0)) - first;
    const uint32_t end = first + uint32_t(count * (block_index() + 1) / block_count());
    for (uint32_t next = first + uint32_t(count * block_index() / block_count()); next < end;) {
        const Record &record = batch.records[next];
        const uint32_t sector = record.tag >> tag_sector_shift,
                       time = time_of(record) / group_lines * group_lines;
        const Group group = {line_of(batch, sector, time), sector, time};
        const bool is_own = first_record(group.line) == next;
        next = first_record(group.line + group_lines);
        if (is_own) action(group);
    }
}

/* Each queues its kernels in the stream given, or else in the device's. */
tpcgpu_status check_pages(Stream stream, const Batch &batch);
tpcgpu_status list_lines(const Device &device, Stream stream, const Batch &batch,
                         Workspace &workspace);
tpcgpu_status mark_duplicates(const Device &device, const Batch &batch);
/* Writes nothing unless there is room for all. */
tpcgpu_status expand(const Device &device, const Batch &batch, Range sectors, tpcgpu_digit *digits,
                     uint64_t room);

} // namespace gpu::raw

#endif
