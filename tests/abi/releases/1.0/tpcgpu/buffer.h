/* A buffer is an array of one record type. Lengths and capacities count records, never bytes.
 *
 * It owns its memory and grows as a result needs, or it wraps the caller's memory and never grows.
 * Nothing is ever truncated: a result that does not fit is TPCGPU_ERROR_CAPACITY. Every output
 * that was too small then has its `needed`, except that a call may refuse too few `counts` before
 * it knows the other lengths.
 */
#ifndef TPCGPU_BUFFER_H
#define TPCGPU_BUFFER_H

#include "context.h"
#include "records.h"

typedef struct tpcgpu_buffer tpcgpu_buffer;

typedef struct tpcgpu_buffer_info {
    uint64_t struct_size;
    void *data; /* in the buffer's kind of memory; valid until the buffer grows or is destroyed */
    uint64_t length;
    uint64_t capacity;
    uint64_t needed; /* after TPCGPU_ERROR_CAPACITY: the capacity that would have been enough */
    tpcgpu_record record;
    tpcgpu_memory memory;
    uint64_t record_bytes;
} tpcgpu_buffer_info;

/* Monte Carlo labels belong to the digits or clusters that they travel with. Record i has the
 * labels [label_offsets[i], label_offsets[i + 1]), possibly none. So there is one offset more than
 * there are records; the first is 0, and the last is the number of labels. Both buffers hold
 * TPCGPU_RECORD_U64. Without labels both are NULL, as they must be in an output that gets none. */

/* Digits, as one argument. */
typedef struct tpcgpu_digits {
    uint64_t struct_size;
    tpcgpu_buffer *digits; /* TPCGPU_RECORD_DIGIT */
    uint64_t first_index;  /* added to a digit's index in messages, if these are part of a frame */
    tpcgpu_buffer *labels, *label_offsets;
} tpcgpu_digits;

/* Clusters, as one argument. */
typedef struct tpcgpu_clusters {
    uint64_t struct_size;
    tpcgpu_buffer *clusters; /* TPCGPU_RECORD_CLUSTER, grouped by sector and then row */
    tpcgpu_buffer *counts;   /* TPCGPU_RECORD_U32: clusters per row, at sector * rows + row */
    tpcgpu_buffer *labels, *label_offsets;
} tpcgpu_clusters;

/* TPC tracks, as one argument. */
typedef struct tpcgpu_tracks {
    uint64_t struct_size;
    tpcgpu_buffer *tracks;     /* TPCGPU_RECORD_TRACK */
    tpcgpu_buffer *hits;       /* TPCGPU_RECORD_TRACK_HIT */
    tpcgpu_buffer *attachment; /* TPCGPU_RECORD_U32: TPCGPU_ATTACH_* per cluster; may be NULL */
    tpcgpu_buffer *extras;     /* TPCGPU_RECORD_TRACK_EXTRA per track; may be NULL; never read */
} tpcgpu_tracks;

/* Makes an empty buffer that will own its memory. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_create(tpcgpu_context *context, tpcgpu_record record,
                                              tpcgpu_memory memory, tpcgpu_buffer **buffer);

/* Wraps `data` without a copy: `length` records are there, and `capacity` fit. It needs only the
 * alignment of the record's widest member, and must outlive the buffer's use. The library writes
 * to it only as an output. `data` may be NULL if `capacity` is 0. Managed memory may be given as
 * any kind. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_wrap(tpcgpu_context *context, tpcgpu_record record,
                                            tpcgpu_memory memory, void *data, uint64_t length,
                                            uint64_t capacity, tpcgpu_buffer **buffer);

/* The same for memory that must not be written. The buffer can only be an input. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_wrap_const(tpcgpu_context *context, tpcgpu_record record,
                                                  tpcgpu_memory memory, const void *data,
                                                  uint64_t length, tpcgpu_buffer **buffer);

/* Waits for the context's stream if it releases memory. A started call keeps its buffers. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_destroy(tpcgpu_buffer *buffer);

/* Fills `info`, whose struct_size the caller has set. Does not wait for the device. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_describe(const tpcgpu_buffer *buffer,
                                                tpcgpu_buffer_info *info);

/* Sets the length. Records that were there are kept, and new ones are undefined. It waits for the
 * device if the buffer has to grow. On failure the buffer is as it was. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_resize(tpcgpu_buffer *buffer, uint64_t length);

/* The next three copy in stream order, and wait until the copy is complete. */

/* Replaces the contents by `length` records from host memory. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_write(tpcgpu_buffer *buffer, const void *records,
                                             uint64_t length);

/* Copies `length` records, from index `first` on, to host memory. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_read(const tpcgpu_buffer *buffer, uint64_t first,
                                            uint64_t length, void *records);

/* Replaces the contents by those of `source`, which has the same context and record type. */
TPCGPU_API tpcgpu_status tpcgpu_buffer_copy(tpcgpu_buffer *buffer, const tpcgpu_buffer *source);

#endif
