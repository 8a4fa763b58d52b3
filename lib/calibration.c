/* The parts of a detector that can be replaced between time frames. */
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "detector.h"

enum { UNWIRED = 255 };

static const HandleType CALIBRATION_TYPE = {"calibration", NULL};

/* Copies `data`; NULL removes the calibration. */
static tpcgpu_status replace(tpcgpu_detector *detector, CalibrationKind kind, const void *data,
                             size_t bytes)
{
    Calibration *next = NULL;
    if (data) {
        next = handle_create(&CALIBRATION_TYPE, sizeof *next + bytes);
        if (!next) return TPCGPU_ERROR_MEMORY;
        memcpy(next->data, data, bytes);
    }
    pthread_mutex_lock(&detector->lock);
    Calibration *old = detector->calibrations[kind];
    if (next) next->version = ++detector->versions;
    detector->calibrations[kind] = next;
    pthread_mutex_unlock(&detector->lock);
    handle_release(old);
    return TPCGPU_OK;
}

Calibration *detector_retain_calibration(tpcgpu_detector *detector, CalibrationKind kind)
{
    pthread_mutex_lock(&detector->lock);
    Calibration *current = handle_retain(detector->calibrations[kind]);
    pthread_mutex_unlock(&detector->lock);
    return current;
}

static tpcgpu_status check_gain(const tpcgpu_pad_plane *plane, const float *factors,
                                uint64_t length)
{
    const uint64_t sector_pads = plane->first_pad[plane->rows];
    REQUIRE_POINTER(factors);
    if (length != plane->sectors * sector_pads)
        return FAIL(TPCGPU_ERROR_DATA,
                    "the gain map has %" PRIu64
                    " factors, but the detector has %u sectors of %" PRIu64 " pads",
                    length, plane->sectors, sector_pads);
    for (uint64_t i = 0; i < length; i++)
        if (!isfinite(factors[i]))
            return FAIL(TPCGPU_ERROR_DATA,
                        "the gain of sector %" PRIu64 ", pad index %" PRIu64 " is %g",
                        i / sector_pads, i % sector_pads, factors[i]);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_detector_set_gain(tpcgpu_detector *detector, const float *factors,
                                       uint64_t length)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
    if (factors || length) TRY(check_gain(&detector->plane, factors, length));
    return replace(detector, GAIN_FACTORS, factors, length * sizeof *factors);
}

static tpcgpu_status check_field_map(const float *coefficients, uint64_t length)
{
    REQUIRE_POINTER(coefficients);
    if (length != TPCGPU_FIELD_COEFFICIENTS)
        return FAIL(TPCGPU_ERROR_DATA,
                    "the field map has %" PRIu64 " coefficients, but must have %d", length,
                    TPCGPU_FIELD_COEFFICIENTS);
    for (int i = 0; i < TPCGPU_FIELD_COEFFICIENTS; i++)
        if (!isfinite(coefficients[i]))
            return FAIL(TPCGPU_ERROR_DATA, "coefficient %d of the field map is %g", i,
                        coefficients[i]);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_detector_set_field_map(tpcgpu_detector *detector, const float *coefficients,
                                            uint64_t length)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
    if (coefficients || length) TRY(check_field_map(coefficients, length));
    return replace(detector, FIELD_MAP, coefficients, length * sizeof *coefficients);
}

static bool is_absent(const uint8_t *card)
{
    for (int i = 0; i < 2 * TPCGPU_CARD_CHANNELS; i++)
        if (card[i] != UNWIRED) return false;
    return true;
}

static tpcgpu_status wire_card(tpcgpu_wiring *wiring, const tpcgpu_pad_plane *plane,
                               uint32_t region, uint32_t card, const uint8_t *entry, bool *is_taken)
{
    if (is_absent(entry)) return TPCGPU_OK;
    wiring->cards[region] |= 1u << card;
    for (uint32_t channel = 0; channel < TPCGPU_CARD_CHANNELS; channel++, entry += 2) {
        const uint32_t row = entry[0], pad = entry[1], cell = plane->first_pad[row] + pad;
        const bool exists = pad < plane->pads[row];
        if (!exists || is_taken[cell])
            return FAIL(TPCGPU_ERROR_DATA,
                        "the channel map leads channel %u of card %u in region %u to pad %u of row "
                        "%u, which %s",
                        channel, card, region, pad, row,
                        exists ? "an earlier channel has" : "the detector does not have");
        is_taken[cell] = true;
        wiring->cell[region][card][channel] = (uint16_t)cell;
    }
    return TPCGPU_OK;
}

static tpcgpu_status wire(tpcgpu_wiring *wiring, const tpcgpu_pad_plane *plane, const uint8_t *map,
                          uint64_t length)
{
    REQUIRE_POINTER(map);
    if (length != TPCGPU_CHANNEL_MAP_BYTES)
        return FAIL(TPCGPU_ERROR_DATA, "the channel map has %" PRIu64 " bytes, but must have %d",
                    length, TPCGPU_CHANNEL_MAP_BYTES);
    if (plane->first_pad[plane->rows] > TPCGPU_MAX_SECTOR_CELLS)
        return FAIL(TPCGPU_ERROR_DATA,
                    "the detector has %u pads in a sector, but raw pages reach at most %d",
                    plane->first_pad[plane->rows], TPCGPU_MAX_SECTOR_CELLS);
    bool is_taken[TPCGPU_MAX_SECTOR_CELLS] = {0};
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++)
        for (uint32_t card = 0; card < TPCGPU_REGION_CARDS;
             card++, map += 2 * (size_t)TPCGPU_CARD_CHANNELS)
            TRY(wire_card(wiring, plane, region, card, map, is_taken));
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_detector_set_channel_map(tpcgpu_detector *detector, const uint8_t *map,
                                              uint64_t length)
{
    TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
    tpcgpu_wiring wiring = {0};
    if (map || length) TRY(wire(&wiring, &detector->plane, map, length));
    return replace(detector, WIRING, map ? &wiring : NULL, sizeof wiring);
}
