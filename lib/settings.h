#ifndef TPCGPU_LIB_SETTINGS_H
#define TPCGPU_LIB_SETTINGS_H

#include <tpcgpu/backend.h>

/* `settings` is the tpcgpu_*_settings struct of that kind of processor. */
void settings_reset(tpcgpu_processor_kind kind, void *settings);
tpcgpu_status settings_set(tpcgpu_processor_kind kind, void *settings, const char *name,
                           double value);
tpcgpu_status settings_get(tpcgpu_processor_kind kind, const void *settings, const char *name,
                           double *value);

#endif
