#include "summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

enum { LABEL_WIDTH = 22 };

void summary_count(json_t *summary, const char *key, uint64_t count)
{
    json_object_set_new(summary, key, json_integer((json_int_t)count));
}

void summary_real(json_t *summary, const char *key, double value)
{
    json_object_set_new(summary, key, json_real(value));
}

void summary_text(json_t *summary, const char *key, const char *text)
{
    if (!json_object_set_new(summary, key, json_string(text))) return;
    char *ascii = must_format("%s", text); /* a path need not be UTF-8, but JSON must */
    for (char *at = ascii; *at; at++)
        if (*at & 0x80) *at = '?';
    json_object_set_new(summary, key, json_string(ascii));
    free(ascii);
}

void summary_hash(json_t *summary, const char *key, uint64_t hash)
{
    json_object_set_new(summary, key, json_sprintf("%016" PRIx64, hash));
}

static void print_grouped(long long number)
{
    if (llabs(number) >= 1000) print_grouped(number / 1000);
    if (llabs(number) >= 1000) printf(",%03lld", llabs(number % 1000));
    else printf("%lld", number);
}

static void print_bytes(double bytes)
{
    static const char *const UNITS[] = {"bytes", "kB", "MB", "GB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < COUNT(UNITS); unit++) bytes /= 1000;
    printf("%.4g %s", bytes, UNITS[unit]);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

static void print_value(const char *key, json_t *value)
{
    const double number = json_number_value(value);
    if (json_is_object(value)) {
        const char *name, *separator = "";
        json_t *member;
        json_object_foreach (value, name, member) {
            printf("%s%s ", separator, name);
            print_value(name, member);
            separator = ", ";
        }
    } else if (json_is_string(value)) fputs(json_string_value(value), stdout);
    else if (json_is_boolean(value)) fputs(json_is_true(value) ? "yes" : "no", stdout);
    else if (ends_with(key, "_bytes")) print_bytes(number);
    else if (ends_with(key, "_ms")) printf("%.*f ms", number < 100 ? 3 : 0, number);
    else if (ends_with(key, "_kilogauss")) printf("%g kG", number);
    else if (json_is_integer(value)) print_grouped(json_integer_value(value));
    else printf("%g", number);
}

static void print_label(const char *key)
{
    const bool has_unit =
        ends_with(key, "_bytes") || ends_with(key, "_ms") || ends_with(key, "_kilogauss");
    int length = has_unit ? (int)(strrchr(key, '_') - key) : (int)strlen(key);
    for (int i = 0; i < length; i++) putchar(key[i] == '_' ? ' ' : key[i]);
    if (ends_with(key, "_bytes")) length += printf(" size");
    if (ends_with(key, "_ms")) length += printf(" time");
    printf("%*s ", length < LABEL_WIDTH ? LABEL_WIDTH - length : 0, "");
}

void summary_print(json_t *summary, bool as_json)
{
    report_clear_progress();
    if (as_json) {
        json_dumpf(summary, stdout, JSON_REAL_PRECISION(7));
        putchar('\n');
        return;
    }
    const char *key;
    json_t *value;
    json_object_foreach (summary, key, value) {
        if (json_is_object(value) && !json_object_size(value)) continue;
        print_label(key);
        print_value(key, value);
        putchar('\n');
    }
}
