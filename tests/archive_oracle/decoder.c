/* "Layout", and the entries of "Chunks and streams". */
#include "archive_oracle/decoder.h"

#include <stdlib.h>
#include <zlib.h>

#include "archive_oracle/clusters.h"

static void *zeroed(uint64_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) abort();
    return memory;
}

static bool entries_add_up(const uint8_t *chunk, const IndexEntry *entry)
{
    Bits entries = bits_of(chunk, entry->bytes);
    uint64_t all_clusters = 0, all_words = 0;
    for (uint64_t stream = 0; stream < entry->streams; stream++) {
        const uint64_t clusters = take(&entries, 16), words = take(&entries, 16);
        if (clusters > 1024 || words < 2) return false;
        all_clusters += clusters;
        all_words += words;
    }
    return all_clusters == entry->clusters &&
           4 * entry->streams + 2 * (all_words + all_words % 2) == entry->bytes;
}

static const char *read_chunk(const Head *head, const Model *model, const IndexEntry *entry,
                              const uint8_t *chunk, Cluster *clusters)
{
    if (crc32_z(0, chunk, entry->bytes) != entry->checksum) return "chunk's checksum";
    if (!entries_add_up(chunk, entry)) return "chunk's entries";
    Bits entries = bits_of(chunk, entry->bytes);
    const uint8_t *words = chunk + 4 * entry->streams;
    for (uint64_t stream = 0; stream < entry->streams; stream++) {
        const uint64_t count = take(&entries, 16), bytes = 2 * take(&entries, 16);
        Coder coder = start_coder(model, bits_of(words, bytes));
        if (read_clusters(head, &coder, clusters, (Int)count) < (Int)count ||
            !has_ended_well(&coder))
            return "stream";
        clusters += count;
        words += bytes;
    }
    return NULL;
}

static int compare_rows(const void *left, const void *right)
{
    return (int)(((const Cluster *)left)->row - ((const Cluster *)right)->row);
}

static void add_sector(PlainFrame *frame, uint32_t *counts, Cluster *clusters, uint64_t count)
{
    qsort(clusters, count, sizeof *clusters, compare_rows);
    for (const Cluster *c = clusters; c < clusters + count; c++) {
        counts[c->row]++;
        frame->clusters[frame->cluster_count++] =
            (tpcgpu_cluster){.time_flags = (uint32_t)(c->flags << 24 | c->time),
                             .pad = (uint16_t)c->pad,
                             .sigma_time = (uint8_t)c->sigma_time,
                             .sigma_pad = (uint8_t)c->sigma_pad,
                             .q_max = (uint16_t)c->q_max,
                             .q_tot = (uint16_t)c->q_tot};
    }
}

static const char *read_chunks(const Head *head, const Model *model, const uint8_t *chunk,
                               PlainFrame *frame)
{
    frame->rows = (uint32_t)(head->sectors * head->rows);
    frame->counts = zeroed(frame->rows, sizeof *frame->counts);
    frame->clusters = zeroed((uint64_t)head->clusters, sizeof *frame->clusters);
    for (const IndexEntry *entry = head->index; entry < head->index + head->chunks; entry++) {
        Cluster *clusters = zeroed(entry->clusters, sizeof *clusters);
        const char *fault = read_chunk(head, model, entry, chunk, clusters);
        uint32_t *counts = frame->counts + entry->sector * (uint64_t)head->rows;
        if (!fault) add_sector(frame, counts, clusters, entry->clusters);
        free(clusters);
        if (fault) return fault;
        chunk += entry->bytes;
    }
    return NULL;
}

const char *decode_plainly(const uint8_t *bytes, size_t length, PlainFrame *frame)
{
    *frame = (PlainFrame){0};
    Head head = {0};
    const char *fault = read_head(bytes, length, &head);
    if (fault) return fault;
    uint64_t end = (uint64_t)head.head_bytes;
    for (Int chunk = 0; chunk < head.chunks; chunk++) end += head.index[chunk].bytes;
    if (end != length) return "length";

    Model *model = zeroed(1, sizeof *model);
    fault = read_model(&head, model) ? read_chunks(&head, model, bytes + head.head_bytes, frame)
                                     : "model";
    free(model);
    return fault;
}
