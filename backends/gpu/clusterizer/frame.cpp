#include "gpu/clusterizer/frame.h"

namespace gpu::finder {
namespace {

/* First guesses. A frame that proves them wrong runs twice, and the next one is ready for it. */
constexpr uint64_t digits_per_slab = 400000, digits_per_slot = 7, digits_per_cluster = 8;

} // namespace

tpcgpu_status Frame::reserve_most(const tpcgpu_bound_request &request, uint64_t digits)
{
    const tpcgpu_memory output = request.size.output_memory;
    TRY(memory_.reserve_most(device_, request, digits, pass_));
    TRY(workspace_.reserve(device_, most_scan_bytes(most_tiles(pass_) + 1)));
    TRY(host_report_.reserve(device_, 1));
    TRY(counts_.reserve(device_, output, uint64_t(pass_.sectors) * pass_.rows));
    if (output != TPCGPU_MEMORY_DEVICE) TRY(download_.reserve());
    if (output != TPCGPU_MEMORY_DEVICE || request.size.labels)
        TRY(stand_in_.reserve(device_, digits));
    pass_.cluster_capacity = digits;
    return request.size.labels ? labeller_.reserve_most(request.size, pass_) : TPCGPU_OK;
}

tpcgpu_status Frame::begin(const tpcgpu_clusterizer_job &job, DigitEstimate digits)
{
    job_ = &job;
    most_digits_ = digits.most;
    unfit_clusters_ = 0;
    TRY(memory_.configure(device_, job, pass_));
    TRY(host_report_.reserve(device_, 1));
    labeller_.begin(job);
    const uint64_t guess = digits.likely / digits_per_cluster;
    return job.clusters->can_grow && job.clusters->capacity < guess / 2
               ? reserve_output(job.clusters, guess)
               : TPCGPU_OK;
}

/* If it cannot grow, the labels' buffers are still to say what they need. So the frame runs once
 * more, into the stand-in, and fails at the end. */
tpcgpu_status Frame::grow_output(uint64_t clusters)
{
    const tpcgpu_status status = reserve_output(job_->clusters, clusters);
    if (status != TPCGPU_ERROR_CAPACITY || !job_->cluster_labels) return status;
    unfit_clusters_ = clusters;
    return TPCGPU_OK;
}

tpcgpu_status Frame::choose_outputs()
{
    const tpcgpu_array &output = *job_->clusters;
    pass_.clusters = static_cast<tpcgpu_cluster *>(output.data);
    pass_.cluster_capacity =
        unfit_clusters_ ? unfit_clusters_ : min_u64(output.capacity, most_digits_);
    TRY(download_.open(output.memory == TPCGPU_MEMORY_PINNED && !unfit_clusters_ ? pass_.clusters
                                                                                 : nullptr));
    if (output.memory != TPCGPU_MEMORY_DEVICE || unfit_clusters_) {
        TRY(stand_in_.reserve(device_, pass_.cluster_capacity));
        pass_.clusters = stand_in_.data();
    }
    TRY(counts_.prepare(device_, *job_->counts, uint64_t(pass_.sectors) * pass_.rows));
    pass_.counts = counts_.data();
    return fill(device_.stream, pass_.counts, 0, job_->counts->length * sizeof(uint32_t));
}

tpcgpu_status Frame::open()
{
    TRY(choose_outputs());
    return labeller_.open_frame(pass_);
}

tpcgpu_status Frame::make_room(uint64_t piece_digits)
{
    const uint64_t digits = min_u64(max_u64(piece_digits, wanted_.digits), most_digits_);
    const Room wish = {
        digits, max_u64(2 * uint64_t(pass_.sectors) + digits / digits_per_slab, wanted_.slabs),
        max_u64(digits / digits_per_slot, wanted_.slots)};
    return memory_.provide(device_, limited(device_, pass_, wish), pass_);
}

tpcgpu_status Frame::take_digits(const Digits &digits)
{
    TRY(labeller_.stage(digits.first, digits.count));
    pass_.digits = digits.data;
    pass_.digit_count = digits.count;
    return find_slab_starts(device_, pass_, digits.counted);
}

tpcgpu_status Frame::queue_pass(uint64_t begin, uint64_t end, uint32_t download_blocks)
{
    pass_.piece_begin = begin;
    pass_.piece_end = end;
    for (uint32_t sector = 0; sector < pass_.sectors; sector += pass_sectors_) {
        pass_.first_sector = sector;
        pass_.end_sector = sector + pass_sectors_;
        TRY(queue_kernels(download_blocks));
    }
    return TPCGPU_OK;
}

tpcgpu_status Frame::queue_kernels(uint32_t download_blocks)
{
    TRY(plan_slabs(device_, pass_));
    TRY(pack(device_, pass_));
    TRY(find_noise(device_, pass_));
    TRY(plan_tiles(device_, pass_));
    TRY(find(device_, pass_));
    TRY(gather(device_, pass_, workspace_));
    TRY(download_.queue_piece(pass_, download_blocks));
    return labeller_.queue_pass(pass_);
}

tpcgpu_status Frame::close()
{
    if (most_digits_ == 0) *host_report_.data() = {};
    else TRY(copy(device_.stream, host_report_.data(), pass_.report, sizeof(Report)));
    TRY(labeller_.close_frame());
    /* A copy to memory that is not pinned would wait for the whole frame. */
    if (job_->counts->memory != TPCGPU_MEMORY_HOST) TRY(deliver_counts());
    return download_.close();
}

tpcgpu_status Frame::follow_sort(const uint64_t *order)
{
    forget_needs();
    return labeller_.follow_sort(order);
}

void Frame::ask_for_room(const Room &needed)
{
    wanted_ = {needed.digits + needed.digits / 16, needed.slabs + needed.slabs / 8,
               needed.slots + needed.slots / 8};
    const uint64_t most_slabs = limited(device_, pass_, {pass_.room.digits, UINT64_MAX, 0}).slabs;
    if (needed.digits > pass_.room.digits || needed.slabs <= most_slabs) return;
    const uint64_t sectors = min_u32(pass_sectors_, pass_.sectors);
    pass_sectors_ = uint32_t(max_u64(min_u64(sectors / 2, sectors * most_slabs / needed.slabs), 1));
    wanted_.slabs = most_slabs;
}

void Frame::forget_needs()
{
    wanted_ = {};
    pass_sectors_ = TPCGPU_MAX_SECTORS;
}

tpcgpu_status Frame::judge(bool &must_repeat)
{
    const Report &report = *host_report_.data();
    const Room &needed = report.needed, &room = pass_.room;
    must_repeat = true;
    if (needed.digits > max_piece_digits) return fail_crowded_sector();
    if (needed.digits > room.digits || needed.slabs > room.slabs || needed.slots > room.slots) {
        ask_for_room(needed);
        return TPCGPU_OK;
    }
    /* Room for slabs costs time, so a sparse frame's is not kept for long. */
    if (needed.slabs < wanted_.slabs / 4) {
        wanted_.slabs = needed.slabs + needed.slabs / 8;
        pass_sectors_ = TPCGPU_MAX_SECTORS;
    }
    TRY(labeller_.name_fault());
    if (report.clusters > pass_.cluster_capacity) return grow_output(report.clusters);
    bool had_room = false;
    TRY(labeller_.make_room(report.clusters, had_room));
    must_repeat = !had_room;
    return TPCGPU_OK;
}

tpcgpu_status Frame::deliver_counts() const
{
    return counts_.deliver(device_.stream, *job_->counts, 0, job_->counts->length);
}

tpcgpu_status Frame::deliver()
{
    const uint64_t clusters = host_report_.data()->clusters;
    const bool has_host_clusters = job_->clusters->memory == TPCGPU_MEMORY_HOST,
               has_host_counts = job_->counts->memory == TPCGPU_MEMORY_HOST;
    TRY(services->resize(job_->clusters, clusters));
    if (has_host_counts) TRY(deliver_counts());
    if (has_host_clusters)
        TRY(copy(device_.stream, job_->clusters->data, stand_in_.data(),
                 clusters * sizeof(tpcgpu_cluster)));
    if (has_host_clusters || has_host_counts) TRY(synchronize(device_.stream));
    return labeller_.deliver(clusters);
}

void Frame::forget()
{
    memory_.forget_uploads();
    labeller_.forget_needs();
    forget_needs();
}

} // namespace gpu::finder
