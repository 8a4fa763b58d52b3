/* The decompressor's second half: decodes one piece into the places that the first half found. */
#include "gpu/o2/decompression.h"

namespace gpu::o2 {
namespace {

constexpr uint32_t cluster_words = sizeof(PackedCluster) / sizeof(uint32_t);

/* A wave packs a track's residuals and rows into points, which the model reads with one load. */
GPU_KERNEL(block_threads, 6) void load_kernel(const Decompression call)
{
    if (!call.plan->allows(O2_MODEL_STOPS)) return;
    const O2Columns columns = call.plan->stream.columns;
    const uint32_t end = min_u32(call.piece.tracks.end, call.plan->header.tracks);
    for (uint64_t track = call.piece.tracks.begin + first_wave_item(); track < end;
         track += wave_stride()) {
        const auto first = uint32_t(call.firsts[track]);
        const uint32_t length = columns.track_length[track];
        for (uint32_t entry = lane_index(); entry < length; entry += wave_size)
            call.points[first + entry] =
                o2_get_point(&columns, uint32_t(track), first, entry, call.places[first + entry]);
    }
}

GPU_KERNEL(follow_threads, 12) void decode_kernel(const Decompression call)
{
    Plan &plan = *call.plan;
    if (!plan.allows(O2_MODEL_STOPS)) return;
    O2Course course = plan.stream.course;
    course.tables = share_tables(call.tables);
    const uint64_t turn = call.piece.tracks.begin + global_index();
    if (turn >= min_u32(call.piece.tracks.end, plan.header.tracks)) return;
    const auto track = uint32_t(call.order[turn]);
    const O2Columns &columns = plan.stream.columns;
    const int32_t length = columns.track_length[track];
    const int32_t reached =
        o2_follow(&course, true, call.points + call.firsts[track], 0, length, columns.q_pt[track]);
    if (reached < length) report(&plan.fault, input_fault(O2_MODEL_STOPS, track, reached));
}

/* Turns a wave's clusters about, so that neighbouring lanes write neighbouring words. */
struct Outlet {
    static constexpr uint32_t nowhere = UINT32_MAX;
    PackedCluster clusters[block_threads];
    uint32_t places[block_threads];

    /* Every lane must call it. */
    GPU_DEVICE void store(uint32_t *output, uint32_t place, PackedCluster cluster)
    {
        clusters[thread_index()] = cluster;
        places[thread_index()] = place;
        wave_barrier();
        UNROLL
        for (uint32_t turn = 0; turn < cluster_words; turn++) {
            const uint32_t word = (wave_index() * cluster_words + turn) * wave_size + lane_index();
            const uint32_t to = places[word / cluster_words];
            if (to != nowhere)
                output[uint64_t(to) * cluster_words + word % cluster_words] =
                    reinterpret_cast<const uint32_t *>(clusters)[word];
        }
        wave_barrier();
    }
};

/* In stored order, so that a row's neighbours are written at about the same time, and merge in the
 * cache. */
GPU_KERNEL(block_threads, 8) void scatter_kernel(const Decompression call)
{
    if (!call.plan->allows(O2_MODEL_STOPS)) return;
    const O2Stream stream = call.plan->stream;
    const uint64_t at = uint64_t(call.piece.tiles.begin) * tile_clusters + global_index();
    const uint64_t attached = call.plan->header.attached;
    if (at - thread_index() >= attached) return;
    PackedCluster cluster = {};
    uint32_t place = Outlet::nowhere;
    if (at < attached) {
        const O2Point point = call.points[at];
        const uint32_t row = o2_point_sector(point) * O2_SECTOR_ROWS + o2_point_row(point);
        cluster = o2_get_cluster(&stream, &stream.columns.attached, uint32_t(at),
                                 o2_point_time(point), o2_point_pad(point));
        place = call.start(row, uint32_t(at / tile_clusters)) + call.ranks[at];
    }
    shared<Outlet>().store(call.clusters, place, cluster);
}

struct RowDecoder {
    Outlet outlet;
    RowSum sum;
};

/* A block sums a row's differences, with the pad so far above the time that no carry reaches it. */
GPU_DEVICE void decode_row(const Decompression &call, const O2Stream &stream, uint32_t row)
{
    constexpr int pad_shift = 48;
    RowDecoder &decoder = shared<RowDecoder>();
    const O2Columns &columns = stream.columns;
    const uint32_t source = call.row_sources[row], count = call.row_sources[row + 1] - source;
    const uint32_t destination = call.start(row, call.room.tiles);
    uint32_t time = 0, pad = 0;
    for (uint64_t base = 0; base < count; base += block_threads) {
        const bool is_used = base + thread_index() < count;
        const uint32_t i = is_used ? uint32_t(base) + thread_index() : 0, at = source + i;
        uint64_t position = columns.time_step[at] | uint64_t(columns.pad_step[at]) << pad_shift,
                 total = 0;
        if (stream.has_differences) position += decoder.sum.exclusive(position, &total);
        const PackedCluster cluster =
            o2_get_cluster(&stream, &columns.unattached, at, time + uint32_t(position),
                           pad + uint32_t(position >> pad_shift));
        decoder.outlet.store(call.clusters, is_used ? destination + i : Outlet::nowhere, cluster);
        time += uint32_t(total);
        pad += uint32_t(total >> pad_shift);
        barrier();
    }
}

GPU_KERNEL(block_threads, 5) void rows_kernel(const Decompression call)
{
    if (!call.plan->allows(O2_MODEL_STOPS)) return;
    const O2Stream stream = call.plan->stream;
    const Range rows = call.piece.rows;
    for (uint32_t row = rows.begin + block_index(); row < rows.end; row += block_count())
        decode_row(call, stream, row);
}

} // namespace

tpcgpu_status decode_tracks(const Device &device, const Decompression &call)
{
    const Piece &piece = call.piece;
    const uint32_t tracks = piece.tracks.end - piece.tracks.begin;
    const uint64_t clusters = uint64_t(piece.tiles.end - piece.tiles.begin) * tile_clusters;
    TRY(launch<load_kernel>(device.stream, wave_grid(device, tracks), call));
    TRY(launch<decode_kernel>(device.stream,
                              {divide_up(tracks, follow_threads), follow_threads, sizeof(O2Tables)},
                              call));
    return launch<scatter_kernel>(device.stream,
                                  {clusters / block_threads, block_threads, sizeof(Outlet)}, call);
}

tpcgpu_status decode_rows(const Device &device, const Decompression &call)
{
    const Range rows = call.piece.rows;
    return launch<rows_kernel>(device.stream,
                               block_grid(device, rows.end - rows.begin, sizeof(RowDecoder)), call);
}

} // namespace gpu::o2
