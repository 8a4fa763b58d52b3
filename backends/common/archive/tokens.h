/* What a token stands for: a class, or a number's length and its `kept` leading bits. */
#ifndef TPCGPU_COMMON_ARCHIVE_TOKENS_H
#define TPCGPU_COMMON_ARCHIVE_TOKENS_H

#include "common/archive/format.h"

/* A class is the lowest four flags, and these. A whole coordinate is a multiple of 64. */
enum { CLASS_WHOLE_PAD = 16, CLASS_WHOLE_TIME = 32, CLASS_MORE_FLAGS = 64 };
enum { CLASS_SPLIT = TPCGPU_CLUSTER_SPLIT_PAD | TPCGPU_CLUSTER_SPLIT_TIME };

enum { CHARGE_KEPT = 4, WIDTH_KEPT = 6, TIME_KEPT = 3, RESIDUAL_KEPT = 4 };

typedef struct Number {
    vuint leading; /* the number, with zeros for its plain bits */
    vint plain_bits;
} Number;

MATHS vint token_of(vuint value, int kept)
{
    const vint lost = v_bit_length((vint)(value >> kept));
    return (lost << (kept - 1)) + (vint)(value >> (vuint)lost);
}

/* `length` bounds the number, whichever token a hostile stream names. */
MATHS Number number_of(vint token, int kept, int length)
{
    token = v_min_int(token, v_int(((length - kept + 2) << (kept - 1)) - 1));
    Number number;
    number.plain_bits = v_max_int((token >> (kept - 1)) - 1, v_int(0));
    number.leading = (vuint)(token - (number.plain_bits << (kept - 1))) << (vuint)number.plain_bits;
    return number;
}

/* How many of a charge's plain bits rounding has cleared. */
MATHS vint cleared_bits(const Model *model, Number charge)
{
    return v_min_int(v_bit_length((vint)(charge.leading >> model->charge_bits)), charge.plain_bits);
}

#endif
