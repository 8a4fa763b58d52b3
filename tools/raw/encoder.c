#include "raw/encoder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "raw/records.h"
#include "raw/regions.h"

enum { MAP_PADS = 256, MAX_CRU = 511 };

/* Where a pad's samples go. */
typedef struct Route {
    uint8_t is_wired, stream, lane, place;
} Route;

struct RawEncoder {
    uint32_t version, first_orbit;
    uint32_t first_card[RAW_SECTOR_STREAMS];
    Route routes[TPCGPU_MAX_ROWS][MAP_PADS];
};

typedef struct SectorWork {
    RawStream streams[RAW_SECTOR_STREAMS];
    RawBin bins[RAW_SECTOR_STREAMS];
} SectorWork;

static bool has_alice_pad_plane(const tpcgpu_detector *detector)
{
    if (!detector) return true;
    tpcgpu_geometry plane = {.struct_size = sizeof plane};
    if (tpcgpu_detector_describe(detector, &plane) || plane.rows != ROWS) return false;
    for (uint32_t row = 0; row < ROWS; row++)
        if (plane.pads_per_row[row] != row_pads(row)) return false;
    return true;
}

static bool route_by_row(RawEncoder *encoder, const tpcgpu_detector *detector)
{
    if (!has_alice_pad_plane(detector))
        return FAILURE("raw pages of version %u need ALICE's pad plane", encoder->version);
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++)
        for (uint32_t i = 0; i < region_rows(region); i++) {
            const uint32_t row = region_first_row(region) + i, half = region_rows(region) / 2;
            const uint32_t endpoint = i >= half;
            for (uint32_t pad = 0; pad < row_pads(row); pad++)
                encoder->routes[row][pad] =
                    (Route){true, 2 * region + endpoint, i - endpoint * half, pad};
        }
    return true;
}

static bool has_card(const uint8_t *map, uint32_t region, uint32_t card)
{
    const uint8_t *entry = map + channel_map_index(region, card, 0);
    return entry[0] != UNWIRED || entry[1] != UNWIRED || entry[2] != UNWIRED || entry[3] != UNWIRED;
}

static bool route_by_card(RawEncoder *encoder, const uint8_t *map)
{
    if (!map) return FAILURE("raw pages of version %u need a channel map", encoder->version);
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        uint32_t cards = TPCGPU_REGION_CARDS;
        while (cards && !has_card(map, region, cards - 1)) cards--;
        const uint32_t half = encoder->first_card[2 * region + 1] = (cards + 1) / 2;
        for (uint32_t card = 0; card < cards; card++) {
            if (!has_card(map, region, card)) continue;
            const uint32_t endpoint = card >= half;
            for (uint32_t channel = 0; channel < TPCGPU_CARD_CHANNELS; channel++) {
                const uint8_t *entry = map + channel_map_index(region, card, channel);
                encoder->routes[entry[0]][entry[1]] =
                    (Route){true, 2 * region + endpoint, card - endpoint * half, channel};
            }
        }
    }
    return true;
}

RawEncoder *raw_encoder_create(const RawFormat *format)
{
    if (format->version < 1 || format->version > 4) {
        failure_record("raw pages have versions 1 to 4, not %u", format->version);
        return NULL;
    }
    RawEncoder *encoder = must_allocate(1, sizeof *encoder);
    encoder->version = format->version;
    encoder->first_orbit = format->first_orbit;
    if (format->version <= 2 ? route_by_row(encoder, format->detector)
                             : route_by_card(encoder, format->channel_map))
        return encoder;
    free(encoder);
    return NULL;
}

static uint16_t sample_of(uint32_t version, float charge, RawSector *result)
{
    const uint16_t largest = version == 1 ? 1023 : 4095;
    const double units = version == 1 ? charge : 4.0 * charge;
    if (units >= largest + 0.5) {
        result->saturated++;
        return largest;
    }
    const uint16_t whole = (uint16_t)units;
    result->rounded += units != whole;
    return whole + (units - whole >= 0.5);
}

static uint64_t order_of(const tpcgpu_digit *digit)
{
    return (uint64_t)digit->time << 24 | (uint64_t)digit->row << 16 | digit->pad;
}

