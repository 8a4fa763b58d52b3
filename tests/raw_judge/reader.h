/* A decoder and a cluster finder on one context, with their results brought to the host. */
#ifndef TPCGPU_TESTS_RAW_JUDGE_READER_H
#define TPCGPU_TESTS_RAW_JUDGE_READER_H

#include "raw_judge/frame.h"

typedef struct Reader {
    tpcgpu_context *context;
    tpcgpu_decoder *decoder;
    tpcgpu_clusterizer *finder;
    tpcgpu_digits digits;
    tpcgpu_clusters clusters;
} Reader;

Reader open_reader(tpcgpu_context *context, tpcgpu_detector *detector);
void close_reader(Reader *reader);

/* A frame's pages in buffers of that context. */
tpcgpu_pages upload_frame(tpcgpu_context *context, const Frame *frame);
void free_upload(tpcgpu_pages *pages);

typedef struct Outcome {
    tpcgpu_status status;
    char message[512]; /* empty on success */
    tpcgpu_page_report report;
    DigitList digits;
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    uint64_t cluster_count, rows;
} Outcome;

void free_outcome(Outcome *outcome);

/* Gives both processors the frame's settings. */
void prepare_reader(Reader *reader, const Frame *frame, bool skip_bad_pages);

Outcome decode_pages(Reader *reader, const tpcgpu_pages *pages);
Outcome clusterize_pages(Reader *reader, const tpcgpu_pages *pages);
Outcome clusterize_digits(Reader *reader, DigitList digits);

#endif
