#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "detector_file.h"
#include "inputs.h"
#include "settings.h"

static void log_warnings(void *user, tpcgpu_log_level level, const char *message)
{
    (void)user;
    if (level == TPCGPU_LOG_WARNING) report_warning("%s", message);
}

bool open_context(const Options *options, tpcgpu_context **context)
{
    static const char UNKNOWN[] = "unknown back end";
    tpcgpu_context_options choice = {.struct_size = sizeof choice,
                                     .backend = options->given[OPTION_BACKEND],
                                     .log = log_warnings,
                                     .progress =
                                         isatty(STDERR_FILENO) ? report_call_progress : NULL};
    if (!option_size(options, OPTION_MEMORY_LIMIT, &choice.memory_limit_bytes)) return false;
    if (succeeded(tpcgpu_context_create(&choice, context))) return true;
    if (!strncmp(failure_message(), UNKNOWN, strlen(UNKNOWN))) blame_usage();
    return false;
}

tpcgpu_context_info context_info(const tpcgpu_context *context)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    tpcgpu_context_describe(context, &info);
    return info;
}

tpcgpu_buffer_info buffer_info(const tpcgpu_buffer *buffer)
{
    tpcgpu_buffer_info info = {.struct_size = sizeof info};
    if (buffer) tpcgpu_buffer_describe(buffer, &info);
    return info;
}

bool visit_records(const tpcgpu_buffer *buffer, RecordVisitor *visit, void *user)
{
    enum { STAGING_BYTES = 16 << 20 };
    const tpcgpu_buffer_info info = buffer_info(buffer);
    if (!info.length) return true;
    if (info.memory != TPCGPU_MEMORY_DEVICE) {
        visit(user, info.data, info.length);
        return true;
    }
    const uint64_t most = STAGING_BYTES / info.record_bytes;
    void *staging = must_allocate(info.length < most ? info.length : most, info.record_bytes);
    bool ok = true;
    for (uint64_t first = 0; ok && first < info.length; first += most) {
        const uint64_t count = info.length - first < most ? info.length - first : most;
        ok = succeeded(tpcgpu_buffer_read(buffer, first, count, staging));
        if (ok) visit(user, staging, count);
    }
    free(staging);
    return ok;
}

static bool choose_format(Job *job)
{
    const char *format = job->options->given[OPTION_FORMAT];
    if (!format || !strcmp(format, "archive")) return true;
    if (strcmp(format, "o2") != 0)
        return USAGE_FAILURE("unknown format '%s': take archive or o2", format);
    if (job->options->given[OPTION_SECTORS] || job->options->given[OPTION_RECOVER])
        return USAGE_FAILURE("--sectors and --recover are for the archive, not for O2's format");
    job->step = job->step->in_o2_format;
    return true;
}

static bool handles_pages(const Step *step)
{
    return step->inputs[0] == &PAGES_FILE || step->outputs[0] == &PAGES_FILE;
}

static bool open_detector(Job *job)
{
    const char *path = job->options->given[OPTION_DETECTOR],
               *gain = job->options->given[OPTION_GAIN];
    job->geometry.struct_size = sizeof job->geometry;
    return (path ? detector_file_load(path, &job->detector)
                 : succeeded(tpcgpu_detector_create(NULL, &job->detector))) &&
           succeeded(tpcgpu_detector_describe(job->detector, &job->geometry)) &&
           (!gain || load_gain(job, gain)) &&
           (!handles_pages(job->step) ||
            mapping_load(&job->mapping, job->options->given[OPTION_MAPPING], job->detector));
}

static bool apply_settings(Job *job)
{
    const Options *options = job->options;
    json_t *changed = json_object();
    json_object_set_new(job->summary, "settings", changed);
    for (const Assignment *a = options->settings; a < options->settings + options->setting_count;
         a++) {
        if (!setting_is_for(a->name, job->step->processor)) continue;
        if (!succeeded(job->step->set(job, a->name, a->value))) return false;
        summary_real(changed, a->name, a->value);
    }
    return true;
}

bool job_open(Job *job, const char *step_name)
{
    if (!choose_format(job)) return false;
    if (!*job->in || (job->out && !*job->out)) return USAGE_FAILURE("a path is empty");
    summary_text(job->summary, "step", step_name);
    if (!job->options->given[OPTION_DETECTOR])
        warn_of_files(job->in, (const char *const[]){DETECTOR_FILE_NAME, NULL},
                      "not read, unless --detector names it");
    return (!job->step->choose || job->step->choose(job)) && job_start(job);
}

bool job_start(Job *job)
{
    if (!job->step->processor) return open_detector(job);
    settings_warn_of_unread(job->options, job->step->processor);
    if (!open_detector(job) || !open_context(job->options, &job->context)) return false;
    summary_text(job->summary, "backend", context_info(job->context).backend);
    summary_text(job->summary, "device", context_info(job->context).device_name);
    return succeeded(job->step->create(job)) && apply_settings(job);
}

double job_setting(const Job *job, const char *name)
{
    for (int i = job->options->setting_count - 1; i >= 0; i--)
        if (!strcmp(job->options->settings[i].name, name)) return job->options->settings[i].value;
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    tpcgpu_setting_find(name, &info);
    return info.default_value;
}

bool job_create_buffers(const Job *job, const DataFile *const *files, int most,
                        tpcgpu_memory memory, tpcgpu_buffer **buffers)
{
    for (int i = 0; i < most && files[i]; i++)
        if (!succeeded(tpcgpu_buffer_create(job->context, files[i]->record, memory, &buffers[i])))
            return false;
    return true;
}

bool job_create_outputs(const Job *job, tpcgpu_memory memory, Arrays *arrays)
{
    return job_create_buffers(job, job->step->outputs, MAX_OUTPUTS, memory, arrays->out);
}

void arrays_destroy(Arrays *arrays)
{
    for (int i = 0; i < MAX_INPUTS; i++) tpcgpu_buffer_destroy(arrays->in[i]);
    for (int i = 0; i < MAX_OUTPUTS; i++) tpcgpu_buffer_destroy(arrays->out[i]);
    *arrays = (Arrays){0};
}

void job_close(Job *job)
{
    output_close(&job->output);
    arrays_destroy(&job->arrays);
    if (job->processor) job->step->destroy(job);
    mapping_free(&job->mapping);
    tpcgpu_detector_destroy(job->detector);
    tpcgpu_context_destroy(job->context);
}
