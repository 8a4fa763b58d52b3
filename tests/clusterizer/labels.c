/* Which labels a cluster gets: against O2's hashes, the oracle, and cases worked out by hand. */
#include "clusterizer/labelled.h"

enum { FEW_ROUNDS = 8, MANY_ROUNDS = 50, FIRST_SEED = 1000 };

/* See tests/data/README.md. */
static const struct {
    const char *offsets_sha256, *labels_sha256;
    const char *preset; /* whole if the next two are 0; NULL for the constructed digits */
    uint64_t sectors;
    int time_bins;
} CASES[] = {
    {"fce42201fa8b8307494046cb1f75f8b0", "783d4d099a90521eae37ea910fcbf784", .preset = NULL},
    {"72025a118ba953d3be90890bd41654ea", "613ae0eec5f89d100c1032bca2049a1d", .preset = "pbpb",
     .sectors = 1 | 1 << 19, .time_bins = 250},
    {"0a139f018c2d8a4694f09852bccdef67", "a72f9d76e7e45fee11f2e80b1151ae46", .preset = "small"},
    {"5a708c80955b9e705cb4a0a22909f208", "7e794e1b66dcae5d6ab236124a2c5126", .preset = "pp"},
};
enum { SMALL_CASES = 1 };

static void load_case(int index, Digits *digits, Lists *lists)
{
    if (!CASES[index].preset) {
        digits->at =
            load_records(data_path("clusterizer/edges_digits.npy"), &NPY_DIGIT, &digits->count);
        lists->labels =
            load_records(data_path("clusterizer/edges_labels.npy"), &NPY_U64, &lists->label_count);
        lists->offsets =
            load_records(data_path("clusterizer/edges_label_offsets.npy"), &NPY_U64, NULL);
        lists->list_count = digits->count;
        return;
    }
    TpcSimulation simulation = tpc_preset(CASES[index].preset);
    if (CASES[index].sectors) simulation.sectors = CASES[index].sectors;
    if (CASES[index].time_bins) simulation.time_bins = CASES[index].time_bins;
    simulation.labels = true;
    TpcFrame frame = {0};
    ASSERT_DONE(simulate_tpc(&simulation, &frame));
    *digits = (Digits){.at = frame.digits.records, .count = frame.digits.length};
    *lists = (Lists){.labels = frame.labels.records,
                     .offsets = allocate_zeroed(digits->count + 1, sizeof(uint64_t)),
                     .label_count = frame.labels.length,
                     .list_count = digits->count};
    for (uint64_t i = 0; i <= digits->count; i++)
        lists->offsets[i] = ((const uint32_t *)frame.label_offsets.records)[i];
    free(frame.label_offsets.records);
    free(frame.particles.records);
}

static Lists in_canonical_order(const tpcgpu_clusters *output)
{
    uint64_t count, rows;
    tpcgpu_cluster *clusters = buffer_records(output->clusters, &count);
    uint32_t *counts = buffer_records(output->counts, &rows);
    struct {
        tpcgpu_cluster cluster;
        uint32_t index;
    } *order = allocate_zeroed(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        order[i].cluster = clusters[i];
        order[i].index = i;
    }
    for (uint64_t row = 0, first = 0; row < rows; first += counts[row++])
        qsort(order + first, counts[row], sizeof *order, compare_canonically);
    Lists found = labels_of(output), sorted = new_lists();
    for (uint64_t i = 0; i < count; i++) add_list(&sorted, &found, order[i].index);
    free_lists(&found);
    free(order);
    free(counts);
    free(clusters);
    return sorted;
}

