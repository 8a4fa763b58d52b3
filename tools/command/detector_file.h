#ifndef TPCGPU_TOOLS_DETECTOR_FILE_H
#define TPCGPU_TOOLS_DETECTOR_FILE_H

#include <tpcgpu/detector.h>

#include "base/file.h"

#define DETECTOR_FILE_NAME "detector.json" /* in a data set */

/* Reads a JSON object whose keys are the members of tpcgpu_geometry, and field_map. The caller
 * destroys the detector even after a failure. */
bool detector_file_load(const char *path, tpcgpu_detector **detector);

/* Unless the file at `path` describes this TPC, or there is none and the TPC is ALICE's. */
bool detector_file_is_needed(const char *path, const tpcgpu_detector *detector);

/* Writes the TPC alone. Fails if `file` is NULL. */
bool detector_file_write(const File *file, const tpcgpu_detector *detector);

bool have_same_tpc(const tpcgpu_detector *a, const tpcgpu_detector *b);

#endif
