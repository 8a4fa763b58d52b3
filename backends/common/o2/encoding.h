/* The compressor's rules for one track, hit or cluster. */
#ifndef TPCGPU_COMMON_O2_ENCODING_H
#define TPCGPU_COMMON_O2_ENCODING_H

#include "common/clusters/rounding.h"
#include "common/clusters/track_rules.h"
#include "common/o2/follow.h"

typedef tpcgpu_o2_compressor_settings O2Settings;

/* Unattached clusters are sorted in chunks of a row. */
enum { O2_CHUNK_BITS = 10, O2_CHUNK = 1 << O2_CHUNK_BITS };

enum { O2_BY_TIME, O2_BY_PAD, O2_BY_TIME_THEN_PAD, O2_BY_PAD_THEN_TIME, O2_AS_INPUT };

/* A cluster has one owner, whose list names it once, however the tracks' ranges overlap. */
MATHS uint64_t o2_most_candidates(const O2Settings *settings, const ClusterInput *input)
{
    return settings->track_model ? min_u64(input->cluster_count, input->hit_count) : 0;
}

/* The first time that o2_clamp_time would change. If the frame's end is unset it is not known yet,
 * and so this is the first that any end could make it change. */
MATHS int32_t o2_clamped_time(const O2Settings *settings)
{
    if (settings->last_time_bin == 0) return INT32_MAX;
    const int32_t last = 64 * settings->last_time_bin + 63;
    if (settings->last_time_bin < 0) return O2_FIRST_WRAPPED_TIME;
    return last < O2_FIRST_WRAPPED_TIME ? last + 1 : last;
}

/* 1 if the decoder's clamps would change the point, and else 0. */
MATHS uint32_t o2_is_clamped(O2Point point, float row_pads, int32_t clamped_time)
{
    const int32_t spare_pads = 64 * (int32_t)row_pads - 1 - (int32_t)o2_point_pad(point);
    const int32_t spare_time = clamped_time - 1 - (int32_t)o2_point_time(point);
    return (uint32_t)(spare_pads | spare_time) >> 31;
}

MATHS uint8_t o2_q_pt_code(float q_pt)
{
    if (fabsf(q_pt) < 20) return (uint8_t)(q_pt * (127.f / 20) + 127.5f);
    return q_pt >= 20 ? 254 : 0;
}

/* What a candidate has besides its point. Widths and charges lie as in a PackedCluster. */
typedef struct O2Shape {
    uint32_t cluster; /* its index */
    uint32_t flags_widths, charges;
} O2Shape;

MATHS O2Shape o2_shape(PackedCluster cluster, uint32_t index)
{
    const O2Shape shape = {index, cluster.time_flags >> 24 | (cluster.pad_widths & 0xFFFF0000),
                           cluster.charges};
    return shape;
}

MATHS bool o2_sorts(const O2Settings *settings)
{
    return settings->differences && settings->sort_order != O2_AS_INPUT;
}

/* The lowest bits are the place in the chunk, so that any sort is stable. */
MATHS uint64_t o2_sort_key(const O2Settings *settings, PackedCluster cluster, uint32_t place)
{
    const uint64_t time = packed_time(cluster), pad = packed_pad(cluster);
    const uint64_t key = settings->sort_order == O2_BY_TIME            ? time
                         : settings->sort_order == O2_BY_PAD           ? pad
                         : settings->sort_order == O2_BY_TIME_THEN_PAD ? time >> 3 << 16 | pad
                                                                       : pad >> 3 << 24 | time;
    return key << O2_CHUNK_BITS | place;
}

/* ---- Writing ---- */

MATHS Rounding o2_rounding(const O2Settings *settings)
{
    const Rounding rounding = {settings->charge_bits, settings->width_bits};
    return rounding;
}

