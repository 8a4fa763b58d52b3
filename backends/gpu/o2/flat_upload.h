/* Brings a flat buffer to where kernels can read it: on the device, with aligned columns. */
#ifndef TPCGPU_GPU_O2_FLAT_UPLOAD_H
#define TPCGPU_GPU_O2_FLAT_UPLOAD_H

#include <initializer_list>

#include "gpu/o2/decompression.h"

namespace gpu::o2 {

/* A copy that starts within a line of host memory splits its packets, and so slows both directions
 * of the bus. */
constexpr uint64_t bus_line_bytes = 256;

/* It copies in the upload stream, and makes the device's stream wait for each step. */
class FlatUpload {
public:
    explicit FlatUpload(const Device &device) : device_(device) {}

    tpcgpu_status reserve_most(uint64_t flat_bytes);

    /* Sends the columns that place_clusters reads. The header has passed its checks. */
    tpcgpu_status begin(const tpcgpu_array &flat, const tpcgpu_o2_header &header);
    const uint8_t *data() const { return copy_.data(); }
    uint64_t bytes() const { return layout_.data()->total_bytes; }
    uint32_t pieces() const { return pieces_; }

    /* Sends the next piece of tracks, and notes its tracks and tiles in `piece`. */
    tpcgpu_status send_tracks(Piece &piece);
    bool has_more_tracks() const { return track_pieces_ < pieces_; }

    /* Sends the unattached clusters of the next rows. */
    tpcgpu_status send_rows(Range rows);

    uint32_t piece_tracks() const { return uint32_t(header_.tracks / pieces_ + 1); }

private:
    uint64_t cut(O2Column column, uint64_t entries) const;
    tpcgpu_status send(std::initializer_list<O2Column> columns, uint64_t begin, uint64_t end) const;
    template <class Entry>
    uint64_t sum(O2Column column, Range range) const;

    const Device &device_;
    const uint8_t *source_ = nullptr;
    tpcgpu_o2_header header_ = {};
    PinnedArray<tpcgpu_o2_header> layout_; /* of the copy */
    ScratchArray<uint8_t> copy_;
    uint32_t pieces_ = 1;
    uint32_t track_pieces_ = 0;                              /* sent so far */
    uint64_t attached_ = 0, residuals_ = 0, unattached_ = 0; /* likewise */
};

} // namespace gpu::o2

#endif
