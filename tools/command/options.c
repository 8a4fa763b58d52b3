#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "settings.h"

static const struct {
    const char *name, *value, *help;
} TABLE[OPTIONS] = {
    [OPTION_FROM] = {"from", "digits|pages", "what to read if IN has both (digits)"},
    [OPTION_MAPPING] = {"mapping", "PATH",
                        "the channel map: a .npy file, O2's tables or made-up ($O2_ROOT)"},
    [OPTION_PAGE_VERSION] = {"page-version", "N", "the format of the pages, from 1 to 4 (4)"},
    [OPTION_GAIN] = {"gain", "FILE", "a .npy file with a gain factor for every pad"},
    [OPTION_NO_LABELS] = {"no-labels", NULL, "leave the digits' Monte Carlo labels out"},
    [OPTION_PIECE_MB] = {"piece-mb", "MB",
                         "digits to hold at a time (512, or one sector under --memory-limit)"},
    [OPTION_FORMAT] = {"format", "archive|o2",
                       "tpcgpu's archive, or O2's flat buffer of columns (archive)"},
    [OPTION_RECOVER] = {"recover", NULL, "decode what is whole of a damaged archive"},
    [OPTION_BZ] = {"bz", "KILOGAUSS", "the field along z (-5.00668; -5 in simulate its)"},
    [OPTION_TRACKS] = {"tracks", "OUT", "also find the tracks, and write this data set"},
    [OPTION_MEMORY_LIMIT] = {"memory-limit", "SIZE",
                             "refuse work that may need more than this, such as 512M or 8G"},
    [OPTION_RUNS] = {"runs", "N", "timed runs, after one to warm up (7)"},
    [OPTION_ONLY] = {"only", "device|host", "measure only device_ms, or only host_ms"},
    [OPTION_SEED] = {"seed", "N", "of the random numbers (tpc: 1467, its: 1)"},
    [OPTION_TIME_BINS] = {"time-bins", "N", "tpc: the frame's length; 32 orbits are 14256"},
    [OPTION_SECTORS] = {"sectors", "LIST",
                        "only A or A-B; in simulate tpc also several, with commas"},
    [OPTION_LABELS] = {"labels", NULL, "tpc: also write the particles behind each digit"},
    [OPTION_ENTRIES] = {"entries", NULL,
                        "tpc: also write each particle's state at its first pad row"},
    [OPTION_ROADS] = {"roads", "N", "its: how many"},
    [OPTION_PT] = {"pt", "GEV", "its: one pT for all particles, not a spectrum"},
    [OPTION_HOLES] = {"holes", "P", "its: chance that a layer leaves no hit (0.015)"},
    [OPTION_SHORT] = {"short", "P", "its: share of roads cut to 4 to 6 layers (0.1)"},
    [OPTION_WRONG] = {"wrong", "P", "its: share of roads with a wrong hit (0.03)"},
    [OPTION_MATERIAL] = {"material", "FACTOR", "its: scales the layers' thickness (1)"},
    [OPTION_MARKDOWN] = {"markdown", NULL, "print the manual's page"},
    [OPTION_BACKEND] = {"backend", "NAME[:N]",
                        "cpu, cuda, hip or auto, and a device ($TPCGPU_BACKEND, or auto)"},
    [OPTION_DETECTOR] = {"detector", "FILE",
                         "a JSON file that describes another detector than ALICE"},
    [OPTION_SET] = {"set", "NAME=VALUE", "change a setting; 'tpcgpu settings' lists them"},
    [OPTION_JSON] = {"json", NULL, "print the summary as one JSON object"},
    [OPTION_HELP] = {"help", NULL, "describe the command"},
    [OPTION_VERSION] = {"version", NULL, NULL},
};

enum { WORD = 1, FIRST_CODE = 256, HELP_COLUMN = 24 };

static bool add_setting(Options *options, const char *name, const char *value)
{
    return settings_parse(name, value, &options->settings[options->setting_count++]);
}

static bool add_assignment(Options *options, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals) return USAGE_FAILURE("--set takes NAME=VALUE, not '%s'", text);
    char *name = must_format("%.*s", (int)(equals - text), text);
    const bool added = add_setting(options, name, equals + 1);
    free(name);
    return added;
}

static bool add_option(Options *options, Option option, const char *value)
{
    options->given[option] = value ? value : "";
    if (option == OPTION_SET) return add_assignment(options, options->given[option]);
    return option != OPTION_BZ || add_setting(options, "bz_kilogauss", options->given[option]);
}

