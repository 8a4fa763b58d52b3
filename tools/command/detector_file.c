#include "detector_file.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tpcgpu/records.h>

#include "base/text.h"
#include "report.h"

enum { MAX_FILE_BYTES = 1 << 20 };

/* The last three are for people. */
static const char *const KEYS[] = {
    "sectors",      "rows",          "pads_per_row",       "row_x_cm",
    "pad_width_cm", "pad_length_cm", "drift_length_cm",    "drift_cm_per_bin",
    "field_map",    "layers",        "layer_thickness_x0", "name",
    "description",  "comment"};

/* A geometry with room for its arrays. */
typedef struct Description {
    tpcgpu_geometry geometry;
    uint16_t pads_per_row[TPCGPU_MAX_ROWS];
    float row_x_cm[TPCGPU_MAX_ROWS], pad_width_cm[TPCGPU_MAX_ROWS], pad_length_cm[TPCGPU_MAX_ROWS];
    float layer_thickness_x0[TPCGPU_MAX_ITS_LAYERS];
} Description;

/* What the lists have one entry for. `count` is 0 until a key or a list tells. */
typedef struct Axis {
    const char *name;
    uint32_t *count, limit;
} Axis;

static const char *find_key(const char *spelling)
{
    for (size_t i = 0; i < COUNT(KEYS); i++)
        if (!strcasecmp(spelling, KEYS[i])) return KEYS[i];
    failure_record("unknown key '%s'; the keys are", spelling);
    for (size_t i = 0; i < COUNT(KEYS); i++)
        failure_record("%s%s %s", failure_message(), i ? "," : "", KEYS[i]);
    return NULL;
}

/* Copies the members to `root`, with their keys in lower case. */
static bool take_members(json_t *parsed, json_t *root)
{
    if (!json_is_object(parsed)) return FAILURE("it must hold a JSON object");
    const char *spelling;
    json_t *value;
    json_object_foreach (parsed, spelling, value) {
        const char *key = find_key(spelling);
        if (!key) return false;
        if (json_object_get(root, key))
            return FAILURE("'%s' is a duplicate of the key %s", spelling, key);
        json_object_set(root, key, value);
    }
    return true;
}

/* A null counts as absent. */
static const json_t *member(const json_t *root, const char *key)
{
    const json_t *value = json_object_get(root, key);
    return json_is_null(value) ? NULL : value;
}

static bool is_count(double number, uint32_t limit)
{
    return number >= 1 && number <= limit && number == floor(number);
}

static bool read_count(const json_t *root, const char *key, uint32_t limit, uint32_t *count)
{
    const json_t *value = member(root, key);
    if (!value) return true;
    if (!is_count(json_number_value(value), limit))
        return FAILURE("%s must be a whole number from 1 to %u, without quotes", key, limit);
    *count = (uint32_t)json_number_value(value);
    return true;
}

static bool read_real(const json_t *root, const char *key, float *real)
{
    const json_t *value = member(root, key);
    *real = (float)json_number_value(value);
    return !value || *real > 0 || FAILURE("%s must be a positive number, without quotes", key);
}

static bool measure_list(const json_t *root, const char *key, Axis axis)
{
    const json_t *list = member(root, key);
    if (!json_is_array(list)) return true;
    const size_t size = json_array_size(list);
    if (size < 1 || size > axis.limit)
        return FAILURE("%s has %zu entries, but there can be 1 to %u %s", key, size, axis.limit,
                       axis.name);
    if (*axis.count && size != *axis.count)
        return FAILURE("%s has %zu entries, but there are %u %s", key, size, *axis.count,
                       axis.name);
    *axis.count = (uint32_t)size;
    return true;
}

/* Takes a list, or one number for all. Points `result` at `values` if the key is there. */
static bool read_list(const json_t *root, const char *key, Axis axis, float *values,
                      const float **result)
{
    const json_t *list = member(root, key);
    if (!list) return true;
    if (!json_is_array(list) && !json_is_number(list))
        return FAILURE("%s must be a number or a list of numbers, without quotes", key);
    if (!measure_list(root, key, axis)) return false;
    if (!*axis.count)
        return FAILURE("%s is one number, so the key %s must say how many there are", key,
                       axis.name);
    for (uint32_t i = 0; i < *axis.count; i++) {
        const json_t *entry = json_is_array(list) ? json_array_get(list, i) : list;
        if (!json_is_number(entry))
            return FAILURE("%s[%u] must be a number, without quotes", key, i);
        values[i] = (float)json_number_value(entry);
    }
    *result = values;
    return true;
}

static bool read_pads(const json_t *root, Axis rows, Description *d)
{
    float values[TPCGPU_MAX_ROWS];
    const float *pads = NULL;
    if (!read_list(root, "pads_per_row", rows, values, &pads)) return false;
    if (!pads) return true;
    for (uint32_t row = 0; row < *rows.count; row++) {
        if (!is_count(pads[row], TPCGPU_MAX_PADS))
            return FAILURE("pads_per_row[%u] is %g, but must be a whole number from 1 to %d", row,
                           pads[row], TPCGPU_MAX_PADS);
        d->pads_per_row[row] = (uint16_t)pads[row];
    }
    d->geometry.pads_per_row = d->pads_per_row;
    if (!d->geometry.sectors) d->geometry.sectors = 1;
    return true;
}

