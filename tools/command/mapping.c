#include "mapping.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "npy/reader.h"
#include "pad_tables.h"
#include "raw/made_up_map.h"
#include "report.h"

#define TABLES_IN_O2 "share/Detectors/TPC/files"
#define MAP_FILE "channel_map.npy"
#define WHAT_IT_TAKES "a .npy file, or the directory of O2's TABLE-*.txt"

static bool read_array(const char *path, uint8_t map[TPCGPU_CHANNEL_MAP_BYTES])
{
    static const uint64_t SHAPE[] = {TPCGPU_REGIONS, TPCGPU_REGION_CARDS, TPCGPU_CARD_CHANNELS, 2};
    NpyReader reader;
    if (!npy_open(&reader, path, &NPY_U8))
        return FAILURE("%s; --mapping takes " WHAT_IT_TAKES, failure_message());
    const NpyHeader *header = &reader.header;
    bool ok = header->rank == COUNT(SHAPE) && !memcmp(header->shape, SHAPE, sizeof SHAPE);
    if (ok) {
        ok = npy_read(&reader, 0, TPCGPU_CHANNEL_MAP_BYTES, map);
    } else {
        npy_blame_shape(&reader);
        failure_record("%s, but a channel map has (%d, %d, %d, 2)", failure_message(),
                       TPCGPU_REGIONS, TPCGPU_REGION_CARDS, TPCGPU_CARD_CHANNELS);
    }
    npy_close(&reader);
    return ok;
}

static bool has_file(const char *directory, const char *name)
{
    char *path = must_format("%s/%s", directory, name);
    const bool found = !access(path, F_OK);
    free(path);
    return found;
}

static bool read_directory(Mapping *mapping, const char *directory)
{
    const bool is_o2_root = has_file(directory, TABLES_IN_O2);
    mapping->source = must_format(is_o2_root ? "%s/" TABLES_IN_O2 : "%s", directory);
    if (has_pad_tables(mapping->source)) return read_pad_tables(mapping->source, mapping->map);
    if (has_file(directory, MAP_FILE)) {
        free(mapping->source);
        mapping->source = must_format("%s/" MAP_FILE, directory);
        return read_array(mapping->source, mapping->map);
    }
    if (has_file(mapping->source, "TABLE-IROC.txt.xz"))
        return FAILURE("the tables in %s are packed; unpack them with 'xz -dk'", mapping->source);
    return FAILURE("%s has no TABLE-IROC.txt%s", mapping->source,
                   is_o2_root ? "" : ", and no " TABLES_IN_O2);
}

static bool read_path(Mapping *mapping, const char *path)
{
    struct stat status;
    const bool is_made_up = !strcmp(path, MADE_UP_MAPPING);
    if (!is_made_up && !stat(path, &status) && S_ISDIR(status.st_mode))
        return read_directory(mapping, path);
    mapping->source = must_format("%s", path);
    if (is_made_up) made_up_channel_map(0, mapping->map);
    return is_made_up || read_array(path, mapping->map);
}

static bool install(const Mapping *mapping, tpcgpu_detector *detector)
{
    return tpcgpu_detector_set_channel_map(detector, mapping->map, sizeof mapping->map) ==
               TPCGPU_OK ||
           FAILURE("%s: %s", mapping->source, tpcgpu_last_error());
}

static bool read_default(Mapping *mapping, const char *root)
{
    return access(root, F_OK) ? FAILURE("%s does not exist", root) : read_directory(mapping, root);
}

bool mapping_load(Mapping *mapping, const char *path, tpcgpu_detector *detector)
{
    if (path && !*path) return USAGE_FAILURE("the path of --mapping is empty");
    if (path) return read_path(mapping, path) && install(mapping, detector);
    const char *root = getenv("O2_ROOT");
    const bool has_root = root && *root;
    if (has_root && read_default(mapping, root) && install(mapping, detector)) return true;
    free(mapping->source);
    mapping->source = NULL;
    mapping->absence =
        has_root ? must_format("O2_ROOT gives none (%s): pass --mapping with " WHAT_IT_TAKES,
                               failure_message())
                 : must_format("set O2_ROOT, or pass --mapping with " WHAT_IT_TAKES);
    return true;
}

void mapping_free(Mapping *mapping)
{
    free(mapping->source);
    free(mapping->absence);
}
