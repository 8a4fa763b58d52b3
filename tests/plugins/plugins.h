#ifndef TPCGPU_TESTS_PLUGINS_H
#define TPCGPU_TESTS_PLUGINS_H

#include "support/support.h"

void add_loading_tests(Suite *suite);

/* Each test starts without the library's variables, and with every GPU hidden. */
void reset_environment(void);

/* Opening a context on `backend`, which may be NULL, must fail with `text` in the message. */
void assert_refused(const char *backend, const char *text);

/* It must succeed, with `text` in "BACKEND:DEVICE DEVICE_NAME". */
void assert_opens(const char *backend, const char *text);

#endif
