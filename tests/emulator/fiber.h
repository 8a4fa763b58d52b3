/* A thread of control with its own stack, which runs until it hands over to another. */
#ifndef TPCGPU_EMULATOR_FIBER_H
#define TPCGPU_EMULATOR_FIBER_H

#include <cstddef>

namespace emulator {

class Fiber {
public:
    /* Stands for the thread that switches away from it. */
    Fiber() = default;

    /* Takes a stack for good, on which it calls `entry` when it first runs. That must not return.
     */
    explicit Fiber(void (*entry)());

    /* A hint that it runs soon. */
    void prefetch() const;

    /* Suspends this fiber, which is the running one. */
    void switch_to(Fiber &next);

private:
    static void begin();
    void announce_arrival();

    void (*entry_)() = nullptr;
    void *stack_pointer_ = nullptr;
    const void *stack_ = nullptr;
    size_t stack_bytes_ = 0;
    void *sanitizer_state_ = nullptr;
};

} // namespace emulator

#endif
