/* The cluster finder's steps, and which of them an input takes. */
#include "clusterize.h"

#include <string.h>

#include "commands.h"
#include "label_files.h"
#include "raw_input.h"

DEFINE_PROCESSOR(clusterizer)

static tpcgpu_clusters clusters_of(const Arrays *arrays)
{
    return (tpcgpu_clusters){.struct_size = sizeof(tpcgpu_clusters),
                             .clusters = arrays->out[OUT_CLUSTERS],
                             .counts = arrays->out[OUT_COUNTS],
                             .labels = arrays->out[OUT_LABELS],
                             .label_offsets = arrays->out[OUT_LABEL_OFFSETS]};
}

bool clusterize_digits(Job *job, const Arrays *arrays, uint64_t first_index)
{
    const tpcgpu_digits input = {.struct_size = sizeof input,
                                 .digits = arrays->in[IN_DIGITS],
                                 .first_index = first_index,
                                 .labels = arrays->in[IN_LABELS],
                                 .label_offsets = arrays->in[IN_LABEL_OFFSETS]};
    const tpcgpu_clusters output = clusters_of(arrays);
    return succeeded(tpcgpu_clusterizer_run(job->processor, &input, &output));
}

static bool run_digits(Job *job, const Arrays *arrays) { return clusterize_digits(job, arrays, 0); }

static bool summarize_digits(Job *job, const Arrays *arrays)
{
    summary_count(job->summary, "digits", buffer_info(arrays->in[IN_DIGITS]).length);
    summary_count(job->summary, "clusters", buffer_info(arrays->out[OUT_CLUSTERS]).length);
    if (!arrays->in[IN_LABELS]) return true;
    summary_count(job->summary, "digit_labels", buffer_info(arrays->in[IN_LABELS]).length);
    summary_count(job->summary, "cluster_labels", buffer_info(arrays->out[OUT_LABELS]).length);
    return true;
}

static bool run_pages(Job *job, const Arrays *arrays)
{
    const tpcgpu_pages input = pages_of(arrays);
    const tpcgpu_clusters output = clusters_of(arrays);
    return pages_succeeded(job, tpcgpu_clusterizer_run_pages(job->processor, &input, &output));
}

static bool summarize_from_pages(Job *job, const Arrays *arrays)
{
    tpcgpu_page_report report = {.struct_size = sizeof report};
    if (!succeeded(tpcgpu_clusterizer_report_pages(job->processor, &report))) return false;
    summarize_pages(job, &report);
    summary_count(job->summary, "clusters", buffer_info(arrays->out[OUT_CLUSTERS]).length);
    return true;
}

/* Of both, digits come first: they may have labels, and charges that pages cannot hold. */
static bool prefers_pages(const char *in)
{
    if (is_page_file(in)) return true;
    if (!data_set_has(in, &PAGES_FILE)) return false;
    if (!data_set_has(in, &DIGITS_FILE)) return true;
    report_warning("%s has both digits and raw pages; reading the digits, unless --from says pages",
                   in);
    return false;
}

static void warn_of_page_options(const Options *options)
{
    if (options->given[OPTION_MAPPING]) report_warning("--mapping is not read for digits");
    for (int i = 0; i < options->setting_count; i++) {
        const char *name = options->settings[i].name;
        if (!strcmp(name, "first_orbit") || !strcmp(name, "skip_bad_pages"))
            report_warning("the setting %s is not read for digits", name);
    }
}

static bool choose_labels(Job *job)
{
    const bool has_labels = data_set_has(job->in, &DIGIT_LABELS_FILE),
               has_offsets = data_set_has(job->in, &DIGIT_LABEL_OFFSETS_FILE);
    if (job->options->given[OPTION_NO_LABELS] || (!has_labels && !has_offsets)) return true;
    job->step = &CLUSTERIZE_LABELS;
    return has_labels == has_offsets ||
           FAILURE("%s has %s, but no %s; --no-labels leaves labels out", job->in,
                   DIGIT_LABEL_FILES[has_offsets], DIGIT_LABEL_FILES[has_labels]);
}

bool choose_source(Job *job, bool *reads_pages)
{
    const char *from = job->options->given[OPTION_FROM];
    if (from && strcmp(from, "digits") != 0 && strcmp(from, "pages") != 0)
        return USAGE_FAILURE("--from takes digits or pages, not '%s'", from);
    *reads_pages = from ? !strcmp(from, "pages") : prefers_pages(job->in);
    summary_text(job->summary, "from", *reads_pages ? "pages" : "digits");
    if (!*reads_pages) warn_of_page_options(job->options);
    return true;
}

static bool choose_step(Job *job)
{
    bool reads_pages;
    if (!choose_source(job, &reads_pages)) return false;
    if (reads_pages) job->step = &CLUSTERIZE_PAGES;
    return reads_pages || choose_labels(job);
}

const Step CLUSTERIZE = {PROCESSOR(clusterizer, TPCGPU_FOR_CLUSTERIZER),
                         .choose = choose_step,
                         .inputs = {&DIGITS_FILE},
                         .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                         .dependents = CLUSTER_DEPENDENTS,
                         .run = run_digits,
                         .summarize = summarize_digits,
                         .run_in_pieces = clusterize_in_pieces};

const Step CLUSTERIZE_LABELS = {
    PROCESSOR(clusterizer, TPCGPU_FOR_CLUSTERIZER),
    .inputs = {&DIGITS_FILE, &DIGIT_LABELS_FILE, &DIGIT_LABEL_OFFSETS_FILE},
    .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &CLUSTER_LABELS_FILE,
                &CLUSTER_LABEL_OFFSETS_FILE},
    .dependents = TRACK_FILES,
    .run = run_digits,
    .summarize = summarize_digits,
    .run_in_pieces = clusterize_in_pieces};

const Step CLUSTERIZE_PAGES = {PROCESSOR(clusterizer, TPCGPU_FOR_CLUSTERIZER),
                               .inputs = {&PAGES_FILE},
                               .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                               .unread = DIGIT_LABEL_FILES,
                               .dependents = CLUSTER_DEPENDENTS,
                               .run = run_pages,
                               .summarize = summarize_from_pages};
