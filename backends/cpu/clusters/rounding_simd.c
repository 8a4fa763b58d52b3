#include "cpu/clusters/rounding.h"

#include "common/clusters/rows.h"

enum { RECORD_WORDS = sizeof(PackedCluster) / sizeof(uint32_t) };

/* LANES records are three vectors, and each lane has every field in one of them. So blends gather a
 * field, in an order that does not matter. */
MATHS void round_group(Rounding rounding, const char *from, char *to)
{
    vint words[RECORD_WORDS], fields[RECORD_WORDS], widths = v_int(0), charges = v_int(0);
    UNROLL
    for (int i = 0; i < RECORD_WORDS; i++) {
        memcpy(&words[i], from + i * sizeof(vint), sizeof(vint));
        fields[i] = (v_lane_numbers() + i * LANES) % (int)RECORD_WORDS;
        widths |= words[i] & (fields[i] == 1);
        charges |= words[i] & (fields[i] == 2);
    }
    widths = (vint)round_widths((vuint)widths, rounding);
    charges = (vint)round_charges((vuint)charges, rounding);
    UNROLL
    for (int i = 0; i < RECORD_WORDS; i++) {
        const vint rounded =
            v_select_int(fields[i] == 0, words[i], v_select_int(fields[i] == 1, widths, charges));
        memcpy(to + i * sizeof(vint), &rounded, sizeof rounded);
    }
}

void ISA_NAME(round_records)(Rounding rounding, const void *from, size_t count, void *to)
{
    char last[LANES * sizeof(PackedCluster)] = {0};
    const size_t bytes = count * sizeof(PackedCluster), whole = bytes - bytes % sizeof last;
    for (size_t at = 0; at < whole; at += sizeof last)
        round_group(rounding, (const char *)from + at, (char *)to + at);
    if (whole == bytes) return;
    memcpy(last, (const char *)from + whole, bytes - whole);
    round_group(rounding, last, last);
    memcpy((char *)to + whole, last, bytes - whole);
}
