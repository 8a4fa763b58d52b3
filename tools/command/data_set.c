#include "data_set.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "raw/encoder.h"

const DataFile PAGES_FILE = {"zs_pages.npy", TPCGPU_RECORD_PAGE, SHAPE_PAGES, false};
const DataFile DIGITS_FILE = {"digits.npy", TPCGPU_RECORD_DIGIT, SHAPE_LIST, false};
const DataFile CLUSTERS_FILE = {"clusters.npy", TPCGPU_RECORD_CLUSTER, SHAPE_LIST, false};
const DataFile CLUSTER_COUNTS_FILE = {"cluster_counts.npy", TPCGPU_RECORD_U32, SHAPE_PER_ROW,
                                      false};

const char *const DIGIT_LABEL_FILES[] = {"digit_labels.npy", "digit_label_offsets.npy", NULL};
const char *const CLUSTER_LABEL_FILES[] = {"cluster_labels.npy", "cluster_label_offsets.npy", NULL};
const char *const TRACK_FILES[] = {"tracks.npy", "track_hits.npy", "cluster_attachment.npy",
                                   "track_extras.npy", NULL};
const char *const CLUSTER_DEPENDENTS[] = {
    "cluster_labels.npy",     "cluster_label_offsets.npy", "tracks.npy", "track_hits.npy",
    "cluster_attachment.npy", "track_extras.npy",          NULL};

enum { RECORDS_PER_READ = 1 << 20 };

/* Also a link that leads nowhere, so that it gives an error rather than being passed over. */
static bool exists(const char *directory, const char *name, const char *suffix)
{
    struct stat status;
    char *path = must_format("%s/%s%s", directory, name, suffix);
    const bool found = !lstat(path, &status);
    free(path);
    return found;
}

bool data_set_has(const char *directory, const DataFile *file)
{
    return exists(directory, file->name, "") || exists(directory, file->name, ".xz");
}

/* A step with one input also takes the file itself for IN. */
static char *input_path(const Job *job, const DataFile *file)
{
    struct stat status;
    const bool is_file =
        !job->step->inputs[1] && !stat(job->in, &status) && !S_ISDIR(status.st_mode);
    return !file->name || is_file ? must_format("%s", job->in)
                                  : must_format("%s/%s", job->in, file->name);
}

/* TPC tracks and silicon tracks go by the same name: whether the path has the other kind. */
static bool holds_namesake(const char *path, const DataFile *file)
{
    if (file->record != TPCGPU_RECORD_TRACK && file->record != TPCGPU_RECORD_ITS_TRACK)
        return false;
    NpyReader reader;
    const bool holds =
        npy_open(&reader, path, file->record == TPCGPU_RECORD_TRACK ? &NPY_ITS_TRACK : &NPY_TRACK);
    npy_close(&reader);
    return holds;
}

/* 0 for a list. */
static uint32_t columns_of(const tpcgpu_geometry *geometry, Shape shape)
{
    uint32_t pads = 0;
    for (uint32_t row = 0; row < geometry->rows; row++) pads += geometry->pads_per_row[row];
    const uint32_t columns[] = {[SHAPE_PER_ROW] = geometry->rows,
                                [SHAPE_PER_PAD] = pads,
                                [SHAPE_PER_LAYER] = geometry->layers,
                                [SHAPE_PER_STREAM] = RAW_SECTOR_STREAMS,
                                [SHAPE_PAGES] = sizeof(tpcgpu_page)};
    return columns[shape];
}

static bool has_shape(const NpyHeader *header, const tpcgpu_geometry *geometry, Shape shape)
{
    const uint64_t columns = columns_of(geometry, shape);
    const uint64_t last = header->rank ? header->shape[header->rank - 1] : 1;
    if (shape == SHAPE_LIST) return header->rank < 2 || (header->rank == 2 && last == 1);
    if (shape == SHAPE_PER_LAYER)
        return header->rank && (!header->shape[0] || (header->rank <= 2 && last == columns));
    return header->length == geometry->sectors * columns && (header->rank == 1 || last == columns);
}

static bool check_shape(const NpyReader *reader, const tpcgpu_geometry *geometry, Shape shape)
{
    if (has_shape(&reader->header, geometry, shape)) return true;
    npy_blame_shape(reader);
    const uint32_t columns = columns_of(geometry, shape);
    if (shape == SHAPE_LIST) return FAILURE("%s, but must have one axis", failure_message());
    if (shape == SHAPE_PER_LAYER)
        return FAILURE("%s, but needs a column for each of the detector's %u layers",
                       failure_message(), columns);
    return FAILURE("%s, but the detector has %u sectors of %u %s", failure_message(),
                   geometry->sectors, columns, shape == SHAPE_PER_ROW ? "rows" : "pads");
}

static bool open_array(const Job *job, const char *path, const NpyType *type, Shape shape,
                       NpyReader *reader)
{
    if (npy_open(reader, path, type) && check_shape(reader, &job->geometry, shape)) return true;
    npy_close(reader);
    return false;
}

