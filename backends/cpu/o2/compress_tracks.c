/* The compressor's work on tracks: check the lists, gather the candidates, run the model. */
#include "cpu/o2/compression.h"
#include "cpu/stream.h"

enum { PREFETCHED_HITS = 160, LINE_HITS = 64 / sizeof(tpcgpu_track_hit) };

/* Keeps a hot loop out of its caller, where it would run short of registers. */
#define APART __attribute__((noinline))

static void raise_word(uint32_t *word, uint32_t bid)
{
    uint32_t highest = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (bid > highest && !__atomic_compare_exchange_n(word, &highest, bid, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

/* Lists may lie anywhere. This fetches one, and the record of the track after it. */
MATHS void prefetch_list(const O2Input *input, uint32_t index)
{
    if (index + 1 >= input->track_count || o2_check_list(input, index) != O2_NO_FAULT) return;
    const tpcgpu_track *track = &input->tracks[index];
    __builtin_prefetch(&track[1]);
    __builtin_prefetch(&track[1].q_pt);
    for (uint64_t entry = 0; entry < min_u32(track->n_hits, PREFETCHED_HITS); entry += LINE_HITS)
        __builtin_prefetch(&input->hits[track->first_hit + entry]);
}

/* Passes over bad lists and hits, which o2_encode_tracks reports. */
void o2_bid_for_clusters(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const O2Input input = call->input;
    for (uint32_t index = (uint32_t)task * O2_TASK_TRACKS; index < o2_end_of_task(call, task);
         index++) {
        const tpcgpu_track *track = &input.tracks[index];
        if (!track->ok || o2_check_list(&input, index) != O2_NO_FAULT) continue;
        const uint64_t end = (uint64_t)track->first_hit + track->n_hits;
        for (uint64_t at = track->first_hit; at < end; at++) /* an atomic waits for its line */
            __builtin_prefetch(&input.words[min_u32(input.hits[at].cluster, input.cluster_count)],
                               1);
        prefetch_list(&input, index + 1);
        for (uint64_t at = track->first_hit; at < end; at++) {
            const tpcgpu_track_hit hit = input.hits[at];
            if (hit.cluster < input.cluster_count)
                raise_word(&call->derived_words[hit.cluster],
                           o2_bid(index, hit, input.hits[end - 1].leg));
        }
    }
}

/* Gives the first entry that repeats an earlier one, or `length`. The search needs no memory but
 * the list, so meanwhile it fetches what the next steps read. */
APART static uint32_t find_duplicate(const O2Input *input, const tpcgpu_track_hit *hits,
                                     uint32_t length, uint32_t *seen)
{
    const uint32_t bits = min_u32(highest_set_bit(8 * length + 1) + 1, O2_SEEN_BITS);
    memset(seen, 0, sizeof *seen << bits);
    for (uint32_t entry = 0; entry < length; entry++) {
        const uint32_t cluster = hits[entry].cluster,
                       inside = min_u32(cluster, input->cluster_count);
        __builtin_prefetch(&input->words[inside], 0, 2);
        __builtin_prefetch(&input->clusters[inside], 0, 2);
        uint32_t slot = o2_scramble(cluster) >> (32 - bits);
        for (; seen[slot]; slot = (slot + 1) & ((1u << bits) - 1))
            if (seen[slot] == cluster + 1) return entry;
        seen[slot] = cluster + 1;
    }
    return length;
}

/* Checks a track's hits and copies its candidates, in the order of flight. A bad one has none. */
APART static uint32_t copy_candidates(O2Compression *call, uint32_t index,
                                      tpcgpu_track_hit *candidates)
{
    const O2Input input = call->input;
    const tpcgpu_track *track = &input.tracks[index];
    const tpcgpu_track_hit *hits = input.hits + track->first_hit;
    const bool is_ok = track->ok, is_unwanted = call->is_unwanted[index];
    O2Fault first_fault = O2_NO_FAULT;
    size_t count = 0;
    for (size_t entry = track->n_hits; entry--;) {
        uint32_t word;
        const O2Fault fault =
            o2_check_hit(&input, index, is_ok, (uint32_t)entry, hits[entry], &word);
        if (__builtin_expect(fault != O2_NO_FAULT, 0)) first_fault = fault;
        const bool is_candidate =
            o2_is_candidate(&input.settings, index, is_unwanted, hits[entry], word);
        memcpy(&candidates[count], &hits[entry], sizeof *hits);
        count += is_candidate;
    }
    return o2_report(call->shop, first_fault) || !is_ok ? 0 : (uint32_t)count;
}

/* Gives the number of its hits, or 0 if they cannot be read. */
static uint32_t check_list(O2Compression *call, uint32_t index, uint32_t *seen)
{
    const O2Input *input = &call->input;
    const tpcgpu_track *track = &input->tracks[index];
    if (o2_report(call->shop, o2_check_list(input, index)) || !track->n_hits) return 0;
    const uint32_t entry =
        find_duplicate(input, input->hits + track->first_hit, track->n_hits, seen);
    if (entry < track->n_hits) o2_report(call->shop, o2_fault(O2_HIT_TWICE, index, entry));
    return track->n_hits;
}

typedef struct Batch {
    O2Span *spans; /* within the batch's candidates, points and shapes */
    uint32_t tracks, candidates;
    O2Point *points;
    O2Shape *shapes;
} Batch;

/* In two passes, so that the words which the first fetches have time to arrive. */
static Batch open_batch(O2Compression *call, O2Desk *desk, uint32_t first, uint32_t end)
{
    const O2Input *input = &call->input;
    Batch batch = {.spans = call->spans + first, .points = desk->points, .shapes = desk->shapes};
    for (uint32_t index = first, hits = 0; index < end && hits < O2_BATCH_POINTS; index++) {
        prefetch_list(input, index + 1);
        const uint32_t length = check_list(call, index, desk->seen);
        call->is_unwanted[index] = o2_is_unwanted(&input->settings, &input->tracks[index]);
        batch.spans[batch.tracks++] =
            (O2Span){0, (uint16_t)length, o2_q_pt_code(input->tracks[index].q_pt)};
        hits += length;
    }
    /* After a fault nothing is stored: a duplicate would overrun the room for candidates. */
    const bool is_good = __atomic_load_n(&call->shop->fault, __ATOMIC_RELAXED) == O2_NO_FAULT;
    for (uint32_t i = 0; i < batch.tracks; i++) {
        O2Span *span = &batch.spans[i];
        const uint32_t count =
            span->length ? copy_candidates(call, first + i, desk->candidates + batch.candidates)
                         : 0;
        span->first = batch.candidates;
        span->length = is_good ? (uint16_t)count : 0;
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
                               o2_clamped_time(&call->input.settings));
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
    const O2Course course = {&call->shop->tables, call->input.settings.bz_kilogauss, 0};
    O2Desk *desk = &call->desks[worker];
    O2Gather *gather = ISA_PICK(call->shop->device->isa, o2_gather);
    O2FollowBatch *follow = ISA_PICK(call->shop->device->isa, o2_encode_batch);
    const uint32_t end = o2_end_of_task(call, task);
    O2Stored stored = {0, 0};
    for (uint32_t first = (uint32_t)task * O2_TASK_TRACKS; first < end;) {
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
