/* The document's notation, and its numbers in bytes. */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_NOTATION_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_NOTATION_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Stands for an integer of any size. `>>` rounds it down, and `& (2^n - 1)` is `% 2^n`. */
typedef int64_t Int;

static inline Int power(Int exponent) { return (Int)1 << exponent; }
static inline Int wrapped(Int n, Int count) { return n & (power(count) - 1); }
static inline Int least(Int a, Int b) { return a < b ? a : b; }
static inline Int greatest(Int a, Int b) { return a > b ? a : b; }
static inline Int limited(Int n, Int low, Int high) { return least(greatest(n, low), high); }
static inline Int signed_of(Int n) { return n % 2 == 0 ? n >> 1 : -((n + 1) >> 1); }

static inline Int length_of(Int n)
{
    Int bits = 0;
    while (n >> bits) bits++;
    return bits;
}

static inline Int level(Int n, Int low, Int shift, Int count)
{
    return limited((n - low) >> shift, 0, count - 1);
}

static inline Int log_of(float v)
{
    uint32_t bits;
    memcpy(&bits, &v, sizeof bits);
    const Int s = bits >> 15, f = s % 256;
    return s - (Int)127 * 256 + (f * (256 - f) * 89 >> 16);
}

static inline float float_of_bits(uint64_t number)
{
    const uint32_t bits = (uint32_t)number;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Bytes as a string of bits, each byte's lowest first. That makes whole bytes little-endian. */
typedef struct Bits {
    const uint8_t *bytes;
    uint64_t length, used; /* in bits */
} Bits;

static inline Bits bits_of(const uint8_t *bytes, uint64_t count)
{
    return (Bits){bytes, 8 * count, 0};
}

/* Beyond the end they are 0, and `used` goes on. */
static inline uint64_t take(Bits *bits, Int count)
{
    uint64_t value = 0;
    for (Int i = 0; i < count; i++, bits->used++)
        if (bits->used < bits->length)
            value |= (uint64_t)(bits->bytes[bits->used / 8] >> bits->used % 8 & 1) << i;
    return value;
}

static inline float take_float(Bits *bits) { return float_of_bits(take(bits, 32)); }

#endif
