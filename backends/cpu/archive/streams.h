/* How a vector's lanes get at their streams' words and tables: see common/archive/rans.h. */
#ifndef TPCGPU_CPU_ARCHIVE_STREAMS_H
#define TPCGPU_CPU_ARCHIVE_STREAMS_H

#include "common/archive/walk.h"
#include "cpu/archive/decompression.h"

/* Past its last word, a stream repeats that word. */
struct Source {
    const Lookup *lookup;
    const uint16_t *words;
    vint at, last;
};

MATHS vuint take_word(Source *source, vmask is_wanted)
{
    const vuint word = (vuint)v_load_u16(source->words, v_min_int(source->at, source->last));
    source->at -= is_wanted;
    return word;
}

MATHS Found find_token(const Source *source, vint context, vint slot)
{
    const Lookup *lookup = source->lookup;
    const vint table = v_load_u16(lookup->roots.table_of, context);
    const vint guess = v_load_u8((const uint8_t *)lookup->guesses,
                                 table * (int32_t)STRETCHES + (slot >> STRETCH_BITS));
    return search_from(&lookup->spans, table, guess, slot);
}

struct Sink {
    uint16_t *words;
    vint first; /* of those written */
};

/* The other lanes write too, in the place of their next word. */
MATHS void put_word(Sink *sink, vmask is_wanted, vuint word)
{
    const vint at = sink->first - 1;
    UNROLL
    for (int i = 0; i < LANES; i++) sink->words[at[i]] = (uint16_t)word[i];
    sink->first += is_wanted;
}

#endif
