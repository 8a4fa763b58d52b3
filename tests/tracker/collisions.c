/* Simulated collisions. bench/rate.py has the full rating; here a cluster has only one particle. */
#include "tracker/tracking.h"

enum { MIN_HITS = 20, FINDABLE_CLUSTERS = 100 };

/* That of 80 % of the good hits, or NO_PARTICLE. */
static uint64_t particle_of(const Result *result, uint64_t track, const Frame *frame)
{
    const tpcgpu_track *record = &result->tracks[track];
    for (uint32_t i = 0; i < record->n_hits; i++) {
        const uint64_t particle =
            frame->marks.at[result->hits[record->first_hit + i].cluster].particle;
        if (hits_from(result, track, frame, particle) >= 0.8 * good_hits(result, track))
            return particle;
    }
    return NO_PARTICLE;
}

static int compare_particles(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* `found` is sorted. */
static double efficiency(const Frame *frame, const uint64_t *found, size_t found_count)
{
    const size_t count = frame->marks.size;
    uint64_t *particles = allocate_zeroed(count, sizeof *particles);
    for (size_t i = 0; i < count; i++) particles[i] = frame->marks.at[i].particle;
    qsort(particles, count, sizeof *particles, compare_particles);
    double findable = 0, matched = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && particles[end] == particles[first]) end++;
        if (end - first < FINDABLE_CLUSTERS || particles[first] == NO_PARTICLE) continue;
        findable++;
        matched +=
            !!bsearch(&particles[first], found, found_count, sizeof *found, compare_particles);
    }
    free(particles);
    ck_assert_double_ge(findable, 10);
    return matched / findable;
}

static void assert_quality(const Frame *frame, double least_efficiency, double most_fakes)
{
    Result result = check_frame(frame, ALICE_KILOGAUSS);
    uint64_t *found = allocate_zeroed(result.track_count, sizeof *found);
    size_t tracks = 0, fakes = 0;
    for (uint64_t track = 0; track < result.track_count; track++) {
        if (good_hits(&result, track) < MIN_HITS) continue;
        found[tracks] = particle_of(&result, track, frame);
        fakes += found[tracks++] == NO_PARTICLE;
    }
    qsort(found, tracks, sizeof *found, compare_particles);
    ck_assert_double_ge(efficiency(frame, found, tracks), least_efficiency);
    ck_assert_double_le((double)fakes / (double)tracks, most_fakes);
    free(found);
    free_result(&result);
}

START_TEST(light_collisions_are_found) { assert_quality(small_frame(), 0.8, 0.05); }
END_TEST

START_TEST(heavy_collisions_are_found)
{
    TpcSimulation simulation = tpc_preset("pbpb");
    simulation.sectors = 1 << 4 | 1 << 5;
    simulation.time_bins = 300;
    Frame frame = simulated_frame(simulation);
    assert_quality(&frame, 0.8, 0.1);
    free_frame(&frame);
}
END_TEST

START_TEST(the_order_within_rows_does_not_matter)
{
    const Frame *original = small_frame();
    const size_t count = original->marks.size;
    Frame shuffled = {0};
    for (size_t i = 0; i < count; i++) {
        PUSH(shuffled.marks, original->marks.at[i]);
        shuffled.marks.at[i].particle = i;
    }
    shuffle_rows(&shuffled, &(Random){7});
    Result a = check_frame(original, ALICE_KILOGAUSS), b = check_frame(&shuffled, ALICE_KILOGAUSS);
    ck_assert(a.track_count == b.track_count && a.hit_count == b.hit_count);
    ck_assert(!memcmp(a.tracks, b.tracks, a.track_count * sizeof *a.tracks));
    ck_assert(!memcmp(a.extras, b.extras, a.track_count * sizeof *a.extras));
    for (uint64_t i = 0; i < b.hit_count; i++)
        b.hits[i].cluster = (uint32_t)shuffled.marks.at[b.hits[i].cluster].particle;
    ck_assert(!memcmp(a.hits, b.hits, a.hit_count * sizeof *a.hits));
    size_t same = 0;
    while (same < count && b.attachment[same] == a.attachment[shuffled.marks.at[same].particle])
        same++;
    ck_assert_uint_eq(same, count);
    free_result(&a);
    free_result(&b);
    free_frame(&shuffled);
}
END_TEST

void add_collision_tests(Suite *suite)
{
    TCase *collisions = add_case(suite, "collisions", "");
    add_shared_test(collisions, light_collisions_are_found, 0, 1);
    add_shared_test(collisions, the_order_within_rows_does_not_matter, 0, 1);
    tcase_add_test(add_case(suite, "heavy collisions", "large"), heavy_collisions_are_found);
}
