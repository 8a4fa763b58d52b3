/* A user's program of release 1.0. It is built on frozen headers alone, runs every processor on
 * today's library and checks the results, so it must never be adapted to a change. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tpcgpu/tpcgpu.h>

enum { ROWS = 152, SECTORS = 36, LAYERS = 7, DIGITS_PER_ROW = 4, CHARGE = 50 };
static const float TAN_LAMBDA = 0.5f;

#define EXPECT(condition) expect(condition, #condition)
#define OK(call) expect((call) == TPCGPU_OK, #call)

static void expect(int holds, const char *text)
{
    if (holds) return;
    fprintf(stderr, "failed: %s (%s)\n", text, tpcgpu_last_error());
    exit(EXIT_FAILURE);
}

static tpcgpu_context *context;
static tpcgpu_detector *detector;
static tpcgpu_buffer *buffers[32];
static int buffer_count;

static tpcgpu_buffer *output(tpcgpu_record record)
{
    OK(tpcgpu_buffer_create(context, record, TPCGPU_MEMORY_HOST, &buffers[buffer_count]));
    return buffers[buffer_count++];
}

static tpcgpu_buffer *input(tpcgpu_record record, const void *data, uint64_t length)
{
    OK(tpcgpu_buffer_wrap_const(context, record, TPCGPU_MEMORY_HOST, data, length,
                                &buffers[buffer_count]));
    return buffers[buffer_count++];
}

static const void *records(const tpcgpu_buffer *buffer, uint64_t length)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    OK(tpcgpu_buffer_describe(buffer, &info));
    EXPECT(info.length == length);
    return info.data;
}

static tpcgpu_clusters cluster_output(void)
{
    return (tpcgpu_clusters){.struct_size = sizeof(tpcgpu_clusters),
                             .clusters = output(TPCGPU_RECORD_CLUSTER),
                             .counts = output(TPCGPU_RECORD_U32)};
}

static tpcgpu_tracks track_output(void)
{
    return (tpcgpu_tracks){.struct_size = sizeof(tpcgpu_tracks),
                           .tracks = output(TPCGPU_RECORD_TRACK),
                           .hits = output(TPCGPU_RECORD_TRACK_HIT),
                           .extras = output(TPCGPU_RECORD_TRACK_EXTRA)};
}

/* A page of version 2 from sector 0, with charges of 50 and 25 from pad 20 on, in time bin 100. */
static void decode(void)
{
    static const uint16_t fields[] = {
        7 | 64 << 8, 15, [5] = 80, [24] = 2,    [32] = 2 | 1 << 8, 0,
        800,         2,  1,        1 | 20 << 8, 2 | 200 << 8,      100 << 4};
    static tpcgpu_page page;
    memcpy(&page, fields, sizeof fields);
    tpcgpu_buffer *link = input(TPCGPU_RECORD_PAGE, &page, 1);
    const tpcgpu_pages in = {sizeof in, &link, 1};
    const tpcgpu_digits out = {.struct_size = sizeof out, .digits = output(TPCGPU_RECORD_DIGIT)};
    tpcgpu_page_report report = {.struct_size = sizeof report};
    tpcgpu_decoder *decoder;
    OK(tpcgpu_decoder_create(context, detector, &decoder));
    OK(tpcgpu_decoder_run(decoder, &in, &out));
    OK(tpcgpu_decoder_report_pages(decoder, &report));
    OK(tpcgpu_decoder_destroy(decoder));
    const tpcgpu_digit expected[] = {{100, 50, 0, 0, 20}, {100, 25, 0, 0, 21}};
    EXPECT(!memcmp(records(out.digits, 2), expected, sizeof expected));
    EXPECT(report.digits == 2 && report.decoded_pages == 1 && report.version == 2);
}

