#include "buffer.h"

#include <inttypes.h>
#include <stdalign.h>

/* Above any memory, and low enough that no size made from it overflows. */
#define MAX_BUFFER_BYTES (UINT64_C(1) << 56)

#define RECORD(id, type) [id] = {#id, sizeof(type), alignof(type)}
static const struct {
    const char *name;
    uint32_t bytes, alignment;
} RECORDS[] = {
    RECORD(TPCGPU_RECORD_BYTE, uint8_t),
    RECORD(TPCGPU_RECORD_U32, uint32_t),
    RECORD(TPCGPU_RECORD_I32, int32_t),
    RECORD(TPCGPU_RECORD_DIGIT, tpcgpu_digit),
    RECORD(TPCGPU_RECORD_CLUSTER, tpcgpu_cluster),
    RECORD(TPCGPU_RECORD_TRACK, tpcgpu_track),
    RECORD(TPCGPU_RECORD_TRACK_HIT, tpcgpu_track_hit),
    RECORD(TPCGPU_RECORD_ITS_HIT, tpcgpu_its_hit),
    RECORD(TPCGPU_RECORD_ITS_TRACK, tpcgpu_its_track),
    RECORD(TPCGPU_RECORD_U64, uint64_t),
    RECORD(TPCGPU_RECORD_PAGE, tpcgpu_page),
    RECORD(TPCGPU_RECORD_TRACK_EXTRA, tpcgpu_track_extra),
};

_Static_assert(sizeof(tpcgpu_digit) == 12 && sizeof(tpcgpu_cluster) == 12 &&
                   sizeof(tpcgpu_track) == 120 && sizeof(tpcgpu_track_hit) == 8 &&
                   sizeof(tpcgpu_its_hit) == 32 && sizeof(tpcgpu_its_track) == 184,
               "records have no padding");

uint32_t record_bytes(tpcgpu_record record) { return RECORDS[record].bytes; }

static void release_memory(tpcgpu_buffer *buffer)
{
    tpcgpu_array *array = &buffer->array;
    if (array->can_grow)
        context_release(buffer->context, array->memory, array->data,
                        array->capacity * array->record_bytes);
}

static void finalize(void *object)
{
    tpcgpu_buffer *buffer = object;
    release_memory(buffer);
    handle_release(buffer->context);
}

const HandleType BUFFER_TYPE = {"tpcgpu_buffer", finalize};

static tpcgpu_status check_free(const tpcgpu_buffer *buffer, bool for_writing, const char *argument)
{
    TRY(handle_check(buffer, &BUFFER_TYPE, argument));
    if (for_writing && buffer->is_const)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s wraps const memory, and can only be read", argument);
    if (buffer->is_written || (for_writing && buffer->readers))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s is in use by a started call; wait for it first",
                    argument);
    return TPCGPU_OK;
}

tpcgpu_status buffer_check(const tpcgpu_buffer *buffer, const tpcgpu_context *context,
                           tpcgpu_record record, bool for_writing, const char *argument)
{
    TRY(check_free(buffer, for_writing, argument));
    if (buffer->context != context)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s belongs to another context", argument);
    if (buffer->record != record)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s holds %s, but must hold %s", argument,
                    RECORDS[buffer->record].name, RECORDS[record].name);
    return TPCGPU_OK;
}

static bool array_overlaps(const tpcgpu_array *output, const void *data, uint64_t bytes)
{
    const uintptr_t begin = (uintptr_t)output->data, other = (uintptr_t)data;
    const uint64_t room = output->capacity * output->record_bytes;
    return room && bytes && begin < other + bytes && other < begin + room;
}

bool buffer_overlaps(const tpcgpu_buffer *output, const tpcgpu_buffer *other, bool other_is_output)
{
    const tpcgpu_array *array = &other->array;
    const uint64_t records = other_is_output ? array->capacity : array->length;
    return output == other ||
           array_overlaps(&output->array, array->data, records * array->record_bytes);
}

