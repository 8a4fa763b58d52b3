#include "archive/samples.h"

const tpcgpu_geometry *make_tpc(Tpc *tpc, TpcShape shape)
{
    for (uint32_t row = 0; row < shape.rows; row++) {
        const bool is_outer = row >= shape.rows / 2;
        tpc->pads[row] = shape.pads;
        tpc->width[row] = is_outer ? 0.6f : 0.4f;
        tpc->length[row] = is_outer ? 1 : 0.75f;
        tpc->x[row] = row ? tpc->x[row - 1] + tpc->length[row] : 85;
    }
    tpc->geometry = (tpcgpu_geometry){.struct_size = sizeof tpc->geometry,
                                      .sectors = shape.sectors,
                                      .rows = shape.rows,
                                      .pads_per_row = tpc->pads};
    if (shape.has_places) {
        tpc->geometry.row_x_cm = tpc->x;
        tpc->geometry.pad_width_cm = tpc->width;
        tpc->geometry.pad_length_cm = tpc->length;
        tpc->geometry.drift_length_cm = 250;
        tpc->geometry.drift_cm_per_bin = 0.5f;
    }
    return &tpc->geometry;
}

Frame blank_frame(const tpcgpu_geometry *tpc, uint32_t clusters)
{
    return (Frame){.clusters = allocate_zeroed(clusters, sizeof(tpcgpu_cluster)),
                   .counts = allocate_zeroed(rows_of(tpc), sizeof(uint32_t)),
                   .cluster_count = clusters};
}

void spread_clusters(Frame *frame, uint32_t clusters, uint32_t first_row, uint32_t rows)
{
    for (uint32_t i = 0; i < clusters; i++) frame->counts[first_row + i % rows]++;
}

void randomise_clusters(Frame *frame, Random *random)
{
    for (uint64_t i = 0; i < frame->cluster_count; i++) {
        const uint64_t bits[] = {random_bits(random), random_bits(random)};
        memcpy(&frame->clusters[i], bits, sizeof *frame->clusters);
    }
}

/* It begins `across` the first row, from -1 to 1, and points away from the origin. */
static tpcgpu_cluster line_cluster(Random *random, const tpcgpu_geometry *tpc, uint32_t row,
                                   double across, uint32_t first_time)
{
    const double outwards = tpc->row_x_cm ? tpc->row_x_cm[row] / tpc->row_x_cm[0] : 1;
    const double narrower = tpc->row_x_cm ? tpc->pad_width_cm[0] / tpc->pad_width_cm[row] : 1;
    const double pad = (tpc->pads_per_row[row] - 1) / 2. +
                       across * (tpc->pads_per_row[0] - 1) / 6 * outwards * narrower;
    const uint32_t peak = 10 + random_below(random, 40);
    return (tpcgpu_cluster){
        .time_flags = (first_time - (uint32_t)(3000 * outwards) + random_below(random, 16)) |
                      (uint32_t)(random_below(random, 8) == 0) << 24,
        .pad = (uint16_t)((uint32_t)(64 * fabs(pad)) + random_below(random, 16)),
        .sigma_time = (uint8_t)(16 + random_below(random, 8)),
        .sigma_pad = (uint8_t)(12 + random_below(random, 8)),
        .q_max = (uint16_t)peak,
        .q_tot = (uint16_t)(3 * peak + random_below(random, 20))};
}

Frame line_frame(const tpcgpu_geometry *tpc, uint32_t sectors, uint32_t lines)
{
    const uint32_t rows = tpc->rows, clusters = sectors * rows * lines;
    const uint32_t first_sector = tpc->sectors - sectors;
    Random random = {clusters};
    Frame frame = blank_frame(tpc, clusters);
    spread_clusters(&frame, clusters, first_sector * rows, sectors * rows);
    frame.tracks = allocate_zeroed(frame.track_count = sectors * lines, sizeof *frame.tracks);
    frame.hits = allocate_zeroed(frame.hit_count = clusters, sizeof *frame.hits);
    for (uint32_t track = 0; track < frame.track_count; track++) {
        const uint32_t sector = track / lines, time = 20000 + random_below(&random, 200000);
        const double across = 2 * random_uniform(&random) - 1;
        frame.tracks[track] = (tpcgpu_track){track * rows, rows, .ok = 1, .q_pt = 0.1f};
        for (uint32_t row = 0; row < rows; row++) {
            const uint32_t index = (sector * rows + row) * lines + track % lines;
            frame.clusters[index] = line_cluster(&random, tpc, row, across, time);
            frame.hits[(track + 1) * rows - 1 - row] =
                (tpcgpu_track_hit){index, (uint8_t)(first_sector + sector), .row = (uint8_t)row};
        }
    }
    return frame;
}

