/* The .npy reader, on files laid out as NumPy can write them. */
#include <stdio.h>

#include "shell.h"

#define HEADER(type, shape) "{'descr': " type ", 'fortran_order': False, 'shape': " shape ", }"
#define BYTES(literal) literal, sizeof(literal) - 1
#define PLACE "('sector', '|u1'), ('row', '|u1'), ('pad', '<u2')"

typedef struct Sample {
    const char *header, *data;
    size_t bytes;
} Sample;

/* Each holds one digit: time 258, charge 1.5, sector 1, row 3, pad 4. */
static const Sample DIGITS[] = {
    {HEADER(
         "[(((1, ')'), '\\time'), ('|u1', (1,)), (2,)), (u'time', '<u2'), ('charge', '<f2'), " PLACE
         "]",
         "(1,)"),
     BYTES("??"
           "\2\1"
           "\0\x3E"
           "\1\3\4\0")},
    {HEADER("[('time', '<u4'), ('charge', '<f4'), " PLACE "]", "(1,)"), BYTES("\2\1\0\0"
                                                                              "\0\0\xC0\x3F"
                                                                              "\1\3\4\0")},
    {HEADER("[('time', '>u4'), ('charge', '>f8'), " PLACE "]", "()"), BYTES("\0\0\1\2"
                                                                            "\x3F\xF8\0\0\0\0\0\0"
                                                                            "\1\3\4\0")},
    {HEADER("[" PLACE ", ('', '|V2'), ('Charge', '<f2'), (('bin', 'time'), '<f4')]", "(1L,)"),
     BYTES("\1\3\4\0"
           "??"
           "\0\x3E"
           "\0\0\x81\x43")},
    {HEADER("[('\\ufefftime', '<u2'), (' Charge ', '<f2'), " PLACE "]", "(1,)"),
     BYTES("\2\1\0\x3E\1\3\4\0")},
    {"{\"shape\": (1, 1), \"fortran_order\": True, \"descr\": [(\"it's\", '<U1'), ('n', [('a', "
     "'|u1', (2,))]),"
     " ('pad', '<i8'), ('row', '|i1'), ('sector', '|b1'), ('time', '<i2'), ('charge', '<f4', "
     "(1,))]}",
     BYTES("????"
           "??"
           "\4\0\0\0\0\0\0\0"
           "\3\1\2\1"
           "\0\0\xC0\x3F")},
};

START_TEST(every_layout_gives_the_same_record)
{
    for (int version = 1; version <= 3; version++) {
        write_raw_npy("a.npy", version, DIGITS[_i].header, DIGITS[_i].data, DIGITS[_i].bytes);
        uint64_t length;
        tpcgpu_digit *digit = load_records("a.npy", &NPY_DIGIT, &length);
        ck_assert_uint_eq(length, 1);
        ck_assert(!memcmp(digit, &(tpcgpu_digit){258, 1.5f, 1, 3, 4}, sizeof *digit));
        free(digit);
    }
}
END_TEST

START_TEST(fortran_order_is_transposed)
{
    const int64_t stored[] = {-1, 10, 1, 11, 2, 12};
    const int32_t expected[] = {-1, 1, 2, 10, 11, 12};
    write_raw_npy("a.npy", 1, "{'descr': '<i8', 'fortran_order': True, 'shape': (2, 3), }", stored,
                  sizeof stored);
    int32_t *values = load_records("a.npy", &NPY_I32, NULL);
    ck_assert_mem_eq(values, expected, sizeof expected);
    free(values);
}
END_TEST

