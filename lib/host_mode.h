/* The host's floating-point mode and locale must not change a result or a message. */
#ifndef TPCGPU_LIB_HOST_MODE_H
#define TPCGPU_LIB_HOST_MODE_H

#include <fenv.h>
#include <locale.h>

typedef struct HostMode {
    fenv_t floats; /* rounding, flush to zero, traps and flags */
    locale_t locale;
} HostMode;

HostMode host_mode_leave(void);
void host_mode_restore(const HostMode *mode);

/* Until the end of the scope, this thread has the default mode and the C locale. */
#define IN_DEFAULT_MODE \
    __attribute__((cleanup(host_mode_restore), unused)) const HostMode host_mode = host_mode_leave()

#endif
