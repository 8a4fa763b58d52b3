/* What the processors that read raw pages share. */
#ifndef TPCGPU_LIB_PAGES_H
#define TPCGPU_LIB_PAGES_H

#include "call.h"

/* A call's pages, and the report on them. */
typedef struct PageList {
    tpcgpu_raw_input input;
    tpcgpu_page_report report;
} PageList;

/* Takes the pages as inputs of the call, and the detector's channel map as its calibration. */
tpcgpu_status page_list_fill(PageList *list, Processor *processor, const tpcgpu_pages *pages);

tpcgpu_status page_list_report(const PageList *list, tpcgpu_page_report *report);

#endif
