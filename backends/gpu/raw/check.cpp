#include "gpu/raw/batch.h"

namespace gpu::raw {
namespace {

/* A walk is serial and its waves wait for memory, so they spread over all multiprocessors. */
constexpr uint32_t check_threads = max_wave_size, list_threads = 256;

GPU_DEVICE const uint32_t *words_of(const tpcgpu_page *page) { return page ? page->words : nullptr; }

GPU_DEVICE PageWalk locate_page(const Batch &batch, uint32_t ordinal, CheckedPage &checked)
{
    const Run &run = batch.runs[last_that(batch.run_range.begin, batch.run_range.end, [&](uint32_t i) {
        return batch.runs[i].first_ordinal <= ordinal;
    })];
    const uint32_t in_run = ordinal - run.first_ordinal;
    const tpcgpu_page *page = run.pages + in_run;
    checked.words = page->words;
    checked.index = run.first_index + in_run;
    return {page->words,
            words_of(in_run > 0 ? page - 1 : run.previous),
            words_of(in_run + 1 < run.count ? page + 1 : run.next),
            batch.duplicate_times[checked.index],
            batch.stitches + (ordinal - batch.ordinals.begin),
            nullptr};
}

/* By the whole wave. */
GPU_DEVICE uint64_t take_spans(const Batch &batch, uint32_t count)
{
    const uint32_t through = wave_inclusive_sum(count);
    uint64_t first = 0;
    if (lane_index() == wave_size - 1) {
        first = atomic_add(&batch.report->taken_spans, uint64_t(through));
        atomic_max(&batch.report->needed.spans, first + through);
    }
    return shuffle(first, wave_size - 1) + through - count;
}

GPU_DEVICE uint64_t line_sum_of(RecordSpan span) { return uint64_t(span.samples) << record_count_bits | 1; }

/* Returns false if the batch has no lines for them. */
GPU_DEVICE bool count_records(const Batch &batch, const PageHead &head, const CheckedPage &checked)
{
    if (checked.spans == 0) return true;
    if (head.last_bin >= batch.room.bins || checked.sector < batch.sectors.begin ||
        checked.sector >= batch.sectors.end)
        return false;
    for (uint32_t i = 0; i < checked.spans; i++) {
        const RecordSpan span = batch.spans[checked.first_span + i];
        atomic_add(&batch.line_sums[line_of(batch, checked.sector, span.time)], line_sum_of(span));
    }
    return true;
}

GPU_DEVICE void count_page(Report &report, const CheckedPage &checked, uint32_t ordinal)
{
    atomic_add(&report.tally.kinds[checked.kind], 1);
    atomic_add(&report.tally.digits, uint64_t(checked.samples));
    if (checked.has_lost_record) atomic_add(&report.tally.lost_records, 1);
    if (checked.kind != PAGE_IS_BAD) return;
    atomic_add(&report.tally.flaws[checked.flaw.kind], 1);
    atomic_max(&report.first_bad, ~(uint64_t(checked.index) << 32 | ordinal));
}

GPU_KERNEL(check_threads, 8) void walk_pages(Batch batch)
{
    const uint32_t ordinal = batch.ordinals.begin + uint32_t(global_index());
    const bool is_page = ordinal < batch.ordinals.end;
    CheckedPage checked = {};
    PageWalk walk = {};
    PageHead head = {};
    if (is_page) {
        walk = locate_page(batch, ordinal, checked);
        head = read_head(&batch.rules, walk.page, &checked.flaw);
    }
    checked.first_span = take_spans(batch, most_spans(&head));
    if (!is_page) return;

    bool fits = checked.first_span + most_spans(&head) <= batch.room.spans;
    if (fits) {
        walk.spans = batch.spans + checked.first_span;
        check_page(&batch.rules, batch.tables, &walk, &head, &checked);
    }
    if (checked.spans || !fits) atomic_max(&batch.report->needed.bins, head.last_bin + 1);
    fits = fits && count_records(batch, head, checked);
    batch.pages[ordinal] = checked;
    if (fits) count_page(*batch.report, checked, ordinal);
    else atomic_or(&batch.report->is_abandoned, 1);
}

/* A wave for each page. A line fills from its end, in any order. */
GPU_KERNEL(list_threads, 1) void place_records(Batch batch)
{
    if (batch.report->is_abandoned) return;
    const uint32_t pages = batch.ordinals.end - batch.ordinals.begin;
    for (uint64_t index = global_index() / wave_size; index < pages; index += global_size() / wave_size) {
        const CheckedPage page = batch.pages[batch.ordinals.begin + index];
        for (uint32_t i = lane_index(); i < page.spans; i += wave_size) {
            const RecordSpan span = batch.spans[page.first_span + i];
            const uint32_t line = line_of(batch, page.sector, span.time);
            const uint64_t before = atomic_add(&batch.line_sums[line], -line_sum_of(span)) - line_sum_of(span);
            batch.records[records_in(batch.line_starts[line] + before)] = {
                record_of(&page, batch.stitches + index, span), line, uint32_t(digits_in(before))};
        }
    }
}

uint64_t table_length(const Batch &batch) { return line_of(batch, batch.sectors.end, 0) + 1; }

} // namespace

tpcgpu_status check_pages(const Device &device, const Batch &batch)
{
    TRY(fill(device.stream, batch.line_sums, 0, table_length(batch) * sizeof(uint64_t)));
    TRY(fill(device.stream, &batch.report->taken_spans, 0, sizeof(uint64_t)));
    const uint32_t pages = batch.ordinals.end - batch.ordinals.begin;
    return launch<walk_pages>(device.stream, {divide_up(pages, check_threads), check_threads}, batch);
}

tpcgpu_status list_lines(const Device &device, const Batch &batch, Workspace &workspace)
{
    TRY(exclusive_sum(device, workspace, batch.line_sums, batch.line_starts, table_length(batch)));
    const uint64_t pages = batch.ordinals.end - batch.ordinals.begin;
    return launch<place_records>(device.stream, striding_grid(device, pages * min_wave_size, list_threads), batch);
}

} // namespace gpu::raw
