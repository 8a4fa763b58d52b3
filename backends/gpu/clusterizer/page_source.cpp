#include "gpu/clusterizer/page_source.h"

namespace gpu::finder {
namespace {

/* A first guess, a little above what a full page of lead-lead collisions holds. */
constexpr uint64_t digits_per_page = 3600;

/* Clusters are half as large as their pages, so the download must keep half the upload's pace. */
constexpr uint32_t page_trickle_blocks = 12;

uint32_t length(raw::Range range) { return range.end - range.begin; }

uint32_t pieces_of(const raw::BatchPlan &plan)
{
    const uint64_t pieces = divide_up(length(plan.ordinals) * digits_per_page, device_piece_digits);
    return uint32_t(min_u64(pieces, length(plan.sectors)));
}

} // namespace

tpcgpu_status PageSource::reserve_most(const tpcgpu_bound_request &request)
{
    TRY(digits_.reserve(device_, most_page_digits(request.size.pages)));
    return reader_.reserve_most(request, frame_.pass().rules.time_end);
}

tpcgpu_status PageSource::begin(const tpcgpu_clusterizer_job &job)
{
    const uint64_t pages = job.raw->pages;
    copies_block_ = pages > 0 && copies_block(job.raw->arrays[0]);
    TRY(frame_.begin(job, {pages * digits_per_page, most_page_digits(pages)}));
    return reader_.begin(decoder_job_of(&job), frame_.pass().rules.time_end, is_read_by_host(job));
}

tpcgpu_status PageSource::make_room()
{
    room_ = 0;
    for (uint32_t batch = 0; batch < reader_.batch_count(); batch++) {
        const raw::BatchPlan &plan = reader_.plan(batch);
        const uint64_t pages = length(plan.ordinals), sectors = length(plan.sectors);
        if (pages == 0) continue;
        const uint64_t guess =
            pages * digits_per_page * divide_up(sectors, pieces_of(plan)) / sectors;
        room_ = max_u64(room_, min_u64(max_u64(guess, wanted_), most_page_digits(pages)));
    }
    if (room_ == 0) return TPCGPU_OK;
    TRY(digits_.reserve(device_, room_));
    return frame_.make_room(room_);
}

tpcgpu_status PageSource::queue_batch(uint32_t batch)
{
    const raw::Range sectors = reader_.plan(batch).sectors;
    const uint32_t pieces = pieces_of(reader_.plan(batch));
    const uint32_t blocks =
        batch + 1 < reader_.batch_count() ? page_trickle_blocks : full_download_blocks;
    const auto first_sector = [&](uint32_t piece) {
        return sectors.begin + length(sectors) * piece / pieces;
    };
    TRY(reader_.queue_batch(batch));
    for (uint32_t piece = 0; piece < pieces; piece++) {
        TRY(reader_.queue_digits({first_sector(piece), first_sector(piece + 1)}, digits_.data(),
                                 room_));
        TRY(frame_.take_digits({digits_.data(), 0, room_, reader_.written_digits()}));
        TRY(frame_.queue_pass(0, room_, blocks));
    }
    return TPCGPU_OK;
}

tpcgpu_status PageSource::queue_pieces()
{
    TRY(make_room());
    TRY(reader_.open_attempt());
    for (uint32_t batch = 0, batches = reader_.batch_count(); batch < batches; batch++) {
        TRY(queue_batch(batch));
        if (copies_block_) TRY(progress_within_attempt(device_, batch + 1, batches));
    }
    return reader_.close_attempt();
}

tpcgpu_status PageSource::judge(bool &must_repeat)
{
    TRY(reader_.judge(must_repeat));
    const uint64_t needed = reader_.report().most_digits;
    if (needed > room_) {
        wanted_ = needed + needed / 16;
        must_repeat = true;
    }
    return !must_repeat && frame_.is_refused() ? fail_changed_pages() : TPCGPU_OK;
}

void PageSource::forget()
{
    reader_.forget();
    wanted_ = 0;
}

} // namespace gpu::finder
