#include "raw_judge/judge.h"

#include "raw/made_up_map.h"

Judge *open_judge(tpcgpu_context *tested, tpcgpu_context *reference,
                  const tpcgpu_geometry *geometry)
{
    Judge *judge = must_allocate(1, sizeof *judge);
    if (tpcgpu_detector_create(geometry, &judge->detector)) abort();
    judge->sectors = geometry ? geometry->sectors : 36;
    if (!geometry) {
        made_up_channel_map(0, judge->channel_map);
        if (install_map(judge)) abort();
    }
    judge->tested = open_reader(tested, judge->detector);
    if (reference) judge->reference = open_reader(reference, judge->detector);
    return judge;
}

void close_judge(Judge *judge)
{
    close_reader(&judge->tested);
    close_reader(&judge->reference);
    tpcgpu_detector_destroy(judge->detector);
    free_outcome(&judge->strict);
    free_outcome(&judge->skipping);
    free(judge);
}

tpcgpu_status install_map(Judge *judge)
{
    return tpcgpu_detector_set_channel_map(judge->detector, judge->channel_map,
                                           sizeof judge->channel_map);
}

static bool same_count(const char *what, uint64_t actual, uint64_t expected)
{
    return actual == expected ||
           FAILURE("%s is %zu, not %zu", what, (size_t)actual, (size_t)expected);
}

#define SAME_MEMBER(a, b, member) same_count(#member, (a)->member, (b)->member)
#define SAME_PAGE_COUNTS(a, b)                                               \
    (SAME_MEMBER(a, b, skipped_pages) && SAME_MEMBER(a, b, decoded_pages) && \
     SAME_MEMBER(a, b, empty_pages) && SAME_MEMBER(a, b, other_pages) &&     \
     SAME_MEMBER(a, b, lost_records) && SAME_MEMBER(a, b, version))

static bool same_ending(const Outcome *actual, const Outcome *expected)
{
    if (actual->status != expected->status || strcmp(actual->message, expected->message) != 0)
        return FAILURE("it ends with %d '%s', not %d '%s'", actual->status, actual->message,
                       expected->status, expected->message);
    const tpcgpu_page_report *a = &actual->report, *b = &expected->report;
    for (int cause = 0; cause < TPCGPU_MAX_PAGE_FAULTS; cause++)
        if (!SAME_MEMBER(a, b, skipped[cause]))
            return FAILURE("%s, for cause %d", failure_message(), cause);
    return SAME_PAGE_COUNTS(a, b) && SAME_MEMBER(a, b, digits) && SAME_MEMBER(a, b, reserved);
}

static bool same_clusters(const Outcome *actual, const Outcome *expected)
{
    if (!SAME_MEMBER(actual, expected, cluster_count) || !SAME_MEMBER(actual, expected, rows))
        return false;
    for (size_t row = 0; row < actual->rows; row++)
        if (!SAME_MEMBER(actual, expected, counts[row]))
            return FAILURE("%s, for row %zu", failure_message(), row);
    for (size_t i = 0; i < actual->cluster_count; i++)
        if (memcmp(&actual->clusters[i], &expected->clusters[i], sizeof(tpcgpu_cluster)) != 0)
            return FAILURE("cluster %zu differs", i);
    return true;
}

static bool skipping_is_right(const Outcome *skipping, const Verdict *verdict)
{
    if (skipping->status) return FAILURE("it fails: %s", skipping->message);
    uint64_t by_cause = 0;
    for (int cause = 0; cause < TPCGPU_MAX_PAGE_FAULTS; cause++)
        if (tpcgpu_page_fault_name(cause)) by_cause += skipping->report.skipped[cause];
    return SAME_PAGE_COUNTS(&skipping->report, verdict) &&
           same_count("the sum over causes", by_cause, verdict->skipped_pages) &&
           same_count("the report's digits", skipping->report.digits, verdict->digits.count) &&
           same_digits(skipping->digits, verdict->digits);
}

static bool strict_is_right(const Outcome *strict, const Outcome *skipping, uint32_t named_page)
{
    if (named_page == UINT32_MAX)
        return same_ending(strict, skipping) && same_digits(strict->digits, skipping->digits);
    const char *page = strstr(strict->message, "page ");
    if (!page || strtoul(page + strlen("page "), NULL, 10) != named_page)
        return FAILURE("it does not name page %u", named_page);
    Outcome failed = {.status = TPCGPU_ERROR_DATA};
    memcpy(failed.message, strict->message, sizeof failed.message);
    return same_ending(strict, &failed) && same_digits(strict->digits, failed.digits);
}

static bool reference_agrees(Judge *judge, const Frame *frame)
{
    tpcgpu_pages pages = upload_frame(judge->reference.context, frame);
    bool agrees = true;
    for (int skip = 0; agrees && skip < 2; skip++) {
        prepare_reader(&judge->reference, frame, skip);
        Outcome expected = decode_pages(&judge->reference, &pages);
        const Outcome *actual = skip ? &judge->skipping : &judge->strict;
        agrees = same_ending(actual, &expected) && same_digits(actual->digits, expected.digits);
        free_outcome(&expected);
    }
    free_upload(&pages);
    return agrees;
}

static bool blame(const Judge *judge, const char *step)
{
    return FAILURE("%s: %s. The tested decoder says: '%s'", step, failure_message(),
                   judge->strict.message);
}

static bool decoder_is_right(Judge *judge, const Frame *frame, const tpcgpu_pages *pages)
{
    free_outcome(&judge->strict);
    free_outcome(&judge->skipping);
    prepare_reader(&judge->tested, frame, false);
    judge->strict = decode_pages(&judge->tested, pages);
    prepare_reader(&judge->tested, frame, true);
    judge->skipping = decode_pages(&judge->tested, pages);

    const Verdict verdict = oracle_decode(&(Readout){judge->sectors, judge->channel_map}, frame);
    const bool skips_right = skipping_is_right(&judge->skipping, &verdict);
    free(verdict.digits.at);
    if (!skips_right) return blame(judge, "with skip_bad_pages, against the oracle");
    if (!strict_is_right(&judge->strict, &judge->skipping, verdict.named_page))
        return blame(judge, "without skip_bad_pages");
    if (judge->reference.context && !reference_agrees(judge, frame))
        return blame(judge, "against the reference");
    return true;
}

static bool finder_is_right(Judge *judge, const Frame *frame, const tpcgpu_pages *pages)
{
    Reader *other = judge->reference.context ? &judge->reference : &judge->tested;
    Outcome expected = clusterize_digits(other, judge->skipping.digits);
    bool right = true;
    const int modes = judge->strict.status ? 2 : 1;
    for (int skip = 0; right && skip < modes; skip++) {
        prepare_reader(&judge->tested, frame, skip);
        Outcome actual = clusterize_pages(&judge->tested, pages);
        right = same_ending(&actual, skip ? &judge->skipping : &judge->strict) &&
                same_clusters(&actual, actual.status ? &(Outcome){0} : &expected);
        free_outcome(&actual);
    }
    free_outcome(&expected);
    return right || blame(judge, "the cluster finder");
}

static bool judge_frame(Judge *judge, const Frame *frame, bool with_clusters)
{
    tpcgpu_pages pages = upload_frame(judge->tested.context, frame);
    const bool right = decoder_is_right(judge, frame, &pages) &&
                       (!with_clusters || finder_is_right(judge, frame, &pages));
    free_upload(&pages);
    return right;
}

bool judge_digits(Judge *judge, const Frame *frame) { return judge_frame(judge, frame, false); }

bool judge_clusters(Judge *judge, const Frame *frame) { return judge_frame(judge, frame, true); }