/* Adds to the failure. */
static bool advise_unpacking(const Job *job, const DataFile *file)
{
    if (!exists(job->in, file->name, "") && exists(job->in, file->name, ".xz"))
        failure_record("%s; unpack %s.xz with 'xz -dk'", failure_message(), file->name);
    return false;
}

bool open_input(const Job *job, const DataFile *file, NpyReader *reader)
{
    char *path = input_path(job, file);
    const bool opened = open_array(job, path, npy_type_of(file->record), file->shape, reader);
    free(path);
    return opened || advise_unpacking(job, file);
}

bool read_into_buffer(const NpyReader *reader, uint64_t first, uint64_t count,
                      tpcgpu_buffer *buffer)
{
    /* Emptied first, so that growing copies nothing. */
    if (!succeeded(tpcgpu_buffer_resize(buffer, 0)) ||
        !succeeded(tpcgpu_buffer_resize(buffer, count)))
        return false;
    const tpcgpu_buffer_info info = buffer_info(buffer);
    if (reader->header.fortran_order || count <= RECORDS_PER_READ)
        return npy_read(reader, first, count, info.data);

    uint64_t failed_at = count;
#pragma omp parallel for reduction(min : failed_at)
    for (uint64_t at = 0; at < count; at += RECORDS_PER_READ)
        if (failed_at > at &&
            !npy_read(reader, first + at,
                      count - at < RECORDS_PER_READ ? count - at : RECORDS_PER_READ,
                      (char *)info.data + at * info.record_bytes))
            failed_at = at;
    /* Once more from the first fault on, whose message another thread's may have replaced. */
    return npy_read(reader, first + failed_at, count - failed_at,
                    (char *)info.data + failed_at * info.record_bytes);
}

static bool load_plain_file(const char *path, tpcgpu_buffer *buffer)
{
    File file;
    uint64_t bytes;
    const bool loaded = file_open(&file, path, &bytes) &&
                        succeeded(tpcgpu_buffer_resize(buffer, bytes)) &&
                        file_read(&file, 0, buffer_info(buffer).data, bytes);
    file_close(&file);
    return loaded;
}

static bool load_pages(Job *job, tpcgpu_buffer *buffer)
{
    char *path = input_path(job, &PAGES_FILE);
    const bool loaded =
        read_page_file(path, job_setting(job, "skip_bad_pages") != 0, buffer, &job->page_loss);
    free(path);
    return loaded || advise_unpacking(job, &PAGES_FILE);
}

static bool load_input(Job *job, const DataFile *file, tpcgpu_buffer *buffer)
{
    if (file == &PAGES_FILE) return load_pages(job, buffer);
    if (!file->name) return load_plain_file(job->in, buffer);
    NpyReader reader;
    const bool loaded = open_input(job, file, &reader) &&
                        read_into_buffer(&reader, 0, reader.header.length, buffer);
    npy_close(&reader);
    return loaded;
}

static bool is_left_out(const Job *job, const DataFile *file)
{
    if (!file->optional) return false;
    char *path = input_path(job, file);
    const bool is_namesake = holds_namesake(path, file);
    if (is_namesake) report_warning("%s is not read: it holds silicon tracks", path);
    free(path);
    return is_namesake || !data_set_has(job->in, file);
}

bool load_inputs(Job *job, tpcgpu_memory memory)
{
    if (job->step->load) return job->step->load(job, memory);
    for (int i = 0; i < MAX_INPUTS && job->step->inputs[i]; i++) {
        const DataFile *file = job->step->inputs[i];
        if (is_left_out(job, file)) continue;
        if (!succeeded(
                tpcgpu_buffer_create(job->context, file->record, memory, &job->arrays.in[i])) ||
            !load_input(job, file, job->arrays.in[i]))
            return false;
    }
    return true;
}

bool load_gain(const Job *job, const char *path)
{
    NpyReader reader;
    if (!open_array(job, path, &NPY_F32, SHAPE_PER_PAD, &reader)) return false;
    const uint64_t length = reader.header.length;
    float *factors = must_allocate(length, sizeof *factors);
    const bool loaded = npy_read(&reader, 0, length, factors) &&
                        (tpcgpu_detector_set_gain(job->detector, factors, length) == TPCGPU_OK ||
                         FAILURE("%s: %s", path, tpcgpu_last_error()));
    free(factors);
    npy_close(&reader);
    return loaded;
}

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
    return file->name || !is_npy_file(output) ||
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
                      npy_type_of(file->record), columns_of(&job->geometry, file->shape));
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

void warn_of_files(const char *directory, const char *const *names, const char *remark)
{
    char *list = NULL;
    for (; names && *names; names++) {
        if (!exists(directory, *names, "")) continue;
        char *longer = must_format("%s%s%s", list ? list : "", list ? ", " : "", *names);
        free(list);
        list = longer;
    }
    if (list) report_warning("%s has %s: %s", directory, list, remark);
    free(list);
}

void warn_of_stale_files(const char *directory, const char *const *names)
{
    warn_of_files(directory, names, "kept from before, and may not match the new files");
}