START_TEST(labels_equal_o2s)
{
    Digits digits = {0};
    Lists labels = {0};
    load_case(_i, &digits, &labels);
    Finder finder = open_labelling_finder(NULL);
    finder.input_memory = _i % 2 ? TPCGPU_MEMORY_PINNED : TPCGPU_MEMORY_DEVICE;
    ASSERT_OK(run_labelled(&finder, digits, &labels));

    Lists found = in_canonical_order(&finder.output);
    uint32_t *offsets = allocate_zeroed(found.list_count + 1, sizeof *offsets);
    for (uint64_t i = 0; i <= found.list_count; i++) offsets[i] = (uint32_t)found.offsets[i];
    assert_sha256(offsets, (found.list_count + 1) * sizeof *offsets, CASES[_i].offsets_sha256);
    assert_sha256(found.labels, found.label_count * sizeof *found.labels, CASES[_i].labels_sha256);
    free(offsets);
    free_lists(&found);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

START_TEST(random_labels_match_the_oracle)
{
    static const struct {
        uint32_t longest, particles;
    } KINDS[] = {{1, 3}, {2, 1000}, {4, 12}, {9, 200}, {1, 1 << 30}};
    Random random = {(uint64_t)_i};
    RandomFrame frame = random_frame(FIRST_SEED + (uint64_t)_i);
    const size_t kind = (size_t)_i % COUNT(KINDS);
    Lists labels =
        random_lists(&random, frame.digits.count, KINDS[kind].longest, KINDS[kind].particles);
    ask_for_labels(&frame.finder);
    assert_labels_match_oracle(&frame.finder, frame.digits, &labels, frame.gain);
    free(frame.gain);
    free_labelled(&frame.finder, &frame.digits, &labels);
}
END_TEST

static void add_labelled_digit(Digits *digits, Lists *labels, uint32_t pad, uint32_t time,
                               float charge, uint64_t label)
{
    add_digit(digits, 0, 0, pad, time, charge);
    add_label(labels, label);
    end_list(labels);
}

static void assert_list(const Finder *finder, uint64_t cluster, const uint64_t *expected,
                        uint64_t count)
{
    Lists found = labels_of(&finder->output);
    ck_assert_uint_lt(cluster, found.list_count);
    ck_assert_uint_eq(found.offsets[cluster + 1] - found.offsets[cluster], count);
    for (uint64_t i = 0; i < count; i++)
        ck_assert_uint_eq(found.labels[found.offsets[cluster] + i], expected[i]);
    free_lists(&found);
}
#define ASSERT_LIST(finder, cluster, ...)                         \
    assert_list(finder, cluster, (const uint64_t[]){__VA_ARGS__}, \
                COUNT(((const uint64_t[]){__VA_ARGS__})))

/* Blobs, and between them digits that make no peak, and peaks that the cuts reject. */
START_TEST(labels_do_not_slip_against_their_digits)
{
    enum { BLOBS = 300, STRAY = 1 << 20 };
    Digits digits = {0};
    Lists labels = new_lists();
    for (uint32_t blob = 0; blob < BLOBS; blob++) {
        const uint32_t time = 7 * blob;
        add_labelled_digit(&digits, &labels, 5, time, 2, STRAY);
        add_labelled_digit(&digits, &labels, 12, time, 4, STRAY);
        add_labelled_digit(&digits, &labels, 20, time, 20, blob);
        add_labelled_digit(&digits, &labels, 21, time, 50, blob);
        add_labelled_digit(&digits, &labels, 22, time, 0.01f, STRAY);
        add_labelled_digit(&digits, &labels, 21, time + 1, 20, blob);
        add_labelled_digit(&digits, &labels, 40, time + 1, 4, STRAY);
    }
    Random random = {1};
    if (_i) shuffle_labelled(&digits, &labels, &random);
    Finder finder = open_labelling_finder(NULL);
    ASSERT_OK(run_labelled(&finder, digits, &labels));
    uint64_t counting[BLOBS + 1];
    for (uint64_t i = 0; i <= BLOBS; i++) counting[i] = i;
    assert_holds(finder.output.labels, counting, BLOBS);
    assert_holds(finder.output.label_offsets, counting, BLOBS + 1);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* Each label is its cell's pad, followed by the last figure of its time. */
START_TEST(cells_that_give_no_charge_give_labels)
{
    static const float CHARGES[5][4] = {
        {0, 6, 4, 0}, {8, 40, 21, 3}, {5, 17, 15.25f, 4}, {0, 12, 30, 9}, {0, 0, 7, 0}};
    Digits digits = {0};
    Lists labels = new_lists();
    for (uint32_t t = 0; t < 4; t++)
        for (uint32_t p = 0; p < 5; p++)
            if (CHARGES[p][t] > 0)
                add_labelled_digit(&digits, &labels, 10 + p, 100 + t, CHARGES[p][t],
                                   100 + 10 * p + t);
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    /* 123, 131, 132 and 133 are the other peak's. */
    ASSERT_LIST(&finder, 0, 111, 101, 102, 110, 112, 120, 121, 122, 113, 131, 132, 133, 123);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* The cell between two peaks has 1 or 2 sixteenths to share. */
START_TEST(a_share_of_nothing_gives_no_labels)
{
    Digits digits = {0};
    Lists labels = new_lists();
    add_labelled_digit(&digits, &labels, 10, 5, 50, 1);
    add_labelled_digit(&digits, &labels, 11, 5, (float)(1 + _i) / 16, 2);
    add_labelled_digit(&digits, &labels, 12, 5, 50, 3);
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    if (_i) ASSERT_LIST(&finder, 1, 3, 2, 1);
    else ASSERT_LIST(&finder, 1, 3);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

START_TEST(the_first_of_a_particle_keeps_its_upper_bits)
{
    const uint64_t fake = UINT64_C(1) << 63, mark = UINT64_C(1) << 58, source = UINT64_C(1) << 57;
    Digits digits = {0};
    Lists labels = new_lists();
    add_label(&labels, 7);
    add_label(&labels, UINT64_MAX - fake);
    add_label(&labels, 0);
    add_labelled_digit(&digits, &labels, 10, 5, 20, 7 | source);
    add_label(&labels, 7 | fake);
    add_label(&labels, UINT64_MAX);
    add_labelled_digit(&digits, &labels, 11, 5, 50, 7 | mark);
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    ASSERT_LIST(&finder, 0, 7 | fake, UINT64_MAX, 0, 7 | source);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* Lists of one length lie in one digit, in one digit and again in another, and in nine that two
 * clusters share. */
static void add_long_lists(Digits *digits, Lists *labels, Random *random, uint32_t row,
                           uint32_t length)
{
    for (uint32_t copy = 0; copy < 3; copy++) {
        add_digit(digits, 1, row, copy ? 9 + copy : 3, 0, (float)(50 - copy));
        for (uint64_t i = 0; i < length; i++)
            add_label(labels, i << 31 | random_bits(random) << 58);
        end_list(labels);
    }
    for (uint32_t cell = 0; cell < 9; cell++) {
        add_digit(digits, 1, row, 20 + cell % 3, cell / 3, cell == 3 || cell == 5 ? 90 : 10);
        for (uint32_t i = cell; i < length; i += 9)
            add_label(labels, random_below(random, length) | random_bits(random) << 58);
        end_list(labels);
    }
}

/* Around each power of two, where a back end may change its method; then far beyond. */
START_TEST(lists_have_no_limit)
{
    Digits digits = {0};
    Lists labels = new_lists();
    Random random = {2};
    uint32_t row = 0;
    for (uint32_t length = 4; !_i && length <= 4096; length *= 2)
        for (uint32_t near = length - 1; near <= length + 1; near++)
            add_long_lists(&digits, &labels, &random, row++, near);
    if (_i) add_long_lists(&digits, &labels, &random, row, 100000);
    put_labelled_in_order(&digits, &labels);
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* Isolated digits make more clusters than is usual, and a full patch a slab of many digits. */
START_TEST(crowded_rows_keep_their_labels)
{
    const uint16_t pads = 400;
    const tpcgpu_geometry geometry = {
        .struct_size = sizeof geometry, .sectors = 2, .rows = 1, .pads_per_row = &pads};
    Random random = {3};
    Digits digits = {0};
    for (uint32_t cell = 0; cell < 2000; cell++)
        add_digit(&digits, 0, 0, cell % 200 * 2, cell / 200 * 2, 50);
    for (uint32_t cell = 0; cell < 90u * pads; cell++)
        add_digit(&digits, 1, 0, cell % pads, cell / pads, (float)(60 * random_uniform(&random)));
    Lists labels = random_lists(&random, digits.count, 2, 50);
    Finder finder = open_labelling_finder(&geometry);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* A GPU has no room for all these stretches of time at once, and takes a few sectors in a pass. The
 * second call starts out that way. */
START_TEST(a_frame_that_is_sparse_in_time)
{
    Random random = {4};
    Digits digits = {0};
    for (uint32_t sector = 0; sector < ALICE_SECTORS; sector++)
        for (uint32_t time = sector; time < TPCGPU_MAX_TIME_BINS; time += 6000)
            add_digit(&digits, sector, random_below(&random, ALICE_ROWS), 20, time, 50);
    Lists labels = random_lists(&random, digits.count, 2, 50);
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    finder.input_memory = TPCGPU_MEMORY_DEVICE;
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

void add_label_tests(Suite *suite)
{
    TCase *labels = add_case(suite, "labels", "");
    add_shared_test(labels, labels_equal_o2s, 0, SMALL_CASES);
    add_shared_test(labels, random_labels_match_the_oracle, 0, FEW_ROUNDS);
    add_shared_test(labels, labels_do_not_slip_against_their_digits, 0, 2);
    tcase_add_test(labels, cells_that_give_no_charge_give_labels);
    add_shared_test(labels, a_share_of_nothing_gives_no_labels, 0, 2);
    tcase_add_test(labels, the_first_of_a_particle_keeps_its_upper_bits);
    add_shared_test(labels, lists_have_no_limit, 0, 2);
    tcase_add_test(labels, crowded_rows_keep_their_labels);

    TCase *large = add_case(suite, "large labels", "large");
    add_shared_test(large, labels_equal_o2s, SMALL_CASES, COUNT(CASES));
    add_shared_test(large, random_labels_match_the_oracle, FEW_ROUNDS, MANY_ROUNDS);
    tcase_add_test(add_case(suite, "sparse in time", "large"), a_frame_that_is_sparse_in_time);
}
