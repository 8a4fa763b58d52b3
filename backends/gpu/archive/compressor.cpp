/* The phases of the archive's compressor. The clusters stay on the device: the host only solves for
 * the weights, and prints the model. */
#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "gpu/archive/compression.h"
#include "gpu/chains/finder.h"
#include "gpu/clusters/intake.h"
#include "gpu/processor.h"

namespace gpu::archive {
namespace {

class Compressor {
public:
    using Job = tpcgpu_compressor_job;

    explicit Compressor(const Device &device) : device_(device), intake_(device) {}

    tpcgpu_status start(const Job &job) { return intake_.start(job); }

    tpcgpu_status wait(const Job &job)
    {
        call_ = {};
        TRY(prepare(job));
        TRY(intake_.wait(job, &call_.lineup.rows));
        if (call_.lineup.rows.next) TRY(complete_chains(job));
        TRY(line_up(job));
        TRY(fit_weights(job));
        TRY(write(job));
        return assemble(job);
    }

private:
    /* The part that the host works on. */
    struct Bench {
        Outcome outcome;
        RowFacts facts;
        Roots roots;
        uint8_t model[TPCGPU_MAX_MODEL_BYTES];
    };
    Bench &host() const { return *bench_.data(); }

    tpcgpu_status prepare(const Job &job)
    {
        TRY(bench_.reserve(device_, 1));
        TRY(provide(device_, outcome_, 1, call_.outcome));
        TRY(provide(device_, facts_, 1, call_.facts));
        TRY(provide(device_, trees_, FIELDS, call_.trees));
        TRY(provide(device_, roots_, 1, call_.roots));
        TRY(provide(device_, spans_, 1, call_.spans));
        describe_rows(job.plane, job.places, &host().facts);
        TRY(copy(device_.stream, call_.facts, &host().facts, sizeof(RowFacts)));
        return fill(device_.stream, call_.outcome, 0, sizeof(Outcome));
    }

    tpcgpu_status fetch_outcome()
    {
        return copy_now(device_, &host().outcome, call_.outcome, sizeof(Outcome));
    }

    tpcgpu_status complete_chains(const Job &job)
    {
        SortedRows &rows = call_.lineup.rows;
        if (job.settings.find_tracks) TRY(finder_.run(device_, *job.plane, *job.places, rows));
        TRY(provide(device_, followers_, rows.count / 32 + 1, call_.lineup.followers));
        TRY(provide(device_, places_, uint64_t(rows.count) + 1, call_.places));
        TRY(measure_chains(device_, workspace_, call_));
        TRY(fetch_outcome());
        if (!host().outcome.links) rows.next = nullptr;
        return TPCGPU_OK;
    }

    tpcgpu_status line_up(const Job &job)
    {
        const tpcgpu_archive_contents &contents = *job.contents;
        call_.stream_count = list_chunks(intake_.host_row_starts(), job.plane, job.contents);
        chunks_.count = contents.chunk_count;
        for (uint32_t i = 0; i < contents.chunk_count; i++) {
            chunks_.first_stream[i + 1] = chunks_.first_stream[i] + contents.chunks[i].streams;
            chunks_.sector[i] = uint8_t(contents.chunks[i].sector);
        }
        const uint64_t streams = call_.stream_count;
        TRY(provide(device_, streams_, streams, call_.streams));
        TRY(provide(device_, words_, streams + 1, call_.words));
        return cut_streams(device_, call_, chunks_);
    }

    /* The features do not depend on the latest time, which comes back with their products. */
    tpcgpu_status fit_weights(const Job &job)
    {
        const bool has_chains = call_.lineup.rows.next;
        const Sample sample = sample_for_weights(call_.lineup.rows.count, has_chains);
        TRY(provide(device_, features_, uint64_t(streams_in(call_, sample)) * sample.length,
                    call_.features));
        call_.model = model_begin(&job, 64 * TPCGPU_MAX_TIME_BINS - 1, has_chains);
        TRY(sum_products(device_, call_, sample));
        TRY(fetch_outcome());
        const Outcome &outcome = host().outcome;
        job.contents->chains = outcome.chains;
        job.contents->chained_clusters = outcome.chains + outcome.links;
        call_.model = model_begin(&job, outcome.latest_time, has_chains);
        model_fit_weights(&call_.model, &outcome.products);
        return TPCGPU_OK;
    }

    /* The host prints the model while the device writes the streams. */
    tpcgpu_status write(const Job &job)
    {
        const uint32_t clusters = call_.lineup.rows.count;
        call_.cells.per_stream = host().outcome.longest_stream + 1;
        TRY(provide(device_, cells_,
                    round_up(call_.stream_count, piece_stride) * call_.cells.per_stream *
                        cell_pieces,
                    call_.cells.pieces));
        call_.census_count = clusters > 1 << 18 ? 8 : 1;
        TRY(provide(device_, censuses_, call_.census_count, call_.censuses));
        TRY(take_notes(device_, call_));
        TRY(fit_tables(device_, call_, sample_for_tables(clusters, call_.model.has_chains)));
        TRY(order(device_, device_.stream, device_.download));
        TRY(copy(device_.download, &host().roots, call_.roots, sizeof(Roots)));
        TRY(write_streams(device_, workspace_, call_));
        TRY(synchronize(device_.download));
        job.contents->model = host().model;
        job.contents->model_bytes = model_write(&call_.model, &host().roots, host().model);
        return TPCGPU_OK;
    }

    tpcgpu_status assemble(const Job &job)
    {
        tpcgpu_archive_contents &contents = *job.contents;
        const Outcome &outcome = host().outcome;
        TRY(fetch_outcome());
        for (uint32_t i = 0; i < contents.chunk_count; i++)
            contents.chunks[i].bytes =
                chunk_bytes(contents.chunks[i].streams, outcome.chunk_words[i]);
        const uint64_t bytes = place_chunks(&job);
        TRY(archive_.open(device_, *job.archive, bytes));

        auto *archive = static_cast<uint8_t *>(archive_.data());
        TRY(assemble_chunks(device_, call_, chunks_, contents, archive));
        TRY(checksum_chunks(device_, archive, 0, contents.chunks, contents.chunk_count,
                            call_.outcome->checksums));
        TRY(fetch_outcome());
        for (uint32_t i = 0; i < contents.chunk_count; i++)
            contents.chunks[i].checksum = outcome.checksums[i];
        return archive_.close(device_, *job.archive, bytes);
    }

    const Device &device_;
    Compression call_ = {};
    ChunkStreams chunks_ = {};
    clusters::Intake intake_;
    ChainFinder finder_;
    Workspace workspace_;
    OpenOutput archive_;
    PinnedArray<Bench> bench_;
    ScratchArray<Outcome> outcome_;
    ScratchArray<RowFacts> facts_;
    ScratchArray<Census> censuses_;
    ScratchArray<Tree> trees_;
    ScratchArray<Roots> roots_;
    ScratchArray<Spans> spans_;
    ScratchArray<uint32_t> followers_, places_;
    ScratchArray<PlacedStream> streams_;
    ScratchArray<uint64_t> words_, cells_;
    ScratchArray<FeatureRow> features_;
};

} // namespace
} // namespace gpu::archive

const tpcgpu_processor_table *gpu::compressor_table()
{
    return ProcessorAdapter<archive::Compressor>::table();
}
