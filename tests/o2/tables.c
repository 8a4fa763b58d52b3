/* The model's constants come from the host's libm, and must be O2's to the bit. */
#include <zlib.h>

#include "common/o2/tables.h"
#include "o2/frames.h"

START_TEST(the_constants_are_those_of_o2)
{
    static const uint32_t sines[O2_FRAMES] = {
        0x3e31d0d9, 0x3f000003, 0x3f441b81, 0x3f708fb5, 0x3f800000, 0x3f708fad,
        0x3f441b75, 0x3effffe6, 0x3e31d08d, 0xbe31d07d, 0xbeffffdf, 0xbf441b73,
        0xbf708fae, 0xbf800000, 0xbf708fb5, 0xbf441b80, 0xbf000003, 0xbe31d0d9};
    static const uint32_t cosines[O2_FRAMES] = {
        0x3f7c1c5c, 0x3f5db3d6, 0x3f248db6, 0x3eaf1d35, 0xb52bbbd3, 0xbeaf1d5d,
        0xbf248dc4, 0xbf5db3df, 0xbf7c1c60, 0xbf7c1c60, 0xbf5db3e1, 0xbf248dc7,
        0xbeaf1d59, 0xb52bbbd3, 0x3eaf1d35, 0x3f248db7, 0x3f5db3d6, 0x3f7c1c5c};
    static const float no_lengths[O2_SECTOR_ROWS];
    static const uint16_t no_pads[O2_SECTOR_ROWS];
    O2Tables tables;
    o2_fill_tables(&tables, &(tpcgpu_o2_rows){no_lengths, no_lengths, no_pads});
    ck_assert_mem_eq(tables.sine, sines, sizeof sines);
    ck_assert_mem_eq(tables.cosine, cosines, sizeof cosines);
    ck_assert_uint_eq(crc32(0, (const Bytef *)tables.material, sizeof tables.material), 0x0bd08e72);
}
END_TEST

void add_table_tests(Suite *suite)
{
    tcase_add_test(add_case(suite, "tables", ""), the_constants_are_those_of_o2);
}
