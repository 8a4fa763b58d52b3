#include "common/o2/faults.h"

#include <inttypes.h>

#include "common/services.h"

#define BAD_DATA(...) FAIL(TPCGPU_ERROR_DATA, __VA_ARGS__)

static O2FaultKind kind_of(O2Fault fault) { return (O2FaultKind)(fault & 0xFF); }
static uint32_t record_of(O2Fault fault) { return (uint32_t)(fault >> 24); }
static uint32_t entry_of(O2Fault fault) { return fault >> 8 & 0xFFFF; }

static tpcgpu_status fetch(O2Reader reader, const tpcgpu_array *array, uint64_t first,
                           uint64_t count, void *records)
{
    return reader.copy(reader.user, records,
                       (const char *)array->data + first * array->record_bytes,
                       count * array->record_bytes);
}

static tpcgpu_status explain_counts(const tpcgpu_o2_compressor_job *job, O2Reader reader)
{
    uint32_t counts[O2_ROWS];
    TRY(fetch(reader, job->counts, 0, O2_ROWS, counts));
    uint64_t sum = 0;
    for (int row = 0; row < O2_ROWS; row++) sum += counts[row];
    return BAD_DATA("the cluster counts sum to %" PRIu64 ", but there are %" PRIu64 " clusters",
                    sum, job->clusters->length);
}

static tpcgpu_status explain_hit(const tpcgpu_o2_compressor_job *job, O2Fault fault, uint64_t index,
                                 O2Reader reader)
{
#define BAD_HIT(text, ...)                                                                   \
    BAD_DATA("hit %" PRIu64 ", of track %u, names cluster %u" text, index, record_of(fault), \
             __VA_ARGS__)
    tpcgpu_track_hit hit;
    TRY(fetch(reader, job->hits, index, 1, &hit));
    switch (kind_of(fault)) {
    case O2_HIT_OUTSIDE:
        return BAD_HIT(", but there are %" PRIu64 " clusters", hit.cluster, job->clusters->length);
    case O2_HIT_IN_OTHER_ROW:
        return BAD_HIT(", which is not in the hit's sector %u, row %u", hit.cluster, hit.sector,
                       hit.row);
    case O2_HIT_WITHOUT_WORD: return BAD_HIT(", whose attachment word is 0", hit.cluster);
    default: return BAD_HIT(", a duplicate: the track lists it twice", hit.cluster);
    }
#undef BAD_HIT
}

static tpcgpu_status explain_track(const tpcgpu_o2_compressor_job *job, O2Fault fault,
                                   O2Reader reader)
{
    const uint32_t index = record_of(fault);
    tpcgpu_track track;
    TRY(fetch(reader, job->tracks, index, 1, &track));
    if (kind_of(fault) == O2_LIST_TOO_LONG)
        return BAD_DATA("track %u has n_hits %u, but the format holds at most %d", index,
                        track.n_hits, O2_MAX_TRACK_LENGTH);
    if (kind_of(fault) == O2_LIST_OUTSIDE)
        return BAD_DATA("track %u has first_hit %u and n_hits %u, but there are %" PRIu64 " hits",
                        index, track.first_hit, track.n_hits, job->hits->length);
    return explain_hit(job, fault, (uint64_t)track.first_hit + entry_of(fault), reader);
}

static tpcgpu_status explain_word(const tpcgpu_o2_compressor_job *job, uint32_t cluster,
                                  O2Reader reader)
{
    uint32_t word;
    TRY(fetch(reader, job->attachment, cluster, 1, &word));
    return BAD_DATA("the attachment word of cluster %u has owner %u, but there are %" PRIu64
                    " tracks",
                    cluster, word & TPCGPU_ATTACH_OWNER, job->tracks->length);
}

tpcgpu_status o2_explain_input(const tpcgpu_o2_compressor_job *job, O2Fault fault, O2Reader reader)
{
    if (fault == O2_NO_FAULT) return TPCGPU_OK;
    if (kind_of(fault) == O2_COUNTS_SUM) return explain_counts(job, reader);
    if (kind_of(fault) == O2_UNKNOWN_OWNER) return explain_word(job, record_of(fault), reader);
    return explain_track(job, fault, reader);
}

