/* The files that one run writes. They have no name until all are complete, so that an error, a full
 * disk or a signal leaves nothing behind, and what was there before stays. */
#ifndef TPCGPU_TOOLS_OUTPUT_H
#define TPCGPU_TOOLS_OUTPUT_H

#include "base/file.h"

enum { OUTPUT_MAX_FILES = 8 };

/* Starts zeroed. */
typedef struct Output {
    File files[OUTPUT_MAX_FILES];
    int count;
} Output;

/* A file that will appear at `path`, or NULL. */
const File *output_add(Output *output, const char *path);

/* Gives the files their names, and makes the directories that these need. */
bool output_commit(Output *output);

/* Drops what was not committed. */
void output_close(Output *output);

#endif
