#include "support/support.h"

tpcgpu_buffer *new_buffer(tpcgpu_context *context, tpcgpu_record record, tpcgpu_memory memory)
{
    tpcgpu_buffer *buffer;
    ASSERT_OK(tpcgpu_buffer_create(context, record, memory, &buffer));
    return buffer;
}

tpcgpu_buffer *filled_buffer(tpcgpu_context *context, tpcgpu_record record, tpcgpu_memory memory,
                             const void *records, uint64_t length)
{
    tpcgpu_buffer *buffer = new_buffer(context, record, memory);
    ASSERT_OK(tpcgpu_buffer_write(buffer, records, length));
    return buffer;
}

tpcgpu_buffer_info buffer_info(const tpcgpu_buffer *buffer)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_buffer_describe(buffer, &info));
    return info;
}

void *buffer_records(const tpcgpu_buffer *buffer, uint64_t *length)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    void *records = allocate_zeroed(info.length, info.record_bytes);
    ASSERT_OK(tpcgpu_buffer_read(buffer, 0, info.length, records));
    if (length) *length = info.length;
    return records;
}

void assert_same_bytes(const tpcgpu_buffer *actual, const tpcgpu_buffer *expected)
{
    const tpcgpu_buffer_info info = buffer_info(expected);
    ck_assert_uint_eq(buffer_info(actual).length, info.length);
    uint8_t *a = buffer_records(actual, NULL), *b = buffer_records(expected, NULL);
    const size_t bytes = info.length * info.record_bytes;
    size_t same = memcmp(a, b, bytes) ? 0 : bytes;
    while (same < bytes && a[same] == b[same]) same++;
    free(a);
    free(b);
    ck_assert_msg(same == bytes, "record %zu differs in byte %zu", same / info.record_bytes,
                  same % info.record_bytes);
}

bool have_same_bytes(const tpcgpu_buffer *left, const tpcgpu_buffer *right)
{
    const tpcgpu_buffer_info info = buffer_info(right);
    void *a = buffer_records(left, NULL), *b = buffer_records(right, NULL);
    const bool is_same =
        buffer_info(left).length == info.length && !memcmp(a, b, info.length * info.record_bytes);
    free(a);
    free(b);
    return is_same;
}

void assert_same_tracks(const tpcgpu_tracks *actual, const tpcgpu_tracks *expected)
{
    assert_same_bytes(actual->hits, expected->hits);
    assert_same_bytes(actual->tracks, expected->tracks);
    if (actual->attachment) assert_same_bytes(actual->attachment, expected->attachment);
    if (actual->extras) assert_same_bytes(actual->extras, expected->extras);
}

void assert_holds(const tpcgpu_buffer *buffer, const void *records, uint64_t length)
{
    tpcgpu_buffer *expected = filled_buffer(reference_context, buffer_info(buffer).record,
                                            TPCGPU_MEMORY_HOST, records, length);
    assert_same_bytes(buffer, expected);
    ASSERT_OK(tpcgpu_buffer_destroy(expected));
}

tpcgpu_buffer *wrap_inside(const tpcgpu_buffer *owner, uint64_t offset, tpcgpu_record record,
                           uint64_t capacity)
{
    const tpcgpu_buffer_info info = buffer_info(owner);
    tpcgpu_buffer *view;
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, record, info.memory, (char *)info.data + offset, 0,
                                 capacity, &view));
    return view;
}

tpcgpu_buffer *rewrap(tpcgpu_buffer **buffer, uint64_t offset, uint64_t capacity)
{
    const tpcgpu_buffer_info info = buffer_info(*buffer);
    tpcgpu_buffer *owner = new_buffer(test_context, TPCGPU_RECORD_BYTE, info.memory);
    ASSERT_OK(tpcgpu_buffer_resize(owner, offset + capacity * info.record_bytes));
    tpcgpu_buffer_destroy(*buffer);
    *buffer = wrap_inside(owner, offset, info.record, capacity);
    return owner;
}

tpcgpu_clusters empty_clusters(tpcgpu_context *context, tpcgpu_memory memory)
{
    return (tpcgpu_clusters){.struct_size = sizeof(tpcgpu_clusters),
                             .clusters = new_buffer(context, TPCGPU_RECORD_CLUSTER, memory),
                             .counts = new_buffer(context, TPCGPU_RECORD_U32, memory)};
}

void destroy_clusters(tpcgpu_clusters clusters)
{
    tpcgpu_buffer_destroy(clusters.clusters);
    tpcgpu_buffer_destroy(clusters.counts);
}

tpcgpu_tracks empty_tracks(tpcgpu_context *context, tpcgpu_memory memory)
{
    return (tpcgpu_tracks){.struct_size = sizeof(tpcgpu_tracks),
                           .tracks = new_buffer(context, TPCGPU_RECORD_TRACK, memory),
                           .hits = new_buffer(context, TPCGPU_RECORD_TRACK_HIT, memory),
                           .attachment = new_buffer(context, TPCGPU_RECORD_U32, memory)};
}

void destroy_tracks(tpcgpu_tracks tracks)
{
    tpcgpu_buffer_destroy(tracks.tracks);
    tpcgpu_buffer_destroy(tracks.hits);
    tpcgpu_buffer_destroy(tracks.attachment);
    tpcgpu_buffer_destroy(tracks.extras);
}
