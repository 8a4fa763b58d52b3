/* A detector's TPC as JSON. */
#include <float.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "detector_file.h"

/* With the fewest digits that give the same float. */
static json_t *short_real(float value)
{
    char text[32];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if ((float)strtod(text, NULL) == value) break;
    }
    return json_real(strtod(text, NULL));
}

static void add_lengths(json_t *root, const char *key, const float *values, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++) json_array_append_new(list, short_real(values[i]));
    json_object_set_new(root, key, list);
}

static json_t *tpc_as_json(const tpcgpu_detector *detector)
{
    tpcgpu_geometry g = {.struct_size = sizeof g};
    tpcgpu_detector_describe(detector, &g);
    json_t *pads = json_array();
    for (uint32_t row = 0; row < g.rows; row++)
        json_array_append_new(pads, json_integer(g.pads_per_row[row]));
    json_t *root = json_pack("{si si so}", "sectors", (int)g.sectors, "rows", (int)g.rows,
                             "pads_per_row", pads);
    if (!g.row_x_cm) return root;
    add_lengths(root, "row_x_cm", g.row_x_cm, g.rows);
    add_lengths(root, "pad_width_cm", g.pad_width_cm, g.rows);
    add_lengths(root, "pad_length_cm", g.pad_length_cm, g.rows);
    json_object_set_new(root, "drift_length_cm", short_real(g.drift_length_cm));
    json_object_set_new(root, "drift_cm_per_bin", short_real(g.drift_cm_per_bin));
    return root;
}

bool have_same_tpc(const tpcgpu_detector *a, const tpcgpu_detector *b)
{
    json_t *first = tpc_as_json(a), *second = tpc_as_json(b);
    const bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

bool detector_file_write(const File *file, const tpcgpu_detector *detector)
{
    if (!file) return false;
    json_t *root = tpc_as_json(detector);
    char *text = json_dumps(root, JSON_REAL_PRECISION(FLT_DECIMAL_DIG));
    const bool written = (text || FAILURE("out of memory")) &&
                         file_write(file, 0, text, strlen(text)) &&
                         file_write(file, strlen(text), "\n", 1);
    free(text);
    json_decref(root);
    return written;
}

bool detector_file_is_needed(const char *path, const tpcgpu_detector *detector)
{
    tpcgpu_detector *known = NULL;
    if (access(path, F_OK)) tpcgpu_detector_create(NULL, &known);
    else detector_file_load(path, &known);
    const bool is_known = known && have_same_tpc(known, detector);
    tpcgpu_detector_destroy(known);
    return !is_known;
}
