/* Small kernels that show what the emulator catches. The argument names the fault to plant in one;
 * without it, all must give the right result. */
#include <csignal>
#include <cstdio>
#include <string_view>
#include <unistd.h>
#include <vector>

#include "gpu/wave.h"

using namespace gpu;

namespace {

constexpr uint32_t threads = 256, blocks = 16, items = threads * blocks;

std::string_view planted;

struct Arrays {
    const uint32_t *in;
    uint32_t *out;
};

struct Tile {
    alignas(16) uint32_t cells[threads];
};

bool is_kept(uint32_t value) { return value % 3 == 0; }

/* The number of kept items before each, in its block. */
GPU_KERNEL(threads, 1) void rank_kept(Arrays arrays)
{
    const bool keep = is_kept(arrays.in[global_index()]);
    WaveMask kept = ballot(keep);
    if (planted == "narrow_ballot") kept = uint32_t(kept);
    uint32_t total;
    const uint32_t before_wave = shared<BlockSum<uint32_t, threads>>().exclusive(
        lane_index() == 0 ? count_bits(kept) : 0, &total);
    arrays.out[global_index()] = shuffle(before_wave, 0) + lanes_before(kept);
}

/* Each item's successor in its block, cyclically. */
GPU_KERNEL(threads, 1) void rotate(Arrays arrays)
{
    uint32_t *cells = shared<Tile>().cells;
    const uint32_t own = thread_index();
    if (planted != "unset_shared" || own != 7) cells[own] = arrays.in[global_index()];
    if (planted == "misaligned") shared<Words4>() = *reinterpret_cast<Words4 *>(cells + 1);
    if (planted == "divergent_barrier" && own == 7) barrier();
    if (planted == "divergent_shuffle" && own == 7) shuffle(own, 0);
    if (planted == "missing_barrier") wave_barrier();
    else barrier();
    arrays.out[global_index()] = cells[planted == "past_tile" ? own + 1 : (own + 1) % threads];
}

/* Each block counts on from the one before it, which must have started. */
GPU_KERNEL(threads, 1) void chain(Arrays arrays)
{
    if (thread_index() != 0) return;
    uint32_t *tickets = arrays.out + blocks;
    const uint32_t turn = planted == "block_order" ? block_index() : atomic_add(tickets, 1);
    uint32_t before = 0;
    while (turn > 0 && before == 0) before = atomic_add(arrays.out + turn - 1, 0);
    atomic_add(arrays.out + turn, before + 1);
}

/* The input is uploaded in one stream, and the kernel runs in another. */
template <auto KERNEL>
std::vector<uint32_t> result_of(const std::vector<uint32_t> &input)
{
    constexpr size_t bytes = items * sizeof(uint32_t);
    emulator::Stream_t upload, stream;
    emulator::Event_t uploaded;
    void *in, *out;
    emulator::StreamCreateWithFlags(&upload, 0);
    emulator::StreamCreateWithFlags(&stream, 0);
    emulator::EventCreateWithFlags(&uploaded, 0);
    emulator::Malloc(&in, bytes);
    emulator::Malloc(&out, bytes);

    emulator::MemcpyAsync(in, input.data(), bytes, emulator::MemcpyDefault, upload);
    emulator::EventRecord(uploaded, upload);
    if (planted != "stream_order") emulator::StreamWaitEvent(stream, uploaded, 0);
    emulator::MemsetAsync(out, 0, bytes, stream);
    const Arrays arrays = {static_cast<uint32_t *>(in), static_cast<uint32_t *>(out)};
    GPU_LAUNCH(KERNEL, blocks, threads, sizeof(Tile), stream, arrays);
    std::vector<uint32_t> result(items);
    emulator::MemcpyAsync(result.data(), out, bytes, emulator::MemcpyDefault, stream);

    emulator::EventDestroy(uploaded);
    emulator::StreamDestroy(upload);
    emulator::StreamDestroy(stream);
    emulator::Free(in);
    emulator::Free(out);
    return result;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 1) planted = argv[1];
    (void)signal(SIGABRT, _exit); /* CTest fails a test that dies, whatever it has printed */
    std::vector<uint32_t> input(items), ranks(items), rotated(items), counted(items);
    for (uint32_t i = 0; i < items; i++) input[i] = i * i / 7;
    for (uint32_t i = 0; i < items; i++) {
        ranks[i] = i % threads ? ranks[i - 1] + is_kept(input[i - 1]) : 0;
        rotated[i] = input[i - i % threads + (i + 1) % threads];
    }
    for (uint32_t i = 0; i < blocks; i++) counted[i] = i + 1;
    counted[blocks] = blocks;

    const bool is_right = result_of<rank_kept>(input) == ranks &&
                          result_of<rotate>(input) == rotated && result_of<chain>(input) == counted;
    puts(is_right ? "right result" : "wrong result");
    return !is_right;
}
