/* Where an archive's bits go, from its model alone. */
#ifndef TPCGPU_COMMON_ARCHIVE_ESTIMATE_H
#define TPCGPU_COMMON_ARCHIVE_ESTIMATE_H

#include "common/services.h"

/* Every back end's estimate_bits. */
SHARED tpcgpu_status estimate_bits(tpcgpu_context *context, const tpcgpu_decompressor_job *job,
                                   double follower_share, tpcgpu_archive_bits *bits);

#endif
