#include "scheduler.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "fiber.h"

namespace emulator {

Position here;

namespace {

constexpr uint64_t garbage = 0xA5A5A5A5A5A5A5A5;
constexpr uint64_t max_atomics_without_progress = 1 << 26;

/* Where the threads of a wave or a block wait for each other. */
struct Meeting {
    uint32_t expected, arrived;
    Site site;
    uint32_t round;
    Votes votes[2]; /* the slowest still reads one while the fastest fills the other */
};

struct Block;

struct Thread {
    Fiber *fiber; /* only from its start to its return */
    Block *block;
    uint32_t index;
    bool has_returned;
    Thread *next_ready;
};

struct Block {
    uint32_t index;
    void *shared;
    Meeting barrier, waves[max_block_size / wave_size];
    Thread threads[max_block_size];
};

Block resident[multiprocessors];
std::vector<uint32_t> unstarted_blocks;
Fiber host;
std::deque<Fiber> fibers;
std::vector<Fiber *> idle_fibers;
Thread *running, *first_ready, *last_ready;
uint64_t atomics_without_progress;

uint64_t seed()
{
    const char *text = getenv("TPCGPU_EMULATOR_SEED");
    return text ? strtoull(text, nullptr, 10) : 1;
}

uint32_t random_below(uint32_t limit)
{
    static uint64_t state = seed();
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 32) * limit >> 32;
}

void fill_with_random_order(uint32_t *order, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

enum Turn { SOON, LAST };

void make_ready(Thread &thread, Turn turn)
{
    thread.next_ready = turn == SOON ? first_ready : nullptr;
    if (!first_ready) first_ready = last_ready = &thread;
    else if (turn == SOON) first_ready = &thread;
    else last_ready = last_ready->next_ready = &thread;
}

void wake_wave(Block &block, uint32_t wave, Turn turn)
{
    static uint32_t order[wave_size];
    fill_with_random_order(order, wave_size);
    for (const uint32_t lane : order) {
        Thread &thread = block.threads[wave * wave_size + lane];
        if (!thread.has_returned) make_ready(thread, turn);
    }
}

void wake_block(Block &block)
{
    static uint32_t order[max_block_size / wave_size];
    const uint32_t waves = here.launch->threads / wave_size;
    fill_with_random_order(order, waves);
    for (uint32_t i = 0; i < waves; i++) wake_wave(block, order[i], random_below(4) ? SOON : LAST);
}

void begin_round(Meeting &meeting)
{
    meeting.arrived = 0;
    meeting.round ^= 1;
}

/* A wave goes on at once, and so gets as far ahead of the others as the barriers let it. */
void release_complete_meetings()
{
    Block &block = *running->block;
    const uint32_t wave = running->index / wave_size;
    const auto is_complete = [](const Meeting &m) { return m.arrived && m.arrived == m.expected; };
    if (is_complete(block.waves[wave])) {
        begin_round(block.waves[wave]);
        wake_wave(block, wave, SOON);
    } else if (is_complete(block.barrier)) {
        begin_round(block.barrier);
        wake_block(block);
    }
}

void thread_main();

/* The one that was used last, so that threads which never wait all run on one stack. */
Fiber *take_fiber()
{
    if (idle_fibers.empty()) return &fibers.emplace_back(thread_main);
    Fiber *fiber = idle_fibers.back();
    idle_fibers.pop_back();
    return fiber;
}

void run_next(Fiber &from)
{
    running = first_ready;
    if (!running) return from.switch_to(host);
    first_ready = running->next_ready;
    here = {running->index, running->block->index, running->block->shared, here.launch};
    if (!running->fiber) running->fiber = take_fiber();
    if (first_ready && first_ready->fiber) first_ready->fiber->prefetch();
    from.switch_to(*running->fiber);
}

void start_next_block(Block &block)
{
    if (unstarted_blocks.empty()) return;
    const Launch &launch = *here.launch;
    block.index = unstarted_blocks.back();
    unstarted_blocks.pop_back();
    memset(block.shared, random_below(2) ? 0xA5 : 0x5A, launch.shared_bytes);
    block.barrier.expected = launch.threads;
    for (Meeting &wave : block.waves) wave.expected = wave_size;
    for (uint32_t i = 0; i < launch.threads; i++) {
        Thread &thread = block.threads[i];
        thread.block = &block;
        thread.index = i;
        thread.has_returned = false;
    }
    wake_block(block);
}

void thread_main()
{
    for (;;) {
        here.launch->kernel();
        Block &block = *running->block;
        Fiber &fiber = *std::exchange(running->fiber, nullptr);
        idle_fibers.push_back(&fiber);
        running->has_returned = true;
        atomics_without_progress = 0;
        block.waves[running->index / wave_size].expected--;
        if (--block.barrier.expected) release_complete_meetings();
        else start_next_block(block);
        run_next(fiber);
    }
}

const Votes &meet(Meeting &meeting, uint64_t value, Site site)
{
    Votes &votes = meeting.votes[meeting.round];
    if (meeting.arrived++ == 0) {
        meeting.site = site;
        votes.lanes = 0;
        std::fill_n(votes.values, wave_size, garbage);
    } else if (site.line != meeting.site.line) {
        fault("divergence: it waits at %s:%d, but others at %s:%d", site.file, site.line,
              meeting.site.file, meeting.site.line);
    }
    const uint32_t lane = running->index % wave_size;
    votes.values[lane] = value;
    votes.lanes |= uint64_t(value != 0) << lane;
    release_complete_meetings();
    run_next(*running->fiber);
    return votes;
}

/* With no thread ready, any that is left waits for lanes that stand at the barrier. */
void check_finished(const Block &block)
{
    here.block = block.index;
    for (const Meeting &wave : block.waves) {
        if (!wave.arrived) continue;
        here.thread = (&wave - block.waves) * wave_size;
        fault("deadlock: %u lanes of its wave wait at %s:%d, and the others at %s:%d", wave.arrived,
              wave.site.file, wave.site.line, block.barrier.site.file, block.barrier.site.line);
    }
}

} // namespace

void run(const Launch &launch)
{
    here.launch = &launch;
    unstarted_blocks.resize(launch.blocks);
    fill_with_random_order(unstarted_blocks.data(), launch.blocks);
    for (Block &block : resident) {
        /* No larger than asked for, so that AddressSanitizer sees the first byte past it. */
        if (posix_memalign(&block.shared, 16, launch.shared_bytes)) fault("out of memory");
        start_next_block(block);
    }
    run_next(host);
    for (Block &block : resident) {
        check_finished(block);
        free(block.shared);
    }
}

const Votes &meet_wave(uint64_t value, Site site)
{
    return meet(running->block->waves[running->index / wave_size], value, site);
}

const Votes &meet_block(uint64_t value, Site site)
{
    return meet(running->block->barrier, value, site);
}

void before_atomic()
{
    if (++atomics_without_progress > max_atomics_without_progress)
        fault("deadlock: it polls for something that no running block does");
    if (random_below(8)) return;
    make_ready(*running, LAST);
    run_next(*running->fiber);
}

void fault(const char *format, ...)
{
    fprintf(stderr, "emulator (waves of %u, seed %llu): thread %u of block %u: ", wave_size,
            static_cast<unsigned long long>(seed()), here.thread, here.block);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n  in %s\n", here.launch->name);
    abort();
}

} // namespace emulator
