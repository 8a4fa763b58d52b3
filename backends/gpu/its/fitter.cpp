/* The GPU's ITS fitter. With all arrays on the device it is one launch. Otherwise the roads go in
 * pieces, so that the upload, the fit and the download of different pieces overlap. */
#include "common/bounds.h"
#include "gpu/its/hit_upload.h"
#include "gpu/its/kernel.h"
#include "gpu/processor.h"

namespace gpu::its {
namespace {

constexpr uint64_t piece_roads = 128 * 1024;
static_assert(piece_roads % fit_threads == 0);

bool is_on_host(const tpcgpu_array *array) { return array->memory != TPCGPU_MEMORY_DEVICE; }

tpcgpu_status launch_fit(Stream stream, const FitArguments &a)
{
    const Grid grid = {divide_up(a.end - a.first, fit_threads), fit_threads,
                       fit_threads * thread_words(a.fit.layers) * 4};
    const bool is_aligned = (uintptr_t(a.hits) | uintptr_t(a.tracks)) % sizeof(Words4) == 0;
    return is_aligned ? launch<fit_roads<true>>(stream, grid, a)
                      : launch<fit_roads<false>>(stream, grid, a);
}

class Fitter {
public:
    using Job = tpcgpu_its_fitter_job;
    explicit Fitter(const Device &device) : device_(device), hits_(device) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_its_fitter_outputs(&request, &bound);
        return Fitter(dry_run(device, bound)).reserve_most(request);
    }

    tpcgpu_status start(const Job &job)
    {
        TRY(prepare(job));
        /* Work that the caller has queued may still be writing them. */
        const bool may_read_roads = is_on_host(job.roads) && is_idle(device_.stream);
        TRY(fill(device_.stream, bad_position_.data(), 0xff, sizeof(uint64_t)));
        if (is_on_host(job.hits) || is_on_host(job.roads) || is_on_host(job.tracks))
            TRY(fit_in_pieces(job, may_read_roads));
        else TRY(launch_fit(device_.stream, all_));
        return copy(device_.stream, reported_.data(), bad_position_.data(), sizeof(uint64_t));
    }

    tpcgpu_status wait(const Job &job)
    {
        TRY(synchronize(device_.stream));
        const uint64_t position = *reported_.data();
        if (position == NO_BAD_INDEX) return progress(device_, 1);
        int32_t index = 0;
        TRY(copy_now(device_, &index, all_.roads + position, sizeof index));
        return its_fail_index(&job, position, index);
    }

private:
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request)
    {
        const tpcgpu_call_size &size = request.size;
        if (size.input_memory != TPCGPU_MEMORY_DEVICE) {
            TRY(hits_.reserve(size.its_hits));
            TRY(roads_.reserve(device_, size.roads * request.layers));
        }
        TRY(tracks_.reserve(device_, size.output_memory, size.roads));
        return reserve_report();
    }

    tpcgpu_status reserve_report()
    {
        TRY(provide(device_, bad_position_, 1, all_.bad_position));
        return reported_.reserve(device_, 1);
    }

    /* Finds every array its place on the device. */
    tpcgpu_status prepare(const Job &job)
    {
        all_.fit = its_fit_of(&job);
        all_.first = 0;
        all_.end = job.roads->length / job.layers;
        all_.hits = static_cast<const tpcgpu_its_hit *>(job.hits->data);
        all_.roads = static_cast<const int32_t *>(job.roads->data);
        TRY(tracks_.prepare(device_, *job.tracks, all_.end));
        all_.tracks = tracks_.data();
        if (is_on_host(job.hits)) {
            TRY(hits_.begin(all_.hits, all_.fit.hit_count));
            all_.hits = hits_.data();
        }
        if (is_on_host(job.roads)) {
            TRY(roads_.reserve(device_, job.roads->length));
            all_.roads = roads_.data();
        }
        return reserve_report();
    }

    tpcgpu_status fit_in_pieces(const Job &job, bool may_read_roads)
    {
        const bool is_blocking = copies_block(*job.roads) || copies_block(*job.tracks);
        TRY(order(device_, device_.stream, device_.upload));
        if (is_on_host(job.hits) && !may_read_roads) TRY(hits_.send_all());
        for (FitArguments piece = all_; piece.first < all_.end; piece.first = piece.end) {
            piece.end = min_u64(piece.first + piece_roads, all_.end);
            if (is_on_host(job.roads)) TRY(upload(job, piece));
            TRY(order(device_, device_.upload, device_.stream));
            TRY(launch_fit(device_.stream, piece));
            TRY(order(device_, device_.stream, device_.download));
            TRY(tracks_.deliver(device_.download, *job.tracks, piece.first,
                                piece.end - piece.first));
            if (is_blocking) TRY(progress(device_, double(piece.end) / double(all_.end)));
        }
        TRY(order(device_, device_.upload, device_.stream));
        return order(device_, device_.download, device_.stream);
    }

    tpcgpu_status upload(const Job &job, const FitArguments &piece)
    {
        const uint64_t first = piece.first * job.layers, count = piece.end * job.layers - first;
        const int32_t *indices = static_cast<const int32_t *>(job.roads->data) + first;
        TRY(copy(device_.upload, roads_.data() + first, indices, count * sizeof *indices));
        return is_on_host(job.hits) ? hits_.send_for(indices, count, job.layers) : TPCGPU_OK;
    }

    const Device &device_;
    FitArguments all_ = {};
    HitUpload hits_;
    ScratchArray<int32_t> roads_;
    StagedOutput<tpcgpu_its_track> tracks_;
    ScratchArray<uint64_t> bad_position_;
    PinnedArray<uint64_t> reported_;
};

} // namespace
} // namespace gpu::its

const tpcgpu_processor_table *gpu::its_fitter_table()
{
    return ProcessorAdapter<its::Fitter>::table();
}
