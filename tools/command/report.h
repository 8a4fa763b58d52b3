/* What the command tells its user on stderr: progress, warnings and failures. */
#ifndef TPCGPU_TOOLS_REPORT_H
#define TPCGPU_TOOLS_REPORT_H

#include <tpcgpu/status.h>

#include "base/failure.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Like FAILURE, for a fault in the command line. */
#define USAGE_FAILURE(...) (blame_usage(), FAILURE(__VA_ARGS__))
void blame_usage(void);

/* Turns a library call's error into a failure. */
bool succeeded(tpcgpu_status status);

/* Prints the latest failure, and returns the exit status for it. */
int report_failure(void);

void report_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Draws a bar if stderr is a terminal. `share` runs from 0 to 1. */
void report_progress(const char *stage, double share);
void report_clear_progress(void);

/* Begins a stage that covers that part of the bar, for report_call_progress() to move through. */
void report_stage(const char *stage, double from, double to);
int32_t report_call_progress(void *user, double fraction); /* a context's callback */

double clock_ms(void);

#endif
