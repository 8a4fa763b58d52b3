/* The channel map, as an array and as O2's tables, which are written here from the made-up one. */
#include <stdio.h>

#include "raw/made_up_map.h"
#include "raw/regions.h"
#include "shell.h"

#define TABLES "o2/share/Detectors/TPC/files"
#define ENCODE "tpcgpu encode in out --detector sector.json --json"

static void write_region(FILE *file, const uint8_t *map, uint32_t region)
{
    static const uint32_t FIRST_CARD[] = {0, 15, 33, 51, 71};
    for (uint32_t card = 0; card < region_cards(region); card++)
        for (uint32_t c = 0; c < TPCGPU_CARD_CHANNELS; c++) {
            const uint8_t *entry = map + channel_map_index(region, card, c);
            const uint32_t pin =
                16 * ((c % 10 / 2 + region % 2) % 5) + 2 * (c / 10) + c % 2 + 80 * (region % 2);
            fprintf(file, "0\t%d\t%d\t-1.5\t2.25\t0\t0\t0\t%u\t%u\t0\t0\t%u\t%u\n", entry[0],
                    entry[1], region, FIRST_CARD[region / 2] + card, pin / 32, pin % 32);
        }
}

static void write_tables(const uint8_t *map)
{
    static const char *const NAMES[] = {"IROC", "IROC", "OROC1", "OROC2", "OROC3"};
    SUCCEEDS("mkdir -p " TABLES);
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        char *path = must_format(TABLES "/TABLE-%s.txt", NAMES[region / 2]);
        FILE *file = fopen(path, "a");
        ck_assert(file);
        write_region(file, map, region);
        ck_assert(!fclose(file));
        free(path);
    }
}

/* Every pad has its own pair of charges, so equal pages mean equal maps. */
static void write_every_pad(const uint8_t *map)
{
    tpcgpu_digit *digits = allocate_zeroed(TPCGPU_CHANNEL_MAP_BYTES, sizeof *digits);
    uint32_t pads[152] = {0};
    uint64_t length = 0;
    for (const uint8_t *entry = map; entry < map + TPCGPU_CHANNEL_MAP_BYTES; entry += 2)
        if (entry[0] < COUNT(pads)) pads[entry[0]]++;
    for (uint32_t time = 0; time < 2; time++)
        for (uint32_t row = 0; row < COUNT(pads); row++)
            for (uint32_t pad = 0; pad < pads[row]; pad++)
                digits[length++] = (tpcgpu_digit){time, (float)(time ? row : pad), 0, row, pad};
    write_array("in", "digits.npy", &NPY_DIGIT, 0, digits, length);
    free(digits);

    FILE *file = fopen("sector.json", "w");
    ck_assert(file);
    for (uint32_t row = 0; row < COUNT(pads); row++)
        fprintf(file, "%s%u", row ? ", " : "{\"pads_per_row\": [", pads[row]);
    ck_assert(fputs("]}", file) >= 0 && !fclose(file));
}

static void write_inputs(uint8_t map[TPCGPU_CHANNEL_MAP_BYTES])
{
    made_up_channel_map(0, map);
    write_tables(map);
    write_every_pad(map);
}

START_TEST(every_form_gives_the_same_map)
{
    static const char *const EDITS[] = {
        "sed 's/$/\\r/; G' | iconv -t UTF-16",
        "tr '\\t\\n' ' \\r' | head -c -1",
        "(printf '\\357\\273\\277'; sed 's/\\t/.0e0, /; s/\\t/, /g' | tac)",
        "(echo 2024 pad plane; echo 'index;row;pad'; tr '\\t.' ';,'; echo '# 1 2 3 4 5 6 7 8')",
    };
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    write_inputs(map);
    char *hash = printed_hash(SUCCEEDS(ENCODE " --mapping made-up"));
    SUCCEEDS("export O2_ROOT=o2; " ENCODE);
    assert_printed(hash);

    SUCCEEDS(
        "mkdir saved; edit() { cat " TABLES "/TABLE-$1.txt; }\n"
        "edit IROC | %s >saved/table-iroc.TXT; edit OROC1 | %s >saved/TABLE-OROC1.txt\n"
        "edit OROC2 | %s >saved/TABLE-OROC2.txt; edit OROC3 | %s >saved/TABLE-OROC3.txt\n" ENCODE
        " --mapping saved",
        EDITS[0], EDITS[1], EDITS[2], EDITS[3]);
    assert_printed(hash);

    int64_t *wide = allocate_zeroed(sizeof map, sizeof *wide);
    for (size_t i = 0; i < sizeof map; i++) wide[i] = map[i];
    write_raw_npy("map.npy", 1,
                  "{'descr': '<i8', 'fortran_order': False, 'shape': (10, 20, 80, 2)}", wide,
                  sizeof map * sizeof *wide);
    SUCCEEDS(ENCODE " --mapping map.npy");
    assert_printed(hash);
    write_raw_npy("map.npy", 1,
                  "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 10, 20, 80)}", map,
                  sizeof map);
    FAILS("(2, 10, 20, 80), but a channel map has (10, 20, 80, 2)", ENCODE " --mapping map.npy");
    free(wide);
    free(hash);
}
END_TEST

START_TEST(a_faulty_table_is_named_with_its_line)
{
    static const char *const FAULTS[][2] = {
        {"sed '7s/\\t0//'", "TABLE-IROC.txt, line 7: it has 13 columns"},
        {"sed '7s/\\t[0-9]*/\\tx/'", "line 7: the row, in column 2, is 'x'"},
        {"sed '1s/\\t0$/\\t1/'",
         "line 2: its card, chip and chip channel are also those of line 1"},
        {"sed '1s/0\\t0$/4\\t0/'", "line 1: channel 0 of chip 4 does not serve region 0"},
        {"sed '9s/.*/lost/'", "line 9 is not 14 numbers"},
        {"head -n 100", "TABLE-IROC.txt has no line for pad"},
        {"iconv -t UTF-16LE", "save it as UTF-8"}};
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    write_inputs(map);
    FAILS("has no TABLE-IROC.txt", "mv " TABLES "/TABLE-IROC.txt whole && " ENCODE " --mapping o2");
    for (size_t i = 0; i < COUNT(FAULTS); i++)
        FAILS(FAULTS[i][1], "%s <whole >" TABLES "/TABLE-IROC.txt && " ENCODE " --mapping o2",
              FAULTS[i][0]);
}
END_TEST

START_TEST(only_versions_3_and_4_need_a_map)
{
    uint8_t map[TPCGPU_CHANNEL_MAP_BYTES];
    write_inputs(map);
    const char *broken = "export O2_ROOT=o2; echo broken >" TABLES "/TABLE-OROC2.txt";
    SUCCEEDS("%s; " ENCODE " --page-version 2 && tpcgpu decode out back", broken);
    FAILS("set O2_ROOT, or pass --mapping", "unset O2_ROOT; " ENCODE);
    FAILS("TABLE-OROC2.txt has no line",
          "%s; " ENCODE " --page-version 3 --mapping made-up && tpcgpu decode out back", broken);
    assert_printed("pass --mapping");
}
END_TEST

void add_mapping_tests(Suite *suite)
{
    TCase *mapping = add_shell_case(suite, "mapping");
    tcase_add_test(mapping, every_form_gives_the_same_map);
    tcase_add_test(mapping, a_faulty_table_is_named_with_its_line);
    tcase_add_test(mapping, only_versions_3_and_4_need_a_map);
}
