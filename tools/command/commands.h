/* The subcommands. */
#ifndef TPCGPU_TOOLS_COMMANDS_H
#define TPCGPU_TOOLS_COMMANDS_H

#include "job.h"

typedef struct Command Command;

/* The words have been counted. Whatever `summary` receives is printed after a success. */
typedef bool CommandFunction(const Command *self, const Options *options, json_t *summary);

struct Command {
    const char *name, *operands;
    int operand_count;
    unsigned options; /* beside the common ones */
    const char *purpose, *details;
    CommandFunction *run;
    const Step *step; /* if it turns files into files */
};

/* Ends with a command that has no name. */
extern const Command COMMANDS[];

#define TIMED_STEPS \
    "decode, clusterize, track, fit-tpc, compress, decompress, reconstruct or fit-its"

const Command *find_command(const char *name);

CommandFunction command_info, command_selftest, command_settings, command_simulate, command_step,
    command_verify, command_bench;

extern const Step DECODE, ENCODE, CLUSTERIZE, CLUSTERIZE_LABELS, CLUSTERIZE_PAGES, COMPRESS,
    DECOMPRESS, COMPRESS_O2, DECOMPRESS_O2, RECONSTRUCT, TRACK, FIT_TPC, FIT_ITS;

#endif
