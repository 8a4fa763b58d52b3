/* Calls every exported function with each argument wrong in turn, and then with all of them valid.
 * Usage: nm --dynamic --defined-only LIBRARY | test_binding LIBRARY */
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

static const bool REFUSED = false, ACCEPTED = true;
static const char *library_path;
static unsigned attempts;

static bool has_verb(const Call *call, const char *verb)
{
    return strstr(call->function->name, verb);
}

/* The type of the handle that the call makes, or else of the one that it takes first. */
static void find_type(const Call *call, char type[32])
{
    const Word *last = &call->values[call->argument_count - 1].word;
    const char *name = call->function->name;
    if (last->kind != PLACE) snprintf(type, 32, "%s", call->values[0].word.name);
    else if (last->data) snprintf(type, 32, "%s", (const char *)last->data);
    else snprintf(type, 32, "%.*s", (int)(strrchr(name, '_') - name), name);
}

/* So that a message which the next call leaves is known to be its own. */
static void leave_stale_message(void)
{
    Call call;
    call_prepare(&call, "setting", "find");
    call.arguments[0] = (uintptr_t) "stale";
    ck_assert(call_invoke(&call) && strstr(last_error(), "stale"));
    call_free(&call);
}

/* Makes the call as it stands, with what must come before and after it. */
static void attempt(Call *call, const char *what, const char *how, bool is_accepted)
{
    const char *name = call->function->name;
    attempts++;
    if (call->function->result != STATUS) {
        ck_assert_msg(!!call_invoke(call) == is_accepted, "%s with %s %s", name, what, how);
        return;
    }
    char type[32];
    find_type(call, type);
    const Value *last = &call->values[call->argument_count - 1];
    uint64_t *made = last->word.kind == PLACE && call->arguments[call->argument_count - 1]
                         ? last->contents
                         : NULL;
    if (made) *made = 1;
    if (has_verb(call, "_wait")) call_valid(type, "start");

    leave_stale_message();
    const uint64_t status = call_invoke(call);
    const char *message = last_error();
    ck_assert_msg(!status == is_accepted, "%s with %s %s gave status %d: %s", name, what, how,
                  (int)status, message);
    if (status) {
        ck_assert_msg(*message && !strstr(message, "stale"), "%s with %s %s gave no message", name,
                      what, how);
        ck_assert_msg(!made || !*made, "%s with %s %s left no NULL", name, what, how);
    }

    if (made && !status) destroy(type, *made);
    if (has_verb(call, status ? "_wait" : "_start")) call_valid(type, "wait");
}

static void substitute(Call *call, const Value *value, uint64_t bits, const char *how,
                       bool is_accepted)
{
    uint64_t valid;
    memcpy(&valid, value->place, value->bytes);
    memcpy(value->place, &bits, value->bytes);
    attempt(call, value->text, how, is_accepted);
    memcpy(value->place, &valid, value->bytes);
}

static void substitute_handles(Call *call, const Value *value)
{
    const Word *own = &value->word;
    for (const Word *other = WORDS; other < WORDS + WORD_COUNT; other++) {
        const bool fits =
            own->kind == BUFFER
                ? other->kind == BUFFER && (other->value == own->value || strchr(value->text, '*'))
                : !strcmp(other->name, own->name);
        if (handle_of(other) && !fits)
            substitute(call, value, handle_of(other), other->name, REFUSED);
    }
}

/* The copy has no byte to spare, so that a sanitizer sees any access beyond it. */
static void substitute_struct(Call *call, const Value *value, size_t bytes, uint64_t stated,
                              uint8_t tail, bool is_accepted)
{
    uint8_t *copy = calloc(1, bytes);
    memcpy(copy, value->contents, bytes < value->content_bytes ? bytes : value->content_bytes);
    memcpy(copy, &stated, sizeof stated);
    if (tail) copy[bytes - 1] = tail;
    char how[80];
    snprintf(how, sizeof how, "of %zu bytes, %ju stated, tail %d", bytes, (uintmax_t)stated, tail);
    substitute(call, value, (uintptr_t)copy, how, is_accepted);
    ck_assert_mem_eq(copy, &stated, sizeof stated);
    if (tail && is_accepted) ck_assert_msg(!copy[bytes - 1], "an unknown member is not cleared");
    free(copy);
}

