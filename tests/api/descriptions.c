/* Detectors, settings, and structs of other sizes than ours. */
#include <math.h>

#include "api/cases.h"

START_TEST(alice_is_built_in)
{
    tpcgpu_detector *alice, *copy;
    ASSERT_OK(tpcgpu_detector_create(NULL, &alice));
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry};
    ASSERT_OK(tpcgpu_detector_describe(alice, &geometry));
    uint32_t pads = 0;
    for (uint32_t row = 0; row < geometry.rows; row++) pads += geometry.pads_per_row[row];
    ck_assert_uint_eq(geometry.sectors * pads, 524160);
    ck_assert_float_eq(geometry.row_x_cm[151], 245.65f);
    ck_assert_uint_eq(geometry.layers, 7);

    tpcgpu_o2_compressor *compressor;
    ASSERT_OK(tpcgpu_detector_create(&geometry, &copy));
    ASSERT_OK(tpcgpu_o2_compressor_create(test_context, copy, &compressor));
    ASSERT_OK(tpcgpu_o2_compressor_destroy(compressor));
    ASSERT_OK(tpcgpu_detector_destroy(copy));
    geometry.sectors = 18;
    ASSERT_OK(tpcgpu_detector_create(&geometry, &copy));
    ASSERT_FAILS(tpcgpu_o2_compressor_create(test_context, copy, &compressor),
                 TPCGPU_ERROR_ARGUMENT, "ALICE");
    ASSERT_OK(tpcgpu_detector_destroy(copy));
    ASSERT_OK(tpcgpu_detector_destroy(alice));
}
END_TEST

static const uint16_t PADS[] = {10, 12}, TOO_MANY_PADS[] = {10, 1025};
static const float LENGTHS[] = {2, 1}, NOT_NUMBERS[] = {NAN, NAN};
static const struct {
    tpcgpu_geometry geometry;
    const char *message;
} BAD_GEOMETRIES[] = {
    {{.rows = 2, .pads_per_row = PADS}, "0 sectors"},
    {{.sectors = 1, .rows = 257, .pads_per_row = PADS}, "257 rows"},
    {{.sectors = 1, .rows = 2}, "pads_per_row is NULL"},
    {{.sectors = 1, .rows = 2, .pads_per_row = TOO_MANY_PADS}, "pads_per_row[1] is 1025"},
    {{.sectors = 1, .rows = 2, .pads_per_row = PADS, .row_x_cm = LENGTHS}, "no pad_width_cm"},
    {{.sectors = 1, .rows = 2, .pads_per_row = PADS, .row_x_cm = NOT_NUMBERS},
     "row_x_cm[0] is nan"},
    {{0, 1, 2, PADS, LENGTHS, LENGTHS, LENGTHS, 100, 1, NULL, 0, 0}, "does not ascend at row 1"},
    {{.layers = 17, .layer_thickness_x0 = LENGTHS}, "17 layers"},
    {{.layers = 2, .layer_thickness_x0 = NOT_NUMBERS}, "layer_thickness_x0[0] is nan"},
};

START_TEST(a_bad_geometry_is_named)
{
    tpcgpu_geometry geometry = BAD_GEOMETRIES[_i].geometry;
    geometry.struct_size = sizeof geometry;
    tpcgpu_detector *detector;
    ASSERT_FAILS(tpcgpu_detector_create(&geometry, &detector), TPCGPU_ERROR_ARGUMENT,
                 BAD_GEOMETRIES[_i].message);
    ck_assert_ptr_null(detector);
}
END_TEST

START_TEST(a_bad_gain_map_is_named)
{
    const tpcgpu_geometry geometry = {
        .struct_size = sizeof geometry, .sectors = 2, .rows = 2, .pads_per_row = PADS};
    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(&geometry, &detector));
    const float gain[44] = {[25] = INFINITY};
    ASSERT_FAILS(tpcgpu_detector_set_gain(detector, gain, 22), TPCGPU_ERROR_DATA, "has 22 factors");
    ASSERT_FAILS(tpcgpu_detector_set_gain(detector, gain, 44), TPCGPU_ERROR_DATA,
                 "sector 1, pad index 3 is inf");
    ASSERT_OK(tpcgpu_detector_destroy(detector));
}
END_TEST

