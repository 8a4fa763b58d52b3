/* The files of a data set: their names, their shapes, and which of them a directory has. */
#ifndef TPCGPU_TOOLS_DATA_SET_H
#define TPCGPU_TOOLS_DATA_SET_H

#include "job.h"

extern const DataFile PAGES_FILE, DIGITS_FILE, CLUSTERS_FILE, CLUSTER_COUNTS_FILE;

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
