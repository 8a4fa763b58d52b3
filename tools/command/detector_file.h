#ifndef TPCGPU_TOOLS_DETECTOR_FILE_H
#define TPCGPU_TOOLS_DETECTOR_FILE_H

#include <stdbool.h>
#include <tpcgpu/detector.h>

/* Reads a JSON object whose keys are the members of tpcgpu_geometry. */
bool detector_file_load(const char *path, tpcgpu_detector **detector);

#endif
