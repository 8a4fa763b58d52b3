#include "archive_oracle/coder.h"

#include <stdlib.h>

static void add_word(Coder *coder)
{
    coder->state = coder->state * 65536 + (Int)take(&coder->words, 16);
}

static void finish_symbol(Coder *coder, Int start, Int frequency, Int bits)
{
    if (coder->trace)
        *coder->trace++ = (Symbol){(uint32_t)start, (uint32_t)frequency, (uint32_t)bits};
    if (coder->state < 65536) add_word(coder);
}

Coder start_coder(const Model *model, Bits words)
{
    Coder coder = {.model = model, .words = words};
    add_word(&coder);
    add_word(&coder);
    return coder;
}

Int read_token(Coder *coder, Field field, Int context)
{
    if (context < 0 || context >= CONTEXTS) abort(); /* no archive may lead here */
    const uint16_t *start = coder->model->tables[field][context].start;
    const Int slot = coder->state % 32768;
    Int t = 0;
    while (slot >= start[t + 1]) t++;
    coder->state = (start[t + 1] - start[t]) * (coder->state >> 15) + slot - start[t];
    finish_symbol(coder, start[t], start[t + 1] - start[t], 15);
    return t;
}

static Int read_up_to_16(Coder *coder, Int count)
{
    const Int value = wrapped(coder->state, count);
    coder->state >>= count;
    finish_symbol(coder, value, 1, count);
    return value;
}

Int read_plain(Coder *coder, Int count)
{
    if (count <= 16) return read_up_to_16(coder, count);
    const Int low = read_up_to_16(coder, 16);
    return low + (read_up_to_16(coder, count - 16) << 16);
}

Number number_of(Int token, Int kept, Int most)
{
    const Int t = least(token, ((most - kept + 2) << (kept - 1)) - 1);
    const Int count = greatest((t >> (kept - 1)) - 1, 0);
    return (Number){(t - (count << (kept - 1))) << count, count};
}

bool has_ended_well(const Coder *coder)
{
    return coder->words.used == coder->words.length && coder->state == 65536;
}
