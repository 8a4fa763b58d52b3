#include "common/clusters/faults.h"

#include <inttypes.h>

#define BAD_DATA(...) FAIL(TPCGPU_ERROR_DATA, __VA_ARGS__)

static tpcgpu_status fetch(ArrayReader reader, const tpcgpu_array *array, uint64_t first,
                           uint64_t count, void *records)
{
    const char *from = (const char *)array->data + first * array->record_bytes;
    if (reader.copy) return reader.copy(reader.user, records, from, count * array->record_bytes);
    memcpy(records, from, count * array->record_bytes);
    return TPCGPU_OK;
}

static tpcgpu_status explain_counts(const ClusterArrays *arrays, ArrayReader reader)
{
    enum { PART = 4096 };
    uint32_t counts[PART];
    uint64_t sum = 0;
    for (uint64_t first = 0; first < arrays->counts->length; first += PART) {
        const uint64_t rows = min_u64(arrays->counts->length - first, PART);
        TRY(fetch(reader, arrays->counts, first, rows, counts));
        for (uint64_t row = 0; row < rows; row++) sum += counts[row];
    }
    return BAD_DATA("the cluster counts sum to %" PRIu64 ", but there are %" PRIu64 " clusters",
                    sum, arrays->clusters->length);
}

static tpcgpu_status explain_hit(const ClusterArrays *arrays, InputFault fault, uint64_t index,
                                 ArrayReader reader)
{
#define BAD_HIT(text, ...)                                                                      \
    BAD_DATA("hit %" PRIu64 ", of track %u, names cluster %u" text, index, fault_record(fault), \
             __VA_ARGS__)
    tpcgpu_track_hit hit;
    TRY(fetch(reader, arrays->hits, index, 1, &hit));
    switch (fault_kind(fault)) {
    case FAULT_HIT_OUTSIDE:
        return BAD_HIT(", but there are %" PRIu64 " clusters", hit.cluster,
                       arrays->clusters->length);
    case FAULT_HIT_IN_OTHER_ROW:
        return BAD_HIT(", which is not in the hit's sector %u, row %u", hit.cluster, hit.sector,
                       hit.row);
    case FAULT_HIT_WITHOUT_WORD: return BAD_HIT(", whose attachment word is 0", hit.cluster);
    default: return BAD_HIT(", a duplicate: the track lists it twice", hit.cluster);
    }
#undef BAD_HIT
}

static tpcgpu_status explain_track(const ClusterArrays *arrays, InputFault fault,
                                   ArrayReader reader)
{
    const uint32_t index = fault_record(fault);
    tpcgpu_track track;
    TRY(fetch(reader, arrays->tracks, index, 1, &track));
    if (fault_kind(fault) == FAULT_LIST_TOO_LONG)
        return BAD_DATA("track %u has n_hits %u, but the format holds at most %d", index,
                        track.n_hits, MAX_LIST_HITS);
    if (fault_kind(fault) == FAULT_LIST_OUTSIDE)
        return BAD_DATA("track %u has first_hit %u and n_hits %u, but there are %" PRIu64 " hits",
                        index, track.first_hit, track.n_hits, arrays->hits->length);
    return explain_hit(arrays, fault, (uint64_t)track.first_hit + fault_entry(fault), reader);
}

static tpcgpu_status explain_word(const ClusterArrays *arrays, uint32_t cluster, ArrayReader reader)
{
    uint32_t word;
    TRY(fetch(reader, arrays->attachment, cluster, 1, &word));
    return BAD_DATA("the attachment word of cluster %u has owner %u, but there are %" PRIu64
                    " tracks",
                    cluster, word & TPCGPU_ATTACH_OWNER, arrays->tracks->length);
}

tpcgpu_status explain_input_fault(const ClusterArrays *arrays, InputFault fault, ArrayReader reader)
{
    if (fault == NO_INPUT_FAULT) return TPCGPU_OK;
    if (fault_kind(fault) == FAULT_COUNTS_SUM) return explain_counts(arrays, reader);
    if (fault_kind(fault) == FAULT_UNKNOWN_OWNER)
        return explain_word(arrays, fault_record(fault), reader);
    return explain_track(arrays, fault, reader);
}