static tpcgpu_status copy_records(const tpcgpu_buffer *buffer, void *to, const void *from,
                                  uint64_t length)
{
    const tpcgpu_context *context = buffer->context;
    if (length == 0) return TPCGPU_OK;
    return context->backend->copy(context->device, to, from, length * buffer->array.record_bytes);
}

tpcgpu_status buffer_check_room(tpcgpu_buffer *buffer, uint64_t length)
{
    const tpcgpu_array *array = &buffer->array;
    if (tpcgpu_can_hold(array, length)) return TPCGPU_OK;
    buffer->needed = length;
    return FAIL(TPCGPU_ERROR_CAPACITY,
                "a wrapped buffer of %s has room for %" PRIu64 " records, but %" PRIu64
                " are needed",
                RECORDS[buffer->record].name, array->capacity, length);
}

static tpcgpu_status grow(tpcgpu_buffer *buffer, uint64_t length, uint64_t kept)
{
    tpcgpu_array *array = &buffer->array;
    TRY(buffer_check_room(buffer, length));
    if (length > MAX_BUFFER_BYTES / array->record_bytes)
        return FAIL(TPCGPU_ERROR_MEMORY, "no memory holds %" PRIu64 " records", length);

    const uint64_t capacity = array->capacity ? with_spare_room(length) : length;
    if (buffer->is_written && !kept) { /* an output need not hold its memory twice */
        release_memory(buffer);
        array->data = NULL;
        array->capacity = 0;
    }
    void *data;
    TRY(context_allocate(buffer->context, array->memory, capacity * array->record_bytes, &data));
    const tpcgpu_status status = copy_records(buffer, data, array->data, kept);
    if (status != TPCGPU_OK) {
        context_release(buffer->context, array->memory, data, capacity * array->record_bytes);
        return status;
    }
    release_memory(buffer);
    array->data = data;
    array->capacity = capacity;
    return TPCGPU_OK;
}

static tpcgpu_status set_length(tpcgpu_buffer *buffer, uint64_t length, uint64_t kept)
{
    if (length > buffer->array.capacity) TRY(grow(buffer, length, kept));
    buffer->array.length = length;
    return TPCGPU_OK;
}

tpcgpu_status buffer_resize_array(tpcgpu_array *array, uint64_t length)
{
    void *buffer = (char *)array - offsetof(tpcgpu_buffer, array);
    return set_length(buffer, length, array->length);
}

tpcgpu_status tpcgpu_buffer_create(tpcgpu_context *context, tpcgpu_record record,
                                   tpcgpu_memory memory, tpcgpu_buffer **buffer)
{
    REQUIRE_POINTER(buffer);
    *buffer = NULL;
    TRY(handle_check(context, &CONTEXT_TYPE, "context"));
    if (record < 1 || (size_t)record >= sizeof RECORDS / sizeof *RECORDS)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%d is not a TPCGPU_RECORD_* type", record);
    TRY(check_memory_kind(memory));
    tpcgpu_buffer *created = handle_create(&BUFFER_TYPE, sizeof *created);
    if (!created) return TPCGPU_ERROR_MEMORY;
    created->context = handle_retain(context);
    created->record = record;
    created->array =
        (tpcgpu_array){.memory = memory, .record_bytes = RECORDS[record].bytes, .can_grow = 1};
    *buffer = created;
    return TPCGPU_OK;
}

