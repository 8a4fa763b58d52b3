#ifndef TPCGPU_LIB_PLUGIN_H
#define TPCGPU_LIB_PLUGIN_H

#include <tpcgpu/backend.h>

/* Finds libtpcgpu_<name>.so, loads it for good, and checks that it is ours. */
tpcgpu_status plugin_load(const char *name, const tpcgpu_services *services,
                          const tpcgpu_backend **backend);

#endif
