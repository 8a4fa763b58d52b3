#include "common/clusterizer/faults.h"

#include <inttypes.h>

#define FAIL_DIGIT(format, ...) \
    FAIL(TPCGPU_ERROR_DATA, "digit %" PRIu64 ": " format, job->first_index + index, __VA_ARGS__)

tpcgpu_status fail_invalid_digit(const tpcgpu_clusterizer_job *job, uint64_t index,
                                 tpcgpu_digit digit)
{
    const tpcgpu_pad_plane *plane = job->plane;
    const uint32_t time_end = finder_rules(&job->settings).time_end;
    tpcgpu_clusterizer_settings open_ended = job->settings;
    open_ended.last_time_bin = -1;
    if (digit.sector >= plane->sectors)
        return FAIL_DIGIT("sector is %u, but the detector's last is %u", digit.sector,
                          plane->sectors - 1);
    if (digit.row >= plane->rows)
        return FAIL_DIGIT("row is %u, but the detector's last is %u", digit.row, plane->rows - 1);
    if (digit.pad >= plane->pads[digit.row])
        return FAIL_DIGIT("pad is %u, but the last in row %u is %u", digit.pad, digit.row,
                          plane->pads[digit.row] - 1u);
    if (digit.time >= time_end)
        return FAIL_DIGIT("time is %u, but the last that %s is %u", digit.time,
                          time_end == finder_rules(&open_ended).time_end ? "a cluster can hold"
                                                                         : "last_time_bin allows",
                          time_end - 1);
    return FAIL_DIGIT("charge is %g, but must be finite and not negative", digit.charge);
}

tpcgpu_status fail_duplicate_digit(const tpcgpu_clusterizer_job *job, uint64_t index,
                                   tpcgpu_digit digit)
{
    return FAIL_DIGIT("duplicate of an earlier digit in sector %u, row %u, pad %u at time %u",
                      digit.sector, digit.row, digit.pad, digit.time);
}

tpcgpu_status fail_crowded_sector(void)
{
    return FAIL(TPCGPU_ERROR_DATA, "a sector has more than %" PRIu64 " digits", MAX_SECTOR_DIGITS);
}

tpcgpu_status fail_changed_digits(void)
{
    return FAIL(TPCGPU_ERROR_DATA, "the digits changed while they were being read");
}

tpcgpu_status check_digits_on_host(const tpcgpu_clusterizer_job *job)
{
    const tpcgpu_digit *digits = job->digits->data;
    const FinderRules rules = finder_rules(&job->settings);
    PadLayout layout;
    pad_layout_fill(&layout, job);
    for (uint64_t i = 0; i < job->digits->length; i++)
        if (!digit_is_valid(digits[i], &layout, &rules))
            return fail_invalid_digit(job, i, digits[i]);
    return TPCGPU_OK;
}
