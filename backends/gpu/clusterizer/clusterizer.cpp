/* The GPU's cluster finder: lets a source feed a frame, until neither asks for another attempt. */
#include "gpu/clusterizer/digit_source.h"
#include "gpu/clusterizer/page_source.h"
#include "gpu/processor.h"

namespace gpu::finder {
namespace {

class Clusterizer {
public:
    using Job = tpcgpu_clusterizer_job;
    explicit Clusterizer(const Device &device)
        : device_(device), frame_(device), digits_(device, frame_), pages_(device, frame_)
    {
    }

    static tpcgpu_status bound(const Device &device, const tpcgpu_bound_request &request,
                               tpcgpu_memory_bound &bound)
    {
        bound_clusterizer_outputs(&request, &bound);
        return Clusterizer(dry_run(device, bound)).reserve_most(request);
    }

    tpcgpu_status start(const Job &job)
    {
        /* The host cuts input in its own memory into pieces, once the stream has delivered it. */
        const bool is_read =
            job.raw ? PageSource::is_read_by_host(job) : DigitSource::is_read_by_host(job);
        is_queued_ = !is_read || is_idle(device_.stream);
        return is_queued_ ? forget_after_failure(*this, begin(job)) : TPCGPU_OK;
    }

    tpcgpu_status wait(const Job &job) { return forget_after_failure(*this, finish(job)); }

    void forget()
    {
        frame_.forget();
        pages_.forget();
    }

private:
    /* One handle may take digits in one call, and pages in the next. */
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request)
    {
        const tpcgpu_call_size &size = request.size;
        TRY(frame_.reserve_most(request, max_u64(size.digits, most_page_digits(size.pages))));
        TRY(digits_.reserve_most(size));
        return pages_.reserve_most(request);
    }

    tpcgpu_status begin(const Job &job)
    {
        TRY(job.raw ? pages_.begin(job) : digits_.begin(job));
        return queue_attempt(job);
    }

    tpcgpu_status queue_attempt(const Job &job)
    {
        TRY(frame_.open());
        TRY(job.raw ? pages_.queue_pieces() : digits_.queue_pieces());
        return frame_.close();
    }

    tpcgpu_status finish(const Job &job)
    {
        if (!is_queued_) {
            TRY(synchronize(device_.stream));
            TRY(progress(device_, 0));
            TRY(begin(job));
        }
        for (bool must_repeat = true; must_repeat;) {
            TRY(synchronize(device_.stream));
            TRY(job.raw ? pages_.judge(must_repeat) : digits_.judge(job, must_repeat));
            if (!must_repeat) TRY(frame_.judge(must_repeat));
            TRY(progress_after_attempt(device_, must_repeat));
            if (must_repeat) TRY(queue_attempt(job));
        }
        TRY(frame_.deliver());
        if (job.raw) pages_.publish();
        return TPCGPU_OK;
    }

    const Device &device_;
    Frame frame_;
    DigitSource digits_;
    PageSource pages_;
    bool is_queued_ = false;
};

} // namespace
} // namespace gpu::finder

const tpcgpu_processor_table *gpu::clusterizer_table()
{
    return ProcessorAdapter<finder::Clusterizer>::table();
}
