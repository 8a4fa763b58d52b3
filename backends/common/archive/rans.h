/* rANS with a 32-bit state and 16-bit words, one stream to a lane. */
#ifndef TPCGPU_COMMON_ARCHIVE_RANS_H
#define TPCGPU_COMMON_ARCHIVE_RANS_H

#include "common/archive/format.h"

/* The state is never below this. It is where a writer starts, and where a reader must end. */
enum { LOWEST_STATE = 1 << 16 };

MATHS vint table_of(const Tables *tables, Field field, vint context)
{
    return v_load_u16(tables->of_context, context + (int32_t)field * CONTEXTS);
}

MATHS vuint span_of(const Tables *tables, vint table, vint token)
{
    return v_load_u32((const uint32_t *)tables->tables,
                      table * (int32_t)(sizeof(Table) / 4) + token);
}

MATHS vuint bits_below(vint count) { return ((vuint)v_int(1) << (vuint)count) - 1; }

/* ---- Reading. Past its last word, a stream repeats that word. ---- */

typedef struct Reader {
    const uint16_t *words;
    vint at, last;
    vuint state;
    vuint ahead; /* the word at `at`, fetched before it is needed */
} Reader;

MATHS void reader_fetch(Reader *reader)
{
    reader->ahead = (vuint)v_load_u16(reader->words, v_min_int(reader->at, reader->last));
}

/* Each stream has at least STATE_WORDS. */
MATHS Reader reader_open(const uint16_t *words, vint first, vint count)
{
    Reader reader;
    reader.words = words;
    reader.at = first + (int32_t)STATE_WORDS;
    reader.last = first + count - 1;
    reader.state = (vuint)v_load_u16(words, first) << 16 | (vuint)v_load_u16(words, first + 1);
    reader_fetch(&reader);
    return reader;
}

MATHS vmask reader_is_at_end(const Reader *reader)
{
    return (reader->state == (uint32_t)LOWEST_STATE) & (reader->at == reader->last + 1);
}

MATHS void reader_refill(Reader *reader)
{
    const vmask is_low = reader->state >> 16 == 0;
    if (LANES == 1 && !v_any(is_low)) return;
    reader->state = v_select_uint(is_low, reader->state << 16 | reader->ahead, reader->state);
    reader->at += v_if(is_low, 1);
    reader_fetch(reader);
}

MATHS vint read_token(Reader *reader, const Tables *tables, vint table)
{
    const vint slot = (vint)(reader->state & (SLOTS - 1));
    vint token = v_load_u8((const uint8_t *)tables->tables, table * (int32_t)sizeof(Table) +
                                                                (int32_t)offsetof(Table, guesses) +
                                                                (slot >> (SLOT_BITS - GUESS_BITS)));
    for (;;) {
        const vuint span = span_of(tables, table, token), slots = span >> 16;
        const vint within = slot - (vint)(span & 0xFFFF);
        const vmask is_wrong = (vuint)within >= slots;
        if (!v_any(is_wrong)) {
            reader->state = slots * (reader->state >> SLOT_BITS) + (vuint)within;
            break;
        }
        token += v_select_int(is_wrong, (within >> 31) | 1, v_int(0));
    }
    reader_refill(reader);
    return token;
}

/* Up to 16 bits. */
MATHS vuint read_bits(Reader *reader, vint count)
{
    const vuint bits = reader->state & bits_below(count);
    reader->state >>= (vuint)count;
    reader_refill(reader);
    return bits;
}

/* ---- Writing, from the last token to the first, and from the last word to the first ---- */

typedef struct Writer {
    uint16_t *words;
    vint first; /* of those written */
    vuint state;
} Writer;

/* `end` is after the last word. */
MATHS Writer writer_open(uint16_t *words, vint end)
{
    const Writer writer = {words, end, (vuint)v_int(LOWEST_STATE)};
    return writer;
}

/* A vector's idle lanes write too, in the place of their next word. */
MATHS void writer_spill(Writer *writer, vmask is_full)
{
#if LANES == 1
    if (is_full) writer->words[writer->first - 1] = (uint16_t)writer->state;
#else
    UNROLL
    for (int i = 0; i < LANES; i++)
        writer->words[writer->first[i] - 1] = (uint16_t)writer->state[i];
#endif
    writer->first -= v_if(is_full, 1);
    writer->state = v_select_uint(is_full, writer->state >> 16, writer->state);
}

MATHS void write_token(Writer *writer, vuint span)
{
    const vint slots = (vint)(span >> 16);
    const vfloat twice_inverse = 2.f / v_to_float(slots);
    writer_spill(writer, (vint)(writer->state >> (32 - SLOT_BITS)) >= slots);

    /* The quotient is below 2^17, so its estimate is off by 1 at most. */
    vint quotient = v_truncate(v_to_float((vint)(writer->state >> 1)) * twice_inverse);
    const vint rest = (vint)(writer->state - (vuint)quotient * (vuint)slots);
    quotient += v_if(rest >= slots, 1) + (rest >> 31);
    writer->state += (span & 0xFFFF) + (vuint)quotient * (vuint)((int32_t)SLOTS - slots);
}

/* Up to 16 bits. */
MATHS void write_bits(Writer *writer, vuint bits, vint count)
{
    writer_spill(writer, writer->state >> 1 >> (vuint)(31 - count) != 0);
    writer->state = writer->state << (vuint)count | bits;
}

MATHS void writer_close(Writer *writer)
{
    for (int i = 0; i < STATE_WORDS; i++) writer_spill(writer, v_int(0) == 0);
}

#endif
