/* Turns notes into words, and gathers those into chunks. */
#include "common/archive/channel.h"
#include "gpu/archive/compression.h"

namespace gpu::archive {
namespace {

GPU_DEVICE uint32_t end_of_words(const PlacedStream &stream)
{
    return (stream.plan.count + 1) * cell_words;
}

GPU_DEVICE PackedNote note_in(const Cell *cell)
{
    const Cell loaded = {{load_once(&cell->half[0]), load_once(&cell->half[1])}};
    PackedNote packed;
    __builtin_memcpy(&packed, &loaded, sizeof packed);
    return packed;
}

/* Only the state's arithmetic is serial: a note is fetched two turns ahead, and its spans one. */
template <bool HAS_CHAINS>
GPU_KERNEL(stream_threads, 5)
void write_kernel(const Compression call)
{
    const uint64_t index = global_index();
    if (index >= call.stream_count) return;
    const PlacedStream stream = call.streams[index];
    Cell *cells = call.cells + stream.first_cell;
    Writer writer = writer_open(reinterpret_cast<uint16_t *>(cells), int32_t(end_of_words(stream)));

    const int32_t count = int32_t(stream.plan.count);
    PackedNote fetched = {};
    Note note = {};
    Spans spans = {};
    ROLLED
    for (int32_t i = count + 1; i >= 0; i--) {
        const Note next_note = unpack_note(&fetched);
        if (i >= 2) fetched = note_in(cells + i - 2);
        const Spans next_spans = spans_of(call.tables, &next_note, HAS_CHAINS);
        if (i < count) write_note(&writer, &note, &spans, HAS_CHAINS);
        note = next_note;
        spans = next_spans;
    }
    writer_close(&writer);
    const uint64_t words = end_of_words(stream) - uint32_t(writer.first);
    call.words[index] = words;
    atomic_add(&call.outcome->chunk_words[stream.chunk], words);
}

struct Assembly {
    const PlacedStream *streams;
    const Cell *cells;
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
        const uint16_t *__restrict__ from =
            reinterpret_cast<const uint16_t *>(assembly.cells + stream.first_cell) +
            end_of_words(stream) - words;
        for (uint32_t i = lane_index(); i < words; i += wave_size) to[i] = from[i];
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
