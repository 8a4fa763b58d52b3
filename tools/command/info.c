#include <stdlib.h>

#include "commands.h"
#include "settings.h"

/* {"devices": [names]}, with "error" if one cannot be opened. */
static json_t *probe(const char *backend)
{
    json_t *devices = json_array(), *result = json_pack("{so}", "devices", devices);
    for (uint32_t device = 0, count = 1; device < count; device++) {
        char *choice = must_format("%s:%u", backend, device);
        const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = choice};
        tpcgpu_context *context;
        if (tpcgpu_context_create(&options, &context) == TPCGPU_OK) {
            count = context_info(context).device_count;
            json_array_append_new(
                devices, json_sprintf("%s (%s)", choice, context_info(context).device_name));
        } else {
            summary_text(result, "error", tpcgpu_last_error());
        }
        tpcgpu_context_destroy(context);
        free(choice);
    }
    return result;
}

static void print_line(const char *backend, const json_t *result)
{
    const json_t *devices = json_object_get(result, "devices");
    const char *error = json_string_value(json_object_get(result, "error"));
    printf("%-8s", backend);
    for (size_t i = 0; i < json_array_size(devices); i++)
        printf("%s%s", i ? ", " : "", json_string_value(json_array_get(devices, i)));
    if (error) printf("%s%s", json_array_size(devices) ? "; " : "no device: ", error);
    putchar('\n');
}

bool command_info(const Command *self, const Options *options, json_t *summary)
{
    (void)self;
    const bool json = options->given[OPTION_JSON];
    settings_warn_of_unread(options, 0);
    json_t *backends = json_object();
    for (uint32_t i = 0; tpcgpu_backend_name(i); i++) {
        json_t *result = probe(tpcgpu_backend_name(i));
        if (!json) print_line(tpcgpu_backend_name(i), result);
        json_object_set_new(backends, tpcgpu_backend_name(i), result);
    }
    if (json) json_object_set(summary, "backends", backends);
    json_decref(backends);

    tpcgpu_context *context;
    if (!open_context(options, &context)) return false;
    const tpcgpu_context_info chosen = context_info(context);
    if (json) {
        summary_text(summary, "version", tpcgpu_version());
        summary_text(summary, "backend", chosen.backend);
        summary_text(summary, "device", chosen.device_name);
    } else {
        printf("tpcgpu %s will use %s:%u\n", tpcgpu_version(), chosen.backend, chosen.device);
    }
    tpcgpu_context_destroy(context);
    return true;
}
