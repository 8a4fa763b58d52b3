#include "npy/convert.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are little-endian");

/* A file does not say how its long doubles are encoded. Like NumPy, take them for this machine's.
 */
static bool is_number(const NpyStoredField *field)
{
    const bool wide = field->bytes == 2 || field->bytes == 4 || field->bytes == 8;
    return field->kind == 'f' ? wide || field->bytes == sizeof(long double)
                              : strchr("uib", field->kind) && (wide || field->bytes == 1);
}

static bool same_encoding(const NpyStoredField *source, const NpyField *field)
{
    return source->kind == field->kind && source->bytes == field->bytes && !source->big_endian;
}

/* A column that came from a text file may have kept spaces, or the file's byte-order mark, which
 * NumPy writes as an escape. */
static bool is_spelling_of(const char *stored, const char *name)
{
    static const char MARK[] = "\\ufeff";
    if (!strncmp(stored, MARK, strlen(MARK))) stored += strlen(MARK);
    stored += strspn(stored, " ");
    if (strncasecmp(stored, name, strlen(name)) != 0) return false;
    stored += strlen(name);
    return !stored[strspn(stored, " ")];
}

/* The exact name, or else its only other spelling. Plain numbers have no name. */
static bool find_field(const char *path, const NpyHeader *header, const char *name,
                       const NpyStoredField **found)
{
    const NpyStoredField *rival = NULL;
    *found = NULL;
    for (size_t i = 0; i < header->field_count; i++) {
        const NpyStoredField *field = &header->fields[i];
        if (!is_spelling_of(field->name, name)) continue;
        rival = *found;
        *found = field;
        if (!strcmp(field->name, name)) return true;
    }
    return !rival || FAILURE("%s has the fields '%s' and '%s', either of which may be '%s'", path,
                             rival->name, (*found)->name, name);
}

static bool fail_missing(const char *path, const NpyHeader *header, const NpyType *type,
                         const char *name)
{
    enum { MOST_LISTED = 30 };
    if (header->structured) {
        failure_record("%s has no field '%s' among", path, name);
        for (size_t i = 0; i < header->field_count && i < MOST_LISTED; i++)
            if (*header->fields[i].name)
                failure_record("%s '%s'", failure_message(), header->fields[i].name);
        failure_record("%s%s; it needs", failure_message(),
                       header->field_count > MOST_LISTED ? " and more" : "");
    } else {
        failure_record("%s holds plain numbers; it needs records, as from DataFrame.to_records, "
                       "with the fields",
                       path);
    }
    for (size_t i = 0; i < type->field_count; i++)
        if (!type->fields[i].optional)
            failure_record("%s%s %s", failure_message(), i ? "," : "", type->fields[i].name);
    return false;
}

static bool check_source(const char *path, const NpyStoredField *source, const NpyField *field)
{
    if (!is_number(source))
        return FAILURE("%s: %s has the type %c%" PRIu64 ", which is no integer or float", path,
                       field->name ? field->name : "the array", source->kind,
                       source->bytes / (source->kind == 'U' ? 4 : 1));
    if (source->count != field->count)
        return FAILURE("%s: field %s has %" PRIu64 " values a record, not %d", path, source->name,
                       source->count, field->count);
    return true;
}

bool npy_plan_conversion(NpyConversion *conversion, const char *path, const NpyHeader *header,
                         const NpyType *type)
{
    *conversion = (NpyConversion){
        .path = path, .type = type, .identical = header->record_bytes == type->record_bytes};
    if (header->rank == 2 && !header->structured) conversion->columns = header->shape[1];
    if (header->structured && !type->fields->name)
        return FAILURE("%s holds records with fields; it needs plain numbers", path);
    uint64_t offset = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        const NpyField *field = &type->fields[i];
        const NpyStoredField *source;
        if (!find_field(path, header, field->name ? field->name : "", &source)) return false;
        if (!source && !field->optional) return fail_missing(path, header, type, field->name);
        if (source && !check_source(path, source, field)) return false;
        conversion->sources[i] = source;
        conversion->identical &= source && source->offset == offset && same_encoding(source, field);
        offset += (uint64_t)field->bytes * field->count;
    }
    return true;
}

/* Holds any stored value exactly. */
typedef struct Number {
    bool is_integer;
    __int128 integer;
    long double real;
} Number;

