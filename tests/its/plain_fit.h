/* O2's fit, faults included, written plainly and in double precision. It gives O2's results at any
 * field, and shares nothing with the fit under test. */
#ifndef TPCGPU_TESTS_ITS_PLAIN_FIT_H
#define TPCGPU_TESTS_ITS_PLAIN_FIT_H

#include <tpcgpu/records.h>

/* For a road through ALICE's seven layers, with the default settings, in a field that is not 0. */
tpcgpu_its_track plain_fit(const tpcgpu_its_hit *hits, const int32_t *indices, double bz_kilogauss);

#endif