/* A straight track along the middle of sector 0 leaves two pads by two time bins in every row. */
static tpcgpu_clusters clusterize(void)
{
    static tpcgpu_digit digits[ROWS * DIGITS_PER_ROW];
    tpcgpu_geometry tpc = {.struct_size = sizeof tpc};
    OK(tpcgpu_detector_describe(detector, &tpc));
    EXPECT(tpc.sectors == SECTORS && tpc.rows == ROWS && tpc.layers == LAYERS);
    float times[ROWS];
    for (int row = 0; row < ROWS; row++) {
        times[row] = (tpc.drift_length_cm - TAN_LAMBDA * tpc.row_x_cm[row]) / tpc.drift_cm_per_bin;
        const float late = times[row] - floorf(times[row]);
        for (int i = 0; i < DIGITS_PER_ROW; i++)
            digits[row * DIGITS_PER_ROW + i] =
                (tpcgpu_digit){(uint32_t)times[row] + i / 2, CHARGE * (i / 2 ? late : 1 - late), 0,
                               row, tpc.pads_per_row[row] / 2 - i % 2};
    }
    const tpcgpu_digits in = {.struct_size = sizeof in,
                              .digits = input(TPCGPU_RECORD_DIGIT, digits, ROWS * DIGITS_PER_ROW)};
    const tpcgpu_clusters out = cluster_output();
    const tpcgpu_call_size size = {.struct_size = sizeof size, .digits = ROWS * DIGITS_PER_ROW};
    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    tpcgpu_clusterizer *clusterizer;
    OK(tpcgpu_clusterizer_create(context, detector, &clusterizer));
    EXPECT(tpcgpu_clusterizer_set(clusterizer, "peak_cut", -1) == TPCGPU_ERROR_SETTING);
    OK(tpcgpu_clusterizer_bound_memory(clusterizer, &size, &bound));
    OK(tpcgpu_clusterizer_start(clusterizer, &in, &out));
    OK(tpcgpu_clusterizer_wait(clusterizer));
    OK(tpcgpu_clusterizer_destroy(clusterizer));
    EXPECT(bound.clusters >= ROWS && bound.total_bytes > bound.output_bytes);

    const tpcgpu_cluster *clusters = records(out.clusters, ROWS);
    const uint32_t *counts = records(out.counts, SECTORS * ROWS);
    for (int row = 0; row < ROWS; row++) {
        EXPECT(counts[row] == 1 && clusters[row].q_tot == 2 * CHARGE);
        EXPECT(clusters[row].pad == 32 * (tpc.pads_per_row[row] - 1));
        EXPECT(fabsf((clusters[row].time_flags & 0xFFFFFF) / 64.f - times[row]) < 0.02f);
    }
    return out;
}

static void expect_straight_track(const tpcgpu_tracks *found)
{
    const tpcgpu_track *track = records(found->tracks, 1);
    const tpcgpu_track_extra *extra = records(found->extras, 1);
    const tpcgpu_track_hit *hits = records(found->hits, ROWS);
    EXPECT(track->ok && track->n_hits == ROWS && extra->outer.x > track->x + 100);
    EXPECT(fabsf(track->tan_lambda - TAN_LAMBDA) < 0.01f && fabsf(track->q_pt) < 0.1f);
    for (int i = 0; i < ROWS; i++) EXPECT(hits[i].cluster == hits[i].row);
}

static tpcgpu_tracks find_and_fit(const tpcgpu_clusters *clusters)
{
    const tpcgpu_tracks found = track_output(), fitted = track_output();
    tpcgpu_tracker *tracker;
    OK(tpcgpu_tracker_create(context, detector, &tracker));
    OK(tpcgpu_tracker_run(tracker, clusters, &found));
    OK(tpcgpu_tracker_destroy(tracker));
    expect_straight_track(&found);

    tpcgpu_tpc_fitter *fitter;
    OK(tpcgpu_tpc_fitter_create(context, detector, &fitter));
    OK(tpcgpu_tpc_fitter_run(fitter, clusters, &found, &fitted));
    OK(tpcgpu_tpc_fitter_destroy(fitter));
    expect_straight_track(&fitted);
    return fitted;
}

static void expect_same(const tpcgpu_clusters *a, const tpcgpu_clusters *b)
{
    EXPECT(!memcmp(records(a->clusters, ROWS), records(b->clusters, ROWS),
                   ROWS * sizeof(tpcgpu_cluster)));
    EXPECT(!memcmp(records(a->counts, SECTORS * ROWS), records(b->counts, SECTORS * ROWS),
                   sizeof(uint32_t) * SECTORS * ROWS));
}

