/* A block packs a chunk: a few consecutive batches of one slab. For each batch, its threads turn
 * the digits into records and count them by row, lay the rows out, place the records in shared
 * memory, and write them out together. */
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

#ifndef X_PREFETCH
#define X_PREFETCH 1
#endif
constexpr uint32_t threads = 512, rounds = 4, cache_line = 128;

/* A thread takes a quad: four digits. The first and last lane of a wave only lend theirs to their
 * neighbours. */
static_assert(rounds * threads / min_wave_size * (min_wave_size - 2) * 4 >= batch_digits + 3);

constexpr uint32_t groups = 2 * TPCGPU_MAX_ROWS; /* each row's maxima, and its other digits */
constexpr uint32_t no_place = UINT32_MAX;
constexpr uint32_t column_shift = 11;

struct Shared {
    Words4 records[(batch_digits + 3 * TPCGPU_MAX_ROWS) / 4];
    Words4 pad_counts[max_counted_columns / sizeof(Words4)];
    uint32_t rows[TPCGPU_MAX_ROWS]; /* first column << column_shift | pads */
    uint32_t group_size[groups], group_start[groups];
    BlockSum<uint32_t, threads> sum;
};

/* Indices count digits from an aligned address at or before the batch. */
struct Batch {
    const tpcgpu_digit *digits;
    int32_t begin, end;
    int32_t slab_begin, slab_end; /* as far as the batch's threads look */
    uint32_t sector, first_time, bins;
    size_t first_gain;
    bool counts_pads;
};

struct Sample {
    int32_t key; /* ascends with the digits, by 1 from one pad to the next */
    uint32_t record, row, column;
    bool is_valid;
};

constexpr int32_t outside_key = -2;

GPU_DEVICE bool is_within(int32_t index, int32_t begin, int32_t end)
{
    return uint32_t(index - begin) < uint32_t(end - begin);
}

GPU_DEVICE Batch locate_batch(const Pass &pass, const Slab &slab, uint32_t index)
{
    const uint32_t before = index * batch_digits, after = slab.digits - before;
    const tpcgpu_digit *first = pass.digits + slab.first_digit + before;
    /* Three words a digit: going back by one advances the address by a word, modulo 16 bytes. */
    const int32_t begin = int32_t(-reinterpret_cast<uintptr_t>(first) / 4 % 4);
    return {first - begin,
            begin,
            begin + int32_t(min_u32(after, batch_digits)),
            index ? begin - 8 : begin,
            begin + int32_t(min_u32(after, batch_digits + 8)),
            slab.sector,
            slab.begin,
            slab.end - slab.begin,
            size_t(slab.sector) * pass.columns,
            pads_are_counted(pass) && slab.begin < pass.rules.tested_end};
}

struct Quad {
    Words4 part[3];
    GPU_DEVICE uint32_t word(int i) const { return part[i / 4].word[i % 4]; }
};

GPU_DEVICE Quad load_quad(const Batch &batch, int32_t index)
{
    Quad quad = {};
    if (index >= batch.slab_begin && index + 4 <= batch.slab_end) {
        const Words4 *parts = reinterpret_cast<const Words4 *>(batch.digits + index);
        UNROLL
        for (int i = 0; i < 3; i++) quad.part[i] = parts[i];
    } else if (index < batch.slab_end) {
        UNROLL
        for (int i = 0; i < 12; i++)
            if (is_within(index + i / 3, batch.slab_begin, batch.slab_end))
                quad.part[i / 4].word[i % 4] =
                    reinterpret_cast<const uint32_t *>(batch.digits + index)[i];
    }
    return quad;
}

template <bool HAS_GAINS>
GPU_DEVICE Sample convert(const Pass &pass, const Batch &batch, const Quad &quad, int i,
                          int32_t index)
{
    const uint32_t time = quad.word(3 * i), place = quad.word(3 * i + 2);
    const uint32_t bin = time - batch.first_time, row = place >> 8 & 0xFF, pad = place >> 16;
    const uint32_t row_info = shared<Shared>().rows[row], pads = row_info % (1 << column_shift);
    float charge = v_from_bits(int32_t(quad.word(3 * i + 1)));

    Sample sample;
    sample.row = row;
    sample.column = (row_info >> column_shift) + pad;
    sample.is_valid = ((place & 0xFF) == batch.sector) & (bin < batch.bins) & (pad < pads) &
                      charge_is_valid(charge);
    if (HAS_GAINS && sample.is_valid) charge *= pass.gains[batch.first_gain + sample.column];
    sample.record = ((time * row_pitch(pads) + pad) << VALUE_BITS) + uint32_t(cell_value(charge));
    sample.key = is_within(index, batch.slab_begin, batch.slab_end)
                     ? int32_t((((bin << 8) + row) << 11) + pad)
                     : outside_key;
    return sample;
}

