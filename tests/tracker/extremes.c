/* Any clusters give sane tracks, or none. */
#include "tracker/tracking.h"

/* Frees the frame, and gives the number of hits. */
static uint64_t check_and_free(Frame *frame, double bz_kilogauss)
{
    sort_frame(frame);
    Result result = check_frame(frame, bz_kilogauss);
    free_result(&result);
    free_frame(frame);
    return result.hit_count;
}

START_TEST(no_clusters_or_noise_give_no_tracks)
{
    static const uint32_t CLUSTERS[] = {0, 1, 3000};
    Frame frame = {0};
    add_noise(&frame, &(Random){1}, CLUSTERS[_i], 2, 1000);
    ck_assert_uint_eq(check_and_free(&frame, ALICE_KILOGAUSS), 0);
}
END_TEST

/* So dense that chains form by chance. */
START_TEST(crowded_noise_gives_sane_tracks)
{
    static const double FIELDS[] = {ALICE_KILOGAUSS, 0, 1000, 1e-30};
    Frame frame = {0};
    add_noise(&frame, &(Random){2}, 3000, 1, 4);
    check_and_free(&frame, FIELDS[_i]);
}
END_TEST

START_TEST(any_bytes_are_clusters)
{
    Frame frame = {0};
    Random random = {3};
    add_noise(&frame, &random, 3000, 36, 1);
    for (size_t i = 0; i < frame.marks.size; i++) {
        const uint64_t bits[] = {random_bits(&random), random_bits(&random)};
        memcpy(&frame.marks.at[i].cluster, bits, sizeof(tpcgpu_cluster));
    }
    ck_assert_uint_eq(check_and_free(&frame, ALICE_KILOGAUSS), 0);
}
END_TEST

/* The line runs along the last pad and time bin that a cluster can have, or along the first. */
START_TEST(extreme_clusters_may_line_up)
{
    Frame frame = {0};
    for (uint32_t row = 0; row < frame_geometry(&frame).rows; row++) {
        Mark mark = {.row = row};
        memset(&mark.cluster, _i ? 0xFF : 0, sizeof mark.cluster);
        PUSH(frame.marks, mark);
    }
    check_and_free(&frame, ALICE_KILOGAUSS);
}
END_TEST

START_TEST(very_many_clusters_may_be_equal)
{
    static const uint32_t ROWS[] = {1, 152};
    Frame frame = {0};
    for (uint32_t i = 0; i < 200000; i++)
        PUSH(frame.marks, ((Mark){.cluster = {6400, 2000, 20, 16, 30, 120}, .row = i % ROWS[_i]}));
    check_and_free(&frame, ALICE_KILOGAUSS);
}
END_TEST

void add_extreme_tests(Suite *suite)
{
    TCase *extremes = add_case(suite, "extremes", "");
    add_shared_test(extremes, no_clusters_or_noise_give_no_tracks, 0, 3);
    add_shared_test(extremes, crowded_noise_gives_sane_tracks, 0, 4);
    add_shared_test(extremes, any_bytes_are_clusters, 0, 1);
    add_shared_test(extremes, extreme_clusters_may_line_up, 0, 2);
    tcase_add_loop_test(add_case(suite, "equal clusters", "large"), very_many_clusters_may_be_equal,
                        0, 2);
}
