/* The decompressor's first half: from the header and the small columns to every cluster's place. */
#include "gpu/o2/decompression.h"

namespace gpu::o2 {
namespace {

struct Opening {
    RowSum sum; /* first, for find_row_starts */
    tpcgpu_o2_header header;
};

GPU_DEVICE bool has_room(const Room &room, const tpcgpu_o2_header &header)
{
    return header.tracks <= room.tracks &&
           header.attached <= uint64_t(room.tiles) * tile_clusters &&
           uint64_t(header.attached) + header.unattached <= room.clusters;
}

/* A bad header only stops the work: the host then reads it, and says what is wrong. */
GPU_KERNEL(block_threads, 1) void plan_kernel(const Decompression call)
{
    Plan &plan = *call.plan;
    tpcgpu_o2_header &header = shared<Opening>().header;
    const uint32_t thread = thread_index();
    if (thread < sizeof header) reinterpret_cast<uint8_t *>(&header)[thread] = call.flat[thread];
    barrier();
    const bool may_run =
        !barrier_any(thread < TPCGPU_O2_COLUMNS
                         ? o2_check_column(&header, int(thread)) != NO_INPUT_FAULT
                         : thread == max_wave_size &&
                               (o2_check_fields(&header, call.flat_bytes) != NO_INPUT_FAULT ||
                                !has_aligned_columns(header) || !has_room(call.room, header)));
    if (thread == 0) plan.may_run = may_run;
    if (!may_run) return;
    if (thread < O2_SECTORS) plan.sector_tiles[thread] = 0;

    auto *flat = const_cast<uint8_t *>(call.flat);
    const uint8_t *lengths = o2_column(&header, flat, O2_N_SLICE_ROW_CLUSTERS);
    const uint64_t sum = find_row_starts(reinterpret_cast<const uint32_t *>(lengths), header.rows,
                                         O2_ROWS, call.row_sources);
    if (thread != 0) return;
    plan.fault = sum == header.unattached ? NO_INPUT_FAULT : input_fault(O2_ROW_LENGTHS_SUM, 0, 0);
    plan.header = header;
    plan.stream = o2_open_stream(&header, flat, call.tables, &call.settings);
}

/* Tracks beyond the header's get length 0, and so the last turns of their piece. */
GPU_KERNEL(block_threads, 8) void lengths_kernel(const Decompression call)
{
    Plan &plan = *call.plan;
    const uint32_t tracks = plan.may_run ? plan.header.tracks : 0;
    for (uint64_t track = global_index(); track <= call.room.tracks; track += global_size()) {
        const uint32_t length = track < tracks ? plan.stream.columns.track_length[track] : 0;
        if (track < tracks && !length)
            report(&plan.fault, input_fault(O2_EMPTY_TRACK, uint32_t(track), 0));
        call.firsts[track] = length;
        if (track == call.room.tracks) break;
        const uint64_t piece = min_u32(uint32_t(track) / call.piece_tracks, max_pieces);
        call.queue.keys[track] = piece << O2_LENGTH_RANK_BITS | o2_length_rank(length);
        call.queue.tracks[track] = track;
    }
}

/* A wave sums a track's steps into rows. */
GPU_KERNEL(block_threads, 6) void locate_kernel(const Decompression call)
{
    Plan &plan = *call.plan;
    if (!plan.allows(O2_TRACK_LENGTHS_SUM)) return;
    if (call.firsts[call.room.tracks] != plan.header.attached) {
        if (global_index() == 0) report(&plan.fault, input_fault(O2_TRACK_LENGTHS_SUM, 0, 0));
        return;
    }
    const O2Stream stream = plan.stream;
    const uint32_t tracks = plan.header.tracks;
    for (uint32_t track = first_wave_item(); track < tracks; track += wave_stride()) {
        const auto first = uint32_t(call.firsts[track]);
        const uint32_t length = stream.columns.track_length[track];
        O2Steps earlier = 0;
        for (uint32_t base = 0; base < length; base += wave_size) {
            const uint32_t entry = base + lane_index();
            const O2Steps step =
                entry < length ? o2_get_step(&stream.columns, track, first, entry) : 0;
            report(&plan.fault, o2_check_step(step, track, entry));
            const O2Steps sum = earlier + wave_inclusive_sum(step);
            if (entry < length) call.places[first + entry] = o2_place(&stream, step, sum);
            earlier = shuffle(sum, wave_size - 1);
        }
    }
}

constexpr uint32_t row_bits = 13;
static_assert(O2_ROWS < 1u << row_bits && tile_clusters <= UINT16_MAX);

/* The lanes whose row is this lane's. */
GPU_DEVICE WaveMask lanes_in_row(uint32_t row)
{
    WaveMask same = ~WaveMask(0);
    UNROLL
    for (uint32_t bit = 0; bit < row_bits; bit++) {
        const bool is_set = row >> bit & 1;
        same &= ballot(is_set) ^ (is_set ? 0 : ~WaveMask(0));
    }
    return same;
}

struct TileCounts {
    uint16_t in_row[O2_ROWS + 1]; /* the last is for threads without a cluster */
};

/* Ranks a cluster for each thread. Waves take turns, so the ranks are those of a stable sort. */
GPU_DEVICE uint32_t rank_in_order(TileCounts &counts, uint32_t row)
{
    const WaveMask peers = lanes_in_row(row);
    const uint32_t before = lanes_before(peers), together = count_bits(peers);
    uint32_t earlier = 0;
    UNROLL
    for (uint32_t turn = 0; turn < block_threads / wave_size; turn++) {
        if (turn == wave_index() && before == 0) {
            earlier = counts.in_row[row];
            counts.in_row[row] = uint16_t(earlier + together);
        }
        barrier();
    }
    return shuffle(earlier, lowest_bit(peers)) + before;
}

/* A block for each tile, and one for the unattached clusters. */
GPU_KERNEL(block_threads, 5) void rank_kernel(const Decompression call)
{
    if (!call.plan->allows(O2_MODEL_STOPS)) return;
    const uint32_t tile = block_index();
    if (tile == call.room.tiles) {
        for (uint32_t row = thread_index(); row < O2_ROWS; row += block_threads)
            call.start(row, tile) = call.row_sources[row + 1] - call.row_sources[row];
        if (thread_index() == 0) call.start(O2_ROWS, 0) = 0;
        return;
    }
    TileCounts &counts = shared<TileCounts>();
    for (uint32_t row = thread_index(); row <= O2_ROWS; row += block_threads)
        counts.in_row[row] = 0;
    barrier();

    const uint64_t first = uint64_t(tile) * tile_clusters;
    const uint64_t end = min_u64(first + tile_clusters, call.plan->header.attached);
    const auto place_at = [&](uint64_t at) {
        return at < end ? call.places[at] : O2Place(2 * O2_ROWS);
    };
    O2Place next = place_at(first + thread_index());
    for (uint64_t at = first + thread_index(); at - thread_index() < end; at += block_threads) {
        const uint32_t row = o2_place_row(next);
        next = place_at(at + block_threads);
        const uint32_t rank = rank_in_order(counts, row);
        if (at < end) call.ranks[at] = uint16_t(rank);
    }
    for (uint32_t row = thread_index(); row < O2_ROWS; row += block_threads)
        call.start(row, tile) = counts.in_row[row];
}

/* The first tile from which on none has a cluster in the row. */
GPU_DEVICE uint32_t tiles_of_row(const Decompression &call, uint32_t row)
{
    const uint32_t tiles = call.room.tiles, end = call.start(row, tiles);
    return first_not(0u, tiles, [&](uint32_t tile) { return call.start(row, tile) != end; });
}

GPU_KERNEL(block_threads, 1) void counts_kernel(const Decompression call)
{
    Plan &plan = *call.plan;
    const auto row = uint32_t(global_index());
    if (row > O2_ROWS || !plan.allows(O2_MODEL_STOPS)) return;
    if (row % O2_SECTOR_ROWS == 0) plan.sector_starts[row / O2_SECTOR_ROWS] = call.start(row, 0);
    if (row == O2_ROWS) return;
    call.counts[row] = call.start(row + 1, 0) - call.start(row, 0);
    atomic_max(&plan.sector_tiles[row / O2_SECTOR_ROWS], tiles_of_row(call, row));
}

} // namespace

tpcgpu_status place_clusters(const Device &device, Workspace &workspace, const Decompression &call)
{
    const Stream stream = device.stream;
    const uint64_t tracks = call.room.tracks, lines = uint64_t(call.room.tiles) + 1;
    TRY(launch<plan_kernel>(stream, {1, block_threads, sizeof(Opening)}, call));
    TRY(launch<lengths_kernel>(stream, striding_grid(device, tracks + 1, block_threads), call));
    TRY(exclusive_sum(device, workspace, call.firsts, call.firsts, tracks + 1));
    TRY(launch<locate_kernel>(stream, wave_grid(device, tracks + 1), call));
    TRY(launch<rank_kernel>(stream, {lines, block_threads, sizeof(TileCounts)}, call));
    TRY(exclusive_sum(device, workspace, call.starts, call.starts, O2_ROWS * lines + 1));
    return launch<counts_kernel>(stream, {divide_up(O2_ROWS + 1, block_threads), block_threads},
                                 call);
}

} // namespace gpu::o2
