#include "api/cases.h"

static const uint32_t NUMBERS[] = {2, 3, 5, 7, 11};

START_TEST(records_survive_copies_and_growth)
{
    tpcgpu_buffer *from =
        filled_buffer(test_context, TPCGPU_RECORD_U32, _i / 3, NUMBERS, COUNT(NUMBERS));
    tpcgpu_buffer *to = new_buffer(test_context, TPCGPU_RECORD_U32, _i % 3);
    ASSERT_OK(tpcgpu_buffer_copy(to, from));
    ASSERT_OK(tpcgpu_buffer_resize(to, 100000));
    ck_assert_uint_eq(buffer_info(to).length, 100000);
    uint32_t read[3];
    ASSERT_OK(tpcgpu_buffer_read(to, 2, 3, read));
    for (size_t i = 0; i < COUNT(read); i++) ck_assert_uint_eq(read[i], NUMBERS[2 + i]);
    ASSERT_OK(tpcgpu_buffer_destroy(from));
    ASSERT_OK(tpcgpu_buffer_destroy(to));
}
END_TEST

START_TEST(wrapped_memory_never_grows)
{
    uint32_t memory[4] = {0};
    tpcgpu_buffer *buffer;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, memory, 1, 4,
                                 &buffer));
    ASSERT_FAILS(tpcgpu_buffer_write(buffer, NUMBERS, 5), TPCGPU_ERROR_CAPACITY,
                 "room for 4 records, but 5 are needed");
    ck_assert_uint_eq(buffer_info(buffer).needed, 5);
    ck_assert_uint_eq(buffer_info(buffer).length, 1);
    ASSERT_OK(tpcgpu_buffer_write(buffer, NUMBERS, 4));
    ck_assert_mem_eq(memory, NUMBERS, sizeof memory);
    ASSERT_FAILS(tpcgpu_buffer_write(buffer, memory + 1, 2), TPCGPU_ERROR_ARGUMENT, "overlap");
    ASSERT_OK(tpcgpu_buffer_destroy(buffer));
}
END_TEST

START_TEST(impossible_buffers_are_refused)
{
    uint32_t memory[4];
    tpcgpu_buffer *buffer;
    const tpcgpu_record u32 = TPCGPU_RECORD_U32;
    const tpcgpu_memory host = TPCGPU_MEMORY_HOST;
    ASSERT_FAILS(tpcgpu_buffer_create(test_context, 0, host, &buffer), TPCGPU_ERROR_ARGUMENT,
                 "TPCGPU_RECORD_");
    ASSERT_FAILS(tpcgpu_buffer_create(test_context, u32, 3, &buffer), TPCGPU_ERROR_ARGUMENT,
                 "TPCGPU_MEMORY_");
    ASSERT_FAILS(tpcgpu_buffer_wrap(test_context, u32, host, NULL, 0, 1, &buffer),
                 TPCGPU_ERROR_ARGUMENT, "data is NULL");
    ASSERT_FAILS(tpcgpu_buffer_wrap(test_context, u32, host, memory, 5, 4, &buffer),
                 TPCGPU_ERROR_ARGUMENT, "length of 5");
    ASSERT_FAILS(tpcgpu_buffer_wrap(test_context, u32, host, (char *)memory + 2, 1, 1, &buffer),
                 TPCGPU_ERROR_ARGUMENT, "aligned to 4");
    ck_assert_ptr_null(buffer);
    if (strcmp(test_backend, "cpu") != 0)
        ASSERT_FAILS(
            tpcgpu_buffer_wrap(test_context, u32, TPCGPU_MEMORY_DEVICE, memory, 4, 4, &buffer),
            TPCGPU_ERROR_ARGUMENT, "is host memory");

    buffer = filled_buffer(test_context, u32, TPCGPU_MEMORY_DEVICE, NUMBERS, 5);
    ASSERT_FAILS(tpcgpu_buffer_resize(buffer, UINT64_MAX / 2), TPCGPU_ERROR_MEMORY, "no memory");
    ASSERT_FAILS(tpcgpu_buffer_read(buffer, 2, 4, memory), TPCGPU_ERROR_ARGUMENT, "cannot read");
    ASSERT_FAILS(tpcgpu_buffer_read(buffer, 2, UINT64_MAX, memory), TPCGPU_ERROR_ARGUMENT,
                 "cannot read");
    ck_assert_uint_eq(buffer_info(buffer).length, 5);
    ASSERT_OK(tpcgpu_buffer_destroy(buffer));
}
END_TEST

START_TEST(const_memory_can_only_be_read)
{
    tpcgpu_buffer *view, *copy = new_buffer(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_DEVICE);
    ASSERT_OK(tpcgpu_buffer_wrap_const(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, NUMBERS,
                                       5, &view));
    ASSERT_OK(tpcgpu_buffer_copy(copy, view));
    assert_same_bytes(copy, view);
    ASSERT_FAILS(tpcgpu_buffer_copy(view, copy), TPCGPU_ERROR_ARGUMENT, "can only be read");
    ASSERT_FAILS(tpcgpu_buffer_resize(view, 1), TPCGPU_ERROR_ARGUMENT, "can only be read");
    tpcgpu_buffer_destroy(view);
    tpcgpu_buffer_destroy(copy);
}
END_TEST

void add_buffer_tests(Suite *suite)
{
    TCase *buffers = add_case(suite, "buffers", "");
    tcase_add_loop_test(buffers, records_survive_copies_and_growth, 0, 9);
    tcase_add_test(buffers, wrapped_memory_never_grows);
    tcase_add_test(buffers, const_memory_can_only_be_read);
    tcase_add_test(buffers, impossible_buffers_are_refused);
}
