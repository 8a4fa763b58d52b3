/* The CPU's cluster finder: brings a job's input to the search. */
#include <stdlib.h>

#include "common/clusterizer/labels/faults.h"
#include "cpu/clusterizer/from_pages.h"
#include "cpu/clusterizer/sort.h"

typedef struct Clusterizer {
    Search search;
    SortedDigits sorted;
    PageSearch pages;
} Clusterizer;

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    TRY(create_state(device, sizeof(Clusterizer), state));
    ((Clusterizer *)*state)->pages.reader.device = device;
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
                                  const tpcgpu_digit *digits, const DigitLabels *labels,
                                  double begun_at)
{
    TRY(search_begin(search, job, begun_at));
    return search_add(
        search,
        &(Sectors){.digits = digits, .count = job->digits->length, .share = 1, .labels = labels});
}

/* `labels` may be NULL. */
static tpcgpu_status search_in_any_order(Clusterizer *finder, const tpcgpu_clusterizer_job *job,
                                         DigitLabels *labels)
{
    Search *search = &finder->search;
    TRY(search_frame(search, job, job->digits->data, labels, 0));
    if (!search->is_refused) return TPCGPU_OK;
    const double sorted_at = 0.85;
    pool_begin_stage(search->device->pool, 0, sorted_at);
    TRY(sort_digits(search->device, job, &search->layout, &finder->sorted));
    services->log(search->device->context, TPCGPU_LOG_INFO, SORTED_NOTE);
    if (labels) labels->origins = finder->sorted.origins;
    TRY(search_frame(search, job, finder->sorted.digits, labels, sorted_at));
    return search->is_refused ? fail_changed_digits() : TPCGPU_OK;
}

static tpcgpu_status search_digits(Clusterizer *finder, const tpcgpu_clusterizer_job *job)
{
    if (!job->digit_labels) return search_in_any_order(finder, job, NULL);
    bool are_valid;
    TRY(check_label_offsets(finder->search.device, job, &are_valid));
    if (!are_valid) {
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

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    bound_clusterizer_outputs(request, bound);
    if (request->size.pages) TRY(page_search_bound(&dry_run, request));
    if (request->size.digits) sort_digits_bound(&dry_run, request);
    return search_bound(&dry_run, request, bound->clusters);
}

const tpcgpu_processor_table CPU_CLUSTERIZER = {
    .create = create, .destroy = destroy, .wait = run, .bound = bound_memory};