START_TEST(settings_follow_their_table)
{
    tpcgpu_clusterizer *finder;
    ASSERT_OK(tpcgpu_clusterizer_create(test_context, NULL, &finder));
    for (uint32_t i = 0; i < tpcgpu_setting_count(); i++) {
        tpcgpu_setting_info info = {.struct_size = sizeof info};
        ASSERT_OK(tpcgpu_setting_describe(i, &info));
        double value;
        if (!(info.processors & TPCGPU_FOR_CLUSTERIZER)) {
            ASSERT_FAILS(tpcgpu_clusterizer_get(finder, info.name, &value), TPCGPU_ERROR_SETTING,
                         "another processor");
            continue;
        }
        ASSERT_OK(tpcgpu_clusterizer_get(finder, info.name, &value));
        ck_assert_double_eq(value, info.default_value);
        ASSERT_OK(tpcgpu_clusterizer_set(finder, info.name, info.minimum));
        ASSERT_OK(tpcgpu_clusterizer_set(finder, info.name, info.maximum));
        ASSERT_FAILS(tpcgpu_clusterizer_set(finder, info.name, info.maximum + 1),
                     TPCGPU_ERROR_SETTING, info.name);
        ASSERT_FAILS(tpcgpu_clusterizer_set(finder, info.name, info.minimum - 1),
                     TPCGPU_ERROR_SETTING, info.name);
        ASSERT_FAILS(tpcgpu_clusterizer_set(finder, info.name, NAN), TPCGPU_ERROR_SETTING,
                     info.name);
        ASSERT_OK(tpcgpu_clusterizer_get(finder, info.name, &value));
        ck_assert_double_eq(value, info.maximum);
    }
    ASSERT_FAILS(tpcgpu_clusterizer_set(finder, "peak_cut", 2.5), TPCGPU_ERROR_SETTING,
                 "whole number");
    ASSERT_FAILS(tpcgpu_clusterizer_set(finder, "peak_cat", 2), TPCGPU_ERROR_SETTING,
                 "unknown setting 'peak_cat'");
    ASSERT_OK(tpcgpu_clusterizer_destroy(finder));
}
END_TEST

START_TEST(structs_may_be_newer_but_not_too_short)
{
    struct {
        tpcgpu_geometry known;
        uint64_t future;
    } newer = {.known.struct_size = sizeof newer, .future = 1};
    tpcgpu_detector *detector;
    ASSERT_FAILS(tpcgpu_detector_create(&newer.known, &detector), TPCGPU_ERROR_ARGUMENT,
                 "does not have");
    newer.future = 0;
    ASSERT_OK(tpcgpu_detector_create(&newer.known, &detector));
    newer.future = 1;
    ASSERT_OK(tpcgpu_detector_describe(detector, &newer.known));
    ck_assert_uint_eq(newer.future, 0);
    ck_assert_uint_eq(newer.known.struct_size, sizeof newer);
    newer.known.struct_size = 8;
    ASSERT_FAILS(tpcgpu_detector_describe(detector, &newer.known), TPCGPU_ERROR_ARGUMENT,
                 "struct_size of 8");
    ASSERT_OK(tpcgpu_detector_destroy(detector));
}
END_TEST

void add_description_tests(Suite *suite)
{
    TCase *descriptions = add_case(suite, "descriptions", "");
    tcase_add_test(descriptions, alice_is_built_in);
    tcase_add_loop_test(descriptions, a_bad_geometry_is_named, 0, COUNT(BAD_GEOMETRIES));
    tcase_add_test(descriptions, a_bad_gain_map_is_named);
    tcase_add_test(descriptions, settings_follow_their_table);
    tcase_add_test(descriptions, structs_may_be_newer_but_not_too_short);
}
