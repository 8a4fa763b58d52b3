#include "backend_choice.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "buffer.h"
#include "plugin.h"

static const char *const AUTO_ORDER[] = {"cuda", "hip", "cpu"};
enum { BACKENDS = sizeof AUTO_ORDER / sizeof *AUTO_ORDER, NAME_BYTES = 32, INDEX_DIGITS = 6 };

static const tpcgpu_services SERVICES = {error_record,    context_log,         account_allocate,
                                         account_release, buffer_resize_array, context_progress};

const char *tpcgpu_backend_name(uint32_t index)
{
    return index < BACKENDS ? AUTO_ORDER[index] : NULL;
}

static bool is_standard(const char *name)
{
    for (int i = 0; i < BACKENDS; i++)
        if (!strcmp(name, AUTO_ORDER[i])) return true;
    return false;
}

/* Splits NAME or NAME:N. The name becomes part of a path, so it is held to letters and digits. */
static bool parse_choice(const char *text, char *name, uint32_t *index)
{
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
    if (length == 0 || length >= NAME_BYTES) return false;
    memcpy(name, text, length);
    name[length] = '\0';
    *index = 0;
    if (text[length] != ':') return text[length] == '\0';
    const char *number = text + length + 1;
    const size_t digits = strspn(number, "0123456789");
    *index = (uint32_t)strtoul(number, NULL, 10);
    return digits > 0 && digits <= INDEX_DIGITS && number[digits] == '\0';
}

static tpcgpu_status open_backend(tpcgpu_context *context, const char *name)
{
    tpcgpu_status status = plugin_load(name, &SERVICES, &context->backend);
    if (status != TPCGPU_OK && !is_standard(name))
        return FAIL(status, "unknown back end '%s'; use cpu, cuda, hip or auto (%s)", name,
                    tpcgpu_last_error());
    if (status == TPCGPU_OK)
        status = context->backend->open(context, &context->options, context->device_index,
                                        &context->device, &context->device_info);
    if (status != TPCGPU_OK)
        return FAIL(TPCGPU_ERROR_BACKEND, "back end %s is not usable: %s", name,
                    tpcgpu_last_error());
    return TPCGPU_OK;
}

static tpcgpu_status open_first_usable(tpcgpu_context *context)
{
    char reasons[MESSAGE_BYTES] = "";
    for (int i = 0; i < BACKENDS; i++) {
        if (open_backend(context, AUTO_ORDER[i]) == TPCGPU_OK) return TPCGPU_OK;
        context_log(context, TPCGPU_LOG_INFO, "%s", tpcgpu_last_error());
        const size_t used = strlen(reasons);
        snprintf(reasons + used, sizeof reasons - used, "%s%s", i ? "; " : "", tpcgpu_last_error());
    }
    return FAIL(TPCGPU_ERROR_BACKEND, "%s", reasons);
}

tpcgpu_status open_chosen_backend(tpcgpu_context *context)
{
    const char *choice = context->options.backend;
    if (!choice || !*choice) choice = getenv("TPCGPU_BACKEND");
    if (!choice || !*choice) choice = "auto";
    context->options.backend = NULL; /* it was only borrowed */

    char name[NAME_BYTES];
    if (!parse_choice(choice, name, &context->device_index))
        return FAIL(TPCGPU_ERROR_BACKEND,
                    "unknown back end '%s'; use cpu, cuda, hip or auto, with :N for a device",
                    choice);
    return strcmp(name, "auto") ? open_backend(context, name) : open_first_usable(context);
}
