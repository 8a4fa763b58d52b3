/* Valid calls, put together from the declarations and made through libffi. */
#ifndef TPCGPU_TESTS_ABI_CALL_H
#define TPCGPU_TESTS_ABI_CALL_H

#include <stdbool.h>
#include <stddef.h>

#include "declarations.h"

enum { MAX_VALUES = 40 };

/* A parameter, or what lies behind one: a struct's member or a list's entry. */
typedef struct Value {
    Word word;
    char text[32]; /* as declared, with its marks */
    void *place;
    size_t bytes;
    void *contents; /* what it points to, if that is the call's own */
    size_t content_bytes;
} Value;

/* It points into itself, so it cannot be copied. */
typedef struct Call {
    const Function *function;
    uint64_t arguments[8];
    Value values[MAX_VALUES]; /* the parameters come first */
    int argument_count, value_count;
} Call;

/* Loads the library and makes a handle for each word that is one. */
void open_library(const char *path);
void close_library(void);
uint64_t handle_of(const Word *word);

/* Fails the test if there is none. */
const Function *find_function(const char *name);

void call_prepare(Call *call, const char *type, const char *verb);
void call_free(Call *call);

/* The function's result as it is. */
uint64_t call_invoke(const Call *call);

/* Makes the valid call of tpcgpu_<type>_<verb>. Returns the new handle, if there is one. */
uint64_t call_valid(const char *type, const char *verb);
void destroy(const char *type, uint64_t handle);

const char *last_error(void);

#endif
