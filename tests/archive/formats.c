/* Frames that the archive and O2's format must both bring back. Each is written as the reference
 * context writes it, so that any back end reads what any other wrote. */
#include "archive/samples.h"
#include "tpc_fit/sample.h"

typedef struct Coded {
    uint64_t chained, attached;
} Coded;

static Coded check_both_formats(const Frame *frame, double bz_kilogauss)
{
    const Setting *settings = SETTINGS({"bz_kilogauss", bz_kilogauss}, {"find_tracks", 0});
    const uint64_t chained = check_frame(NULL, frame, settings).chained_clusters;
    return (Coded){chained, round_trip(frame, settings).attached};
}

/* From 45 to 55 MeV/c, of both charges and on both sides. At 5 kG they must start in the gas. */
START_TEST(slow_tracks_of_152_clusters)
{
    enum { TRACKS = 6, LENGTH = 152 };
    static const double FIELDS[] = {-5, 2, 0};
    Sample sample = new_sample(NULL, (Field){FIELDS[_i], NULL}, true);
    for (uint32_t i = 0; i < TRACKS; i++) {
        const double q_pt = (i % 2 ? 1 : -1) / (0.045 + 0.002 * i), phi = M_PI / 9 * (2 * i + 0.5);
        Flight flight = flight_from_origin(q_pt, phi, i % 3 ? 0.05 : -0.05);
        for (int cm = 0; _i == 0 && cm < 150; cm += 50) fly(&flight, (Field){0, NULL}, 50);
        add_particle(&sample, flight, 100, 255);
        ck_assert_uint_ge(sample.tracks[i].n_hits, LENGTH);
        sample.tracks[i] = (tpcgpu_track){i * LENGTH, LENGTH, .ok = 1, .q_pt = (float)q_pt};
        sample.hit_count = (uint64_t)(i + 1) * LENGTH;
    }
    close_sample(&sample);
    const Frame frame = {sample.clusters,      sample.counts, sample.tracks,   sample.hits, NULL,
                         sample.cluster_count, TRACKS,        sample.hit_count};
    const Coded coded = check_both_formats(&frame, FIELDS[_i]);
    ck_assert_uint_ge(coded.chained, frame.cluster_count * 9 / 10);
    ck_assert_uint_ge(coded.attached, frame.cluster_count / 10);
    free_sample(&sample);
}
END_TEST

/* Each cluster's q_tot is its own. */
START_TEST(rows_of_distinct_clusters_around_1024)
{
    static const uint32_t LENGTHS[] = {1023, 1024, 1025, 2049};
    Frame frame = blank_frame(NULL, 1023 + 1024 + 1025 + 2049);
    memcpy(frame.counts, LENGTHS, sizeof LENGTHS);
    randomise_clusters(&frame, &(Random){1});
    for (uint64_t i = 0; i < frame.cluster_count; i++) frame.clusters[i].q_tot = (uint16_t)i;
    check_both_formats(&frame, NOMINAL_BZ);
    free_frame(&frame);
}
END_TEST

/* Its cluster is the last of that row in time, and in memory. */
START_TEST(a_track_crosses_a_row_of_more_than_65535_clusters)
{
    enum { LENGTH = 20, OTHERS = 66000 };
    Sketch *sketches = allocate_zeroed(LENGTH + OTHERS, sizeof *sketches);
    for (uint32_t i = 0; i < LENGTH + OTHERS; i++)
        sketches[i] = (Sketch){3, (uint8_t)(i < LENGTH ? i : 5), .pad = 2000,
                               .time = i < LENGTH ? 70000 + i : i};
    Frame frame = sketch_frame(sketches, LENGTH + OTHERS, (uint32_t[]){LENGTH}, 1, 0);
    tpcgpu_track_hit *hit = &frame.hits[LENGTH - 1 - 5];
    const tpcgpu_cluster own = frame.clusters[hit->cluster];
    frame.clusters[hit->cluster] = frame.clusters[hit->cluster + OTHERS];
    frame.clusters[hit->cluster += OTHERS] = own;
    const Coded coded = check_both_formats(&frame, NOMINAL_BZ);
    ck_assert(coded.chained == LENGTH && coded.attached == LENGTH);
    free_frame(&frame);
    free(sketches);
}
END_TEST

/* One, many, and many with an outlier. */
START_TEST(equal_clusters)
{
    Frame frame = blank_frame(NULL, _i ? 1100 : 1);
    frame.counts[9] = (uint32_t)frame.cluster_count;
    memset(frame.clusters, 7, frame.cluster_count * sizeof *frame.clusters);
    if (_i == 2) memset(&frame.clusters[300], 0xFF, sizeof *frame.clusters);
    check_both_formats(&frame, NOMINAL_BZ);
    free_frame(&frame);
}
END_TEST

void add_both_format_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "both formats", "");
    add_shared_test(tests, slow_tracks_of_152_clusters, 0, 3);
    add_shared_test(tests, rows_of_distinct_clusters_around_1024, 0, 1);
    add_shared_test(tests, equal_clusters, 0, 3);
    tcase_add_test(add_case(suite, "long rows", "large"),
                   a_track_crosses_a_row_of_more_than_65535_clusters);
}
