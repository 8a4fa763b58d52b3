/* A CRC is the remainder of a polynomial over GF(2), so it is linear: each word adds its own value,
 * times a power of x for the words that follow it. Blocks share the words of all ranges evenly. */
#include "gpu/checksum.h"

#include "gpu/wave.h"

namespace gpu {
namespace {

constexpr uint32_t crc_thread_bits = 8, crc_threads = 1 << crc_thread_bits, crc_blocks = 6;
constexpr uint32_t crc_polynomial = 0xEDB88320; /* x^0 is the highest bit */

/* As many as fit a kernel's arguments. */
constexpr uint32_t listed_ranges = 128;
static_assert(listed_ranges <= crc_threads);

MATHS constexpr uint32_t crc_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int bit = 31; bit >= 0; bit--) {
        product ^= a >> bit & 1 ? b : 0;
        b = b >> 1 ^ (b & 1 ? crc_polynomial : 0);
    }
    return product;
}

/* The factor for 2^i words. It repeats after 32 squarings. */
struct CrcPowers {
    uint32_t of[32] = {crc_polynomial};

    constexpr CrcPowers()
    {
        for (int i = 1; i < 32; i++) of[i] = crc_product(of[i - 1], of[i - 1]);
    }
};
constexpr CrcPowers crc_powers;
constexpr uint32_t crc_stride_factor = crc_powers.of[crc_thread_bits];

struct Checksums {
    const uint32_t *words;
    uint32_t count;
    uint32_t *results;
    CrcPowers powers;
    ByteRange listed[listed_ranges];
};

struct CrcRoom {
    uint32_t times_stride[4][256]; /* a word's bytes, each times crc_stride_factor */
    uint32_t sums[crc_threads];
    uint64_t first_word[crc_threads];
    uint64_t words_before[crc_threads + 1]; /* in all earlier ranges */
    BlockSum<uint64_t, crc_threads> sum;
};

/* The sum of every crc_threads-th word of [begin, end), from this thread's on. The threads are
 * lined up with the end. */
GPU_DEVICE uint32_t crc_of_thread(const CrcRoom &room, const uint32_t *range, uint64_t begin,
                                  uint64_t end)
{
    constexpr uint32_t batch = 8;
    const auto &table = room.times_stride;
    uint64_t at = begin + (end - begin + thread_index()) % crc_threads;
    if (at >= end) return 0;
    uint32_t sum = at ? range[at] : ~range[0];
    for (at += crc_threads; at < end; at += batch * crc_threads) {
        const auto left = uint32_t(min_u64(end - at, batch * crc_threads));
        uint32_t words[batch];
        UNROLL
        for (uint32_t i = 0; i < batch; i++)
            words[i] = i * crc_threads < left ? range[at + i * crc_threads] : 0;
        UNROLL
        for (uint32_t i = 0; i < batch; i++)
            if (i * crc_threads < left)
                sum = words[i] ^ table[0][sum & 0xFF] ^ table[1][sum >> 8 & 0xFF] ^
                      table[2][sum >> 16 & 0xFF] ^ table[3][sum >> 24];
    }
    return sum;
}

/* Adds the words [begin, end) of a range that has `length` of them. */
GPU_DEVICE void add_to_crc(const Checksums &call, CrcRoom &room, uint32_t range, uint64_t begin,
                           uint64_t end, uint64_t length)
{
    const uint32_t own = thread_index();
    uint32_t sum = crc_of_thread(room, call.words + room.first_word[range], begin, end);
    ROLLED
    for (uint32_t level = crc_thread_bits; level--;) {
        room.sums[own] = sum;
        barrier();
        if (own < 1u << level)
            sum = crc_product(sum, call.powers.of[level]) ^ room.sums[own + (1u << level)];
        barrier();
    }
    if (own) return;
    for (uint64_t bits = length - end + 1; bits; bits &= bits - 1)
        sum = crc_product(sum, call.powers.of[lowest_bit(bits) % 32]);
    atomic_xor(&call.results[range], begin ? sum : ~sum);
}

GPU_KERNEL(crc_threads, crc_blocks) void checksum_kernel(const Checksums call)
{
    CrcRoom &room = shared<CrcRoom>();
    const uint32_t own = thread_index();
    ByteRange range = {0, 0};
    if (own < call.count) range = call.listed[own];
    uint64_t total;
    room.first_word[own] = range.offset / 4;
    room.words_before[own] = room.sum.exclusive(range.bytes / 4, &total);
    if (own == 0) room.words_before[crc_threads] = total;
    UNROLL
    for (uint32_t byte = 0; byte < 4; byte++)
        room.times_stride[byte][own] = crc_product((own & 0xFF) << 8 * byte, crc_stride_factor);
    barrier();

    const uint64_t share = max_u64(divide_up(total, block_count()), 16 * crc_threads);
    const uint64_t first = block_index() * share, last = first + share;
    const auto begins_earlier = [&](uint32_t i) { return room.words_before[i] <= first; };
    for (uint32_t i = last_that(0, call.count, begins_earlier);
         i < call.count && room.words_before[i] < last; i++) {
        const uint64_t before = room.words_before[i], after = room.words_before[i + 1];
        const uint64_t begin = max_u64(first, before), end = min_u64(last, after);
        if (begin < end) add_to_crc(call, room, i, begin - before, end - before, after - before);
    }
}

} // namespace

tpcgpu_status checksum_ranges(const Device &device, const void *base, const ByteRange *ranges,
                              uint32_t count, uint32_t *checksums)
{
    const Grid grid = {device.multiprocessors * crc_blocks, crc_threads, sizeof(CrcRoom)};
    TRY(fill(device.stream, checksums, 0, count * sizeof *checksums));
    for (uint32_t first = 0; first < count; first += listed_ranges) {
        const uint32_t part = min_u32(count - first, listed_ranges);
        Checksums call = {
            static_cast<const uint32_t *>(base), part, checksums + first, crc_powers, {}};
        memcpy(call.listed, ranges + first, part * sizeof *ranges);
        TRY(launch<checksum_kernel>(device.stream, grid, call));
    }
    return TPCGPU_OK;
}

} // namespace gpu
