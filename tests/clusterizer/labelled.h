/* The fixture's finder, with labels. */
#ifndef TPCGPU_TESTS_CLUSTERIZER_LABELLED_H
#define TPCGPU_TESTS_CLUSTERIZER_LABELLED_H

#include "clusterizer/fixture.h"
#include "clusterizer/lists.h"

/* Gives the finder's output buffers for labels, which close_finder destroys. */
void ask_for_labels(Finder *finder);

/* In the suite's context, with default settings. `geometry` may be NULL. */
Finder open_labelling_finder(const tpcgpu_geometry *geometry);
void free_labelled(Finder *finder, Digits *digits, Lists *labels);

tpcgpu_digits labelled_input(const Finder *finder, Digits digits, const Lists *labels);
void destroy_input(const tpcgpu_digits *input);
tpcgpu_status run_labelled(Finder *finder, Digits digits, const Lists *labels);

/* To be freed. */
Lists labels_of(const tpcgpu_clusters *output);

/* Runs the finder, and demands the oracle's clusters and labels. */
void assert_labels_match_oracle(Finder *finder, Digits digits, const Lists *labels,
                                const float *gain);

/* These move the lists with their digits. */
void put_labelled_in_order(Digits *digits, Lists *labels);
void shuffle_labelled(Digits *digits, Lists *labels, Random *random);

#endif
