#include "gpu/clusterizer/labels/pass.h"
#include "gpu/clusterizer/labels/search.h"

namespace gpu::labels {
namespace {

constexpr uint32_t flatten_threads = group_lists;

struct FlattenShared {
    BlockSum<uint64_t, flatten_threads> sum;
    uint64_t start[group_lists], place[group_lists];
};

/* None, unless all were made. */
GPU_DEVICE uint32_t finished_lists(const Pass &pass)
{
    const bool are_finished = !pass.report->has_faulty_offset &&
                              pass.piece->pooled <= pass.room.pool &&
                              pass.report->needed.table_labels <= pass.room.table_labels;
    return are_finished ? pass.piece->clusters : 0;
}

/* A wave takes a group. */
GPU_KERNEL(flatten_threads, 1) void sum_groups(Pass pass)
{
    const uint32_t lists = finished_lists(pass);
    for (uint64_t group = global_index() / wave_size; group <= pass.most_groups;
         group += global_size() / wave_size) {
        const uint64_t first = group * group_lists + lane_index();
        List own[group_lists / wave_size] = {};
        UNROLL
        for (uint32_t i = 0; i < group_lists; i += wave_size)
            if (first + i < lists) own[i / wave_size] = pass.lists[first + i];
        uint64_t labels = 0;
        UNROLL
        for (const List &list : own) labels += list.length(pass.pool);
        labels = wave_sum(labels);
        if (lane_index() == 0) pass.group_starts[group] = labels;
    }
}

/* Neighbouring threads write neighbouring labels, whatever the lists' lengths, so that the output
 * may as well be pinned memory. */
GPU_DEVICE void move_group(const Pass &pass, uint32_t group, uint32_t lists)
{
    FlattenShared &s = shared<FlattenShared>();
    const Piece &piece = *pass.piece;
    const uint32_t cluster = group * group_lists + thread_index();
    const List list = cluster < lists ? pass.lists[cluster] : List{};
    const uint64_t first = piece.labels_before + pass.group_starts[group];
    const uint64_t length = list.length(pass.pool);
    uint64_t labels = 0;
    const uint64_t start = s.sum.exclusive(length, &labels);
    s.start[thread_index()] = start;
    s.place[thread_index()] = list.place();
    if (cluster < lists) pass.offsets[piece.clusters_before + cluster + 1] = first + start + length;
    barrier();
    for (uint64_t i = thread_index(); i < labels; i += flatten_threads) {
        const uint32_t owner = list_holding(s.start, group_lists, i);
        pass.labels[first + i] = pass.pool[s.place[owner] + (i - s.start[owner])];
    }
}

GPU_KERNEL(flatten_threads, 8) void move_groups(Pass pass)
{
    const Piece &piece = *pass.piece;
    const uint32_t lists = finished_lists(pass);
    const uint64_t end = piece.labels_before + pass.group_starts[pass.most_groups];
    if (global_index() == 0) {
        pass.report->labels = end;
        atomic_max(&pass.report->needed.pool, piece.pooled);
    }
    if (end > pass.label_capacity || piece.clusters_before + lists >= pass.offset_capacity) return;
    for (uint32_t group = block_index(); group * group_lists < lists; group += block_count())
        move_group(pass, group, lists);
}

} // namespace

tpcgpu_status flatten(const Device &device, const Pass &pass, Workspace &workspace)
{
    const uint64_t sums = pass.most_groups + 1;
    TRY(launch<sum_groups>(device.stream,
                           striding_grid(device, sums * min_wave_size, flatten_threads), pass));
    TRY(exclusive_sum(device, workspace, pass.group_starts, pass.group_starts, sums));
    Grid grid = striding_grid(device, sums * flatten_threads, flatten_threads);
    grid.shared_bytes = sizeof(FlattenShared);
    return launch<move_groups>(device.stream, grid, pass);
}

} // namespace gpu::labels
