#include "gpu/o2/flat_upload.h"

namespace gpu::o2 {

/* Each piece has a fixed cost, and one piece's way down overlaps with nothing. The sum of the two
 * is least if their number grows as the root of the size. But the cost hides behind the copy of a
 * piece that is large enough. */
static uint32_t best_pieces(uint64_t bytes)
{
    constexpr uint64_t unit = 3 << 20, large_enough = 13 << 20;
    uint32_t pieces = 1;
    while (pieces < max_pieces &&
           (unit * pieces * pieces < bytes || large_enough * (pieces + 1) <= bytes))
        pieces++;
    return pieces;
}

/* The bytes of a column to send for its first `entries`: up to the end of a line. The lengths that
 * `entries` comes from are not checked yet, so the column's end limits it. */
uint64_t FlatUpload::cut(O2Column column, uint64_t entries) const
{
    if (entries == 0) return 0;
    const uint64_t start = reinterpret_cast<uintptr_t>(source_) + header_.column_offset[column];
    return min_u64(round_up(start + entries * o2_entry_bytes(column), bus_line_bytes) - start,
                   o2_column_bytes(&header_, column));
}

tpcgpu_status FlatUpload::send(std::initializer_list<O2Column> columns, uint64_t begin,
                               uint64_t end) const
{
    CopyBatch batch;
    for (const O2Column column : columns) {
        const uint64_t first = cut(column, begin), stop = cut(column, end);
        if (first >= stop) continue;
        batch.add(copy_.data() + layout_.data()->column_offset[column] + first,
                  source_ + header_.column_offset[column] + first, stop - first);
    }
    TRY(copy(device_.upload, batch));
    return order(device_, device_.upload, device_.stream);
}

template <class Entry>
uint64_t FlatUpload::sum(O2Column column, Range range) const
{
    const uint64_t end = min_u32(range.end, o2_column_length(&header_, column));
    uint64_t total = 0;
    for (uint64_t i = range.begin; i < end; i++) {
        Entry entry;
        memcpy(&entry, source_ + header_.column_offset[column] + i * sizeof entry, sizeof entry);
        total += entry;
    }
    return total;
}

/* The columns do not overlap, and the copy pads each of them and the header. */
tpcgpu_status FlatUpload::reserve_most(uint64_t flat_bytes)
{
    constexpr uint64_t padding = uint64_t(TPCGPU_O2_COLUMNS + 1) * O2_COLUMN_ALIGNMENT;
    TRY(layout_.reserve(device_, 1));
    return copy_.reserve(device_, flat_bytes + padding);
}

tpcgpu_status FlatUpload::begin(const tpcgpu_array &flat, const tpcgpu_o2_header &header)
{
    source_ = static_cast<const uint8_t *>(flat.data);
    header_ = header;
    track_pieces_ = 0;
    attached_ = residuals_ = unattached_ = 0;
    pieces_ = flat.memory == TPCGPU_MEMORY_DEVICE ? 1 : best_pieces(header.total_bytes);

    TRY(layout_.reserve(device_, 1));
    *layout_.data() = header;
    o2_lay_out(layout_.data());
    TRY(copy_.reserve(device_, bytes()));
    TRY(order(device_, device_.stream, device_.upload));
    TRY(copy(device_.upload, copy_.data(), layout_.data(), sizeof header));
    return send({O2_N_SLICE_ROW_CLUSTERS, O2_N_TRACK_CLUSTERS, O2_ROW_A, O2_SLICE_A, O2_ROW_DIFF_A,
                 O2_SLICE_LEG_DIFF_A},
                0, UINT32_MAX);
}

tpcgpu_status FlatUpload::send_tracks(Piece &piece)
{
    const uint32_t index = track_pieces_++;
    const auto bound = [&](uint64_t i) {
        return uint32_t(min_u64(i * piece_tracks(), header_.tracks));
    };
    const bool is_last = index + 1 == pieces_;
    piece.tracks = {bound(index), bound(index + 1)};
    const uint64_t attached =
        is_last ? header_.attached
                : min_u64(attached_ + sum<uint16_t>(O2_N_TRACK_CLUSTERS, piece.tracks),
                          header_.attached);
    const uint64_t residuals = attached - min_u64(attached, piece.tracks.end);
    piece.tiles = {
        uint32_t(attached_ / tile_clusters),
        uint32_t(is_last ? divide_up(attached, tile_clusters) : attached / tile_clusters)};

    if (index == 0) TRY(send({O2_Q_PT_A, O2_TIME_A, O2_PAD_A}, 0, UINT32_MAX));
    TRY(send({O2_TIME_RES_A, O2_PAD_RES_A}, residuals_, residuals));
    TRY(send({O2_Q_TOT_A, O2_Q_MAX_A, O2_FLAGS_A, O2_SIGMA_PAD_A, O2_SIGMA_TIME_A}, attached_,
             attached));
    attached_ = attached;
    residuals_ = residuals;
    return TPCGPU_OK;
}

tpcgpu_status FlatUpload::send_rows(Range rows)
{
    const uint64_t begin = unattached_;
    unattached_ = rows.begin == 0 && rows.end == O2_ROWS
                      ? header_.unattached
                      : begin + sum<uint32_t>(O2_N_SLICE_ROW_CLUSTERS, rows);
    return send({O2_TIME_DIFF_U, O2_PAD_DIFF_U, O2_Q_TOT_U, O2_Q_MAX_U, O2_FLAGS_U, O2_SIGMA_PAD_U,
                 O2_SIGMA_TIME_U},
                begin, unattached_);
}

} // namespace gpu::o2
