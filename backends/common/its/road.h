/* A road as the fit reads it: its hits without the holes, in slots from the inside out. */
#ifndef TPCGPU_COMMON_ITS_ROAD_H
#define TPCGPU_COMMON_ITS_ROAD_H

#include <tpcgpu/records.h>

#include "common/kalman/angles.h"
#include "common/kalman/state.h"

enum { HOLE = -1, MIN_HITS = 3, HIT_WORDS = sizeof(tpcgpu_its_hit) / 4 };

typedef struct RoadHit {
    Plane plane;
    Measurement point;
    vfloat thickness; /* of its layer */
} RoadHit;

typedef struct Road {
    RoadHit *hits;
    int slots;   /* the most hits in any lane */
    vint count;  /* each lane's hits; its further slots hold anything */
    vint layers; /* a bit for each layer with a hit */
    vfloat inner_alpha, outer_alpha;
    void *errands; /* the back end's, for BETWEEN_HITS */
} Road;

MATHS Road road_begin(RoadHit *storage)
{
    const Road road = {storage, 0, v_int(0), v_int(0), v_float(0), v_float(0), NULL};
    return road;
}

/* Fills the next slot from the words of a tpcgpu_its_hit, whose own layer is not read. The caller
 * sets `count` and `layers`. Until road_prepare, a plane's cos_alpha holds alpha itself. */
MATHS void road_append(Road *road, const vfloat words[HIT_WORDS], vfloat thickness)
{
    RoadHit *hit = &road->hits[road->slots++];
    const Measurement point = {words[2], words[3], words[4], words[5], words[6]};
    hit->plane.cos_alpha = words[0];
    hit->plane.x = words[1];
    hit->point = point;
    hit->thickness = thickness;
}

/* The lanes with a hit in one of the road's slots. A single lane has them all. */
MATHS vmask road_has(const Road *road, int slot)
{
    return slot < (LANES == 1 ? v_int(slot + 1) : road->count);
}

/* Gives a bit for each slot whose hit is not finite or not positive definite. */
MATHS vint road_prepare(Road *road)
{
    vint invalid = v_int(0);
    ROLLED
    for (int slot = 0; slot < road->slots; slot++) {
        Plane *plane = &road->hits[slot].plane;
        const vfloat alpha = v_tame_angle(plane->cos_alpha);
        const vmask has_hit = road_has(road, slot);
        const vmask is_valid = measurement_is_valid(&road->hits[slot].point) &
                               (v_abs(alpha) + v_abs(plane->x) < INFINITY);
        v_sin_cos(alpha, &plane->sin_alpha, &plane->cos_alpha);
        invalid |= v_select_int(has_hit & v_not(is_valid), v_int(1 << slot), v_int(0));
        if (slot == 0) road->inner_alpha = alpha;
        road->outer_alpha = v_select(has_hit, alpha, road->outer_alpha);
    }
    return invalid;
}

/* The hit in a slot that differs from lane to lane. */
MATHS RoadHit road_hit(const Road *road, vint slot)
{
#if LANES == 1
    return road->hits[slot];
#else
    enum { FIELDS = sizeof(RoadHit) / sizeof(vfloat) };
    typedef union {
        RoadHit hit;
        vfloat fields[FIELDS];
    } Fields;
    Fields found = {road->hits[0]};
    ROLLED
    for (int i = 1; i < road->slots; i++) {
        if (!v_any(slot == i)) continue;
        const Fields other = {road->hits[i]};
        UNROLL
        for (int f = 0; f < FIELDS; f++)
            found.fields[f] = v_select(slot == i, other.fields[f], found.fields[f]);
    }
    return found.hit;
#endif
}

/* The layer of the lowest of some slots, given as bits; -1 if there are none. */
MATHS vint road_layer(const Road *road, vint slots)
{
    vint found = v_int(-1);
    ROLLED
    for (int layer = 0; v_any(slots != 0) && layer < TPCGPU_MAX_ITS_LAYERS; layer++) {
        const vmask has_hit = (road->layers >> layer & 1) != 0;
        const vmask is_wanted = has_hit & ((slots & 1) != 0);
        found = v_select_int(is_wanted, v_int(layer), found);
        slots = v_select_int(is_wanted, v_int(0), v_select_int(has_hit, slots >> 1, slots));
    }
    return found;
}

#endif
