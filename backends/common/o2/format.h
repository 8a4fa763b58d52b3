/* The flat buffer: its columns, their places, and the clusters that go in and out of them. */
#ifndef TPCGPU_COMMON_O2_FORMAT_H
#define TPCGPU_COMMON_O2_FORMAT_H

#include "common/clusters/rows.h"

enum {
    O2_SECTORS = 36,
    O2_SECTOR_ROWS = 152,
    O2_ROWS = O2_SECTORS * O2_SECTOR_ROWS,
    O2_MAX_TRACK_LENGTH = 65535,
    O2_TIME_MASK = 0xFFFFFF,
    O2_NOT_RECORDED = -1000000, /* the header's field or last time bin */
    O2_COLUMN_ALIGNMENT = 64
};

/* The bits of the header's mask. */
enum { O2_ROUNDING = 1, O2_DIFFERENCES = 2, O2_TRACK_MODEL = 4 };

/* In the order of the header's offsets. A is for attached clusters, U for unattached ones. */
typedef enum O2Column {
    O2_Q_TOT_A,
    O2_Q_MAX_A,
    O2_FLAGS_A,
    O2_ROW_DIFF_A,
    O2_SLICE_LEG_DIFF_A,
    O2_PAD_RES_A,
    O2_TIME_RES_A,
    O2_SIGMA_PAD_A,
    O2_SIGMA_TIME_A,
    O2_Q_PT_A,
    O2_ROW_A,
    O2_SLICE_A,
    O2_TIME_A,
    O2_PAD_A,
    O2_Q_TOT_U,
    O2_Q_MAX_U,
    O2_FLAGS_U,
    O2_PAD_DIFF_U,
    O2_TIME_DIFF_U,
    O2_SIGMA_PAD_U,
    O2_SIGMA_TIME_U,
    O2_N_TRACK_CLUSTERS,
    O2_N_SLICE_ROW_CLUSTERS
} O2Column;

MATHS uint32_t o2_entry_bytes(int column)
{
    switch (column) {
    case O2_TIME_RES_A:
    case O2_TIME_A:
    case O2_TIME_DIFF_U:
    case O2_N_SLICE_ROW_CLUSTERS: return 4;
    case O2_Q_TOT_A:
    case O2_Q_MAX_A:
    case O2_PAD_RES_A:
    case O2_PAD_A:
    case O2_Q_TOT_U:
    case O2_Q_MAX_U:
    case O2_PAD_DIFF_U:
    case O2_N_TRACK_CLUSTERS: return 2;
    default: return 1;
    }
}

MATHS uint32_t o2_column_length(const tpcgpu_o2_header *header, int column)
{
    if (column == O2_N_SLICE_ROW_CLUSTERS) return header->rows;
    if (column >= O2_Q_TOT_U && column <= O2_SIGMA_TIME_U) return header->unattached;
    if (column >= O2_Q_PT_A) return header->tracks;
    if (column >= O2_ROW_DIFF_A && column <= O2_TIME_RES_A) return header->residuals;
    return header->attached;
}

MATHS uint64_t o2_column_bytes(const tpcgpu_o2_header *header, int column)
{
    return (uint64_t)o2_column_length(header, column) * o2_entry_bytes(column);
}

MATHS void o2_append_column(tpcgpu_o2_header *header, int column)
{
    header->column_offset[column] = header->total_bytes;
    header->total_bytes += round_up(o2_column_bytes(header, column), O2_COLUMN_ALIGNMENT);
}

/* Sets the offsets and the size from the counts, with the columns in O2's order. */
MATHS void o2_lay_out(tpcgpu_o2_header *header)
{
    header->total_bytes = round_up(sizeof *header, O2_COLUMN_ALIGNMENT);
    for (int c = O2_Q_TOT_U; c <= O2_SIGMA_TIME_U; c++) o2_append_column(header, c);
    o2_append_column(header, O2_N_SLICE_ROW_CLUSTERS);
    for (int c = O2_Q_TOT_A; c <= O2_PAD_A; c++) o2_append_column(header, c);
    o2_append_column(header, O2_N_TRACK_CLUSTERS);
}

/* A flat buffer may lie at any address. The CPU takes it as it is; kernels, which are C++, are
 * given an aligned copy. */
#ifdef __cplusplus
typedef uint16_t O2Entry16;
typedef uint32_t O2Entry32;
#else
typedef uint16_t O2Entry16 __attribute__((aligned(1)));
typedef uint32_t O2Entry32 __attribute__((aligned(1)));
#endif

/* The columns that hold all of a cluster but its position. */
typedef struct O2ShapeColumns {
    O2Entry16 *q_tot, *q_max;
    uint8_t *flags, *sigma_pad, *sigma_time;
} O2ShapeColumns;

