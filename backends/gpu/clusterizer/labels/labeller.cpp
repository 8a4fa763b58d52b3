#include "gpu/clusterizer/labels/labeller.h"

#include "common/bounds.h"
#include "gpu/attempts.h"

namespace gpu::labels {
namespace {

/* A first guess: of so many labels of digits, one is left in a cluster's list. */
constexpr uint64_t labels_per_kept = 6;

/* As many blocks work on the longest lists as have room for their tables in this. */
constexpr uint64_t table_budget_words = 8 << 20;

Bands cut_rows(const tpcgpu_pad_plane &plane)
{
    Bands bands = {};
    uint32_t columns = 0;
    for (uint32_t row = 0; row < plane.rows; row++) {
        const uint32_t pitch = row_pitch(plane.pads[row]);
        if (columns + pitch > band_columns || row - bands.first_row[bands.count] == band_rows) {
            bands.first_row[++bands.count] = uint16_t(row);
            columns = 0;
        }
        columns += pitch;
    }
    bands.first_row[++bands.count] = uint16_t(plane.rows);
    return bands;
}

/* The wish, but no more than that many clusters can need with that many labels of digits. */
Room limited(Room wish, uint64_t clusters, uint64_t labels)
{
    return {min_u64(wish.pool, most_cluster_labels(labels) + clusters),
            max_u64(min_u64(wish.table_labels, labels), shared_table_labels)};
}

/* Of one table in device memory, if any is needed. */
uint64_t table_words(const Room &room)
{
    return room.table_labels > shared_table_labels ? room.table_labels * table_words_per_label : 0;
}

/* Kernels write to device and pinned memory themselves. */
tpcgpu_status place_output(const Device &device, const tpcgpu_array &output, uint64_t capacity,
                           ScratchArray<uint64_t> &stand_in, uint64_t *&data)
{
    data = static_cast<uint64_t *>(output.data);
    return output.memory == TPCGPU_MEMORY_HOST ? provide(device, stand_in, capacity, data)
                                               : TPCGPU_OK;
}

tpcgpu_status deliver_output(const Device &device, tpcgpu_array *output, const uint64_t *data,
                             uint64_t length)
{
    TRY(services->resize(output, length));
    if (output->memory != TPCGPU_MEMORY_HOST) return TPCGPU_OK;
    return copy_now(device, output->data, data, length * sizeof *data);
}

} // namespace

tpcgpu_status Labeller::reserve_most(const tpcgpu_call_size &size, const finder::Pass &found)
{
    TRY(input_.reserve_most(device_, size, workspace_));
    TRY(reserve_for_frame(found));
    if (size.output_memory == TPCGPU_MEMORY_HOST) {
        TRY(label_stand_in_.reserve(device_, most_cluster_labels(size.labels)));
        TRY(offset_stand_in_.reserve(device_, found.cluster_capacity + 1));
    }
    pass_.room = limited({UINT64_MAX, UINT64_MAX}, found.cluster_capacity, size.labels);
    /* The last table may overrun the budget. */
    const uint64_t words = table_words(pass_.room);
    TRY(lay_out(found, min_u64(table_budget_words + words, device_.multiprocessors * words)));
    const uint64_t longest_scan =
        max_u64(pass_.most_groups + 1, uint64_t(found.sectors) * found.rows);
    return workspace_.reserve(device_, most_scan_bytes(longest_scan));
}

void Labeller::begin(const tpcgpu_clusterizer_job &job)
{
    job_ = job.cluster_labels ? &job : nullptr;
    if (!job_) return;
    input_.take(job);
    pass_.bands = cut_rows(*job.plane);
}

tpcgpu_status Labeller::choose_outputs(uint64_t most_clusters)
{
    tpcgpu_array *labels = job_->cluster_labels, *offsets = job_->cluster_label_offsets;
    const uint64_t digit_labels = job_->digit_labels->length,
                   guess = digit_labels / labels_per_kept;
    if (labels->can_grow && labels->capacity < guess / 2) TRY(reserve_output(labels, guess));
    if (offsets->can_grow) TRY(reserve_output(offsets, most_clusters + 1));
    pass_.label_capacity = min_u64(labels->capacity, most_cluster_labels(digit_labels));
    pass_.offset_capacity = min_u64(offsets->capacity, most_clusters + 1);
    TRY(place_output(device_, *labels, pass_.label_capacity, label_stand_in_, pass_.labels));
    return place_output(device_, *offsets, pass_.offset_capacity, offset_stand_in_, pass_.offsets);
}

tpcgpu_status Labeller::reserve_for_frame(const finder::Pass &found)
{
    TRY(footprints_.reserve(device_, found.cluster_capacity));
    TRY(host_report_.reserve(device_, 1));
    return provide(device_, report_, 1, pass_.report);
}

tpcgpu_status Labeller::open_frame(finder::Pass &found)
{
    found.footprints = nullptr;
    if (!job_) return TPCGPU_OK;
    TRY(reserve_for_frame(found));
    found.footprints = footprints_.data();
    TRY(choose_outputs(found.cluster_capacity));
    TRY(fill(device_.stream, pass_.report, 0, sizeof(Report)));
    /* The first offset, which is no cluster's end. */
    return copy(device_.stream, pass_.offsets, &pass_.report->labels,
                min_u64(pass_.offset_capacity, 1) * sizeof(uint64_t));
}

tpcgpu_status Labeller::stage(uint64_t first_digit, uint64_t digits)
{
    return job_ ? input_.stage(device_, first_digit, digits, pass_.source) : TPCGPU_OK;
}

void Labeller::choose_room(const finder::Pass &found)
{
    const uint64_t labels = job_->digit_labels->length;
    const double share = double(found.room.digits) / double(job_->digits->length);
    const uint64_t guess = uint64_t(share * double(labels)) / labels_per_kept;
    pass_.room = limited({max_u64(guess, wanted_.pool), wanted_.table_labels},
                         found.cluster_capacity, labels);
    const uint64_t words = table_words(pass_.room);
    pass_.table_count =
        words ? min_u64(divide_up(table_budget_words, words), device_.multiprocessors) : 0;
}

tpcgpu_status Labeller::lay_out(const finder::Pass &found, uint64_t words_of_tables)
{
    const uint64_t lists = min_u64(found.room.slots, found.cluster_capacity);
    pass_.periods_per_sector = uint32_t(divide_up(found.rules.time_end, period_bins));
    /* A digit is in the lines of two periods at most. */
    pass_.most_periods =
        min_u64(uint64_t(found.sectors) * pass_.periods_per_sector, 2 * found.room.digits);
    pass_.most_groups = divide_up(lists, group_lists);
    return carve(device_, arrays_, [&](Carver &carver) {
        carver.take(pass_.piece, 1);
        carver.take(pass_.periods, pass_.most_periods);
        carver.take(pass_.row_starts, uint64_t(found.sectors) * found.rows);
        carver.take(pass_.lists, lists);
        carver.take(pass_.deferred, lists);
        carver.take(pass_.pool, pass_.room.pool);
        carver.take(pass_.tables, words_of_tables);
        carver.take(pass_.group_starts, pass_.most_groups + 1);
    });
}

tpcgpu_status Labeller::queue_pass(const finder::Pass &found)
{
    if (!job_) return TPCGPU_OK;
    pass_.layout = &found.tiling->layout;
    pass_.sectors = found.sectors;
    pass_.rows = found.rows;
    pass_.digits = found.digits;
    pass_.footprints = found.footprints;
    pass_.counts = found.counts;
    choose_room(found);
    TRY(lay_out(found, pass_.table_count * table_words(pass_.room)));
    TRY(plan(device_, found, pass_, workspace_));
    TRY(make_short_lists(device_, pass_));
    TRY(make_long_lists(device_, pass_));
    return flatten(device_, pass_, workspace_);
}

tpcgpu_status Labeller::close_frame()
{
    if (!job_) return TPCGPU_OK;
    return copy(device_.stream, host_report_.data(), pass_.report, sizeof(Report));
}

tpcgpu_status Labeller::follow_sort(const uint64_t *order)
{
    return job_ ? input_.reorder(device_, *job_, order, workspace_) : TPCGPU_OK;
}

tpcgpu_status Labeller::name_fault()
{
    if (!job_) return TPCGPU_OK;
    /* Without digits no kernel has looked at the one offset. */
    if (job_->digits->length == 0) return input_.check(device_, *job_);
    if (!host_report_.data()->has_faulty_offset) return TPCGPU_OK;
    TRY(input_.check(device_, *job_));
    return FAIL(TPCGPU_ERROR_DATA, "the label offsets changed while they were being read");
}

tpcgpu_status Labeller::make_room(uint64_t clusters, bool &had_room)
{
    had_room = !job_;
    if (!job_) return TPCGPU_OK;
    const Report &report = *host_report_.data();
    const Room &needed = report.needed;
    if (needed.pool > pass_.room.pool || needed.table_labels > pass_.room.table_labels) {
        wanted_ = {needed.pool + needed.pool / 8, needed.table_labels + needed.table_labels / 8};
        return TPCGPU_OK;
    }
    /* Large tables leave room for few blocks, so they are not kept for long. */
    if (needed.table_labels < wanted_.table_labels / 4)
        wanted_.table_labels = 2 * needed.table_labels;
    had_room = clusters < pass_.offset_capacity && report.labels <= pass_.label_capacity;
    /* If both are too small, both are to say what they need. */
    const tpcgpu_status of_offsets = reserve_output(job_->cluster_label_offsets, clusters + 1);
    TRY(reserve_output(job_->cluster_labels, report.labels));
    return of_offsets;
}

tpcgpu_status Labeller::deliver(uint64_t clusters)
{
    if (!job_) return TPCGPU_OK;
    TRY(deliver_output(device_, job_->cluster_label_offsets, pass_.offsets, clusters + 1));
    return deliver_output(device_, job_->cluster_labels, pass_.labels, host_report_.data()->labels);
}

} // namespace gpu::labels
