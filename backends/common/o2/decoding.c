#include "common/o2/decoding.h"

#include "common/services.h"

tpcgpu_status o2_read_header(const void *flat, uint64_t bytes, tpcgpu_o2_header *header)
{
    if (bytes < sizeof *header)
        return o2_explain_flat(header, bytes, input_fault(O2_SHORT_BUFFER, 0, 0));
    memcpy(header, flat, sizeof *header);
    return o2_explain_flat(header, bytes, o2_check_header(header, bytes));
}

tpcgpu_status o2_size_outputs(const tpcgpu_o2_decompressor_job *job, const tpcgpu_o2_header *header)
{
    TRY(services->resize(job->counts, O2_ROWS));
    return services->resize(job->clusters, (uint64_t)header->attached + header->unattached);
}
