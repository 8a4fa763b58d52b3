#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "settings.h"

const Command COMMANDS[] = {
    {"info", "", 0, 0, "list the back ends and their devices", "", command_info, NULL},
    {"selftest", "", 0, 0, "check that this device gives the reference bytes",
     "Runs every processor on inputs of its own, and compares the results with stored hashes.\n",
     command_selftest, NULL},
    {"settings", "", 0, TAKES(MARKDOWN), "list the settings and their defaults", "",
     command_settings, NULL},
    {"simulate", "tpc|its PRESET OUT", 3,
     TAKES(SEED) | TAKES(TIME_BINS) | TAKES(SECTORS) | TAKES(LABELS) | TAKES(ENTRIES) | TAKES(BZ) |
         TAKES(ROADS) | TAKES(PT) | TAKES(HOLES) | TAKES(SHORT) | TAKES(WRONG) | TAKES(MATERIAL),
     "generate a data set for ALICE",
     "tpc writes digits.npy and particles.npy. Its presets are small (1 M digits), pp (6 M),\n"
     "pbpb (25 M) and bench (177 M, 2.1 GB).\n"
     "its writes hits.npy, roads.npy and truth.npy. Its presets are small (3,000 roads) and\n"
     "bench (4 M, 1.2 GB).\n",
     command_simulate, NULL},
    {"decode", "IN OUT", 2, TAKES(MAPPING), "turn raw pages into digits",
     "IN is a directory with zs_pages.npy, that file, or a plain file of pages. Writes\n"
     "OUT/digits.npy, sorted. Versions 3 and 4 need a channel map.\n",
     command_step, &DECODE},
    {"encode", "IN OUT", 2, TAKES(MAPPING) | TAKES(PAGE_VERSION), "turn digits into raw pages",
     "Reads IN/digits.npy. Writes OUT/zs_pages.npy and OUT/zs_page_counts.npy. Versions 3 and 4\n"
     "need a channel map. Of the settings it reads first_orbit.\n",
     command_step, &ENCODE},
    {"clusterize", "IN OUT", 2,
     TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) | TAKES(NO_LABELS) | TAKES(PIECE_MB),
     "find the clusters in TPC digits or raw pages",
     "Reads IN/digits.npy, or raw pages as decode does. Writes OUT/clusters.npy and\n"
     "OUT/cluster_counts.npy. If the digits have digit_labels.npy and digit_label_offsets.npy, it\n"
     "also writes cluster_labels.npy and cluster_label_offsets.npy.\n",
     command_step, &CLUSTERIZE},
    {"track", "IN OUT", 2, TAKES(BZ), "find and fit the tracks among TPC clusters",
     "Reads clusters.npy and cluster_counts.npy from IN. OUT, which may be IN, gets these and\n"
     "tracks.npy, track_hits.npy, cluster_attachment.npy and track_extras.npy, which has dE/dx\n"
     "and the outer end of each track.\n",
     command_step, &TRACK},
    {"fit-tpc", "IN OUT", 2, TAKES(BZ), "fit tracks to given lists of TPC clusters",
     "Reads clusters.npy, cluster_counts.npy, tracks.npy and track_hits.npy from IN. OUT gets "
     "these,\n"
     "fitted, and track_extras.npy.\n",
     command_step, &FIT_TPC},
    {"compress", "IN FILE", 2, TAKES(FORMAT) | TAKES(BZ), "compress clusters into an archive",
     "Reads clusters.npy and cluster_counts.npy from IN, and tracks.npy, track_hits.npy and\n"
     "cluster_attachment.npy if they are there. It is lossless by default; O2's default is\n"
     "--set charge_bits=4 --set width_bits=3 --set reject=1. --set find_tracks=0 is the fast "
     "mode.\n",
     command_step, &COMPRESS},
    {"decompress", "FILE OUT", 2, TAKES(FORMAT) | TAKES(BZ) | TAKES(SECTORS) | TAKES(RECOVER),
     "decode compressed clusters",
     "Writes OUT/clusters.npy and OUT/cluster_counts.npy, and OUT/detector.json if an archive's\n"
     "detector is not ALICE.\n",
     command_step, &DECOMPRESS},
    {"verify", "FILE", 1, 0, "say what an archive holds, and whether it is whole",
     "Decodes all of it, and lists every bad chunk. The exit status is 1 if it is damaged.\n",
     command_verify, NULL},
    {"reconstruct", "IN FILE", 2,
     TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) | TAKES(PIECE_MB) | TAKES(BZ) | TAKES(TRACKS),
     "turn digits or raw pages into an archive",
     "Reads what clusterize reads, but no labels, and writes what compress would make of its\n"
     "clusters. These stay on the device. With --tracks it also does what track would, with its\n"
     "settings, and compresses with those tracks.\n",
     command_step, &RECONSTRUCT},
    {"fit-its", "IN OUT", 2, TAKES(BZ), "fit tracks to silicon hits",
     "Reads IN/hits.npy and IN/roads.npy. Writes OUT/tracks.npy, with a record for each road.\n",
     command_step, &FIT_ITS},
    {"bench", "STEP IN", 2,
     TAKES(RUNS) | TAKES(ONLY) | TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) | TAKES(NO_LABELS) |
         TAKES(FORMAT) | TAKES(BZ) | TAKES(SECTORS) | TAKES(RECOVER) | TAKES(TRACKS),
     "time a command that runs on the device",
     "STEP is " TIMED_STEPS ".\n"
     "Reads what the command named STEP reads, with its options, and writes nothing.\n"
     "device_ms has input and output in the back end's memory, and host_ms in pinned host memory.\n"
     "Both are medians of warm runs. Every run's output must have the same hash.\n",
     command_bench, NULL},
    {0}};

const Command *find_command(const char *name)
{
    for (const Command *command = COMMANDS; command->name; command++)
        if (!strcmp(command->name, name)) return command;
    return NULL;
}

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
    if (done) report_summary(summary, options->given[OPTION_JSON]);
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

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
    Options options;
    const bool done = options_parse(&options, argc, argv) && dispatch(&options) &&
                      (!fflush(stdout) || FAILURE("cannot write the summary: %s", strerror(errno)));
    options_free(&options);
    return done ? EXIT_SUCCESS : report_failure();
}
