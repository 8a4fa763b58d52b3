#include "detector.h"

#include <math.h>

#include "alice.h"

#define OLDEST_GEOMETRY SIZE_THROUGH(tpcgpu_geometry, reserved)

static void finalize(void *object)
{
    tpcgpu_detector *detector = object;
    for (int kind = 0; kind < CALIBRATION_KINDS; kind++)
        handle_release(detector->calibrations[kind]);
    pthread_mutex_destroy(&detector->lock);
}

const HandleType DETECTOR_TYPE = {"tpcgpu_detector", finalize};

static tpcgpu_status check_count(const char *name, uint32_t count, uint32_t limit)
{
    if (count < 1 || count > limit)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "the detector has %u %s, but must have 1 to %u", count,
                    name, limit);
    return TPCGPU_OK;
}

static tpcgpu_status copy_lengths(const char *name, float *to, const float *from, uint32_t count)
{
    if (!from)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "the detector places its pads, but has no %s", name);
    for (uint32_t i = 0; i < count; i++) {
        if (!isfinite(from[i]) || from[i] <= 0)
            return FAIL(TPCGPU_ERROR_ARGUMENT, "the detector's %s[%u] is %g, but must be positive",
                        name, i, from[i]);
        to[i] = from[i];
    }
    return TPCGPU_OK;
}

static bool places_pads(const tpcgpu_geometry *g)
{
    return g->row_x_cm || g->pad_width_cm || g->pad_length_cm || g->drift_length_cm != 0 ||
           g->drift_cm_per_bin != 0;
}

static tpcgpu_status copy_places(tpcgpu_pad_places *to, const tpcgpu_geometry *g)
{
    TRY(copy_lengths("row_x_cm", to->row_x_cm, g->row_x_cm, g->rows));
    TRY(copy_lengths("pad_width_cm", to->pad_width_cm, g->pad_width_cm, g->rows));
    TRY(copy_lengths("pad_length_cm", to->pad_length_cm, g->pad_length_cm, g->rows));
    TRY(copy_lengths("drift_length_cm", &to->drift_length_cm, &g->drift_length_cm, 1));
    TRY(copy_lengths("drift_cm_per_bin", &to->drift_cm_per_bin, &g->drift_cm_per_bin, 1));
    for (uint32_t row = 1; row < g->rows; row++)
        if (to->row_x_cm[row] <= to->row_x_cm[row - 1])
            return FAIL(TPCGPU_ERROR_ARGUMENT, "the detector's row_x_cm does not ascend at row %u",
                        row);
    return TPCGPU_OK;
}

tpcgpu_status tpc_from_geometry(const tpcgpu_geometry *geometry, tpcgpu_pad_plane *plane,
                                tpcgpu_pad_places *places)
{
    TRY(check_count("sectors", geometry->sectors, TPCGPU_MAX_SECTORS));
    TRY(check_count("rows", geometry->rows, TPCGPU_MAX_ROWS));
    REQUIRE_POINTER(geometry->pads_per_row);
    *plane = (tpcgpu_pad_plane){.sectors = geometry->sectors, .rows = geometry->rows};
    *places = (tpcgpu_pad_places){0};
    for (uint32_t row = 0; row < geometry->rows; row++) {
        const uint16_t pads = geometry->pads_per_row[row];
        if (pads < 1 || pads > TPCGPU_MAX_PADS)
            return FAIL(TPCGPU_ERROR_ARGUMENT,
                        "the detector's pads_per_row[%u] is %u, but must be 1 to %d", row, pads,
                        TPCGPU_MAX_PADS);
        plane->pads[row] = pads;
        plane->first_pad[row + 1] = plane->first_pad[row] + pads;
    }
    if (places_pads(geometry)) TRY(copy_places(places, geometry));
    plane->is_alice = alice_has_same_pads(plane, places);
    return TPCGPU_OK;
}

tpcgpu_geometry tpc_geometry(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places)
{
    tpcgpu_geometry geometry = {.struct_size = sizeof geometry,
                                .sectors = plane->sectors,
                                .rows = plane->rows,
                                .pads_per_row = plane->pads};
    if (!places) return geometry;
    geometry.row_x_cm = places->row_x_cm;
    geometry.pad_width_cm = places->pad_width_cm;
    geometry.pad_length_cm = places->pad_length_cm;
    geometry.drift_length_cm = places->drift_length_cm;
    geometry.drift_cm_per_bin = places->drift_cm_per_bin;
    return geometry;
}

static tpcgpu_status copy_tpc(tpcgpu_detector *detector, const tpcgpu_geometry *g)
{
    if (g->sectors || g->rows || g->pads_per_row || places_pads(g))
        return tpc_from_geometry(g, &detector->plane, &detector->places);
    tpcgpu_pad_plane plane;
    tpcgpu_pad_places places;
    alice_fill_tpc(&plane, &places);
    const tpcgpu_geometry alice = tpc_geometry(&plane, &places);
    return tpc_from_geometry(&alice, &detector->plane, &detector->places);
}

static tpcgpu_status copy_layers(tpcgpu_detector *detector, const tpcgpu_geometry *geometry)
{
    TRY(check_count("layers", geometry->layers, TPCGPU_MAX_ITS_LAYERS));
    REQUIRE_POINTER(geometry->layer_thickness_x0);
    detector->layers = geometry->layers;
    for (uint32_t layer = 0; layer < geometry->layers; layer++) {
        const float thickness = geometry->layer_thickness_x0[layer];
        if (!(thickness >= 0 && thickness <= 1))
            return FAIL(TPCGPU_ERROR_ARGUMENT,
                        "the detector's layer_thickness_x0[%u] is %g, but must be 0 to 1", layer,
                        thickness);
        detector->layer_thickness_x0[layer] = thickness;
    }
    return TPCGPU_OK;
}

static tpcgpu_status fill(tpcgpu_detector *detector, const tpcgpu_geometry *theirs)
{
    tpcgpu_geometry g = {0};
    if (theirs) TRY(struct_import(&g, sizeof g, theirs, OLDEST_GEOMETRY, "geometry"));
    if (g.reserved) return FAIL(TPCGPU_ERROR_ARGUMENT, "geometry->reserved must be 0");
    TRY(copy_tpc(detector, &g));
    if (g.layers || g.layer_thickness_x0) TRY(copy_layers(detector, &g));
    else alice_fill_its(detector);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_detector_create(const tpcgpu_geometry *geometry, tpcgpu_detector **detector)
{
    IN_DEFAULT_MODE;
    REQUIRE_POINTER(detector);
    *detector = NULL;
    tpcgpu_detector *created = handle_create(&DETECTOR_TYPE, sizeof *created);
    if (!created) return TPCGPU_ERROR_MEMORY;
    pthread_mutex_init(&created->lock, NULL);
    const tpcgpu_status status = fill(created, geometry);
    if (status == TPCGPU_OK) *detector = created;
    else handle_release(created);
    return status;
}

tpcgpu_status tpcgpu_detector_destroy(tpcgpu_detector *detector)
{
    return handle_destroy(detector, &DETECTOR_TYPE);
}

tpcgpu_status tpcgpu_detector_describe(const tpcgpu_detector *detector, tpcgpu_geometry *geometry)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
    const bool placed = tpcgpu_has_places(&detector->places);
    tpcgpu_geometry ours = tpc_geometry(&detector->plane, placed ? &detector->places : NULL);
    ours.layer_thickness_x0 = detector->layer_thickness_x0;
    ours.layers = detector->layers;
    return struct_export(geometry, OLDEST_GEOMETRY, &ours, sizeof ours, "geometry");
}
