#include "gpu/clusterizer/labels/pass.h"
#include "gpu/clusterizer/labels/search.h"

namespace gpu::labels {
namespace {

constexpr uint32_t plan_threads = 256;

struct Handover {
    finder::Pass found;
    Source source;
    Report *report;
    Piece *piece;
};

GPU_KERNEL(max_wave_size, 1) void open_piece(Handover handover)
{
    if (thread_index() != 0) return;
    const finder::Pass &found = handover.found;
    const Source &source = handover.source;
    if ((source.begins_frame && source.offsets[0] != 0) ||
        (source.ends_frame && source.offsets[found.digit_count] != source.frame_labels))
        handover.report->has_faulty_offset = 1;

    Piece piece = {};
    piece.clusters_before = found.piece->clusters_before;
    piece.labels_before = handover.report->labels;
    if (!found.report->is_refused && found.piece->slabs > 0) {
        const finder::Slab &last = found.slab[found.piece->slabs - 1];
        piece.first_digit = found.slab[0].first_digit;
        piece.end_digit = last.first_digit + last.digits;
        /* If an earlier piece lacked room, then the rows' counts do not add up. */
        if (found.report->needed.slots <= found.room.slots &&
            found.report->clusters <= found.cluster_capacity)
            piece.clusters = uint32_t(found.report->clusters - piece.clusters_before);
    }
    *handover.piece = piece;
}

GPU_KERNEL(plan_threads, 1) void list_periods(Pass pass)
{
    Piece &piece = *pass.piece;
    const uint32_t sector = uint32_t(global_index()) / pass.periods_per_sector,
                   begin = uint32_t(global_index()) % pass.periods_per_sector * period_bins;
    if (piece.first_digit == piece.end_digit || sector < pass.digits[piece.first_digit].sector ||
        sector > pass.digits[piece.end_digit - 1].sector)
        return;
    const uint32_t first_time = max_u32(begin, reach) - reach,
                   end_time = begin + period_bins + reach;
    const uint64_t first = first_digit_from(pass.digits, piece.first_digit, piece.end_digit,
                                            search_key(sector, first_time, 0, 0));
    if (first == piece.end_digit || pass.digits[first].sector != sector ||
        pass.digits[first].time >= end_time)
        return;
    const uint64_t end =
        first_digit_from(pass.digits, first, piece.end_digit, search_key(sector, end_time, 0, 0));
    pass.periods[atomic_add(&piece.periods, 1)] = {first, end, sector, begin};
}

} // namespace

tpcgpu_status plan(const Device &device, const finder::Pass &found, const Pass &pass,
                   Workspace &workspace)
{
    const Handover handover = {found, pass.source, pass.report, pass.piece};
    const uint64_t periods = uint64_t(pass.sectors) * pass.periods_per_sector;
    TRY(launch<open_piece>(device.stream, {1, max_wave_size}, handover));
    TRY(launch<list_periods>(device.stream, {divide_up(periods, plan_threads), plan_threads},
                             pass));
    return exclusive_sum(device, workspace, pass.counts, pass.row_starts,
                         uint64_t(pass.sectors) * pass.rows);
}

} // namespace gpu::labels
