/* A block turns a few lines at a time into digits. It sets a bit for each of their cells; a bit's
 * rank is then its digit's place in the sorted output, and fewer bits than samples mean a
 * duplicate.
 *
 * Dense records are read once, in octets (see octets.h), sorted in shared memory, and written in
 * whole cache lines. Other versions, and lines that overflow that memory, go the plain way: a
 * thread visits each record twice.
 */
#include "gpu/raw/octets.h"

namespace gpu::raw {
namespace {

constexpr uint32_t expand_threads = 256, thread_octets = 3,
                   most_octets = expand_threads * thread_octets;
constexpr uint32_t digit_words = sizeof(tpcgpu_digit) / sizeof(uint32_t);

/* A position is line * LINE_CELLS + cell. Each thread counts the bits of some whole quads. */
constexpr uint32_t bitmap_quads = group_lines * LINE_CELLS / 128;
constexpr uint32_t thread_quads = (bitmap_quads + expand_threads - 1) / expand_threads;

struct Ranks {
    alignas(16) uint32_t bitmap[4 * bitmap_quads];
    uint16_t bits_before[4 * bitmap_quads];
};

struct ExpandShared {
    union {
        OctetList<most_octets> list;
        alignas(16) uint32_t
            sorted[most_octets * octet_samples + 4 * max_wave_size]; /* position over sample */
    };
    union {
        Headers headers;
        Ranks ranks;
        Words4 stage[expand_threads * digit_words];
    };
    BlockSum<uint32_t, expand_threads> sum;
    uint32_t octets;
};

struct Expansion {
    Batch batch;
    Range sectors;
    tpcgpu_digit *digits;
    uint64_t room;
};

/* Consecutive lines of one group. */
struct Lines {
    uint32_t sector, time;
    uint64_t start; /* the first one's entry in line_starts */
    uint32_t records;
    uint64_t samples;
    uint32_t *output;

