#include "gpu/clusterizer/download.h"

namespace gpu::finder {
namespace {

constexpr uint32_t copy_threads = 256;
constexpr uint32_t most_ranges = TPCGPU_MAX_SECTORS;

struct Copy {
    const Report *report;
    const Piece *piece;
    ClusterRange *range;
    const uint32_t *from;
    uint32_t *to;
    uint64_t capacity;
};

/* Before the next pass overwrites it. */
GPU_KERNEL(max_wave_size, 1) void note_range(Copy copy)
{
    const ClusterRange range = {copy.piece->clusters_before, copy.report->clusters};
    if (thread_index() == 0) *copy.range = range.end <= copy.capacity ? range : ClusterRange{};
}

/* Each wave writes whole, aligned lines: anything less wastes the bus that the upload needs. */
GPU_KERNEL(copy_threads, 1) void copy_to_host(Copy copy)
{
    constexpr uint32_t line_words = max_wave_size;
    const uint64_t begin = copy.range->begin * cluster_words, end = copy.range->end * cluster_words;
    const uint64_t lead =
        reinterpret_cast<uintptr_t>(copy.to + begin) / sizeof(uint32_t) % line_words;
    for (uint64_t i = global_index(); i < lead + (end - begin); i += global_size())
        if (i >= lead) copy.to[begin + i - lead] = copy.from[begin + i - lead];
}

} // namespace

tpcgpu_status Download::reserve() { return ranges_.reserve(device_, most_ranges); }

tpcgpu_status Download::open(tpcgpu_cluster *pinned)
{
    pinned_ = pinned;
    pieces_ = 0;
    return pinned ? reserve() : TPCGPU_OK;
}

tpcgpu_status Download::queue_piece(const Pass &pass, uint32_t blocks)
{
    if (!pinned_) return TPCGPU_OK;
    if (pieces_ == most_ranges) {
        TRY(close());
        pieces_ = 0;
    }
    const Copy copy = {pass.report,
                       pass.piece,
                       ranges_.data() + pieces_++,
                       reinterpret_cast<const uint32_t *>(pass.clusters),
                       reinterpret_cast<uint32_t *>(pinned_),
                       pass.cluster_capacity};
    TRY(launch<note_range>(device_.stream, {1, max_wave_size}, copy));
    TRY(order(device_, device_.stream, device_.download));
    return launch<copy_to_host>(device_.download, {blocks, copy_threads}, copy);
}

tpcgpu_status Download::close() const
{
    return pinned_ ? order(device_, device_.download, device_.stream) : TPCGPU_OK;
}

} // namespace gpu::finder
