/* How a thread gets at its stream's words and tables: see common/archive/rans.h.
 *
 * A wave waits for the slowest of its lanes' loads, and a device has too few streams to hide that.
 * So a token takes one load, and a word none that is waited for.
 */
#ifndef TPCGPU_GPU_ARCHIVE_STREAMS_H
#define TPCGPU_GPU_ARCHIVE_STREAMS_H

#include "common/archive/walk.h"
#include "gpu/archive/kernels.h"

namespace gpu::archive {

/* The two neighbouring tokens that have most of a stretch. */
struct alignas(8) Pair {
    uint32_t token_middle, begin_end; /* the lower token, and their slots */
};

struct Pairs {
    Pair of_table[ALL_CONTEXTS][STRETCHES];
};

constexpr uint32_t ring_words = 32, load_words = sizeof(Words4) / sizeof(uint16_t);
static_assert(ring_words - load_words > MAX_CLUSTER_WORDS + STATE_WORDS);

} // namespace gpu::archive

struct Source {
    const uint16_t *table_of;
    const gpu::archive::Pairs *pairs;
    const Spans *spans;
    uint16_t *ring; /* in shared memory, with a word every stream_threads */
    uint32_t at;
};

MATHS uint16_t &ring_word(const Source *source, uint32_t index)
{
    return source->ring[index % gpu::archive::ring_words * gpu::archive::stream_threads];
}

MATHS uint32_t take_word(Source *source, bool is_wanted)
{
    const uint32_t word = ring_word(source, source->at);
    source->at += is_wanted;
    return word;
}

MATHS Found find_token(const Source *source, int32_t context, int32_t slot)
{
    const int32_t table = source->table_of[context];
    const gpu::archive::Pair pair = source->pairs->of_table[table][slot >> STRETCH_BITS];
    const uint32_t middle = pair.token_middle >> 16;
    const bool is_upper = uint32_t(slot) >= middle;
    const int32_t token = int32_t(pair.token_middle & 0xFFFF) + is_upper;
    const uint32_t begin = is_upper ? middle : pair.begin_end & 0xFFFF;
    const uint32_t slots = (is_upper ? pair.begin_end >> 16 : middle) - begin;
    if (uint32_t(slot) - begin < slots) return {token, begin | slots << 16};
    return search_from(source->spans, table, token + (is_upper ? 1 : -1), slot);
}

/* Words are stored four at a time, a piece every `piece_stride`. */
struct Sink {
    uint64_t *piece; /* the next */
    uint64_t waiting;
    uint32_t count;
};

MATHS void put_word(Sink *sink, bool is_wanted, uint32_t word)
{
    sink->waiting = is_wanted ? sink->waiting << 16 | (word & 0xFFFF) : sink->waiting;
    sink->count += is_wanted;
    if (is_wanted && sink->count % gpu::archive::piece_words == 0) {
        *sink->piece = sink->waiting;
        sink->piece -= gpu::archive::piece_stride;
    }
}

#endif
