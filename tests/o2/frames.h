/* Inputs, and the two directions as single calls. */
#ifndef TPCGPU_TESTS_O2_FRAMES_H
#define TPCGPU_TESTS_O2_FRAMES_H

#include "common/o2/format.h"
#include "support/support.h"

typedef struct Frame {
    tpcgpu_cluster *clusters;
    uint32_t *counts;
    tpcgpu_track *tracks; /* NULL without tracks */
    tpcgpu_track_hit *hits;
    uint32_t *words; /* may be NULL */
    uint64_t cluster_count, track_count, hit_count;
} Frame;

void free_frame(Frame *frame);
void forget_tracks(Frame *frame);

/* Two sectors of Pb-Pb, with O2's tracks and words. */
Frame pbpb_frame(void);

/* A cluster with its place, and as a hit its leg and state. */
typedef struct Sketch {
    uint8_t sector, row, leg, state;
    uint16_t pad;
    uint32_t time;
} Sketch;

/* The first clusters form tracks of those lengths, in the order of flight, and the rest are free.
 * Each cluster's q_tot is its index here. It has no words. */
Frame sketch_frame(const Sketch *sketches, uint32_t count, const uint32_t *lengths, uint32_t tracks,
                   float q_pt);

/* Any bit patterns, under tracks that range from smooth to senseless, some sharing their hits. */
Frame random_frame(Random *random, uint32_t tracks, uint32_t free_clusters);

/* Gives the frame the words that the compressor should derive. */
void add_words(Frame *frame);

/* The hits and words move with their clusters. */
void shuffle_rows(Random *random, Frame *frame);

/* Three tracks of 700 hits, so that lists are taken in several waves and parts; a free cluster. */
Frame tidy_frame(void);

/* Spoils a tidy frame, and gives a part of the message. Each fault is reported ahead of those with
 * a lower number, which can therefore stay in the frame. */
enum { INPUT_FAULTS = 13 };
const char *spoil_input(Frame *f, int fault);

/* Fills the buffers. Gives `tracks`, without the attachment if the frame has no words. */
tpcgpu_tracks upload_frame(const Frame *frame, uint32_t rows, tpcgpu_clusters input,
                           tpcgpu_tracks tracks);

/* Rewraps each buffer at an offset of 4, with just enough room for the frame. */
enum { FRAME_BUFFERS = 7 };
void misalign_buffers(const Frame *frame, tpcgpu_clusters *input, tpcgpu_clusters *output,
                      tpcgpu_tracks *tracks, tpcgpu_buffer **owners);

typedef struct Flat {
    uint8_t *bytes;
    uint64_t length;
} Flat;

tpcgpu_o2_header *header_of(Flat flat);
O2Columns columns_of(Flat flat);

/* Both processors of a context, with buffers in one kind of memory. */
typedef struct Codec {
    tpcgpu_o2_compressor *compressor;
    tpcgpu_o2_decompressor *decompressor;
    tpcgpu_clusters input, output;
    tpcgpu_tracks tracks;
    tpcgpu_buffer *flat;
} Codec;

/* Each setting goes to the processors that have it. */
Codec open_codec(tpcgpu_context *context, tpcgpu_memory memory, const Setting *settings);
void close_codec(Codec *codec);

/* Copies the frame to the codec's input, and gives its tracks. */
tpcgpu_tracks load_codec(Codec *codec, const Frame *frame);

/* Loads the frame and compresses it. */
tpcgpu_status run_compressor(Codec *codec, const Frame *frame);
tpcgpu_status run_decompressor(Codec *codec, Flat flat);

/* A copy of the decompressor's output, to be freed. */
Frame decoded_frame(const Codec *codec);

/* These run on the back end under test, and demand the reference's bytes. Results are to
 * be freed. */
Flat compress_frame(const Frame *frame, const Setting *settings);
Frame decompress_flat(Flat flat, const Setting *settings);

/* Sorts the rows of `decoded`, and demands those of `frame`. */
void assert_same_rows(Frame *decoded, const Frame *frame);

/* Asserts that nothing is lost, and gives the header. */
tpcgpu_o2_header round_trip(const Frame *frame, const Setting *settings);

void add_table_tests(Suite *suite);
void add_format_tests(Suite *suite);
void add_round_trip_tests(Suite *suite);
void add_fault_tests(Suite *suite);
void add_memory_tests(Suite *suite);
void add_found_track_tests(Suite *suite);

#endif
