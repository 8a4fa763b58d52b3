/* The compressor's phases. The device lays out the flat buffer itself and writes it if the output
 * has room, so a warm call on the device waits once. If not, the output grows and only the writing
 * is redone. */
#include <cstddef>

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
        if (!tally.may_write) {
            TRY(flat_.open(device_, *job.flat, tally.header.total_bytes));
            TRY(write());
            TRY(synchronize(device_.stream));
        }
        return flat_.close(device_, *job.flat, tally.header.total_bytes);
    }

private:
    tpcgpu_status compress(const Job &job, const ClusterArrays &arrays)
    {
        call_ = {};
        call_.settings = job.settings;
        TRY(input_.stage(device_, arrays, O2_SECTOR_ROWS, REJECTION_OF_JOB(&job)));
        call_.input = input_.on_device();
        call_.counts = input_.counts();
        TRY(prepare_rows());
        if (arrays.tracks) TRY(prepare_tracks());
        TRY(sort_out_clusters());
        flat_.open(*job.flat);
        return write();
    }

    tpcgpu_status provide_zeroed(uint64_t taken_words, uint64_t stored_words)
    {
        TRY(provide(device_, taken_, taken_words, call_.taken));
        TRY(provide(device_, stored_, stored_words, call_.stored));
        TRY(fill(device_.stream, call_.taken, 0, taken_words * sizeof *call_.taken));
        return fill(device_.stream, call_.stored, 0, stored_words * sizeof *call_.stored);
    }

    tpcgpu_status prepare_rows()
    {
        ClusterInput &input = call_.input;
        TRY(outcome_.reserve(device_, 1));
        TRY(provide(device_, tally_, 1, call_.tally));
        TRY(provide(device_, rows_, 1, call_.rows));
        TRY(provide_zeroed(divide_up(input.cluster_count, 32), input.track_count + 1));
        call_.tables = tables_.data();
        input.row_starts = call_.rows->starts;
        return TPCGPU_OK;
    }

    tpcgpu_status prepare_tracks()
    {
        ClusterInput &input = call_.input;
        TRY(provide(device_, is_unwanted_, input.track_count, call_.is_unwanted));
        TRY(provide(device_, spans_, input.track_count, call_.spans));
        TRY(provide(device_, points_, o2_most_candidates(&call_.settings, &input), call_.points));
        TRY(provide(device_, shapes_, o2_most_candidates(&call_.settings, &input), call_.shapes));
        TRY(order_.reserve(device_, input.track_count));
        call_.queue = order_.queue();
        return TPCGPU_OK;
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
