#include "settings.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "commands.h"

static const char *const TYPE_NAMES[] = {[TPCGPU_SETTING_INTEGER] = "integer",
                                         [TPCGPU_SETTING_BOOLEAN] = "boolean",
                                         [TPCGPU_SETTING_REAL] = "real"};

static double parse_value(const char *text, const tpcgpu_setting_info *info)
{
    if (info->type == TPCGPU_SETTING_BOOLEAN && !strcasecmp(text, "true")) return 1;
    if (info->type == TPCGPU_SETTING_BOOLEAN && !strcasecmp(text, "false")) return 0;
    char *end;
    const double value = strtod(text, &end);
    return end == text || *end ? NAN : value;
}

/* Checked here too, since a setting that no processor receives can still be wrong. */
bool settings_parse(const char *name, const char *value, Assignment *assignment)
{
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    if (tpcgpu_setting_find(name, &info) != TPCGPU_OK)
        return USAGE_FAILURE("%s; 'tpcgpu settings' lists them", tpcgpu_last_error());
    const double number = parse_value(value, &info);
    const bool is_real = info.type == TPCGPU_SETTING_REAL;
    if (!(number >= info.minimum && number <= info.maximum && (is_real || number == floor(number))))
        return USAGE_FAILURE("setting %s is '%s', but must be a %snumber from %.10g to %.10g", name,
                             value, is_real ? "" : "whole ", info.minimum, info.maximum);
    *assignment = (Assignment){info.name, number};
    return true;
}

bool setting_is_for(const char *name, uint32_t processor)
{
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    return tpcgpu_setting_find(name, &info) == TPCGPU_OK && info.processors & processor;
}

void warn_of_unread_setting(const char *name)
{
    report_warning("this command does not read the setting %s", name);
}

void settings_warn_of_unread(const Options *options, uint32_t processor)
{
    for (int i = 0; i < options->setting_count; i++)
        if (!setting_is_for(options->settings[i].name, processor))
            warn_of_unread_setting(options->settings[i].name);
}

/* Advances `index` past the processor's next setting. */
static bool next_setting(uint32_t processor, uint32_t *index, tpcgpu_setting_info *info)
{
    *info = (tpcgpu_setting_info){.struct_size = sizeof *info};
    while (*index < tpcgpu_setting_count())
        if (tpcgpu_setting_describe((*index)++, info) == TPCGPU_OK && info->processors & processor)
            return true;
    return false;
}

static int digits_of(const tpcgpu_setting_info *info)
{
    return info->type == TPCGPU_SETTING_REAL ? 7 : 10;
}

void settings_print_help(uint32_t processor)
{
    tpcgpu_setting_info info;
    for (uint32_t index = 0; next_setting(processor, &index, &info);)
        printf("  %s=%.*g (%s, %.10g to %.10g)\n      %s\n", info.name, digits_of(&info),
               info.default_value, TYPE_NAMES[info.type], info.minimum, info.maximum, info.help);
}

static void print_table(uint32_t processor)
{
    puts("| name | type | default | range | meaning |\n|---|---|---|---|---|");
    tpcgpu_setting_info info;
    for (uint32_t index = 0; next_setting(processor, &index, &info);) {
        printf("| `%s` | %s | %.*g | %.10g to %.10g | ", info.name, TYPE_NAMES[info.type],
               digits_of(&info), info.default_value, info.minimum, info.maximum);
        for (const char *c = info.help; *c; c++) printf("%s%c", *c == '|' ? "\\" : "", *c);
        puts(" |");
    }
}

static json_t *describe_as_json(uint32_t processor)
{
    json_t *settings = json_object();
    tpcgpu_setting_info info;
    for (uint32_t index = 0; next_setting(processor, &index, &info);)
        json_object_set_new(settings, info.name,
                            json_pack("{ss sf sf sf ss}", "type", TYPE_NAMES[info.type], "default",
                                      info.default_value, "minimum", info.minimum, "maximum",
                                      info.maximum, "help", info.help));
    return settings;
}

static void list_settings(const char *title, uint32_t processor, const Options *options,
                          json_t *summary)
{
    if (options->given[OPTION_JSON]) {
        json_object_set_new(summary, title, describe_as_json(processor));
        return;
    }
    const bool markdown = options->given[OPTION_MARKDOWN];
    printf(markdown ? "\n## `%s`\n\n" : "%s\n", title);
    (markdown ? print_table : settings_print_help)(processor);
}

bool command_settings(const Command *self, const Options *options, json_t *summary)
{
    (void)self;
    if (!options->given[OPTION_JSON] && options->given[OPTION_MARKDOWN])
        puts("# Settings\n\n"
             "Change a setting with `--set NAME=VALUE`, or with a processor's `_set` function.\n"
             "`reconstruct` has those of `clusterize` and `compress`, and with `--tracks` of "
             "`track`.\n"
             "`verify` has `max_clusters`.\n"
             "`tpcgpu settings --markdown` prints this page from the library's table.");
    for (const Command *command = COMMANDS; command->name; command++) {
        const Step *step = command->step;
        if (!step || !step->processor || step == &RECONSTRUCT) continue;
        list_settings(command->name, step->processor, options, summary);
        if (!step->in_o2_format) continue;
        char *title = must_format("%s --format o2", command->name);
        list_settings(title, step->in_o2_format->processor, options, summary);
        free(title);
    }
    return true;
}