static double decode_float(uint64_t bits, uint64_t bytes)
{
    const union {
        uint64_t bits;
        float single;
        double twice;
    } value = {bits};
    if (bytes > 2) return bytes == 4 ? value.single : value.twice;
    const int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    const double half = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -half : half;
}

static Number load_long_double(const NpyStoredField *source, const uint8_t *stored)
{
    Number number = {0};
    for (size_t i = 0; i < sizeof number.real; i++)
        ((uint8_t *)&number.real)[i] = stored[source->big_endian ? sizeof number.real - 1 - i : i];
    return number;
}

static Number load_number(const NpyStoredField *source, const uint8_t *stored)
{
    uint64_t bits = 0;
    if (source->bytes > sizeof bits) return load_long_double(source, stored);
    for (uint64_t i = 0; i < source->bytes; i++)
        bits = bits << 8 | stored[source->big_endian ? i : source->bytes - 1 - i];
    if (source->kind == 'f') return (Number){.real = decode_float(bits, source->bytes)};
    if (source->kind == 'b') bits = bits != 0;
    const __int128 span = (__int128)1 << 8 * source->bytes;
    const bool is_negative = source->kind == 'i' && bits >= span / 2;
    return (Number){.is_integer = true, .integer = is_negative ? bits - span : bits};
}

static long double as_real(Number number)
{
    return number.is_integer ? (long double)number.integer : number.real;
}

static bool store_float(Number number, const NpyField *field, uint8_t *target)
{
    const long double real = as_real(number);
    const double twice = (double)real;
    const float single = (float)real;
    if (field->bytes == sizeof twice) memcpy(target, &twice, sizeof twice);
    else memcpy(target, &single, sizeof single);
    return isfinite(field->bytes == sizeof twice ? twice : single) || !isfinite(real);
}

static bool store_integer(Number number, const NpyField *field, uint8_t *target)
{
    if (!number.is_integer && !(fabsl(number.real) < 0x1p64 && number.real == truncl(number.real)))
        return false;
    const __int128 integer = number.is_integer ? number.integer : (__int128)number.real;
    const __int128 span = (__int128)1 << 8 * field->bytes;
    const __int128 lowest = field->kind == 'i' ? -span / 2 : 0;
    for (int i = 0; i < field->bytes; i++) target[i] = (uint8_t)((uint64_t)integer >> 8 * i);
    return integer >= lowest && integer < lowest + span;
}

/* Enough to show why a float is no whole number. */
static int digits_of(const NpyStoredField *source)
{
    if (source->kind != 'f' || source->bytes > sizeof(double)) return DECIMAL_DIG;
    return source->bytes == sizeof(double) ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
}

static bool fail_value(const NpyConversion *conversion, uint64_t index, size_t field_index,
                       uint64_t element, Number number)
{
    const NpyField *field = &conversion->type->fields[field_index];
    const uint64_t columns = conversion->columns;
    char *place =
        columns ? must_format("entry [%" PRIu64 ", %" PRIu64 "]", index / columns, index % columns)
                : must_format("record %" PRIu64, index);
    char *name = must_format(field->count > 1 ? "%s[%" PRIu64 "]" : "%s",
                             field->name ? field->name : "the value", element);
    failure_record("%s: %s: %s is %.*Lg, which does not fit %c%d", conversion->path, place, name,
                   digits_of(conversion->sources[field_index]), as_real(number), field->kind,
                   field->bytes);
    free(place);
    free(name);
    return false;
}

bool npy_convert(const NpyConversion *conversion, uint64_t index, const uint8_t *stored,
                 uint8_t *record)
{
    for (size_t i = 0; i < conversion->type->field_count; i++) {
        const NpyField *field = &conversion->type->fields[i];
        const NpyStoredField *source = conversion->sources[i];
        const size_t bytes = (size_t)field->count * field->bytes;
        if (!source) memset(record, 0, bytes);
        else if (same_encoding(source, field)) memcpy(record, stored + source->offset, bytes);
        else
            for (uint64_t k = 0; k < field->count; k++) {
                const Number number =
                    load_number(source, stored + source->offset + k * source->bytes);
                if (!(field->kind == 'f' ? store_float : store_integer)(number, field,
                                                                        record + k * field->bytes))
                    return fail_value(conversion, index, i, k, number);
            }
        record += bytes;
    }
    return true;
}
