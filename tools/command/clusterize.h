/* What the parts of `clusterize` share. */
#ifndef TPCGPU_TOOLS_CLUSTERIZE_H
#define TPCGPU_TOOLS_CLUSTERIZE_H

#include "job.h"

enum { IN_DIGITS, IN_LABELS, IN_LABEL_OFFSETS };
enum { OUT_CLUSTERS, OUT_COUNTS, OUT_LABELS, OUT_LABEL_OFFSETS };

/* `first_index` is that of the first digit in its file. */
bool clusterize_digits(Job *job, const Arrays *arrays, uint64_t first_index);

/* A Step's run_in_pieces, with or without labels. */
bool clusterize_in_pieces(Job *job);

#endif