bool options_parse(Options *options, int argc, char **argv)
{
    *options = (Options){.words = must_allocate((size_t)argc, sizeof *options->words),
                         .settings = must_allocate((size_t)argc, sizeof *options->settings)};
    struct option known[OPTIONS + 1] = {0};
    for (int i = 0; i < OPTIONS; i++)
        known[i] = (struct option){TABLE[i].name, TABLE[i].value ? required_argument : no_argument,
                                   NULL, FIRST_CODE + i};

    for (int code, at = optind; (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1;
         at = optind) {
        if (code == '?') return USAGE_FAILURE("unknown option '%s'; see 'tpcgpu --help'", argv[at]);
        if (code == ':') return USAGE_FAILURE("%s needs a value", argv[at]);
        if (code == WORD) options->words[options->word_count++] = optarg;
        else if (!add_option(options, code == 'h' ? OPTION_HELP : code - FIRST_CODE, optarg))
            return false;
    }
    while (optind < argc) options->words[options->word_count++] = argv[optind++];
    return true;
}

void options_free(Options *options)
{
    free(options->words);
    free(options->settings);
}

bool options_check(const Options *options, unsigned allowed, const char *command)
{
    for (int i = 0; i < OPTIONS; i++)
        if (options->given[i] && !((allowed | COMMON_OPTIONS) >> i & 1))
            return USAGE_FAILURE("%s has no option --%s", command, TABLE[i].name);
    return true;
}

bool option_real(const Options *options, Option option, double low, double high, double *value)
{
    const char *text = options->given[option];
    if (!text) return true;
    char *end;
    *value = strtod(text, &end);
    return (end != text && !*end && *value >= low && *value <= high) ||
           USAGE_FAILURE("--%s is '%s', but must be a number from %g to %g", TABLE[option].name,
                         text, low, high);
}

bool option_count(const Options *options, Option option, uint64_t low, uint64_t high,
                  uint64_t *value)
{
    const char *text = options->given[option];
    if (!text) return true;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (*end) { /* such as 4e6 */
        const double real = strtod(text, &end);
        if (real >= 0 && real < 0x1p53 && real == floor(real)) *value = (uint64_t)real;
        else errno = ERANGE;
    }
    return (isdigit((unsigned char)*text) && !*end && !errno && *value >= low && *value <= high) ||
           USAGE_FAILURE("--%s is '%s', but must be a whole number from %" PRIu64 " to %" PRIu64,
                         TABLE[option].name, text, low, high);
}

const char *parse_range(const char *text, uint64_t *first, uint64_t *last)
{
    char *end;
    *first = *last = strtoull(text, &end, 10);
    if (*end == '-' && isdigit((unsigned char)end[1])) *last = strtoull(end + 1, &end, 10);
    return end;
}

/* As in coreutils, K and KiB are 1024 bytes, and KB is 1000. It is 0 for any other text. */
static double bytes_in_unit(const char *unit)
{
    static const char PREFIXES[] = "KMGT";
    if (!*unit || !strcasecmp(unit, "B")) return 1;
    const char *prefix = strchr(PREFIXES, toupper((unsigned char)*unit));
    const double base = !unit[1] || !strcasecmp(unit + 1, "iB") ? 1024
                        : !strcasecmp(unit + 1, "B")            ? 1000
                                                                : 0;
    return prefix ? pow(base, (double)(prefix - PREFIXES + 1)) : 0;
}

bool option_size(const Options *options, Option option, uint64_t *bytes)
{
    const char *text = options->given[option];
    if (!text) return true;
    char *unit;
    const double number = strtod(text, &unit), size = number * bytes_in_unit(unit + (*unit == ' '));
    if (!(size >= 1 && size < 0x1p63))
        return USAGE_FAILURE(
            "--%s is '%s', but must be a positive number of bytes, which K, M, G or T may follow",
            TABLE[option].name, text);
    *bytes = (uint64_t)size;
    return true;
}

bool option_range(const Options *options, Option option, uint64_t high, uint64_t *first,
                  uint64_t *last)
{
    const char *text = options->given[option];
    if (!text) return true;
    const char *end = parse_range(text, first, last);
    return (isdigit((unsigned char)*text) && !*end && *first <= *last && *last <= high) ||
           USAGE_FAILURE("--%s is '%s', but must be A or A-B, ascending from 0 to %" PRIu64,
                         TABLE[option].name, text, high);
}

void options_print_help(unsigned options)
{
    for (int i = 0; i < OPTIONS; i++) {
        if (!(options >> i & 1)) continue;
        const int width = printf("  --%s %s", TABLE[i].name, TABLE[i].value ? TABLE[i].value : "");
        printf("%*s%s\n", HELP_COLUMN - width, "", TABLE[i].help);
    }
}
