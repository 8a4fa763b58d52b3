/* The work on the caller's tracks that both compressors do. */
#ifndef TPCGPU_CPU_CLUSTERS_TRACK_LISTS_H
#define TPCGPU_CPU_CLUSTERS_TRACK_LISTS_H

#include "common/clusters/track_rules.h"
#include "cpu/device.h"

/* A task is this many consecutive tracks. */
enum { TASK_TRACKS = 256 };

static inline uint64_t count_track_tasks(const ClusterInput *input)
{
    return divide_up(input->track_count, TASK_TRACKS);
}

static inline uint32_t end_of_track_task(const ClusterInput *input, uint64_t task)
{
    return (uint32_t)min_u64((task + 1) * TASK_TRACKS, input->track_count);
}

/* As pool_run. */
MUST_CHECK tpcgpu_status run_over_tracks(const tpcgpu_device *device, double share,
                                         const ClusterInput *input, PoolTask *task, void *argument);

/* Keeps the lowest fault, from any thread. Gives whether this was one. */
bool report_fault(InputFault *lowest, InputFault fault);

/* Fills the input's `starts` from `counts`, and checks their sum. */
InputFault find_row_starts(const ClusterInput *input, const uint32_t *counts, uint32_t *starts);

/* Makes the words of a caller who has none. It passes over bad lists and hits. */
MUST_CHECK tpcgpu_status derive_words(const tpcgpu_device *device, double share,
                                      const ClusterInput *input, uint32_t *words);

/* The first fault in the words of the clusters [first, end). */
InputFault check_owners(const ClusterInput *input, uint32_t first, uint32_t end);

/* A thread's hash set of one list's clusters. */
enum { SEEN_BITS = 17 };
typedef struct SeenClusters {
    uint32_t slots[1 << SEEN_BITS];
} SeenClusters;

/* Checks a track's range, and that it lists no cluster twice. Gives the number of its hits, or 0 if
 * they cannot be read. It fetches their words and clusters, and the next track's list. */
uint32_t check_list(const ClusterInput *input, uint32_t index, SeenClusters *seen,
                    InputFault *lowest);

/* Checks the hits of a list that can be read, and copies its candidates in the order of flight. A
 * bad one has none. `candidates` needs room for all hits. */
uint32_t copy_candidates(const ClusterInput *input, uint32_t index, tpcgpu_track_hit *candidates,
                         InputFault *lowest);

#endif
