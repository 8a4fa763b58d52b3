#ifndef TPCGPU_LIB_O2_FORMAT_H
#define TPCGPU_LIB_O2_FORMAT_H

#include <tpcgpu/o2.h>

#include "processor.h"

/* processor_create, for ALICE's TPC only. */
tpcgpu_status o2_processor_create(const ProcessorType *type, tpcgpu_context *context,
                                  const tpcgpu_detector *detector, void *result);

tpcgpu_o2_rows o2_rows(const Processor *processor);

#endif
