/* What lets the model be written once for both directions. A channel either reads tokens and bits
 * from streams, or notes them down, since rANS must write them in reverse.
 *
 * Its functions take the value to be written, which a reading channel ignores, and give the value
 * that holds. `is_reading` is a constant wherever this is inlined.
 */
#ifndef TPCGPU_COMMON_ARCHIVE_CHANNEL_H
#define TPCGPU_COMMON_ARCHIVE_CHANNEL_H

#include "common/archive/rans.h"
#include "common/archive/tokens.h"

/* Groups of plain bits. Each follows the token of one field. */
typedef enum Plain { PLAIN_Q_TOT, PLAIN_TIME, PLAIN_PAD, PLAIN_REST, PLAINS } Plain;

/* One cluster, ready for rANS. */
typedef struct Note {
    vint symbols[FIELDS]; /* context << TOKEN_BITS | token */
    vuint plain[PLAINS];
    vint plain_bits[PLAINS]; /* up to 16, but 29 for the time */
} Note;

/* The same, as it waits in memory. */
typedef struct PackedNote {
    vuint word[8];
} PackedNote;

MATHS PackedNote pack_note(const Note *note)
{
    PackedNote packed;
    packed.word[4] = note->plain[PLAIN_TIME];
    packed.word[5] = note->plain[PLAIN_Q_TOT] | note->plain[PLAIN_PAD] << 16;
    packed.word[6] = note->plain[PLAIN_REST];
    packed.word[7] = (vuint)v_int(0);
    UNROLL
    for (int i = 0; i < 4; i++) {
        packed.word[i] = (vuint)note->symbols[i] | (vuint)note->symbols[i + 4] << 16;
        packed.word[7] |= (vuint)note->plain_bits[i] << 8 * i;
    }
    return packed;
}

MATHS vint packed_symbol(const PackedNote *packed, uint32_t field)
{
    return (vint)(field < 4 ? packed->word[field] & 0xFFFF : packed->word[field - 4] >> 16);
}

MATHS Note unpack_note(const PackedNote *packed)
{
    Note note;
    note.plain[PLAIN_TIME] = packed->word[4];
    note.plain[PLAIN_Q_TOT] = packed->word[5] & 0xFFFF;
    note.plain[PLAIN_PAD] = packed->word[5] >> 16;
    note.plain[PLAIN_REST] = packed->word[6];
    UNROLL
    for (uint32_t i = 0; i < FIELDS; i++) note.symbols[i] = packed_symbol(packed, i);
    UNROLL
    for (int i = 0; i < PLAINS; i++) note.plain_bits[i] = (vint)(packed->word[7] >> 8 * i & 0xFF);
    return note;
}

typedef struct Channel {
    bool is_reading;
    Reader *reader;
    Note *note;
} Channel;

MATHS vint code_token(const Channel *channel, Field field, vint context, vint token)
{
    if (channel->is_reading)
        return read_token(channel->reader, context + (int32_t)field * CONTEXTS);
    channel->note->symbols[field] = context << TOKEN_BITS | token;
    return token;
}

MATHS vuint code_plain(const Channel *channel, Plain group, vint count, vuint bits)
{
    if (!channel->is_reading) {
        channel->note->plain_bits[group] = count;
        return channel->note->plain[group] = bits & bits_below(count);
    }
    if (group != PLAIN_TIME) return read_bits(channel->reader, count);
    bits = read_bits(channel->reader, v_min_int(count, v_int(16)));
    if (v_any(count > 16))
        bits |= read_bits(channel->reader, v_max_int(count - 16, v_int(0))) << 16;
    return bits;
}

typedef struct NoteSpans {
    vuint of[FIELDS];
} NoteSpans;

MATHS NoteSpans spans_of(const Roots *roots, const Spans *spans, const Note *note, bool has_chains)
{
    NoteSpans own;
    own.of[FIELD_LINK] = (vuint)v_int(0);
    UNROLL
    for (int field = !has_chains; field < FIELDS; field++) {
        const vint symbol = note->symbols[field];
        const vint table = v_load_u16(roots->table_of, (symbol >> TOKEN_BITS) + field * CONTEXTS);
        own.of[field] = span_of(spans, table, symbol & (TOKENS - 1));
    }
    return own;
}

MATHS void write_note(Writer *writer, const Note *note, const NoteSpans *spans, bool has_chains)
{
    const vint time_bits = note->plain_bits[PLAIN_TIME];
    write_bits(writer, note->plain[PLAIN_REST], note->plain_bits[PLAIN_REST]);
    write_token(writer, spans->of[FIELD_Q_MAX]);
    write_token(writer, spans->of[FIELD_SIGMA_TIME]);
    write_token(writer, spans->of[FIELD_SIGMA_PAD]);
    write_bits(writer, note->plain[PLAIN_PAD], note->plain_bits[PLAIN_PAD]);
    write_token(writer, spans->of[FIELD_PAD]);
    if (v_any(time_bits > 16))
        write_bits(writer, note->plain[PLAIN_TIME] >> 16, v_max_int(time_bits - 16, v_int(0)));
    write_bits(writer, note->plain[PLAIN_TIME] & 0xFFFF, v_min_int(time_bits, v_int(16)));
    write_token(writer, spans->of[FIELD_TIME]);
    write_bits(writer, note->plain[PLAIN_Q_TOT], note->plain_bits[PLAIN_Q_TOT]);
    write_token(writer, spans->of[FIELD_Q_TOT]);
    write_token(writer, spans->of[FIELD_CLASS]);
    if (has_chains) write_token(writer, spans->of[FIELD_LINK]);
}

MATHS Number code_number(const Channel *channel, Field field, vint context, vuint value, int kept,
                         int length)
{
    return number_of(code_token(channel, field, context, token_of(value, kept)), kept, length);
}

/* 0, -1, 1, -2 become 0, 1, 2, 3. */
MATHS vuint zigzag(vint x) { return (vuint)x << 1 ^ (vuint)(x >> 31); }
MATHS vint unzigzag(vuint x) { return (vint)(x >> 1) ^ -(vint)(x & 1); }

#endif
