/* The archive's decompressor: checks the chunks, decodes their streams, and sorts the rows. */
#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "common/archive/walk.h"
#include "gpu/archive/kernels.h"
#include "gpu/clusters/regroup.h"
#include "gpu/processor.h"

namespace gpu::archive {
namespace {

struct ChunkToRead {
    tpcgpu_chunk chunk;
    const uint32_t *directory;
    uint32_t first_stream, first_cluster;
};

struct StreamToRead {
    const uint16_t *words;
    uint32_t entry, first_cluster, chunk;
};

struct Verdicts {
    uint32_t checksums[TPCGPU_MAX_SECTORS];
    uint32_t has_bad_directory[TPCGPU_MAX_SECTORS], has_bad_stream[TPCGPU_MAX_SECTORS];
};

struct Decompression {
    ChunkToRead *chunks;
    StreamToRead *streams;
    uint32_t stream_count;
    Model model;
    Tables *tables;
    Verdicts *verdicts;
    PackedCluster *clusters; /* in the streams' order */
    uint8_t *rows;
};

using DirectorySum = BlockSum<uint64_t, block_threads>;

/* A block reads a chunk's directory. */
GPU_KERNEL(block_threads, 1) void directory_kernel(const Decompression call)
{
    const ChunkToRead &own = call.chunks[block_index()];
    const uint32_t streams = own.chunk.streams;
    const auto *first_word = reinterpret_cast<const uint16_t *>(own.directory + streams);
    uint64_t clusters = 0, words = 0;
    bool is_bad = false;
    for (uint64_t i = thread_index(); i - thread_index() < streams; i += block_threads) {
        const uint32_t entry = i < streams ? own.directory[i] : 0;
        uint64_t total;
        const uint64_t before = shared<DirectorySum>().exclusive(
            uint64_t(entry_words(entry)) << 32 | entry_clusters(entry), &total);
        if (i < streams) {
            is_bad |= !is_possible_entry(entry);
            call.streams[own.first_stream + i] = {
                first_word + words + (before >> 32), entry,
                own.first_cluster + uint32_t(clusters) + uint32_t(before), block_index()};
        }
        clusters += uint32_t(total);
        words += total >> 32;
        barrier();
    }
    is_bad = barrier_any(is_bad) || !fills_chunk(&own.chunk, clusters, words);
    if (thread_index() != 0) return;
    call.verdicts->has_bad_directory[block_index()] = is_bad;
    call.verdicts->has_bad_stream[block_index()] = false;
}

template <bool HAS_CHAINS>
GPU_KERNEL(stream_threads, 5)
void read_kernel(const Decompression call)
{
    if (global_index() >= call.stream_count) return;
    const StreamToRead stream = call.streams[global_index()];
    if (call.verdicts->has_bad_directory[stream.chunk]) return;
    Reader reader = reader_open(stream.words, 0, int32_t(entry_words(stream.entry)));
    Walk walk = walk_begin();
    const uint32_t end = stream.first_cluster + entry_clusters(stream.entry);
    ROLLED
    for (uint32_t i = stream.first_cluster; i < end; i++) {
        const Entry entry = read_cluster(&walk, &call.model, call.tables, &reader, HAS_CHAINS);
        call.clusters[i] = {entry.time_flags, entry.pad_widths, entry.charges};
        call.rows[i] = uint8_t(entry.row);
    }
    if (!ends_well(&walk, &reader)) atomic_or(&call.verdicts->has_bad_stream[stream.chunk], 1);
}

class Decompressor {
public:
    using Job = tpcgpu_decompressor_job;

    explicit Decompressor(const Device &device) : device_(device), regrouper_(device) {}

    /* The device checks the chunks while the host builds the tables. */
    tpcgpu_status start(const Job &job)
    {
        call_ = {};
        TRY(bench_.reserve(device_, 1));
        TRY(check_chunks(job));
        uint32_t tables;
        TRY(model_of_archive(&job, &call_.model, &host().tables, &tables));
        TRY(provide(device_, tables_, 1, call_.tables));
        TRY(copy(device_.stream, call_.tables, &host().tables, tables_bytes(tables)));

        TRY(provide(device_, loose_, job.clusters->length, call_.clusters));
        TRY(provide(device_, rows_, job.clusters->length, call_.rows));
        const Grid grid = stream_grid(call_.stream_count);
        TRY(call_.model.has_chains ? launch<read_kernel<true>>(device_.stream, grid, call_)
                                   : launch<read_kernel<false>>(device_.stream, grid, call_));
        return copy(device_.stream, &host().verdicts, call_.verdicts, sizeof(Verdicts));
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(synchronize(device_.stream));
        if (!are_chunks_whole(job)) return TPCGPU_OK;
        const uint64_t clusters = job.clusters->length, rows = job.counts->length;
        TRY(clusters_.prepare(device_, *job.clusters, clusters));
        TRY(counts_.prepare(device_, *job.counts, rows));
        TRY(regrouper_.start(
            {call_.clusters, call_.rows, sector_starts_, job.plane->sectors, job.plane->rows},
            clusters_.data(), counts_.data()));
        TRY(regrouper_.wait());
        TRY(clusters_.deliver(device_.stream, *job.clusters, 0, clusters));
        TRY(counts_.deliver(device_.stream, *job.counts, 0, rows));
        return synchronize(device_.stream);
    }

private:
    /* The part that the host works on. */
    struct Bench {
        ChunkToRead chunks[TPCGPU_MAX_SECTORS];
        Verdicts verdicts;
        Tables tables;
    };
    Bench &host() const { return *bench_.data(); }

    /* Brings the bytes from the first chunk to the last within the kernels' reach. */
    tpcgpu_status stage(const Job &job, const uint8_t *&first)
    {
        const tpcgpu_chunk &last = job.chunks[job.chunk_count - 1];
        const uint64_t bytes = last.offset + last.bytes - job.chunks[0].offset;
        first = static_cast<const uint8_t *>(job.archive->data) + job.chunks[0].offset;
        if (job.archive->memory == TPCGPU_MEMORY_DEVICE && is_word_aligned(first)) return TPCGPU_OK;
        TRY(staged_.reserve(device_, bytes));
        TRY(copy(device_.stream, staged_.data(), first, bytes));
        first = staged_.data();
        return TPCGPU_OK;
    }

    tpcgpu_status check_chunks(const Job &job)
    {
        find_sector_starts(&job, sector_starts_);
        TRY(provide(device_, verdicts_, 1, call_.verdicts));
        if (job.chunk_count == 0) return TPCGPU_OK;
        const uint8_t *first;
        TRY(stage(job, first));
        for (uint32_t i = 0; i < job.chunk_count; i++) {
            const tpcgpu_chunk &chunk = job.chunks[i];
            host().chunks[i] = {
                chunk,
                reinterpret_cast<const uint32_t *>(first + (chunk.offset - job.chunks[0].offset)),
                call_.stream_count, sector_starts_[chunk.sector]};
            call_.stream_count += chunk.streams;
        }
        TRY(provide(device_, chunks_, job.chunk_count, call_.chunks));
        TRY(provide(device_, streams_, call_.stream_count, call_.streams));
        TRY(copy(device_.stream, call_.chunks, host().chunks,
                 job.chunk_count * sizeof(ChunkToRead)));
        TRY(launch<directory_kernel>(
            device_.stream, {job.chunk_count, block_threads, sizeof(DirectorySum)}, call_));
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
    ScratchArray<uint8_t> staged_, rows_;
    ScratchArray<ChunkToRead> chunks_;
    ScratchArray<StreamToRead> streams_;
    ScratchArray<Tables> tables_;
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
