/* The CPU's cluster finder: brings a job's input to the search. */
#include <stdlib.h>

#include "common/labels/faults.h"
#include "cpu/clusterizer/from_pages.h"
#include "cpu/clusterizer/sort.h"

typedef struct Clusterizer {
    Search search;
    SortedDigits sorted;
    PageSearch pages;
} Clusterizer;

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    Clusterizer *finder = calloc(1, sizeof *finder);
    if (!finder) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a processor");
    finder->search.device = finder->pages.reader.device = device;
    *state = finder;
    return TPCGPU_OK;
}

static void destroy(void *state)
{
    Clusterizer *finder = state;
    scratch_release(finder->search.device->context, &finder->sorted.memory);
    page_search_release(&finder->pages);
    search_release(&finder->search);
    free(finder);
}

static tpcgpu_status search_frame(Search *search, const tpcgpu_clusterizer_job *job,
                                  const tpcgpu_digit *digits, const DigitLabels *labels)
{
    TRY(search_begin(search, job));
    return search_add(
        search,
        &(Sectors){.digits = digits, .count = job->digits->length, .share = 1, .labels = labels});
}

/* `labels` may be NULL. */
static tpcgpu_status search_in_any_order(Clusterizer *finder, const tpcgpu_clusterizer_job *job,
                                         DigitLabels *labels)
{
    Search *search = &finder->search;
    TRY(search_frame(search, job, job->digits->data, labels));
    if (!search->is_refused) return TPCGPU_OK;
    TRY(sort_digits(search->device, job, &search->layout, &finder->sorted));
    services->log(search->device->context, TPCGPU_LOG_INFO, SORTED_NOTE);
    if (labels) labels->origins = finder->sorted.origins;
    TRY(search_frame(search, job, finder->sorted.digits, labels));
    return search->is_refused ? fail_changed_digits() : TPCGPU_OK;
}

static tpcgpu_status search_digits(Clusterizer *finder, const tpcgpu_clusterizer_job *job)
{
    if (!job->digit_labels) return search_in_any_order(finder, job, NULL);
    if (!label_offsets_are_valid(finder->search.device, job)) {
        TRY(search_in_any_order(finder, job, NULL)); /* a faulty digit is named first */
        TRY(check_label_offsets_on_host(job));
        return fail_changed_digits();
    }
    DigitLabels labels = {.labels = job->digit_labels->data,
                          .offsets = job->digit_label_offsets->data};
    return search_in_any_order(finder, job, &labels);
}

static tpcgpu_status run(void *state, const void *untyped_job)
{
    Clusterizer *finder = state;
    const tpcgpu_clusterizer_job *job = untyped_job;
    if (job->raw) return search_pages(&finder->pages, &finder->search, job);
    TRY(search_digits(finder, job));
    return search_end(&finder->search);
}

const tpcgpu_processor_table CPU_CLUSTERIZER = {.create = create, .destroy = destroy, .wait = run};
