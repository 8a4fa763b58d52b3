/* A list of labels for each digit or cluster, flattened as in the API. */
#ifndef TPCGPU_TESTS_CLUSTERIZER_LISTS_H
#define TPCGPU_TESTS_CLUSTERIZER_LISTS_H

#include "support/support.h"

typedef struct Lists {
    uint64_t *labels, *offsets;
    uint64_t label_count, list_count;
    uint64_t label_capacity, offset_capacity;
} Lists;

Lists new_lists(void);
void free_lists(Lists *lists);

/* Labels go to the open list, until that is ended. */
void add_label(Lists *lists, uint64_t label);
void end_list(Lists *lists);

/* Adds the labels of one list of `from`, and ends the list. */
void add_list(Lists *lists, const Lists *from, uint64_t index);

/* Each of up to `longest` labels, of so many particles, with random upper bits. */
Lists random_lists(Random *random, uint64_t count, uint32_t longest, uint32_t particles);

#endif
