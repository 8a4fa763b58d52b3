#include "gpu/labels/labeller.h"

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

template <class T>
tpcgpu_status reserve(const Device &device, ScratchArray<T> &array, uint64_t length, T *&data)
{
    TRY(array.reserve(device, length));
    data = array.data();
    return TPCGPU_OK;
}

tpcgpu_status reserve_output(tpcgpu_array *output, uint64_t length)
{
    TRY(services->resize(output, length));
    return services->resize(output, 0);
}

/* Kernels write to device and pinned memory themselves. */
tpcgpu_status place_output(const Device &device, const tpcgpu_array &output, uint64_t capacity,
                           ScratchArray<uint64_t> &stand_in, uint64_t *&data)
{
    data = static_cast<uint64_t *>(output.data);
    return output.memory == TPCGPU_MEMORY_HOST ? reserve(device, stand_in, capacity, data)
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
    pass_.label_capacity = min_u64(labels->capacity, digit_labels * WINDOW_CELLS);
    pass_.offset_capacity = min_u64(offsets->capacity, most_clusters + 1);
    TRY(place_output(device_, *labels, pass_.label_capacity, label_stand_in_, pass_.labels));
    return place_output(device_, *offsets, pass_.offset_capacity, offset_stand_in_, pass_.offsets);
}

tpcgpu_status Labeller::open_frame(finder::Pass &found)
{
    found.footprints = nullptr;
    if (!job_) return TPCGPU_OK;
    TRY(reserve(device_, footprints_, found.cluster_capacity, found.footprints));
    TRY(choose_outputs(found.cluster_capacity));
    TRY(host_report_.reserve(device_, 1));
    TRY(reserve(device_, report_, 1, pass_.report));
    TRY(fill(device_.stream, pass_.report, 0, sizeof(Report)));
    /* The first offset, which is no cluster's end. */
    return copy(device_.stream, pass_.offsets, &pass_.report->labels,
                min_u64(pass_.offset_capacity, 1) * sizeof(uint64_t));
}

tpcgpu_status Labeller::stage(uint64_t first_digit, uint64_t digits)
{
    return job_ ? input_.stage(device_, first_digit, digits, pass_.source) : TPCGPU_OK;
}

tpcgpu_status Labeller::provide(const finder::Pass &found)
{
    const uint64_t lists = min_u64(found.room.slots, found.cluster_capacity);
    const double share = double(found.room.digits) / double(job_->digits->length);
    const uint64_t guess = uint64_t(share * double(job_->digit_labels->length)) / labels_per_kept;
    pass_.room = {max_u64(guess, wanted_.pool), max_u64(wanted_.table_labels, shared_table_labels)};
    const uint64_t table_words = pass_.room.table_labels * table_words_per_label;
    pass_.table_count =
        pass_.room.table_labels == shared_table_labels
            ? 0
            : min_u64(divide_up(table_budget_words, table_words), device_.multiprocessors);
    /* A digit is in the lines of two periods at most. */
    pass_.most_periods =
        min_u64(uint64_t(pass_.sectors) * pass_.periods_per_sector, 2 * found.room.digits);
    pass_.most_groups = divide_up(lists, group_lists);

    TRY(reserve(device_, piece_, 1, pass_.piece));
    TRY(reserve(device_, periods_, pass_.most_periods, pass_.periods));
    TRY(reserve(device_, row_starts_, uint64_t(pass_.sectors) * pass_.rows, pass_.row_starts));
    TRY(reserve(device_, lists_, lists, pass_.lists));
    TRY(reserve(device_, deferred_, lists, pass_.deferred));
    TRY(reserve(device_, pool_, pass_.room.pool, pass_.pool));
    TRY(reserve(device_, tables_, pass_.table_count * table_words, pass_.tables));
    return reserve(device_, group_starts_, pass_.most_groups + 1, pass_.group_starts);
}

tpcgpu_status Labeller::queue_pass(const finder::Pass &found)
{
    if (!job_) return TPCGPU_OK;
    pass_.layout = &found.tiling->layout;
    pass_.sectors = found.sectors;
    pass_.rows = found.rows;
    pass_.periods_per_sector = uint32_t(divide_up(found.rules.time_end, period_bins));
    pass_.digits = found.digits;
    pass_.footprints = found.footprints;
    pass_.counts = found.counts;
    TRY(provide(found));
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
