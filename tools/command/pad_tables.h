/* The four text tables in which O2 installs ALICE's wiring. */
#ifndef TPCGPU_TOOLS_PAD_TABLES_H
#define TPCGPU_TOOLS_PAD_TABLES_H

#include <stdbool.h>
#include <tpcgpu/detector.h>

/* Whether the directory has at least one. */
bool has_pad_tables(const char *directory);

bool read_pad_tables(const char *directory, uint8_t map[TPCGPU_CHANNEL_MAP_BYTES]);

#endif