static const char *const COLUMN_NAMES[TPCGPU_O2_COLUMNS] = {"qTotA",
                                                            "qMaxA",
                                                            "flagsA",
                                                            "rowDiffA",
                                                            "sliceLegDiffA",
                                                            "padResA",
                                                            "timeResA",
                                                            "sigmaPadA",
                                                            "sigmaTimeA",
                                                            "qPtA",
                                                            "rowA",
                                                            "sliceA",
                                                            "timeA",
                                                            "padA",
                                                            "qTotU",
                                                            "qMaxU",
                                                            "flagsU",
                                                            "padDiffU",
                                                            "timeDiffU",
                                                            "sigmaPadU",
                                                            "sigmaTimeU",
                                                            "nTrackClusters",
                                                            "nSliceRowClusters"};

#define BAD_FLAT(...) BAD_DATA("the flat buffer" __VA_ARGS__)

static tpcgpu_status explain_header(const tpcgpu_o2_header *h, uint64_t bytes, O2Fault fault)
{
    const int column = (int)record_of(fault);
    switch (kind_of(fault)) {
    case O2_SHORT_BUFFER:
        return BAD_FLAT(" has %" PRIu64 " bytes, fewer than its header's %zu", bytes, sizeof *h);
    case O2_FOREIGN_POINTER:
        return BAD_FLAT("'s header has a pointer at byte 224: it is not in O2's flat format, or "
                        "means nothing outside the process that made it");
    case O2_TOTAL_SIZE:
        return BAD_FLAT(" has %" PRIu64 " bytes, but its header gives a total size of %" PRIu64,
                        bytes, h->total_bytes);
    case O2_UNKNOWN_MASK: return BAD_FLAT("'s mask is %u, but must be below 8", h->mask);
    case O2_TRACKS_WITHOUT_MODEL:
        return BAD_FLAT(" has %u tracks, but its mask %u has no track model", h->tracks, h->mask);
    case O2_TOO_MANY_ROWS:
        return BAD_FLAT("'s nSliceRows is %u, but the detector has %d rows", h->rows, O2_ROWS);
    case O2_RESIDUAL_COUNT:
        return BAD_FLAT("'s nTracks %u and nAttachedClustersReduced %u do not sum to its "
                        "nAttachedClusters %u",
                        h->tracks, h->residuals, h->attached);
    case O2_TOO_MANY_CLUSTERS:
        return BAD_FLAT(" has %u attached and %u unattached clusters, more than 2^32 - 1 in all",
                        h->attached, h->unattached);
    case O2_FIELD_NOT_FINITE: return BAD_FLAT("'s solenoidBz is not finite");
    case O2_COLUMN_OUTSIDE:
        return BAD_FLAT("'s column %s, of %" PRIu64 " bytes at offset %" PRIu64
                        ", is not between its header and its end at %" PRIu64,
                        COLUMN_NAMES[column], o2_column_bytes(h, column), h->column_offset[column],
                        h->total_bytes);
    default:
        return BAD_FLAT("'s columns %s and %s overlap", COLUMN_NAMES[entry_of(fault)],
                        COLUMN_NAMES[column]);
    }
}

tpcgpu_status o2_explain_flat(const tpcgpu_o2_header *header, uint64_t bytes, O2Fault fault)
{
    if (fault == O2_NO_FAULT) return TPCGPU_OK;
    const uint32_t track = record_of(fault), entry = entry_of(fault);
    switch (kind_of(fault)) {
    case O2_ROW_LENGTHS_SUM:
        return BAD_FLAT("'s nSliceRowClusters do not sum to its %u unattached clusters",
                        header->unattached);
    case O2_EMPTY_TRACK: return BAD_FLAT("'s track %u has nTrackClusters 0", track);
    case O2_TRACK_LENGTHS_SUM:
        return BAD_FLAT("'s nTrackClusters do not sum to its %u attached clusters",
                        header->attached);
    case O2_UNKNOWN_ROW:
        return BAD_FLAT("'s track %u has a %s out of range at its cluster %u", track,
                        COLUMN_NAMES[entry ? O2_ROW_DIFF_A : O2_ROW_A], entry);
    case O2_UNKNOWN_SECTOR:
        return BAD_FLAT("'s track %u has a %s out of range at its cluster %u", track,
                        COLUMN_NAMES[entry ? O2_SLICE_LEG_DIFF_A : O2_SLICE_A], entry);
    case O2_MODEL_STOPS:
        return BAD_FLAT(
            "'s track %u cannot be followed to its cluster %u: the data are damaged, or "
            "were encoded with another field or with inexact arithmetic",
            track, entry);
    default: return explain_header(header, bytes, fault);
    }
}
