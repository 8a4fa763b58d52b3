#include "clusters.h"

#include <inttypes.h>

static tpcgpu_status check_labels(const tpcgpu_buffer *labels, const tpcgpu_buffer *offsets,
                                  bool may_have_labels, const char *argument)
{
    if (!may_have_labels && (labels || offsets))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s has buffers for labels, but the input has no labels",
                    argument);
    if (!labels != !offsets)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s must have both labels and label_offsets, or neither",
                    argument);
    return TPCGPU_OK;
}

tpcgpu_status import_digits(tpcgpu_digits *ours, const tpcgpu_digits *theirs, bool may_have_labels,
                            const char *argument)
{
    TRY(struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_digits, label_offsets),
                      argument));
    return check_labels(ours->labels, ours->label_offsets, may_have_labels, argument);
}

tpcgpu_status import_clusters(tpcgpu_clusters *ours, const tpcgpu_clusters *theirs,
                              bool may_have_labels, const char *argument)
{
    TRY(struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_clusters, label_offsets),
                      argument));
    return check_labels(ours->labels, ours->label_offsets, may_have_labels, argument);
}

tpcgpu_status call_input_clusters(Processor *processor, const tpcgpu_clusters *input,
                                  const tpcgpu_array **clusters, const tpcgpu_array **counts)
{
    tpcgpu_clusters ours;
    TRY(import_clusters(&ours, input, true, "clusters"));
    TRY(call_input(processor, ours.clusters, TPCGPU_RECORD_CLUSTER, "clusters->clusters",
                   clusters));
    TRY(call_input(processor, ours.counts, TPCGPU_RECORD_U32, "clusters->counts", counts));
    const tpcgpu_pad_plane *plane = &processor->detector->plane;
    if ((*counts)->length != (uint64_t)plane->sectors * plane->rows)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64
                    " cluster counts, but the detector has %u sectors of %u rows",
                    (*counts)->length, plane->sectors, plane->rows);
    return TPCGPU_OK;
}

tpcgpu_status call_output_clusters(Processor *processor, const tpcgpu_clusters *ours,
                                   tpcgpu_array **clusters, tpcgpu_array **counts)
{
    TRY(call_output(processor, ours->clusters, OUT_CLUSTERS, clusters));
    TRY(call_output(processor, ours->counts, OUT_COUNTS, counts));
    const tpcgpu_pad_plane *plane = &processor->detector->plane;
    return buffer_check_room(ours->counts, (uint64_t)plane->sectors * plane->rows);
}