/* A digit's record, and its group and rank in it. */
struct Packed {
    uint32_t record, place;
};

GPU_DEVICE int32_t value_of(const Sample &sample) { return int32_t(sample.record & VALUE_MASK); }

GPU_DEVICE bool beats_along_row(const Pass &pass, const Sample &before, const Sample &own,
                                const Sample &after)
{
    const uint32_t key = uint32_t(own.key);
    return (value_of(own) > pass.rules.peak_value) &
           ((uint32_t(before.key) + 1 != key) | (value_of(own) >= value_of(before))) &
           ((uint32_t(after.key) != key + 1) | (value_of(own) > value_of(after)));
}

/* Returns false if one of the thread's digits is faulty or out of order. */
template <bool HAS_GAINS>
GPU_DEVICE bool pack_quad(const Pass &pass, const Batch &batch, uint32_t round, Packed (&packed)[4])
{
    Shared &memory = shared<Shared>();
    const uint32_t wave = round * (threads / wave_size) + wave_index();
    const int32_t index = 4 * (int32_t(wave * (wave_size - 2) + lane_index()) - 1);
    const Quad quad = load_quad(batch, index);
    Sample samples[6] = {};
    UNROLL
    for (int i = 0; i < 4; i++)
        samples[1 + i] = convert<HAS_GAINS>(pass, batch, quad, i, index + i);
    samples[0].key = shuffle_up(samples[4].key, 1);
    samples[0].record = shuffle_up(samples[4].record, 1);
    samples[5].key = shuffle_down(samples[1].key, 1);
    samples[5].record = shuffle_down(samples[1].record, 1);

    const int32_t own_end = lane_index() - 1 < wave_size - 2 ? batch.end : batch.begin;
    bool is_sound = true;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const Sample &own = samples[1 + i];
        const bool is_own = is_within(index + i, batch.begin, own_end);
        is_sound &= (!is_own) | (own.is_valid & (own.key > samples[i].key));
        packed[i] = {own.record, no_place};
        if (!(is_own & own.is_valid)) continue;
        const uint32_t group =
            2 * own.row + !beats_along_row(pass, samples[i], own, samples[i + 2]);
        packed[i].place = (atomic_add(&memory.group_size[group], 1) << 16) + group;
        if (batch.counts_pads)
            atomic_add(reinterpret_cast<uint32_t *>(memory.pad_counts) + own.column / 4,
                       1u << own.column % 4 * 8);
    }
    return is_sound;
}

/* Gives each row its segment, padded to whole quads. Returns the batch's quads. */
GPU_DEVICE uint32_t lay_out_rows(const Pass &pass, uint32_t batch, uint32_t first_quad,
                                 uint32_t time)
{
    Shared &memory = shared<Shared>();
    const uint32_t row = thread_index();
    const bool has_row = row < pass.rows;
    const uint32_t maxima = has_row ? memory.group_size[2 * row] : 0;
    const uint32_t size = has_row ? maxima + memory.group_size[2 * row + 1] : 0,
                   quads = (size + 3) / 4;
    uint32_t all_quads;
    const uint32_t before = memory.sum.exclusive(quads, &all_quads);
    if (!has_row) return all_quads;

    memory.group_size[2 * row] = memory.group_size[2 * row + 1] = 0;
    memory.group_start[2 * row] = 4 * before;
    memory.group_start[2 * row + 1] = 4 * before + maxima;
    pass.segments[size_t(batch) * pass.rows + row] = {first_quad + before, uint16_t(quads),
                                                      uint16_t(maxima)};
    /* Padding is a 0 for an empty column, so that no reader has to tell it from a digit. */
    const uint32_t pads = memory.rows[row] % (1 << column_shift),
                   padding = (time * row_pitch(pads) + pads) << VALUE_BITS;
    if (quads) memory.records[before + quads - 1] = {{padding, padding, padding, padding}};
    return all_quads;
}

GPU_DEVICE void prefetch_next_batch(const Batch &batch, uint32_t digits)
{
    const char *next = reinterpret_cast<const char *>(batch.digits + batch.end);
    for (uint32_t byte = thread_index() * cache_line; byte < digits * sizeof(tpcgpu_digit);
         byte += threads * cache_line)
        prefetch(next + byte);
}

