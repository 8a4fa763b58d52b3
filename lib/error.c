#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[MESSAGE_BYTES];

tpcgpu_status error_record(tpcgpu_status status, const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
    return status;
}

void error_save(SavedError *saved) { memcpy(saved->message, last_error, strlen(last_error) + 1); }

void error_restore(const SavedError *saved)
{
    memcpy(last_error, saved->message, strlen(saved->message) + 1);
}

const char *tpcgpu_last_error(void) { return last_error; }

const char *tpcgpu_status_name(tpcgpu_status status)
{
    static const char *const NAMES[] = {[TPCGPU_OK] = "ok",
                                        [TPCGPU_ERROR_ARGUMENT] = "argument",
                                        [TPCGPU_ERROR_SETTING] = "setting",
                                        [TPCGPU_ERROR_DATA] = "data",
                                        [TPCGPU_ERROR_CAPACITY] = "capacity",
                                        [TPCGPU_ERROR_MEMORY] = "memory",
                                        [TPCGPU_ERROR_BACKEND] = "backend",
                                        [TPCGPU_ERROR_DEVICE] = "device",
                                        [TPCGPU_ERROR_CANCELLED] = "cancelled"};
    return (size_t)status < sizeof NAMES / sizeof *NAMES ? NAMES[status] : NULL;
}

const char *tpcgpu_version(void) { return TPCGPU_VERSION_TEXT; }

uint32_t tpcgpu_version_number(void) { return TPCGPU_VERSION; }
