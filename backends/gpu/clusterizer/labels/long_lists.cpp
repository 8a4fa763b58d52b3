/* A block numbers the labels of one cluster's cells in the order of their visits, and finds each
 * particle's first one through a hash table. So the time is linear in their number. */
#include "gpu/clusterizer/labels/pass.h"
#include "gpu/clusterizer/labels/search.h"

namespace gpu::labels {
namespace {

constexpr uint32_t small_threads = 64, large_threads = 512;

/* Open addressing, at most half full. */
struct Table {
    static constexpr uint64_t vacant = UINT64_MAX;
    uint64_t *particles, *first_numbers;
    uint64_t slots;

    GPU_DEVICE uint64_t home(uint64_t particle) const
    {
        constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;
        const uint64_t mixed = (particle ^ particle >> 29) * golden_ratio;
        return (mixed ^ mixed >> 32) * golden_ratio / 2 % slots;
    }
    GPU_DEVICE uint64_t after(uint64_t slot) const { return slot + 1 == slots ? 0 : slot + 1; }

    /* A slot keeps the lesser of two particles, and the other moves on. So no thread waits for
     * another, and equal particles meet. Returns whether it filled a vacant slot. */
    GPU_DEVICE bool insert(uint64_t particle) const
    {
        for (uint64_t slot = home(particle);; slot = after(slot)) {
            const uint64_t held = atomic_min(&particles[slot], particle);
            if (held == vacant || held == particle) return held == vacant;
            particle = max_u64(held, particle);
        }
    }

    GPU_DEVICE uint64_t *first_number(uint64_t particle) const
    {
        uint64_t slot = home(particle);
        while (particles[slot] < particle) slot = after(slot);
        return &first_numbers[slot];
    }
};

/* The labels of a cluster's cells, duplicates included. */
struct Candidates {
    const uint64_t *of_step[WINDOW_CELLS];
    uint64_t before_step[WINDOW_CELLS + 1];

