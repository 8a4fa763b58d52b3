/* The compressor's phases. The device lays out the flat buffer itself and writes it if the output
 * has room, so a warm call on the device waits once. If not, the output grows and only the writing
 * is redone. */
#include <cstddef>

#include "common/bounds.h"
#include "gpu/clusters/input.h"
#include "gpu/o2/compression.h"
#include "gpu/o2/found_tracks.h"
#include "gpu/processor.h"

namespace gpu::o2 {
namespace {

GPU_KERNEL(block_threads, 1) void begin_kernel(const Compression call)
{
    const uint64_t sum = find_row_starts(call.counts, O2_ROWS, O2_ROWS, call.rows->starts);
    if (thread_index() != 0) return;
    *call.tally = {};
    call.tally->fault = check_counts_sum(&call.input, sum);
}

struct Layout {
    RowSum sum; /* first, for find_row_starts */
    tpcgpu_o2_header header;
};

/* Writes the header and the padding. */
GPU_KERNEL(block_threads, 1) void lay_out_kernel(const Compression call)
{
    Tally &tally = *call.tally;
    tpcgpu_o2_header &header = shared<Layout>().header;
    const uint64_t unattached =
        find_row_starts(call.rows->unattached, O2_ROWS, O2_ROWS, call.rows->unattached_starts);
    if (thread_index() == 0) {
        const uint64_t stored = call.stored[call.input.track_count];
        header = o2_make_header(&call.settings, uint32_t(stored >> 32), uint32_t(stored),
                                uint32_t(unattached));
        header.last_time_bin = o2_last_time_bin(&call.settings, tally.latest_time);
        tally.header = header;
        tally.may_write = tally.fault == NO_INPUT_FAULT && header.total_bytes <= call.flat_room;
        if (tally.may_write) tally.columns = o2_columns(&header, call.flat);
    }
    barrier();
    if (!tally.may_write) return;
    if (thread_index() < sizeof header)
        call.flat[thread_index()] = reinterpret_cast<const uint8_t *>(&header)[thread_index()];
    if (thread_index() < TPCGPU_O2_COLUMNS) o2_pad_column(&header, call.flat, int(thread_index()));
    if (thread_index() == TPCGPU_O2_COLUMNS) o2_pad_from(call.flat, sizeof header);
}

class Compressor {
public:
    using Job = tpcgpu_o2_compressor_job;

    explicit Compressor(const Device &device) : device_(device), finder_(device) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_o2_compressor_outputs(&request, &bound);
        return Compressor(dry_run(device, bound)).reserve_most(request, bound.compressed_bytes);
    }

    tpcgpu_status start(const Job &job)
    {
        TRY(tables_.prepare(device_, job.rows));
        if (o2_finds_tracks(&job)) return finder_.start(job);
        return compress(job, ARRAYS_OF_JOB(&job));
    }

    tpcgpu_status wait(const Job &job)
    {
        if (o2_finds_tracks(&job)) {
            ClusterArrays arrays;
            TRY(finder_.wait(job, tables_.data(), &arrays));
            TRY(compress(job, arrays));
        }
        TRY(synchronize(device_.stream));
        const Tally &tally = *outcome_.data();
        TRY(input_.explain(device_, tally.fault));
        TRY(progress(device_, tally.may_write ? 0.95 : 0.6));
        if (!tally.may_write) {
            TRY(flat_.open(device_, *job.flat, tally.header.total_bytes));
            TRY(write());
            TRY(synchronize(device_.stream));
        }
        return flat_.close(device_, *job.flat, tally.header.total_bytes);
    }

private:
    tpcgpu_status reserve_rows(uint64_t clusters, uint64_t tracks)
    {
        TRY(outcome_.reserve(device_, 1));
        TRY(provide(device_, tally_, 1, call_.tally));
        TRY(provide(device_, rows_, 1, call_.rows));
        TRY(provide(device_, taken_, divide_up(clusters, 32), call_.taken));
        return provide(device_, stored_, tracks + 1, call_.stored);
    }

    tpcgpu_status reserve_tracks(uint64_t tracks, uint64_t candidates)
    {
        TRY(provide(device_, is_unwanted_, tracks, call_.is_unwanted));
        TRY(provide(device_, spans_, tracks, call_.spans));
        TRY(provide(device_, points_, candidates, call_.points));
        TRY(provide(device_, shapes_, candidates, call_.shapes));
        return order_.reserve(device_, tracks);
    }

