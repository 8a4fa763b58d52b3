/* Turns notes into words, and gathers those into chunks. */
#include "gpu/archive/compression.h"

namespace gpu::archive {
namespace {

GPU_DEVICE uint64_t *last_piece(Cells cells, uint32_t stream, uint32_t clusters)
{
    return cell_of(cells, stream, clusters) + size_t(cell_pieces - 1) * piece_stride;
}

/* Only the state's arithmetic is serial: a note is fetched two turns ahead, and its spans one. */
template <bool HAS_CHAINS>
GPU_KERNEL(stream_threads, 5)
void write_kernel(const Compression call)
{
    const uint32_t index = uint32_t(global_index());
    const bool is_there = index < call.stream_count;
    const PlacedStream stream = is_there ? call.streams[index] : PlacedStream{};
    const int32_t count = int32_t(stream.plan.count);
    const int32_t longest = int32_t(wave_max(stream.plan.count));
    if (!is_there) return;

    Sink sink = {last_piece(call.cells, index, stream.plan.count), 0, 0};
    Writer writer = writer_open(&sink);
    PackedNote fetched = {};
    Note note = {};
    NoteSpans spans = {};
    ROLLED
    for (int32_t i = longest + 1; i >= 0; i--) {
        const Note next_note = unpack_note(&fetched);
        const NoteSpans next_spans = spans_of(call.roots, call.spans, &next_note, HAS_CHAINS);
        if (i >= 2 && i - 2 < count) fetched = load_note(cell_of(call.cells, index, i - 2));
        if (i >= 6)
            prefetch(cell_of(call.cells, index, i - 6) + index % cell_pieces * piece_stride);
        if (i < count) write_note(&writer, &note, &spans, HAS_CHAINS);
        note = next_note;
        spans = next_spans;
    }
    writer_close(&writer);
    call.words[index] = sink.count;
    atomic_add(&call.outcome->chunk_words[stream.chunk], uint64_t(sink.count));
    while (sink.count % piece_words) put_word(&sink, true, 0);
}

struct Assembly {
    const PlacedStream *streams;
    Cells cells;
    const uint64_t *words;
    uint32_t stream_count;
    uint32_t first_stream[TPCGPU_MAX_SECTORS + 1];
    uint8_t *chunks[TPCGPU_MAX_SECTORS];
};

/* A wave copies a stream. */
GPU_KERNEL(block_threads, 4) void assemble_kernel(const Assembly assembly)
{
    for (uint64_t index = global_index() / wave_size; index < assembly.stream_count;
         index += global_size() / wave_size) {
        const PlacedStream stream = assembly.streams[index];
        const uint32_t first = assembly.first_stream[stream.chunk];
        const uint32_t end = assembly.first_stream[stream.chunk + 1];
        const uint64_t before = assembly.words[index] - assembly.words[first];
        const uint32_t words = uint32_t(assembly.words[index + 1] - assembly.words[index]);
        auto *directory = reinterpret_cast<uint32_t *>(assembly.chunks[stream.chunk]);
        uint16_t *__restrict__ to =
            reinterpret_cast<uint16_t *>(directory + (end - first)) + before;
        const uint64_t *last = last_piece(assembly.cells, uint32_t(index), stream.plan.count);
        for (uint32_t i = lane_index(); i * piece_words < words; i += wave_size) {
            const uint64_t piece = *(last - size_t(i) * piece_stride);
            UNROLL
            for (uint32_t k = 0; k < piece_words; k++)
                if (i * piece_words + k < words)
                    to[words - 1 - i * piece_words - k] = uint16_t(piece >> (48 - 16 * k));
        }
        if (lane_index() != 0) continue;
        directory[index - first] = directory_entry(stream.plan.count, words);
        if (index + 1 == end && (before + words) % 2) to[words] = 0;
    }
}

} // namespace

tpcgpu_status write_streams(const Device &device, Workspace &workspace, const Compression &call)
{
    const Grid grid = stream_grid(call.stream_count);
    TRY(fill(device.stream, call.words + call.stream_count, 0, sizeof *call.words));
    TRY(call.model.has_chains ? launch<write_kernel<true>>(device.stream, grid, call)
                              : launch<write_kernel<false>>(device.stream, grid, call));
    return exclusive_sum(device, workspace, call.words, call.words, call.stream_count + 1);
}

tpcgpu_status assemble_chunks(const Device &device, const Compression &call,
                              const ChunkStreams &chunks, const tpcgpu_archive_contents &contents,
                              uint8_t *archive)
{
    Assembly assembly = {call.streams, call.cells, call.words, call.stream_count, {}, {}};
    memcpy(assembly.first_stream, chunks.first_stream, sizeof assembly.first_stream);
    for (uint32_t i = 0; i < contents.chunk_count; i++)
        assembly.chunks[i] = archive + contents.chunks[i].offset;
    return launch<assemble_kernel>(
        device.stream,
        striding_grid(device, uint64_t(call.stream_count) * min_wave_size, block_threads),
        assembly);
}

} // namespace gpu::archive
