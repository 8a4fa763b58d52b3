/* Labels go from the digits' files to the clusters'. */
#include <inttypes.h>

#include "shell.h"

/* Returns the offsets, to be freed. Some lists are empty. */
static uint64_t *write_labelled(const char *folder, const tpcgpu_digit *digits, uint64_t length)
{
    uint64_t *offsets = allocate_zeroed(length + 1, sizeof *offsets);
    uint64_t *labels = allocate_zeroed(2 * length + 1, sizeof *labels);
    for (uint64_t i = 0; i < length; i++) {
        labels[offsets[i]] = (uint64_t)digits[i].sector << 32 | digits[i].time;
        labels[offsets[i] + 1] = UINT64_C(1) << 63 | (100 + digits[i].pad);
        offsets[i + 1] = offsets[i] + (digits[i].pad + digits[i].time) % 3;
    }
    write_array(folder, "digits.npy", &NPY_DIGIT, 0, digits, length);
    write_array(folder, "digit_labels.npy", &NPY_U64, 0, labels, offsets[length]);
    write_array(folder, "digit_label_offsets.npy", &NPY_U64, 0, offsets, length + 1);
    free(labels);
    return offsets;
}

START_TEST(pieces_and_order_do_not_change_the_labels)
{
    uint64_t length;
    tpcgpu_digit *digits = frame_digits(&length);
    free(write_labelled("frame", digits, length));
    const tpcgpu_digit stray = digits[length / 2]; /* found only after a piece has been written */
    digits[length / 2] = digits[length - 1];
    digits[length - 1] = stray;
    free(write_labelled("mixed", digits, length));
    free(digits);

    char *hash = printed_hash(SUCCEEDS("tpcgpu bench clusterize frame --runs 1 --json"));
    const double labels = printed_number("cluster_labels"), clusters = printed_number("clusters");
    ck_assert(labels > clusters);
    SUCCEEDS("tpcgpu clusterize frame a --piece-mb 0 --json");
    assert_printed(hash);
    SUCCEEDS("tpcgpu clusterize mixed b --piece-mb 0 && tpcgpu clusterize frame c --backend cpu && "
             "diff -r a b && diff -r a c && grep -q \"'<u4'\" a/cluster_label_offsets.npy");
    uint32_t *offsets = load_records("a/cluster_label_offsets.npy", &NPY_U32, &length);
    ck_assert(length == clusters + 1 && offsets[0] == 0 && offsets[length - 1] == labels);
    free(offsets);
    free(hash);
}
END_TEST

START_TEST(bad_offsets_are_named_by_their_index_in_the_file)
{
    uint64_t length;
    tpcgpu_digit *digits = frame_digits(&length);
    uint64_t *offsets = write_labelled("frame", digits, length);
    const uint64_t labels = offsets[length];
    const uint64_t faults[][2] = {
        {0, 1}, {length - 5, 3}, {length - 5, labels + 1}, {length, labels - 1}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        const uint64_t index = faults[i][0], right = offsets[index];
        offsets[index] = faults[i][1];
        write_array("frame", "digit_label_offsets.npy", &NPY_U64, 0, offsets, length + 1);
        char *text = must_format("offset %" PRIu64 " is %" PRIu64, index, offsets[index]);
        FAILS(text, "tpcgpu clusterize frame out --piece-mb 0");
        free(text);
        offsets[index] = right;
    }
    write_array("frame", "digit_label_offsets.npy", &NPY_U64, 0, offsets, length);
    FAILS("need one more", "tpcgpu clusterize frame out");
    FAILS("has digit_labels.npy, but no digit_label_offsets.npy",
          "rm frame/digit_label_offsets.npy && tpcgpu clusterize frame out");
    SUCCEEDS("test ! -e out");
    free(offsets);
    free(digits);
}
END_TEST

START_TEST(labels_can_be_left_out)
{
    free(write_labelled("none", NULL, 0));
    ck_assert(
        !strstr(SUCCEEDS("tpcgpu clusterize none out && tpcgpu clusterize none out"), "warn"));
    ck_assert(!strstr(SUCCEEDS("tpcgpu clusterize none out --no-labels --json"), "\"digit_labels"));
    assert_printed("cluster_labels.npy, cluster_label_offsets.npy: kept from before");
    ck_assert(!strstr(SUCCEEDS("tpcgpu bench clusterize none --no-labels --runs 1"), "labels"));
}
END_TEST

void add_label_tests(Suite *suite)
{
    TCase *labels = add_shell_case(suite, "labels");
    tcase_add_test(labels, pieces_and_order_do_not_change_the_labels);
    tcase_add_test(labels, bad_offsets_are_named_by_their_index_in_the_file);
    tcase_add_test(labels, labels_can_be_left_out);
}