template <bool HAS_GAINS>
GPU_DEVICE bool pack_batch(const Pass &pass, const Slab &slab, uint32_t index,
                           uint32_t digits_ahead)
{
    Shared &memory = shared<Shared>();
    const Batch batch = locate_batch(pass, slab, index);
    Packed packed[rounds][4];
    bool is_sound = true;
    UNROLL
    for (uint32_t round = 0; round < rounds; round++)
        is_sound &= pack_quad<HAS_GAINS>(pass, batch, round, packed[round]);
    /* Keeps the memory busy while the block is not reading. */
    if (X_PREFETCH)
        prefetch_next_batch(
            batch,
            min_u32(digits_ahead, X_PREFETCH == 1 ? batch_digits : batch_digits / X_PREFETCH));
    const uint32_t number = slab.first_batch + index;
    if (thread_index() == threads - 1)
        pass.batch_time[number] = {batch.digits[batch.begin].time,
                                   batch.digits[batch.end - 1].time};
    barrier();

    const uint32_t first_quad =
        uint32_t((slab.digits_before + uint64_t(index) * batch_digits) / 4) +
        number * padding_quads(pass.rows);
    const uint32_t quads = lay_out_rows(pass, number, first_quad, slab.begin);
    barrier();

    uint32_t *records = reinterpret_cast<uint32_t *>(memory.records);
    UNROLL
    for (uint32_t i = 0; i < rounds * 4; i++) {
        const Packed &digit = packed[i / 4][i % 4];
        if (digit.place != no_place)
            records[memory.group_start[digit.place & 0xFFFF] + (digit.place >> 16)] = digit.record;
    }
    barrier();

    for (uint32_t quad = thread_index(); quad < quads; quad += threads)
        pass.records[size_t(first_quad) + quad] = memory.records[quad];
    return is_sound;
}

GPU_DEVICE void clear_block(const Pass &pass)
{
    Shared &memory = shared<Shared>();
    static_assert(threads == groups);
    memory.group_size[thread_index()] = 0;
    if (thread_index() < TPCGPU_MAX_ROWS) {
        const RowLayout &row = pass.tiling->layout.row[thread_index()];
        memory.rows[thread_index()] = row.first_column << column_shift | row.pads;
    }
    for (uint32_t i = thread_index(); i < max_counted_columns / sizeof(Words4); i += threads)
        memory.pad_counts[i] = {};
}

GPU_DEVICE void write_pad_counts(const Pass &pass, const Slab &slab, uint32_t first, uint32_t end)
{
    Shared &memory = shared<Shared>();
    const tpcgpu_digit *digits = pass.digits + slab.first_digit;
    const TimeSpan time = {digits[first].time, digits[end - 1].time};
    if (thread_index() == 0) pass.chunk_time[block_index()] = time;
    const uint32_t words = pass.columns / 4;
    uint32_t counted = 0;
    for (uint32_t i = thread_index(); i < words; i += threads) {
        const uint32_t word = reinterpret_cast<uint32_t *>(memory.pad_counts)[i];
        pass.pad_counts[size_t(block_index()) * words + i] = word;
        counted += ((word & 0x00FF00FF) + (word >> 8 & 0x00FF00FF)) * 0x10001 >> 16;
    }
    if (time.last - time.first < 255) return;
    /* A count that overflowed its byte shows in the sum. */
    memory.sum.exclusive(counted, &counted);
    if (counted != end - first && thread_index() < pass.rows)
        mark_suspect(pass, slab.sector * pass.rows + thread_index());
}

template <bool HAS_GAINS>
GPU_KERNEL(threads, 2)
void pack_chunks(Pass pass)
{
    if (block_index() >= pass.piece->chunks) return;
    const Slab &slab = pass.slab[pass.chunk_slab[block_index()]];
    const uint32_t first = (block_index() - slab.first_chunk) * pass.chunk_batches;
    const uint32_t end = min_u32(first + pass.chunk_batches, batches_of(slab));
    const uint32_t end_digit = uint32_t(min_u64(uint64_t(end) * batch_digits, slab.digits));
    clear_block(pass);
    barrier();

    bool is_sound = true;
    for (uint32_t batch = first; batch < end; batch++)
        is_sound &= pack_batch<HAS_GAINS>(
            pass, slab, batch, batch + 1 < end ? end_digit - (batch + 1) * batch_digits : 0);
    if (!is_sound) atomic_or(&pass.report->is_refused, 1);
    if (pads_are_counted(pass) && slab.begin < pass.rules.tested_end)
        write_pad_counts(pass, slab, first * batch_digits, end_digit);
}

} // namespace

tpcgpu_status pack(const Device &device, const Pass &pass)
{
    const Grid grid = {most_chunks(pass), threads, sizeof(Shared)};
    return pass.gains ? launch<pack_chunks<true>>(device.stream, grid, pass)
                      : launch<pack_chunks<false>>(device.stream, grid, pass);
}

} // namespace gpu::finder
