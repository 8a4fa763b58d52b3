#include "tracker/frames.h"

#include <math.h>

enum { UNITS = 64 }; /* of a cluster, per pad and per time bin */

static const double STEP_CM = 0.1, MAX_PATH_CM = 3000, GEV_PER_KILOGAUSS_CM = 0.000299792458;

tpcgpu_geometry frame_geometry(const Frame *frame)
{
    static tpcgpu_detector *alice;
    if (!alice) ASSERT_OK(tpcgpu_detector_create(NULL, &alice));
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry};
    ASSERT_OK(tpcgpu_detector_describe(frame->detector ? frame->detector : alice, &geometry));
    return geometry;
}

tpcgpu_detector *other_tpc(uint32_t sectors, uint32_t rows)
{
    uint16_t pads[TPCGPU_MAX_ROWS];
    float x[TPCGPU_MAX_ROWS], width[TPCGPU_MAX_ROWS], length[TPCGPU_MAX_ROWS];
    for (uint32_t row = 0; row < rows; row++) {
        width[row] = 0.5f;
        length[row] = 1.5f;
        x[row] = 60 + length[row] * (float)row;
        pads[row] = (uint16_t)(2 * (x[row] * tan(2 * M_PI / sectors) - 1) / width[row]);
    }
    const tpcgpu_geometry tpc = {.struct_size = sizeof tpc,
                                 .sectors = sectors,
                                 .rows = rows,
                                 .pads_per_row = pads,
                                 .row_x_cm = x,
                                 .pad_width_cm = width,
                                 .pad_length_cm = length,
                                 .drift_length_cm = 200,
                                 .drift_cm_per_bin = 0.6f};
    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(&tpc, &detector));
    return detector;
}

static int compare_marks(const void *left, const void *right)
{
    const Mark *a = left, *b = right;
    if (a->row != b->row) return a->row < b->row ? -1 : 1;
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return compare_canonically(&a->cluster, &b->cluster);
}

void sort_frame(Frame *frame)
{
    if (frame->marks.size) qsort(frame->marks.at, frame->marks.size, sizeof(Mark), compare_marks);
}

void shuffle_rows(Frame *frame, Random *random)
{
    for (size_t i = 0; i < frame->marks.size; i++)
        frame->marks.at[i].rank = (uint32_t)random_bits(random);
    sort_frame(frame);
}

void free_frame(Frame *frame)
{
    free(frame->marks.at);
    tpcgpu_detector_destroy(frame->detector);
}

static void add_cluster(Frame *frame, uint32_t row, double pad, double time, uint64_t particle)
{
    const tpcgpu_cluster cluster = {.time_flags = (uint32_t)lround(UNITS * time),
                                    .pad = (uint16_t)lround(UNITS * pad),
                                    .sigma_time = 20,
                                    .sigma_pad = 16,
                                    .q_max = 30,
                                    .q_tot = 120};
    PUSH(frame->marks, ((Mark){.cluster = cluster, .row = row, .particle = particle}));
}

typedef struct Point {
    double x, y, z;
} Point;

static Point in_wedge(Point point, double alpha)
{
    const double c = cos(alpha), s = sin(alpha);
    return (Point){c * point.x + s * point.y, c * point.y - s * point.x, point.z};
}

static void add_crossings(Frame *frame, const tpcgpu_geometry *tpc, Point from, Point to,
                          double collision_bin, uint64_t particle)
{
    const uint32_t wedges = tpc->sectors / 2;
    const double wedge_angle = 2 * M_PI / wedges;
    const uint32_t wedge = (uint32_t)((atan2(from.y, from.x) + 2 * M_PI) / wedge_angle) % wedges;
    const Point a = in_wedge(from, (wedge + 0.5) * wedge_angle),
                b = in_wedge(to, (wedge + 0.5) * wedge_angle);
    for (uint32_t row = 0; row < tpc->rows; row++) {
        if ((a.x < tpc->row_x_cm[row]) == (b.x < tpc->row_x_cm[row])) continue;
        const double share = (tpc->row_x_cm[row] - a.x) / (b.x - a.x);
        const double y = a.y + share * (b.y - a.y), z = a.z + share * (b.z - a.z);
        const double last_pad = tpc->pads_per_row[row] - 1,
                     pad = last_pad / 2 + (z < 0 ? -y : y) / tpc->pad_width_cm[row],
                     drift_bins = (tpc->drift_length_cm - fabs(z)) / tpc->drift_cm_per_bin;
        if (pad >= 0 && pad <= last_pad && drift_bins >= 0)
            add_cluster(frame, (wedge + (z < 0) * wedges) * tpc->rows + row, pad,
                        collision_bin + drift_bins, particle);
    }
}

