#include "common/bounds.h"

#include "common/archive/fit.h"
#include "common/o2/chain_tracks.h"
#include "common/raw/head.h"
#include "common/tracker/lists.h"

/* ---- Digits and clusters ---- */

enum { MOST_RECORD_BYTES = PAGE_BYTES - HEADER_BYTES - SHORT_DESCRIPTOR_BYTES };

/* The narrowest sample has 10 bits. A dense page may borrow a record from the next, but its samples
 * take 13 bits with their masks, which more than makes up for that. */
uint64_t most_page_digits(uint64_t pages) { return pages * (MOST_RECORD_BYTES * 8 / 10); }

uint64_t most_page_spans(uint64_t pages)
{
    return pages * (MOST_RECORD_BYTES / SHORTEST_RECORD + 1);
}

/* No two peaks touch, so a digit lies in the 5 x 5 windows of at most 3 x 3. */
uint64_t most_cluster_labels(uint64_t digit_labels) { return 9 * digit_labels; }

void bound_decoder_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->digits = most_page_digits(request->size.pages);
}

/* A lone digit is a cluster. A call has either digits or pages. */
void bound_clusterizer_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->clusters = max_u64(request->size.digits, most_page_digits(request->size.pages));
    bound->labels = most_cluster_labels(request->size.labels);
}

/* ---- The archive ---- */

/* Each sector rounds up once. */
uint64_t most_streams(uint64_t clusters, uint32_t sectors)
{
    return clusters / STREAM_CLUSTERS + min_u64(clusters, sectors);
}

uint64_t most_stream_words(uint64_t clusters, uint32_t sectors)
{
    return clusters * MAX_CLUSTER_WORDS + most_streams(clusters, sectors) * STATE_WORDS;
}

/* Each chunk may be padded with a word. */
void bound_compressor_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    const uint64_t clusters = request->size.clusters;
    const uint32_t sectors = request->plane->sectors;
    bound->compressed_bytes = chunk_bytes(most_streams(clusters, sectors),
                                          most_stream_words(clusters, sectors) + sectors);
}

void bound_decompressor_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->clusters = request->size.clusters;
}

/* ---- O2's flat buffer ---- */

static uint64_t bytes_in_columns(tpcgpu_o2_header counts)
{
    uint64_t bytes = 0;
    for (int c = 0; c < TPCGPU_O2_COLUMNS; c++) bytes += o2_column_bytes(&counts, c);
    return bytes;
}

/* What a cluster takes, from the least to the most: unattached, attached, and first of a track. */
static uint64_t lone_bytes(void) { return bytes_in_columns((tpcgpu_o2_header){.unattached = 1}); }

static uint64_t attached_bytes(void)
{
    return bytes_in_columns((tpcgpu_o2_header){.attached = 1, .residuals = 1});
}

static uint64_t first_bytes(void)
{
    return bytes_in_columns((tpcgpu_o2_header){.attached = 1, .tracks = 1});
}

uint64_t most_found_tracks(const tpcgpu_bound_request *request)
{
    const tpcgpu_o2_compressor_settings *settings = request->settings;
    if (!settings->find_tracks || !settings->track_model) return 0;
    return min_u64(request->size.clusters / O2_MIN_FOUND_HITS, O2_MAX_FOUND_TRACKS);
}

uint64_t most_flat_tracks(uint64_t bytes) { return bytes / first_bytes(); }

/* A cluster is stored once at most, and a stored track has a cluster. */
void bound_o2_compressor_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    const tpcgpu_call_size *size = &request->size;
    const uint64_t found = most_found_tracks(request);
    const uint64_t attached = found ? size->clusters : min_u64(size->track_hits, size->clusters);
    const uint64_t tracks = min_u64(max_u64(size->tracks, found), attached);
    const uint64_t padding = (uint64_t)(1 + TPCGPU_O2_COLUMNS) * O2_COLUMN_ALIGNMENT;
    bound->compressed_bytes = sizeof(tpcgpu_o2_header) + padding +
                              bytes_in_columns((tpcgpu_o2_header){.rows = O2_ROWS}) +
                              (size->clusters - attached) * lone_bytes() +
                              (attached - tracks) * attached_bytes() + tracks * first_bytes();
}

/* Columns do not overlap. */
void bound_o2_decompressor_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->clusters = request->size.compressed_bytes / lone_bytes();
}

/* ---- Tracks ---- */

void bound_its_fitter_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->its_tracks = request->size.roads;
}

void bound_tpc_fitter_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->tracks = request->size.tracks;
    bound->track_hits = request->size.track_hits;
}

/* No cluster is in two lists. */
void bound_tracker_outputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound)
{
    bound->tracks = request->size.clusters / FEWEST_LIST_HITS;
    bound->track_hits = request->size.clusters;
}
