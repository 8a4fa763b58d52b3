#include "gpu/raw/skim.h"

namespace gpu::raw {
namespace {

constexpr uint32_t list_threads = 256;

GPU_DEVICE const uint32_t *words_of(const tpcgpu_page *page)
{
    return page ? page->words : nullptr;
}

GPU_DEVICE PageWalk locate_page(const Batch &batch, uint32_t ordinal, CheckedPage &checked)
{
    const Run &run = run_of(batch.runs, batch.run_range, ordinal);
    const uint32_t in_run = ordinal - run.first_ordinal;
    const tpcgpu_page *page = run.pages + in_run;
    checked.words = page->words;
    checked.index = run.first_index + in_run;
    return {page->words,
            words_of(in_run > 0 ? page - 1 : run.previous),
            words_of(in_run + 1 < run.count ? page + 1 : run.next),
            batch.duplicate_times[checked.index],
            batch.stitches + (ordinal - batch.ordinals.begin),
            nullptr,
            {}};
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

GPU_DEVICE uint64_t line_sum_of(RecordSpan span)
{
    return uint64_t(span.samples) << record_count_bits | 1;
}

GPU_DEVICE bool has_lines_for(const Batch &batch, const PageHead &head, const CheckedPage &checked)
{
    return checked.spans == 0 ||
           (head.last_bin < batch.room.bins && checked.sector >= batch.sectors.begin &&
            checked.sector < batch.sectors.end);
}

GPU_DEVICE void count_page(Report &report, const CheckedPage &checked, uint32_t ordinal)
{
    atomic_add(&report.tally.kinds[checked.kind], 1);
    atomic_add(&report.tally.digits, uint64_t(checked.samples));
    if (checked.has_lost_record) atomic_add(&report.tally.lost_records, 1);
    if (checked.kind != PAGE_IS_BAD) return;
    atomic_add(&report.tally.flaws[checked.flaw.kind], 1);
    atomic_max(&report.first_bad, ~(uint64_t(naming_rank(&checked)) << 32 | ordinal));
}

GPU_KERNEL(skim_threads, 7) void walk_pages(Batch batch)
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
    const bool has_spans = checked.first_span + most_spans(&head) <= batch.room.spans;
    if (has_spans) walk.spans = batch.spans + checked.first_span;
    walk.done = skim_dense_records(batch, walk, head, has_spans && head.kind == 4);
    if (!is_page) return;

    if (has_spans) check_page(&batch.rules, batch.tables, &walk, &head, &checked);
    if (checked.spans || !has_spans) atomic_max(&batch.report->needed.bins, head.last_bin + 1);
    batch.pages[ordinal] = checked;
    if (has_spans && has_lines_for(batch, head, checked))
        count_page(*batch.report, checked, ordinal);
    else atomic_or(&batch.report->is_abandoned, 1);
}

GPU_KERNEL(list_threads, 1) void drop_damaged_records(Batch batch)
{
    const uint32_t ordinal = batch.ordinals.begin + uint32_t(global_index());
    if (ordinal >= batch.ordinals.end || batch.report->is_abandoned) return;
    const Run &run = run_of(batch.runs, batch.run_range, ordinal);
    const bool is_last = ordinal + 1 == run.first_ordinal + run.count;
    if (is_last && !run.next) return;
    const uint64_t samples = drop_damaged_record(
        &batch.pages[ordinal], batch.spans, &batch.pages[is_last ? run.next_ordinal : ordinal + 1]);
    if (samples == 0) return;
    atomic_add(&batch.report->tally.digits, -samples);
    atomic_add(&batch.report->tally.lost_records, 1);
}

/* With a wave for each page. `action` gets the page, its place in the batch, a span and
 * its line. */
template <class Action>
GPU_DEVICE void for_each_span(const Batch &batch, Action action)
{
    if (batch.report->is_abandoned) return;
    const uint32_t pages = batch.ordinals.end - batch.ordinals.begin;
    for (uint64_t place = global_index() / wave_size; place < pages;
         place += global_size() / wave_size) {
        const CheckedPage page = batch.pages[batch.ordinals.begin + place];
        for (uint32_t i = lane_index(); i < page.spans; i += wave_size) {
            const RecordSpan span = batch.spans[page.first_span + i];
            action(page, place, span, line_of(batch, page.sector, span.time));
        }
    }
}

GPU_KERNEL(list_threads, 8) void count_records(Batch batch)
{
    for_each_span(batch, [&](const CheckedPage &, uint64_t, RecordSpan span, uint32_t line) {
        atomic_add(&batch.line_sums[line], line_sum_of(span));
    });
}

/* A line fills from its end, in any order. */
GPU_KERNEL(list_threads, 8) void place_records(Batch batch)
{
    for_each_span(batch,
                  [&](const CheckedPage &page, uint64_t place, RecordSpan span, uint32_t line) {
                      const uint64_t left = atomic_add(&batch.line_sums[line], -line_sum_of(span));
                      const uint32_t entry = records_in(batch.line_starts[line] + left) - 1;
                      reinterpret_cast<Words4 *>(batch.records)[entry] = __builtin_bit_cast(
                          Words4, record_of(&page, batch.stitches + place, span,
                                            uint32_t(page.sector) << tag_sector_shift | span.time));
                      if (batch.record_pages) batch.record_pages[entry] = page.index;
                  });
}

uint64_t table_length(const Batch &batch) { return line_of(batch, batch.sectors.end, 0) + 1; }

} // namespace

tpcgpu_status check_pages(Stream stream, const Batch &batch)
{
    TRY(fill(stream, &batch.report->taken_spans, 0, sizeof(uint64_t)));
    const uint32_t pages = batch.ordinals.end - batch.ordinals.begin;
    TRY(launch<walk_pages>(
        stream, {divide_up(pages, skim_threads), skim_threads, sizeof(SkimShared)}, batch));
    if (!batch.rules.skips_bad_pages) return TPCGPU_OK;
    return launch<drop_damaged_records>(stream, {divide_up(pages, list_threads), list_threads},
                                        batch);
}

tpcgpu_status list_lines(const Device &device, Stream stream, const Batch &batch,
                         Workspace &workspace)
{
    const uint64_t pages = batch.ordinals.end - batch.ordinals.begin;
    const Grid grid = striding_grid(device, pages * min_wave_size, list_threads);
    TRY(fill(stream, batch.line_sums, 0, table_length(batch) * sizeof(uint64_t)));
    TRY(launch<count_records>(stream, grid, batch));
    TRY(exclusive_sum(device, stream, workspace, batch.line_sums, batch.line_starts,
                      table_length(batch)));
    return launch<place_records>(stream, grid, batch);
}

} // namespace gpu::raw
