#include "raw_input.h"

#include <string.h>

tpcgpu_pages pages_of(const Arrays *arrays)
{
    return (tpcgpu_pages){
        .struct_size = sizeof(tpcgpu_pages), .buffers = arrays->in, .buffer_count = 1};
}

bool pages_succeeded(const Job *job, tpcgpu_status status)
{
    if (succeeded(status)) return true;
    if (job->mapping.absence && strstr(failure_message(), "channel map"))
        failure_record("%s; %s", failure_message(), job->mapping.absence);
    return false;
}

/* A stretch that was left out of a plain file counts as one page with a bad header. */
void summarize_pages(Job *job, const tpcgpu_page_report *report)
{
    json_t *summary = job->summary, *causes = json_object();
    const uint64_t skipped = report->skipped_pages + job->page_loss.stretches;
    if (report->version > 2) summary_text(summary, "mapping", job->mapping.source);
    summary_count(summary, "first_orbit", (uint64_t)job_setting(job, "first_orbit"));
    summary_count(summary, "page_version", report->version);
    summary_count(summary, "pages",
                  report->decoded_pages + report->empty_pages + report->other_pages + skipped);
    summary_count(summary, "decoded_pages", report->decoded_pages);
    summary_count(summary, "empty_pages", report->empty_pages);
    summary_count(summary, "other_pages", report->other_pages);
    summary_count(summary, "skipped_pages", skipped);
    for (tpcgpu_page_fault fault = 0; tpcgpu_page_fault_name(fault); fault++) {
        const uint64_t count =
            report->skipped[fault] + (fault == TPCGPU_PAGE_HEADER ? job->page_loss.stretches : 0);
        if (count) summary_count(causes, tpcgpu_page_fault_name(fault), count);
    }
    json_object_set_new(summary, "skipped", causes);
    if (job->page_loss.stretches) summary_count(summary, "unread_bytes", job->page_loss.bytes);
    summary_count(summary, "lost_records", report->lost_records);
    summary_count(summary, "digits", report->digits);
    if (report->other_pages && !report->decoded_pages && !skipped)
        report_warning("no page of %s holds zero-suppressed TPC data", job->in);
}
