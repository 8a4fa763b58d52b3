#ifndef TPCGPU_LIB_BUFFER_H
#define TPCGPU_LIB_BUFFER_H

#include <stdbool.h>
#include <tpcgpu/buffer.h>

#include "context.h"

struct tpcgpu_buffer {
    Handle handle;
    tpcgpu_context *context;
    tpcgpu_array array;
    tpcgpu_record record;
    uint64_t needed;
    uint32_t readers; /* started calls that read it */
    bool is_written;  /* by a started call */
    bool is_const;
};

extern const HandleType BUFFER_TYPE;

uint32_t record_bytes(tpcgpu_record record);

/* Checks that `buffer` is one of that context and record type, and free for that use. */
tpcgpu_status buffer_check(const tpcgpu_buffer *buffer, const tpcgpu_context *context,
                           tpcgpu_record record, bool for_writing, const char *argument);

/* Whether writing anywhere in `output` could change `other`. */
bool buffer_overlaps(const tpcgpu_buffer *output, const tpcgpu_buffer *other, bool other_is_output);

/* Fails if the buffer cannot come to hold that many records. */
tpcgpu_status buffer_check_room(tpcgpu_buffer *buffer, uint64_t length);

/* tpcgpu_services.resize */
tpcgpu_status buffer_resize_array(tpcgpu_array *array, uint64_t length);

#endif
