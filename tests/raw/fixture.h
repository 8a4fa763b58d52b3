/* The judge that the cases share, and frames to put before it. */
#ifndef TPCGPU_TESTS_RAW_FIXTURE_H
#define TPCGPU_TESTS_RAW_FIXTURE_H

#include "raw/regions.h"
#include "raw_judge/judge.h"
#include "support/inputs.h"

/* For ALICE with the made-up map. It lasts for a case, so each frame meets used scratch memory. */
extern Judge *alice;
TCase *add_raw_case(Suite *suite, const char *name, const char *tags);

/* judge_clusters() on `alice`. A short run has only some of the frames clusterized. */
void assert_judged(const Frame *frame);

/* Lights a share of the cells of a box, with charges that every version holds exactly if
 * `whole_charges`, and otherwise versions 2 to 4. The digits stay sorted if boxes are added in
 * order.
 */
typedef struct Box {
    uint32_t sector, first_bin, bins, first_row, rows;
    double share;
    bool whole_charges;
} Box;
void light_box(DigitList *digits, Box box, Random *random);

/* Some 12,000 digits in two sectors and two orbits. In version 4 some of their records are cut. */
DigitList busy_digits(uint64_t seed);

Frame alice_frame(uint32_t version, DigitList digits);

/* The pages must be sound and give `digits`. */
void assert_gives(const Frame *frame, DigitList digits);

/* The same on any judge, and always with the clusters. */
void assert_gives_clusters(Judge *judge, const Frame *frame, DigitList digits);

/* Exactly `pages` are skipped, all for that cause. Without skipping, the error names `page`, and
 * has `words`. */
void assert_skips(const Frame *frame, uint64_t pages, tpcgpu_page_fault cause, uint32_t page,
                  const char *words);

/* A small sound page of region 0, endpoint 0, for an odd orbit. It begins at bunch crossing 116.
 * fixture.c shows its bytes. */
uint32_t push_specimen(Frame *frame, uint32_t version, uint32_t sector, uint32_t orbit);

/* Two pages of version 4 for region 9, endpoint 0, in an even orbit: a full one that ends with
 * `cut` bytes of `record`, and one with the rest. The record must be at CUT_RECORD_CROSSING. */
enum { CUT_RECORD_CROSSING = 800 };
typedef struct Record {
    uint8_t bytes[LONGEST_RECORD];
    uint32_t size, samples;
} Record;
uint32_t push_cut_record(Frame *frame, uint32_t sector, uint32_t orbit, const Record *record,
                         uint32_t cut);

/* Three cards, one for each form of card header. */
extern const Record MIXED_RECORD;

void add_encoder_tests(Suite *suite);
void add_round_trip_tests(Suite *suite);
void add_o2_tests(Suite *suite);
void add_rare_page_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_frame_fault_tests(Suite *suite);
void add_sweep_tests(Suite *suite);
void add_list_tests(Suite *suite);
void add_calibration_tests(Suite *suite);
void add_call_tests(Suite *suite);
void add_replay_tests(Suite *suite);

#endif
