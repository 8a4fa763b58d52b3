/* From the checks of a frame's pages to its fate, in the same way on every back end.
 *
 * A first attempt decodes every page that is sound in itself, which nearly always settles it. Mixed
 * versions and duplicates show only in the whole, and each take one more attempt.
 */
#ifndef TPCGPU_COMMON_RAW_VERDICT_H
#define TPCGPU_COMMON_RAW_VERDICT_H

#include "common/raw/head.h"

typedef struct PageTally {
    uint64_t digits;
    uint32_t kinds[PAGE_KINDS];
    uint32_t flaws[FLAW_KINDS];
    uint32_t lost_records;
} PageTally;

typedef struct BadPage {
    uint32_t index;
    Flaw flaw;
} BadPage;

/* `first_bad` counts only if the tally has a bad page. Fails if the frame cannot be decoded. If its
 * pages differ in version, this sets the frame's in `rules`, and the attempt must be repeated. */
SHARED tpcgpu_status judge_pages(RawRules *rules, const PageTally *tally, const BadPage *first_bad,
                                 bool *must_repeat);

/* After the last attempt: fills the job's report, and warns of what was left out. */
SHARED void report_pages(tpcgpu_context *context, const tpcgpu_decoder_job *job,
                         const PageTally *tally, const BadPage *first_bad);

/* For pages that were found sound and free of duplicates, and then were not. */
SHARED tpcgpu_status fail_changed_pages(void);

#endif
