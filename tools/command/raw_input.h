/* What the steps that read raw pages share. */
#ifndef TPCGPU_TOOLS_RAW_INPUT_H
#define TPCGPU_TOOLS_RAW_INPUT_H

#include "job.h"

/* The step's first input. */
tpcgpu_pages pages_of(const Arrays *arrays);

/* Like succeeded(), and says how to give a channel map if that is what the call lacked. */
bool pages_succeeded(const Job *job, tpcgpu_status status);

void summarize_pages(Job *job, const tpcgpu_page_report *report);

#endif
