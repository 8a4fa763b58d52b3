/* A processor's call: its buffers, its start and its wait. */
#ifndef TPCGPU_LIB_CALL_H
#define TPCGPU_LIB_CALL_H

#include "processor.h"

/* A call is call_begin, its inputs, its outputs, call_start and call_wait. It holds no buffer
 * before call_start, so it can be abandoned at any error. */
tpcgpu_status call_begin(void *object, const ProcessorType *type);
tpcgpu_status call_input(Processor *processor, const tpcgpu_buffer *buffer, tpcgpu_record record,
                         const char *argument, const tpcgpu_array **array);
tpcgpu_status call_output(Processor *processor, tpcgpu_buffer *buffer, OutputKind kind,
                          tpcgpu_array **array);
/* The detector's current one, or NULL. It stays as it is for the time of the call. */
const Calibration *call_calibration(Processor *processor, CalibrationKind kind);
tpcgpu_status call_start(Processor *processor);
tpcgpu_status call_wait(void *object, const ProcessorType *type);
/* For `finish`: the plugin's start and wait once more. */
tpcgpu_status call_run_again(Processor *processor);

#endif
