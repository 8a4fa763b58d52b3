/* An input is a detector file. */
#include "fuzz/target.h"

#include "command/detector_file.h"
#include "fuzz/memory_file.h"

void open_target(tpcgpu_context *tested, tpcgpu_context *reference)
{
    (void)tested, (void)reference;
}

static bool survives_writing(const tpcgpu_detector *detector)
{
    File file = memory_file(NULL, 0);
    tpcgpu_detector *again = NULL;
    const bool is_same =
        detector_file_write(&file, detector) && detector_file_load(file.path, &again) &&
        (have_same_tpc(detector, again) || FAILURE("it comes back as another TPC"));
    tpcgpu_detector_destroy(again);
    file_close(&file);
    return is_same;
}

bool passes(const uint8_t *input, size_t size)
{
    File file = memory_file(input, size);
    tpcgpu_detector *detector = NULL;
    const bool is_right =
        detector_file_load(file.path, &detector) ? survives_writing(detector) : is_blamed(&file);
    tpcgpu_detector_destroy(detector);
    file_close(&file);
    return is_right;
}
