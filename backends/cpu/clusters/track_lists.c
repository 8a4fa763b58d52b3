#include "cpu/clusters/track_lists.h"

#include <stdatomic.h>

#include "common/atomics.h"

enum { PREFETCHED_HITS = 160, LINE_HITS = 64 / sizeof(tpcgpu_track_hit) };

/* Keeps a hot loop out of its caller, where it would run short of registers. */
#define APART __attribute__((noinline))

typedef struct Stretches {
    Pool *pool;
    PoolTask *task;
    void *argument;
    uint64_t tasks, threads;
    atomic_uint_fast64_t next;
} Stretches;

static void take_stretches(void *argument, uint64_t unused, uint32_t worker)
{
    (void)unused;
    Stretches *all = argument;
    for (uint64_t seen; (seen = atomic_load(&all->next)) < all->tasks;) {
        const uint64_t size = (all->tasks - seen) / (2 * all->threads) + 1;
        const uint64_t first = atomic_fetch_add(&all->next, size);
        for (uint64_t task = first; task < min_u64(first + size, all->tasks); task++) {
            const double done = (double)(first + (task - first) * all->threads);
            if (!pool_goes_on(all->pool, worker, fmin(done / (double)all->tasks, 1))) return;
            all->task(all->argument, task, worker);
        }
    }
}

/* Neighbouring tracks share cache lines of clusters, so a thread takes a long stretch of them. The
 * stretches shrink towards the end, so that the threads finish together. */
tpcgpu_status run_over_tracks(const tpcgpu_device *device, double share, const ClusterInput *input,
                              PoolTask *task, void *argument)
{
    Stretches all = {device->pool, task, argument, count_track_tasks(input), device->threads, 0};
    return pool_run(device->pool, share, min_u64(all.threads, all.tasks), take_stretches, &all);
}

bool report_fault(InputFault *lowest, InputFault fault)
{
    shared_lower_u64(lowest, fault);
    return fault != NO_INPUT_FAULT;
}

InputFault find_row_starts(const ClusterInput *input, const uint32_t *counts, uint32_t *starts)
{
    const uint32_t rows = input->sectors * input->rows;
    uint64_t sum = 0;
    for (uint32_t row = 0; row < rows; sum += counts[row++]) starts[row] = (uint32_t)sum;
    starts[rows] = (uint32_t)sum;
    return check_counts_sum(input, sum);
}

/* Lists may lie anywhere. This fetches one, and the record of the track after it. */
MATHS void prefetch_list(const ClusterInput *input, uint32_t index)
{
    if (index + 1 >= input->track_count || check_list_range(input, index) != NO_INPUT_FAULT) return;
    const tpcgpu_track *track = &input->tracks[index];
    __builtin_prefetch(&track[1]);
    __builtin_prefetch(&track[1].q_pt);
    for (uint64_t entry = 0; entry < min_u32(track->n_hits, PREFETCHED_HITS); entry += LINE_HITS)
        __builtin_prefetch(&input->hits[track->first_hit + entry]);
}

typedef struct Bidding {
    const ClusterInput *input;
    uint32_t *words;
} Bidding;

enum { TASK_WORDS = 32768 };

static void clear_words(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Bidding *bidding = argument;
    const uint64_t count = min_u64(bidding->input->cluster_count - task * TASK_WORDS, TASK_WORDS);
    memset(bidding->words + task * TASK_WORDS, 0, count * sizeof *bidding->words);
}

static void bid_for_clusters(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Bidding *bidding = argument;
    const ClusterInput input = *bidding->input;
    uint32_t *words = bidding->words;
    for (uint32_t index = (uint32_t)task * TASK_TRACKS; index < end_of_track_task(&input, task);
         index++) {
        const tpcgpu_track *track = &input.tracks[index];
        if (!track->ok || check_list_range(&input, index) != NO_INPUT_FAULT) continue;
        const uint64_t end = (uint64_t)track->first_hit + track->n_hits;
        for (uint64_t at = track->first_hit; at < end; at++) /* an atomic waits for its line */
            __builtin_prefetch(&words[min_u32(input.hits[at].cluster, input.cluster_count)], 1);
        prefetch_list(&input, index + 1);
        for (uint64_t at = track->first_hit; at < end; at++) {
            const tpcgpu_track_hit hit = input.hits[at];
            if (hit.cluster < input.cluster_count)
                shared_raise(&words[hit.cluster], bid_of_hit(index, hit, input.hits[end - 1].leg));
        }
    }
}

