/* "Chunks and streams": the rANS coder of one stream. */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_CODER_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_CODER_H

#include "archive_oracle/model.h"

/* A token or plain bits, as `frequency` of 2^bits slots. */
typedef struct Symbol {
    uint32_t start, frequency, bits;
} Symbol;
enum { MOST_SYMBOLS_OF_A_CLUSTER = 16 };

typedef struct Coder {
    const Model *model;
    Bits words;
    Int state;
    Symbol *trace; /* unless NULL, where the next one is noted */
} Coder;

typedef struct Number {
    Int leading, count;
} Number;

Coder start_coder(const Model *model, Bits words);
Int read_token(Coder *coder, Field field, Int context);
Int read_plain(Coder *coder, Int count);
Number number_of(Int token, Int kept, Int most);
bool has_ended_well(const Coder *coder);

#endif
