/* The API as a binding in another language knows it: as tables, without the headers.
 *
 * A function's parameters and a struct's members are lists of words. A word stands for a type with
 * one valid value; 'text is a string. It may end in one of these:
 *   ?  NULL is allowed      *  any buffer is allowed      ~  any value is allowed
 */
#ifndef TPCGPU_TESTS_ABI_DECLARATIONS_H
#define TPCGPU_TESTS_ABI_DECLARATIONS_H

#include <stdint.h>

typedef enum Kind {
    HANDLE,  /* made by tpcgpu_<name>_create */
    BUFFER,  /* of the record type `value`, with `length` records from `data` */
    ABSENT,  /* a pointer that must be NULL */
    PLACE,   /* for a new handle of the type `data` */
    POINTER, /* to `data` */
    TEXT,
    INT32, /* `value`; `length` is the first that is too large, or 0 if none is */
    INT64,
    REAL,
    INPUT, /* a struct: its size, and then the members that `data` lists */
    OUTPUT /* a struct of `length` bytes */
} Kind;

typedef struct Word {
    const char *name;
    Kind kind;
    const void *data;
    uint64_t value, length;
} Word;

typedef enum Result { STATUS, NAME, NUMBER } Result;

typedef struct Function {
    const char *name; /* without the prefix */
    const char *parameters;
    Result result;
} Function;

extern const Word WORDS[];
extern const int WORD_COUNT;

/* In an order in which each valid call leaves the inputs of the later ones. */
extern const Function FUNCTIONS[];
extern const int FUNCTION_COUNT;

#endif
