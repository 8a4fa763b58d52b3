/* Each cluster goes to the piece with the most evidence. A piece shrinks to the stretch in which it
 * has won most, or is given up. Items are pieces. */
#ifndef TPCGPU_COMMON_TRACKER_CLAIMS_H
#define TPCGPU_COMMON_TRACKER_CLAIMS_H

#include "common/atomics.h"
#include "common/tracker/tracking.h"

/* What a row is worth to a piece, and what a piece must be worth. */
enum { WON_WORTH = 8, LOST_WORTH = -4, EMPTY_WORTH = -1, LEAST_WORTH = 6 * WON_WORTH };

MATHS uint64_t bid_of_piece(const Tracking *t, uint32_t number)
{
    return (uint64_t)(t->pieces[number].weights[INNER] + t->pieces[number].weights[OUTER]) << 32 |
           ~number;
}

MATHS void claim_clusters(const Tracking *t, uint32_t number, Team team)
{
    const Piece piece = t->pieces[number];
    const uint64_t bid = bid_of_piece(t, number);
    if (!piece.hits) return;
    for (uint32_t row = piece.end_rows[INNER] + team.member; row <= piece.end_rows[OUTER];
         row += team.size)
        if (piece.clusters[row] != NOTHING) shared_raise_u64(&t->bids[piece.clusters[row]], bid);
}

MATHS bool has_won(const Tracking *t, uint32_t cluster, uint64_t bid)
{
    return cluster != NOTHING && shared_load_u64(&t->bids[cluster]) == bid;
}

/* Another piece cannot tell whether it has lost a cluster to a bid or to one that is withdrawn. */
MATHS void withdraw(const Tracking *t, const Piece *piece, uint64_t bid, uint32_t row, uint32_t end)
{
    for (; row < end; row++)
        if (has_won(t, piece->clusters[row], bid))
            shared_store_u64(&t->bids[piece->clusters[row]], 0);
}

typedef struct WonStretch {
    uint32_t first_row, end_row, hits;
    int32_t worth;
} WonStretch;

MATHS WonStretch best_stretch(const Tracking *t, const Piece *piece, uint64_t bid)
{
    WonStretch best = {piece->end_rows[INNER], piece->end_rows[INNER], 0, 0}, current = best;
    for (uint32_t row = piece->end_rows[INNER]; row <= piece->end_rows[OUTER]; row++) {
        const uint32_t cluster = piece->clusters[row];
        const bool is_won = has_won(t, cluster, bid);
        current.end_row = row + 1;
        current.hits += is_won;
        current.worth += is_won ? WON_WORTH : cluster != NOTHING ? LOST_WORTH : EMPTY_WORTH;
        if (current.worth > best.worth) best = current;
        if (current.worth > 0) continue;
        const WonStretch empty = {row + 1, row + 1, 0, 0};
        current = empty;
    }
    return best;
}

MATHS void judge_piece(const Tracking *t, uint32_t number)
{
    Piece *piece = &t->pieces[number];
    if (!piece->hits) return;
    const uint64_t bid = bid_of_piece(t, number);
    WonStretch best = best_stretch(t, piece, bid);
    if (best.worth < LEAST_WORTH) {
        best.end_row = best.first_row;
        best.hits = 0;
    }
    withdraw(t, piece, bid, piece->end_rows[INNER], best.first_row);
    withdraw(t, piece, bid, best.end_row, piece->end_rows[OUTER] + 1u);
    piece->end_rows[INNER] = (uint16_t)best.first_row;
    piece->end_rows[OUTER] = (uint16_t)(best.end_row - 1);
    piece->hits = best.hits;
}

/* Items of these two are this round's pieces. */
MATHS void claim_anew(const Tracking *t, uint32_t rank, Team team)
{
    claim_clusters(t, t->first_piece + rank, team);
}

MATHS void judge_anew(const Tracking *t, uint32_t rank) { judge_piece(t, t->first_piece + rank); }

MATHS void judge_finally(const Tracking *t, uint32_t number)
{
    judge_piece(t, number);
    t->sums[number] = t->pieces[number].hits > 0;
}

/* After this no two pieces share a cluster. */
MATHS void keep_piece(const Tracking *t, uint32_t number, Team team)
{
    const Piece piece = t->pieces[number];
    const uint64_t bid = bid_of_piece(t, number);
    if (!piece.hits) return;
    if (team.member == 0) t->kept[t->sums[number]] = piece;
    for (uint32_t row = piece.end_rows[INNER] + team.member; row <= piece.end_rows[OUTER];
         row += team.size)
        if (!has_won(t, piece.clusters[row], bid)) piece.clusters[row] = NOTHING;
}

#endif
