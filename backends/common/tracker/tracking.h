/* What the tracker's steps work on. A step is a function of this and of one item's index. No step's
 * result depends on the order of its items, so any thread of any back end may take any of them. */
#ifndef TPCGPU_COMMON_TRACKER_TRACKING_H
#define TPCGPU_COMMON_TRACKER_TRACKING_H

#include "common/chains/filter.h"
#include "common/chains/index.h"

#define NOTHING UINT32_MAX

typedef struct Direction {
    float cosine, sine;
} Direction;

/* Each side's sectors are wedges around the beam. All other geometry is in the rows. */
typedef struct Wedges {
    uint32_t count;
    float angle, half_tangent;
    Direction turn; /* by one wedge */
} Wedges;

typedef struct Chain {
    uint32_t head, row; /* rows are counted through all sectors */
    uint32_t most_free; /* it has no longer stretch without owners */
    uint32_t seed;      /* this round's: its first cluster */
} Chain;

/* A track as far as it can be followed from row to row in one direction. */
typedef struct Piece {
    uint32_t *clusters;  /* by row, NOTHING where it has none */
    uint8_t *sectors;    /* by row */
    uint32_t weights[2]; /* the evidence of the inward and the outward walk */
    uint32_t hits;       /* 0 once it has lost */
    float bend;
    uint16_t end_rows[2]; /* the inner and the outer */
    uint16_t seed_row;    /* its seed's last */
} Piece;

enum { INNER, OUTER };

/* One lane of a ChainRow, and of a Walker. */
typedef struct PlainRow {
    float values[sizeof(ChainRow) / sizeof(vfloat)];
} PlainRow;

typedef struct PlainWalker {
    int32_t words[sizeof(ChainFilter) / sizeof(vfloat) + 1];
} PlainWalker;

/* A helix where it leaves a piece. Piece i has the inner end 2 i and the outer end 2 i + 1. Lengths
 * are in cm, x and y are global, and `drift` is the time as a length. */
typedef struct End {
    float x, y, drift;
    float heading, bend, climb; /* the last two are the changes of heading and drift by arc */
    float heading_variance, bend_variance, climb_variance;
    uint32_t side;
} End;

/* Where an end looks for others: across a gap, one as wide as a dead pad region, or around a turn.
 * End i has the ports from PORT_KINDS * i on. */
enum { PORT_GAP, PORT_WIDE_GAP, PORT_TURN, PORT_KINDS };
typedef struct Port {
    float x, y, drift; /* in cells */
    float steepness;   /* 0 to 1, for a quick comparison */
    uint32_t number;   /* NOTHING if it is closed */
} Port;

typedef struct Link {
    uint32_t end;          /* or NOTHING */
    bool is_turn, is_firm; /* a firm link leaves no doubt that the two are one particle's */
} Link;

/* A piece's place in a list. The first piece of each list leads it. */
typedef struct Role {
    uint32_t leader, first_hit;
    uint8_t leg, runs_outward, is_later_turn;
} Role;

/* The arrays are in the back end's memory. */
typedef struct Tracking {
    SortedRows sorted;
    const PackedCluster *given; /* in the caller's order */
    Wedges wedges;
    ChainNoise noise;
    float least_scatter; /* what a slope's variance gains per cm, however straight the track */
    PlainRow *planes;    /* per row of a sector */
    IndexedRow *rows;
    float inner_cm, outer_cm, cm_per_time;
    ChainIndex index;

    /* Per sorted cluster */
    uint32_t *origins;  /* its index among the given ones; NOTHING for all but one of equals */
    uint8_t *is_linked; /* it is another's next */
    uint64_t *bids;     /* its owner's, or 0 */

    uint32_t *sums; /* a step's counts by item, then the sums of those before, and the total */
    Chain *chains;
    Piece *pieces;

    /* This round */
    uint32_t shortest_stretch, seed_eighths; /* the latter is a seed's place in its stretch */
    uint32_t first_piece, seed_count;
    PlainWalker *walkers; /* per seed, and later per end */
    uint32_t *piece_clusters;
    uint8_t *piece_sectors;

    /* Of the pieces that are left */
    Piece *kept;
    End *ends;
    Link *links; /* per end: its best partner */
    Port *ports, *filed_ports;
    uint32_t *cell_starts, *cell_fills, cell_mask;
    Role *roles;
    uint32_t *track_sums, *hit_sums;

    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits;
    uint32_t *words;
} Tracking;

/* Some steps share a piece's rows among a team of threads, so that a GPU's loads lie together. */
typedef struct Team {
    uint32_t member, size;
} Team;

/* NaN gives -limit. */
MATHS float clamp_to(float x, float limit) { return x > -limit ? (x < limit ? x : limit) : -limit; }

/* An end has nothing to look for unless it lies within the rows, or its circle fits into them. */
MATHS bool may_go_on(const Tracking *t, const Piece *piece, uint32_t side)
{
    const uint32_t margin_rows = 8, row = piece->end_rows[side];
    return side == OUTER ? row + margin_rows < t->sorted.rows : row >= margin_rows;
}

MATHS bool may_turn(const Tracking *t, const Piece *piece)
{
    return fabsf(piece->bend) * t->outer_cm > 1.7f;
}

#endif
