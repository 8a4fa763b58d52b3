#include "npy/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are little-endian");

static bool is_number(const NpyStoredField *field)
{
    const bool wide = field->bytes == 2 || field->bytes == 4 || field->bytes == 8;
    return field->kind == 'f' ? wide : strchr("uib", field->kind) && (wide || field->bytes == 1);
}

static bool same_encoding(const NpyStoredField *source, const NpyField *field)
{
    return source->kind == field->kind && source->bytes == field->bytes && !source->big_endian;
}

/* The exact name, or else the only one that differs in case alone. Plain numbers have no name. */
static const NpyStoredField *find_field(const NpyHeader *header, const char *name)
{
    const NpyStoredField *similar = NULL;
    int similar_count = 0;
    for (size_t i = 0; i < header->field_count; i++) {
        if (!strcmp(header->fields[i].name, name)) return &header->fields[i];
        if (strcasecmp(header->fields[i].name, name) != 0) continue;
        similar = &header->fields[i];
        similar_count++;
    }
    return similar_count == 1 ? similar : NULL;
}

static bool fail_missing(const char *path, const NpyHeader *header, const NpyType *type,
                         const char *name)
{
    if (header->structured) failure_record("%s has no field '%s'; it needs", path, name);
    else failure_record("%s holds plain numbers; it needs records with the fields", path);
    for (size_t i = 0; i < type->field_count; i++)
        if (!type->fields[i].optional)
            failure_record("%s%s %s", failure_message(), i ? "," : "", type->fields[i].name);
    return false;
}

static bool check_source(const char *path, const NpyStoredField *source, const NpyField *field)
{
    if (!is_number(source))
        return FAILURE("%s: %s has the type %c%" PRIu64
                       ", not an integer or float of up to 8 bytes",
                       path, field->name ? field->name : "the array", source->kind, source->bytes);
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
        const NpyStoredField *source = find_field(header, field->name ? field->name : "");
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
    double real;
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

static Number load_number(const NpyStoredField *source, const uint8_t *stored)
{
    uint64_t bits = 0;
    for (uint64_t i = 0; i < source->bytes; i++)
        bits = bits << 8 | stored[source->big_endian ? i : source->bytes - 1 - i];
    if (source->kind == 'f') return (Number){.real = decode_float(bits, source->bytes)};
    const __int128 span = (__int128)1 << 8 * source->bytes;
    const bool is_negative = source->kind == 'i' && bits >= span / 2;
    return (Number){.is_integer = true, .integer = is_negative ? bits - span : bits};
}

static double as_real(Number number)
{
    return number.is_integer ? (double)number.integer : number.real;
}

static bool store_float(Number number, const NpyField *field, uint8_t *target)
{
    const double real = as_real(number);
    const float single = (float)real;
    if (field->bytes == sizeof real) memcpy(target, &real, sizeof real);
    else memcpy(target, &single, sizeof single);
    return field->bytes == sizeof real || isfinite(single) || !isfinite(real);
}

static bool store_integer(Number number, const NpyField *field, uint8_t *target)
{
    if (!number.is_integer && !(fabs(number.real) < 0x1p64 && number.real == trunc(number.real)))
        return false;
    const __int128 integer = number.is_integer ? number.integer : (__int128)number.real;
    const __int128 span = (__int128)1 << 8 * field->bytes;
    const __int128 lowest = field->kind == 'i' ? -span / 2 : 0;
    for (int i = 0; i < field->bytes; i++) target[i] = (uint8_t)((uint64_t)integer >> 8 * i);
    return integer >= lowest && integer < lowest + span;
}

static bool fail_value(const NpyConversion *conversion, uint64_t index, const NpyField *field,
                       Number number)
{
    const uint64_t columns = conversion->columns;
    if (columns)
        failure_record("entry [%" PRIu64 ", %" PRIu64 "]", index / columns, index % columns);
    else failure_record("record %" PRIu64, index);
    return FAILURE("%s: %s: %s is %.15g, which does not fit %c%d", conversion->path,
                   failure_message(), field->name ? field->name : "the value", as_real(number),
                   field->kind, field->bytes);
}

bool npy_convert(const NpyConversion *conversion, uint64_t index, const uint8_t *stored,
                 uint8_t *record)
{
    for (size_t i = 0; i < conversion->type->field_count; i++) {
        const NpyField *field = &conversion->type->fields[i];
        const NpyStoredField *source = conversion->sources[i];
        for (uint64_t k = 0; k < field->count; k++, record += field->bytes) {
            const Number number =
                source ? load_number(source, stored + source->offset + k * source->bytes)
                       : (Number){.is_integer = true};
            if (!(field->kind == 'f' ? store_float : store_integer)(number, field, record))
                return fail_value(conversion, index, field, number);
        }
    }
    return true;
}
