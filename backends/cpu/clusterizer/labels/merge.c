#include "cpu/clusterizer/labels/merge.h"

/* Up to this many labels, most of them alike, a search is quicker than clearing a table. */
enum { MOST_TO_SEARCH = 64 };

#define NO_PARTICLE UINT64_MAX

static inline void put(LabelSink *sink, uint64_t label)
{
    if (sink->count < sink->room) sink->labels[sink->count] = label;
    sink->count++;
}

static void merge_by_search(const uint64_t *labels, const LabelSpan *spans, uint32_t span_count,
                            LabelSink *sink)
{
    uint64_t kept[MOST_TO_SEARCH];
    uint32_t count = 0;
    for (const LabelSpan *span = spans; span < spans + span_count; span++)
        for (uint64_t i = span->begin; i < span->end; i++) {
            bool is_new = true;
            for (uint32_t k = 0; k < count; k++) is_new &= !is_same_particle(kept[k], labels[i]);
            kept[count] = labels[i];
            count += is_new;
        }
    for (uint32_t k = 0; k < count; k++) put(sink, kept[k]);
}

/* Labels count up in several fields, so every bit has to reach the low ones. */
static inline uint64_t scrambled(uint64_t particle)
{
    const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15), product = particle * golden;
    const uint64_t again = (product ^ product >> 32) * golden;
    return again ^ again >> 32;
}

/* The table's size is a power of two, and above the number of labels. */
static void merge_by_table(const uint64_t *labels, const LabelSpan *spans, uint32_t span_count,
                           ParticleTable table, LabelSink *sink)
{
    for (uint64_t slot = 0; slot < table.size; slot++) table.slots[slot] = NO_PARTICLE;
    for (const LabelSpan *span = spans; span < spans + span_count; span++)
        for (uint64_t i = span->begin; i < span->end; i++) {
            const uint64_t particle = particle_of(labels[i]);
            uint64_t slot = scrambled(particle) & (table.size - 1);
            while (table.slots[slot] != NO_PARTICLE && table.slots[slot] != particle)
                slot = (slot + 1) & (table.size - 1);
            if (table.slots[slot] == NO_PARTICLE) put(sink, labels[i]);
            table.slots[slot] = particle;
        }
}

uint64_t merge_lists(const uint64_t *labels, const LabelSpan *spans, uint32_t span_count,
                     ParticleTable table, LabelSink *sink)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < span_count; i++) total += spans[i].end - spans[i].begin;
    if (total <= MOST_TO_SEARCH) {
        merge_by_search(labels, spans, span_count, sink);
        return 0;
    }
    uint64_t size = MOST_TO_SEARCH;
    while (size < 2 * total) size *= 2;
    if (size > table.size) return size;
    merge_by_table(labels, spans, span_count, (ParticleTable){table.slots, size}, sink);
    return 0;
}
