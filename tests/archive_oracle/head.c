#include "archive_oracle/head.h"

#include <float.h>
#include <zlib.h>

static bool is_within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static bool is_positive(float value) { return value > 0 && value <= FLT_MAX; }

/* Decoding needs none of them. */
static bool has_valid_records(Bits *bits, Head *head)
{
    const uint64_t width_bits = take(bits, 8), reject = take(bits, 8), flags = take(bits, 8);
    const float reject_q_pt = take_float(bits), bz_kilogauss = take_float(bits);
    const int32_t last_time_bin = (int32_t)take(bits, 32);
    const uint64_t clusters = take(bits, 32), rejected_clusters = take(bits, 32),
                   chains = take(bits, 32), chained_clusters = take(bits, 32);
    head->clusters = (Int)clusters;
    return width_bits <= 8 && reject <= 2 && flags < 4 && is_within(reject_q_pt, 0, 1e6) &&
           is_within(bz_kilogauss, -1000, 1000) && is_within(last_time_bin, -1, 262143) &&
           (reject || !rejected_clusters) && clusters + rejected_clusters < 1u << 31 &&
           chains <= chained_clusters && chained_clusters <= clusters;
}

static bool read_fields(Bits *bits, Head *head)
{
    head->charge_bits = (Int)take(bits, 8);
    if (!has_valid_records(bits, head)) return false;
    head->model_bytes = (Int)take(bits, 32);
    head->chunks = (Int)take(bits, 16);
    head->sectors = (Int)take(bits, 16);
    head->rows = (Int)take(bits, 16);
    head->pad_runs = (Int)take(bits, 16);

    const Int places = head->pad_runs ? 8 + 4 * head->rows + 12 * head->pad_runs : 0;
    const Int pads = 2 * (head->rows + head->rows % 2);
    return head->charge_bits <= 16 && head->model_bytes <= power(20) &&
           head->model_bytes % 4 == 0 && head->chunks <= head->sectors && head->sectors >= 1 &&
           head->sectors <= 256 && head->rows >= 1 && head->rows <= 256 &&
           head->pad_runs <= head->rows &&
           head->head_bytes == 60 + pads + places + head->model_bytes + 24 * head->chunks + 4;
}

static bool read_pads(Bits *bits, Head *head)
{
    for (Int row = 0; row < head->rows; row++) {
        head->pads[row] = (Int)take(bits, 16);
        if (head->pads[row] < 1 || head->pads[row] > 1024) return false;
    }
    return head->rows % 2 == 0 || take(bits, 16) == 0;
}

static bool read_places(Bits *bits, Head *head)
{
    const float drift_length_cm = take_float(bits);
    head->drift_cm_per_bin = take_float(bits);
    if (!is_positive(drift_length_cm) || !is_positive(head->drift_cm_per_bin)) return false;
    for (Int row = 0; row < head->rows; row++) {
        const float x = head->row_x_cm[row] = take_float(bits);
        if (!is_positive(x) || (row && x <= head->row_x_cm[row - 1])) return false;
    }
    Int row = 0;
    for (Int run = 0; run < head->pad_runs; run++) {
        const Int end = row + (Int)take(bits, 32);
        const float width = take_float(bits), length = take_float(bits);
        if (end == row || end > head->rows || !is_positive(width) || !is_positive(length))
            return false;
        for (; row < end; row++) {
            head->pad_width_cm[row] = width;
            head->pad_length_cm[row] = length;
        }
    }
    return row == head->rows;
}

static bool read_index(Bits *bits, Head *head)
{
    Int clusters = 0, streams = 0;
    for (IndexEntry *entry = head->index; entry < head->index + head->chunks; entry++) {
        entry->sector = take(bits, 32);
        entry->clusters = take(bits, 32);
        entry->streams = take(bits, 32);
        entry->checksum = take(bits, 32);
        entry->bytes = take(bits, 64);
        if (entry->sector >= (uint64_t)head->sectors ||
            (entry > head->index && entry->sector <= entry[-1].sector) || entry->clusters < 1 ||
            entry->clusters > 1024 * entry->streams || entry->bytes < 8 * entry->streams ||
            entry->bytes > (uint64_t)power(40) || entry->bytes % 4)
            return false;
        clusters += (Int)entry->clusters;
        streams += (Int)entry->streams;
    }
    return clusters == head->clusters && streams < power(31);
}

const char *read_head(const uint8_t *bytes, size_t length, Head *head)
{
    if (length < 64 || memcmp(bytes, "\x89TPC\r\n\x1A\n", 8) != 0) return "magic";
    Bits bits = bits_of(bytes + 8, length - 8);
    if (take(&bits, 32) != 1) return "version";
    head->head_bytes = (Int)take(&bits, 32);
    if (head->head_bytes < 64 || (size_t)head->head_bytes > length) return "head's length";

    Bits checksum = bits_of(bytes + head->head_bytes - 4, 4);
    if (take(&checksum, 32) != crc32_z(0, bytes, (size_t)head->head_bytes - 4))
        return "head's checksum";

    if (!read_fields(&bits, head)) return "fields";
    if (!read_pads(&bits, head)) return "pads";
    if (head->pad_runs && !read_places(&bits, head)) return "pads' places";
    head->model = bits.bytes + bits.used / 8;
    bits.used += 8 * (uint64_t)head->model_bytes;
    return read_index(&bits, head) ? NULL : "index";
}
