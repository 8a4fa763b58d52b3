/* Decodes streams, one to a lane. */
#include "cpu/archive/streams.h"

typedef struct Group {
    vint first_words, words, counts;
    uint32_t first_clusters[LANES];
    int32_t longest;
} Group;

/* Gives whether all streams end as they should. */
MATHS bool read_group(const Decompression *call, const uint8_t *words, const Group *group,
                      bool has_chains)
{
    Source source = {call->lookup, (const uint16_t *)words, group->first_words,
                     group->first_words + group->words - 1};
    Reader reader = reader_open(&source);
    Walk walk = walk_begin();
    vmask is_bad = v_int(0);
    for (int32_t i = 0;; i++) {
        is_bad |= (group->counts == i) &
                  v_not(ends_well(&walk, &reader) & (source.at == source.last + 1));
        if (i == group->longest) return !v_any(is_bad);
        const Entry entry = read_cluster(&walk, &call->model, &call->facts, &reader, has_chains);
        for (int lane = 0; lane < LANES; lane++) {
            if (i >= group->counts[lane]) continue;
            const size_t at = (size_t)group->first_clusters[lane] + (size_t)i;
            call->clusters[at] = (PackedCluster){entry.time_flags[lane], entry.pad_widths[lane],
                                                 entry.charges[lane]};
            call->rows[at] = (uint8_t)entry.row[lane];
        }
    }
}

void ISA_NAME(read_bundle)(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Decompression *call = argument;
    Bundle *bundle = &call->bundles[task];
    uint32_t word = 0, cluster = bundle->first_cluster;
    for (uint32_t first = 0; first < bundle->streams; first += LANES) {
        Group group = {.words = v_int(STATE_WORDS), .counts = v_int(-1)};
        for (uint32_t lane = 0; lane < LANES && first + lane < bundle->streams; lane++) {
            const uint32_t entry = bundle->entries[first + lane];
            group.first_words[lane] = (int32_t)word;
            group.words[lane] = (int32_t)entry_words(entry);
            group.counts[lane] = (int32_t)entry_clusters(entry);
            group.first_clusters[lane] = cluster;
            group.longest = (int32_t)max_u32((uint32_t)group.longest, entry_clusters(entry));
            word += entry_words(entry);
            cluster += entry_clusters(entry);
        }
        bundle->is_bad |= call->model.has_chains ? !read_group(call, bundle->words, &group, true)
                                                 : !read_group(call, bundle->words, &group, false);
    }
}
