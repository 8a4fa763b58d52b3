/* The GPU's cluster finder: runs a pass (see pass.h) over each piece of a frame, and runs the frame
 * again if the report asks for more room or for a sort. */
#include "gpu/clusterizer/pass_memory.h"
#include "gpu/clusterizer/sort.h"
#include "gpu/labels/labeller.h"
#include "gpu/processor.h"

namespace gpu::finder {
namespace {

/* Pieces bound the scratch memory, at about 6.5 bytes a digit. From the host they are small, so
 * that little is left to do when the last one has arrived. */
constexpr uint64_t device_piece_digits = 128 << 20, host_piece_digits = 4 << 20;

/* First guesses. A frame that proves them wrong runs twice, and the next one is ready for it. */
constexpr uint64_t digits_per_slab = 400000, digits_per_slot = 7, digits_per_cluster = 8;

/* Where the sector that holds digit `within` ends. It lies between a lower and a higher sector even
 * if the digits are out of order, so no sector can be in two pieces unnoticed. */
uint64_t sector_end(const tpcgpu_digit *digits, uint64_t within, uint64_t count)
{
    const uint8_t sector = digits[within].sector;
    uint64_t beyond = count;
    while (beyond - within > 1) {
        const uint64_t middle = within + (beyond - within) / 2;
        (digits[middle].sector > sector ? beyond : within) = middle;
    }
    return beyond;
}

class Clusterizer {
public:
    using Job = tpcgpu_clusterizer_job;
    explicit Clusterizer(const Device &device) : device_(device), labeller_(device, workspace_) {}

    tpcgpu_status start(const Job &job)
    {
        /* The host cuts digits in its own memory into pieces, once the stream has delivered them.
         */
        is_queued_ = job.digits->memory == TPCGPU_MEMORY_DEVICE || is_idle(device_.stream);
        return is_queued_ ? forget_after_failure(begin(job)) : TPCGPU_OK;
    }

    tpcgpu_status wait(const Job &job) { return forget_after_failure(finish(job)); }

private:
    tpcgpu_status forget_after_failure(tpcgpu_status status)
    {
        if (status == TPCGPU_OK || status == TPCGPU_ERROR_CAPACITY) return status;
        memory_.forget_uploads();
        labeller_.forget_needs();
        wanted_ = {};
        return status;
    }

    tpcgpu_status begin(const Job &job)
    {
        TRY(memory_.configure(device_, job, pass_));
        TRY(host_report_.reserve(device_, 1));
        digits_ = *job.digits;
        unfit_clusters_ = 0;
        labeller_.begin(job);
        const uint64_t guess = digits_.length / digits_per_cluster;
        if (job.clusters->can_grow && job.clusters->capacity < guess / 2)
            TRY(reserve_output(job, guess));
        return queue_frame(job);
    }

    tpcgpu_status finish(const Job &job)
    {
        if (!is_queued_) {
            TRY(synchronize(device_.stream));
            TRY(begin(job));
        }
        for (bool is_done = false; !is_done;) {
            TRY(synchronize(device_.stream));
            TRY(act_on_report(job, *host_report_.data(), is_done));
            if (!is_done) TRY(queue_frame(job));
        }
        TRY(deliver(job, host_report_.data()->clusters));
        return labeller_.deliver(host_report_.data()->clusters);
    }

    const tpcgpu_digit *digits() const { return static_cast<const tpcgpu_digit *>(digits_.data); }

    static tpcgpu_status reserve_output(const Job &job, uint64_t clusters)
    {
        TRY(services->resize(job.clusters, clusters));
        return services->resize(job.clusters, 0);
    }

    /* If it cannot grow, the labels' buffers are still to say what they need. So the frame runs
     * once more, into the stand-in, and fails at the end. */
    tpcgpu_status grow_output(const Job &job, uint64_t clusters)
    {
        const tpcgpu_status status = reserve_output(job, clusters);
        if (status != TPCGPU_ERROR_CAPACITY || !job.cluster_labels) return status;
        unfit_clusters_ = clusters;
        return TPCGPU_OK;
    }

