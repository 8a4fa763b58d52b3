#include "call.h"

#include <check.h>
#include <dlfcn.h>
#include <ffi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *library;
static uint64_t *handles; /* by word */

uint64_t handle_of(const Word *word) { return handles[word - WORDS]; }

const Function *find_function(const char *name)
{
    for (int i = 0; i < FUNCTION_COUNT; i++)
        if (!strcmp(FUNCTIONS[i].name, name)) return &FUNCTIONS[i];
    ck_abort_msg("%s is missing in declarations.c", name);
    abort();
}

static const Word *find_word(const char *text)
{
    static const Word STRING = {"", TEXT}, LIST = {"", POINTER};
    if (*text == '\'' || *text == '[') return *text == '[' ? &LIST : &STRING;
    const size_t length = strcspn(text, "?*~");
    for (int i = 0; i < WORD_COUNT; i++)
        if (strlen(WORDS[i].name) == length && !strncmp(WORDS[i].name, text, length))
            return &WORDS[i];
    ck_abort_msg("%s is not a word", text);
    abort();
}

/* Lays the words out from `*offset` on, as a compiler would; parameters get 8 bytes each. */
static void add_values(Call *call, const char *words, void *base, size_t *offset)
{
    char text[32];
    for (int used; sscanf(words, "%31s%n", text, &used) == 1; words += used) {
        ck_assert_int_lt(call->value_count, MAX_VALUES);
        Value *value = &call->values[call->value_count++];
        const Word *word = find_word(text);
        *value = (Value){.word = *word, .bytes = word->kind == INT32 ? 4 : 8};
        memcpy(value->text, text, sizeof text);
        const size_t step = base == call->arguments ? 8 : value->bytes;
        *offset = (*offset + step - 1) / step * step;
        value->place = (char *)base + *offset;
        *offset += step;
    }
}

static uint64_t valid_bits(Call *call, Value *value)
{
    const Word *word = &value->word;
    switch (word->kind) {
    case HANDLE:
    case BUFFER: return handle_of(find_word(value->text));
    case REAL: return 0x3FF0000000000000; /* 1.0 */
    case INT32:
    case INT64: return word->value;
    case ABSENT: return 0;
    case POINTER:
        if (word->data) return (uintptr_t)word->data;
        break;
    default: break;
    }
    value->contents = calloc(32, 8);
    value->content_bytes = word->kind == INPUT ? 8 : word->length;
    if (word->kind == TEXT) memcpy(value->contents, value->text + 1, strcspn(value->text + 1, "?"));
    if (word->kind == POINTER)
        add_values(call, value->text + 1, value->contents, &value->content_bytes);
    if (word->kind == INPUT) add_values(call, word->data, value->contents, &value->content_bytes);
    if (word->kind == INPUT || word->kind == OUTPUT)
        memcpy(value->contents, &value->content_bytes, 8);
    return (uintptr_t)value->contents;
}

void call_prepare(Call *call, const char *type, const char *verb)
{
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", type, *verb ? "_" : "", verb);
    *call = (Call){.function = find_function(name)};
    add_values(call, call->function->parameters, call->arguments, &(size_t){0});
    call->argument_count = call->value_count;
    for (int i = 0; i < call->value_count; i++) {
        const uint64_t bits = valid_bits(call, &call->values[i]);
        memcpy(call->values[i].place, &bits, call->values[i].bytes);
    }
}

void call_free(Call *call)
{
    for (int i = 0; i < call->value_count; i++) free(call->values[i].contents);
}

uint64_t call_invoke(const Call *call)
{
    char name[64];
    snprintf(name, sizeof name, "tpcgpu_%s", call->function->name);
    void *address = dlsym(library, name);
    ck_assert_msg(address, "%s", dlerror());

    ffi_type *types[8];
    void *places[8];
    for (int i = 0; i < call->argument_count; i++) {
        const Kind kind = call->values[i].word.kind;
        types[i] = kind == INT32   ? &ffi_type_sint32
                   : kind == INT64 ? &ffi_type_uint64
                   : kind == REAL  ? &ffi_type_double
                                   : &ffi_type_pointer;
        places[i] = call->values[i].place;
    }
    ffi_cif interface;
    ffi_type *returns = call->function->result == NAME ? &ffi_type_pointer : &ffi_type_uint32;
    ck_assert(ffi_prep_cif(&interface, FFI_DEFAULT_ABI, call->argument_count, returns, types) ==
              FFI_OK);
    ffi_arg result;
    ffi_call(&interface, FFI_FN(address), &result, places);
    return result;
}

const char *last_error(void)
{
    const uint64_t address = call_invoke(&(Call){.function = find_function("last_error")});
    return (const char *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* Returns the new handle, if there is one. */
static uint64_t succeed(Call *call)
{
    ck_assert_msg(!call_invoke(call), "%s: %s", call->function->name, last_error());
    const Value *last = &call->values[call->argument_count - 1];
    const uint64_t *made = last->word.kind == PLACE ? last->contents : NULL;
    const uint64_t handle = made ? *made : 0;
    call_free(call);
    return handle;
}

uint64_t call_valid(const char *type, const char *verb)
{
    Call call;
    call_prepare(&call, type, verb);
    return succeed(&call);
}

void destroy(const char *type, uint64_t handle)
{
    Call call;
    call_prepare(&call, type, "destroy");
    call.arguments[0] = handle;
    succeed(&call);
}

static uint64_t make_handle(const Word *word)
{
    Call call;
    call_prepare(&call, word->kind == BUFFER ? "buffer" : word->name, "create");
    if (!strcmp(word->name, "detector")) call.arguments[0] = 0; /* ALICE */
    if (word->kind == HANDLE) return succeed(&call);
    call.arguments[1] = word->value;
    const uint64_t buffer = succeed(&call);
    call_prepare(&call, "buffer", "write");
    memcpy(call.arguments, (uint64_t[]){buffer, (uintptr_t)word->data, word->length}, 24);
    succeed(&call);
    return buffer;
}

void open_library(const char *path)
{
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    ck_assert_msg(library, "%s", dlerror());
    handles = calloc(WORD_COUNT, sizeof *handles);
    for (int i = 0; i < WORD_COUNT; i++)
        if (WORDS[i].kind == HANDLE || WORDS[i].kind == BUFFER) handles[i] = make_handle(&WORDS[i]);
}

void close_library(void)
{
    for (int i = 0; i < WORD_COUNT; i++)
        if (handles[i]) destroy(WORDS[i].kind == BUFFER ? "buffer" : WORDS[i].name, handles[i]);
    free(handles);
}
