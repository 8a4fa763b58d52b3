/* A block packs a chunk: a few consecutive batches of one slab. For each batch, its threads turn
 * the digits into records and count them by row, lay the rows out, place the records in shared
 * memory, and write them out together. */
#include "gpu/clusterizer/pass.h"

namespace gpu::finder {
namespace {

constexpr uint32_t pack_threads = 512, rounds = 4, cache_line = 128;

/* A thread takes a quad: four digits. The first and last lane of a wave only lend theirs to their
 * neighbours. */
static_assert(rounds * pack_threads / min_wave_size * (min_wave_size - 2) * 4 >= batch_digits + 3);

constexpr uint32_t no_place = UINT32_MAX;

/* Adding pad * 0x10001 to `column_and_check` gives the pad's column in the lower half, and sets
 * the top bit if the row has no such pad. */
struct alignas(8) RowInfo {
    uint32_t line_step; /* of a record, from one time bin to the next */
    uint32_t column_and_check;
};

/* Each row has two groups of records: its maxima, and the rest. */
struct alignas(8) Groups {
    uint32_t maxima, rest;
};

/* A group's size is in bytes, under the cells that a sparse tile would keep for it. */
constexpr uint32_t size_of_next_digit = 1 << 16 | 4,
                   size_of_first_digit = kept_by_first_digit << 16 | 4;

struct PackShared {
    Words4 records[(batch_digits + 3 * TPCGPU_MAX_ROWS) / 4];
    Words4 pad_counts[max_counted_columns / sizeof(Words4)];
    RowInfo rows[TPCGPU_MAX_ROWS];
    Groups sizes[TPCGPU_MAX_ROWS], starts[TPCGPU_MAX_ROWS];
    uint32_t first_column[TPCGPU_MAX_ROWS];
    BlockSum<uint32_t, pack_threads> sum;
};

template <class T>
GPU_DEVICE uint32_t &word_at(T *base, uint32_t byte)
{
    return *reinterpret_cast<uint32_t *>(reinterpret_cast<char *>(base) + byte);
}

/* Indices count digits from an aligned address at or before the batch. */
struct Batch {
    const tpcgpu_digit *digits;
    int32_t begin, end;
    int32_t slab_begin, slab_end; /* as far as the batch's threads look */
    uint32_t sector, time_before_slab;
    size_t first_gain;
};

/* Gathers the signs of faults in as few instructions as can be: they bound this kernel. Nothing
 * that a faulty digit leads to leaves the kernel's arrays, and no later kernel looks at it. */
struct Audit {
    uint32_t sectors, bins, pads, charges;
    bool is_out_of_order;

    GPU_DEVICE bool found_a_fault() const
    {
        /* Times that ascend without overflowing a key lie between the batch's first and last. */
        return (sectors & 0xFF) || bins >= 2 * max_slab_bins || pads >> 31 ||
               !charge_is_valid(v_from_bits(int32_t(charges))) || is_out_of_order;
    }
};

GPU_DEVICE void refuse(const Pass &pass) { atomic_or(&pass.report->is_refused, 1); }

struct Sample {
    uint32_t key; /* ascends with the digits, by 1 from one pad to the next */
    int32_t value;
    uint32_t record, row_offset, column;
};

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
            slab.begin - 1,
            size_t(slab.sector) * pass.columns};
}

struct Quad {
    Words4 part[3];
    GPU_DEVICE uint32_t &word(int i) { return part[i / 4].word[i % 4]; }
};

/* Beyond the slab are harmless digits: of no charge, and earlier than all others. */
GPU_DEVICE Quad load_quad(const Batch &batch, int32_t index)
{
    Quad quad;
    const Words4 *parts = reinterpret_cast<const Words4 *>(batch.digits + index);
    if (index >= batch.slab_begin && index + 4 <= batch.slab_end) {
        UNROLL
        for (int i = 0; i < 3; i++) quad.part[i] = parts[i];
        return quad;
    }
    const uint32_t harmless[3] = {batch.time_before_slab, 0, batch.sector};
    UNROLL
    for (int i = 0; i < 12; i++)
        quad.word(i) = is_within(index + i / 3, batch.slab_begin, batch.slab_end)
                           ? reinterpret_cast<const uint32_t *>(parts)[i]
                           : harmless[i % 3];
    return quad;
}

