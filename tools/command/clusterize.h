/* What the parts of `clusterize` share, among them and with `reconstruct`. */
#ifndef TPCGPU_TOOLS_CLUSTERIZE_H
#define TPCGPU_TOOLS_CLUSTERIZE_H

#include "job.h"

enum { IN_DIGITS, IN_LABELS, IN_LABEL_OFFSETS };
enum { OUT_CLUSTERS, OUT_COUNTS, OUT_LABELS, OUT_LABEL_OFFSETS };

/* `first_index` is that of the first digit in its file. */
bool clusterize_digits(Job *job, const Arrays *arrays, uint64_t first_index);

/* Whether to read the input's raw pages or its digits. */
bool choose_source(Job *job, bool *reads_pages);

/* Takes the clusters of a frame that goes through in pieces. */
typedef struct PieceSink {
    tpcgpu_memory memory;                /* in which it wants them */
    bool (*begin)(Job *job, void *user); /* again if the frame has to start afresh */
    bool (*add)(Job *job, const Arrays *piece, void *user);
    bool (*finish)(Job *job, const uint32_t *counts, uint64_t rows, void *user);
    void *user;
    double share; /* of the progress bar that the pieces take */
} PieceSink;

/* `finder` is the step for digits, with or without labels. */
bool clusterize_pieces(Job *job, const Step *finder, const PieceSink *sink);

/* A Step's run_in_pieces, with or without labels. */
bool clusterize_in_pieces(Job *job);

#endif
