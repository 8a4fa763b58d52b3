/* The worst cases that all back ends share. Each bound_*_outputs sets the outputs' greatest lengths
 * for one processor, and leaves the scratch memory to the plugin. */
#ifndef TPCGPU_COMMON_BOUNDS_H
#define TPCGPU_COMMON_BOUNDS_H

#include "common/services.h"

typedef void BoundOutputs(const tpcgpu_bound_request *request, tpcgpu_memory_bound *bound);

SHARED BoundOutputs bound_decoder_outputs;
SHARED BoundOutputs bound_clusterizer_outputs;
SHARED BoundOutputs bound_compressor_outputs;
SHARED BoundOutputs bound_decompressor_outputs;
SHARED BoundOutputs bound_o2_compressor_outputs;
SHARED BoundOutputs bound_o2_decompressor_outputs;
SHARED BoundOutputs bound_its_fitter_outputs;
SHARED BoundOutputs bound_tpc_fitter_outputs;
SHARED BoundOutputs bound_tracker_outputs;

/* Their samples, with those that repeat a cell, and the sum of their most_spans(). */
SHARED uint64_t most_page_digits(uint64_t pages);
SHARED uint64_t most_page_spans(uint64_t pages);

/* In the lists of all clusters, from that many of the digits. */
SHARED uint64_t most_cluster_labels(uint64_t digit_labels);

/* Of an archive that is being written. */
SHARED uint64_t most_streams(uint64_t clusters, uint32_t sectors);
SHARED uint64_t most_stream_words(uint64_t clusters, uint32_t sectors);

/* Those that the O2 compressor finds for itself: 0 if its settings say not to. */
SHARED uint64_t most_found_tracks(const tpcgpu_bound_request *request);

/* In a flat buffer whose header is sound. */
SHARED uint64_t most_flat_tracks(uint64_t bytes);

#endif
