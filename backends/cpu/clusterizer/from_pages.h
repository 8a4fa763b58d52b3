/* The search of raw pages, which are decoded a few sectors at a time. */
#ifndef TPCGPU_CPU_CLUSTERIZER_FROM_PAGES_H
#define TPCGPU_CPU_CLUSTERIZER_FROM_PAGES_H

#include "cpu/clusterizer/search.h"
#include "cpu/raw/reader.h"

/* Starts zeroed but for the reader's device, and keeps its memory from frame to frame. */
typedef struct PageSearch {
    PageReader reader;
    Scratch digits;
} PageSearch;

/* From search_begin() to search_end(). */
tpcgpu_status search_pages(PageSearch *pages, Search *search, const tpcgpu_clusterizer_job *job);
tpcgpu_status page_search_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request);
void page_search_release(PageSearch *pages);

#endif
