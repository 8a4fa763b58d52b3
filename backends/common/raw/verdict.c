#include "common/raw/verdict.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/raw/walk.h"

#define DESCRIBE(name, cause, words) [FLAW_##name] = {TPCGPU_PAGE_##cause, words},
static const struct {
    tpcgpu_page_fault cause;
    const char *words;
} FLAWS[FLAW_KINDS] = {PAGE_FLAWS(DESCRIBE)};

typedef struct Message {
    char text[256];
} Message;

static Message describe(const BadPage *page)
{
    Message message;
    const Flaw *flaw = &page->flaw;
    const int used = snprintf(message.text, sizeof message.text, "page %u: ", page->index);
    snprintf(message.text + used, sizeof message.text - (size_t)used, FLAWS[flaw->kind].words,
             flaw->value, flaw->bounds[0], flaw->bounds[1]);
    return message;
}

/* The higher on a tie, and 0 if no page is sound. */
static uint32_t commonest_version(const PageTally *tally)
{
    uint32_t commonest = 0;
    for (uint32_t version = 1, most = 1; version <= LAST_VERSION; version++)
        if (tally->kinds[version] >= most) most = tally->kinds[commonest = version];
    return commonest;
}

tpcgpu_status judge_pages(RawRules *rules, const PageTally *tally, const BadPage *first_bad,
                          bool *must_repeat)
{
    const uint32_t version = commonest_version(tally);
    if (version && !can_read(rules, version))
        return FAIL(TPCGPU_ERROR_DATA, "the pages are of version %u, which needs %s", version,
                    is_by_row(version) ? "ALICE's pad plane, but the detector has another"
                                       : "a channel map, but the detector has none");
    if (tally->kinds[PAGE_IS_BAD] && !rules->skips_bad_pages)
        return FAIL(TPCGPU_ERROR_DATA, "%s", describe(first_bad).text);
    *must_repeat = false;
    for (uint32_t other = 1; other <= LAST_VERSION; other++)
        *must_repeat |= other != version && tally->kinds[other];
    if (*must_repeat) rules->version = version;
    return TPCGPU_OK;
}

void report_pages(tpcgpu_context *context, const tpcgpu_decoder_job *job, const PageTally *tally,
                  const BadPage *first_bad)
{
    tpcgpu_page_report *report = job->raw->report;
    report->version = commonest_version(tally);
    report->digits = tally->digits;
    report->decoded_pages = report->version ? tally->kinds[report->version] : 0;
    report->empty_pages = tally->kinds[PAGE_IS_EMPTY];
    report->other_pages = tally->kinds[PAGE_IS_OTHER];
    report->skipped_pages = tally->kinds[PAGE_IS_BAD];
    report->lost_records = tally->lost_records;
    for (uint32_t kind = NO_FLAW + 1; kind < FLAW_KINDS; kind++)
        report->skipped[FLAWS[kind].cause] += tally->flaws[kind];

    if (report->skipped_pages)
        services->log(context, TPCGPU_LOG_WARNING,
                      "skipped %" PRIu64 " of %" PRIu64 " pages; for example %s",
                      report->skipped_pages, job->raw->pages, describe(first_bad).text);
    if (report->lost_records)
        services->log(context, TPCGPU_LOG_WARNING,
                      "records that are lost with a missing or bad page: %" PRIu64,
                      report->lost_records);
}

tpcgpu_status fail_changed_pages(void)
{
    return FAIL(TPCGPU_ERROR_DATA, "the pages changed while they were being read");
}
