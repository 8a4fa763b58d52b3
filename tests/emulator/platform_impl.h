/* The host's side of the platform layer, for tests. gpu/platform.h describes it. */
#ifndef TPCGPU_EMULATOR_PLATFORM_IMPL_H
#define TPCGPU_EMULATOR_PLATFORM_IMPL_H

#include <type_traits>

#include "runtime.h"

/* So that both platforms' sizes are tested. */
#if WAVE_SIZE == 64
#include "hip/tuning.h"
#else
#include "cuda/tuning.h"
#endif

#define GPU_API(name) emulator::name
#define GPU_KERNEL(threads, blocks)
#define GPU_DEVICE inline
#define GPU_LAUNCH(kernel, blocks, threads, shared_bytes, stream, arguments)         \
    emulator::launch(stream, {gpu::name_of<kernel>(), blocks, threads, shared_bytes, \
                              [arguments] { kernel(arguments); }})

/* Unrolling would only slow the build. */
#undef UNROLL
#define UNROLL

namespace gpu {

using emulator::DeviceProperties;
using emulator::Site;

template <auto KERNEL>
const char *name_of()
{
    return __PRETTY_FUNCTION__;
}

inline emulator::Error_t allocate_pinned(void **data, size_t bytes)
{
    return emulator::allocate(data, bytes, TPCGPU_MEMORY_PINNED);
}

inline emulator::Error_t release_pinned(void *data) { return emulator::Free(data); }

inline tpcgpu_memory memory_kind(const void *data, tpcgpu_memory, int *)
{
    return emulator::kind_of(data);
}

inline emulator::Error_t allow_shared_bytes(const void *, uint32_t) { return emulator::Success; }

using emulator::wave_size;
using WaveMask = std::conditional_t<wave_size == 64, uint64_t, uint32_t>;
constexpr WaveMask all_lanes = ~WaveMask(0);

inline uint32_t thread_index() { return emulator::here.thread; }
inline uint32_t block_index() { return emulator::here.block; }
inline uint32_t block_size() { return emulator::here.launch->threads; }
inline uint32_t block_count() { return emulator::here.launch->blocks; }

template <class T>
T &shared()
{
    static_assert(sizeof(T) <= max_shared_bytes && alignof(T) <= alignof(Words4));
    const uint32_t given = emulator::here.launch->shared_bytes;
    if (sizeof(T) > given)
        emulator::fault("it needs %zu shared bytes, but has %u", sizeof(T), given);
    return *static_cast<T *>(emulator::here.shared);
}

inline void barrier(Site site = Site()) { emulator::meet_block(0, site); }
inline bool barrier_any(bool value, Site site = Site())
{
    return emulator::meet_block(value, site).lanes;
}
inline void wave_barrier(Site site = Site()) { emulator::meet_wave(0, site); }
inline WaveMask ballot(bool value, Site site = Site())
{
    return WaveMask(emulator::meet_wave(value, site).lanes);
}

template <class T>
T shuffle(T value, uint32_t lane, Site site = Site())
{
    static_assert(std::is_arithmetic_v<T>);
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, &emulator::meet_wave(bits, site).values[lane % wave_size], sizeof value);
    return value;
}

template <class T>
T shuffle_up(T value, uint32_t distance, Site site = Site())
{
    const uint32_t lane = thread_index() % wave_size;
    return shuffle(value, lane >= distance ? lane - distance : lane, site);
}

template <class T>
T shuffle_down(T value, uint32_t distance, Site site = Site())
{
    const uint32_t lane = thread_index() % wave_size;
    return shuffle(value, lane + distance < wave_size ? lane + distance : lane, site);
}

/* Others run only before the operands are read. */
template <class T, class Operation>
T atomically(T *p, T value, Operation operation)
{
    emulator::before_atomic();
    const T old = *p;
    *p = operation(old, value);
    return old;
}

inline constexpr auto emulated_min = [](auto a, auto b) { return a < b ? a : b; };
inline constexpr auto emulated_max = [](auto a, auto b) { return a > b ? a : b; };

inline uint32_t atomic_add(uint32_t *p, uint32_t x) { return atomically(p, x, std::plus()); }
inline uint32_t atomic_min(uint32_t *p, uint32_t x) { return atomically(p, x, emulated_min); }
inline uint32_t atomic_max(uint32_t *p, uint32_t x) { return atomically(p, x, emulated_max); }
inline uint32_t atomic_or(uint32_t *p, uint32_t x) { return atomically(p, x, std::bit_or()); }
inline uint32_t atomic_and(uint32_t *p, uint32_t x) { return atomically(p, x, std::bit_and()); }
inline uint32_t atomic_xor(uint32_t *p, uint32_t x) { return atomically(p, x, std::bit_xor()); }
inline uint64_t atomic_add(uint64_t *p, uint64_t x) { return atomically(p, x, std::plus()); }
inline uint64_t atomic_min(uint64_t *p, uint64_t x) { return atomically(p, x, emulated_min); }
inline uint64_t atomic_max(uint64_t *p, uint64_t x) { return atomically(p, x, emulated_max); }

inline uint32_t count_bits(uint32_t bits) { return __builtin_popcount(bits); }
inline uint32_t count_bits(uint64_t bits) { return __builtin_popcountll(bits); }
inline uint32_t lowest_bit(uint32_t bits) { return __builtin_ctz(bits); }
inline uint32_t lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }

template <class T>
T load_once(const T *p)
{
    if (reinterpret_cast<uintptr_t>(p) % sizeof(T))
        emulator::fault("a load of %zu bytes is misaligned", sizeof(T));
    return *p;
}

inline void prefetch(const void *) {}

} // namespace gpu

#endif