void add_helix(Frame *frame, const Helix *helix, double bz_kilogauss, uint64_t particle)
{
    const tpcgpu_geometry tpc = frame_geometry(frame);
    const double radians = M_PI / 180, outer_radius = 1.05 * tpc.row_x_cm[tpc.rows - 1];
    const double turn = -GEV_PER_KILOGAUSS_CM * bz_kilogauss / helix->pt * STEP_CM;
    Point at = {helix->radius * cos(helix->azimuth * radians),
                helix->radius * sin(helix->azimuth * radians), helix->z};
    for (int step = 0; step * STEP_CM < MAX_PATH_CM; step++) {
        if (hypot(at.x, at.y) > outer_radius || fabs(at.z) > tpc.drift_length_cm) return;
        const double direction = helix->direction * radians + (step + 0.5) * turn;
        const Point next = {at.x + STEP_CM * cos(direction), at.y + STEP_CM * sin(direction),
                            at.z + STEP_CM * helix->tan_lambda};
        add_crossings(frame, &tpc, at, next, helix->collision_bin, particle);
        at = next;
    }
}

void add_noise(Frame *frame, Random *random, uint32_t count, uint32_t sectors, uint32_t time_bins)
{
    const tpcgpu_geometry tpc = frame_geometry(frame);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = random_below(random, sectors * tpc.rows);
        const double pad = random_uniform(random) * (tpc.pads_per_row[row % tpc.rows] - 1);
        add_cluster(frame, row, pad, random_uniform(random) * time_bins, NO_PARTICLE);
    }
}

static tpcgpu_buffer *host_buffer(tpcgpu_record record, RecordSink *sink)
{
    tpcgpu_buffer *buffer =
        filled_buffer(reference_context, record, TPCGPU_MEMORY_HOST, sink->records, sink->length);
    free(sink->records);
    return buffer;
}

static tpcgpu_digits labelled_digits(TpcSimulation simulation)
{
    TpcFrame frame = {0};
    simulation.labels = true;
    ASSERT_DONE(simulate_tpc(&simulation, &frame));
    RecordSink offsets = {0};
    for (uint64_t i = 0; i < frame.label_offsets.length; i++)
        SINK_APPEND(&offsets, &(uint64_t){((uint32_t *)frame.label_offsets.records)[i]}, 1);
    free(frame.label_offsets.records);
    free(frame.particles.records);
    return (tpcgpu_digits){.struct_size = sizeof(tpcgpu_digits),
                           .digits = host_buffer(TPCGPU_RECORD_DIGIT, &frame.digits),
                           .labels = host_buffer(TPCGPU_RECORD_U64, &frame.labels),
                           .label_offsets = host_buffer(TPCGPU_RECORD_U64, &offsets)};
}

static Frame frame_of(const tpcgpu_clusters *found)
{
    const tpcgpu_cluster *clusters = buffer_info(found->clusters).data;
    const uint64_t *labels = buffer_info(found->labels).data,
                   *offsets = buffer_info(found->label_offsets).data;
    const tpcgpu_buffer_info counts = buffer_info(found->counts);
    Frame frame = {0};
    for (uint32_t row = 0, i = 0; row < counts.length; row++)
        for (const uint32_t end = i + ((uint32_t *)counts.data)[row]; i < end; i++) {
            const uint64_t particle =
                offsets[i] < offsets[i + 1] ? labels[offsets[i]] : NO_PARTICLE;
            PUSH(frame.marks, ((Mark){clusters[i], row, i, particle}));
        }
    return frame;
}

Frame simulated_frame(TpcSimulation simulation)
{
    const tpcgpu_digits digits = labelled_digits(simulation);
    tpcgpu_clusters found = empty_clusters(reference_context, TPCGPU_MEMORY_HOST);
    found.labels = new_buffer(reference_context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_HOST);
    found.label_offsets = new_buffer(reference_context, TPCGPU_RECORD_U64, TPCGPU_MEMORY_HOST);
    tpcgpu_clusterizer *finder;
    ASSERT_OK(tpcgpu_clusterizer_create(reference_context, NULL, &finder));
    ASSERT_OK(tpcgpu_clusterizer_run(finder, &digits, &found));
    const Frame frame = frame_of(&found);
    tpcgpu_clusterizer_destroy(finder);
    tpcgpu_buffer *const buffers[] = {digits.digits, digits.labels, digits.label_offsets,
                                      found.labels, found.label_offsets};
    for (size_t i = 0; i < COUNT(buffers); i++) tpcgpu_buffer_destroy(buffers[i]);
    destroy_clusters(found);
    return frame;
}

const Frame *small_frame(void)
{
    static Frame frame;
    TpcSimulation simulation = tpc_preset("small");
    simulation.sectors = 1 << 0 | 1 << 17 | 1 << 18;
    if (!frame.marks.size) frame = simulated_frame(simulation);
    return &frame;
}
