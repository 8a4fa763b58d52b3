/* The decompressor's rules for the header, and for one entry of the columns. */
#ifndef TPCGPU_COMMON_O2_DECODING_H
#define TPCGPU_COMMON_O2_DECODING_H

#include "common/o2/faults.h"
#include "common/o2/follow.h"

/* ---- The header ---- */

/* Whether a column lies in the buffer, and clear of those before it. */
MATHS InputFault o2_check_column(const tpcgpu_o2_header *header, int column)
{
    const uint64_t offset = header->column_offset[column], bytes = o2_column_bytes(header, column);
    if (!bytes) return NO_INPUT_FAULT;
    if (offset < sizeof *header || offset > header->total_bytes ||
        bytes > header->total_bytes - offset)
        return input_fault(O2_COLUMN_OUTSIDE, (uint32_t)column, 0);
    for (int other = 0; other < column; other++) {
        const uint64_t start = header->column_offset[other];
        if (max_u64(offset, start) <
            min_u64(offset + bytes, start + o2_column_bytes(header, other)))
            return input_fault(O2_COLUMNS_OVERLAP, (uint32_t)column, (uint32_t)other);
    }
    return NO_INPUT_FAULT;
}

/* All but the columns. */
MATHS InputFault o2_check_fields(const tpcgpu_o2_header *h, uint64_t bytes)
{
    if (h->pointer) return input_fault(O2_FOREIGN_POINTER, 0, 0);
    if (h->total_bytes > bytes || h->total_bytes < sizeof *h)
        return input_fault(O2_TOTAL_SIZE, 0, 0);
    if (h->mask > O2_ROUNDING + O2_DIFFERENCES + O2_TRACK_MODEL)
        return input_fault(O2_UNKNOWN_MASK, 0, 0);
    if (h->tracks && !(h->mask & O2_TRACK_MODEL)) return input_fault(O2_TRACKS_WITHOUT_MODEL, 0, 0);
    if (h->rows > O2_ROWS) return input_fault(O2_TOO_MANY_ROWS, 0, 0);
    if ((uint64_t)h->tracks + h->residuals != h->attached)
        return input_fault(O2_RESIDUAL_COUNT, 0, 0);
    if (h->unattached > UINT32_MAX - h->attached) return input_fault(O2_TOO_MANY_CLUSTERS, 0, 0);
    if (!(fabsf(h->bz_kilogauss) < INFINITY)) return input_fault(O2_FIELD_NOT_FINITE, 0, 0);
    return NO_INPUT_FAULT;
}

/* Once this passes, each cluster has 13 bytes of the buffer to itself, which bounds all memory. */
MATHS InputFault o2_check_header(const tpcgpu_o2_header *header, uint64_t bytes)
{
    InputFault fault = o2_check_fields(header, bytes);
    for (int column = 0; column < TPCGPU_O2_COLUMNS && fault == NO_INPUT_FAULT; column++)
        fault = o2_check_column(header, column);
    return fault;
}

/* Copies and checks the header of a buffer of that many bytes, which starts in host memory. */
SHARED tpcgpu_status o2_read_header(const void *flat, uint64_t bytes, tpcgpu_o2_header *header);

SHARED tpcgpu_status o2_size_outputs(const tpcgpu_o2_decompressor_job *job,
                                     const tpcgpu_o2_header *header);

/* What decoding needs to know, from the header or else from the settings. */
typedef struct O2Stream {
    O2Columns columns;
    O2Course course;
    bool has_differences;
    float time_shift;
} O2Stream;

MATHS O2Stream o2_open_stream(const tpcgpu_o2_header *header, void *flat, const O2Tables *tables,
                              const tpcgpu_o2_decompressor_settings *settings)
{
    O2Stream stream;
    stream.columns = o2_columns(header, flat);
    stream.course.tables = tables;
    stream.course.bz_kilogauss = header->bz_kilogauss == (float)O2_NOT_RECORDED
                                     ? settings->bz_kilogauss
                                     : header->bz_kilogauss;
    stream.course.last_time_bin =
        header->last_time_bin == O2_NOT_RECORDED ? settings->last_time_bin : header->last_time_bin;
    stream.has_differences = header->mask & O2_DIFFERENCES;
    stream.time_shift = settings->decoded_time_shift;
    return stream;
}

