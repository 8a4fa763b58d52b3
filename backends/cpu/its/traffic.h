/* A core can have only a few cache lines on their way, and a burst of more stalls it. So the next
 * batch's hits are fetched, and the last batch's tracks written, a little at a time during a fit.
 */
#ifndef TPCGPU_CPU_ITS_TRAFFIC_H
#define TPCGPU_CPU_ITS_TRAFFIC_H

#include "common/lanes.h"
#include "cpu/its/fitter.h"

/* Enough to be done within the twelve steps of a road through seven layers. */
enum { HITS_PER_STEP = LANES * 3 / 4, BYTES_PER_STEP = LANES * 16, STREAMED_BYTES = 16 };

typedef struct Traffic {
    const RoadRange *range;
    uint64_t position, end_position; /* among the roads' indices */
    const char *from;
    char *to;
    uint64_t bytes;
} Traffic;

MATHS void traffic_queue_hits(Traffic *traffic, uint64_t first_road, uint64_t end_road)
{
    traffic->position = first_road * traffic->range->fit->layers;
    traffic->end_position = end_road * traffic->range->fit->layers;
}

/* `tracks` must stay as they are until the next flush. */
MATHS void traffic_queue_tracks(Traffic *traffic, uint64_t first, const void *tracks,
                                uint32_t count)
{
    traffic->from = tracks;
    traffic->to = (char *)(traffic->range->tracks + first);
    traffic->bytes = count * sizeof(tpcgpu_its_track);
}

MATHS void prefetch_hits(Traffic *traffic, uint64_t end)
{
    const RoadRange *range = traffic->range;
    for (uint64_t position = traffic->position; position < end; position++) {
        const uint32_t index = (uint32_t)range->roads[position];
        if (index >= range->fit->hit_count) continue;
        __builtin_prefetch(&range->hits[index].alpha, 0, 3);
        __builtin_prefetch(&range->hits[index].layer, 0, 3); /* a hit may straddle two lines */
    }
    traffic->position = end;
}

/* Writes without reading the lines into the cache first, where the processor and `to` allow it. */
MATHS void write_past_cache(char *to, const char *from, uint64_t bytes)
{
#if defined(__x86_64__)
    if (((uintptr_t)to | bytes) % STREAMED_BYTES == 0) {
        for (uint64_t i = 0; i < bytes; i += STREAMED_BYTES)
            _mm_stream_si128((__m128i *)(to + i), _mm_loadu_si128((const __m128i_u *)(from + i)));
        return;
    }
#endif
    memcpy(to, from, bytes);
}

MATHS void write_tracks(Traffic *traffic, uint64_t bytes)
{
    if (bytes == 0) return;
    if (traffic->range->bypass_cache) write_past_cache(traffic->to, traffic->from, bytes);
    else memcpy(traffic->to, traffic->from, bytes);
    traffic->from += bytes;
    traffic->to += bytes;
    traffic->bytes -= bytes;
}

MATHS void traffic_advance(Traffic *traffic)
{
    prefetch_hits(traffic, min_u64(traffic->position + HITS_PER_STEP, traffic->end_position));
    write_tracks(traffic, min_u64(traffic->bytes, BYTES_PER_STEP));
}

MATHS void traffic_flush(Traffic *traffic)
{
    prefetch_hits(traffic, traffic->end_position);
    write_tracks(traffic, traffic->bytes);
}

/* Streamed writes are not ordered with the lock that tells other threads of them. */
MATHS void traffic_finish(Traffic *traffic)
{
    traffic_flush(traffic);
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

#endif
