/* Runs a kernel on the host: each thread is a fiber, and they take turns in a seeded random order.
 * One kernel runs at a time. */
#ifndef TPCGPU_EMULATOR_SCHEDULER_H
#define TPCGPU_EMULATOR_SCHEDULER_H

#include <cstdint>
#include <functional>

namespace emulator {

constexpr uint32_t wave_size = WAVE_SIZE, max_block_size = 1024;
constexpr uint32_t multiprocessors = 3; /* each holds one block */

struct Launch {
    const char *name;
    uint32_t blocks, threads, shared_bytes;
    std::function<void()> kernel;
};

void run(const Launch &launch);

/* The rest is for the running thread. */

struct Position {
    uint32_t thread, block;
    void *shared;
    const Launch *launch;
};
extern Position here;

/* A place in a kernel's source. As a default argument, it is the place of the call. */
struct Site {
    explicit Site(const char *in = __builtin_FILE(), int at = __builtin_LINE()) : file(in), line(at)
    {
    }
    const char *file;
    int line;
};

/* What the threads that met had brought. A lane that had returned brought garbage. */
struct Votes {
    uint64_t lanes; /* a bit for each lane whose value is not 0 */
    uint64_t values[wave_size];
};

/* These wait for all threads of the wave or the block that have not returned. */
const Votes &meet_wave(uint64_t value, Site site);
const Votes &meet_block(uint64_t value, Site site);

/* Lets others run now and then, so that a thread may poll for their work. */
void before_atomic();

[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

} // namespace emulator

#endif
