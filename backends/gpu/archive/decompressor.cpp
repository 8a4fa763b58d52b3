/* The archive's decompressor: checks the chunks, decodes their streams, and sorts the rows. */
#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "common/bounds.h"
#include "gpu/archive/decompression.h"
#include "gpu/clusters/regroup.h"
#include "gpu/processor.h"

namespace gpu::archive {
namespace {

class Decompressor {
public:
    using Job = tpcgpu_decompressor_job;

    explicit Decompressor(const Device &device) : device_(device), regrouper_(device) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_decompressor_outputs(&request, &bound);
        return Decompressor(dry_run(device, bound)).reserve_most(request.size);
    }

    /* The device checks the chunks while the host reads the model. */
    tpcgpu_status start(const Job &job)
    {
        call_ = {};
        TRY(reserve(job.clusters->length));
        TRY(check_chunks(job));
        Legend &legend = host().legend;
        TRY(model_read(&job, &call_.model, &legend.roots, &call_.table_count));
        describe_rows(job.plane, job.places, &legend.facts);
        TRY(copy(device_.stream, call_.legend, &legend,
                 offsetof(Legend, roots.of_table) +
                     call_.table_count * sizeof *legend.roots.of_table));
        TRY(read_streams(device_, call_));
        return copy(device_.stream, &host().verdicts, call_.verdicts, sizeof(Verdicts));
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(synchronize(device_.stream));
        if (!are_chunks_whole(job)) return TPCGPU_OK;
        TRY(progress(device_, 0.7));
        const uint64_t clusters = job.clusters->length, rows = job.counts->length;
        TRY(clusters_.prepare(device_, *job.clusters, clusters));
        TRY(counts_.prepare(device_, *job.counts, rows));
        TRY(regrouper_.start(
            {call_.clusters, call_.rows, sector_starts_, job.plane->sectors, job.plane->rows},
            clusters_.data(), counts_.data()));
        TRY(regrouper_.wait());
        TRY(progress(device_, 0.9));
        TRY(clusters_.deliver(device_.stream, *job.clusters, 0, clusters));
        TRY(counts_.deliver(device_.stream, *job.counts, 0, rows));
        return synchronize(device_.stream);
    }

private:
    /* The part that the host works on. */
    struct Bench {
        ChunkToRead chunks[TPCGPU_MAX_SECTORS];
        Verdicts verdicts;
        Legend legend;
    };
    Bench &host() const { return *bench_.data(); }

    tpcgpu_status reserve(uint64_t clusters)
    {
        TRY(bench_.reserve(device_, 1));
        TRY(provide(device_, chunks_, TPCGPU_MAX_SECTORS, call_.chunks));
        TRY(provide(device_, verdicts_, 1, call_.verdicts));
        TRY(provide(device_, legend_, 1, call_.legend));
        TRY(provide(device_, spans_, 1, call_.spans));
        TRY(provide(device_, pairs_, 1, call_.pairs));
        TRY(provide(device_, loose_, clusters, call_.clusters));
        return provide(device_, rows_, clusters, call_.rows);
    }

    /* An archive may have any detector, any number of empty streams, and any address. */
    tpcgpu_status reserve_most(const tpcgpu_call_size &size)
    {
        constexpr uint64_t sectors = TPCGPU_MAX_SECTORS, rows = TPCGPU_MAX_ROWS;
        TRY(reserve(size.clusters));
        TRY(staged_.reserve(device_, TPCGPU_MEMORY_HOST, size.compressed_bytes));
        TRY(streams_.reserve(device_, size.compressed_bytes / TPCGPU_MIN_STREAM_BYTES));
        TRY(regrouper_.reserve_most(size.clusters, sectors, rows));
        TRY(clusters_.reserve(device_, size.output_memory, size.clusters));
        return counts_.reserve(device_, size.output_memory, sectors * rows);
    }

    /* The bytes from the first chunk to the last. */
    static tpcgpu_array chunks_of(const Job &job)
    {
        const tpcgpu_chunk &last = job.chunks[job.chunk_count - 1];
        tpcgpu_array part = *job.archive;
        part.data = static_cast<uint8_t *>(part.data) + job.chunks[0].offset;
        part.length = last.offset + last.bytes - job.chunks[0].offset;
        return part;
    }

    tpcgpu_status check_chunks(const Job &job)
    {
        find_sector_starts(&job, sector_starts_);
        if (job.chunk_count == 0) return TPCGPU_OK;
        TRY(staged_.stage(device_, chunks_of(job)));
        const uint8_t *first = staged_.data();
        for (uint32_t i = 0; i < job.chunk_count; i++) {
            const tpcgpu_chunk &chunk = job.chunks[i];
            host().chunks[i] = {
                chunk,
                reinterpret_cast<const uint32_t *>(first + (chunk.offset - job.chunks[0].offset)),
                call_.stream_count, sector_starts_[chunk.sector]};
            call_.stream_count += chunk.streams;
        }
        TRY(provide(device_, streams_, call_.stream_count, call_.streams));
        TRY(copy(device_.stream, call_.chunks, host().chunks,
                 job.chunk_count * sizeof(ChunkToRead)));
        TRY(read_directories(device_, call_, job.chunk_count));
        return checksum_chunks(device_, first, job.chunks[0].offset, job.chunks, job.chunk_count,
                               call_.verdicts->checksums);
    }

    bool are_chunks_whole(const Job &job) const
    {
        const Verdicts &verdicts = host().verdicts;
        bool is_whole = true;
        for (uint32_t i = 0; i < job.chunk_count; i++) {
            tpcgpu_chunk &chunk = job.chunks[i];
            chunk.fault = verdicts.checksums[i] != chunk.checksum ? TPCGPU_CHUNK_CHECKSUM
                          : verdicts.has_bad_directory[i]         ? TPCGPU_CHUNK_DIRECTORY
                          : verdicts.has_bad_stream[i]            ? TPCGPU_CHUNK_STREAM
                                                                  : TPCGPU_CHUNK_WHOLE;
            is_whole &= chunk.fault == TPCGPU_CHUNK_WHOLE;
        }
        return is_whole;
    }

    const Device &device_;
    Decompression call_ = {};
    uint32_t sector_starts_[TPCGPU_MAX_SECTORS + 1] = {};
    clusters::Regrouper regrouper_;
    PinnedArray<Bench> bench_;
    StagedInput<uint8_t> staged_;
    ScratchArray<uint8_t> rows_;
    ScratchArray<ChunkToRead> chunks_;
    ScratchArray<StreamToRead> streams_;
    ScratchArray<Legend> legend_;
    ScratchArray<Spans> spans_;
    ScratchArray<Pairs> pairs_;
    ScratchArray<Verdicts> verdicts_;
    ScratchArray<PackedCluster> loose_;
    StagedOutput<PackedCluster> clusters_;
    StagedOutput<uint32_t> counts_;
};

} // namespace
} // namespace gpu::archive

const tpcgpu_processor_table *gpu::decompressor_table()
{
    return ProcessorAdapter<archive::Decompressor>::table();
}
