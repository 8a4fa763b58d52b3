/* The files of a data set: their names, their shapes, and which of them a directory has. */
#ifndef TPCGPU_TOOLS_DATA_SET_H
#define TPCGPU_TOOLS_DATA_SET_H

#include "job.h"

#define CLUSTER_ATTACHMENT_NPY "cluster_attachment.npy"
#define CLUSTER_COUNTS_NPY "cluster_counts.npy"
#define CLUSTER_LABEL_OFFSETS_NPY "cluster_label_offsets.npy"
#define CLUSTER_LABELS_NPY "cluster_labels.npy"
#define CLUSTERS_NPY "clusters.npy"
#define DIGIT_LABEL_OFFSETS_NPY "digit_label_offsets.npy"
#define DIGIT_LABELS_NPY "digit_labels.npy"
#define DIGITS_NPY "digits.npy"
#define HITS_NPY "hits.npy"
#define ROADS_NPY "roads.npy"
#define TRACK_EXTRAS_NPY "track_extras.npy"
#define TRACK_HITS_NPY "track_hits.npy"
#define TRACKS_NPY "tracks.npy"

extern const DataFile PAGES_FILE, DIGITS_FILE, CLUSTERS_FILE, CLUSTER_COUNTS_FILE;
extern const DataFile DIGIT_LABELS_FILE, DIGIT_LABEL_OFFSETS_FILE;
extern const DataFile CLUSTER_LABELS_FILE, CLUSTER_LABEL_OFFSETS_FILE;
extern const DataFile TRACKS_FILE, HITS_FILE, ATTACHMENT_FILE, EXTRAS_FILE;

/* Lists of names, which end with NULL. */
extern const char *const DIGIT_LABEL_FILES[], *const CLUSTER_LABEL_FILES[];
extern const char *const TRACK_FILES[], *const CLUSTER_DEPENDENTS[];

/* Also if it is packed or pending, so that opening it says so. */
bool data_set_has(const char *directory, const DataFile *file);

/* Also a link that leads nowhere, so that it gives an error rather than being passed over. */
bool file_exists(const char *directory, const char *name, const char *suffix);
bool is_no_directory(const char *path); /* but it exists */

/* To be freed. A step with one input also takes the file itself for IN. */
char *input_path(const Job *job, const DataFile *file);

/* TPC tracks and silicon tracks go by the same name: whether the path has the other kind. */
bool holds_namesake(const char *path, const DataFile *file);

uint32_t columns_of_shape(const tpcgpu_geometry *geometry, Shape shape); /* 0 for a list */

/* One warning that lists those of `names` that the directory has. `names` may be NULL. */
void warn_of_files(const char *directory, const char *const *names, const char *remark);
void warn_of_stale_files(const char *directory, const char *const *names);

#endif
