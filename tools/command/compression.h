/* What the steps to and from compressed clusters share. */
#ifndef TPCGPU_TOOLS_COMPRESSION_H
#define TPCGPU_TOOLS_COMPRESSION_H

#include "data_set.h"

/* The places of the arrays on the two sides. */
enum { CLUSTERS, COUNTS, TRACKS, HITS, ATTACHMENT, PACKED = 0 };

extern const DataFile PACKED_FILE;

tpcgpu_clusters clusters_in(tpcgpu_buffer *const *buffers);

/* Leaves tracks->tracks NULL if the input has none. */
bool tracks_in(const Job *job, const Arrays *arrays, tpcgpu_tracks *tracks);

/* If rounding cuts some. The clusters may be in any memory. */
bool warn_of_limited_charges(const Job *job, const tpcgpu_buffer *clusters);

/* Adds what the archive's head says to the summary. */
bool summarize_archive(Job *job, const tpcgpu_buffer *archive, tpcgpu_archive_info *info);

#endif