static const struct {
    const NpyType *type;
    Sample sample;
    const char *message;
} FAULTS[] = {
    {&NPY_U8, {HEADER("'<i2'", "(2,)"), BYTES("\xFF\0\0\1")}, "a.npy: record 1: the value is 256"},
    {&NPY_U8,
     {HEADER("'|i1'", "(2, 3)"), BYTES("12345\xFF")},
     "a.npy: entry [1, 2]: the value is -1"},
    {&NPY_U32, {HEADER("'|i1'", "(1,)"), BYTES("\xFF")}, "is -1, which does not fit u4"},
    {&NPY_I32, {HEADER("'<u4'", "(1,)"), BYTES("\0\0\0\x80")}, "is 2147483648"},
    {&NPY_U32, {HEADER("'<f4'", "(1,)"), BYTES("\0\0\xC0\x7F")}, "is nan"},
    {&NPY_F32, {HEADER("'<f8'", "(1,)"), BYTES("\0\0\0\0\0\0\0\x70")}, "does not fit f4"},
    {&NPY_DIGIT,
     {HEADER("[('time', '<f2'), ('charge', '|u1'), " PLACE "]", "(1,)"), BYTES("\0\x3E\1\1\3\4\0")},
     "a.npy: record 0: time is 1.5"},
    {&NPY_U32, {HEADER("'<f8'", "(1,)"), BYTES("\1\0\0\0\0\0\x08\x40")}, "is 3.0000000000000004,"},
    {&NPY_U32, {HEADER("'<u8'", "(1,)"), BYTES("\1\0\0\0\0\0\0\x80")}, "is 9223372036854775809,"},
    {&NPY_ITS_HIT,
     {HEADER("[('alpha', '|u1'), ('x', '|u1'), ('y', '|u1'), ('z', '|u1'), ('cov', '>f8', (3,))]",
             "(1,)"),
      BYTES("1234"
            "12345678"
            "12345678"
            "p2345678")},
     "a.npy: record 0: cov[2] is 2.8"},
    {&NPY_DIGIT,
     {HEADER("[('Time', '<u4'), ('TIME', '<u4')]", "(0,)"), BYTES("")},
     "'Time' and 'TIME'"},
    {&NPY_DIGIT,
     {HEADER("[('time', '<u4'), " PLACE "]", "(0,)"), BYTES("")},
     "no field 'charge' among 'time' 'sector'"},
    {&NPY_DIGIT, {HEADER("[('time', '<u4', (2,))]", "(0,)"), BYTES("")}, "time has 2 values"},
    {&NPY_DIGIT, {HEADER("[('time', '<M8[ns]')]", "(0,)"), BYTES("")}, "time has the type M8"},
    {&NPY_DIGIT, {HEADER("'<f8'", "(0, 5)"), BYTES("")}, "fields time, charge, sector, row, pad"},
    {&NPY_U32, {HEADER("[" PLACE "]", "(0,)"), BYTES("")}, "needs plain numbers"},
    {&NPY_DIGIT, {HEADER("[" PLACE ", ('note', '|O')]", "(1,)"), BYTES("pickle")}, "field 'note'"},
    {&NPY_U32, {HEADER("'|O'", "(1,)"), BYTES("pickle")}, "Python objects"},
    {&NPY_U32, {HEADER("'<u4'", "(2,)"), BYTES("1234567")}, "cut short"},
    {&NPY_U32, {HEADER("'<u4'", "(1,)"), BYTES("12345")}, "too long"},
    {&NPY_U32, {HEADER("'<u4'", "(4611686018427387904,)"), BYTES("")}, "cut short"},
    {&NPY_U32, {HEADER("'<u4'", "(4294967296, 4294967296)"), BYTES("")}, "malformed"},
    {&NPY_U32, {HEADER("'<u4'", "(-1,)"), BYTES("")}, "malformed"},
    {&NPY_U32, {"{'descr': '<u4", BYTES("")}, "malformed"},
};

START_TEST(a_fault_is_named)
{
    const Sample *sample = &FAULTS[_i].sample;
    uint64_t length;
    write_raw_npy("a.npy", 1, sample->header, sample->data, sample->bytes);
    ck_assert(!npy_load("a.npy", FAULTS[_i].type, &length));
    ck_assert_msg(strstr(failure_message(), FAULTS[_i].message), "%s", failure_message());
}
END_TEST

START_TEST(a_damaged_header_is_read_or_refused)
{
    static const char SYMBOLS[] = "()[]{},:'\"\\ <>|019uifUV";
    Random random = {1};
    for (int round = 0; round < 2000; round++) {
        const Sample *sample = &DIGITS[round % COUNT(DIGITS)];
        char *header = must_format("%s", sample->header);
        for (int i = 0; i <= round % 3; i++)
            header[random_below(&random, strlen(header))] =
                SYMBOLS[random_below(&random, strlen(SYMBOLS))];
        remove("a.npy");
        write_raw_npy("a.npy", 1, header, sample->data, sample->bytes);
        uint64_t length;
        void *records = npy_load("a.npy", &NPY_DIGIT, &length);
        ck_assert_msg(records ? length == 1 : !strncmp(failure_message(), "a.npy", 5), "%s",
                      header);
        free(records);
        free(header);
    }
}
END_TEST

START_TEST(every_type_covers_its_record)
{
    const NpyType *type = npy_type_of(_i);
    size_t bytes = 0;
    for (size_t i = 0; i < type->field_count; i++)
        bytes += type->fields[i].bytes * type->fields[i].count;
    ck_assert_uint_eq(bytes, type->record_bytes);
    ck_assert_uint_le(type->field_count, NPY_MAX_FIELDS);
}
END_TEST

void add_npy_tests(Suite *suite)
{
    TCase *npy = add_shell_case(suite, "npy");
    tcase_add_loop_test(npy, every_layout_gives_the_same_record, 0, COUNT(DIGITS));
    tcase_add_test(npy, fortran_order_is_transposed);
    tcase_add_loop_test(npy, a_fault_is_named, 0, COUNT(FAULTS));
    tcase_add_test(npy, a_damaged_header_is_read_or_refused);
    tcase_add_loop_test(npy, every_type_covers_its_record, TPCGPU_RECORD_BYTE,
                        TPCGPU_RECORD_ITS_TRACK + 1);
}
