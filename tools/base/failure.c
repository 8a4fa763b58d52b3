#include "base/failure.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 8192 };

static char message[MESSAGE_BYTES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void failure_record(const char *format, ...)
{
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    memcpy(message, text, strlen(text) + 1);
    pthread_mutex_unlock(&lock);
}

const char *failure_message(void) { return message; }

static void *present(void *data)
{
    if (data) return data;
    fputs("tpcgpu: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
}

void *must_allocate(size_t count, size_t size) { return present(calloc(count ? count : 1, size)); }

void *must_reallocate(void *data, size_t count, size_t size)
{
    return present(reallocarray(data, count ? count : 1, size));
}

char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return present(length < 0 ? NULL : text);
}
