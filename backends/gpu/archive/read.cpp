/* Reads the chunks' directories and streams. */
#include "gpu/archive/decompression.h"

namespace gpu::archive {
namespace {

using DirectorySum = BlockSum<uint64_t, block_threads>;

/* A block reads a chunk's directory. */
GPU_KERNEL(block_threads, 1) void directory_kernel(const Decompression call)
{
    const ChunkToRead &own = call.chunks[block_index()];
    const uint32_t streams = own.chunk.streams;
    const auto *first_word = reinterpret_cast<const uint16_t *>(own.directory + streams);
    uint64_t clusters = 0, words = 0;
    bool is_bad = false;
    for (uint64_t i = thread_index(); i - thread_index() < streams; i += block_threads) {
        const uint32_t entry = i < streams ? own.directory[i] : 0;
        uint64_t total;
        const uint64_t before = shared<DirectorySum>().exclusive(
            uint64_t(entry_words(entry)) << 32 | entry_clusters(entry), &total);
        if (i < streams) {
            is_bad |= !is_possible_entry(entry);
            call.streams[own.first_stream + i] = {
                first_word + words + (before >> 32), entry,
                own.first_cluster + uint32_t(clusters) + uint32_t(before), block_index()};
        }
        clusters += uint32_t(total);
        words += total >> 32;
        barrier();
    }
    is_bad = barrier_any(is_bad) || !fills_chunk(&own.chunk, clusters, words);
    if (thread_index() != 0) return;
    call.verdicts->has_bad_directory[block_index()] = is_bad;
    call.verdicts->has_bad_stream[block_index()] = false;
}

GPU_KERNEL(stream_threads, 4) void spans_kernel(const Decompression call)
{
    const uint64_t table = global_index();
    if (table < call.table_count)
        fill_spans(call.legend->roots.of_table[table], call.spans->of_table[table]);
}

/* A block takes a table, and a thread a stretch. */
GPU_KERNEL(STRETCHES, 4) void pairs_kernel(const Decompression call)
{
    const uint32_t *spans = call.spans->of_table[block_index()];
    const uint32_t amid = token_amid(spans, thread_index());
    const uint32_t twice_centre = 2 * (spans[amid] & 0xFFFF) + (spans[amid] >> 16);
    const bool has_more_below = twice_centre > (2 * thread_index() + 1) * STRETCH;
    const uint32_t token = min_u32(amid - (has_more_below && amid > 0), TOKENS - 2);
    const uint32_t middle = spans[token + 1] & 0xFFFF, end = middle + (spans[token + 1] >> 16);
    call.pairs->of_table[block_index()][thread_index()] = {token | middle << 16,
                                                           (spans[token] & 0xFFFF) | end << 16};
}

/* Keeps a source's ring full. A load is used a cluster after it was asked for. */
class Feed {
public:
    GPU_DEVICE Feed(const StreamToRead &stream, Source &source)
    {
        source.at = reinterpret_cast<uintptr_t>(stream.words) / sizeof(uint16_t) % load_words;
        words_ = stream.words - source.at;
        end_ = source.at + entry_words(stream.entry);
        load();
    }

    GPU_DEVICE void fill_ring(const Source &source)
    {
        while (filled_ + load_words <= source.at + ring_words) {
            uint16_t *to = &ring_word(&source, filled_);
            UNROLL
            for (size_t i = 0; i < load_words; i++)
                to[i * stream_threads] = uint16_t(loaded_.word[i / 2] >> i % 2 * 16);
            filled_ += load_words;
            load();
        }
    }

    GPU_DEVICE bool is_at_end(const Source &source) const { return source.at == end_; }

private:
    /* An archive ends on a multiple of 4 bytes, and what lies beyond a stream does not matter. */
    GPU_DEVICE void load()
    {
        if (filled_ >= end_) return;
        const auto *from = reinterpret_cast<const Words4 *>(words_ + filled_);
        if (filled_ + load_words <= end_) {
            loaded_ = load_once(from);
            return;
        }
        UNROLL
        for (uint32_t i = 0; i < load_words / 2; i++)
            if (filled_ + 2 * i < end_) loaded_.word[i] = from->word[i];
    }