MATHS void o2_put_shape(const O2ShapeColumns *columns, size_t at, O2Shape shape)
{
    columns->q_max[at] = (uint16_t)shape.charges;
    columns->q_tot[at] = (uint16_t)(shape.charges >> 16);
    columns->flags[at] = (uint8_t)shape.flags_widths;
    columns->sigma_time[at] = (uint8_t)(shape.flags_widths >> 16);
    columns->sigma_pad[at] = (uint8_t)(shape.flags_widths >> 24);
}

MATHS void o2_put_track(const O2Columns *columns, uint32_t track, O2Span span, O2Point first)
{
    columns->track_length[track] = span.length;
    columns->q_pt[track] = span.q_pt_code;
    columns->first_row[track] = (uint8_t)o2_point_row(first);
    columns->first_sector[track] = (uint8_t)o2_point_sector(first);
    columns->first_time[track] = o2_point_time(first);
    columns->first_pad[track] = (uint16_t)o2_point_pad(first);
}

MATHS uint32_t o2_cyclic_step(const O2Settings *settings, uint32_t from, uint32_t to, uint32_t size)
{
    if (!settings->differences) return to;
    return to >= from ? to - from : to + size - from;
}

MATHS void o2_put_residual(const O2Settings *settings, const O2Columns *columns, size_t at,
                           O2Point previous, O2Point point)
{
    const uint32_t sector_step =
        o2_cyclic_step(settings, o2_point_sector(previous), o2_point_sector(point), O2_SECTORS);
    columns->row_step[at] = (uint8_t)o2_cyclic_step(settings, o2_point_row(previous),
                                                    o2_point_row(point), O2_SECTOR_ROWS);
    columns->sector_leg_step[at] =
        (uint8_t)(sector_step + (o2_point_leg(point) != o2_point_leg(previous) ? O2_SECTORS : 0));
    columns->time_residual[at] = o2_point_time(point);
    columns->pad_residual[at] = (uint16_t)o2_point_pad(point);
}

/* `previous` is all zero at the start of a row. */
MATHS void o2_put_unattached(const O2Settings *settings, const O2Columns *columns, size_t at,
                             PackedCluster previous, PackedCluster cluster)
{
    const uint32_t kept = settings->differences ? UINT32_MAX : 0;
    columns->time_step[at] = (cluster.time_flags - (previous.time_flags & kept)) & O2_TIME_MASK;
    columns->pad_step[at] = (uint16_t)(cluster.pad_widths - (previous.pad_widths & kept));
    o2_put_shape(&columns->unattached, at, o2_shape(cluster, 0));
}

MATHS int32_t o2_last_time_bin(const O2Settings *settings, uint32_t latest_time)
{
    return settings->last_time_bin >= 0 ? settings->last_time_bin
                                        : (int32_t)max_u32(latest_time / 64, 1);
}

/* All but the last time bin. */
MATHS tpcgpu_o2_header o2_make_header(const O2Settings *settings, uint32_t tracks,
                                      uint32_t attached, uint32_t unattached)
{
    tpcgpu_o2_header header;
    __builtin_memset(&header, 0, sizeof header);
    header.tracks = tracks;
    header.attached = attached;
    header.unattached = unattached;
    header.residuals = attached - tracks;
    header.rows = O2_ROWS;
    header.mask = (uint8_t)((is_lossy(o2_rounding(settings)) ? O2_ROUNDING : 0) |
                            (settings->differences ? O2_DIFFERENCES : 0) |
                            (settings->track_model ? O2_TRACK_MODEL : 0));
    header.bz_kilogauss = settings->bz_kilogauss;
    o2_lay_out(&header);
    return header;
}

MATHS void o2_pad_from(uint8_t *flat, uint64_t offset)
{
    for (; offset % O2_COLUMN_ALIGNMENT; offset++) flat[offset] = 0;
}

/* Zeroes the gap after a column. */
MATHS void o2_pad_column(const tpcgpu_o2_header *header, uint8_t *flat, int column)
{
    o2_pad_from(flat, header->column_offset[column] + o2_column_bytes(header, column));
}

#endif
