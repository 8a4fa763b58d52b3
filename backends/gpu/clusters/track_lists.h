/* The caller's lists of hits, with a wave for each. */
#ifndef TPCGPU_GPU_CLUSTERS_TRACK_LISTS_H
#define TPCGPU_GPU_CLUSTERS_TRACK_LISTS_H

#include "common/clusters/track_rules.h"
#include "gpu/clusters/kernels.h"

namespace gpu::clusters {

struct List {
    const tpcgpu_track_hit *hits;
    uint32_t track, length;
    bool is_ok, is_unwanted;

    /* As two words, not as five fields. */
    GPU_DEVICE tpcgpu_track_hit operator[](uint32_t entry) const
    {
        const auto *words = reinterpret_cast<const uint32_t *>(hits + entry);
        const uint32_t rest = words[1];
        return {words[0], uint8_t(rest), uint8_t(rest >> 8), uint8_t(rest >> 16),
                uint8_t(rest >> 24)};
    }
};

/* A list that is not within the hits is taken as empty. */
GPU_DEVICE List open_list(const ClusterInput &input, uint32_t index)
{
    const tpcgpu_track &track = input.tracks[index];
    const uint32_t length = check_list_range(&input, index) == NO_INPUT_FAULT ? track.n_hits : 0;
    return {input.hits + (length ? track.first_hit : 0), index, length, track.ok != 0,
            is_unwanted_track(&input.rejection, &track)};
}

/* A wave's set of hashed clusters. A hit whose bit is set already is suspected of being a
 * duplicate. A long list is taken in several parts, by hash, so that suspects stay rare. */
struct Filter {
    static constexpr uint32_t hash_bits = 13, words = (1u << hash_bits) / 32, part_hits = 512;
    Words4 bits[words / 4];

    GPU_DEVICE void clear()
    {
        wave_barrier();
        for (uint32_t i = lane_index(); i < words / 4; i += wave_size) bits[i] = {};
        wave_barrier();
    }

    GPU_DEVICE bool suspects(uint32_t cluster, uint32_t part, uint32_t parts)
    {
        const uint32_t hash = scramble_cluster(cluster), slot = hash >> (32 - hash_bits);
        if ((hash << hash_bits >> 20) * parts >> 12 != part) return false;
        const uint32_t bit = 1u << slot % 32;
        return atomic_or(&bits[slot / 128].word[slot / 32 % 4], bit) & bit;
    }
};

struct Filters {
    Filter of_wave[block_threads / min_wave_size];
};

/* The first entry that this lane finds to repeat an earlier one, or UINT32_MAX. */
GPU_DEVICE uint32_t find_duplicate(const List &list)
{
    Filter &filter = shared<Filters>().of_wave[wave_index()];
    const uint32_t parts = list.length / Filter::part_hits + 1;
    uint32_t found = UINT32_MAX;
    for (uint32_t part = 0; part < parts; part++) {
        filter.clear();
        for (uint32_t base = 0; base < list.length && !ballot(found < base); base += wave_size) {
            const uint32_t entry = base + lane_index();
            WaveMask suspects = ballot(entry < list.length &&
                                       filter.suspects(list.hits[entry].cluster, part, parts));
            for (; suspects; suspects &= suspects - 1) {
                const uint32_t suspect = base + lowest_bit(suspects);
                const uint32_t cluster = list.hits[suspect].cluster;
                const uint32_t end = min_u32(base + wave_size, list.length);
                for (uint32_t other = lane_index(); other < end; other += wave_size)
                    if (other != suspect && list.hits[other].cluster == cluster)
                        found = min_u32(found, max_u32(other, suspect));
            }
        }
    }
    return found;
}

/* Checks a track, and counts its candidates. A bad track has none. Shared memory is Filters. */
GPU_DEVICE uint32_t count_candidates(const ClusterInput &input, const List &list,
                                     InputFault *lowest)
{
    InputFault fault = check_list_range(&input, list.track);
    uint32_t count = 0;
    for (uint32_t entry = lane_index(); entry < list.length; entry += wave_size) {
        const tpcgpu_track_hit hit = list[entry];
        uint32_t word;
        fault = min_u64(fault, check_hit(&input, list.track, list.is_ok, entry, hit, &word));
        count += is_candidate_hit(&input.rejection, list.track, list.is_unwanted, hit, word);
    }
    const uint32_t duplicate = find_duplicate(list);
    if (duplicate != UINT32_MAX)
        fault = min_u64(fault, input_fault(FAULT_HIT_TWICE, list.track, duplicate));
    report(lowest, fault);
    return ballot(fault != NO_INPUT_FAULT) || !list.is_ok ? 0 : wave_sum(count);
}

/* Checks a cluster's word, and gives whether the cluster is dropped. `is_unwanted` is per track. */
GPU_DEVICE bool check_and_judge_word(const ClusterInput &input, const uint8_t *is_unwanted,
                                     uint32_t cluster, InputFault *lowest)
{
    const uint32_t word = input.words[cluster];
    if (has_unknown_owner(&input, word)) {
        report(lowest, input_fault(FAULT_UNKNOWN_OWNER, cluster, 0));
        return false;
    }
    return input.rejection.strategy &&
           is_dropped_cluster(&input.rejection, word,
                              word && is_unwanted[word & TPCGPU_ATTACH_OWNER]);
}

} // namespace gpu::clusters

#endif
