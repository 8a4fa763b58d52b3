/* The command line, split into words and options. */
#ifndef TPCGPU_TOOLS_OPTIONS_H
#define TPCGPU_TOOLS_OPTIONS_H

#include "report.h"

/* clang-format off */
typedef enum Option {
    OPTION_FROM, OPTION_MAPPING, OPTION_PAGE_VERSION,
    OPTION_GAIN, OPTION_NO_LABELS, OPTION_PIECE_MB, OPTION_FORMAT, OPTION_BZ, OPTION_RECOVER,
    OPTION_TRACKS, OPTION_MEMORY_LIMIT, OPTION_RUNS, OPTION_ONLY,
    OPTION_SEED, OPTION_TIME_BINS, OPTION_SECTORS, OPTION_LABELS, OPTION_ENTRIES,
    OPTION_ROADS, OPTION_PT, OPTION_HOLES, OPTION_SHORT, OPTION_WRONG, OPTION_MATERIAL,
    OPTION_MARKDOWN,
    OPTION_BACKEND, OPTION_DETECTOR, OPTION_SET, OPTION_JSON, OPTION_HELP, OPTION_VERSION,
    OPTIONS
} Option;
/* clang-format on */

/* Sets of options are sums of these. */
#define TAKES(option) (1u << OPTION_##option)
_Static_assert(OPTIONS <= 32, "a set of options has a bit for each");
#define COMMON_OPTIONS (TAKES(BACKEND) | TAKES(DETECTOR) | TAKES(SET) | TAKES(JSON) | TAKES(HELP))

typedef struct Assignment {
    const char *name; /* of a setting */
    double value;
} Assignment;

typedef struct Options {
    const char **words; /* the command and its operands */
    int word_count;
    const char *given[OPTIONS]; /* each option's last value; "" for a flag, NULL if absent */
    Assignment *settings;       /* from --set and --bz, in their order, checked against the table */
    int setting_count;
} Options;

bool options_parse(Options *options, int argc, char **argv);
void options_free(Options *options);

/* Fails on an option that is neither common nor in `allowed`. */
bool options_check(const Options *options, unsigned allowed, const char *command);

/* These leave `value` as it is if the option is absent. */
bool option_real(const Options *options, Option option, double low, double high, double *value);
bool option_count(const Options *options, Option option, uint64_t low, uint64_t high,
                  uint64_t *value);
/* Takes bytes, such as 512M or 1.5GB. */
bool option_size(const Options *options, Option option, uint64_t *bytes);
/* Takes "A-B", or "A" for both. */
bool option_range(const Options *options, Option option, uint64_t high, uint64_t *first,
                  uint64_t *last);

/* Reads such a range from the start of a text, and returns the rest. */
const char *parse_range(const char *text, uint64_t *first, uint64_t *last);

void options_print_help(unsigned options);

#endif