static void through_archive(const tpcgpu_clusters *clusters, const tpcgpu_tracks *tracks)
{
    tpcgpu_buffer *archive = output(TPCGPU_RECORD_BYTE);
    const tpcgpu_clusters decoded = cluster_output();
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    tpcgpu_chunk_info chunk = {.struct_size = sizeof chunk};
    tpcgpu_compressor *compressor;
    tpcgpu_decompressor *decompressor;
    OK(tpcgpu_compressor_create(context, detector, &compressor));
    OK(tpcgpu_decompressor_create(context, &decompressor));
    OK(tpcgpu_compressor_run(compressor, clusters, tracks, archive));
    OK(tpcgpu_archive_describe(archive, &info));
    OK(tpcgpu_decompressor_run(decompressor, archive, &decoded));
    OK(tpcgpu_decompressor_report_chunk(decompressor, 0, &chunk));
    OK(tpcgpu_compressor_destroy(compressor));
    OK(tpcgpu_decompressor_destroy(decompressor));
    EXPECT(info.clusters == ROWS && info.chunks == 1 && info.had_tracks);
    EXPECT(chunk.fault == TPCGPU_CHUNK_WHOLE);
    EXPECT(chunk.offset_bytes + chunk.size_bytes == info.archive_bytes);
    expect_same(&decoded, clusters);
}

static void through_o2(const tpcgpu_clusters *clusters, const tpcgpu_tracks *tracks)
{
    tpcgpu_buffer *flat = output(TPCGPU_RECORD_BYTE);
    const tpcgpu_clusters decoded = cluster_output();
    tpcgpu_o2_info info = {.struct_size = sizeof info};
    tpcgpu_o2_compressor *compressor;
    tpcgpu_o2_decompressor *decompressor;
    OK(tpcgpu_o2_compressor_create(context, detector, &compressor));
    OK(tpcgpu_o2_decompressor_create(context, detector, &decompressor));
    OK(tpcgpu_o2_compressor_run(compressor, clusters, tracks, flat));
    OK(tpcgpu_o2_describe(flat, &info));
    OK(tpcgpu_o2_decompressor_run(decompressor, flat, &decoded));
    OK(tpcgpu_o2_compressor_destroy(compressor));
    OK(tpcgpu_o2_decompressor_destroy(decompressor));
    EXPECT(info.mask == 6 && info.attached_clusters + info.unattached_clusters == ROWS);
    expect_same(&decoded, clusters);
}

/* A road of hits on a parabola that is nearly straight, and one with too few of them. */
static void fit_its(void)
{
    static const int32_t roads[2 * LAYERS] = {0, 1, 2, 3, 4, 5, 6, 0, -1, -1, -1, -1, -1, 6};
    static tpcgpu_its_hit hits[LAYERS];
    for (int i = 0; i < LAYERS; i++) {
        const float x = 3 + 6.f * i;
        hits[i] = (tpcgpu_its_hit){0, x, 1e-4f * x * x, TAN_LAMBDA * x, {1e-6f, 0, 1e-6f}, i};
    }
    const tpcgpu_its_roads in = {sizeof in, input(TPCGPU_RECORD_ITS_HIT, hits, LAYERS),
                                 input(TPCGPU_RECORD_I32, roads, 2 * LAYERS)};
    tpcgpu_buffer *out = output(TPCGPU_RECORD_ITS_TRACK);
    tpcgpu_its_fitter *fitter;
    OK(tpcgpu_its_fitter_create(context, detector, &fitter));
    OK(tpcgpu_its_fitter_run(fitter, &in, out));
    OK(tpcgpu_its_fitter_destroy(fitter));
    const tpcgpu_its_track *tracks = records(out, 2);
    EXPECT(tracks[0].status == TPCGPU_FIT_OK && tracks[0].n_hits == LAYERS);
    EXPECT(fabsf(tracks[0].inner.par[3] - TAN_LAMBDA) < 1e-3f);
    EXPECT(fabsf(tracks[0].inner.par[4] - 0.1332f) < 1e-3f); /* a radius of 50 m in 0.5 T */
    EXPECT(tracks[1].status == TPCGPU_FIT_TOO_FEW_HITS);
}

int main(void)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = "cpu"};
    EXPECT(tpcgpu_version_number() >= TPCGPU_VERSION);
    OK(tpcgpu_context_create(&options, &context));
    OK(tpcgpu_detector_create(NULL, &detector));

    decode();
    const tpcgpu_clusters clusters = clusterize();
    const tpcgpu_tracks tracks = find_and_fit(&clusters);
    through_archive(&clusters, &tracks);
    through_o2(&clusters, &tracks);
    fit_its();

    while (buffer_count) OK(tpcgpu_buffer_destroy(buffers[--buffer_count]));
    OK(tpcgpu_detector_destroy(detector));
    OK(tpcgpu_context_destroy(context));
    return EXIT_SUCCESS;
}
