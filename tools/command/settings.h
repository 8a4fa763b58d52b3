/* The library's settings, as the command line names and lists them. */
#ifndef TPCGPU_TOOLS_SETTINGS_H
#define TPCGPU_TOOLS_SETTINGS_H

#include "options.h"

bool settings_parse(const char *name, const char *value, Assignment *assignment);

/* Whether the processor (TPCGPU_FOR_*, or 0 for none) has that setting. */
bool setting_is_for(const char *name, uint32_t processor);

void warn_of_unread_setting(const char *name);
void settings_warn_of_unread(const Options *options, uint32_t processor);
void settings_print_help(uint32_t processor);

#endif
