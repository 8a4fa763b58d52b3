/* A block turns a few lines at a time into digits. It sets a bit for each of their cells; a bit's
 * rank is then its digit's place in the sorted output, and fewer bits than samples mean a duplicate.
 *
 * Dense records differ too much in length to give each a thread. So a thread takes a card, and only
 * lists its mask's bits; all the rest is done with a thread for each sample, and the digits leave
 * through shared memory in whole cache lines. Other versions, and lines that overflow the list, go
 * the plain way: a thread visits each record twice.
 */
#include "gpu/raw/batch.h"

namespace gpu::raw {
namespace {

#ifndef XT
#define XT 256
#define XS 24
#define XB 4
#endif
constexpr uint32_t threads = XT, thread_samples = XS, list_size = threads * thread_samples;
constexpr uint32_t most_records = group_lines * SECTOR_STREAMS, digit_words = 3;

/* A position is line * LINE_CELLS + cell. Each thread counts the bits of some whole quads. */
constexpr uint32_t bitmap_quads = group_lines * LINE_CELLS / 128;
constexpr uint32_t thread_quads = (bitmap_quads + threads - 1) / threads;

/* What a sample's thread needs to know of its card. */
struct alignas(16) Card {
    const uint8_t *samples; /* of its record */
    uint32_t low_numbers;   /* of its groups */
    uint32_t high_numbers : 8, link : 8, line : 2, first_sample : 14; /* the record's, in the list */
};
static_assert(list_size <= 1 << 14 && group_lines <= 4);

constexpr uint32_t card_shift = 7; /* a listed bit is its card's slot, over its place in the masks */

struct Shared {
    alignas(16) uint32_t bitmap[4 * bitmap_quads];
    uint32_t list[list_size]; /* bits of masks; later, position over sample in sorted order */
    union {
        Card cards[most_records * STREAM_CARDS];
        uint16_t bits_before[4 * bitmap_quads];
        uint32_t stage[threads * digit_words];
    };
    BlockSum<uint32_t, threads> sum;
};

struct Expansion {
    Batch batch;
    Range sectors;
    tpcgpu_digit *digits;
    uint64_t room;
};

/* Consecutive lines of one group. */
struct Lines {
    uint32_t first, sector, time;
    uint64_t start; /* the first one's entry in line_starts */
    uint32_t records;
    uint64_t samples;
    uint32_t *output;

