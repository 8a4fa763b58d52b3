#include "data_set.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "npy/reader.h"
#include "raw/encoder.h"

const DataFile PAGES_FILE = {"zs_pages.npy", TPCGPU_RECORD_PAGE, SHAPE_PAGES, false};
const DataFile DIGITS_FILE = {DIGITS_NPY, TPCGPU_RECORD_DIGIT, SHAPE_LIST, false};
const DataFile CLUSTERS_FILE = {CLUSTERS_NPY, TPCGPU_RECORD_CLUSTER, SHAPE_LIST, false};
const DataFile CLUSTER_COUNTS_FILE = {CLUSTER_COUNTS_NPY, TPCGPU_RECORD_U32, SHAPE_PER_ROW, false};
const DataFile DIGIT_LABELS_FILE = {DIGIT_LABELS_NPY, TPCGPU_RECORD_U64, SHAPE_LIST, false};
const DataFile DIGIT_LABEL_OFFSETS_FILE = {DIGIT_LABEL_OFFSETS_NPY, TPCGPU_RECORD_U64, SHAPE_LIST,
                                           false};
const DataFile CLUSTER_LABELS_FILE = {CLUSTER_LABELS_NPY, TPCGPU_RECORD_U64, SHAPE_LIST, false};
const DataFile CLUSTER_LABEL_OFFSETS_FILE = {CLUSTER_LABEL_OFFSETS_NPY, TPCGPU_RECORD_U64,
                                             SHAPE_LIST, false};
const DataFile TRACKS_FILE = {TRACKS_NPY, TPCGPU_RECORD_TRACK, SHAPE_LIST, true};
const DataFile HITS_FILE = {TRACK_HITS_NPY, TPCGPU_RECORD_TRACK_HIT, SHAPE_LIST, true};
const DataFile ATTACHMENT_FILE = {CLUSTER_ATTACHMENT_NPY, TPCGPU_RECORD_U32, SHAPE_LIST, true};
const DataFile EXTRAS_FILE = {TRACK_EXTRAS_NPY, TPCGPU_RECORD_TRACK_EXTRA, SHAPE_LIST, true};

const char *const DIGIT_LABEL_FILES[] = {DIGIT_LABELS_NPY, DIGIT_LABEL_OFFSETS_NPY, NULL};
const char *const CLUSTER_LABEL_FILES[] = {CLUSTER_LABELS_NPY, CLUSTER_LABEL_OFFSETS_NPY, NULL};
const char *const TRACK_FILES[] = {TRACKS_NPY, TRACK_HITS_NPY, CLUSTER_ATTACHMENT_NPY,
                                   TRACK_EXTRAS_NPY, NULL};
const char *const CLUSTER_DEPENDENTS[] = {
    CLUSTER_LABELS_NPY,     CLUSTER_LABEL_OFFSETS_NPY, TRACKS_NPY, TRACK_HITS_NPY,
    CLUSTER_ATTACHMENT_NPY, TRACK_EXTRAS_NPY,          NULL};

bool file_exists(const char *directory, const char *name, const char *suffix)
{
    struct stat status;
    char *path = must_format("%s/%s%s", directory, name, suffix);
    const bool found = !lstat(path, &status);
    free(path);
    return found;
}

bool data_set_has(const char *directory, const DataFile *file)
{
    return file_exists(directory, file->name, "") || file_exists(directory, file->name, ".xz") ||
           file_exists(directory, file->name, OUTPUT_PENDING);
}

bool is_no_directory(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

char *input_path(const Job *job, const DataFile *file)
{
    return !file->name || (!job->step->inputs[1] && is_no_directory(job->in))
               ? must_format("%s", job->in)
               : must_format("%s/%s", job->in, file->name);
}

bool holds_namesake(const char *path, const DataFile *file)
{
    if (file->record != TPCGPU_RECORD_TRACK && file->record != TPCGPU_RECORD_ITS_TRACK)
        return false;
    NpyReader reader;
    const bool holds =
        npy_open(&reader, path, file->record == TPCGPU_RECORD_TRACK ? &NPY_ITS_TRACK : &NPY_TRACK);
    npy_close(&reader);
    return holds;
}

uint32_t columns_of_shape(const tpcgpu_geometry *geometry, Shape shape)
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

void warn_of_files(const char *directory, const char *const *names, const char *remark)
{
    char *list = NULL;
    for (; names && *names; names++) {
        if (!file_exists(directory, *names, "")) continue;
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
