/* The decompressor's phases. A header in host memory sizes the call. One in device memory is not
 * waited for: the kernels try with the room that earlier calls left, and only if that will not do
 * does the host read it and run them again. */
#include <algorithm>

#include "common/bounds.h"
#include "gpu/o2/flat_upload.h"
#include "gpu/processor.h"

namespace gpu::o2 {
namespace {

class Decompressor {
public:
    using Job = tpcgpu_o2_decompressor_job;

    explicit Decompressor(const Device &device) : device_(device), upload_(device) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_o2_decompressor_outputs(&request, &bound);
        return Decompressor(dry_run(device, bound)).reserve_most(request.size, bound.clusters);
    }

    /* Leaves whatever would fail to wait(). */
    tpcgpu_status start(const Job &job)
    {
        state_ = State::idle;
        if (!has_room_) call_.room = {};
        const tpcgpu_array &flat = *job.flat;
        tpcgpu_o2_header header;
        if (flat.length < sizeof header || !tpcgpu_can_hold(job.counts, O2_ROWS)) return TPCGPU_OK;
        if (flat.memory == TPCGPU_MEMORY_DEVICE) {
            clusters_.open(*job.clusters);
            return is_in_reach(flat) && clusters_.room() ? run_in_place(job) : TPCGPU_OK;
        }
        if (!is_idle(device_.stream)) return TPCGPU_OK; /* its work may be what fills the buffer */
        memcpy(&header, flat.data, sizeof header);
        if (o2_check_header(&header, flat.length) != NO_INPUT_FAULT ||
            !tpcgpu_can_hold(job.clusters, uint64_t(header.attached) + header.unattached))
            return TPCGPU_OK;
        return run(job, header);
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(complete(job));
        if (state_ == State::idle || !outcome_.data()->may_run) {
            tpcgpu_o2_header header;
            TRY(fetch_header(*job.flat, header));
            TRY(progress(device_, 0.05));
            TRY(run(job, header));
            TRY(complete(job));
        }
        const Plan &plan = *outcome_.data();
        if (!plan.may_run)
            return FAIL(TPCGPU_ERROR_ARGUMENT, "the flat buffer changed while it was being read");
        TRY(o2_explain_flat(&plan.header, job.flat->length, plan.fault));
        TRY(progress(device_, clusters_.is_in_place(*job.clusters) ? 0.95 : 0.5));
        TRY(counts_.close(device_, *job.counts, O2_ROWS));
        if (state_ == State::downloading) return TPCGPU_OK;
        return clusters_.close(device_, *job.clusters,
                               uint64_t(plan.header.attached) + plan.header.unattached);
    }

private:
    enum class State {
        idle,
        queued,     /* all kernels are */
        downloading /* the rest is queued once the device has placed the clusters */
    };

    tpcgpu_status fetch_header(const tpcgpu_array &flat, tpcgpu_o2_header &header) const
    {
        uint8_t bytes[sizeof header];
        TRY(copy_now(device_, bytes, flat.data, min_u64(flat.length, sizeof bytes)));
        return o2_read_header(bytes, flat.length, &header);
    }

    /* With some to spare, since frames vary. */
    void widen_room(uint64_t tracks, uint64_t attached)
    {
        const auto widen = [](uint32_t &room, uint64_t needed) {
            if (needed > room) room = uint32_t(min_u64(needed + needed / 16, UINT32_MAX));
        };
        has_room_ = false;
        widen(call_.room.tracks, tracks);
        widen(call_.room.tiles, divide_up(attached, tile_clusters));
    }

    tpcgpu_status reserve_room()
    {
        const uint64_t tracks = call_.room.tracks, tiles = call_.room.tiles;
        const uint64_t attached = tiles * tile_clusters, starts = O2_ROWS * (tiles + 1) + 1;
        TRY(outcome_.reserve(device_, 1));
        TRY(order_.reserve(device_, tracks));
        TRY(provide(device_, plan_, 1, call_.plan));
        TRY(provide(device_, row_sources_, O2_ROWS + 1, call_.row_sources));
        TRY(provide(device_, firsts_, tracks + 1, call_.firsts));
        TRY(provide(device_, places_, attached, call_.places));
        TRY(provide(device_, ranks_, attached, call_.ranks));
        TRY(provide(device_, points_, attached, call_.points));
        TRY(provide(device_, starts_, starts, call_.starts));
        TRY(workspace_.reserve(device_, max_u64(most_sort_bytes(tracks),
                                                most_scan_bytes(max_u64(tracks + 1, starts)))));
        has_room_ = true;
        return TPCGPU_OK;
    }

    /* Even a buffer on the device is copied, if it or its columns are not aligned. */
    tpcgpu_status reserve_most(const tpcgpu_call_size &size, uint64_t clusters)
    {
        widen_room(most_flat_tracks(size.compressed_bytes), clusters);
        TRY(reserve_room());
        TRY(tables_.reserve(device_));
        TRY(upload_.reserve_most(size.compressed_bytes));
        if (size.output_memory == TPCGPU_MEMORY_DEVICE) return TPCGPU_OK;
        TRY(counts_.reserve_stand_in(device_, O2_ROWS * sizeof(uint32_t)));
        return clusters_.reserve_stand_in(device_, clusters * sizeof(PackedCluster));
    }

    tpcgpu_status run(const Job &job, const tpcgpu_o2_header &header)
    {
        TRY(o2_size_outputs(&job, &header));
        TRY(clusters_.open(device_, *job.clusters, job.clusters->length));
        widen_room(header.tracks, header.attached);
        const bool is_readable = is_in_reach(*job.flat) && has_aligned_columns(header);
        return is_readable ? run_in_place(job) : run_in_pieces(job, header);
    }

