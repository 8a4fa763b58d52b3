/* The GPU's decoder: a reader, whose digits all go to the output. */
#include "common/frame_time.h"
#include "gpu/attempts.h"
#include "gpu/processor.h"
#include "gpu/raw/reader.h"

namespace gpu::raw {
namespace {

class Decoder {
public:
    using Job = tpcgpu_decoder_job;
    explicit Decoder(const Device &device) : device_(device), reader_(device) {}

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_decoder_outputs(&request, &bound);
        return Decoder(dry_run(device, bound)).reserve_most(request);
    }

    tpcgpu_status start(const Job &job) { return forget_after_failure(reader_, begin(job)); }
    tpcgpu_status wait(const Job &job) { return forget_after_failure(reader_, finish(job)); }

private:
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request)
    {
        const auto &settings = *static_cast<const tpcgpu_decoder_settings *>(request.settings);
        TRY(reader_.reserve_most(request, frame_time_end(settings.last_time_bin)));
        return output_.reserve(device_, request.size.output_memory,
                               most_page_digits(request.size.pages));
    }

    tpcgpu_status begin(const Job &job)
    {
        TRY(reader_.begin(job, frame_time_end(job.settings.last_time_bin), false));
        TRY(offer_room(job, min_u64(job.digits->capacity, most_page_digits(job.raw->pages))));
        return queue_attempt(job);
    }

    tpcgpu_status offer_room(const Job &job, uint64_t digits)
    {
        room_ = digits;
        TRY(output_.prepare(device_, *job.digits, digits));
        return services->resize(job.digits, 0);
    }

    tpcgpu_status queue_attempt(const Job &job)
    {
        TRY(reader_.open_attempt());
        TRY(reader_.queue_batch(0));
        TRY(reader_.queue_digits({0, job.plane->sectors}, output_.data(), room_));
        return reader_.close_attempt();
    }

    tpcgpu_status finish(const Job &job)
    {
        for (bool must_repeat = true; must_repeat;) {
            TRY(synchronize(device_.stream));
            TRY(reader_.judge(must_repeat));
            if (!must_repeat && reader_.report().tally.digits > room_) {
                /* Duplicates come before a lack of room, and change the room that is needed. */
                if (job.digits->can_grow || !reader_.suspect_duplicates())
                    TRY(offer_room(job, reader_.report().tally.digits));
                must_repeat = true;
            }
            TRY(progress_after_attempt(device_, must_repeat));
            if (must_repeat) TRY(queue_attempt(job));
        }
        TRY(services->resize(job.digits, reader_.report().tally.digits));
        TRY(output_.deliver(device_.stream, *job.digits, 0, job.digits->length));
        TRY(synchronize(device_.stream));
        reader_.publish();
        return TPCGPU_OK;
    }

    const Device &device_;
    PageReader reader_;
    StagedOutput<tpcgpu_digit> output_;
    uint64_t room_ = 0;
};

} // namespace
} // namespace gpu::raw

const tpcgpu_processor_table *gpu::decoder_table()
{
    return ProcessorAdapter<raw::Decoder>::table();
}
