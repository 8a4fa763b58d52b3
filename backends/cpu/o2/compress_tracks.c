/* The compressor's work on tracks: check the lists, gather the candidates, run the model. */
#include "cpu/o2/compression.h"

enum { PREFETCH_DISTANCE = 32 };

static uint32_t end_of_task(const O2Compression *call, uint64_t task)
{
    return (uint32_t)min_u64((task + 1) * O2_TASK_TRACKS, call->input.track_count);
}

static void raise_word(uint32_t *word, uint32_t bid)
{
    uint32_t highest = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (bid > highest && !__atomic_compare_exchange_n(word, &highest, bid, true,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

/* Lists tend to follow each other, so this looks past the end of one. */
static void prefetch_word(const O2Input *input, uint64_t hit)
{
    if (hit + PREFETCH_DISTANCE >= input->hit_count) return;
    const uint32_t cluster = input->hits[hit + PREFETCH_DISTANCE].cluster;
    if (cluster < input->cluster_count) __builtin_prefetch(&input->words[cluster]);
}

/* Passes over bad lists and hits, which o2_encode_tracks reports. */
void o2_bid_for_clusters(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const O2Input input = call->input;
    for (uint32_t index = (uint32_t)task * O2_TASK_TRACKS; index < end_of_task(call, task);
         index++) {
        const tpcgpu_track *track = &input.tracks[index];
        if (!track->ok || o2_check_list(&input, index) != O2_NO_FAULT) continue;
        const uint64_t end = (uint64_t)track->first_hit + track->n_hits;
        for (uint64_t at = track->first_hit; at < end; at++) {
            const tpcgpu_track_hit hit = input.hits[at];
            prefetch_word(&input, at);
            if (hit.cluster < input.cluster_count)
                raise_word(&call->derived_words[hit.cluster],
                           o2_bid(index, hit, input.hits[end - 1].leg));
        }
    }
}

/* Empties as much of the set as keeps it sparse, and gives that part's size in bits. */
static uint32_t clear_seen(uint32_t *seen, uint32_t hits)
{
    const uint32_t bits = min_u32(32 - (uint32_t)__builtin_clz(8 * hits + 1), O2_SEEN_BITS);
    memset(seen, 0, sizeof *seen << bits);
    return bits;
}

static bool is_new(uint32_t *seen, uint32_t bits, uint32_t cluster)
{
    uint32_t slot = o2_scramble(cluster) >> (32 - bits);
    for (; seen[slot]; slot = (slot + 1) & ((1u << bits) - 1))
        if (seen[slot] == cluster + 1) return false;
    seen[slot] = cluster + 1;
    return true;
}

/* Checks a track and copies its candidates, in the list's order. A bad track has none. */
static uint32_t list_candidates(O2Compression *call, uint32_t index, uint32_t *seen,
                                tpcgpu_track_hit *candidates)
{
    const O2Input input = call->input;
    const tpcgpu_track *track = &input.tracks[index];
    const bool is_ok = track->ok, is_unwanted = o2_is_unwanted(&input.settings, track);
    call->is_unwanted[index] = is_unwanted;
    O2Fault fault = o2_check_list(&input, index);
    const uint64_t first = track->first_hit;
    const uint32_t hits = fault == O2_NO_FAULT ? track->n_hits : 0, bits = clear_seen(seen, hits);
    uint32_t count = 0;
    for (uint32_t entry = 0; entry < hits && fault == O2_NO_FAULT; entry++) {
        const tpcgpu_track_hit hit = input.hits[first + entry];
        prefetch_word(&input, first + entry);
        uint32_t word;
        fault = o2_check_hit(&input, index, is_ok, entry, hit, &word);
        if (fault == O2_NO_FAULT && !is_new(seen, bits, hit.cluster))
            fault = o2_fault(O2_HIT_TWICE, index, entry);
        candidates[count] = hit;
        count += is_ok & o2_is_candidate(&input.settings, index, is_unwanted, hit, word);
    }
    return fault != O2_NO_FAULT && o2_report(call->shop, fault) ? 0 : count;
}

typedef struct Batch {
    O2Span *spans; /* within the batch's candidates, points and shapes */
    uint32_t tracks, candidates;
    const tpcgpu_track_hit *hits;
    O2Point *points;
    O2Shape *shapes;
} Batch;

static Batch open_batch(O2Compression *call, O2Desk *desk, uint32_t first, uint32_t end)
{
    Batch batch = {.spans = call->spans + first, .hits = desk->candidates};
    while (first + batch.tracks < end && batch.tracks < O2_BATCH_TRACKS &&
           batch.candidates < O2_BATCH_POINTS) {
        const uint32_t index = first + batch.tracks;
        const uint32_t count =
            list_candidates(call, index, desk->seen, desk->candidates + batch.candidates);
        batch.spans[batch.tracks++] = (O2Span){batch.candidates, (uint16_t)count,
                                               o2_q_pt_code(call->input.tracks[index].q_pt)};
        batch.candidates += count;
    }
    return batch;
}

/* Reads a track's candidates in the order of flight, and leaves out those that would be clamped. */
static void gather_track(const O2Compression *call, const Batch *batch, O2Span *span)
{
    const O2Input input = call->input;
    const float *row_pads = call->shop->tables.pads;
    const uint32_t first = span->first, count = span->length;
    uint32_t end = first;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t ahead = min_u32(first + count + i, batch->candidates - 1);
        __builtin_prefetch(&input.clusters[batch->hits[ahead].cluster]);
        const tpcgpu_track_hit hit = batch->hits[first + count - 1 - i];
        const O2Cluster cluster = input.clusters[hit.cluster];
        if (i && !o2_survives_clamps(&input.settings, cluster, row_pads[hit.row])) continue;
        batch->points[end] =
            o2_point(o2_time(cluster), o2_pad(cluster), hit.sector, hit.row, hit.leg);
        batch->shapes[end++] = o2_shape(cluster, hit.cluster);
    }
    span->length = (uint16_t)(end - first);
}

static void take_clusters(uint8_t *is_taken, const O2Shape *shapes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) is_taken[shapes[i].cluster] = 1;
}

void o2_encode_tracks(void *argument, uint64_t task, uint32_t worker)
{
    O2Compression *call = argument;
    const O2Course course = {&call->shop->tables, call->input.settings.bz_kilogauss, 0};
    O2FollowBatch *follow = ISA_PICK(call->shop->device->isa, o2_encode_batch);
    const uint32_t end = end_of_task(call, task);
    O2Stored stored = {0, 0};
    for (uint32_t first = (uint32_t)task * O2_TASK_TRACKS; first < end;) {
        Batch batch = open_batch(call, &call->desks[worker], first, end);
        const uint32_t base = atomic_fetch_add(&call->claimed, batch.candidates);
        batch.points = call->points + base;
        batch.shapes = call->shapes + base;
        for (uint32_t i = 0; i < batch.tracks; i++) gather_track(call, &batch, &batch.spans[i]);
        follow(&course, batch.points, batch.spans, batch.tracks);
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

void o2_write_tracks(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const O2Compression *call = argument;
    const O2Settings settings = call->input.settings;
    const O2Columns columns = call->columns;
    O2Stored at = call->stored[task];
    for (uint32_t index = (uint32_t)task * O2_TASK_TRACKS; index < end_of_task(call, task);
         index++) {
        const O2Span span = call->spans[index];
        if (!span.length) continue;
        const O2Point *points = call->points + span.first;
        const O2Shape *shapes = call->shapes + span.first;
        o2_put_track(&columns, at.tracks, span, points[0]);
        for (uint32_t i = 1; i < span.length; i++)
            o2_put_residual(&settings, &columns, o2_residual_index(at.tracks, at.clusters, i),
                            points[i - 1], points[i]);
        for (uint32_t i = 0; i < span.length; i++)
            o2_put_shape(&settings, &columns.attached, at.clusters + i, shapes[i]);
        at.tracks++;
        at.clusters += span.length;
    }
}
