/* The compressor's work on tracks: check the lists, gather the candidates, run the model. */
#include "cpu/o2/compression.h"
#include "cpu/stream.h"

typedef struct Batch {
    O2Span *spans; /* within the batch's candidates, points and shapes */
    uint32_t tracks, candidates;
    O2Point *points;
    O2Shape *shapes;
} Batch;

/* In two passes, so that the words which the first fetches have time to arrive. */
static Batch open_batch(O2Compression *call, O2Desk *desk, uint32_t first, uint32_t end)
{
    const ClusterInput *input = &call->input;
    InputFault *fault = &call->shop->fault;
    Batch batch = {.spans = call->spans + first, .points = desk->points, .shapes = desk->shapes};
    for (uint32_t index = first, hits = 0; index < end && hits < O2_BATCH_POINTS; index++) {
        const uint32_t length = check_list(input, index, &desk->seen, fault);
        call->is_unwanted[index] = is_unwanted_track(&input->rejection, &input->tracks[index]);
        batch.spans[batch.tracks++] =
            (O2Span){0, (uint16_t)length, o2_q_pt_code(input->tracks[index].q_pt)};
        hits += length;
    }
    /* After a fault nothing is stored: a duplicate would overrun the room for candidates. */
    const bool stores =
        call->settings.track_model && __atomic_load_n(fault, __ATOMIC_RELAXED) == NO_INPUT_FAULT;
    for (uint32_t i = 0; i < batch.tracks; i++) {
        O2Span *span = &batch.spans[i];
        const uint32_t count =
            span->length
                ? copy_candidates(input, first + i, desk->candidates + batch.candidates, fault)
                : 0;
        span->first = batch.candidates;
        span->length = stores ? (uint16_t)count : 0;
        batch.candidates += span->length;
    }
    return batch;
}

static void leave_out_clamped(const O2Compression *call, const Batch *batch, O2Span *span)
{
    if (!span->length) return;
    uint32_t kept = span->first + 1;
    for (uint32_t i = kept; i < span->first + span->length; i++) {
        const O2Point point = batch->points[i];
        batch->points[kept] = point;
        batch->shapes[kept] = batch->shapes[i];
        kept += !o2_is_clamped(point, call->shop->tables.pads[o2_point_row(point)],
                               o2_clamped_time(&call->settings));
    }
    span->length = (uint16_t)(kept - span->first);
}

static void take_clusters(uint8_t *is_taken, const O2Shape *shapes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) is_taken[shapes[i].cluster] = 1;
}

void o2_encode_tracks(void *argument, uint64_t task, uint32_t worker)
{
    O2Compression *call = argument;
    const O2Course course = {&call->shop->tables, call->settings.bz_kilogauss, 0};
    O2Desk *desk = &call->desks[worker];
    O2Gather *gather = ISA_PICK(call->shop->device->isa, o2_gather);
    O2FollowBatch *follow = ISA_PICK(call->shop->device->isa, o2_encode_batch);
    const uint32_t end = end_of_track_task(&call->input, task);
    O2Stored stored = {0, 0};
    for (uint32_t first = (uint32_t)task * TASK_TRACKS; first < end;) {
        Batch batch = open_batch(call, desk, first, end);
        if (!gather(call, desk->candidates, batch.candidates, batch.points, batch.shapes))
            for (uint32_t i = 0; i < batch.tracks; i++)
                leave_out_clamped(call, &batch, &batch.spans[i]);
        follow(&course, batch.points, batch.spans, batch.tracks);
        const uint32_t base = atomic_fetch_add(&call->claimed, batch.candidates);
        stream_out(call->points + base, batch.points, batch.candidates * sizeof(O2Point));
        stream_out(call->shapes + base, batch.shapes, batch.candidates * sizeof(O2Shape));
        for (O2Span *span = batch.spans; span < batch.spans + batch.tracks; span++) {
            take_clusters(call->is_taken, batch.shapes + span->first, span->length);
            span->first += base;
            stored.tracks += span->length > 0;
            stored.clusters += span->length;
        }
        first += batch.tracks;
    }
    call->stored[task] = stored;
}
