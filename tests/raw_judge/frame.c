#include "raw_judge/frame.h"

void push_digit(DigitList *digits, tpcgpu_digit digit)
{
    if (digits->count == digits->capacity) {
        digits->capacity = 2 * digits->capacity + 64;
        digits->at = must_reallocate(digits->at, digits->capacity, sizeof digit);
    }
    digits->at[digits->count++] = digit;
}

uint64_t cell_of(const tpcgpu_digit *digit)
{
    return (uint64_t)digit->sector << 56 | (uint64_t)digit->time << 24 |
           (uint64_t)digit->row << 16 | digit->pad;
}

static int compare_cells(const void *a, const void *b)
{
    return (cell_of(a) > cell_of(b)) - (cell_of(a) < cell_of(b));
}

void sort_digits(DigitList *digits)
{
    if (digits->count) qsort(digits->at, digits->count, sizeof *digits->at, compare_cells);
}

bool same_digits(DigitList actual, DigitList expected)
{
    if (actual.count != expected.count)
        return FAILURE("there are %zu digits, not %zu", (size_t)actual.count,
                       (size_t)expected.count);
    for (size_t i = 0; i < actual.count; i++) {
        const tpcgpu_digit *a = &actual.at[i], *b = &expected.at[i];
        if (memcmp(a, b, sizeof *a) != 0)
            return FAILURE("digit %zu has (sector, time, row, pad, charge) = (%u, %u, %u, %u, %g), "
                           "not (%u, %u, %u, %u, %g)",
                           i, a->sector, a->time, a->row, a->pad, a->charge, b->sector, b->time,
                           b->row, b->pad, b->charge);
    }
    return true;
}

uint8_t *page_bytes(const Frame *frame, uint32_t page) { return (uint8_t *)&frame->pages[page]; }

uint32_t push_page(Frame *frame, const tpcgpu_page *page)
{
    const tpcgpu_page copy = *page;
    if (frame->count == frame->capacity) {
        frame->capacity = 2 * frame->capacity + 2;
        frame->pages = must_reallocate(frame->pages, frame->capacity, PAGE_BYTES);
    }
    frame->pages[frame->count] = copy;
    return frame->count++;
}

uint32_t push_frame(Frame *frame, Frame other)
{
    const uint32_t first = frame->count;
    for (uint32_t i = 0; i < other.count; i++) push_page(frame, &other.pages[i]);
    free(other.pages);
    return first;
}

void remove_page(Frame *frame, uint32_t page)
{
    frame->count--;
    memmove(frame->pages + page, frame->pages + page + 1,
            (frame->count - page) * sizeof(tpcgpu_page));
}

Frame encode_frame(RawFormat format, DigitList digits, bool keep_empty)
{
    Frame frame = {.first_orbit = format.first_orbit, .memory = TPCGPU_MEMORY_DEVICE};
    RawEncoder *encoder = raw_encoder_create(&format);
    if (!encoder) abort();
    for (uint64_t first = 0, end = 0; first < digits.count; first = end) {
        const uint32_t sector = digits.at[first].sector;
        while (end < digits.count && digits.at[end].sector == sector) end++;
        RawSector encoded;
        if (!raw_encode_sector(encoder, sector, digits.at + first, end - first, &encoded)) abort();
        const Frame all = {.pages = encoded.pages};
        for (uint32_t i = 0; i < encoded.page_count; i++)
            if (keep_empty || get_field(&all, i, RDH_USED) > HEADER_BYTES)
                push_page(&frame, &all.pages[i]);
        free(encoded.pages);
    }
    free(encoder);
    return frame;
}

uint32_t read_bits(const uint8_t *bytes, uint32_t first_bit, uint32_t bits)
{
    uint64_t window = 0;
    for (uint32_t end = (first_bit + bits + 7) / 8; end > first_bit / 8; end--)
        window = window << 8 | bytes[end - 1];
    return (uint32_t)(window >> first_bit % 8 & ((UINT64_C(1) << bits) - 1));
}

void write_bits(uint8_t *bytes, uint32_t first_bit, uint32_t bits, uint32_t value)
{
    for (uint32_t bit = first_bit; bit < first_bit + bits; bit++, value >>= 1)
        bytes[bit / 8] = (uint8_t)((bytes[bit / 8] & ~(1u << bit % 8)) | (value & 1) << bit % 8);
}

