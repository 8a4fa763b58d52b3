/* A cluster finder with its buffers, and the digits to feed it. */
#ifndef TPCGPU_TESTS_CLUSTERIZER_FIXTURE_H
#define TPCGPU_TESTS_CLUSTERIZER_FIXTURE_H

#include "support/inputs.h"

enum { ALICE_SECTORS = 36, ALICE_ROWS = 152, ALICE_PADS = 14560 };

/* Grows as digits are added. Starts zeroed. */
typedef struct Digits {
    tpcgpu_digit *at;
    uint64_t count, capacity;
} Digits;

void add_digit(Digits *digits, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time,
               float charge);
void put_in_order(Digits *digits);
void shuffle_digits(Digits *digits, Random *random);

typedef struct Finder {
    tpcgpu_context *context;
    tpcgpu_detector *detector;
    tpcgpu_clusterizer *handle;
    tpcgpu_clusters output;
    tpcgpu_memory input_memory;
} Finder;

/* `geometry` may be NULL. So may `settings`, which ends with a NULL name. */
Finder open_finder(tpcgpu_context *context, const tpcgpu_geometry *geometry,
                   const Setting *settings);
void close_finder(Finder *finder);
tpcgpu_status run_finder(Finder *finder, Digits digits);

/* Runs the finder, and demands the oracle's clusters in the oracle's order. Returns
 * their number. */
uint64_t assert_matches_oracle(Finder *finder, Digits digits, const float *gain);

/* The same on a new finder for ALICE. Frees the digits; the caller frees the clusters. */
tpcgpu_cluster *clusters_of(Digits *digits, const Setting *settings, uint64_t *count);
uint64_t count_clusters(Digits *digits, const Setting *settings);

/* A random detector, with random settings, gains and digits. The caller frees the two arrays. */
typedef struct RandomFrame {
    Finder finder;
    Digits digits;
    float *gain; /* or NULL */
} RandomFrame;

RandomFrame random_frame(uint64_t seed);

/* A quarter of the cells of 3 rows in 2 sectors. */
Digits noise_digits(uint64_t seed, uint32_t bins);

/* Just those rows. An emulator's time goes with the detector's size. */
extern const tpcgpu_geometry SMALL_TPC;

void add_reference_tests(Suite *suite);
void add_rule_tests(Suite *suite);
void add_random_tests(Suite *suite);
void add_extreme_tests(Suite *suite);
void add_sparse_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_call_tests(Suite *suite);
void add_gain_tests(Suite *suite);
void add_label_tests(Suite *suite);
void add_label_call_tests(Suite *suite);
void add_label_list_tests(Suite *suite);

#endif
