/* A function of the tools that fails returns false or NULL, and leaves its cause here. */
#ifndef TPCGPU_TOOLS_FAILURE_H
#define TPCGPU_TOOLS_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

/* The arguments may include failure_message(). Of several threads, the last one wins. */
void failure_record(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *failure_message(void);

/* Records the cause, and is false. */
#define FAILURE(...) (failure_record(__VA_ARGS__), false)

/* These end the process when memory runs out. No output is harmed: see output.h. */
void *must_allocate(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *must_reallocate(void *data, size_t count, size_t size) __attribute__((returns_nonnull));
char *must_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

#endif
