#include "host_mode.h"

HostMode host_mode_leave(void)
{
    HostMode mode;
    fegetenv(&mode.floats);
    fesetenv(FE_DFL_ENV);
    mode.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    return mode;
}

void host_mode_restore(const HostMode *mode)
{
    freelocale(uselocale(mode->locale));
    fesetenv(&mode->floats);
}
