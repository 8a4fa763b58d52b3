/* What the self-test feeds the processors. It is the same on every machine. */
#ifndef TPCGPU_TOOLS_SELFTEST_INPUTS_H
#define TPCGPU_TOOLS_SELFTEST_INPUTS_H

#include "job.h"
#include "simulate/sink.h"

/* Arrays in host memory, in the order of a step's files. Those past `count` are absent. */
typedef struct Sample {
    RecordSink arrays[MAX_INPUTS];
    int count;
} Sample;

/* Each of these adds to a sample, which may hold the result of an earlier step. */
typedef bool SampleMaker(const tpcgpu_geometry *geometry, Sample *sample);

SampleMaker make_digits;          /* simulated collisions, and a patch in which every cell is lit */
SampleMaker make_reversed_digits; /* the same, last first */
SampleMaker make_few_digits;      /* one sector of the collisions, and the patch */
SampleMaker make_labelled_digits; /* those, with lists of up to three labels */
SampleMaker make_pages_1, make_pages_2, make_pages_3, make_pages_4; /* those few, by version */
SampleMaker make_tracks; /* chains through the sample's clusters */
SampleMaker make_roads;

void sample_truncate(Sample *sample, int count); /* frees the arrays from that one on */
void sample_free(Sample *sample);

#endif
