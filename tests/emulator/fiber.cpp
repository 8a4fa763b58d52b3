#include "fiber.h"

#include <cstdio>
#include <cstdlib>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

/* Present only under AddressSanitizer. */
#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

/* Pushes the registers that a call preserves, changes stacks and pops them. swapcontext would make
 * a system call for every lane in every shuffle. */
extern "C" __attribute__((visibility("hidden"))) void switch_stack(void **save, void *resume);

#if defined(__x86_64__)
constexpr int frame_words = 8, return_word = 6;
asm(R"(.pushsection .text
switch_stack:
    .irp r, rbp, rbx, r12, r13, r14, r15
    push %\r
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp r, r15, r14, r13, r12, rbx, rbp
    pop %\r
    .endr
    ret
.popsection)");
#elif defined(__aarch64__)
constexpr int frame_words = 40, return_word = 0;
asm(R"(.pushsection .text
.balign 4
switch_stack:
    .irp r, d8,d9,d10,d11,d12,d13,d14,d15, x19,x20,x21,x22,x23,x24,x25,x26,x27,x28,x29,x30
    str \r, [sp, -16]!
    .endr
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    .irp r, x30,x29,x28,x27,x26,x25,x24,x23,x22,x21,x20,x19, d15,d14,d13,d12,d11,d10,d9,d8
    ldr \r, [sp], 16
    .endr
    mov x16, x30
    mov x30, xzr
    ret x16
.popsection)");
#endif

namespace emulator {
namespace {

constexpr size_t stack_bytes = 512 << 10, guard_bytes = 64 << 10, cache_line = 64;

Fiber *leaving, *arriving;

} // namespace

Fiber::Fiber(void (*entry)()) : entry_(entry)
{
    void *stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, guard_bytes, PROT_NONE)) {
        perror("emulator: no memory for a stack");
        abort();
    }
    /* Staggered, or the tops of all stacks would compete for one set of the cache. */
    static size_t created;
    char *top = static_cast<char *>(stack) + stack_bytes - created++ * 5 % 256 * cache_line;
    void **frame = reinterpret_cast<void **>(top) - frame_words;
    frame[return_word] = reinterpret_cast<void *>(begin);
    stack_pointer_ = frame;
    stack_ = stack;
    stack_bytes_ = stack_bytes;
}

void Fiber::prefetch() const
{
    for (size_t line = 0; line < 4; line++)
        __builtin_prefetch(static_cast<const char *>(stack_pointer_) + line * cache_line);
}

void Fiber::announce_arrival()
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(sanitizer_state_, &leaving->stack_, &leaving->stack_bytes_);
}

void Fiber::begin()
{
    arriving->announce_arrival();
    arriving->entry_();
}

void Fiber::switch_to(Fiber &next)
{
    if (&next == this) return;
    leaving = this;
    arriving = &next;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_bytes_);
    switch_stack(&stack_pointer_, next.stack_pointer_);
    announce_arrival();
}

} // namespace emulator