typedef struct O2Columns {
    O2Entry16 *track_length; /* these per track */
    uint8_t *q_pt, *first_row, *first_sector;
    O2Entry32 *first_time;
    O2Entry16 *first_pad;

    uint8_t *row_step, *sector_leg_step; /* these per attached cluster but a track's first */
    O2Entry32 *time_residual;
    O2Entry16 *pad_residual;
    O2ShapeColumns attached;

    O2Entry32 *row_length; /* unattached clusters per row */
    O2Entry32 *time_step;
    O2Entry16 *pad_step;
    O2ShapeColumns unattached;
} O2Columns;

/* The offset of an empty column is garbage. */
MATHS uint8_t *o2_column(const tpcgpu_o2_header *header, void *flat, int column)
{
    return (uint8_t *)flat + (o2_column_length(header, column) ? header->column_offset[column] : 0);
}

MATHS O2Columns o2_columns(const tpcgpu_o2_header *header, void *flat)
{
    O2Columns c;
    c.track_length = (O2Entry16 *)o2_column(header, flat, O2_N_TRACK_CLUSTERS);
    c.q_pt = o2_column(header, flat, O2_Q_PT_A);
    c.first_row = o2_column(header, flat, O2_ROW_A);
    c.first_sector = o2_column(header, flat, O2_SLICE_A);
    c.first_time = (O2Entry32 *)o2_column(header, flat, O2_TIME_A);
    c.first_pad = (O2Entry16 *)o2_column(header, flat, O2_PAD_A);
    c.row_step = o2_column(header, flat, O2_ROW_DIFF_A);
    c.sector_leg_step = o2_column(header, flat, O2_SLICE_LEG_DIFF_A);
    c.time_residual = (O2Entry32 *)o2_column(header, flat, O2_TIME_RES_A);
    c.pad_residual = (O2Entry16 *)o2_column(header, flat, O2_PAD_RES_A);
    c.attached.q_tot = (O2Entry16 *)o2_column(header, flat, O2_Q_TOT_A);
    c.attached.q_max = (O2Entry16 *)o2_column(header, flat, O2_Q_MAX_A);
    c.attached.flags = o2_column(header, flat, O2_FLAGS_A);
    c.attached.sigma_pad = o2_column(header, flat, O2_SIGMA_PAD_A);
    c.attached.sigma_time = o2_column(header, flat, O2_SIGMA_TIME_A);
    c.row_length = (O2Entry32 *)o2_column(header, flat, O2_N_SLICE_ROW_CLUSTERS);
    c.time_step = (O2Entry32 *)o2_column(header, flat, O2_TIME_DIFF_U);
    c.pad_step = (O2Entry16 *)o2_column(header, flat, O2_PAD_DIFF_U);
    c.unattached.q_tot = (O2Entry16 *)o2_column(header, flat, O2_Q_TOT_U);
    c.unattached.q_max = (O2Entry16 *)o2_column(header, flat, O2_Q_MAX_U);
    c.unattached.flags = o2_column(header, flat, O2_FLAGS_U);
    c.unattached.sigma_pad = o2_column(header, flat, O2_SIGMA_PAD_U);
    c.unattached.sigma_time = o2_column(header, flat, O2_SIGMA_TIME_U);
    return c;
}

/* Of a stored track's entry >= 1. `first` is the number of clusters in all earlier tracks. */
MATHS uint32_t o2_residual_index(uint32_t track, uint32_t first, uint32_t entry)
{
    return first + entry - track - 1;
}

/* Where an attached cluster is. The track model turns the time and pad into residuals, or back. */
typedef struct __attribute__((aligned(8))) O2Point {
    uint32_t time_leg;       /* 24 and 8 bits */
    uint32_t pad_row_sector; /* 16, 8 and 8 bits */
} O2Point;

MATHS O2Point o2_point(uint32_t time, uint32_t pad, uint32_t sector, uint32_t row, uint32_t leg)
{
    const O2Point point = {(time & O2_TIME_MASK) | leg << 24, pad | row << 16 | sector << 24};
    return point;
}

MATHS uint32_t o2_point_time(O2Point point) { return point.time_leg & O2_TIME_MASK; }
MATHS uint32_t o2_point_leg(O2Point point) { return point.time_leg >> 24; }
MATHS uint32_t o2_point_pad(O2Point point) { return point.pad_row_sector & 0xFFFF; }
MATHS uint32_t o2_point_row(O2Point point) { return point.pad_row_sector >> 16 & 0xFF; }
MATHS uint32_t o2_point_sector(O2Point point) { return point.pad_row_sector >> 24; }

/* A track's range in an array of points. */
typedef struct __attribute__((aligned(8))) O2Span {
    uint32_t first;
    uint16_t length;
    uint8_t q_pt_code;
} O2Span;

/* Tracks share a vector, or a wave, with others of their rank: the longest have the lowest. */
enum { O2_LENGTH_RANK_BITS = 8, O2_LENGTH_RANKS = 1 << O2_LENGTH_RANK_BITS };
MATHS uint32_t o2_length_rank(uint32_t length)
{
    return O2_LENGTH_RANKS - 1 - min_u32(length, O2_LENGTH_RANKS - 1);
}

#endif