static const struct {
    uint8_t byte, bit, bits;
} PLACES[FIELD_COUNT] = {
    [RDH_VERSION] = {0, 0, 8},   [RDH_SIZE] = {1, 0, 8},    [RDH_LINK] = {2, 0, 6},
    [RDH_ENDPOINT] = {2, 6, 1},  [RDH_CRU] = {2, 7, 9},     [RDH_DISTANCE] = {8, 0, 16},
    [RDH_USED] = {10, 0, 16},    [RDH_PACKET] = {13, 0, 8}, [RDH_ORBIT] = {20, 0, 32},
    [RDH_COUNTER] = {36, 0, 16}, [RDH_TYPE] = {48, 0, 32},  [ZS_VERSION] = {0, 0, 8},
    [ZS_SPAN] = {1, 0, 8},       [ZS_CRU] = {2, 0, 16},     [ZS_TIME_OFFSET] = {4, 0, 16},
    [ZS_SAMPLES] = {6, 0, 16},   [ZS_FIRST] = {8, 0, 16},   [ZS_RECORDS] = {10, 0, 16},
    [ZS_FLAGS] = {12, 0, 8},     [ZS_MAGIC] = {15, 0, 8}};

uint32_t field_maximum(Field field) { return UINT32_MAX >> (32 - PLACES[field].bits); }

static uint32_t first_bit_of(const Frame *frame, uint32_t page, Field field)
{
    uint32_t start = 0;
    if (field >= ZS_VERSION)
        start = get_field(frame, page, RDH_LINK) == 22 ? get_field(frame, page, RDH_USED) - 16
                                                       : HEADER_BYTES;
    return 8 * (start + PLACES[field].byte) + PLACES[field].bit;
}

uint32_t get_field(const Frame *frame, uint32_t page, Field field)
{
    return read_bits(page_bytes(frame, page), first_bit_of(frame, page, field), PLACES[field].bits);
}

void set_field(Frame *frame, uint32_t page, Field field, uint32_t value)
{
    write_bits(page_bytes(frame, page), first_bit_of(frame, page, field), PLACES[field].bits,
               value);
}

uint32_t payload_start(uint32_t version) { return version <= 2 ? 72 : version == 3 ? 80 : 64; }

uint32_t push_draft(Frame *frame, Draft draft, const uint8_t *payload, uint32_t bytes)
{
    const uint32_t start = payload_start(draft.version);
    const uint32_t used = start + bytes + (draft.version == 4 ? 16 : 0);
    const uint32_t link = draft.version <= 2 ? 15 : draft.version + 18;
    const uint32_t values[FIELD_COUNT] = {[RDH_VERSION] = 7,
                                          [RDH_SIZE] = HEADER_BYTES,
                                          [RDH_LINK] = link,
                                          [RDH_ENDPOINT] = draft.endpoint,
                                          [RDH_CRU] = draft.cru,
                                          [RDH_USED] = used,
                                          [RDH_ORBIT] = frame->first_orbit + draft.orbit,
                                          [RDH_COUNTER] = draft.counter,
                                          [RDH_TYPE] = 2,
                                          [ZS_VERSION] = draft.version,
                                          [ZS_SPAN] = draft.span,
                                          [ZS_CRU] = draft.cru,
                                          [ZS_TIME_OFFSET] = draft.time_offset,
                                          [ZS_SAMPLES] = draft.samples,
                                          [ZS_FIRST] = draft.first,
                                          [ZS_RECORDS] = draft.records,
                                          [ZS_FLAGS] = draft.flags,
                                          [ZS_MAGIC] = 0xFD};
    tpcgpu_page blank;
    memset(&blank, 0xE7, PAGE_BYTES);
    memset(&blank, 0, used);
    if (bytes) memcpy((uint8_t *)&blank + start, payload, bytes);
    const uint32_t page = push_page(frame, &blank);
    for (Field field = 0; field < (draft.version <= 2 ? ZS_FIRST : FIELD_COUNT); field++)
        set_field(frame, page, field, values[field]);
    return page;
}

/* Records of 80, 1 and 2 samples have 133, 7 and 8 bytes. The last two make any sum from 42 on. */
void fill_with_records(Draft *draft, uint32_t card, uint8_t *payload, uint32_t bytes)
{
    for (uint32_t crossing = draft->time_offset; bytes; crossing += 8) {
        const uint32_t size = bytes >= 133 + 42 ? 133 : bytes % 7 ? 8 : 7;
        write_bits(payload, 0, 16, 1 | crossing << 4);
        if (size == 133) {
            payload[2] = (uint8_t)(card | 0x20);
            memset(payload + 3, 0xFF, 10);
            for (uint32_t i = 13; i < size; i++) payload[i] = (uint8_t)(i * crossing / 8 & 0x37);
        } else {
            const uint8_t rest[] = {(uint8_t)card, 1, size == 7 ? 1 : 3, 0x55, 0x01, 0x09};
            memcpy(payload + 2, rest, size - 2);
        }
        draft->records++;
        draft->samples += size == 133 ? 80 : size - 6;
        payload += size;
        bytes -= size;
    }
}
