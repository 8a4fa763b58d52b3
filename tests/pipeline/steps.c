#include "pipeline/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void must_succeed(tpcgpu_status status, const char *call)
{
    if (status == TPCGPU_OK) return;
    fprintf(stderr, "%s: %s\n", call, tpcgpu_last_error());
    exit(EXIT_FAILURE);
}

const tpcgpu_record SLOT_RECORDS[SLOTS] = {[PAGES] = TPCGPU_RECORD_PAGE,
                                           [DIGITS] = TPCGPU_RECORD_DIGIT,
                                           [UNSORTED_DIGITS] = TPCGPU_RECORD_DIGIT,
                                           [LABELS] = TPCGPU_RECORD_U64,
                                           [LABEL_OFFSETS] = TPCGPU_RECORD_U64,
                                           [CLUSTERS] = TPCGPU_RECORD_CLUSTER,
                                           [COUNTS] = TPCGPU_RECORD_U32,
                                           [TRACKS] = TPCGPU_RECORD_TRACK,
                                           [HITS] = TPCGPU_RECORD_TRACK_HIT,
                                           [ATTACHMENT] = TPCGPU_RECORD_U32,
                                           [EXTRAS] = TPCGPU_RECORD_TRACK_EXTRA,
                                           [ARCHIVE] = TPCGPU_RECORD_BYTE,
                                           [FLAT] = TPCGPU_RECORD_BYTE,
                                           [ITS_HITS] = TPCGPU_RECORD_ITS_HIT,
                                           [ROADS] = TPCGPU_RECORD_I32,
                                           [ITS_TRACKS] = TPCGPU_RECORD_ITS_TRACK};