#define ANY(array) (array)[random_below(random, COUNT(array))]

tpcgpu_cluster extreme_cluster(Random *random)
{
    static const uint32_t times[] = {0, 1, 63, 64, 0x800000, 0xFFFFC0, 0xFFFFFE, 0xFFFFFF},
                          flags[] = {0, 4, 8, 0x0F, 0x10, 0x80, 0xF0, 0xFF};
    static const uint16_t pads[] = {0, 1, 64, 138 * 64, 16255, 16256, 32768, 65472, 65535},
                          charges[] = {0, 1, 1023, 1024, 32768, 65535};
    static const uint8_t widths[] = {0, 0, 1, 128, 255};
    tpcgpu_cluster cluster = {.time_flags = ANY(times)};
    cluster.time_flags |= ANY(flags) << 24;
    cluster.pad = ANY(pads);
    cluster.sigma_time = ANY(widths);
    cluster.sigma_pad = ANY(widths);
    cluster.q_max = ANY(charges);
    cluster.q_tot = ANY(charges);
    return cluster;
}

uint16_t critical_charge(Random *random)
{
    static const uint32_t limits[] = {1023, 25599, 255, 65535};
    const uint32_t top = 1u << random_below(random, 17);
    const uint32_t centres[] = {ANY(limits), top, top + (top >> random_below(random, 17)),
                                top - (top >> random_below(random, 17))};
    const uint32_t centre = ANY(centres);
    return (uint16_t)(centre + random_below(random, 5) - 2);
}

Frame simulated_frame(TpcSimulation simulation)
{
    uint64_t length;
    tpcgpu_digit *records = simulated_digits(simulation, &length);
    const tpcgpu_digits digits = {.struct_size = sizeof digits,
                                  .digits = filled_buffer(reference_context, TPCGPU_RECORD_DIGIT,
                                                          TPCGPU_MEMORY_HOST, records, length)};
    const tpcgpu_clusters clusters = empty_clusters(reference_context, TPCGPU_MEMORY_HOST);
    tpcgpu_clusterizer *clusterizer;
    ASSERT_OK(tpcgpu_clusterizer_create(reference_context, NULL, &clusterizer));
    ASSERT_OK(tpcgpu_clusterizer_run(clusterizer, &digits, &clusters));
    Frame frame = {.counts = buffer_records(clusters.counts, NULL)};
    frame.clusters = buffer_records(clusters.clusters, &frame.cluster_count);
    tpcgpu_clusterizer_destroy(clusterizer);
    destroy_clusters(clusters);
    tpcgpu_buffer_destroy(digits.digits);
    free(records);
    return frame;
}

Flat sample_archive(uint32_t index)
{
    enum Content { LINES, TRACKS, NOISE, ZEROS };
    static const struct {
        TpcShape shape;
        uint32_t sectors, lines;
        enum Content content;
        Setting settings[4];
    } SAMPLES[SAMPLE_ARCHIVES] = {
        {{3, 21, 40, true}, 2, 4, TRACKS, {{"find_tracks", 0}}},
        {{3, 21, 40, true}, 3, 2, LINES, {{"find_tracks", 0}}},
        {{2, 40, 60, true}, 1, 15, LINES, {{"find_tracks", 1}}},
        {{2, 12, 9, true}, 2, 3, TRACKS, {{"charge_bits", 4}, {"width_bits", 3}, {"reject", 1}}},
        {{4, 5, 1024, false}, 2, 6, NOISE, {{"find_tracks", 1}}},
        {{1, 9, 100, true}, 1, 5, NOISE, {{"charge_bits", 1}}},
        {{1, 2, 1, false}, 1, 5000, ZEROS, {{"find_tracks", 0}}},
        {{1, 1, 1, true}, 1, 0, LINES, {{"find_tracks", 1}}}};
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, SAMPLES[index].shape);
    const enum Content content = SAMPLES[index].content;
    Frame frame = line_frame(tpc, SAMPLES[index].sectors, SAMPLES[index].lines);
    if (content == LINES || content == ZEROS) forget_tracks(&frame);
    if (content == NOISE) randomise_clusters(&frame, &(Random){index});
    if (content == ZEROS) memset(frame.clusters, 0, frame.cluster_count * sizeof *frame.clusters);
    const Flat archive = reference_archive(tpc, &frame, SAMPLES[index].settings);
    free_frame(&frame);
    return archive;
}