/* ---- Attached clusters. `first` is the number of them in all earlier tracks. ---- */

/* A track's steps in row, sector and leg, in fields so wide that one addition sums all three. */
typedef uint64_t O2Steps;

MATHS O2Steps o2_get_step(const O2Columns *columns, uint32_t track, uint32_t first, uint32_t entry)
{
    const uint32_t at = o2_residual_index(track, first, entry);
    const uint64_t row = entry ? columns->row_step[at] : columns->first_row[track];
    const uint64_t sector = entry ? columns->sector_leg_step[at] : columns->first_sector[track];
    return row | sector << 24 | (uint64_t)(sector >= O2_SECTORS) << 48;
}

MATHS uint32_t o2_row_steps(O2Steps steps) { return steps & 0xFFFFFF; }
MATHS uint32_t o2_sector_steps(O2Steps steps) { return steps >> 24 & 0xFFFFFF; }

MATHS InputFault o2_check_step(O2Steps step, uint32_t track, uint32_t entry)
{
    if (o2_row_steps(step) >= O2_SECTOR_ROWS) return input_fault(O2_UNKNOWN_ROW, track, entry);
    if (o2_sector_steps(step) >= (entry ? 2u : 1u) * O2_SECTORS)
        return input_fault(O2_UNKNOWN_SECTOR, track, entry);
    return NO_INPUT_FAULT;
}

/* A cluster's row among all O2_ROWS, times two, plus the parity of its leg. */
typedef uint16_t O2Place;

/* `sum` is of the track's steps up to and including `step`. */
MATHS O2Place o2_place(const O2Stream *stream, O2Steps step, O2Steps sum)
{
    const O2Steps total = stream->has_differences ? sum : step;
    const uint32_t row =
        o2_sector_steps(total) % O2_SECTORS * O2_SECTOR_ROWS + o2_row_steps(total) % O2_SECTOR_ROWS;
    return (O2Place)(2 * row + (sum >> 48 & 1));
}

MATHS uint32_t o2_place_row(O2Place place) { return place / 2u; }

MATHS O2Point o2_get_point(const O2Columns *columns, uint32_t track, uint32_t first, uint32_t entry,
                           O2Place place)
{
    const uint32_t at = o2_residual_index(track, first, entry), row = o2_place_row(place);
    return o2_point(entry ? columns->time_residual[at] : columns->first_time[track],
                    entry ? columns->pad_residual[at] : columns->first_pad[track],
                    row / O2_SECTOR_ROWS, row % O2_SECTOR_ROWS, place & 1u);
}

/* ---- Clusters ---- */

MATHS uint32_t o2_shift_time(const O2Stream *stream, uint32_t time)
{
    if (stream->time_shift == 0) return time;
    const float bins = (float)time / 64 + stream->time_shift;
    const float last = (float)stream->course.last_time_bin;
    return (uint32_t)o2_pack_time(last > 0 && bins > last ? last : bins);
}

/* Bits of `time` and `pad` beyond a cluster's are ignored. */
MATHS PackedCluster o2_get_cluster(const O2Stream *stream, const O2ShapeColumns *columns,
                                   uint32_t at, uint32_t time, uint32_t pad)
{
    const PackedCluster cluster = {o2_shift_time(stream, time & O2_TIME_MASK) |
                                       (uint32_t)columns->flags[at] << 24,
                                   (pad & 0xFFFF) | (uint32_t)columns->sigma_time[at] << 16 |
                                       (uint32_t)columns->sigma_pad[at] << 24,
                                   columns->q_max[at] | (uint32_t)columns->q_tot[at] << 16};
    return cluster;
}

#endif