    GPU_DEVICE bool fit_list() const
    {
        return records <= most_listed_records &&
               samples + (octet_samples - 1) * records <= most_octets * octet_samples;
    }
};

GPU_DEVICE void mark(uint32_t position)
{
    atomic_or(&shared<ExpandShared>().ranks.bitmap[position / 32], 1u << position % 32);
}

GPU_DEVICE uint32_t rank_of(uint32_t position)
{
    const ExpandShared &memory = shared<ExpandShared>();
    return memory.ranks.bits_before[position / 32] +
           count_bits(memory.ranks.bitmap[position / 32] & ((1u << position % 32) - 1));
}

GPU_DEVICE void clear_bitmap()
{
    Words4 *quads = reinterpret_cast<Words4 *>(shared<ExpandShared>().ranks.bitmap);
    for (uint32_t quad = thread_index(); quad < bitmap_quads; quad += expand_threads)
        quads[quad] = {};
}

/* Between two barriers of its own. Returns false, for the whole block, if a cell came twice. */
GPU_DEVICE bool rank_bits(const Batch &batch, const Lines &lines)
{
    ExpandShared &memory = shared<ExpandShared>();
    const uint32_t first = thread_index() * thread_quads;
    const bool has_quads = first < bitmap_quads;
    uint32_t before[4 * thread_quads], own = 0, all;
    barrier();
    UNROLL
    for (uint32_t i = 0; i < thread_quads; i++) {
        const Words4 quad =
            has_quads ? reinterpret_cast<Words4 *>(memory.ranks.bitmap)[first + i] : Words4{};
        UNROLL
        for (uint32_t k = 0; k < 4; k++) {
            before[4 * i + k] = own;
            own += count_bits(quad.word[k]);
        }
    }
    const uint32_t lower = memory.sum.exclusive(own, &all) * 0x10001;
    UNROLL
    for (uint32_t i = 0; has_quads && i < thread_quads; i++)
        reinterpret_cast<Words2 *>(memory.ranks.bits_before)[first + i] = {
            {lower + before[4 * i] + (before[4 * i + 1] << 16),
             lower + before[4 * i + 2] + (before[4 * i + 3] << 16)}};
    barrier();
    if (all != lines.samples && thread_index() == 0) atomic_or(&batch.report->has_duplicates, 1);
    return all == lines.samples;
}

using DigitWords = WordsOf<tpcgpu_digit>;

GPU_DEVICE DigitWords make_digit(const Batch &batch, const Lines &lines, uint32_t position,
                                 uint32_t sample)
{
    return {{lines.time + position / LINE_CELLS,
             __builtin_bit_cast(uint32_t, sample_charge(sample)),
             digit_place(batch.tables, lines.sector, position % LINE_CELLS)}};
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
    reinterpret_cast<DigitWords *>(visit.lines.output)[rank_of(position)] =
        make_digit(visit.batch, visit.lines, position, sample);
}

template <SampleVisitor VISITOR>
GPU_DEVICE void visit_records(const Batch &batch, const Lines &lines)
{
    for (uint32_t i = thread_index(); i < lines.records; i += expand_threads) {
        const Record record = batch.records[records_in(lines.start) + i];
        Visit visit = {batch, lines, (time_of(record) - lines.time) * LINE_CELLS};
        visit_record(batch.tables, record, VISITOR, &visit);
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

/* Neighbouring threads take the words of one record. */
GPU_DEVICE void copy_headers(const Record *records, uint32_t count)
{
    constexpr uint32_t at_once = expand_threads / header_words,
                       rounds = most_listed_records / at_once;
    static_assert(most_listed_records % at_once == 0);
    const uint32_t first = thread_index() / header_words, word = thread_index() % header_words;
    uint32_t words[rounds];
    UNROLL
    for (uint32_t i = 0; i < rounds; i++) {
        const Record record = records[min_u32(first + i * at_once, count - 1)];
        words[i] = record.words[min_u32(record.offset / 4 + word, PAGE_BYTES / 4 - 1)];
    }
    UNROLL
    for (uint32_t i = 0; i < rounds; i++)
        shared<ExpandShared>().headers.words[first + i * at_once][word] = words[i];
}

/* Other threads meanwhile fetch the records that come next. */
GPU_DEVICE void list_records(const Batch &batch, const Lines &lines, uint32_t all_records)
{
    constexpr uint32_t listing_threads = 2 * max_wave_size;
    static_assert(most_listed_records <= listing_threads &&
                  listing_threads + most_listed_records <= expand_threads);
    ExpandShared &memory = shared<ExpandShared>();
    const uint32_t first = records_in(lines.start), ahead = thread_index() - listing_threads;
    const uint32_t own =
        first + (ahead < most_listed_records ? lines.records + ahead : thread_index());
    const Record record = batch.records[min_u32(own, all_records - 1)];
    copy_headers(batch.records + first, lines.records);
    barrier();
    if (thread_index() < lines.records)
        memory.list.add(thread_index(), record, memory.headers.words[thread_index()],
                        time_of(record) - lines.time, &memory.octets);
    if (ahead >= most_listed_records) return;
    prefetch(record.words + record.offset / 4);
    prefetch(record.words + min_u32(record.offset / 4 + header_words, PAGE_BYTES / 4 - 1));
}

/* The sorted list is shifted by this, so that its quads of digits are aligned in the output. */
GPU_DEVICE uint32_t lead_of(const Lines &lines)
{
    /* Three words a digit: going back by one advances the address by a word, modulo 16 bytes. */
    return uint32_t(-reinterpret_cast<uintptr_t>(lines.output) / 4 % 4);
}

/* A thread makes four digits, and a wave passes them through shared memory. */
GPU_DEVICE void write_sorted(const Batch &batch, const Lines &lines)
{
    constexpr uint32_t wave_digits = 4 * wave_size;
    ExpandShared &memory = shared<ExpandShared>();
    const uint32_t lead = lead_of(lines), end = lead + uint32_t(lines.samples);
    Words4 *stage = memory.stage + wave_index() * wave_size * digit_words;
    ROLLED
    for (uint32_t first = wave_index() * wave_digits; first < end; first += 4 * expand_threads) {
        DigitWords digits[4];
        UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t entry = memory.sorted[first + i * wave_size + lane_index()];
            digits[i] = make_digit(batch, lines, entry >> SAMPLE_BITS, entry % (1 << SAMPLE_BITS));
        }
        UNROLL
        for (uint32_t i = 0; i < 4; i++)
            reinterpret_cast<DigitWords *>(stage)[i * wave_size + lane_index()] = digits[i];
        wave_barrier();
        const uint32_t word = (first - lead) * digit_words; /* may wrap below 0 */
        if (first >= lead && first + wave_digits <= end) {
            Words4 *quads = reinterpret_cast<Words4 *>(lines.output + word) + lane_index();
            UNROLL
            for (uint32_t i = 0; i < digit_words; i++)
                quads[i * wave_size] = stage[i * wave_size + lane_index()];
        } else {
            ROLLED
            for (uint32_t i = lane_index(); i < wave_digits * digit_words; i += wave_size)
                if (word + i < (end - lead) * digit_words)
                    lines.output[word + i] = reinterpret_cast<uint32_t *>(stage)[i];
        }
        wave_barrier();
    }
}

template <class Action>
GPU_DEVICE void for_each_entry(const Octet (&octets)[thread_octets], Action action)
{
    UNROLL
    for (const Octet &octet : octets) {
        if (octet.count == 0) break;
        UNROLL
        for (uint32_t i = 0; i < octet_samples; i++)
            if (i < octet.count) action(octet.entries[i]);
    }
}

GPU_DEVICE void expand_by_octet(const Batch &batch, const Lines &lines, uint32_t all_records)
{
    ExpandShared &memory = shared<ExpandShared>();
    list_records(batch, lines, all_records);
    barrier();

    clear_bitmap();
    Octet octets[thread_octets];
    UNROLL
    for (uint32_t i = 0, number = thread_index(); i < thread_octets; i++, number += expand_threads)
        if (number < memory.octets) octets[i] = memory.list.read(*batch.tables, number);
        else octets[i].count = 0;
    barrier();
    for_each_entry(octets, [](uint32_t entry) { mark(entry >> SAMPLE_BITS); });
    const bool is_unique = rank_bits(batch, lines);
    if (thread_index() == 0) memory.octets = 0;
    if (!is_unique) return;

    uint32_t *sorted = memory.sorted + lead_of(lines);
    for_each_entry(octets, [&](uint32_t entry) { sorted[rank_of(entry >> SAMPLE_BITS)] = entry; });
    barrier();
    write_sorted(batch, lines);
}

/* Lines [first, end) of a group. */
GPU_DEVICE Lines lines_of(const Expansion &work, uint64_t origin, const Group &group,
                          uint32_t first, uint32_t end)
{
    const uint64_t *starts = work.batch.line_starts + group.line, start = starts[first],
                   sum = starts[end] - start;
    return {group.sector,   group.time + first,
            start,          records_in(sum),
            digits_in(sum), reinterpret_cast<uint32_t *>(work.digits + digits_in(start - origin))};
}

GPU_KERNEL(expand_threads, 4) void expand_lines(Expansion work)
{
    const Batch &batch = work.batch;
    Report &report = *batch.report;
    const uint64_t origin = batch.line_starts[line_of(batch, work.sectors.begin, 0)],
                   all = batch.line_starts[line_of(batch, work.sectors.end, 0)];
    const uint64_t digits =
        report.is_abandoned || report.tally.digits > max_digits ? 0 : digits_in(all - origin);
    if (global_index() == 0) {
        report.most_digits = max_u64(report.most_digits, digits);
        report.written_digits = digits <= work.room ? digits : 0;
    }
    if (digits == 0 || digits > work.room) return;
    const bool is_dense = !(report.tally.kinds[1] | report.tally.kinds[2] | report.tally.kinds[3]);
    if (thread_index() == 0) shared<ExpandShared>().octets = 0;
    barrier();

    for_each_group(batch, work.sectors, [&](const Group &group) {
        for (uint32_t first = 0, end; first < group_lines; first = end) {
            Lines lines = lines_of(work, origin, group, first, end = group_lines);
            while (is_dense && !lines.fit_list() && end > first + 1)
                lines = lines_of(work, origin, group, first, --end);
            if (lines.records == 0) continue;
            if (is_dense && lines.fit_list()) expand_by_octet(batch, lines, records_in(all));
            else expand_by_record(batch, lines);
            barrier();
        }
    });
}

} // namespace

tpcgpu_status expand(const Device &device, const Batch &batch, Range sectors, tpcgpu_digit *digits,
                     uint64_t room)
{
    Grid grid = striding_grid(
        device, divide_up(batch.room.spans, most_listed_records) * expand_threads, expand_threads);
    grid.shared_bytes = sizeof(ExpandShared);
    return launch<expand_lines>(device.stream, grid, Expansion{batch, sectors, digits, room});
}

} // namespace gpu::raw
