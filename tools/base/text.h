/* Text files, as editors and shells on any system save them. */
#ifndef TPCGPU_TOOLS_TEXT_H
#define TPCGPU_TOOLS_TEXT_H

#include "base/failure.h"

/* The text in UTF-8 and without a byte-order mark, to be freed, or NULL. The path may be a pipe's,
 * as from the shell's <(...). */
char *text_load(const char *path, size_t max_bytes);

#endif
