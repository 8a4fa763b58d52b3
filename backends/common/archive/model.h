/* The model as the head stores it: a string of bits, each byte's lowest first. */
#ifndef TPCGPU_COMMON_ARCHIVE_MODEL_H
#define TPCGPU_COMMON_ARCHIVE_MODEL_H

#include "common/archive/tables.h"

enum { NOISE_WORDS = sizeof(ChainNoise) / 4 };

/* What follows from the rest of the head. */
SHARED Model model_of_detector(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                               int32_t charge_bits);
SHARED void describe_rows(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                          RowFacts *facts);

/* Trusts nothing. The tables are numbered from 0 to `table_count` - 1. */
SHARED tpcgpu_status model_read(const tpcgpu_decompressor_job *job, Model *model, Roots *roots,
                                uint32_t *table_count);

/* Gives the number of bytes, at most TPCGPU_MAX_MODEL_BYTES. */
SHARED uint32_t model_write(const Model *model, const Roots *roots, uint8_t *bytes);

#endif