template <bool HAS_GAINS>
GPU_DEVICE Sample convert(const Pass &pass, const Batch &batch, Quad &quad, int i, Audit &audit)
{
    const PackShared &memory = shared<PackShared>();
    const uint32_t time = quad.word(3 * i), place = quad.word(3 * i + 2);
    const uint32_t bin = time - batch.time_before_slab, row = place >> 8 & 0xFF, pad = place >> 16;
    const RowInfo info = memory.rows[row];
    float charge = v_from_bits(int32_t(quad.word(3 * i + 1))) + 0.0f; /* which makes -0 positive */

    Sample sample;
    sample.key = (bin << 19) + (row << 11) + pad;
    sample.row_offset = row * sizeof(Groups);
    sample.column = info.column_and_check + pad * 0x10001;
    audit.sectors |= place ^ batch.sector;
    audit.bins |= bin;
    audit.pads |= sample.column | place;
    audit.charges = max_u32(audit.charges, uint32_t(v_bits(charge)));
    if (HAS_GAINS)
        charge *= pass.gains[batch.first_gain +
                             min_u32(memory.first_column[row] + pad, pass.columns - 1)];
    sample.value = cell_value(fabsf(charge)); /* a faulty one must convert too */
    sample.record = time * info.line_step + (pad << VALUE_BITS) + uint32_t(sample.value);
    return sample;
}

/* Where a thread's records wait, to spare registers. It is also the quad that the thread writes
 * out, so the next batch needs no barrier to use it. */
GPU_DEVICE Words4 &parked(uint32_t round)
{
    return shared<PackShared>().records[round * pack_threads + thread_index()];
}

/* A digit's place is its rank within its group, over that group's offset in PackShared::sizes. */
template <bool HAS_GAINS>
GPU_DEVICE void pack_quad(const Pass &pass, const Batch &batch, uint32_t round,
                          uint32_t (&places)[4], Audit &audit)
{
    PackShared &memory = shared<PackShared>();
    const uint32_t wave = round * (pack_threads / wave_size) + wave_index();
    const int32_t index = 4 * (int32_t(wave * (wave_size - 2) + lane_index()) - 1);
    Quad quad = load_quad(batch, index);
    Sample samples[6] = {};
    UNROLL
    for (int i = 0; i < 4; i++) samples[1 + i] = convert<HAS_GAINS>(pass, batch, quad, i, audit);
    parked(round) = {{samples[1].record, samples[2].record, samples[3].record, samples[4].record}};
    samples[0].key = shuffle_up(samples[4].key, 1);
    samples[0].value = shuffle_up(samples[4].value, 1);
    samples[5].key = shuffle_down(samples[1].key, 1);
    samples[5].value = shuffle_down(samples[1].value, 1);

    const int32_t own_digits = lane_index() - 1 < wave_size - 2 ? batch.end - index : 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const Sample &before = samples[i], &own = samples[i + 1], &after = samples[i + 2];
        const bool is_own = i < own_digits && (round > 0 || index + i >= batch.begin);
        const bool begins_run = own.key - before.key != 1;
        const bool is_maximum = (own.value > pass.rules.peak_value) &
                                (begins_run | (own.value >= before.value)) &
                                ((after.key - own.key != 1) | (own.value > after.value));
        const uint32_t group =
            own.row_offset + (is_maximum ? offsetof(Groups, maxima) : offsetof(Groups, rest));
        audit.is_out_of_order |= is_own & (own.key <= before.key);
        const uint32_t size = begins_run ? size_of_first_digit : size_of_next_digit;
        places[i] = no_place;
        if (is_own) places[i] = atomic_add(&word_at(memory.sizes, group), size) * 0x10000 + group;
        if (is_own)
            atomic_add(&word_at(memory.pad_counts, own.column & (max_counted_columns - 4)),
                       1u << (own.column * 8 % 32));
    }
}

/* Gives each row its segment, padded to whole quads. Returns the batch's quads. Starts are in
 * bytes. */
GPU_DEVICE uint32_t lay_out_rows(const Pass &pass, uint32_t batch, uint32_t first_quad,
                                 uint32_t time)
{
    PackShared &memory = shared<PackShared>();
    const uint32_t row = thread_index();
    const Groups size = row < TPCGPU_MAX_ROWS ? memory.sizes[row] : Groups{};
    const uint32_t both = size.maxima + size.rest, maxima_bytes = size.maxima & 0xFFFF;
    const uint32_t quads = ((both & 0xFFFF) + 15) / 16;
    uint32_t all_quads;
    const uint32_t before = memory.sum.exclusive(quads, &all_quads);
    if (row < pass.rows)
        pass.segments[size_t(batch) * pass.rows + row] =
            Segment::of(first_quad + before, {quads, maxima_bytes / 4, both >> 16});
    if (quads == 0) return all_quads;

    memory.sizes[row] = {};
    memory.starts[row] = {16 * before, 16 * before + maxima_bytes};
    /* Padding is a 0 for a line's last column, so that no reader has to tell it from a digit. */
    const uint32_t padding = (time + 1) * memory.rows[row].line_step - (1 << VALUE_BITS);
    memory.records[before + quads - 1] = {{padding, padding, padding, padding}};
    return all_quads;
}

/* Keeps the memory busy while the block computes. Going further than one round ahead outruns the
 * cache. */
GPU_DEVICE void prefetch_round(const tpcgpu_digit *digits, uint32_t round, uint32_t digits_left)
{
    constexpr uint32_t round_bytes = (batch_digits + 4) / rounds * sizeof(tpcgpu_digit);
    const uint32_t own = thread_index() * cache_line, byte = round * round_bytes + own;
    if (own < round_bytes && byte < digits_left * uint32_t(sizeof(tpcgpu_digit)))
        prefetch(reinterpret_cast<const char *>(digits) + byte);
}

