/* Raw pages: the zero-suppressed formats 1 to 4 of ALICE's read-out, and what became of them. */
#ifndef TPCGPU_PAGES_H
#define TPCGPU_PAGES_H

#include "buffer.h"

/* The pages of one time frame, as one argument. They stay where they are: in any number of
 * buffers, in any kinds of memory, with the links in any order. Pages are numbered through the
 * list. Their order matters only where a record of version 4 continues in the next page, which must
 * then be the next in the list. */
typedef struct tpcgpu_pages {
    uint64_t struct_size;
    tpcgpu_buffer *const *buffers; /* TPCGPU_RECORD_PAGE; the list is borrowed for the call */
    uint64_t buffer_count;
} tpcgpu_pages;

/* Why a page is bad. The numbers never change. Later releases may add more. */
typedef int32_t tpcgpu_page_fault;
enum {
    TPCGPU_PAGE_HEADER = 0,       /* the header's version, its size, or the page's used size */
    TPCGPU_PAGE_VERSION = 1,      /* unknown, or not that of its link id or of the frame */
    TPCGPU_PAGE_MAGIC = 2,        /* a fixed byte has another value */
    TPCGPU_PAGE_SOURCE = 3,       /* its CRU or endpoint is impossible, or stated in two ways */
    TPCGPU_PAGE_TIME = 4,         /* outside the frame, or outside the range that it announces */
    TPCGPU_PAGE_LAYOUT = 5,       /* its records do not fit it, or do not lie where it says */
    TPCGPU_PAGE_CHANNEL = 6,      /* a card, row or pad that its link does not have */
    TPCGPU_PAGE_SAMPLES = 7,      /* it holds another number of samples than it says */
    TPCGPU_PAGE_CONTINUATION = 8, /* the page in which a record continues, or begins, is missing */
    TPCGPU_PAGE_DUPLICATE = 9,    /* it repeats a cell of its own, or of an earlier page */
    TPCGPU_MAX_PAGE_FAULTS = 16
};

/* Every page is decoded, empty, other or skipped. */
typedef struct tpcgpu_page_report {
    uint64_t struct_size;
    uint64_t digits;
    uint64_t decoded_pages;
    uint64_t empty_pages;                     /* that are only a header */
    uint64_t other_pages;                     /* of another data type or link id */
    uint64_t skipped_pages;                   /* bad ones, with the setting skip_bad_pages */
    uint64_t skipped[TPCGPU_MAX_PAGE_FAULTS]; /* the same, by tpcgpu_page_fault */
    /* With that setting, a page is decoded although it begins with the end of a record whose own
     * page is not there, or ends with the start of one whose rest is in a damaged page. This counts
     * such records. */
    uint64_t lost_records;
    uint32_t version; /* of the decoded pages; 0 if there are none */
    uint32_t reserved;
} tpcgpu_page_report;

/* A cause as one word in lower case, in static storage; NULL if there is no such cause. */
TPCGPU_API const char *tpcgpu_page_fault_name(tpcgpu_page_fault fault);

#endif
