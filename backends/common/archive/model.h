/* The model as the head stores it: a string of bits, each byte's lowest first. */
#ifndef TPCGPU_COMMON_ARCHIVE_MODEL_H
#define TPCGPU_COMMON_ARCHIVE_MODEL_H

#include "common/archive/format.h"

enum { NOISE_WORDS = sizeof(ChainNoise) / 4 };

/* A token's share of a table is the square of its root. */
enum { MAX_ROOT = 4095 };

/* A root is stored as its difference from the last, in an exponential Golomb code of this order. */
MATHS uint32_t root_order(uint32_t last_root) { return highest_set_bit(last_root | 4) - 2; }

/* The part of a model that follows from the rest of the head. */
SHARED Model model_of_detector(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                               int32_t charge_bits);
SHARED void describe_rows(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                          RowFacts *facts);

/* Completes `model` and all of `tables` but the rows, and gives the number of tables. Nothing in
 * the bytes is trusted. A writer does without the guesses. */
SHARED tpcgpu_status model_read(const uint8_t *bytes, uint32_t length, bool with_guesses,
                                Model *model, Tables *tables, uint32_t *table_count);

/* All of the above, for a reader. */
SHARED tpcgpu_status model_of_archive(const tpcgpu_decompressor_job *job, Model *model,
                                      Tables *tables, uint32_t *table_count);

#endif
