/* Stores for results that another thread reads, and only in a later phase. */
#ifndef TPCGPU_CPU_STREAM_H
#define TPCGPU_CPU_STREAM_H

#include "common/portable.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

/* A memcpy that does not first fetch the lines that it overwrites, nor keep them in the cache. */
static inline void stream_out(void *to, const void *from, size_t bytes)
{
    size_t done = 0;
#if defined(__x86_64__)
    const size_t line = 64;
    done = min_u64(bytes, -(uintptr_t)to % line);
    memcpy(to, from, done);
    for (const size_t end = bytes - (bytes - done) % line; done < end; done += sizeof(__m128i))
        _mm_stream_si128((__m128i *)((char *)to + done),
                         _mm_loadu_si128((const __m128i_u *)((const char *)from + done)));
    _mm_sfence(); /* the pool's lock does not order such stores */
#endif
    memcpy((char *)to + done, (const char *)from + done, bytes - done);
}

#endif