/* Why digit `i` cannot be encoded, or NULL. */
static const char *objection(const RawEncoder *encoder, uint32_t sector, const tpcgpu_digit *digits,
                             uint64_t i)
{
    const tpcgpu_digit *digit = &digits[i];
    if (digit->sector != sector) return "is of another sector";
    if (i && order_of(digit) <= order_of(digit - 1)) return "is a duplicate or out of order";
    if (digit->time >= TPCGPU_MAX_TIME_BINS) return "has too late a time";
    if (!isfinite(digit->charge) || digit->charge < 0) return "has a negative or non-finite charge";
    if (digit->pad >= MAP_PADS || !encoder->routes[digit->row][digit->pad].is_wired)
        return "is on a pad that has no channel";
    return NULL;
}

static void add_empty_page(RawStream *stream)
{
    raw_stream_open_page(stream, 0);
    raw_stream_close_page(stream);
}

static void flush_bins(SectorWork *work, uint32_t time)
{
    for (uint32_t s = 0; s < RAW_SECTOR_STREAMS; s++) {
        RawBin *bin = &work->bins[s];
        RawStream *stream = &work->streams[s];
        if (!bin->lit_lanes) continue;
        /* O2 takes the frame's first orbit from a stream's first page. */
        if (!stream->page_count && orbit_of_bin(time)) add_empty_page(stream);
        raw_write_bin(stream, time, bin);
        for (; bin->lit_lanes; bin->lit_lanes &= bin->lit_lanes - 1) {
            RawLane *lane = &bin->lanes[__builtin_ctz(bin->lit_lanes)];
            memset(lane->lit, 0, sizeof lane->lit);
        }
    }
}

static bool write_streams(const RawEncoder *encoder, SectorWork *work, uint32_t sector,
                          const tpcgpu_digit *digits, uint64_t count, RawSector *result)
{
    for (uint64_t i = 0; i < count; i++) {
        const tpcgpu_digit *digit = &digits[i];
        const char *fault = objection(encoder, sector, digits, i);
        if (fault)
            return FAILURE("digit %" PRIu64 " of sector %u (time %u, row %u, pad %u) %s", i, sector,
                           digit->time, digit->row, digit->pad, fault);
        const Route route = encoder->routes[digit->row][digit->pad];
        RawBin *bin = &work->bins[route.stream];
        RawLane *lane = &bin->lanes[route.lane];
        bin->lit_lanes |= 1u << route.lane;
        lane->lit[route.place / 64] |= UINT64_C(1) << route.place % 64;
        lane->samples[route.place] = sample_of(encoder->version, digit->charge, result);
        if (i + 1 == count || digit[1].time != digit->time) flush_bins(work, digit->time);
    }
    return true;
}

static void join_streams(RawStream *streams, RawSector *result)
{
    for (uint32_t s = 0; s < RAW_SECTOR_STREAMS; s++) {
        raw_end_orbit(&streams[s]);
        if (!streams[s].page_count) add_empty_page(&streams[s]);
        result->page_count += result->stream_pages[s] = streams[s].page_count;
    }
    tpcgpu_page *to = result->pages = must_allocate(result->page_count, sizeof *to);
    for (uint32_t s = 0; s < RAW_SECTOR_STREAMS; to += streams[s++].page_count)
        memcpy(to, streams[s].pages, streams[s].page_count * sizeof *to);
    for (uint64_t i = 0; i < result->page_count; i++)
        ((uint8_t *)&result->pages[i])[RAW_PACKET_COUNTER] = (uint8_t)i;
}

bool raw_encode_sector(const RawEncoder *encoder, uint32_t sector, const tpcgpu_digit *digits,
                       uint64_t count, RawSector *result)
{
    *result = (RawSector){0};
    if (sector >= (MAX_CRU + 1) / TPCGPU_REGIONS)
        return FAILURE("raw pages cannot name sector %u: their last is %d", sector,
                       (MAX_CRU + 1) / TPCGPU_REGIONS - 1);
    SectorWork *work = must_allocate(1, sizeof *work);
    for (uint32_t s = 0; s < RAW_SECTOR_STREAMS; s++)
        work->streams[s] = (RawStream){.version = encoder->version,
                                       .cru = sector * TPCGPU_REGIONS + s / 2,
                                       .endpoint = s % 2,
                                       .first_orbit = encoder->first_orbit,
                                       .first_card = encoder->first_card[s]};
    RawSector written = {0}; /* not `result`, which may share a cache line with another thread's */
    const bool done = write_streams(encoder, work, sector, digits, count, &written);
    if (done) {
        join_streams(work->streams, &written);
        *result = written;
    }
    for (uint32_t s = 0; s < RAW_SECTOR_STREAMS; s++) free(work->streams[s].pages);
    free(work);
    return done;
}
