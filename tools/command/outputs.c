#include "outputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "npy/header.h"

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return a && !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool spares_inputs(const Job *job, const char *output)
{
    bool is_input = same_file(job->options->given[OPTION_GAIN], output) ||
                    same_file(job->mapping.source, output) ||
                    same_file(job->options->given[OPTION_DETECTOR], output);
    for (int i = 0; i < MAX_INPUTS && job->step->inputs[i]; i++) {
        char *path = input_path(job, job->step->inputs[i]);
        is_input |= same_file(path, output);
        free(path);
    }
    return !is_input || USAGE_FAILURE("the output %s would replace an input", output);
}

static bool is_npy_file(const char *path)
{
    File file;
    uint64_t bytes;
    NpyHeader header = {0};
    const bool is_npy = file_open(&file, path, &bytes) && npy_read_header(&file, bytes, &header);
    free(header.fields);
    file_close(&file);
    return is_npy;
}

/* An output replaces an earlier result, but not data that the step could not have written. */
static bool spares_other_data(const DataFile *file, const char *output)
{
    if (holds_namesake(output, file))
        return USAGE_FAILURE("the output %s would replace %s tracks; choose another OUT", output,
                             file->record == TPCGPU_RECORD_TRACK ? "silicon" : "TPC");
    if (file->name) return true;
    if (begins_with_pages(output)) /* as in `reconstruct *.raw` */
        return USAGE_FAILURE("the output %s would replace raw pages", output);
    return !is_npy_file(output) ||
           USAGE_FAILURE("the output %s would replace a .npy file, and is not one", output);
}

/* Writes through a link, as the shell does. */
static NpyWriter create_plain_file(Job *job)
{
    struct stat status;
    char *target =
        !lstat(job->out, &status) && S_ISLNK(status.st_mode) ? realpath(job->out, NULL) : NULL;
    const NpyWriter writer = {.file = output_add(&job->output, target ? target : job->out),
                              .type = &NPY_U8};
    free(target);
    return writer;
}

static const char *output_directory(const Job *job)
{
    const char *beside_archive = job->options->given[OPTION_TRACKS];
    return beside_archive ? beside_archive : job->out;
}

static bool create_npy_file(Job *job, const DataFile *file, NpyWriter *writer)
{
    return npy_create(writer, &job->output, output_directory(job), file->name,
                      npy_type_of(file->record), columns_of_shape(&job->geometry, file->shape));
}

bool create_output_files(Job *job, NpyWriter files[MAX_OUTPUTS])
{
    output_close(&job->output);
    XXH3_64bits_reset(&job->hash);
    for (int i = 0; i < MAX_OUTPUTS && job->step->outputs[i]; i++) {
        const DataFile *file = job->step->outputs[i];
        NpyWriter *writer = &files[i];
        if (!file->name) *writer = create_plain_file(job);
        else if (!create_npy_file(job, file, writer)) return false;
        if (!writer->file || !spares_inputs(job, writer->file->path) ||
            !spares_other_data(file, writer->file->path))
            return false;
    }
    return true;
}

static bool add_array(Job *job, const DataFile *file, const tpcgpu_buffer *buffer)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    NpyWriter writer;
    return create_npy_file(job, file, &writer) && spares_inputs(job, writer.file->path) &&
           npy_write(&writer, 0, info.data, info.length) && npy_finish(&writer);
}

static bool is_read_from_output(const Job *job, const DataFile *file)
{
    char *source = input_path(job, file),
         *target = must_format("%s/%s", output_directory(job), file->name);
    const bool is_same = job->step->inputs[0] == &CLUSTERS_FILE && same_file(source, target);
    free(source);
    free(target);
    return is_same;
}

bool add_clusters(Job *job, tpcgpu_buffer *const *buffers)
{
    const DataFile *const files[] = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE};
    if (!is_read_from_output(job, files[0]))
        warn_of_stale_files(output_directory(job), CLUSTER_LABEL_FILES);
    for (size_t i = 0; i < COUNT(files); i++)
        if (!is_read_from_output(job, files[i]) && !add_array(job, files[i], buffers[i]))
            return false;
    return true;
}

bool append_records(Job *job, NpyWriter *writer, const void *records, uint64_t count)
{
    XXH3_64bits_update(&job->hash, records, count * writer->type->record_bytes);
    return npy_write(writer, writer->length, records, count);
}

bool append_buffer(Job *job, NpyWriter *writer, const tpcgpu_buffer *buffer)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    return append_records(job, writer, info.data, info.length);
}

bool finish_file(const NpyWriter *writer) { return !writer->data_offset || npy_finish(writer); }

bool write_outputs(Job *job, NpyWriter files[MAX_OUTPUTS])
{
    for (int i = 0; i < MAX_OUTPUTS && job->arrays.out[i]; i++)
        if (!append_buffer(job, &files[i], job->arrays.out[i]) || !finish_file(&files[i]))
            return false;
    return !job->step->add_files || job->step->add_files(job);
}