static void substitute_structs(Call *call, const Value *value)
{
    const size_t bytes = value->content_bytes;
    substitute_struct(call, value, 8, 0, 0, REFUSED);
    substitute_struct(call, value, 8, 8, 0, REFUSED);
    substitute_struct(call, value, bytes - 1, bytes - 1, 0, REFUSED);
    substitute_struct(call, value, bytes, UINT32_MAX, 0, REFUSED);
    substitute_struct(call, value, bytes, UINT64_C(1) << 32 | bytes, 0, REFUSED);
    substitute_struct(call, value, bytes, bytes, 0, ACCEPTED);
    substitute_struct(call, value, bytes + 16, bytes + 16, 0, ACCEPTED);
    substitute_struct(call, value, bytes + 16, bytes + 16, 1, value->word.kind == OUTPUT);
}

static void misuse(Call *call, const Value *value)
{
    const Kind kind = value->word.kind;
    if (strchr(value->text, '~')) return;
    if (kind == HANDLE || kind == BUFFER || kind == ABSENT) substitute_handles(call, value);
    if (kind == INPUT || kind == OUTPUT) substitute_structs(call, value);
    if (kind == TEXT) substitute(call, value, (uintptr_t) "", "empty", strchr(value->text, '?'));
    if (kind == TEXT) substitute(call, value, (uintptr_t) "%s%n", "unknown", REFUSED);
    if (kind == INT32 && value->word.length)
        substitute(call, value, value->word.length, "too large", REFUSED);
    if (kind == INT32) substitute(call, value, INT32_MIN, "with its top bit", REFUSED);
    if (kind == INT32 || kind == INT64 || kind == REAL) /* -1, or not a number */
        substitute(call, value, UINT64_MAX, "all ones", REFUSED);
    else if (kind != ABSENT) substitute(call, value, 0, "NULL", strchr(value->text, '?'));
}

START_TEST(refuses_wrong_arguments)
{
    Call call;
    call_prepare(&call, FUNCTIONS[_i].name, "");
    for (int i = 0; i < call.value_count; i++) misuse(&call, &call.values[i]);
    if (has_verb(&call, "_destroy"))
        call.arguments[0] = call_valid(call.values[0].word.name, "create");
    attempt(&call, "all", "valid", ACCEPTED);
    call_free(&call);
}
END_TEST

START_TEST(every_export_is_declared)
{
    int exports = 0;
    char symbol[128], name[128], kind;
    while (scanf("%*s %c %127s", &kind, symbol) == 2) {
        if (kind == 'A') continue; /* a version's own name */
        int end = 0;
        sscanf(symbol, "tpcgpu_%127[a-z0-9_]@@TPCGPU_%*[0-9.]%n", name, &end);
        ck_assert_msg(end && kind == 'T', "%s is no function with the prefix and a version",
                      symbol);
        find_function(name);
        exports++;
    }
    ck_assert_int_eq(exports, FUNCTION_COUNT);
}
END_TEST

static void set_up(void) { open_library(library_path); }

int main(int argc, char **argv)
{
    if (argc != 2) return EXIT_FAILURE;
    library_path = argv[1];
    TCase *calls = tcase_create("calls");
    tcase_add_unchecked_fixture(calls, set_up, close_library);
    tcase_add_test(calls, every_export_is_declared);
    tcase_add_loop_test(calls, refuses_wrong_arguments, 0, FUNCTION_COUNT);
    Suite *suite = suite_create("binding");
    suite_add_tcase(suite, calls);

    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK); /* a call's output is the next one's input */
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    printf("%u calls of %d functions\n", attempts, FUNCTION_COUNT);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