static tpcgpu_status borrow(tpcgpu_buffer *buffer, void *data, uint64_t length, uint64_t capacity)
{
    tpcgpu_array *array = &buffer->array;
    const uint32_t alignment = RECORDS[buffer->record].alignment;
    if (length > capacity || capacity > MAX_BUFFER_BYTES / array->record_bytes)
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "a length of %" PRIu64 " in a capacity of %" PRIu64 " records is impossible",
                    length, capacity);
    if (capacity) {
        IN_DEFAULT_MODE;
        const tpcgpu_context *context = buffer->context;
        REQUIRE_POINTER(data);
        if ((uintptr_t)data % alignment)
            return FAIL(TPCGPU_ERROR_ARGUMENT, "data is not aligned to %u bytes", alignment);
        TRY(context->backend->check_memory(context->device, array->memory, data));
    }
    array->data = data;
    array->length = length;
    array->capacity = capacity;
    array->can_grow = 0;
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_buffer_wrap(tpcgpu_context *context, tpcgpu_record record,
                                 tpcgpu_memory memory, void *data, uint64_t length,
                                 uint64_t capacity, tpcgpu_buffer **buffer)
{
    TRY(tpcgpu_buffer_create(context, record, memory, buffer));
    const tpcgpu_status status = borrow(*buffer, data, length, capacity);
    if (status != TPCGPU_OK) {
        handle_release(*buffer);
        *buffer = NULL;
    }
    return status;
}

tpcgpu_status tpcgpu_buffer_wrap_const(tpcgpu_context *context, tpcgpu_record record,
                                       tpcgpu_memory memory, const void *data, uint64_t length,
                                       tpcgpu_buffer **buffer)
{
    TRY(tpcgpu_buffer_wrap(context, record, memory, (void *)data, length, length, buffer));
    (*buffer)->is_const = true;
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_buffer_destroy(tpcgpu_buffer *buffer)
{
    return handle_destroy(buffer, &BUFFER_TYPE);
}

tpcgpu_status tpcgpu_buffer_describe(const tpcgpu_buffer *buffer, tpcgpu_buffer_info *info)
{
    TRY(check_free(buffer, false, "buffer"));
    const tpcgpu_array *array = &buffer->array;
    const tpcgpu_buffer_info ours = {.data = array->data,
                                     .length = array->length,
                                     .capacity = array->capacity,
                                     .needed = buffer->needed,
                                     .record = buffer->record,
                                     .memory = array->memory,
                                     .record_bytes = array->record_bytes};
    return struct_export(info, SIZE_THROUGH(tpcgpu_buffer_info, record_bytes), &ours, sizeof ours,
                         "info");
}

tpcgpu_status tpcgpu_buffer_resize(tpcgpu_buffer *buffer, uint64_t length)
{
    IN_DEFAULT_MODE;
    TRY(check_free(buffer, true, "buffer"));
    return set_length(buffer, length, buffer->array.length);
}

tpcgpu_status tpcgpu_buffer_write(tpcgpu_buffer *buffer, const void *records, uint64_t length)
{
    IN_DEFAULT_MODE;
    TRY(check_free(buffer, true, "buffer"));
    if (length) REQUIRE_POINTER(records);
    if (array_overlaps(&buffer->array, records, length * buffer->array.record_bytes))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "the records to copy overlap the buffer");
    TRY(set_length(buffer, length, 0));
    return copy_records(buffer, buffer->array.data, records, length);
}

tpcgpu_status tpcgpu_buffer_read(const tpcgpu_buffer *buffer, uint64_t first, uint64_t length,
                                 void *records)
{
    IN_DEFAULT_MODE;
    TRY(check_free(buffer, false, "buffer"));
    const tpcgpu_array *array = &buffer->array;
    if (first > array->length || length > array->length - first)
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "cannot read %" PRIu64 " records from index %" PRIu64 " of %" PRIu64, length,
                    first, array->length);
    if (length == 0) return TPCGPU_OK;
    REQUIRE_POINTER(records);
    if (array_overlaps(array, records, length * array->record_bytes))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "the destination overlaps the buffer");
    return copy_records(buffer, records, (const char *)array->data + first * array->record_bytes,
                        length);
}

tpcgpu_status tpcgpu_buffer_copy(tpcgpu_buffer *buffer, const tpcgpu_buffer *source)
{
    TRY(check_free(buffer, true, "buffer"));
    TRY(buffer_check(source, buffer->context, buffer->record, false, "source"));
    return tpcgpu_buffer_write(buffer, source->array.data, source->array.length);
}
