/* From the caller's arrays to sorted rows: checks, drops, rounds, sorts, and links the tracks. */
#ifndef TPCGPU_CPU_CLUSTERS_INTAKE_H
#define TPCGPU_CPU_CLUSTERS_INTAKE_H

#include "cpu/clusters/sort.h"

/* What it keeps between calls. It starts as all zero. */
typedef struct Intake {
    Scratch arrays;
    RowSorter sorter;
} Intake;

/* The rows' arrays last until the next call. `next` is NULL unless the detector says where its pads
 * lie, and the job has tracks or asks to find some. */
tpcgpu_status intake_run(const tpcgpu_device *device, Intake *intake,
                         const tpcgpu_compressor_job *job, SortedRows *rows);

/* `tracks` is 0 if none are given. */
tpcgpu_status intake_bound(const tpcgpu_device *dry_run, const tpcgpu_pad_plane *plane,
                           uint64_t clusters, uint64_t tracks);

void intake_release(const tpcgpu_device *device, Intake *intake);

#endif
