#include "cpu/o2/follow.h"

/* Lists the spans that have more than one point, longest first, and gives their number. */
static uint32_t order_by_length(const O2Span *spans, uint32_t count, uint16_t *order)
{
    uint16_t next[O2_LENGTH_RANKS + 1] = {0};
    for (uint32_t i = 0; i < count; i++) next[o2_length_rank(spans[i].length) + 1]++;
    for (int rank = 0; rank < O2_LENGTH_RANKS; rank++) next[rank + 1] += next[rank];
    const uint32_t worth_following = next[o2_length_rank(1)];
    for (uint32_t i = 0; i < count; i++)
        order[next[o2_length_rank(spans[i].length)]++] = (uint16_t)i;
    return worth_following;
}

MATHS void follow_batch(const O2Course *course, bool decodes, O2Point *points, O2Span *spans,
                        uint32_t count)
{
    uint16_t order[O2_BATCH_TRACKS];
    const uint32_t tracks = order_by_length(spans, count, order);
    for (uint32_t done = 0; done < tracks; done += LANES) {
        const uint32_t used = min_u32(tracks - done, LANES);
        vint first = v_int((int32_t)spans[order[done]].first), length = v_int(1), code = v_int(0);
        for (uint32_t lane = 0; lane < used; lane++) {
            const O2Span span = spans[order[done + lane]];
            first[lane] = (int32_t)span.first;
            length[lane] = span.length;
            code[lane] = span.q_pt_code;
        }
        const vint reached = o2_follow(course, decodes, points, first, length, code);
        for (uint32_t lane = 0; lane < used; lane++)
            spans[order[done + lane]].length = (uint16_t)reached[lane];
    }
}

void ISA_NAME(o2_encode_batch)(const O2Course *course, O2Point *points, O2Span *spans,
                               uint32_t count)
{
    follow_batch(course, false, points, spans, count);
}

void ISA_NAME(o2_decode_batch)(const O2Course *course, O2Point *points, O2Span *spans,
                               uint32_t count)
{
    follow_batch(course, true, points, spans, count);
}
