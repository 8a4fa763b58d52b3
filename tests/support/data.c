#include <limits.h>
#include <openssl/sha.h>
#include <stdio.h>

#include "support/support.h"

void *allocate_zeroed(size_t count, size_t size)
{
    void *data = calloc(count ? count : 1, size);
    if (!data) abort();
    return data;
}

/* Beside the executable, so that a build tree can be copied to the machine that has the GPU. */
const char *data_path(const char *name)
{
    static char path[PATH_MAX];
    ck_assert(realpath("/proc/self/exe", path));
    char *slash = strrchr(path, '/');
    snprintf(slash, sizeof path - (size_t)(slash - path), "/data/%s", name);
    return path;
}

void assert_sha256(const void *data, size_t bytes, const char *hex)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char text[2 * SHA256_DIGEST_LENGTH + 1];
    SHA256(data, bytes, digest);
    for (size_t i = 0; i < sizeof digest; i++) snprintf(text + 2 * i, 3, "%02x", digest[i]);
    ck_assert_msg(*hex && !strncmp(text, hex, strlen(hex)), "SHA-256 is %s, not %s", text, hex);
}

int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

int compare_canonically(const void *left, const void *right)
{
    const tpcgpu_cluster *c[2] = {left, right};
    uint64_t high[2], low[2];
    for (int i = 0; i < 2; i++) {
        high[i] = (uint64_t)(c[i]->time_flags & 0xFFFFFF) << 32 | (uint64_t)c[i]->pad << 16 |
                  (uint64_t)c[i]->sigma_time << 8 | c[i]->sigma_pad;
        low[i] = (uint64_t)c[i]->q_max << 24 | (uint64_t)c[i]->q_tot << 8 | c[i]->time_flags >> 24;
    }
    if (high[0] != high[1]) return high[0] < high[1] ? -1 : 1;
    return (low[0] > low[1]) - (low[0] < low[1]);
}

void sort_canonically(tpcgpu_cluster *clusters, const uint32_t *counts, size_t rows)
{
    for (size_t row = 0; row < rows; clusters += counts[row++])
        qsort(clusters, counts[row], sizeof *clusters, compare_canonically);
}

/* SplitMix64 */
uint64_t random_bits(Random *random)
{
    uint64_t x = random->state += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

uint32_t random_below(Random *random, uint32_t limit)
{
    return (uint32_t)((random_bits(random) >> 32) * limit >> 32);
}

double random_uniform(Random *random) { return (double)(random_bits(random) >> 11) * 0x1p-53; }
