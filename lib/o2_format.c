/* What both directions of O2's format share in the library. */
#include "o2_format.h"

#include <inttypes.h>
#include <string.h>

tpcgpu_status o2_processor_create(const ProcessorType *type, tpcgpu_context *context,
                                  const tpcgpu_detector *detector, void *result)
{
    if (result) memset(result, 0, sizeof(void *));
    if (detector) {
        TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
        if (!detector->plane.is_alice)
            return FAIL(TPCGPU_ERROR_ARGUMENT,
                        "O2's format is frozen to ALICE's TPC, and this detector is another");
    }
    /* The built-in detector: another may pass for ALICE without having its exact floats. */
    return processor_create(type, context, NULL, result);
}

tpcgpu_o2_rows o2_rows(const Processor *processor)
{
    const tpcgpu_detector *alice = processor->detector;
    return (tpcgpu_o2_rows){alice->places.row_x_cm, alice->places.pad_width_cm, alice->plane.pads};
}

tpcgpu_status tpcgpu_o2_describe(const tpcgpu_buffer *flat, tpcgpu_o2_info *info)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(flat, &BUFFER_TYPE, "flat"));
    TRY(buffer_check(flat, flat->context, TPCGPU_RECORD_BYTE, false, "flat"));
    tpcgpu_o2_header header;
    if (flat->array.length < sizeof header)
        return FAIL(TPCGPU_ERROR_DATA,
                    "the flat buffer has %" PRIu64 " bytes, fewer than its header's %zu",
                    flat->array.length, sizeof header);
    TRY(tpcgpu_buffer_read(flat, 0, sizeof header, &header));
    const tpcgpu_o2_info ours = {.tracks = header.tracks,
                                 .attached_clusters = header.attached,
                                 .unattached_clusters = header.unattached,
                                 .mask = header.mask,
                                 .last_time_bin = header.last_time_bin,
                                 .bz_kilogauss = header.bz_kilogauss};
    return struct_export(info, SIZE_THROUGH(tpcgpu_o2_info, bz_kilogauss), &ours, sizeof ours,
                         "info");
}
