#include "gpu/raw/reader.h"

#include <cinttypes>

namespace gpu::raw {
namespace {

/* First guesses. A frame that proves them wrong runs twice, and the next one is ready for it. */
constexpr uint64_t spans_per_page = 80, spare_spans = 1 << 14;
constexpr uint32_t usual_bins = 1 << 14;

/* The wish, but no more than so many pages can need. */
Room limited(Room wish, uint64_t pages, uint32_t time_end)
{
    return {min_u64(wish.spans, min_u64(most_page_spans(pages) + spare_spans, max_records)),
            uint32_t(round_up(min_u32(wish.bins, pages ? time_end : 1), group_lines))};
}

} // namespace

tpcgpu_status PageReader::reserve_for_frame(uint64_t pages)
{
    TRY(host_tables_.reserve(device_, 1));
    TRY(tables_.reserve(device_, 1));
    TRY(host_report_.reserve(device_, 1));
    return provide(device_, duplicate_times_, pages, batch_.duplicate_times);
}

/* For batches of up to that many pages and sectors. */
tpcgpu_status PageReader::lay_out(uint64_t frame_pages, uint64_t pages, uint64_t sectors)
{
    const uint64_t lines = sectors * batch_.room.bins;
    TRY(workspace_.reserve(device_, most_scan_bytes(lines + 1)));
    return carve(device_, arrays_, [&](Carver &carver) {
        carver.take(batch_.report, 1);
        carver.take(batch_.pages, frame_pages);
        carver.take(batch_.stitches, pages);
        carver.take(batch_.spans, batch_.room.spans);
        carver.take(batch_.records, batch_.room.spans);
        carver.take(batch_.line_sums, lines + 1);
        carver.take(batch_.line_starts, lines + 1);
    });
}

/* All pages are one batch, full of short records, with a duplicate and in the last time bin. */
tpcgpu_status PageReader::reserve_most(const tpcgpu_bound_request &request, uint32_t time_end)
{
    const uint64_t pages = request.size.pages, sectors = request.plane->sectors;
    batch_.room = limited({UINT64_MAX, UINT32_MAX}, pages, time_end);
    TRY(reserve_for_frame(pages));
    TRY(upload_.reserve_most(device_, request.size));
    TRY(lay_out(pages, pages, sectors));
    return record_pages_.reserve(device_, batch_.room.spans);
}

tpcgpu_status PageReader::upload_tables()
{
    if (has_tables_ && job_.raw->wiring_version == wiring_version_) return TPCGPU_OK;
    raw_tables_fill(host_tables_.data(), &job_);
    has_tables_ = true;
    wiring_version_ = job_.raw->wiring_version;
    return copy(device_.stream, tables_.data(), host_tables_.data(), sizeof(RawTables));
}

tpcgpu_status PageReader::begin(const tpcgpu_decoder_job &job, uint32_t time_end, bool in_batches)
{
    job_ = job;
    duplicates_ = Duplicates::unknown;
    TRY(reserve_for_frame(job.raw->pages));
    TRY(upload_tables());
    TRY(upload_.plan(device_, *job.raw, job.plane->sectors, in_batches));
    batch_.rules = raw_rules(&job, time_end);
    batch_.tables = tables_.data();
    batch_.runs = upload_.runs();
    static_assert(NO_DUPLICATE == 0xFFFFFFFF);
    return fill(device_.stream, batch_.duplicate_times, 0xFF, job.raw->pages * sizeof(uint32_t));
}

tpcgpu_status PageReader::make_room()
{
    uint64_t pages = 0, sectors = 0;
    for (uint32_t i = 0; i < batch_count(); i++) {
        pages = max_u64(pages, plan(i).ordinals.end - plan(i).ordinals.begin);
        sectors = max_u64(sectors, plan(i).sectors.end - plan(i).sectors.begin);
    }
    const Room wish = {max_u64(pages * spans_per_page + spare_spans, wanted_.spans),
                       max_u32(usual_bins, wanted_.bins)};
    batch_.room = limited(wish, job_.raw->pages, batch_.rules.time_end);
    TRY(lay_out(job_.raw->pages, pages, sectors));
    return fill(device_.stream, batch_.report, 0, sizeof(Report));
}

tpcgpu_status PageReader::open_attempt()
{
    TRY(make_room());
    batch_.record_pages = nullptr;
    if (duplicates_ != Duplicates::suspected) return TPCGPU_OK;
    TRY(provide(device_, record_pages_, batch_.room.spans, batch_.record_pages));
    TRY(queue_batch(0));
    TRY(mark_duplicates(device_, batch_));
    return fill(device_.stream, batch_.report, 0, offsetof(Report, needed));
}

tpcgpu_status PageReader::queue_batch(uint32_t batch)
{
    batch_.run_range = plan(batch).runs;
    batch_.ordinals = plan(batch).ordinals;
    batch_.sectors = plan(batch).sectors;
    TRY(upload_.send(device_, batch));

    /* The checks leave most of the device idle, so they run beside the work on the batch before. */
    const Stream aside = device_.aside;
    if (batch == 0) TRY(order(device_, device_.stream, aside));
    TRY(order(device_, device_.upload, aside));
    TRY(check_pages(aside, batch_));
    TRY(list_lines(device_, aside, batch_, workspace_));
    return order(device_, aside, device_.stream);
}

tpcgpu_status PageReader::queue_digits(Range sectors, tpcgpu_digit *digits, uint64_t room) const
{
    TRY(expand(device_, batch_, sectors, digits, room));
    return order(device_, device_.stream, device_.aside); /* the next batch overwrites the lists */
}

tpcgpu_status PageReader::close_attempt() const
{
    return copy(device_.stream, host_report_.data(), batch_.report, sizeof(Report));
}

tpcgpu_status PageReader::fetch_first_bad()
{
    if (!report().tally.kinds[PAGE_IS_BAD]) return TPCGPU_OK;
    CheckedPage page = {};
    TRY(copy_now(device_, &page, batch_.pages + uint32_t(~report().first_bad), sizeof page));
    first_bad_ = {page.index, page.flaw};
    return TPCGPU_OK;
}

tpcgpu_status PageReader::ask_for_room()
{
    const Room &needed = report().needed;
    if (needed.spans > max_records || report().tally.digits > max_digits)
        return FAIL(TPCGPU_ERROR_MEMORY,
                    "a GPU takes at most %" PRIu64 " records and %" PRIu64
                    " samples in a frame's pages",
                    max_records, max_digits);
    /* Room for time costs time, so a long frame's is not kept for long. */
    if (report().is_abandoned || needed.bins < wanted_.bins / 4)
        wanted_.bins = needed.bins + needed.bins / 8;
    if (report().is_abandoned) wanted_.spans = needed.spans + needed.spans / 8;
    return TPCGPU_OK;
}

bool PageReader::suspect_duplicates()
{
    if (duplicates_ == Duplicates::marked) return false;
    duplicates_ = Duplicates::suspected;
    return true;
}

tpcgpu_status PageReader::judge(bool &must_repeat)
{
    TRY(ask_for_room());
    must_repeat = report().is_abandoned;
    if (!must_repeat) {
        if (duplicates_ == Duplicates::suspected) duplicates_ = Duplicates::marked;
        TRY(fetch_first_bad());
        TRY(judge_pages(&batch_.rules, &report().tally, &first_bad_, &must_repeat));
    }
    if (!must_repeat && report().has_duplicates) {
        if (!suspect_duplicates()) return fail_changed_pages();
        must_repeat = true;
    }
    return must_repeat ? upload_.join_batches(device_) : TPCGPU_OK;
}

void PageReader::forget()
{
    has_tables_ = false;
    wanted_ = {};
}

} // namespace gpu::raw
