/* The phases of the archive's compressor. The clusters stay on the device: the host only solves for
 * the weights, and prints the model. */
#include "common/archive/chunks.h"
#include "common/archive/model.h"
#include "common/bounds.h"
#include "common/clusters/track_links.h"
#include "gpu/archive/compression.h"
#include "gpu/chains/finder.h"
#include "gpu/clusters/intake.h"
#include "gpu/processor.h"

namespace gpu::archive {
namespace {

class Compressor {
public:
    using Job = tpcgpu_compressor_job;

    explicit Compressor(const Device &device) : device_(device), intake_(device, arena_) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_compressor_outputs(&request, &bound);
        return Compressor(dry_run(device, bound)).reserve_most(request, bound.compressed_bytes);
    }

    tpcgpu_status start(const Job &job) { return intake_.start(job); }

    tpcgpu_status wait(const Job &job)
    {
        call_ = {};
        TRY(prepare(job));
        TRY(intake_.wait(job, &call_.lineup.rows));
        /* Finding chains takes most of the time. */
        const bool finds = call_.lineup.rows.next && job.settings.find_tracks;
        TRY(progress(device_, finds ? 0.03 : 0.2));
        if (call_.lineup.rows.next) TRY(complete_chains(job));
        TRY(progress(device_, finds ? 0.7 : 0.25));
        TRY(line_up(job));
        TRY(fit_weights(job));
        TRY(progress(device_, finds ? 0.75 : 0.35));
        TRY(write(job));
        TRY(progress(device_, finds ? 0.9 : 0.7));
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

    tpcgpu_status reserve_tables()
    {
        TRY(bench_.reserve(device_, 1));
        TRY(provide(device_, outcome_, 1, call_.outcome));
        TRY(provide(device_, facts_, 1, call_.facts));
        TRY(provide(device_, trees_, FIELDS, call_.trees));
        TRY(provide(device_, roots_, 1, call_.roots));
        return provide(device_, spans_, 1, call_.spans);
    }

    tpcgpu_status reserve_chains(uint64_t clusters)
    {
        TRY(provide(device_, followers_, clusters / 32 + 1, call_.lineup.followers));
        return provide(device_, places_, clusters + 1, call_.places);
    }

    tpcgpu_status reserve_streams(uint64_t streams)
    {
        TRY(provide(device_, streams_, streams, call_.streams));
        return provide(device_, words_, streams + 1, call_.words);
    }

    tpcgpu_status reserve_notes(uint64_t clusters, uint64_t streams, uint32_t longest_stream)
    {
        call_.cells.per_stream = longest_stream + 1;
        call_.census_count = clusters > 1 << 18 ? 8 : 1;
        const uint64_t cells = round_up(streams, piece_stride) * call_.cells.per_stream;
        TRY(carve(device_, arena_,
                  [&](Carver &carver) { carver.take(call_.cells.pieces, cells * cell_pieces); }));
        return provide(device_, censuses_, call_.census_count, call_.censuses);
    }

    tpcgpu_status reserve_most(const tpcgpu_bound_request &request, uint64_t chunk_bytes)
    {
        Job job = {};
        job.settings = *static_cast<const tpcgpu_compressor_settings *>(request.settings);
        job.plane = request.plane;
        job.places = request.places;
        const uint64_t clusters = request.size.clusters;
        const uint64_t streams = most_streams(clusters, job.plane->sectors);
        const bool finds = wants_chains(&job), has_chains = finds || request.size.tracks;
        TRY(intake_.reserve_most(job, request.size));
        TRY(reserve_tables());
        if (finds) TRY(finder_.reserve_most(device_, arena_, *job.plane, clusters));
        if (has_chains) TRY(reserve_chains(clusters));
        TRY(workspace_.reserve(device_, most_scan_bytes((has_chains ? clusters : streams) + 1)));
        TRY(reserve_streams(streams));
        const uint64_t sampled = min_u64(clusters, WEIGHT_SAMPLE_CLUSTERS);
        TRY(features_.reserve(device_, most_streams(sampled, job.plane->sectors) * LONGEST_STREAM));
        const uint32_t longest = STREAM_CLUSTERS + (has_chains ? job.plane->rows : 0);
        TRY(reserve_notes(clusters, streams, uint32_t(min_u64(longest, clusters))));
        return archive_.reserve_stand_in(device_, TPCGPU_MAX_HEAD_BYTES + chunk_bytes);
    }

    tpcgpu_status prepare(const Job &job)
    {
        TRY(reserve_tables());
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
        if (job.settings.find_tracks)
            TRY(finder_.run(device_, arena_, *job.plane, *job.places, rows));
        TRY(reserve_chains(rows.count));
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
        TRY(reserve_streams(call_.stream_count));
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
        TRY(reserve_notes(clusters, call_.stream_count, host().outcome.longest_stream));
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
        TRY(progress(device_, 0.95));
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
    Arena arena_;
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
    ScratchArray<uint64_t> words_;
    ScratchArray<FeatureRow> features_;
};

} // namespace
} // namespace gpu::archive

const tpcgpu_processor_table *gpu::compressor_table()
{
    return ProcessorAdapter<archive::Compressor>::table();
}
