/* The compressor's work on tracks. A wave gathers each track's clusters into a dense array, so that
 * the model, which has a thread per track, waits for no scattered loads. */
#include "gpu/clusters/track_lists.h"
#include "gpu/o2/compression.h"

namespace gpu::o2 {
namespace {

/* Copies the candidates in the order of flight, but for those that would be clamped, and takes
 * their clusters. Gives their number. */
GPU_DEVICE uint32_t copy_candidates(const Compression &call, const List &list, uint32_t first,
                                    uint32_t &latest_time)
{
    const ClusterInput &input = call.input;
    uint32_t count = 0;
    for (uint32_t base = 0; base < list.length; base += wave_size) {
        const uint32_t entry = base + lane_index();
        const tpcgpu_track_hit hit = list[entry < list.length ? list.length - 1 - entry : 0];
        const bool is_candidate =
            entry < list.length && is_candidate_hit(&input.rejection, list.track, list.is_unwanted,
                                                    hit, input.words[hit.cluster]);
        const PackedCluster cluster = is_candidate ? input.clusters[hit.cluster] : PackedCluster{};
        const O2Point point =
            o2_point(packed_time(cluster), packed_pad(cluster), hit.sector, hit.row, hit.leg);
        const bool opens_track = lanes_before(ballot(is_candidate)) + count == 0;
        const bool is_kept =
            is_candidate && (opens_track || !o2_is_clamped(point, call.tables->pads[hit.row],
                                                           o2_clamped_time(&call.settings)));
        const WaveMask kept = ballot(is_kept);
        if (is_kept) {
            const uint32_t at = first + count + lanes_before(kept);
            call.points[at] = point;
            call.shapes[at] = o2_shape(cluster, hit.cluster);
            take(call, hit.cluster);
        }
        latest_time = max_u32(latest_time, packed_time(cluster));
        count += count_bits(kept);
    }
    return count;
}

GPU_KERNEL(block_threads, 6) void gather_kernel(const Compression call)
{
    const ClusterInput &input = call.input;
    const bool has_rows = !fault_precedes(call.tally->fault, FAULT_LIST_TOO_LONG);
    uint32_t latest_time = 0;
    for (uint32_t track = first_wave_item(); track < input.track_count; track += wave_stride()) {
        const List list = open_list(input, track);
        O2Span span = {0, 0, o2_q_pt_code(input.tracks[track].q_pt)};
        const uint32_t candidates =
            has_rows ? count_candidates(input, list, &call.tally->fault) : 0;
        if (candidates && call.settings.track_model) {
            if (lane_index() == 0) span.first = atomic_add(&call.tally->claimed, candidates);
            span.first = shuffle(span.first, 0);
            span.length = uint16_t(copy_candidates(call, list, span.first, latest_time));
        }
        if (lane_index() != 0) continue;
        call.is_unwanted[track] = list.is_unwanted;
        call.spans[track] = span;
        call.queue.keys[track] = o2_length_rank(span.length);
        call.queue.tracks[track] = track;
    }
    raise_maximum(&call.tally->latest_time, latest_time);
}

/* Runs the model, and gives back the clusters after the place where it stops. */
GPU_KERNEL(follow_threads, 12) void encode_kernel(const Compression call)
{
    const O2Course course = {share_tables(call.tables), call.settings.bz_kilogauss, 0};
    if (global_index() >= call.input.track_count) return;
    const uint64_t track = call.order[global_index()];
    const O2Span span = call.spans[track];
    if (!span.length) return;
    const uint32_t reached =
        o2_follow(&course, false, call.points + span.first, 0, span.length, span.q_pt_code);
    call.spans[track].length = uint16_t(reached);
    call.stored[track] = uint64_t(1) << 32 | reached;
    for (uint32_t entry = reached; entry < span.length; entry++) {
        const uint32_t cluster = call.shapes[span.first + entry].cluster;
        atomic_and(&call.taken[cluster / 32], ~(1u << cluster % 32));
    }
}

GPU_KERNEL(block_threads, 4) void write_tracks_kernel(const Compression call)
{
    if (!call.tally->may_write) return;
    const O2Settings &settings = call.settings;
    const Rounding rounding = o2_rounding(&settings);
    const O2Columns columns = call.tally->columns;
    for (uint32_t index = first_wave_item(); index < call.input.track_count;
         index += wave_stride()) {
        const O2Span span = call.spans[index];
        const auto track = uint32_t(call.stored[index] >> 32), first = uint32_t(call.stored[index]);
        const O2Point *points = call.points + span.first;
        for (uint32_t entry = lane_index(); entry < span.length; entry += wave_size) {
            const O2Point point = points[entry], previous = points[entry - (entry > 0)];
            O2Shape shape = call.shapes[span.first + entry];
            if (is_lossy(rounding)) {
                shape.flags_widths = round_widths(shape.flags_widths, rounding);
                shape.charges = round_charges(shape.charges, rounding);
            }
            o2_put_shape(&columns.attached, first + entry, shape);
            if (entry == 0) o2_put_track(&columns, track, span, point);
            else
                o2_put_residual(&settings, &columns, o2_residual_index(track, first, entry),
                                previous, point);
        }
    }
}

} // namespace

tpcgpu_status gather_candidates(const Device &device, const Compression &call)
{
    const Grid grid = wave_grid(device, call.input.track_count, sizeof(Filters));
    return launch<gather_kernel>(device.stream, grid, call);
}

tpcgpu_status encode_tracks(const Device &device, const Compression &call)
{
    const Grid grid = {divide_up(call.input.track_count, follow_threads), follow_threads,
                       sizeof(O2Tables)};
    return launch<encode_kernel>(device.stream, grid, call);
}

tpcgpu_status write_tracks(const Device &device, const Compression &call)
{
    return launch<write_tracks_kernel>(device.stream, wave_grid(device, call.input.track_count),
                                       call);
}

} // namespace gpu::o2
