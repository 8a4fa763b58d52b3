#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "settings.h"

static void print_overview(void)
{
    puts("usage: tpcgpu COMMAND [OPTIONS]\n\n"
         "Decodes TPC data, finds clusters and tracks, compresses them, and fits silicon tracks,\n"
         "on GPUs and CPUs. "
         "IN and OUT are directories of .npy files.\n\nCommands:");
    for (const Command *command = COMMANDS; command->name; command++)
        printf("  %-12s %-19s %s\n", command->name, command->operands, command->purpose);
    puts("\nOptions of every command:");
    options_print_help(COMMON_OPTIONS);
    puts("\nTo try it:\n  tpcgpu simulate tpc small frame\n  tpcgpu clusterize frame frame\n"
         "  tpcgpu compress frame frame.tpc\n\n"
         "The exit status is 1 for bad data or a failed run, and 2 for bad usage.");
}

static void print_help(const Command *command)
{
    printf("usage: tpcgpu %s %s\n       %s\n%s%s\nOptions:\n", command->name, command->operands,
           command->purpose, *command->details ? "\n" : "", command->details);
    options_print_help(command->options | COMMON_OPTIONS);
    if (!command->step || !command->step->processor) return;
    puts("\nSettings:");
    settings_print_help(command->step->processor);
    if (!command->step->in_o2_format) return;
    puts("\nSettings with --format o2:");
    settings_print_help(command->step->in_o2_format->processor);
}

static bool run_command(const Command *command, const Options *options)
{
    if (!options_check(options, command->options, command->name)) return false;
    if (options->word_count - 1 != command->operand_count)
        return USAGE_FAILURE("too %s arguments; usage: tpcgpu %s %s",
                             options->word_count > command->operand_count ? "many" : "few",
                             command->name, command->operands);
    json_t *summary = json_object();
    const bool done = command->run(command, options, summary);
    if (done) summary_print(summary, options->given[OPTION_JSON]);
    json_decref(summary);
    return done;
}

static bool dispatch(const Options *options)
{
    if (options->given[OPTION_VERSION] && options->word_count &&
        !strcmp(options->words[0], "encode"))
        return USAGE_FAILURE("--version is the program's; that of the pages is --page-version N");
    if (options->given[OPTION_VERSION]) return printf("tpcgpu %s\n", tpcgpu_version());
    const bool help_word = options->word_count && !strcmp(options->words[0], "help");
    const bool help = help_word || options->given[OPTION_HELP];
    if (options->word_count == help_word) {
        print_overview();
        return help || USAGE_FAILURE("no command given");
    }
    const char *name = options->words[help_word];
    const Command *command = find_command(name);
    if (!command) return USAGE_FAILURE("unknown command '%s'; see 'tpcgpu --help'", name);
    if (help) print_help(command);
    return help || run_command(command, options);
}

/* Or an output file would take a closed stream's number, and get its text. Writing still fails. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
    Options options;
    const bool done = options_parse(&options, argc, argv) && dispatch(&options) &&
                      ((!fflush(stdout) && !ferror(stdout)) ||
                       FAILURE("cannot write the summary: %s", strerror(errno)));
    options_free(&options);
    return done ? EXIT_SUCCESS : report_failure();
}
