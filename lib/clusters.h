/* What the processors that take or make digits and clusters share. */
#ifndef TPCGPU_LIB_CLUSTERS_H
#define TPCGPU_LIB_CLUSTERS_H

#include "call.h"

/* Copy the caller's struct, which may be of another release. Unless `may_have_labels`, buffers for
 * labels are an error: an output's would go stale. */
tpcgpu_status import_digits(tpcgpu_digits *ours, const tpcgpu_digits *theirs, bool may_have_labels,
                            const char *argument);
tpcgpu_status import_clusters(tpcgpu_clusters *ours, const tpcgpu_clusters *theirs,
                              bool may_have_labels, const char *argument);

tpcgpu_status call_input_clusters(Processor *processor, const tpcgpu_clusters *input,
                                  const tpcgpu_array **clusters, const tpcgpu_array **counts);
/* `ours` is from import_clusters. Its labels are left to the caller. */
tpcgpu_status call_output_clusters(Processor *processor, const tpcgpu_clusters *ours,
                                   tpcgpu_array **clusters, tpcgpu_array **counts);

#endif
