#include "inputs.h"

#include <inttypes.h>
#include <stdlib.h>

enum { RECORDS_PER_READ = 1 << 20 };

static bool has_shape(const NpyHeader *header, const tpcgpu_geometry *geometry, Shape shape)
{
    const uint64_t columns = columns_of_shape(geometry, shape);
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
    const uint32_t columns = columns_of_shape(geometry, shape);
    if (shape == SHAPE_LIST) return FAILURE("%s, but must have one axis", failure_message());
    if (shape == SHAPE_PER_LAYER)
        return FAILURE("%s, but needs a column for each of the detector's %u layers",
                       failure_message(), columns);
    return FAILURE("%s, but the detector has %u sectors of %u %s", failure_message(),
                   geometry->sectors, columns, shape == SHAPE_PER_ROW ? "rows" : "pads");
}

/* The library's limits, which it could only tell of once the file is in memory. */
static uint64_t most_records(const Job *job, const NpyType *type)
{
    const bool is_narrow = job->step->processor & (TPCGPU_FOR_COMPRESSOR | TPCGPU_FOR_TRACKER);
    if (type == &NPY_CLUSTER) return is_narrow ? INT32_MAX : UINT32_MAX;
    if (type == &NPY_TRACK) return TPCGPU_ATTACH_OWNER + 1;
    return type == &NPY_U32 ? UINT32_MAX : UINT64_MAX; /* at most one for each cluster */
}

static bool check_length(const Job *job, const NpyReader *reader)
{
    const uint64_t most = most_records(job, reader->conversion.type);
    return reader->header.length <= most ||
           FAILURE("%s has %" PRIu64 " records, but this step takes at most %" PRIu64,
                   reader->file.path, reader->header.length, most);
}

static bool open_array(const Job *job, const char *path, const NpyType *type, Shape shape,
                       NpyReader *reader)
{
    if (npy_open(reader, path, type) && check_shape(reader, &job->geometry, shape) &&
        check_length(job, reader))
        return true;
    npy_close(reader);
    return false;
}

/* Adds to the failure. */
static bool advise_unpacking(const Job *job, const DataFile *file)
{
    if (!file_exists(job->in, file->name, "") && file_exists(job->in, file->name, ".xz"))
        failure_record("%s; unpack %s.xz with 'xz -dk'", failure_message(), file->name);
    return false;
}

/* To be freed, or NULL. */
static char *find_input(const Job *job, const DataFile *file)
{
    if (!job->step->inputs[1] || !is_no_directory(job->in)) return input_path(job, file);
    failure_record("%s is a file, but IN must be a directory with %s and %s", job->in,
                   job->step->inputs[0]->name, job->step->inputs[1]->name);
    return NULL;
}

bool open_input(const Job *job, const DataFile *file, NpyReader *reader)
{
    char *path = find_input(job, file);
    *reader = (NpyReader){0};
    const bool opened =
        path && open_array(job, path, npy_type_of(file->record), file->shape, reader);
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
    char *path = find_input(job, &PAGES_FILE);
    const bool loaded = path && read_page_file(path, job_setting(job, "skip_bad_pages") != 0,
                                               buffer, &job->page_loss);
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