/* The arguments after the name are those of _create before the result. */
/* clang-format off */
#define KIND(name, ...)                                                                            \
    static tpcgpu_status create_##name(tpcgpu_context *context, const tpcgpu_detector *detector,   \
                                       void **processor)                                           \
    {                                                                                              \
        (void)detector;                                                                            \
        tpcgpu_##name *created;                                                                    \
        const tpcgpu_status status = tpcgpu_##name##_create(__VA_ARGS__, &created);                \
        *processor = created;                                                                      \
        return status;                                                                             \
    }                                                                                              \
    static tpcgpu_status destroy_##name(void *p) { return tpcgpu_##name##_destroy(p); }            \
    static tpcgpu_status wait_##name(void *p) { return tpcgpu_##name##_wait(p); }                  \
    static tpcgpu_status set_##name(void *p, const char *setting, double value)                    \
    { return tpcgpu_##name##_set(p, setting, value); }                                             \
    static tpcgpu_status bound_##name(void *p, const tpcgpu_call_size *s, tpcgpu_memory_bound *b)  \
    { return tpcgpu_##name##_bound_memory(p, s, b); }                                              \
    static const Kind name##_kind = {create_##name, destroy_##name, wait_##name, set_##name,       \
                                     bound_##name}
/* clang-format on */

KIND(decoder, context, detector);
KIND(clusterizer, context, detector);
KIND(tracker, context, detector);
KIND(tpc_fitter, context, detector);
KIND(compressor, context, detector);
KIND(decompressor, context);
KIND(o2_compressor, context, detector);
KIND(o2_decompressor, context, detector);
KIND(its_fitter, context, detector);

#define PAGES_OF(b) (&(tpcgpu_pages){sizeof(tpcgpu_pages), &(b)->at[PAGES], 1})
#define DIGITS_OF(b, slot)                                                      \
    (&(tpcgpu_digits){sizeof(tpcgpu_digits), (b)->at[slot], 0, (b)->at[LABELS], \
                      (b)->at[LABEL_OFFSETS]})
#define CLUSTERS_OF(b)                                                               \
    (&(tpcgpu_clusters){sizeof(tpcgpu_clusters), (b)->at[CLUSTERS], (b)->at[COUNTS], \
                        (b)->at[LABELS], (b)->at[LABEL_OFFSETS]})
#define TRACKS_OF(b)                                                                           \
    ((b)->at[TRACKS] ? &(tpcgpu_tracks){sizeof(tpcgpu_tracks), (b)->at[TRACKS], (b)->at[HITS], \
                                        (b)->at[ATTACHMENT], (b)->at[EXTRAS]}                  \
                     : NULL)

static tpcgpu_status decode(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_decoder_start(p, PAGES_OF(in), DIGITS_OF(out, DIGITS));
}

static tpcgpu_status clusterize_pages(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_clusterizer_start_pages(p, PAGES_OF(in), CLUSTERS_OF(out));
}

static tpcgpu_status clusterize(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_clusterizer_start(p, DIGITS_OF(in, in->at[DIGITS] ? DIGITS : UNSORTED_DIGITS),
                                    CLUSTERS_OF(out));
}

static tpcgpu_status track(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_tracker_start(p, CLUSTERS_OF(in), TRACKS_OF(out));
}

static tpcgpu_status fit_tpc(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_tpc_fitter_start(p, CLUSTERS_OF(in), TRACKS_OF(in), TRACKS_OF(out));
}

static tpcgpu_status compress(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_compressor_start(p, CLUSTERS_OF(in), TRACKS_OF(in), out->at[ARCHIVE]);
}

static tpcgpu_status decompress(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_decompressor_start(p, in->at[ARCHIVE], CLUSTERS_OF(out));
}

static tpcgpu_status compress_o2(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_o2_compressor_start(p, CLUSTERS_OF(in), TRACKS_OF(in), out->at[FLAT]);
}

static tpcgpu_status decompress_o2(void *p, const Buffers *in, const Buffers *out)
{
    return tpcgpu_o2_decompressor_start(p, in->at[FLAT], CLUSTERS_OF(out));
}

static tpcgpu_status fit_its(void *p, const Buffers *in, const Buffers *out)
{
    const tpcgpu_its_roads roads = {sizeof roads, in->at[ITS_HITS], in->at[ROADS]};
    return tpcgpu_its_fitter_start(p, &roads, out->at[ITS_TRACKS]);
}

enum {
    WITH_LABELS = 1 << LABELS | 1 << LABEL_OFFSETS,
    WITH_CLUSTERS = 1 << CLUSTERS | 1 << COUNTS,
    WITH_TRACKS = 1 << TRACKS | 1 << HITS
};

/* clang-format off */
const Step STEPS[STEP_COUNT] = {
    {"decode", &decoder_kind, decode, 1 << PAGES, 1 << DIGITS, NULL, 0},
    {"clusterize_pages", &clusterizer_kind, clusterize_pages, 1 << PAGES, WITH_CLUSTERS, NULL, 0},
    {"clusterize", &clusterizer_kind, clusterize, 1 << DIGITS, WITH_CLUSTERS, NULL, 0},
    {"clusterize_labels", &clusterizer_kind, clusterize, 1 << UNSORTED_DIGITS | WITH_LABELS,
     WITH_CLUSTERS | WITH_LABELS, NULL, 0},
    {"track", &tracker_kind, track, WITH_CLUSTERS, WITH_TRACKS | 1 << ATTACHMENT | 1 << EXTRAS,
     "bz_kilogauss", -5.1},
    {"fit_tpc", &tpc_fitter_kind, fit_tpc, WITH_CLUSTERS | WITH_TRACKS, WITH_TRACKS | 1 << EXTRAS,
     "bz_kilogauss", -5.1},
    {"compress", &compressor_kind, compress, WITH_CLUSTERS, 1 << ARCHIVE, "find_tracks", 1},
    {"compress_tracks", &compressor_kind, compress, WITH_CLUSTERS | WITH_TRACKS | 1 << ATTACHMENT,
     1 << ARCHIVE, "find_tracks", 0},
    {"decompress", &decompressor_kind, decompress, 1 << ARCHIVE, WITH_CLUSTERS, NULL, 0},
    {"compress_o2_tracks", &o2_compressor_kind, compress_o2, WITH_CLUSTERS | WITH_TRACKS, 1 << FLAT,
     "find_tracks", 0},
    {"compress_o2", &o2_compressor_kind, compress_o2, WITH_CLUSTERS, 1 << FLAT, "find_tracks", 1},
    {"decompress_o2", &o2_decompressor_kind, decompress_o2, 1 << FLAT, WITH_CLUSTERS, NULL, 0},
    {"fit_its", &its_fitter_kind, fit_its, 1 << ITS_HITS | 1 << ROADS, 1 << ITS_TRACKS,
     "bz_kilogauss", -5.1},
};
/* clang-format on */

const Step *step_named(const char *name)
{
    for (const Step *step = STEPS; step < STEPS + STEP_COUNT; step++)
        if (!strcmp(step->name, name)) return step;
    return NULL;
}
