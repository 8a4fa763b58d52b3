/* A file of digits in the order of sectors, time, rows and pads. */
#ifndef TPCGPU_TOOLS_DIGIT_ORDER_H
#define TPCGPU_TOOLS_DIGIT_ORDER_H

#include <tpcgpu/detector.h>

#include "npy/reader.h"

/* Where the sector would begin if the file is ordered, from digit `low` on. An unreadable digit is
 * left for the reading of its sector. */
uint64_t find_sector(const NpyReader *reader, uint64_t low, unsigned sector);

/* By a sample of the digits. */
bool seems_ordered_by_sector(const NpyReader *reader);

/* All digits in order, to be freed, and where each sector begins among them. It is NULL if a digit
 * is faulty or repeats a cell; the failure names the first by its index in the file. */
tpcgpu_digit *load_sorted_digits(const NpyReader *reader, const tpcgpu_geometry *geometry,
                                 uint64_t starts[TPCGPU_MAX_SECTORS + 1]);

#endif
