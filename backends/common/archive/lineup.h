/* The order in which a writer takes the clusters: a sector's heads in canonical order, each
 * followed by the rest of its chain. */
#ifndef TPCGPU_COMMON_ARCHIVE_LINEUP_H
#define TPCGPU_COMMON_ARCHIVE_LINEUP_H

#include "common/archive/fit.h"

typedef struct Lineup {
    SortedRows rows;     /* `next` is NULL without chains */
    uint32_t *followers; /* with chains: a bit for each cluster that is the next of another */
} Lineup;

/* A stream that is to be written. */
typedef struct StreamPlan {
    uint32_t first; /* it begins with the first head from this cluster on */
    uint32_t count;
    uint32_t sector;
} StreamPlan;

MATHS bool is_follower(const Lineup *lineup, uint32_t cluster)
{
    return lineup->followers[cluster / 32] >> cluster % 32 & 1;
}

/* 0 for a follower. */
MATHS uint32_t length_from(const Lineup *lineup, uint32_t cluster)
{
    if (is_follower(lineup, cluster)) return 0;
    uint32_t length = 1;
    for (; (cluster = lineup->rows.next[cluster]) != CHAIN_END; length++) {
    }
    return length;
}

/* 0 if it is empty. */
MATHS uint32_t last_time_of_row(const SortedRows *rows, uint32_t row)
{
    const uint32_t end = rows->row_starts[row + 1];
    return end > rows->row_starts[row] ? rows->clusters[end - 1].time_flags & 0xFFFFFF : 0;
}

/* Goes through one stream. */
typedef struct Cursor {
    const uint32_t *row_starts;            /* of the sector */
    uint32_t head, head_row, head_row_end; /* `head` is where to look for the next one */
    uint32_t next, row;                    /* of the last cluster */
} Cursor;

typedef struct Turn {
    uint32_t cluster, row;
    bool follows;
} Turn;

MATHS Cursor cursor_at(const Lineup *lineup, StreamPlan stream)
{
    Cursor cursor = {lineup->rows.row_starts + (size_t)stream.sector * lineup->rows.rows,
                     stream.first,
                     0,
                     0,
                     CHAIN_END,
                     0};
    for (uint32_t step = TPCGPU_MAX_ROWS / 2; step; step /= 2)
        if (cursor.head_row + step < lineup->rows.rows &&
            cursor.row_starts[cursor.head_row + step] <= stream.first)
            cursor.head_row += step;
    cursor.head_row_end = cursor.row_starts[cursor.head_row + 1];
    return cursor;
}

/* There must be a cluster left in the stream. */
MATHS Turn cursor_take(Cursor *cursor, const Lineup *lineup, bool has_chains)
{
    Turn turn = {cursor->next, cursor->row, has_chains && cursor->next != CHAIN_END};
    if (turn.follows) {
        while (turn.cluster < cursor->row_starts[turn.row]) turn.row--;
        while (turn.cluster >= cursor->row_starts[turn.row + 1]) turn.row++;
    } else {
        while (has_chains) {
            const uint32_t heads = ~lineup->followers[cursor->head / 32] >> cursor->head % 32;
            cursor->head = heads ? cursor->head + lowest_set_bit(heads) : (cursor->head | 31) + 1;
            if (heads) break;
        }
        while (cursor->head >= cursor->head_row_end)
            cursor->head_row_end = cursor->row_starts[++cursor->head_row + 1];
        turn.cluster = cursor->head++;
        turn.row = cursor->head_row;
    }
    if (has_chains) cursor->next = lineup->rows.next[turn.cluster];
    cursor->row = turn.row;
    return turn;
}

#endif