static bool read_tpc(const json_t *root, Description *d)
{
    tpcgpu_geometry *g = &d->geometry;
    const Axis rows = {"rows", &g->rows, TPCGPU_MAX_ROWS};
    if (!read_count(root, "sectors", TPCGPU_MAX_SECTORS, &g->sectors) ||
        !read_count(root, rows.name, rows.limit, rows.count) ||
        !measure_list(root, "row_x_cm", rows) || !read_pads(root, rows, d) ||
        !read_list(root, "row_x_cm", rows, d->row_x_cm, &g->row_x_cm) ||
        !read_list(root, "pad_width_cm", rows, d->pad_width_cm, &g->pad_width_cm) ||
        !read_list(root, "pad_length_cm", rows, d->pad_length_cm, &g->pad_length_cm) ||
        !read_real(root, "drift_length_cm", &g->drift_length_cm) ||
        !read_real(root, "drift_cm_per_bin", &g->drift_cm_per_bin))
        return false;
    const bool has_tpc = g->sectors || g->rows || g->drift_length_cm > 0 || g->drift_cm_per_bin > 0;
    return !has_tpc || g->pads_per_row || FAILURE("it describes a TPC, but has no pads_per_row");
}

static bool read_silicon(const json_t *root, Description *d)
{
    tpcgpu_geometry *g = &d->geometry;
    const Axis layers = {"layers", &g->layers, TPCGPU_MAX_ITS_LAYERS};
    return read_count(root, layers.name, layers.limit, layers.count) &&
           read_list(root, "layer_thickness_x0", layers, d->layer_thickness_x0,
                     &g->layer_thickness_x0) &&
           (!g->layers || g->layer_thickness_x0 ||
            FAILURE("it has layers, but no layer_thickness_x0"));
}

static bool read_field_map(const json_t *root, tpcgpu_detector *detector)
{
    enum { COMPONENTS = TPCGPU_FIELD_COEFFICIENTS / TPCGPU_FIELD_TERMS };
    const json_t *map = member(root, "field_map");
    if (!map) return true;
    float coefficients[TPCGPU_FIELD_COEFFICIENTS];
    for (size_t i = 0; i < TPCGPU_FIELD_COEFFICIENTS; i++) {
        const json_t *terms = json_array_get(map, i / TPCGPU_FIELD_TERMS),
                     *term = json_array_get(terms, i % TPCGPU_FIELD_TERMS);
        if (json_array_size(map) != COMPONENTS || json_array_size(terms) != TPCGPU_FIELD_TERMS ||
            !json_is_number(term))
            return FAILURE("field_map must be %d lists of %d numbers, without quotes", COMPONENTS,
                           TPCGPU_FIELD_TERMS);
        coefficients[i] = (float)json_number_value(term);
    }
    return succeeded(tpcgpu_detector_set_field_map(detector, coefficients, COUNT(coefficients)));
}

/* What people write that JSON does not allow. The parser stopped just before `end`. */
static const char *advice_on_syntax(const char *text, const char *end)
{
    const char *last = end > text ? end - 1 : text, *before = last;
    while (before > text && isspace((unsigned char)before[-1])) before--;
    if (*last == '/' || *last == '#')
        return "JSON has no comments, but there is the key \"comment\"";
    if ((*last == '}' || *last == ']') && before > text && before[-1] == ',')
        return "JSON allows no comma after the last entry";
    return *last == '\'' ? "JSON takes double quotes" : "it must be plain JSON in UTF-8";
}

static bool create_detector(const char *text, tpcgpu_detector **detector)
{
    if (!text[strspn(text, " \t\r\n")]) return FAILURE("it is empty");
    json_error_t error;
    json_t *parsed = json_loads(
        text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &error);
    if (!parsed)
        return FAILURE("line %d, column %d: %s; %s", error.line, error.column, error.text,
                       advice_on_syntax(text, text + strnlen(text, (size_t)error.position)));
    json_t *root = json_object();
    Description d = {.geometry.struct_size = sizeof d.geometry};
    const bool created =
        take_members(parsed, root) && read_tpc(root, &d) && read_silicon(root, &d) &&
        succeeded(tpcgpu_detector_create(&d.geometry, detector)) && read_field_map(root, *detector);
    json_decref(root);
    json_decref(parsed);
    return created;
}

bool detector_file_load(const char *path, tpcgpu_detector **detector)
{
    char *text = text_load(path, MAX_FILE_BYTES);
    const bool loaded =
        text && (create_detector(text, detector) || FAILURE("%s: %s", path, failure_message()));
    free(text);
    return loaded;
}
