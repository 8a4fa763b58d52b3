/* A line that is mostly words is taken for a title. That cannot hide a fault, since the tables must
 * give every channel and every pad exactly once. */
#include "pad_tables.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "raw/regions.h"
#include "report.h"

enum { TABLES = 4, COLUMNS = 14, MAX_TABLE_BYTES = 16 << 20 };
enum { ROW = 1, PAD = 2, REGION = 8, CARD = 9, CHIP = 12, CHIP_CHANNEL = 13 };
enum { CHIPS = 5, CHIP_CHANNELS = 32, PIN_GROUPS = 5, GROUP_PINS = 16 };

static const char *const NAMES[TABLES] = {"TABLE-IROC.txt", "TABLE-OROC1.txt", "TABLE-OROC2.txt",
                                          "TABLE-OROC3.txt"};
static const uint32_t FIRST_REGION[TABLES + 1] = {0, 4, 6, 8, TPCGPU_REGIONS};

typedef struct Table {
    char *path;
    uint32_t first_region, end_region;
    uint32_t line, last_title; /* counted from 1 */
    const uint16_t *pads_per_row;
    uint8_t *map;
    uint32_t line_of_pad[TPCGPU_MAX_ROWS][UINT8_MAX + 1]; /* 0 until it has a channel */
} Table;

typedef struct Fields {
    uint32_t count, numbers;
    struct {
        const char *text;
        int length;
        double value; /* NAN unless it is a number */
    } at[COLUMNS];
} Fields;

#define BAD_LINE(table, format, ...) \
    FAILURE("%s, line %u: " format, (table)->path, (table)->line, __VA_ARGS__)

/* In any letter case; to be freed, or NULL. */
static char *find_table(const char *directory, const char *name)
{
    char *path = must_format("%s/%s", directory, name);
    if (!access(path, F_OK)) return path;
    free(path);
    path = NULL;
    DIR *listing = opendir(directory);
    if (!listing) return NULL;
    for (const struct dirent *entry; !path && (entry = readdir(listing));)
        if (!strcasecmp(entry->d_name, name)) path = must_format("%s/%s", directory, entry->d_name);
    closedir(listing);
    return path;
}

bool has_pad_tables(const char *directory)
{
    bool found = false;
    for (int i = 0; i < TABLES; i++) {
        char *path = find_table(directory, NAMES[i]);
        found |= path != NULL;
        free(path);
    }
    return found;
}

static Fields split_at(const char *line, const char *separators)
{
    Fields fields = {0};
    for (const char *at = line; *(at += strspn(at, separators)); fields.count++) {
        const size_t length = strcspn(at, separators);
        char *end;
        const double value = strtod(at, &end);
        const bool is_number = end == at + length;
        fields.numbers += is_number;
        if (fields.count < COLUMNS) {
            fields.at[fields.count].text = at;
            fields.at[fields.count].length = (int)length;
            fields.at[fields.count].value = is_number ? value : NAN;
        }
        at += length;
    }
    return fields;
}

/* Commas separate the fields, unless they are the decimal commas of the pad's position. */
static Fields split(const char *line)
{
    static const char SEPARATORS[] = ", \t;|\"";
    const Fields fields = split_at(line, SEPARATORS);
    if (fields.count <= COLUMNS) return fields;
    const Fields with_decimal_commas = split_at(line, SEPARATORS + 1);
    return with_decimal_commas.count >= COLUMNS ? with_decimal_commas : fields;
}

/* Gives the field less `first`, which must be below `count`. */
static bool take(const Table *table, const Fields *fields, int column, const char *name,
                 uint32_t first, uint32_t count, uint32_t *index)
{
    const double value = fields->at[column].value;
    if (!(value >= first && value < first + count && value == floor(value)))
        return BAD_LINE(table, "the %s, in column %d, is '%.*s', but must be from %u to %u", name,
                        column + 1, fields->at[column].length, fields->at[column].text, first,
                        first + count - 1);
    *index = (uint32_t)value - first;
    return true;
}

/* The tables count cards over the sector. A card serves two regions. */
static uint32_t first_card(uint32_t region)
{
    return region < 2 ? 0 : first_card(region - 2) + region_cards(region - 2);
}

/* The link interleaves five groups of pins, two pins at a time. */
static uint32_t link_channel(uint32_t region, uint32_t pin)
{
    const uint32_t turn = (pin / GROUP_PINS + PIN_GROUPS - region % 2) % PIN_GROUPS;
    return 2 * (pin % GROUP_PINS / 2 * PIN_GROUPS + turn) + pin % 2;
}

