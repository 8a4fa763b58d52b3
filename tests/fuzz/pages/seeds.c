/* Writes the fuzzer's first inputs, made from the encoder's pages, into the current directory. */
#include <stdio.h>

#include "fuzz/pages/input.h"
#include "raw/made_up_map.h"

/* In the second orbit, and later than the records that fill a page. */
enum { SEED_BIN = 600, FIRST_CROSSING = 4 };

static uint8_t channel_map[TPCGPU_CHANNEL_MAP_BYTES];

/* Every `step`th pad of two rows, in two time bins. */
static Frame seed_frame(uint32_t version, uint32_t row, uint32_t pads, uint32_t step)
{
    DigitList digits = {0};
    for (uint32_t i = 0; i < 4; i++)
        for (uint32_t pad = i; pad < pads; pad += step)
            push_digit(&digits, (tpcgpu_digit){SEED_BIN + i / 2, (float)(9 + pad * 7 % 50), 1,
                                               row + i % 2, pad});
    const Frame frame = encode_frame((RawFormat){version, 0, NULL, channel_map}, digits, false);
    free(digits.at);
    return frame;
}

static PageRecipe recipe_of(const Frame *frame, uint32_t page)
{
    const uint32_t version = get_field(frame, page, ZS_VERSION);
    const uint32_t end = get_field(frame, page, RDH_USED) - (version == 4 ? 16 : 0);
    return (PageRecipe){.version = version - 1,
                        .endpoint = get_field(frame, page, RDH_ENDPOINT),
                        .counts_samples = true,
                        .cru = get_field(frame, page, RDH_CRU),
                        .orbit = get_field(frame, page, RDH_ORBIT),
                        .span = get_field(frame, page, ZS_SPAN),
                        .records = version >= 3 ? get_field(frame, page, ZS_RECORDS) : 0,
                        .time_offset = get_field(frame, page, ZS_TIME_OFFSET),
                        .flags = version == 4 ? get_field(frame, page, ZS_FLAGS) : 0,
                        .payload_bytes = end - payload_start(version)};
}

static void put_page(FILE *file, PageRecipe recipe, const uint8_t *payload)
{
    fwrite(&recipe, sizeof recipe, 1, file);
    fwrite(payload, 1, recipe.payload_bytes, file);
}

/* As a full page that ends after `cut` bytes of the first record, and one with all the rest. */
static void put_cut_page(FILE *file, PageRecipe recipe, const uint8_t *payload, uint32_t cut,
                         uint32_t record_bytes)
{
    PageRecipe full = recipe, rest = recipe;
    full.is_filled = true;
    full.time_offset = FIRST_CROSSING;
    full.span = 200;
    full.records = 1;
    full.flags = CONTINUES;
    full.payload_bytes = cut;
    put_page(file, full, payload);
    rest.follows = true;
    rest.first = record_bytes - cut;
    rest.records--;
    rest.payload_bytes -= cut;
    put_page(file, rest, payload + cut);
}

/* Of version 4. The second record is known by its time, which is a bin later. */
static uint32_t first_record_bytes(const uint8_t *payload)
{
    uint32_t bytes = 2;
    while (read_bits(payload + bytes, 4, 12) != read_bits(payload, 4, 12) + 8) bytes++;
    return bytes;
}

static void write_seed(Frame frame, uint32_t cut)
{
    static uint32_t seeds;
    char name[16];
    snprintf(name, sizeof name, "seed%u", seeds++);
    FILE *file = fopen(name, "wb");
    if (!file) abort();
    fwrite(&(FrameRecipe){.first_orbit = seeds % 4, .buffer_pages = 1}, sizeof(FrameRecipe), 1,
           file);
    for (uint32_t page = 0; page < frame.count; page++) {
        const PageRecipe recipe = recipe_of(&frame, page);
        const uint8_t *payload = page_bytes(&frame, page) + payload_start(recipe.version + 1u);
        if (cut) put_cut_page(file, recipe, payload, cut, first_record_bytes(payload));
        else put_page(file, recipe, payload);
    }
    if (fclose(file)) abort();
    free(frame.pages);
}

int main(void)
{
    made_up_channel_map(0, channel_map);
    for (uint32_t version = 1; version <= 4; version++) {
        write_seed(seed_frame(version, 0, 6, 1), 0);
        write_seed(seed_frame(version, 16, 76, 9), 0);
        write_seed(seed_frame(version, 150, 138, 30), 0);
        for (uint32_t other = version; other <= 4; other++) {
            Frame both = seed_frame(version, 70, 5, 2);
            push_frame(&both, seed_frame(other, 71, 5, 1));
            write_seed(both, 0);
        }
    }
    for (uint32_t cut = 1; cut < 10; cut += 2) write_seed(seed_frame(4, 100, 12, 1), cut);
    return EXIT_SUCCESS;
}