template <bool HAS_GAINS>
GPU_DEVICE void pack_batch(const Pass &pass, const Slab &slab, uint32_t index, uint32_t digits_left)
{
    PackShared &memory = shared<PackShared>();
    const Batch batch = locate_batch(pass, slab, index);
    uint32_t places[rounds][4];
    Audit audit = {};
    UNROLL
    for (uint32_t round = 0; round < rounds; round++) {
        prefetch_round(batch.digits, round + 1, digits_left);
        pack_quad<HAS_GAINS>(pass, batch, round, places[round], audit);
    }
    if (audit.found_a_fault()) refuse(pass);
    barrier();

    Words4 records[rounds];
    UNROLL
    for (uint32_t round = 0; round < rounds; round++) records[round] = parked(round);
    const uint32_t number = slab.first_batch + index;
    const uint32_t first_quad =
        uint32_t((slab.digits_before + uint64_t(index) * batch_digits) / 4) +
        number * padding_quads(pass.rows);
    const uint32_t quads = lay_out_rows(pass, number, first_quad, slab.begin);
    barrier();

    UNROLL
    for (uint32_t i = 0; i < rounds * 4; i++) {
        const uint32_t place = places[i / 4][i % 4];
        if (place != no_place)
            word_at(memory.records, word_at(memory.starts, place & 0xFFFF) + (place >> 16)) =
                records[i / 4].word[i % 4];
    }
    barrier();

    ROLLED
    for (uint32_t quad = thread_index(); quad < quads; quad += pack_threads)
        pass.records[size_t(first_quad) + quad] = memory.records[quad];
}

GPU_DEVICE void clear_block(const Pass &pass)
{
    PackShared &memory = shared<PackShared>();
    if (thread_index() < TPCGPU_MAX_ROWS) {
        const RowLayout &row = pass.tiling->layout.row[thread_index()];
        memory.sizes[thread_index()] = {};
        memory.first_column[thread_index()] = row.first_column;
        memory.rows[thread_index()] = {row_pitch(row.pads) << VALUE_BITS,
                                       (0x8000u - row.pads) << 16 |
                                           row.first_column % max_counted_columns};
    }
    for (uint32_t i = thread_index(); i < max_counted_columns / sizeof(Words4); i += pack_threads)
        memory.pad_counts[i] = {};
}

GPU_DEVICE void write_batch_time(const Pass &pass, const Slab &slab, uint32_t index)
{
    const tpcgpu_digit *digits = pass.digits + slab.first_digit + index * batch_digits;
    const uint32_t count = min_u32(slab.digits - index * batch_digits, batch_digits);
    const TimeSpan time = {digits[0].time, digits[count - 1].time};
    pass.batch_time[slab.first_batch + index] = time;
    if (time.first < slab.begin || time.last < time.first || time.last >= slab.end) refuse(pass);
}

GPU_DEVICE void write_pad_counts(const Pass &pass, const Slab &slab, uint32_t first, uint32_t end)
{
    PackShared &memory = shared<PackShared>();
    const tpcgpu_digit *digits = pass.digits + slab.first_digit;
    const TimeSpan time = {digits[first].time, digits[end - 1].time};
    if (thread_index() == 0) pass.chunk_time[block_index()] = time;
    const uint32_t words = pass.columns / 4;
    uint32_t counted = 0;
    for (uint32_t i = thread_index(); i < words; i += pack_threads) {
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
GPU_KERNEL(pack_threads, 2)
void pack_chunks(Pass pass)
{
    if (block_index() >= pass.piece->chunks) return;
    const Slab &slab = pass.slab[pass.chunk_slab[block_index()]];
    const uint32_t first = (block_index() - slab.first_chunk) * pass.chunk_batches;
    const uint32_t end = min_u32(first + pass.chunk_batches, batches_of(slab));
    const uint32_t end_digit = uint32_t(min_u64(uint64_t(end) * batch_digits, slab.digits));
    clear_block(pass);
    barrier();

    for (uint32_t batch = first; batch < end; batch++)
        pack_batch<HAS_GAINS>(pass, slab, batch, end_digit - batch * batch_digits);
    if (thread_index() < end - first) write_batch_time(pass, slab, first + thread_index());
    if (pads_are_counted(pass) && slab.begin < pass.rules.tested_end)
        write_pad_counts(pass, slab, first * batch_digits, end_digit);
}

} // namespace

tpcgpu_status pack(const Device &device, const Pass &pass)
{
    const Grid grid = {most_chunks(pass), pack_threads, sizeof(PackShared)};
    return pass.gains ? launch<pack_chunks<true>>(device.stream, grid, pass)
                      : launch<pack_chunks<false>>(device.stream, grid, pass);
}

} // namespace gpu::finder
