#include "common/o2/faults.h"

#include <inttypes.h>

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

#define BAD_FLAT(...) FAIL(TPCGPU_ERROR_DATA, "the flat buffer" __VA_ARGS__)

static tpcgpu_status explain_header(const tpcgpu_o2_header *h, uint64_t bytes, InputFault fault)
{
    const int column = (int)fault_record(fault);
    switch (fault_kind(fault)) {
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
        return BAD_FLAT("'s columns %s and %s overlap", COLUMN_NAMES[fault_entry(fault)],
                        COLUMN_NAMES[column]);
    }
}

tpcgpu_status o2_explain_flat(const tpcgpu_o2_header *header, uint64_t bytes, InputFault fault)
{
    if (fault == NO_INPUT_FAULT) return TPCGPU_OK;
    const uint32_t track = fault_record(fault), entry = fault_entry(fault);
    switch (fault_kind(fault)) {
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
