/* Raw pages to digits. To find clusters, give the pages to the cluster finder itself. */
#ifndef TPCGPU_DECODER_H
#define TPCGPU_DECODER_H

#include "bound.h"
#include "detector.h"
#include "pages.h"

typedef struct tpcgpu_decoder tpcgpu_decoder;

TPCGPU_API tpcgpu_status tpcgpu_decoder_create(tpcgpu_context *context,
                                               const tpcgpu_detector *detector,
                                               tpcgpu_decoder **decoder);
TPCGPU_API tpcgpu_status tpcgpu_decoder_destroy(tpcgpu_decoder *decoder);

TPCGPU_API tpcgpu_status tpcgpu_decoder_set(tpcgpu_decoder *decoder, const char *name,
                                            double value);
TPCGPU_API tpcgpu_status tpcgpu_decoder_get(const tpcgpu_decoder *decoder, const char *name,
                                            double *value);

/* See bound.h. It reads pages. */
TPCGPU_API tpcgpu_status tpcgpu_decoder_bound_memory(const tpcgpu_decoder *decoder,
                                                     const tpcgpu_call_size *size,
                                                     tpcgpu_memory_bound *bound);

/* Writes the digits of one time frame, sorted by sector, time, row and pad. Time counts from the
 * setting first_orbit. Versions 1 and 2 need ALICE's pad plane; 3 and 4 need the detector's channel
 * map instead. A frame's version is the one that most of its sound pages have.
 *
 * Nothing in a page is trusted. TPCGPU_ERROR_DATA names a page, the field and its value: the first
 * that is bad in itself, or else that lacks a neighbour, is of another version, or is a duplicate.
 * With the setting skip_bad_pages all of these are left out, counted and logged as a warning. */
TPCGPU_API tpcgpu_status tpcgpu_decoder_run(tpcgpu_decoder *decoder, const tpcgpu_pages *input,
                                            const tpcgpu_digits *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_decoder_start(tpcgpu_decoder *decoder, const tpcgpu_pages *input,
                                              const tpcgpu_digits *output);
TPCGPU_API tpcgpu_status tpcgpu_decoder_wait(tpcgpu_decoder *decoder);

/* Fills `report`, whose struct_size the caller has set, for the latest call that was started. It is
 * all zero if that failed. */
TPCGPU_API tpcgpu_status tpcgpu_decoder_report_pages(const tpcgpu_decoder *decoder,
                                                     tpcgpu_page_report *report);

#endif
