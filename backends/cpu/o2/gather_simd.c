/* Reads the clusters of a batch's candidates. Only the loads are scalar: the compiler makes vector
 * code of the loop that repacks them. */
#include "cpu/o2/compression.h"

enum { GROUP = 256 };

typedef struct HitWords {
    uint32_t cluster, place; /* sector, row, leg and state */
} HitWords;

bool ISA_NAME(o2_gather)(const O2Compression *call, const tpcgpu_track_hit *candidates,
                         size_t count, O2Point *restrict points, O2Shape *restrict shapes)
{
    const int32_t clamped_time = o2_clamped_time(&call->settings);
    const PackedCluster *clusters = call->input.clusters;
    const float *row_pads = call->shop->tables.pads;
    uint32_t clamped = 0;
    for (size_t first = 0; first < count; first += GROUP) {
        const size_t size = min_u64(count - first, GROUP);
        HitWords hits[GROUP];
        PackedCluster group[GROUP];
        float pads[GROUP];
        memcpy(hits, candidates + first, size * sizeof *hits);
        for (size_t i = 0; i < size; i++) {
            memcpy(&group[i], &clusters[candidates[first + i].cluster], sizeof *group);
            pads[i] = row_pads[candidates[first + i].row];
        }
        for (size_t i = 0; i < size; i++) {
            const uint32_t time = packed_time(group[i]), pad = packed_pad(group[i]),
                           place = hits[i].place;
            const O2Point point =
                o2_point(time, pad, place & 0xFF, place >> 8 & 0xFF, place >> 16 & 0xFF);
            const O2Shape shape = o2_shape(group[i], hits[i].cluster);
            points[first + i].time_leg = point.time_leg;
            points[first + i].pad_row_sector = point.pad_row_sector;
            shapes[first + i].cluster = shape.cluster;
            shapes[first + i].flags_widths = shape.flags_widths;
            shapes[first + i].charges = shape.charges;
            clamped |= o2_is_clamped(point, pads[i], clamped_time);
        }
    }
    return !clamped;
}
