/* Labels where a GPU changes its method: at the seams of its tiles and pieces, and where lists
 * outgrow its registers and tables. */
#include <inttypes.h>
#include <stdio.h>

#include "clusterizer/labelled.h"

static tpcgpu_geometry even_geometry(uint32_t sectors, uint32_t rows, uint16_t pads)
{
    static uint16_t pads_per_row[TPCGPU_MAX_ROWS];
    for (uint32_t row = 0; row < rows; row++) pads_per_row[row] = pads;
    return (tpcgpu_geometry){.struct_size = sizeof(tpcgpu_geometry),
                             .sectors = sectors,
                             .rows = rows,
                             .pads_per_row = pads_per_row};
}

/* All 25 cells, which fall away from the one in the middle. */
static void add_blob(Digits *digits, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time)
{
    for (uint32_t cell = 0; cell < 25; cell++) {
        const int dp = (int)cell % 5 - 2, dt = (int)cell / 5 - 2;
        add_digit(digits, sector, row, pad + cell % 5 - 2, time + cell / 5 - 2,
                  (float)(90 - 10 * (dp * dp + dt * dt)));
    }
}

/* A peak in every time bin, in the narrowest rows and the widest, early and late in a frame. */
START_TEST(labels_cross_the_seams_of_tiles)
{
    enum { BLOBS = 260 };
    const uint32_t rows = _i % 2 ? 3 : TPCGPU_MAX_ROWS, pads = _i % 2 ? 1024 : 5;
    const uint32_t first_time = _i / 2 ? TPCGPU_MAX_TIME_BINS - BLOBS - 16 : 2;
    const tpcgpu_geometry geometry = even_geometry(2, rows, (uint16_t)pads);
    Digits digits = {0};
    for (uint32_t blob = 0; blob < BLOBS; blob++)
        add_blob(&digits, 1, blob % rows, pads - 3 - blob * 7 % (pads - 4), first_time + blob);
    put_in_order(&digits);
    Random random = {1};
    Lists labels = random_lists(&random, digits.count, 2, 9);
    Finder finder = open_labelling_finder(&geometry);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    ck_assert_uint_eq(buffer_info(finder.output.clusters).length, BLOBS);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* A digit that is no cluster's has ever more labels, between a cluster with some and one
 * with none. */
START_TEST(a_neighbours_many_labels_do_no_harm)
{
    Digits digits = {0};
    Lists labels = new_lists();
    for (uint32_t length = 0; length <= 17; length++) {
        add_digit(&digits, 0, 0, 5, 8 * length, 50);
        end_list(&labels);
        add_digit(&digits, 0, 0, 12, 8 * length, 1);
        for (uint32_t i = 0; i < length; i++) add_label(&labels, 100 + i);
        end_list(&labels);
        add_digit(&digits, 0, 0, 20, 8 * length, 50);
        add_label(&labels, length);
        end_list(&labels);
    }
    Finder finder = open_labelling_finder(NULL);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    ck_assert_uint_eq(buffer_info(finder.output.labels).length, 18);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

/* Room that one frame needed must neither be missing in the next, nor disturb it. */
START_TEST(long_and_short_lists_alternate)
{
    static const struct {
        uint32_t longest, particles;
    } FRAMES[] = {{1, 4}, {7, 8}, {7, 9}, {200, 1 << 20}, {2, 1 << 20}, {42, 30}, {400, 3}, {1, 4}};
    const tpcgpu_geometry geometry = even_geometry(1, 2, 64);
    Finder finder = open_labelling_finder(&geometry);
    Digits digits = {0};
    for (uint32_t blob = 0; blob < 16; blob++) add_blob(&digits, 0, blob % 2, 2 + 3 * blob, 4);
    put_in_order(&digits);
    Random random = {2};
    for (size_t i = 0; i < COUNT(FRAMES); i++) {
        Lists labels = random_lists(&random, digits.count, FRAMES[i].longest, FRAMES[i].particles);
        assert_labels_match_oracle(&finder, digits, &labels, NULL);
        free_lists(&labels);
    }
    close_finder(&finder);
    free(digits.at);
}
END_TEST

/* Digits in host memory go up in pieces of whole sectors, and their labels with them. The CPU's
 * pieces are smaller, and all memory is the same to it. */
START_TEST(labels_cross_the_seams_of_pieces)
{
    enum { SECTORS = 3, ROWS = 100, PADS = 100 };
    const bool is_cpu = !strcmp(test_backend, "cpu");
    const uint32_t sector_digits = is_cpu ? 1100000 : 4400000;
    const tpcgpu_geometry geometry = even_geometry(SECTORS, ROWS, PADS);
    Random random = {3};
    Digits digits = {0};
    for (uint32_t sector = 0; sector < SECTORS; sector++)
        for (uint32_t i = 0; i < sector_digits; i++) {
            const uint32_t cell = 4 * i + random_below(&random, 4);
            add_digit(&digits, sector, cell / PADS % ROWS, cell % PADS, cell / (ROWS * PADS),
                      (float)random_below(&random, 60));
        }
    Lists labels = random_lists(&random, digits.count, 2, 12);
    Finder finder = open_labelling_finder(&geometry),
           reference = open_finder(reference_context, &geometry, NULL);
    ask_for_labels(&reference);
    ASSERT_OK(run_labelled(&reference, digits, &labels));
    ck_assert_uint_gt(buffer_info(reference.output.labels).length, sector_digits / 10);

    finder.input_memory = TPCGPU_MEMORY_DEVICE;
    const tpcgpu_digits on_device = labelled_input(&finder, digits, &labels);
    finder.input_memory = TPCGPU_MEMORY_PINNED;
    const tpcgpu_digits pinned = labelled_input(&finder, digits, &labels);
    for (int mix = 0; mix < (is_cpu ? 1 : 4); mix++) {
        tpcgpu_digits input = pinned;
        if (mix & 1) input.labels = on_device.labels;
        if (mix & 2) input.label_offsets = on_device.label_offsets;
        ASSERT_OK(tpcgpu_clusterizer_run(finder.handle, &input, &finder.output));
        assert_same_bytes(finder.output.label_offsets, reference.output.label_offsets);
        assert_same_bytes(finder.output.labels, reference.output.labels);
    }

    uint64_t *offsets = buffer_info(pinned.label_offsets).data;
    for (uint64_t fault = 0; fault < 6; fault++) {
        const uint64_t index = sector_digits - 1 + fault / 2, is_high = fault % 2;
        char text[40];
        snprintf(text, sizeof text, "label offset %" PRIu64 " is", index + is_high);
        offsets[index] = is_high ? UINT64_MAX : 0;
        ASSERT_FAILS(tpcgpu_clusterizer_run(finder.handle, &pinned, &finder.output),
                     TPCGPU_ERROR_DATA, text);
        offsets[index] = labels.offsets[index];
    }
    destroy_input(&pinned);
    destroy_input(&on_device);
    close_finder(&reference);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

void add_label_list_tests(Suite *suite)
{
    TCase *lists = add_case(suite, "label lists", "");
    add_shared_test(lists, labels_cross_the_seams_of_tiles, 0, 4);
    tcase_add_test(lists, a_neighbours_many_labels_do_no_harm);
    tcase_add_test(lists, long_and_short_lists_alternate);
    tcase_add_test(add_case(suite, "large label lists", "large"), labels_cross_the_seams_of_pieces);
}
