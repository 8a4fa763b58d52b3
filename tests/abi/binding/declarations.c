#include "declarations.h"

#include <stddef.h>

/* clang-format off */
static const struct { uint32_t time; float charge; uint8_t sector, row; uint16_t pad; } DIGITS[] = {
    {7, 20, 0, 5, 9}, {7, 60, 0, 5, 10}, {7, 20, 0, 5, 11}};
static const uint64_t LABELS[] = {42}, LABEL_OFFSETS[] = {0, 0, 1, 1};
static const uint32_t EMPTY_PAGE[2048] = {7 | 64 << 8 | 15 << 16, [2] = 64 << 16, [12] = 2};
static const int32_t ROAD[] = {-1, -1, -1, -1, -1, -1, -1};
static const uint16_t PADS[] = {8};
static const float FIELD[30] = {[20] = 1};
static const _Alignas(8) char START[16] = "\x89TPC\r\n\x1a\n\1\0\0\0\0\1";
static uint64_t room[8];

const Word WORDS[] = {
    {"context", HANDLE}, {"detector", HANDLE}, {"decoder", HANDLE}, {"clusterizer", HANDLE},
    {"tracker", HANDLE}, {"tpc_fitter", HANDLE}, {"compressor", HANDLE}, {"decompressor", HANDLE},
    {"o2_compressor", HANDLE}, {"o2_decompressor", HANDLE}, {"its_fitter", HANDLE},

    {"buffer", BUFFER, room, 1, 8}, {"archive", BUFFER, NULL, 1}, {"flat", BUFFER, NULL, 1},
    {"counts", BUFFER, NULL, 2}, {"attachment", BUFFER, NULL, 2}, {"road", BUFFER, ROAD, 3, 7},
    {"digits", BUFFER, DIGITS, 4, 3}, {"decoded", BUFFER, NULL, 4}, {"clusters", BUFFER, NULL, 5},
    {"tracks", BUFFER, NULL, 6}, {"fitted", BUFFER, NULL, 6},
    {"hits", BUFFER, NULL, 7}, {"fitted_hits", BUFFER, NULL, 7},
    {"its_hits", BUFFER, NULL, 8}, {"its_tracks", BUFFER, NULL, 9},
    {"labels", BUFFER, LABELS, 10, 1}, {"offsets", BUFFER, LABEL_OFFSETS, 10, 4},
    {"cluster_labels", BUFFER, NULL, 10}, {"cluster_offsets", BUFFER, NULL, 10},
    {"page", BUFFER, EMPTY_PAGE, 11, 1}, {"extras", BUFFER, NULL, 12},

    {"absent", ABSENT}, {"room", POINTER, room}, {"pads", POINTER, PADS},
    {"field", POINTER, FIELD}, {"start", POINTER, START},
    {"new_context", PLACE, "context"}, {"new_detector", PLACE, "detector"},
    {"new_buffer", PLACE, "buffer"}, {"new", PLACE}, /* of the function's own type */

    {"record", INT32, NULL, 1, 13}, {"memory", INT32, NULL, 0, 3}, {"flags", INT32, NULL, 0, 2},
    {"status", INT32, NULL, 1, 9}, {"chunk_fault", INT32, NULL, 1, 6},
    {"page_fault", INT32, NULL, 1, 10}, {"backend", INT32, NULL, 0, 3},
    {"chunk", INT32, NULL, 0, 1}, {"setting", INT32, NULL, 0, 1000}, {"count", INT32, NULL, 1, 257},
    {"zero", INT32, NULL, 0, 1}, {"threads", INT32, NULL, 1},
    {"0", INT64, NULL, 0}, {"1", INT64, NULL, 1}, {"16", INT64, NULL, 16}, {"30", INT64, NULL, 30},
    {"1.0", REAL},

    {"options", INPUT, "'cpu? 0~ flags threads~ absent absent 0~ 0~ 0~ 0~"},
    {"geometry", INPUT, "count count pads 0~ 0~ 0~ 0~ 0~ zero zero"},
    {"call_size", INPUT, "1 1 1 1 1 1 1 1 1 memory memory"},
    {"page_list", INPUT, "[page 1"}, /* a pointer to it */
    {"digits_in", INPUT, "digits 0~ labels offsets"},
    {"digits_out", INPUT, "decoded 0~ absent absent"},
    {"labelled", INPUT, "clusters counts cluster_labels cluster_offsets"},
    {"unlabelled", INPUT, "clusters counts absent absent"},
    {"tracks_in", INPUT, "tracks hits attachment? 0~"},
    {"tracks_out", INPUT, "tracks hits attachment? extras?"},
    {"fitted_out", INPUT, "fitted fitted_hits absent extras?"},
    {"roads", INPUT, "its_hits road"},

    {"context_info", OUTPUT, .length = 88}, {"buffer_info", OUTPUT, .length = 56},
    {"geometry_info", OUTPUT, .length = 72}, {"setting_info", OUTPUT, .length = 56},
    {"bound", OUTPUT, .length = 104}, {"page_report", OUTPUT, .length = 192},
    {"archive_info", OUTPUT, .length = 112}, {"chunk_info", OUTPUT, .length = 40},
    {"archive_bits", OUTPUT, .length = 88}, {"o2_info", OUTPUT, .length = 48}};

