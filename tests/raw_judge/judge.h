/* What must hold for any frame, well-formed or not. The tests and the fuzzer both demand it. */
#ifndef TPCGPU_TESTS_RAW_JUDGE_JUDGE_H
#define TPCGPU_TESTS_RAW_JUDGE_JUDGE_H

#include "raw_judge/oracle.h"
#include "raw_judge/reader.h"

typedef struct Judge {
    tpcgpu_detector *detector;
    uint32_t sectors;
    uint8_t channel_map[TPCGPU_CHANNEL_MAP_BYTES];
    Reader tested, reference;
    Outcome strict, skipping; /* of the tested decoder, on the latest frame */
} Judge;

/* Starts with the made-up map if `geometry` is NULL, and otherwise with none. With a NULL
 * `reference`, the tested back end is compared only with the oracle and with itself. */
Judge *open_judge(tpcgpu_context *tested, tpcgpu_context *reference,
                  const tpcgpu_geometry *geometry);
void close_judge(Judge *judge);

/* Gives the detector the judge's channel_map. */
tpcgpu_status install_map(Judge *judge);

/* Decodes in both modes. Digits, counts and the page that an error names must be the oracle's, and
 * messages and reports the reference's. */
bool judge_digits(Judge *judge, const Frame *frame);

/* The same. Then the cluster finder must give the decoder's messages and reports, and the clusters
 * of its digits. */
bool judge_clusters(Judge *judge, const Frame *frame);

#endif
