#include "commands.h"

#include <string.h>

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
    {"decode", "IN OUT", 2, TAKES(MEMORY_LIMIT) | TAKES(MAPPING), "turn raw pages into digits",
     "IN is a directory with zs_pages.npy, that file, or a plain file of pages. Writes\n"
     "OUT/digits.npy, sorted. Versions 3 and 4 need a channel map.\n",
     command_step, &DECODE},
    {"encode", "IN OUT", 2, TAKES(MAPPING) | TAKES(PAGE_VERSION), "turn digits into raw pages",
     "Reads IN/digits.npy. Writes OUT/zs_pages.npy and OUT/zs_page_counts.npy. Versions 3 and 4\n"
     "need a channel map. Of the settings it reads first_orbit.\n",
     command_step, &ENCODE},
    {"clusterize", "IN OUT", 2,
     TAKES(MEMORY_LIMIT) | TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) | TAKES(NO_LABELS) |
         TAKES(PIECE_MB),
     "find the clusters in TPC digits or raw pages",
     "Reads IN/digits.npy, or raw pages as decode does. Writes OUT/clusters.npy and\n"
     "OUT/cluster_counts.npy. If the digits have digit_labels.npy and digit_label_offsets.npy, it\n"
     "also writes cluster_labels.npy and cluster_label_offsets.npy.\n",
     command_step, &CLUSTERIZE},
    {"track", "IN OUT", 2, TAKES(MEMORY_LIMIT) | TAKES(BZ),
     "find and fit the tracks among TPC clusters",
     "Reads clusters.npy and cluster_counts.npy from IN. OUT, which may be IN, gets these and\n"
     "tracks.npy, track_hits.npy, cluster_attachment.npy and track_extras.npy, which has dE/dx\n"
     "and the outer end of each track.\n",
     command_step, &TRACK},
    {"fit-tpc", "IN OUT", 2, TAKES(MEMORY_LIMIT) | TAKES(BZ),
     "fit tracks to given lists of TPC clusters",
     "Reads clusters.npy, cluster_counts.npy, tracks.npy and track_hits.npy from IN. OUT gets\n"
     "these, fitted, and track_extras.npy.\n",
     command_step, &FIT_TPC},
    {"compress", "IN FILE", 2, TAKES(MEMORY_LIMIT) | TAKES(FORMAT) | TAKES(BZ),
     "compress clusters into an archive",
     "Reads clusters.npy and cluster_counts.npy from IN, and tracks.npy, track_hits.npy and\n"
     "cluster_attachment.npy if they are there. It is lossless by default; O2's default is\n"
     "--set charge_bits=4 --set width_bits=3 --set reject=1. --set find_tracks=0 is the\n"
     "fast mode.\n",
     command_step, &COMPRESS},
    {"decompress", "FILE OUT", 2,
     TAKES(MEMORY_LIMIT) | TAKES(FORMAT) | TAKES(BZ) | TAKES(SECTORS) | TAKES(RECOVER),
     "decode compressed clusters",
     "Writes OUT/clusters.npy and OUT/cluster_counts.npy, and OUT/detector.json if an archive's\n"
     "detector is not ALICE.\n",
     command_step, &DECOMPRESS},
    {"verify", "FILE", 1, TAKES(MEMORY_LIMIT), "say what an archive holds, and whether it is whole",
     "Decodes all of it, and lists every bad chunk. The exit status is 1 if it is damaged.\n",
     command_verify, NULL},
    {"reconstruct", "IN FILE", 2,
     TAKES(MEMORY_LIMIT) | TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) | TAKES(PIECE_MB) |
         TAKES(BZ) | TAKES(TRACKS),
     "turn digits or raw pages into an archive",
     "Reads what clusterize reads, but no labels, and writes what compress would make of its\n"
     "clusters. These stay on the device. With --tracks it also does what track would, with its\n"
     "settings, and compresses with those tracks.\n",
     command_step, &RECONSTRUCT},
    {"fit-its", "IN OUT", 2, TAKES(MEMORY_LIMIT) | TAKES(BZ), "fit tracks to silicon hits",
     "Reads IN/hits.npy and IN/roads.npy. Writes OUT/tracks.npy, with a record for each road.\n",
     command_step, &FIT_ITS},
    {"bench", "STEP IN", 2,
     TAKES(MEMORY_LIMIT) | TAKES(RUNS) | TAKES(ONLY) | TAKES(FROM) | TAKES(MAPPING) | TAKES(GAIN) |
         TAKES(NO_LABELS) | TAKES(FORMAT) | TAKES(BZ) | TAKES(SECTORS) | TAKES(RECOVER) |
         TAKES(TRACKS),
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
