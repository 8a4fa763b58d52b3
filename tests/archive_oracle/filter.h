/* "The filter" */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_FILTER_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_FILTER_H

#include "archive_oracle/head.h"

typedef struct Cluster {
    Int row, time, flags, pad, sigma_time, sigma_pad, q_max, q_tot;
} Cluster;

typedef struct Column {
    float floor, faint, inclined, split, edge, wide, lag_place, lag_slope, start_slope;
} Column;

typedef struct Constants {
    Column y, z;
    float start_bend, start_dz, scatter, straggle, doubt, follow, slide;
} Constants;

typedef struct Filter {
    const Head *head;
    const Constants *constants;

    Int first_time;
    float x, y, dy, bend, y_y, y_dy, y_bend, dy_dy, dy_bend, bend_bend, y_left;
    float z, dz, z_z, z_dz, dz_dz, z_left;

    /* What Expect gives. */
    Int expected_pad, expected_time;
    float y_error, z_error, pad_variance, time_variance, pad_slope, time_slope, shared;
} Filter;

void filter_start(Filter *f, const Cluster *c);
void filter_move(Filter *f, Int row);
void filter_expect(Filter *f, const Cluster *c);
void filter_see_time(Filter *f, Int time);
void filter_absorb(Filter *f, const Cluster *c);

#endif