#define PROCESSOR(name, detector, setting, call)    \
    {name "_create", "context " detector " new"},   \
    {name "_destroy", name "?"},                    \
    {name "_set", name " '" setting " 1.0"},        \
    {name "_get", name " '" setting " room"},       \
    {name "_bound_memory", name " call_size bound"},\
    {name "_start", name " " call},                 \
    {name "_wait", name},                           \
    {name "_run", name " " call}

const Function FUNCTIONS[] = {
    {"last_error", "", NAME}, {"version", "", NAME}, {"version_number", "", NUMBER},
    {"status_name", "status", NAME}, {"backend_name", "backend", NAME},
    {"chunk_fault_name", "chunk_fault", NAME}, {"page_fault_name", "page_fault", NAME},

    {"setting_count", "", NUMBER},
    {"setting_describe", "setting setting_info"},
    {"setting_find", "'reject setting_info"},

    {"context_create", "options? new_context"},
    {"context_destroy", "context?"},
    {"context_describe", "context context_info"},

    {"buffer_create", "context record memory new_buffer"},
    {"buffer_wrap", "context record memory room 1 16 new_buffer"},
    {"buffer_wrap_const", "context record memory room 1 new_buffer"},
    {"buffer_destroy", "buffer*?"},
    {"buffer_describe", "buffer* buffer_info"},
    {"buffer_resize", "buffer* 16"},
    {"buffer_write", "buffer* room 16"},
    {"buffer_read", "buffer* 0 1 room"},
    {"buffer_copy", "flat buffer"},

    {"detector_create", "geometry? new_detector"},
    {"detector_destroy", "detector?"},
    {"detector_describe", "detector geometry_info"},
    {"detector_set_gain", "detector absent 0"},
    {"detector_set_channel_map", "detector absent 0"},
    {"detector_set_field_map", "detector field 30"},

    PROCESSOR("decoder", "detector?", "skip_bad_pages", "page_list digits_out"),
    {"decoder_report_pages", "decoder page_report"},

    {"clusterizer_start_pages", "clusterizer page_list unlabelled"},
    {"clusterizer_run_pages", "clusterizer page_list unlabelled"},
    {"clusterizer_report_pages", "clusterizer page_report"},
    PROCESSOR("clusterizer", "detector?", "skip_bad_pages", "digits_in labelled"),

    PROCESSOR("tracker", "detector?", "mass_gev", "unlabelled tracks_out"),
    PROCESSOR("tpc_fitter", "detector?", "mass_gev", "unlabelled tracks_in fitted_out"),
    PROCESSOR("its_fitter", "detector?", "mass_gev", "roads its_tracks"),

    PROCESSOR("o2_compressor", "detector?", "differences", "unlabelled tracks_in? flat"),
    {"o2_describe", "flat o2_info"},
    PROCESSOR("compressor", "detector?", "find_tracks", "unlabelled tracks_in? archive"),
    {"archive_measure_head", "start 16~ room"},
    {"archive_describe", "archive archive_info"},
    {"archive_describe_chunk", "archive chunk chunk_info"},
    {"archive_estimate_bits", "archive archive_bits"},
    {"archive_create_detector", "archive new_detector"},

    PROCESSOR("o2_decompressor", "detector?", "decoded_time_shift", "flat unlabelled"),
    PROCESSOR("decompressor", "", "skip_bad_chunks", "archive unlabelled"),
    {"decompressor_report_chunk", "decompressor chunk chunk_info"}};
/* clang-format on */

const int WORD_COUNT = sizeof WORDS / sizeof *WORDS;
const int FUNCTION_COUNT = sizeof FUNCTIONS / sizeof *FUNCTIONS;
