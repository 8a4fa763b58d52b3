#include "clusterizer/lists.h"

static void put(uint64_t **array, uint64_t *capacity, uint64_t index, uint64_t value)
{
    if (index >= *capacity) {
        *capacity = 2 * index + 64;
        uint64_t *grown = realloc(*array, *capacity * sizeof *grown);
        if (!grown) abort();
        *array = grown;
    }
    (*array)[index] = value;
}

Lists new_lists(void)
{
    return (Lists){.labels = allocate_zeroed(1, sizeof(uint64_t)),
                   .offsets = allocate_zeroed(1, sizeof(uint64_t)),
                   .label_capacity = 1,
                   .offset_capacity = 1};
}

void free_lists(Lists *lists)
{
    free(lists->labels);
    free(lists->offsets);
}

void add_label(Lists *lists, uint64_t label)
{
    put(&lists->labels, &lists->label_capacity, lists->label_count++, label);
}

void end_list(Lists *lists)
{
    put(&lists->offsets, &lists->offset_capacity, ++lists->list_count, lists->label_count);
}

void add_list(Lists *lists, const Lists *from, uint64_t index)
{
    for (uint64_t i = from->offsets[index]; i < from->offsets[index + 1]; i++)
        add_label(lists, from->labels[i]);
    end_list(lists);
}

Lists random_lists(Random *random, uint64_t count, uint32_t longest, uint32_t particles)
{
    Lists lists = new_lists();
    for (uint64_t i = 0; i < count; i++) {
        for (uint32_t left = random_below(random, longest + 1); left > 0; left--) {
            /* Both ends of the 58 bits tell particles apart, and all of them may be 0 or 1. */
            const uint64_t number = random_below(random, particles);
            const uint64_t particle = (number / 2 | number % 2 << 57) - 1;
            add_label(&lists, particle << 6 >> 6 | random_bits(random) << 58);
        }
        end_list(&lists);
    }
    return lists;
}
