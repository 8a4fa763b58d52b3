/* Raw pages in a .npy file, or in a plain file, where each header says how far the next is. */
#ifndef TPCGPU_TOOLS_PAGE_FILE_H
#define TPCGPU_TOOLS_PAGE_FILE_H

#include <stdbool.h>
#include <tpcgpu/buffer.h>

/* What was left out of a plain file, since it could not be told apart into pages. */
typedef struct PageFileLoss {
    uint64_t stretches, bytes;
} PageFileLoss;

/* Fills a buffer in host or pinned memory. A loss is an error unless `may_lose`. */
bool read_page_file(const char *path, bool may_lose, tpcgpu_buffer *pages, PageFileLoss *loss);

/* Whether a file that exists is meant for pages, rather than for digits. */
bool is_page_file(const char *path);

/* Whether it is a plain file of pages, by its contents. */
bool begins_with_pages(const char *path);

#endif