    tpcgpu_status reserve_most(const tpcgpu_bound_request &request, uint64_t flat_bytes)
    {
        const tpcgpu_call_size &size = request.size;
        Job job = {};
        job.settings = *static_cast<const O2Settings *>(request.settings);
        const bool finds = o2_finds_tracks(&job);
        const uint64_t tracks = max_u64(size.tracks, most_found_tracks(&request));
        TRY(tables_.reserve(device_));
        TRY(input_.reserve_most(device_, size, *request.plane));
        TRY(reserve_rows(size.clusters, tracks));
        TRY(flat_.reserve_stand_in(device_, flat_bytes));
        if (finds) TRY(finder_.reserve_most(request));
        if (!finds && !tracks) return TPCGPU_OK;
        TRY(input_.reserve_most_words(device_, size));
        TRY(reserve_tracks(tracks,
                           finds ? size.clusters : min_u64(size.clusters, size.track_hits)));
        return workspace_.reserve(device_,
                                  max_u64(most_sort_bytes(tracks), most_scan_bytes(tracks + 1)));
    }

    tpcgpu_status compress(const Job &job, const ClusterArrays &arrays)
    {
        TRY(input_.stage(device_, arrays, O2_SECTOR_ROWS, REJECTION_OF_JOB(&job)));
        TRY(input_.stage_words(device_));
        TRY(prepare(job));
        if (arrays.tracks) {
            TRY(reserve_tracks(call_.input.track_count,
                               o2_most_candidates(&call_.settings, &call_.input)));
            call_.queue = order_.queue();
        }
        TRY(sort_out_clusters());
        flat_.open(*job.flat);
        return write();
    }

    tpcgpu_status prepare(const Job &job)
    {
        call_ = {};
        call_.settings = job.settings;
        call_.input = input_.on_device();
        call_.counts = input_.counts();
        call_.tables = tables_.data();
        const uint64_t clusters = call_.input.cluster_count, tracks = call_.input.track_count;
        TRY(reserve_rows(clusters, tracks));
        call_.input.row_starts = call_.rows->starts;
        TRY(fill(device_.stream, call_.taken, 0, divide_up(clusters, 32) * sizeof *call_.taken));
        return fill(device_.stream, call_.stored, 0, (tracks + 1) * sizeof *call_.stored);
    }

    tpcgpu_status sort_out_clusters()
    {
        const uint32_t tracks = call_.input.track_count;
        TRY(launch<begin_kernel>(device_.stream, {1, block_threads, sizeof(RowSum)}, call_));
        if (tracks) {
            TRY(gather_candidates(device_, call_));
            TRY(order_.sort(device_, workspace_, O2_LENGTH_RANK_BITS, &call_.order));
            TRY(encode_tracks(device_, call_));
            TRY(exclusive_sum(device_, workspace_, call_.stored, call_.stored, tracks + 1));
        }
        return count_rows(device_, call_);
    }

    tpcgpu_status write()
    {
        call_.flat = static_cast<uint8_t *>(flat_.data());
        call_.flat_room = flat_.room();
        TRY(launch<lay_out_kernel>(device_.stream, {1, block_threads, sizeof(Layout)}, call_));
        if (call_.flat_room) {
            TRY(write_tracks(device_, call_));
            TRY(write_rows(device_, call_));
        }
        return copy(device_.stream, outcome_.data(), call_.tally, sizeof(Tally));
    }

    const Device &device_;
    TrackFinder finder_;
    Compression call_ = {};
    Tables tables_;
    TrackOrder order_;
    Workspace workspace_;
    OpenOutput flat_;
    StagedClusters input_;
    ScratchArray<Tally> tally_;
    PinnedArray<Tally> outcome_;
    ScratchArray<RowTables> rows_;
    ScratchArray<uint32_t> taken_;
    ScratchArray<uint8_t> is_unwanted_;
    ScratchArray<O2Span> spans_;
    ScratchArray<uint64_t> stored_;
    ScratchArray<O2Point> points_;
    ScratchArray<O2Shape> shapes_;
};

} // namespace
} // namespace gpu::o2

const tpcgpu_processor_table *gpu::o2_compressor_table()
{
    return ProcessorAdapter<o2::Compressor>::table();
}
