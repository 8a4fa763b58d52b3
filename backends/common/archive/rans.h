/* rANS with a 32-bit state and 16-bit words, one stream to a lane. */
#ifndef TPCGPU_COMMON_ARCHIVE_RANS_H
#define TPCGPU_COMMON_ARCHIVE_RANS_H

#include "common/archive/tables.h"

/* Each back end's archive/streams.h has its own way to the words, and to the tokens. */
typedef struct Source Source;
typedef struct Sink Sink;
MATHS vuint take_word(Source *source, vmask is_wanted);
MATHS Found find_token(const Source *source, vint context, vint slot); /* among all contexts */
MATHS void put_word(Sink *sink, vmask is_wanted,
                    vuint word); /* before those so far; 16 bits count */

/* The state is never below this. It is where a writer starts, and where a reader must end. */
enum { LOWEST_STATE = 1 << 16 };

MATHS vuint bits_below(vint count) { return ((vuint)v_int(1) << (vuint)count) - 1; }

/* ---- Reading ---- */

typedef struct Reader {
    Source *source;
    vuint state;
} Reader;

MATHS Reader reader_open(Source *source)
{
    Reader reader = {source, take_word(source, v_int(0) == 0) << 16};
    reader.state |= take_word(source, v_int(0) == 0);
    return reader;
}

MATHS void refill(Reader *reader)
{
    const vmask is_low = reader->state >> 16 == 0;
    const vuint word = take_word(reader->source, is_low);
    reader->state = v_select_uint(is_low, reader->state << 16 | word, reader->state);
}

MATHS vint read_token(Reader *reader, vint context)
{
    const vuint slot = reader->state & (SLOTS - 1);
    const Found found = find_token(reader->source, context, (vint)slot);
    reader->state =
        (found.span >> 16) * (reader->state >> SLOT_BITS) + slot - (found.span & 0xFFFF);
    refill(reader);
    return found.token;
}

/* Up to 16 bits. */
MATHS vuint read_bits(Reader *reader, vint count)
{
    const vuint bits = reader->state & bits_below(count);
    reader->state >>= (vuint)count;
    refill(reader);
    return bits;
}

/* ---- Writing, from the last token to the first ---- */

typedef struct Writer {
    Sink *sink;
    vuint state;
} Writer;

MATHS Writer writer_open(Sink *sink)
{
    const Writer writer = {sink, (vuint)v_int(LOWEST_STATE)};
    return writer;
}

MATHS void spill(Writer *writer, vmask is_full)
{
    put_word(writer->sink, is_full, writer->state);
    writer->state = v_select_uint(is_full, writer->state >> 16, writer->state);
}

MATHS void write_token(Writer *writer, vuint span)
{
    const vint slots = (vint)(span >> 16);
    const vfloat twice_inverse = 2.f / v_to_float(slots);
    spill(writer, (vint)(writer->state >> (32 - SLOT_BITS)) >= slots);

    /* The quotient is below 2^17, so its estimate is off by 1 at most. */
    vint quotient = v_truncate(v_to_float((vint)(writer->state >> 1)) * twice_inverse);
    const vint rest = (vint)(writer->state - (vuint)quotient * (vuint)slots);
    quotient += v_if(rest >= slots, 1) + (rest >> 31);
    writer->state += (span & 0xFFFF) + (vuint)quotient * (vuint)((int32_t)SLOTS - slots);
}

/* Up to 16 bits. */
MATHS void write_bits(Writer *writer, vuint bits, vint count)
{
    spill(writer, writer->state >> 1 >> (vuint)(31 - count) != 0);
    writer->state = writer->state << (vuint)count | bits;
}

MATHS void writer_close(Writer *writer)
{
    for (int i = 0; i < STATE_WORDS; i++) spill(writer, v_int(0) == 0);
}

#endif
