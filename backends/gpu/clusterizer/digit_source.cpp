#include "gpu/clusterizer/digit_source.h"

namespace gpu::finder {
namespace {

/* Pieces from the host are small, so that little is left to do when the last one has arrived. */
constexpr uint64_t host_piece_digits = 4 << 20;
constexpr uint32_t digit_trickle_blocks = 4;

/* Where the sector that holds digit `within` ends. It lies between a lower and a higher sector even
 * if the digits are out of order, so no sector can be in two pieces unnoticed. */
uint64_t sector_end(const tpcgpu_digit *digits, uint64_t within, uint64_t count)
{
    const uint8_t sector = digits[within].sector;
    uint64_t beyond = count;
    while (beyond - within > 1) {
        const uint64_t middle = within + (beyond - within) / 2;
        (digits[middle].sector > sector ? beyond : within) = middle;
    }
    return beyond;
}

} // namespace

tpcgpu_status DigitSource::reserve_most(const tpcgpu_call_size &size)
{
    if (size.input_memory != TPCGPU_MEMORY_DEVICE) TRY(staging_.reserve(device_, size.digits));
    return sorter_.reserve_most(device_, size, frame_.workspace());
}

tpcgpu_status DigitSource::begin(const tpcgpu_clusterizer_job &job)
{
    digits_ = *job.digits;
    return frame_.begin(job, {digits_.length, digits_.length});
}

/* A piece reaches to the end of its last sector, so it leaves room for one. */
tpcgpu_status DigitSource::queue_device_pieces()
{
    const uint64_t count = digits_.length;
    const uint64_t sector =
        min_u64(count / frame_.pass().sectors * 5 / 4, device_piece_digits * 2 / 3);
    const uint64_t pieces =
        count <= device_piece_digits ? 1 : divide_up(count, device_piece_digits - sector);
    const uint64_t step = divide_up(count, pieces);
    TRY(frame_.make_room(device_piece_digits));
    TRY(frame_.take_digits({digits(), 0, count, nullptr}));
    for (uint64_t begin = 0; begin < count; begin += step)
        TRY(frame_.queue_pass(begin, begin + step, full_download_blocks));
    return TPCGPU_OK;
}

/* Two staging arrays take turns: one is filled while the other is worked on. */
tpcgpu_status DigitSource::queue_host_pieces()
{
    uint64_t ends[TPCGPU_MAX_SECTORS], pieces = 0, largest[2] = {};
    for (uint64_t begin = 0; begin < digits_.length; begin = ends[pieces++]) {
        const bool is_last =
            digits_.length - begin <= host_piece_digits || pieces + 1 == TPCGPU_MAX_SECTORS;
        ends[pieces] = is_last ? digits_.length
                               : sector_end(digits(), begin + host_piece_digits, digits_.length);
        largest[pieces % 2] = max_u64(largest[pieces % 2], ends[pieces] - begin);
    }
    TRY(staging_.reserve(device_, largest[0] + largest[1]));
    TRY(frame_.make_room(max_u64(largest[0], largest[1])));
    TRY(order(device_, device_.stream, device_.upload));
    for (uint64_t piece = 0, begin = 0; piece < pieces; begin = ends[piece++]) {
        const uint64_t count = ends[piece] - begin;
        tpcgpu_digit *staged = staging_.data() + piece % 2 * largest[0];
        TRY(copy(device_.upload, staged, digits() + begin, count * sizeof *staged));
        TRY(order(device_, device_.stream, device_.upload));
        TRY(order(device_, device_.upload, device_.stream));
        TRY(frame_.take_digits({staged, begin, count, nullptr}));
        TRY(frame_.queue_pass(0, count,
                              piece + 1 < pieces ? digit_trickle_blocks : full_download_blocks));
        if (copies_block(digits_))
            TRY(progress_within_attempt(device_, ends[piece], digits_.length));
    }
    return TPCGPU_OK;
}

tpcgpu_status DigitSource::queue_pieces()
{
    if (digits_.length == 0) return TPCGPU_OK;
    return digits_.memory == TPCGPU_MEMORY_DEVICE ? queue_device_pieces() : queue_host_pieces();
}

tpcgpu_status DigitSource::judge(const tpcgpu_clusterizer_job &job, bool &must_repeat)
{
    must_repeat = frame_.is_refused();
    if (!must_repeat) return TPCGPU_OK;
    if (digits_.data == sorter_.sorted()) return fail_changed_digits();
    TRY(sorter_.sort(device_, job, frame_.pass(), frame_.workspace()));
    digits_.data = const_cast<tpcgpu_digit *>(sorter_.sorted());
    digits_.memory = TPCGPU_MEMORY_DEVICE;
    return frame_.follow_sort(sorter_.order());
}

} // namespace gpu::finder