    tpcgpu_status run_in_place(const Job &job)
    {
        TRY(prepare(job));
        const Room &room = call_.room;
        call_.flat = static_cast<const uint8_t *>(job.flat->data);
        call_.flat_bytes = job.flat->length;
        call_.piece_tracks = UINT32_MAX;
        call_.piece = {{0, room.tracks}, {0, room.tiles}, {0, O2_ROWS}};
        TRY(place_clusters(device_, workspace_, call_));
        TRY(decode_rows(device_, call_));
        TRY(order_.sort(device_, workspace_, O2_LENGTH_RANK_BITS, &call_.order));
        TRY(decode_tracks(device_, call_));
        state_ = State::queued;
        return report_outcome();
    }

    tpcgpu_status run_in_pieces(const Job &job, const tpcgpu_o2_header &header)
    {
        TRY(prepare(job));
        TRY(upload_.begin(*job.flat, header));
        call_.flat = upload_.data();
        call_.flat_bytes = upload_.bytes();
        call_.piece_tracks = upload_.piece_tracks();
        TRY(place_clusters(device_, workspace_, call_));
        const bool downloads = upload_.pieces() > 1 && !clusters_.is_in_place(*job.clusters);
        if (downloads) TRY(download(outcome_.data(), call_.plan, sizeof(Plan)));
        TRY(order_.sort(device_, workspace_, O2_LENGTH_RANK_BITS + piece_bits, &call_.order));
        TRY(take_tracks());
        state_ = State::downloading;
        if (downloads) return TPCGPU_OK;

        while (upload_.has_more_tracks()) TRY(take_tracks());
        TRY(take_sectors({0, O2_SECTORS}));
        state_ = State::queued;
        return report_outcome();
    }

    tpcgpu_status take_tracks()
    {
        TRY(upload_.send_tracks(call_.piece));
        return decode_tracks(device_, call_);
    }

    tpcgpu_status take_sectors(Range sectors)
    {
        call_.piece.rows = {sectors.begin * O2_SECTOR_ROWS, sectors.end * O2_SECTOR_ROWS};
        TRY(upload_.send_rows(call_.piece.rows));
        return decode_rows(device_, call_);
    }

    /* Sectors go down as soon as the last track through them has come up, so both directions of the
     * bus work at once. Copy engines do it: a kernel that writes to the host starves the upload. */
    tpcgpu_status download_in_pieces(const Job &job)
    {
        TRY(synchronize(device_.download));
        const Plan plan = *outcome_.data();
        if (!plan.may_run || plan.fault != NO_INPUT_FAULT) return TPCGPU_OK;
        const uint32_t pieces = upload_.pieces();
        for (uint32_t i = 0; i < pieces; i++) {
            const Range sectors = {O2_SECTORS * i / pieces, O2_SECTORS * (i + 1) / pieces};
            const uint32_t tiles = *std::max_element(plan.sector_tiles + sectors.begin,
                                                     plan.sector_tiles + sectors.end);
            TRY(progress(device_, 0.1));
            while (call_.piece.tiles.end < tiles) TRY(take_tracks());
            TRY(take_sectors(sectors));
            TRY(download_clusters(*job.clusters, {plan.sector_starts[sectors.begin],
                                                  plan.sector_starts[sectors.end]}));
        }
        TRY(order(device_, device_.download, device_.stream));
        return report_outcome();
    }

    /* Starts at the head of a line, whose earlier clusters are finished and go down again. */
    tpcgpu_status download_clusters(const tpcgpu_array &output, Range clusters) const
    {
        auto *to = static_cast<uint8_t *>(output.data);
        uint64_t first = clusters.begin * sizeof(PackedCluster);
        first -= min_u64(first, reinterpret_cast<uintptr_t>(to + first) % bus_line_bytes);
        return download(to + first, static_cast<const uint8_t *>(clusters_.data()) + first,
                        clusters.end * sizeof(PackedCluster) - first);
    }

    tpcgpu_status download(void *to, const void *from, uint64_t bytes) const
    {
        TRY(order(device_, device_.stream, device_.download));
        return copy(device_.download, to, from, bytes);
    }

    tpcgpu_status prepare(const Job &job)
    {
        TRY(reserve_room());
        TRY(tables_.prepare(device_, job.rows));
        TRY(counts_.open(device_, *job.counts, O2_ROWS));
        call_.room.clusters = clusters_.room();
        call_.settings = job.settings;
        call_.tables = tables_.data();
        call_.queue = order_.queue();
        call_.clusters = static_cast<uint32_t *>(clusters_.data());
        call_.counts = static_cast<uint32_t *>(counts_.data());
        return TPCGPU_OK;
    }

    tpcgpu_status report_outcome() const
    {
        return copy(device_.stream, outcome_.data(), call_.plan, sizeof(Plan));
    }

    tpcgpu_status complete(const Job &job)
    {
        if (state_ == State::downloading) TRY(download_in_pieces(job));
        return synchronize(device_.stream);
    }

    const Device &device_;
    Decompression call_ = {};
    State state_ = State::idle;
    bool has_room_ = false; /* a room that was not granted must not burden later calls */
    Tables tables_;
    TrackOrder order_;
    Workspace workspace_;
    FlatUpload upload_;
    OpenOutput clusters_, counts_;
    ScratchArray<Plan> plan_;
    PinnedArray<Plan> outcome_;
    ScratchArray<uint32_t> row_sources_, starts_;
    ScratchArray<uint64_t> firsts_;
    ScratchArray<O2Place> places_;
    ScratchArray<uint16_t> ranks_;
    ScratchArray<O2Point> points_;
};

} // namespace
} // namespace gpu::o2

const tpcgpu_processor_table *gpu::o2_decompressor_table()
{
    return ProcessorAdapter<o2::Decompressor>::table();
}