    tpcgpu_status choose_outputs(const Job &job)
    {
        pass_.clusters = static_cast<tpcgpu_cluster *>(job.clusters->data);
        pass_.cluster_capacity = min_u64(job.clusters->capacity, digits_.length);
        pinned_output_ = job.clusters->memory == TPCGPU_MEMORY_PINNED ? pass_.clusters : nullptr;
        if (unfit_clusters_) {
            pass_.cluster_capacity = unfit_clusters_;
            pinned_output_ = nullptr;
        }
        if (job.clusters->memory != TPCGPU_MEMORY_DEVICE || unfit_clusters_) {
            TRY(stand_in_.reserve(device_, pass_.cluster_capacity));
            pass_.clusters = stand_in_.data();
        }
        TRY(counts_.prepare(device_, *job.counts, uint64_t(pass_.sectors) * pass_.rows));
        pass_.counts = counts_.data();
        return fill(device_.stream, pass_.counts, 0, job.counts->length * sizeof(uint32_t));
    }

    tpcgpu_status make_room(uint64_t piece_digits)
    {
        const uint64_t all_slabs = uint64_t(pass_.sectors) * pass_.slabs.per_sector;
        Room room = {};
        room.digits = min_u64(max_u64(piece_digits, wanted_.digits), digits_.length);
        room.slabs =
            max_u64(2 * uint64_t(pass_.sectors) + room.digits / digits_per_slab, wanted_.slabs);
        room.slabs = min_u64(room.slabs, min_u64(all_slabs, room.digits));
        /* A block may abandon nearly as many slots as it uses. */
        room.slots =
            max_u64(room.digits / digits_per_slot, min_u64(wanted_.slots, 2 * room.digits)) +
            spare_slots(device_);
        return memory_.provide(device_, room, pass_);
    }

    tpcgpu_status queue_search(const tpcgpu_digit *digits, uint64_t first, uint64_t count)
    {
        TRY(labeller_.stage(first, count));
        pass_.digits = digits;
        pass_.digit_count = count;
        return find_slab_starts(device_, pass_);
    }

    tpcgpu_status queue_pass(uint64_t begin, uint64_t end, bool overlaps_upload)
    {
        pass_.piece_begin = begin;
        pass_.piece_end = end;
        TRY(plan_slabs(device_, pass_));
        TRY(pack(device_, pass_));
        TRY(find_noise(device_, pass_));
        TRY(plan_tiles(device_, pass_));
        TRY(find(device_, pass_));
        TRY(gather(device_, pass_, workspace_));
        TRY(labeller_.queue_pass(pass_));
        return pinned_output_ ? download(device_, pass_, pinned_output_, overlaps_upload)
                              : TPCGPU_OK;
    }

    /* A piece reaches to the end of its last sector, so it leaves room for one. */
    tpcgpu_status queue_device_pieces()
    {
        const uint64_t count = digits_.length;
        const uint64_t sector = min_u64(count / pass_.sectors * 5 / 4, device_piece_digits * 2 / 3);
        const uint64_t pieces =
            count <= device_piece_digits ? 1 : divide_up(count, device_piece_digits - sector);
        const uint64_t step = divide_up(count, pieces);
        TRY(make_room(device_piece_digits));
        TRY(queue_search(digits(), 0, count));
        for (uint64_t begin = 0; begin < count; begin += step)
            TRY(queue_pass(begin, begin + step, false));
        return TPCGPU_OK;
    }

    /* Two staging arrays take turns: one is filled while the other is worked on. */
    tpcgpu_status queue_host_pieces()
    {
        uint64_t ends[TPCGPU_MAX_SECTORS], pieces = 0, largest = 0;
        for (uint64_t begin = 0; begin < digits_.length; begin = ends[pieces++]) {
            const bool is_last =
                digits_.length - begin <= host_piece_digits || pieces + 1 == TPCGPU_MAX_SECTORS;
            ends[pieces] = is_last
                               ? digits_.length
                               : sector_end(digits(), begin + host_piece_digits, digits_.length);
            largest = max_u64(largest, ends[pieces] - begin);
        }
        TRY(staging_.reserve(device_, min_u64(pieces, 2) * largest));
        TRY(make_room(largest));
        TRY(order(device_, device_.stream, device_.upload));
        for (uint64_t piece = 0, begin = 0; piece < pieces; begin = ends[piece++]) {
            const uint64_t count = ends[piece] - begin;
            tpcgpu_digit *staged = staging_.data() + piece % 2 * largest;
            TRY(copy(device_.upload, staged, digits() + begin, count * sizeof *staged));
            TRY(order(device_, device_.stream, device_.upload));
            TRY(order(device_, device_.upload, device_.stream));
            TRY(queue_search(staged, begin, count));
            TRY(queue_pass(0, count, piece + 1 < pieces));
        }
        return TPCGPU_OK;
    }

