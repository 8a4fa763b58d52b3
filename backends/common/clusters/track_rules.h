/* What both compressors make of the caller's tracks: the rules for one track, hit or cluster. */
#ifndef TPCGPU_COMMON_CLUSTERS_TRACK_RULES_H
#define TPCGPU_COMMON_CLUSTERS_TRACK_RULES_H

#include "common/clusters/faults.h"

/* ---- Checks ---- */

MATHS InputFault check_list_range(const ClusterInput *input, uint32_t index)
{
    const tpcgpu_track *track = &input->tracks[index];
    if (track->n_hits > MAX_LIST_HITS) return input_fault(FAULT_LIST_TOO_LONG, index, 0);
    if (track->n_hits && (uint64_t)track->first_hit + track->n_hits > input->hit_count)
        return input_fault(FAULT_LIST_OUTSIDE, index, 0);
    return NO_INPUT_FAULT;
}

MATHS bool is_in_its_row(const ClusterInput *input, tpcgpu_track_hit hit)
{
    const uint32_t row = hit.sector * input->rows + hit.row;
    return hit.sector < input->sectors && hit.row < input->rows &&
           hit.cluster >= input->row_starts[row] && hit.cluster < input->row_starts[row + 1];
}

/* For a processor that reads no words. */
MATHS InputFault check_hit_place(const ClusterInput *input, uint32_t track, uint32_t entry,
                                 tpcgpu_track_hit hit)
{
    if (hit.cluster >= input->cluster_count) return input_fault(FAULT_HIT_OUTSIDE, track, entry);
    return is_in_its_row(input, hit) ? NO_INPUT_FAULT
                                     : input_fault(FAULT_HIT_IN_OTHER_ROW, track, entry);
}

/* Also reads the cluster's word, if the hit names one. */
MATHS InputFault check_hit(const ClusterInput *input, uint32_t track, bool is_ok, uint32_t entry,
                           tpcgpu_track_hit hit, uint32_t *word)
{
    *word = 0;
    if (hit.cluster >= input->cluster_count) return input_fault(FAULT_HIT_OUTSIDE, track, entry);
    *word = input->words[hit.cluster];
    if (!is_in_its_row(input, hit)) return input_fault(FAULT_HIT_IN_OTHER_ROW, track, entry);
    return is_ok && !*word ? input_fault(FAULT_HIT_WITHOUT_WORD, track, entry) : NO_INPUT_FAULT;
}

MATHS bool has_unknown_owner(const ClusterInput *input, uint32_t word)
{
    return (word != 0) & ((word & TPCGPU_ATTACH_OWNER) >= input->track_count); /* vectorises */
}

/* Spreads cluster indices over the upper bits, for the search for duplicates. */
MATHS uint32_t scramble_cluster(uint32_t cluster) { return cluster * 0x9E3779B1u; }

/* ---- Which clusters go where ---- */

/* The word that a hit bids for its cluster if the caller has none. The highest bid wins. */
MATHS uint32_t bid_of_hit(uint32_t track, tpcgpu_track_hit hit, uint32_t first_leg)
{
    uint32_t word = TPCGPU_ATTACH_ATTACHED | track;
    if (!(hit.state & TPCGPU_HIT_REJECTED)) word |= TPCGPU_ATTACH_GOOD;
    else if (hit.state & TPCGPU_HIT_NOT_FITTED) word |= TPCGPU_ATTACH_HIGH_INCLINATION;
    return hit.leg == first_leg ? word | TPCGPU_ATTACH_GOOD_LEG : word;
}

MATHS bool is_unwanted_track(const Rejection *rejection, const tpcgpu_track *track)
{
    const float field = fabsf(rejection->bz_kilogauss), scale = field > 0.1f ? field / 5.00668f : 1;
    return track->merged_looper || fabsf(track->q_pt * scale) > rejection->max_q_pt;
}

MATHS bool is_dropped_cluster(const Rejection *rejection, uint32_t word, bool owner_is_unwanted)
{
    if (!rejection->strategy) return false;
    if (!word) return rejection->strategy == 2;
    const uint32_t marks = word & (TPCGPU_ATTACH_GOOD_LEG | TPCGPU_ATTACH_HIGH_INCLINATION);
    return owner_is_unwanted | (marks != TPCGPU_ATTACH_GOOD_LEG);
}

/* Whether an ok track may store this hit. */
MATHS bool is_candidate_hit(const Rejection *rejection, uint32_t track, bool is_unwanted,
                            tpcgpu_track_hit hit, uint32_t word)
{
    const uint32_t objections =
        (hit.state & TPCGPU_HIT_REJECTED) | ((word & TPCGPU_ATTACH_OWNER) ^ track);
    return !(objections | is_dropped_cluster(rejection, word, is_unwanted));
}

#endif
