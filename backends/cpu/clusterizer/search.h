/* The search of a frame whose digits are in order. It takes them some whole sectors at a time, and
 * appends what it finds to the job's outputs. Of the job's inputs it reads only the gain map. */
#ifndef TPCGPU_CPU_CLUSTERIZER_SEARCH_H
#define TPCGPU_CPU_CLUSTERIZER_SEARCH_H

#include "cpu/clusterizer/labels/piece_labels.h"

/* Enough for every thread to have many tasks, and little enough to stay near the caches. */
enum { PIECE_DIGITS_PER_THREAD = 1 << 20 };

/* Starts zeroed but for `device`, and keeps its memory from frame to frame. */
typedef struct Search {
    const tpcgpu_device *device;
    PadLayout layout;
    FinderRules rules;
    uint64_t gain_version;
    Scratch gains, batches;
    PieceMemory piece_memory;
    LabelMemory label_memory;

    const tpcgpu_clusterizer_job *job;
    uint64_t clusters, labels;   /* so far */
    double begun_at, share_done; /* of the call, and of the frame */
    bool is_refused; /* a digit was faulty or out of order, so the outputs mean nothing */
} Search;

typedef struct Sectors {
    const tpcgpu_digit *digits;
    uint64_t count;
    double share; /* of the frame: above 0, and roughly; outputs that must grow are sized by it */
    const DigitLabels *labels; /* or NULL */
} Sectors;

/* Also starts a frame anew. The search takes the call from `begun_at` to its end. */
tpcgpu_status search_begin(Search *search, const tpcgpu_clusterizer_job *job, double begun_at);

/* Each call's sectors are higher than those before. May set is_refused. */
tpcgpu_status search_add(Search *search, const Sectors *sectors);

/* Sets the outputs' lengths, or says what the caller's memory lacks. */
tpcgpu_status search_end(const Search *search);

/* For that many digits, from any source. */
tpcgpu_status search_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request,
                           uint64_t digits);
void search_release(Search *search);

#endif