    tpcgpu_status queue_frame(const Job &job)
    {
        TRY(choose_outputs(job));
        TRY(labeller_.open_frame(pass_));
        if (digits_.length == 0) {
            *host_report_.data() = {};
        } else {
            TRY(digits_.memory == TPCGPU_MEMORY_DEVICE ? queue_device_pieces()
                                                       : queue_host_pieces());
            TRY(copy(device_.stream, host_report_.data(), pass_.report, sizeof(Report)));
        }
        TRY(labeller_.close_frame());
        /* A copy to memory that is not pinned would wait for the whole frame. */
        return job.counts->memory == TPCGPU_MEMORY_HOST ? TPCGPU_OK : deliver_counts(job);
    }

    tpcgpu_status act_on_report(const Job &job, const Report &report, bool &is_done)
    {
        if (report.is_refused) {
            wanted_ = {};
            if (digits_.data == sorter_.sorted()) return fail_changed_digits();
            TRY(sorter_.sort(device_, job, pass_, workspace_));
            digits_.data = const_cast<tpcgpu_digit *>(sorter_.sorted());
            digits_.memory = TPCGPU_MEMORY_DEVICE;
            return labeller_.follow_sort(sorter_.order());
        }
        const Room &needed = report.needed, &room = pass_.room;
        if (needed.digits > MAX_SECTOR_DIGITS + device_piece_digits) return fail_crowded_sector();
        if (needed.digits > room.digits || needed.slabs > room.slabs || needed.slots > room.slots) {
            wanted_ = {needed.digits + needed.digits / 16, needed.slabs + needed.slabs / 8,
                       needed.slots + needed.slots / 8};
            return TPCGPU_OK;
        }
        /* Room for slabs costs time, so a sparse frame's is not kept for long. */
        if (needed.slabs < wanted_.slabs / 4) wanted_.slabs = needed.slabs + needed.slabs / 8;
        TRY(labeller_.name_fault());
        if (report.clusters > pass_.cluster_capacity) return grow_output(job, report.clusters);
        return labeller_.make_room(report.clusters, is_done);
    }

    tpcgpu_status deliver_counts(const Job &job) const
    {
        return counts_.deliver(device_.stream, *job.counts, 0, job.counts->length);
    }

    tpcgpu_status deliver(const Job &job, uint64_t clusters) const
    {
        const bool has_host_clusters = job.clusters->memory == TPCGPU_MEMORY_HOST,
                   has_host_counts = job.counts->memory == TPCGPU_MEMORY_HOST;
        TRY(services->resize(job.clusters, clusters));
        if (has_host_counts) TRY(deliver_counts(job));
        if (has_host_clusters)
            TRY(copy(device_.stream, job.clusters->data, stand_in_.data(),
                     clusters * sizeof(tpcgpu_cluster)));
        return has_host_clusters || has_host_counts ? synchronize(device_.stream) : TPCGPU_OK;
    }

    const Device &device_;
    Pass pass_ = {};
    tpcgpu_array digits_ = {}; /* the job's, or their sorted copy */
    Room wanted_ = {};         /* by the latest frame that had too little */
    uint64_t unfit_clusters_ = 0;
    bool is_queued_ = false;
    tpcgpu_cluster *pinned_output_ = nullptr;
    PassMemory memory_;
    DigitSorter sorter_;
    Workspace workspace_;
    labels::Labeller labeller_;
    ScratchArray<tpcgpu_digit> staging_;
    ScratchArray<tpcgpu_cluster> stand_in_;
    StagedOutput<uint32_t> counts_;
    PinnedArray<Report> host_report_;
};

} // namespace
} // namespace gpu::finder

const tpcgpu_processor_table *gpu::clusterizer_table()
{
    return ProcessorAdapter<finder::Clusterizer>::table();
}