static bool wire(Table *table, uint8_t *entry, uint32_t row, uint32_t pad)
{
    if (entry[0] == row && entry[1] == pad) return true;
    if (entry[0] != UNWIRED)
        return BAD_LINE(table, "its card, chip and chip channel are also those of line %u",
                        table->line_of_pad[entry[0]][entry[1]]);
    if (table->line_of_pad[row][pad])
        return BAD_LINE(table, "pad %u of row %u is also that of line %u", pad, row,
                        table->line_of_pad[row][pad]);
    table->line_of_pad[row][pad] = table->line;
    entry[0] = (uint8_t)row;
    entry[1] = (uint8_t)pad;
    return true;
}

static bool read_line(Table *table, const char *line)
{
    const Fields fields = split(line);
    if (!fields.count) return true;
    if (fields.numbers < COLUMNS / 2 || *fields.at[0].text == '#') {
        table->last_title = table->line;
        return true;
    }
    if (fields.count != COLUMNS)
        return BAD_LINE(table, "it has %u columns, not %d", fields.count, COLUMNS);
    uint32_t region, row, pad, card, chip, chip_channel;
    if (!take(table, &fields, REGION, "region", table->first_region,
              table->end_region - table->first_region, &region))
        return false;
    region += table->first_region;
    if (!take(table, &fields, ROW, "row", region_first_row(region), region_rows(region), &row))
        return false;
    row += region_first_row(region);
    if (!take(table, &fields, PAD, "pad", 0, table->pads_per_row[row], &pad) ||
        !take(table, &fields, CARD, "card", first_card(region), region_cards(region), &card) ||
        !take(table, &fields, CHIP, "chip", 0, CHIPS, &chip) ||
        !take(table, &fields, CHIP_CHANNEL, "chip channel", 0, CHIP_CHANNELS, &chip_channel))
        return false;
    const uint32_t pin = chip * CHIP_CHANNELS + chip_channel;
    if (pin / TPCGPU_CARD_CHANNELS != region % 2)
        return BAD_LINE(table, "channel %u of chip %u does not serve region %u", chip_channel, chip,
                        region);
    const uint32_t channel = link_channel(region, pin % TPCGPU_CARD_CHANNELS);
    return wire(table, table->map + channel_map_index(region, card, channel), row, pad);
}

static bool read_lines(Table *table, char *text)
{
    while (*text) {
        char *end = text + strcspn(text, "\r\n"), *next = end + (*end == '\r');
        next += *next == '\n';
        *end = '\0';
        table->line++;
        if (!read_line(table, text)) return false;
        text = next;
    }
    return true;
}

/* A region has as many channels as pads, so then it has every channel too. */
static bool has_every_pad(const Table *table)
{
    for (uint32_t row = region_first_row(table->first_region);
         row < region_first_row(table->end_region); row++)
        for (uint32_t pad = 0; pad < table->pads_per_row[row]; pad++) {
            if (table->line_of_pad[row][pad]) continue;
            failure_record("%s has no line for pad %u of row %u among its %u lines", table->path,
                           pad, row, table->line);
            if (table->last_title)
                failure_record("%s; line %u is not %d numbers, and was passed over",
                               failure_message(), table->last_title, COLUMNS);
            return false;
        }
    return true;
}

static bool read_table(Table *table)
{
    char *text = text_load(table->path, MAX_TABLE_BYTES);
    const bool ok = text && read_lines(table, text) && has_every_pad(table);
    free(text);
    return ok;
}

bool read_pad_tables(const char *directory, uint8_t map[TPCGPU_CHANNEL_MAP_BYTES])
{
    tpcgpu_geometry alice = {.struct_size = sizeof alice};
    tpcgpu_detector *detector = NULL;
    bool ok = succeeded(tpcgpu_detector_create(NULL, &detector)) &&
              succeeded(tpcgpu_detector_describe(detector, &alice));
    memset(map, UNWIRED, TPCGPU_CHANNEL_MAP_BYTES);
    for (int i = 0; ok && i < TABLES; i++) {
        Table *table = must_allocate(1, sizeof *table);
        table->path = find_table(directory, NAMES[i]);
        table->first_region = FIRST_REGION[i];
        table->end_region = FIRST_REGION[i + 1];
        table->pads_per_row = alice.pads_per_row;
        table->map = map;
        ok = table->path ? read_table(table) : FAILURE("%s has no %s", directory, NAMES[i]);
        free(table->path);
        free(table);
    }
    tpcgpu_detector_destroy(detector);
    return ok;
}