tpcgpu_status derive_words(const tpcgpu_device *device, double share, const ClusterInput *input,
                           uint32_t *words)
{
    Bidding bidding = {input, words};
    TRY(pool_run(device->pool, 0.2 * share, divide_up(input->cluster_count, TASK_WORDS),
                 clear_words, &bidding));
    return run_over_tracks(device, 0.8 * share, input, bid_for_clusters, &bidding);
}

InputFault check_owners(const ClusterInput *input, uint32_t first, uint32_t end)
{
    uint32_t unknown = 0;
    for (size_t i = first; i < end; i++) unknown |= has_unknown_owner(input, input->words[i]);
    if (!unknown) return NO_INPUT_FAULT;
    while (!has_unknown_owner(input, input->words[first])) first++;
    return input_fault(FAULT_UNKNOWN_OWNER, first, 0);
}

/* Gives the first entry that repeats an earlier one, or `length`. The search needs no memory but
 * the list, so meanwhile it fetches what the next steps read. */
APART static uint32_t find_duplicate(const ClusterInput *input, const tpcgpu_track_hit *hits,
                                     uint32_t length, uint32_t *seen)
{
    const uint32_t bits = min_u32(highest_set_bit(8 * length + 1) + 1, SEEN_BITS);
    memset(seen, 0, sizeof *seen << bits);
    for (uint32_t entry = 0; entry < length; entry++) {
        const uint32_t cluster = hits[entry].cluster,
                       inside = min_u32(cluster, input->cluster_count);
        if (input->words) {
            __builtin_prefetch(&input->words[inside], 0, 2);
            __builtin_prefetch(&input->clusters[inside], 0, 2);
        }
        uint32_t slot = scramble_cluster(cluster) >> (32 - bits);
        for (; seen[slot]; slot = (slot + 1) & ((1u << bits) - 1))
            if (seen[slot] == cluster + 1) return entry;
        seen[slot] = cluster + 1;
    }
    return length;
}

uint32_t copy_candidates(const ClusterInput *input, uint32_t index, tpcgpu_track_hit *candidates,
                         InputFault *lowest)
{
    const ClusterInput local = *input; /* which no store of a candidate can change */
    const tpcgpu_track *track = &local.tracks[index];
    const tpcgpu_track_hit *hits = local.hits + track->first_hit;
    const bool is_ok = track->ok, is_unwanted = is_unwanted_track(&local.rejection, track);
    InputFault first_fault = NO_INPUT_FAULT;
    size_t count = 0;
    for (size_t entry = track->n_hits; entry--;) {
        uint32_t word;
        const InputFault fault =
            check_hit(&local, index, is_ok, (uint32_t)entry, hits[entry], &word);
        if (__builtin_expect(fault != NO_INPUT_FAULT, 0)) first_fault = fault;
        const bool is_candidate =
            is_candidate_hit(&local.rejection, index, is_unwanted, hits[entry], word);
        memcpy(&candidates[count], &hits[entry], sizeof *hits);
        count += is_candidate;
    }
    return report_fault(lowest, first_fault) || !is_ok ? 0 : (uint32_t)count;
}

uint32_t check_list(const ClusterInput *input, uint32_t index, SeenClusters *seen,
                    InputFault *lowest)
{
    prefetch_list(input, index + 1);
    const tpcgpu_track *track = &input->tracks[index];
    if (report_fault(lowest, check_list_range(input, index)) || !track->n_hits) return 0;
    const uint32_t entry =
        find_duplicate(input, input->hits + track->first_hit, track->n_hits, seen->slots);
    if (entry < track->n_hits) report_fault(lowest, input_fault(FAULT_HIT_TWICE, index, entry));
    return track->n_hits;
}
