/* What the steps that write TPC tracks share. */
#ifndef TPCGPU_TOOLS_TRACK_H
#define TPCGPU_TOOLS_TRACK_H

#include "compression.h"

/* From buffers in the order of these files. */
#define TRACK_OUTPUTS &TRACKS_FILE, &HITS_FILE, &EXTRAS_FILE, &ATTACHMENT_FILE
tpcgpu_tracks tracks_out(tpcgpu_buffer *const *buffers);

bool summarize_tracks(Job *job, const tpcgpu_tracks *tracks);

#endif
