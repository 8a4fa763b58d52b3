/* The two directions as single calls, and what they must give. */
#ifndef TPCGPU_TESTS_ARCHIVE_ARCHIVER_H
#define TPCGPU_TESTS_ARCHIVE_ARCHIVER_H

#include "o2/frames.h"

/* Both processors of a context, with buffers in one kind of memory. */
typedef struct Archiver {
    const tpcgpu_geometry *tpc;
    const Setting *settings;
    tpcgpu_compressor *compressor;
    tpcgpu_decompressor *decompressor;
    tpcgpu_clusters input, output;
    tpcgpu_tracks tracks;
    tpcgpu_buffer *archive;
} Archiver;

/* A NULL `tpc` is ALICE's, here and below. Each setting goes to the processor that has it. */
Archiver open_archiver(tpcgpu_context *context, tpcgpu_memory memory, const tpcgpu_geometry *tpc,
                       const Setting *settings);
void close_archiver(Archiver *archiver);

/* These copy their input to the archiver's buffers first. */
tpcgpu_status write_archive(Archiver *archiver, const Frame *frame);
tpcgpu_status read_archive(Archiver *archiver, Flat archive);

/* The reference context's archive, to be freed. */
Flat reference_archive(const tpcgpu_geometry *tpc, const Frame *frame, const Setting *settings);

uint32_t rows_of(const tpcgpu_geometry *tpc); /* of all sectors */

/* The oracle: the clusters that the archiver's settings keep, rounded and in canonical order. */
Frame expected_frame(const Archiver *archiver, const Frame *frame);
void assert_output_is(const tpcgpu_clusters *output, const Frame *expected, uint32_t rows);

/* Demands the reference's archive, and that it decodes to the oracle's frame. */
tpcgpu_archive_info check_archiver(Archiver *archiver, const Frame *frame);

/* The same with a new archiver on the back end under test. */
tpcgpu_archive_info check_frame(const tpcgpu_geometry *tpc, const Frame *frame,
                                const Setting *settings);

void add_input_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_value_tests(Suite *suite);
void add_chain_tests(Suite *suite);
void add_both_format_tests(Suite *suite);
void add_damage_tests(Suite *suite);
void add_hostile_tests(Suite *suite);
void add_handle_tests(Suite *suite);
void add_document_tests(Suite *suite);
void add_estimate_tests(Suite *suite);

#endif