    GPU_DEVICE uint64_t count() const { return before_step[WINDOW_CELLS]; }
    GPU_DEVICE uint64_t label(uint64_t number) const
    {
        const uint32_t step = list_holding(before_step, uint32_t(WINDOW_CELLS), number);
        return of_step[step][number - before_step[step]];
    }
};

template <uint32_t THREADS>
struct ListShared {
    Candidates candidates;
    BlockSum<uint64_t, THREADS> sum;
    uint64_t place;
};

struct SharedWithTable {
    ListShared<small_threads> common;
    uint64_t table[shared_table_labels * table_words_per_label];
};

/* For a whole wave. */
GPU_DEVICE void find_candidates(const Pass &pass, uint32_t cluster, uint32_t row,
                                Candidates &candidates)
{
    const Piece &piece = *pass.piece;
    const Source &source = pass.source;
    const Footprint footprint = pass.footprints[piece.clusters_before + cluster];
    const uint32_t step = lane_index();
    const uint32_t cell = step < WINDOW_CELLS ? visited_cell(int(step)) : WINDOW_CELLS;
    uint64_t count = 0;
    if (footprint.cells >> cell & 1) {
        const uint32_t time = (footprint.peak >> FOOTPRINT_PAD_BITS) + cell / 5 - reach,
                       pad = footprint.peak % (1 << FOOTPRINT_PAD_BITS) + cell % 5 - reach;
        const uint64_t digit =
            first_digit_from(pass.digits, piece.first_digit, piece.end_digit,
                             search_key(row / pass.rows, time, row % pass.rows, pad));
        count = source.offsets[digit + 1] - source.offsets[digit];
        candidates.of_step[step] = source.labels + (source.offsets[digit] - source.first_label);
    }
    const uint64_t before = wave_inclusive_sum(count) - count;
    if (step <= WINDOW_CELLS) candidates.before_step[step] = before;
}

/* Returns the number of particles. */
template <uint32_t THREADS>
GPU_DEVICE uint64_t fill_table(const Table &table, ListShared<THREADS> &s)
{
    const uint64_t count = s.candidates.count();
    for (uint64_t slot = thread_index(); slot < table.slots; slot += THREADS)
        table.particles[slot] = table.first_numbers[slot] = Table::vacant;
    barrier();
    uint64_t filled = 0, particles = 0;
    for (uint64_t number = thread_index(); number < count; number += THREADS)
        filled += table.insert(particle_of(s.candidates.label(number)));
    s.sum.exclusive(filled, &particles);
    for (uint64_t number = thread_index(); number < count; number += THREADS)
        atomic_min(table.first_number(particle_of(s.candidates.label(number))), number);
    return particles;
}

template <uint32_t THREADS>
GPU_DEVICE void write_first_labels(const Table &table, ListShared<THREADS> &s, uint64_t *to)
{
    const uint64_t count = s.candidates.count();
    for (uint64_t first = 0; first < count; first += THREADS) {
        const uint64_t number = first + thread_index();
        const uint64_t label = number < count ? s.candidates.label(number) : 0;
        const bool is_first = number < count && *table.first_number(particle_of(label)) == number;
        uint64_t written = 0;
        const uint64_t rank = s.sum.exclusive(is_first, &written);
        if (is_first) to[rank] = label;
        to += written;
        barrier();
    }
}

template <uint32_t THREADS>
GPU_DEVICE void make_long_list(const Pass &pass, uint32_t cluster, uint64_t *words,
                               ListShared<THREADS> &s)
{
    const uint64_t slots = s.candidates.count() * (table_words_per_label / 2);
    const Table table = {words, words + slots, slots};
    const uint64_t length = fill_table(table, s);
    if (thread_index() == 0) {
        s.place = atomic_add(&pass.piece->pooled, length + 1) + 1;
        pass.lists[cluster] = List::at(s.place, List::is_long);
    }
    barrier();
    if (s.place + length > pass.room.pool) return;
    if (thread_index() == 0) pass.pool[s.place - 1] = length;
    write_first_labels(table, s, pass.pool + s.place);
}

/* Leaves those lists deferred for which its table is too small. */
template <uint32_t THREADS>
GPU_DEVICE void make_long_lists(const Pass &pass, uint64_t *table, uint64_t table_labels)
{
    if (pass.report->has_faulty_offset) return;
    ListShared<THREADS> &s = shared<ListShared<THREADS>>();
    for (uint32_t entry = block_index(); entry < pass.piece->deferred; entry += block_count()) {
        const uint32_t cluster = pass.deferred[entry];
        const List list = pass.lists[cluster];
        if (list.short_length() != List::is_deferred) continue;
        if (wave_index() == 0) find_candidates(pass, cluster, uint32_t(list.place()), s.candidates);
        barrier();
        if (s.candidates.count() <= table_labels) make_long_list(pass, cluster, table, s);
        else if (thread_index() == 0)
            atomic_max(&pass.report->needed.table_labels, s.candidates.count());
        barrier();
    }
}

GPU_KERNEL(small_threads, 1) void lists_by_shared_table(Pass pass)
{
    make_long_lists<small_threads>(pass, shared<SharedWithTable>().table, shared_table_labels);
}

GPU_KERNEL(large_threads, 1) void lists_by_large_table(Pass pass)
{
    const uint64_t labels = pass.room.table_labels;
    make_long_lists<large_threads>(
        pass, pass.tables + block_index() * labels * table_words_per_label, labels);
}

} // namespace

tpcgpu_status make_long_lists(const Device &device, const Pass &pass)
{
    constexpr uint64_t blocks_per_multiprocessor = 12;
    const Grid small = {device.multiprocessors * blocks_per_multiprocessor, small_threads,
                        sizeof(SharedWithTable)},
               large = {pass.table_count, large_threads, sizeof(ListShared<large_threads>)};
    TRY(launch<lists_by_shared_table>(device.stream, small, pass));
    return launch<lists_by_large_table>(device.stream, large, pass);
}

} // namespace gpu::labels
