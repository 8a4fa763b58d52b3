#include "fuzz/decoding.h"

#include <string.h>

Decoding begin_decoding(tpcgpu_context *context, tpcgpu_memory memory, bool is_odd,
                        const uint8_t *bytes, size_t length)
{
    Decoding decoding = {.output.struct_size = sizeof decoding.output,
                         .copy = must_allocate(is_odd + length, 1)};
    if (memory == TPCGPU_MEMORY_HOST)
        must(tpcgpu_buffer_wrap(context, TPCGPU_RECORD_BYTE, memory, decoding.copy + is_odd, 0,
                                length, &decoding.input));
    else must(tpcgpu_buffer_create(context, TPCGPU_RECORD_BYTE, memory, &decoding.input));
    must(tpcgpu_buffer_write(decoding.input, bytes, length));
    must(tpcgpu_buffer_create(context, TPCGPU_RECORD_CLUSTER, memory, &decoding.output.clusters));
    must(tpcgpu_buffer_create(context, TPCGPU_RECORD_U32, memory, &decoding.output.counts));
    /* So that no earlier message passes for a new one. */
    tpcgpu_archive_measure_head(NULL, 0, NULL);
    return decoding;
}

/* Gives the buffer's records, and destroys it. */
static void *drain(tpcgpu_buffer *buffer, uint64_t *length)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    must(tpcgpu_buffer_describe(buffer, &info));
    void *records = must_allocate(*length = info.length, info.record_bytes);
    must(tpcgpu_buffer_read(buffer, 0, info.length, records));
    tpcgpu_buffer_destroy(buffer);
    return records;
}

Decoded end_decoding(Decoding decoding, tpcgpu_status status)
{
    Decoded decoded = {.status = status};
    snprintf(decoded.message, sizeof decoded.message, "%s", status ? tpcgpu_last_error() : "");
    decoded.clusters = drain(decoding.output.clusters, &decoded.cluster_count);
    decoded.counts = drain(decoding.output.counts, &decoded.rows);
    tpcgpu_buffer_destroy(decoding.input);
    free(decoding.copy);
    return decoded;
}

void free_decoded(Decoded *decoded)
{
    free(decoded->clusters);
    free(decoded->counts);
}

bool fails_cleanly(const Decoded *decoded)
{
    if (decoded->status != TPCGPU_ERROR_DATA && decoded->status != TPCGPU_ERROR_SETTING)
        return FAILURE("it fails with status %d: %s", decoded->status, decoded->message);
    if (!*decoded->message || strstr(decoded->message, "NULL"))
        return FAILURE("it fails without a message");
    return !(decoded->cluster_count || decoded->rows) || FAILURE("it fails, but leaves an output");
}

bool same_decoded(const Decoded *a, const Decoded *b)
{
    if (a->status != b->status || strcmp(a->message, b->message) != 0)
        return FAILURE("it ends with %d '%s', not %d '%s'", a->status, a->message, b->status,
                       b->message);
    if (a->rows != b->rows || memcmp(a->counts, b->counts, a->rows * sizeof *a->counts) != 0)
        return FAILURE("the counts differ");
    return (a->cluster_count == b->cluster_count &&
            !memcmp(a->clusters, b->clusters, a->cluster_count * sizeof *a->clusters)) ||
           FAILURE("the clusters differ");
}
