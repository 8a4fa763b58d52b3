/* The host's bookkeeping of an archive's chunks. */
#ifndef TPCGPU_COMMON_ARCHIVE_CHUNKS_H
#define TPCGPU_COMMON_ARCHIVE_CHUNKS_H

#include "common/services.h"

/* Lists the sectors that have clusters, with their streams, and gives the number of all streams. */
SHARED uint32_t list_chunks(const uint32_t *row_starts, const tpcgpu_pad_plane *plane,
                            tpcgpu_archive_contents *contents);

/* Sets the chunks' offsets, once their bytes and the model's are known. Gives the archive's size.
 */
SHARED uint64_t place_chunks(const tpcgpu_compressor_job *job);

/* Where each sector's clusters go in a decoder's output, and then their number, which it gives. */
SHARED uint32_t find_sector_starts(const tpcgpu_decompressor_job *job, uint32_t *starts);

#endif
