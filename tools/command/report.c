#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, BAR_WIDTH = 30, REDRAW_MS = 50 };

typedef struct Stage {
    const char *name;
    double from, to;
} Stage;

static Stage current_stage;
static bool usage_is_at_fault;
static const char *shown_stage; /* NULL unless a bar is on the screen */

double clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

void report_progress(const char *stage, double share)
{
    static const char BAR[BAR_WIDTH + 1] = "##############################";
    static double drawn_ms;
    if (!isatty(STDERR_FILENO) || (stage == shown_stage && clock_ms() < drawn_ms + REDRAW_MS))
        return;
    fprintf(stderr, "\r[%-*.*s] %3.0f%% %s\033[K", BAR_WIDTH, (int)(share * BAR_WIDTH), BAR,
            100 * share, stage);
    shown_stage = stage;
    drawn_ms = clock_ms();
}

void report_stage(const char *stage, double from, double to)
{
    current_stage = (Stage){stage, from, to};
    report_progress(stage, from);
}

int32_t report_call_progress(void *user, double fraction)
{
    (void)user;
    const Stage stage = current_stage;
    if (stage.name) report_progress(stage.name, stage.from + fraction * (stage.to - stage.from));
    return 0;
}

void report_clear_progress(void)
{
    if (shown_stage) fputs("\r\033[K", stderr);
    shown_stage = NULL;
}

void blame_usage(void) { usage_is_at_fault = true; }

bool succeeded(tpcgpu_status status)
{
    return status == TPCGPU_OK || FAILURE("%s", tpcgpu_last_error());
}

int report_failure(void)
{
    report_clear_progress();
    fflush(stdout);
    fprintf(stderr, "tpcgpu: %s\n", failure_message());
    return usage_is_at_fault ? EXIT_USAGE : EXIT_FAILURE;
}

void report_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report_clear_progress();
    fputs("tpcgpu: warning: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