    GPU_DEVICE bool fit_list() const { return records <= most_records && samples <= list_size; }
};

GPU_DEVICE void mark(uint32_t position)
{
    atomic_or(&shared<Shared>().bitmap[position / 32], 1u << position % 32);
}

GPU_DEVICE uint32_t rank_of(uint32_t position)
{
    const Shared &memory = shared<Shared>();
    return memory.bits_before[position / 32] +
           count_bits(memory.bitmap[position / 32] & ((1u << position % 32) - 1));
}

GPU_DEVICE void clear_bitmap()
{
    Words4 *quads = reinterpret_cast<Words4 *>(shared<Shared>().bitmap);
    for (uint32_t quad = thread_index(); quad < bitmap_quads; quad += threads) quads[quad] = {};
}

/* Between two barriers of its own. Returns false, for the whole block, if a cell came twice. */
GPU_DEVICE bool rank_bits(const Batch &batch, const Lines &lines)
{
    Shared &memory = shared<Shared>();
    const uint32_t first = thread_index() * thread_quads;
    const bool has_quads = first < bitmap_quads;
    uint32_t before[4 * thread_quads], own = 0, all;
    barrier();
    UNROLL
    for (uint32_t i = 0; i < thread_quads; i++) {
        const Words4 quad = has_quads ? reinterpret_cast<Words4 *>(memory.bitmap)[first + i] : Words4{};
        UNROLL
        for (uint32_t k = 0; k < 4; k++) {
            before[4 * i + k] = own;
            own += count_bits(quad.word[k]);
        }
    }
    const uint32_t lower = memory.sum.exclusive(own, &all) * 0x10001;
    UNROLL
    for (uint32_t i = 0; has_quads && i < thread_quads; i++)
        reinterpret_cast<Words2 *>(memory.bits_before)[first + i] = {
            {lower + before[4 * i] + (before[4 * i + 1] << 16),
             lower + before[4 * i + 2] + (before[4 * i + 3] << 16)}};
    barrier();
    if (all != lines.samples && thread_index() == 0) atomic_or(&batch.report->has_duplicates, 1);
    return all == lines.samples;
}

GPU_DEVICE void write_digit(const Batch &batch, const Lines &lines, uint32_t position, uint32_t sample,
                            uint32_t *words)
{
    words[0] = lines.time + position / LINE_CELLS;
    words[1] = __builtin_bit_cast(uint32_t, sample_charge(sample));
    words[2] = digit_place(batch.tables, lines.sector, position % LINE_CELLS);
}

/* ---- The plain way ---- */

struct Visit {
    const Batch &batch;
    const Lines &lines;
    uint32_t first_position;
};

GPU_DEVICE void mark_sample(void *visit, uint32_t cell, uint32_t)
{
    mark(static_cast<const Visit *>(visit)->first_position + cell);
}

GPU_DEVICE void write_sample(void *untyped, uint32_t cell, uint32_t sample)
{
    const Visit &visit = *static_cast<const Visit *>(untyped);
    const uint32_t position = visit.first_position + cell;
    write_digit(visit.batch, visit.lines, position, sample, visit.lines.output + rank_of(position) * digit_words);
}

template <SampleVisitor VISITOR>
GPU_DEVICE void visit_records(const Batch &batch, const Lines &lines)
{
    for (uint32_t i = thread_index(); i < lines.records; i += threads) {
        const ListedRecord listed = batch.records[records_in(lines.start) + i];
        Visit visit = {batch, lines, (listed.line - lines.first) * LINE_CELLS};
        visit_record(batch.tables, listed.record, VISITOR, &visit);
    }
}

GPU_DEVICE void expand_by_record(const Batch &batch, const Lines &lines)
{
    clear_bitmap();
    barrier();
    visit_records<mark_sample>(batch, lines);
    if (rank_bits(batch, lines)) visit_records<write_sample>(batch, lines);
}

/* ---- Dense records ---- */

GPU_DEVICE void list_bits(uint32_t *next, uint32_t slot, const CardHeader &header)
{
    UNROLL
    for (uint32_t part = 0; part < 3; part++)
        ROLLED
        for (uint32_t mask = header.mask[part]; mask; mask &= mask - 1)
            *next++ = (slot << card_shift) + 32 * part + lowest_bit(mask);
}

/* By a whole wave, with STREAM_CARDS lanes for each of some records. */
GPU_DEVICE void list_cards(const Batch &batch, const Lines &lines, uint32_t first_record)
{
    const uint32_t own = lane_index() % STREAM_CARDS, first_lane = lane_index() - own;
    const uint32_t index = first_record + lane_index() / STREAM_CARDS;
    const bool has_record = first_lane + STREAM_CARDS <= wave_size && index < lines.records;
    const ListedRecord listed = batch.records[records_in(lines.start) + (has_record ? index : 0)];
    const Record &record = listed.record;
    const uint32_t first_sample =
        uint32_t(digits_in(batch.line_starts[listed.line] - lines.start)) + listed.digits_before;
    const uint32_t cards = has_record ? dense_cards(record.words, record.offset) : 0;

    uint32_t offset = record.offset + DENSE_START_BYTES;
    CardHeader header = {};
    if (own < cards) {
        ROLLED
        for (uint32_t i = 0; i < own; i++) offset += card_header_bytes(record.words, offset);
        header = card_header_at(record.words, offset);
    }
    const uint32_t samples = card_samples(&header), before = wave_inclusive_sum(samples) - samples;
    const uint32_t before_record = shuffle(before, first_lane);
    const uint32_t headers_end = shuffle(offset + header.bytes, (first_lane + cards - 1) % wave_size);
    if (samples == 0) return;

    Shared &memory = shared<Shared>();
    const uint32_t slot = index * STREAM_CARDS + own;
    const uint64_t numbers = batch.tables->group_numbers[header.groups];
    memory.cards[slot] = {reinterpret_cast<const uint8_t *>(record.words) + headers_end,
                          uint32_t(numbers),
                          uint32_t(numbers >> 32),
                          first_channel(record.stream, header.card) / TPCGPU_CARD_CHANNELS,
                          listed.line - lines.first,
                          first_sample};
    list_bits(memory.list + first_sample + before - before_record, slot, header);
}

/* Gives its position over its sample. */
GPU_DEVICE uint32_t read_sample(const Batch &batch, uint32_t index)
{
    const Shared &memory = shared<Shared>();
    const uint32_t bit = memory.list[index];
    const Card card = memory.cards[bit >> card_shift];
    const uint32_t channel =
        channel_of_bit(uint64_t(card.high_numbers) << 32 | card.low_numbers, bit % (1 << card_shift));
    const uint32_t cell = batch.tables->channel_cell[card.link * TPCGPU_CARD_CHANNELS + channel];
    return (card.line * LINE_CELLS + cell) << SAMPLE_BITS |
           sample_at(card.samples, (index - card.first_sample) * SAMPLE_BITS, SAMPLE_BITS);
}

GPU_DEVICE void write_list(const Batch &batch, const Lines &lines)
{
    Shared &memory = shared<Shared>();
    const uint32_t count = uint32_t(lines.samples);
    uint32_t *stage = memory.stage + wave_index() * wave_size * digit_words;
    for (uint32_t first = wave_index() * wave_size; first < count; first += threads) {
        const uint32_t entry = memory.list[min_u32(first + lane_index(), count - 1)];
        write_digit(batch, lines, entry >> SAMPLE_BITS, entry % (1 << SAMPLE_BITS), stage + lane_index() * digit_words);
        wave_barrier();
        UNROLL
        for (uint32_t i = 0, word = lane_index(); i < digit_words; i++, word += wave_size)
            if (word < (count - first) * digit_words) lines.output[first * digit_words + word] = stage[word];
        wave_barrier();
    }
}

/* Calls `action` with the number and the index of each of a thread's samples. Those beyond the last
 * repeat it, so that several loads can be in flight without a branch between them. */
template <class Action>
GPU_DEVICE void for_own_samples(uint32_t count, Action action)
{
    constexpr uint32_t in_flight = 4;
    static_assert(thread_samples % in_flight == 0);
    UNROLL
    for (uint32_t first = 0; first < thread_samples; first += in_flight) {
        const uint32_t index = first * threads + wave_index() * wave_size * in_flight;
        if (index >= count) break;
        UNROLL
        for (uint32_t i = 0; i < in_flight; i++)
            action(first + i, min_u32(index + i * wave_size + lane_index(), count - 1));
    }
}

GPU_DEVICE void expand_by_sample(const Batch &batch, const Lines &lines)
{
    constexpr uint32_t wave_records = wave_size / STREAM_CARDS;
    clear_bitmap();
    ROLLED
    for (uint32_t first = wave_index() * wave_records; first < lines.records;
         first += threads / wave_size * wave_records)
        list_cards(batch, lines, first);
    barrier();

    const uint32_t count = uint32_t(lines.samples);
    uint32_t entries[thread_samples];
    for_own_samples(count, [&](uint32_t i, uint32_t index) { entries[i] = read_sample(batch, index); });
    for_own_samples(count, [&](uint32_t i, uint32_t) { mark(entries[i] >> SAMPLE_BITS); });
    if (!rank_bits(batch, lines)) return;
    for_own_samples(count, [&](uint32_t i, uint32_t) {
        shared<Shared>().list[rank_of(entries[i] >> SAMPLE_BITS)] = entries[i];
    });
    barrier();
    write_list(batch, lines);
}

GPU_DEVICE Lines lines_between(const Expansion &work, uint32_t first, uint32_t end)
{
    const Batch &batch = work.batch;
    const uint64_t start = batch.line_starts[first], sum = batch.line_starts[end] - start;
    const uint64_t before = digits_in(start - batch.line_starts[line_of(batch, work.sectors.begin, 0)]);
    return {first, batch.sectors.begin + first / batch.room.bins, first % batch.room.bins, start,
            records_in(sum), digits_in(sum), reinterpret_cast<uint32_t *>(work.digits + before)};
}

GPU_KERNEL(threads, XB) void expand_lines(Expansion work)
{
    const Batch &batch = work.batch;
    Report &report = *batch.report;
    const uint64_t digits = report.is_abandoned ? 0 : lines_between(work, line_of(batch, work.sectors.begin, 0),
                                                                    line_of(batch, work.sectors.end, 0)).samples;
    if (global_index() == 0) {
        report.most_digits = max_u64(report.most_digits, digits);
        report.written_digits = digits <= work.room ? digits : 0;
    }
    if (digits == 0 || digits > work.room) return;
    const bool is_dense = !(report.tally.kinds[1] | report.tally.kinds[2] | report.tally.kinds[3]);

    for_each_group(batch, work.sectors, [&](uint32_t group) {
        for (uint32_t first = group, end; first < group + group_lines; first = end) {
            Lines lines = lines_between(work, first, end = group + group_lines);
            while (is_dense && !lines.fit_list() && end > first + 1) lines = lines_between(work, first, --end);
            if (lines.records == 0) continue;
            if (is_dense && lines.fit_list()) expand_by_sample(batch, lines);
            else expand_by_record(batch, lines);
            barrier();
        }
    });
}

} // namespace

tpcgpu_status expand(const Device &device, const Batch &batch, Range sectors, tpcgpu_digit *digits,
                     uint64_t room)
{
    Grid grid = striding_grid(device, divide_up(batch.room.spans, most_records) * threads, threads);
    grid.shared_bytes = sizeof(Shared);
    return launch<expand_lines>(device.stream, grid, Expansion{batch, sectors, digits, room});
}

} // namespace gpu::raw