    const uint16_t *words_;
    uint32_t filled_ = 0, end_;
    Words4 loaded_ = {};
};

/* Stores a stream's clusters four at a time, where four are aligned: each store of a thread is a
 * request of its own to the cache that also serves the tables. */
class Outlet {
public:
    GPU_DEVICE Outlet(const Decompression &call, uint32_t first, uint32_t end)
        : call_(call), first_(first), end_(end)
    {
    }

    GPU_DEVICE void put(uint32_t index, const Entry &entry)
    {
        if (index / 4 * 4 < first_ || (index | 3) >= end_) {
            call_.clusters[index] = {entry.time_flags, entry.pad_widths, entry.charges};
            call_.rows[index] = uint8_t(entry.row);
            return;
        }
        UNROLL
        for (uint32_t i = 0; i < 9; i++) word(i) = word(i + 3);
        word(9) = entry.time_flags;
        word(10) = entry.pad_widths;
        word(11) = entry.charges;
        rows_ = rows_ >> 8 | uint32_t(entry.row) << 24;
        if (index % 4 != 3) return;
        UNROLL
        for (uint32_t i = 0; i < 3; i++)
            reinterpret_cast<Words4 *>(call_.clusters + index - 3)[i] = waiting_[i];
        reinterpret_cast<uint32_t *>(call_.rows)[index / 4] = rows_;
    }

private:
    GPU_DEVICE uint32_t &word(uint32_t i) { return waiting_[i / 4].word[i % 4]; }

    const Decompression &call_;
    uint32_t first_, end_, rows_ = 0;
    Words4 waiting_[3] = {};
};

struct ReadingRoom {
    RowFacts facts;
    uint16_t table_of[ALL_CONTEXTS];
    uint16_t rings[ring_words * stream_threads];
};
static_assert(offsetof(ReadingRoom, table_of) == offsetof(Legend, roots.table_of));

template <bool HAS_CHAINS>
GPU_KERNEL(stream_threads, 5)
void read_kernel(const Decompression call)
{
    ReadingRoom &room = shared<ReadingRoom>();
    for (uint32_t i = thread_index(); i < offsetof(ReadingRoom, rings) / sizeof(Words4);
         i += stream_threads)
        reinterpret_cast<Words4 *>(&room)[i] = reinterpret_cast<const Words4 *>(call.legend)[i];
    barrier();
    if (global_index() >= call.stream_count) return;
    const StreamToRead stream = call.streams[global_index()];
    if (call.verdicts->has_bad_directory[stream.chunk]) return;

    Source source = {room.table_of, call.pairs, call.spans, room.rings + thread_index(), 0};
    Feed feed(stream, source);
    feed.fill_ring(source);
    Reader reader = reader_open(&source);
    Walk walk = walk_begin();
    const uint32_t end = stream.first_cluster + entry_clusters(stream.entry);
    Outlet outlet(call, stream.first_cluster, end);
    ROLLED
    for (uint32_t i = stream.first_cluster; i < end; i++) {
        feed.fill_ring(source);
        outlet.put(i, read_cluster(&walk, &call.model, &room.facts, &reader, HAS_CHAINS));
    }
    if (!ends_well(&walk, &reader) || !feed.is_at_end(source))
        atomic_or(&call.verdicts->has_bad_stream[stream.chunk], 1);
}

} // namespace

tpcgpu_status read_directories(const Device &device, const Decompression &call, uint32_t chunks)
{
    return launch<directory_kernel>(device.stream, {chunks, block_threads, sizeof(DirectorySum)},
                                    call);
}

tpcgpu_status read_streams(const Device &device, const Decompression &call)
{
    TRY(launch<spans_kernel>(device.stream, stream_grid(call.table_count), call));
    TRY(launch<pairs_kernel>(device.stream, {call.table_count, STRETCHES}, call));
    const Grid grid = {stream_grid(call.stream_count).blocks, stream_threads, sizeof(ReadingRoom)};
    return call.model.has_chains ? launch<read_kernel<true>>(device.stream, grid, call)
                                 : launch<read_kernel<false>>(device.stream, grid, call);
}

} // namespace gpu::archive
