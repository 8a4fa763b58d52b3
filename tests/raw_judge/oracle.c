#include "raw_judge/oracle.h"

#include "raw/regions.h"

typedef enum { SOUND, EMPTY, OTHER, BAD } Kind;

typedef struct Reading {
    const Readout *readout;
    const Frame *frame;
    uint32_t page;

    Kind kind;
    bool lost_record, has_stray_sample;
    uint32_t version, sector, region, endpoint;
    uint64_t first_bin, end_bin;
    DigitList digits;

    const uint8_t *bytes;
    uint32_t at, end;
    bool lacks_next_page;
    uint64_t cut_digits; /* of the record that continues */
    bool lost_cut_record;
} Reading;

static uint32_t field(const Reading *r, Field which) { return get_field(r->frame, r->page, which); }

static uint64_t bin_of(const Reading *r, uint32_t crossing)
{
    const uint32_t orbits = field(r, RDH_ORBIT) - r->frame->first_orbit;
    return (crossing + (uint64_t)ORBIT_CROSSINGS * orbits) / 8;
}

/* The next `count` bytes, or NULL if there are fewer. */
static const uint8_t *take(Reading *r, uint32_t count)
{
    if (r->at + count > r->end) return NULL;
    r->at += count;
    return r->bytes + r->at - count;
}

static void add_sample(Reading *r, uint64_t bin, uint32_t row, uint32_t pad, uint32_t sample)
{
    const float charge = r->version == 1 ? (float)sample : (float)sample / 4;
    r->has_stray_sample |= bin < r->first_bin || bin >= r->end_bin;
    push_digit(&r->digits, (tpcgpu_digit){(uint32_t)bin, charge, r->sector, row, pad});
}

/* ---- Versions 1 and 2 ---- */

static bool read_row(Reading *r, uint64_t bin, uint32_t row)
{
    const uint32_t bits = r->version == 1 ? 10 : 12;
    const uint8_t *count = take(r, 1);
    const uint8_t *runs = count && *count ? take(r, 2 * *count) : NULL;
    const uint8_t *samples = runs ? take(r, (runs[2 * *count - 1] * bits + 7) / 8) : NULL;
    if (!samples) return false;
    const uint32_t total = runs[2 * *count - 1];
    for (uint32_t done = 0; runs < samples; runs += 2) {
        if (runs[1] <= done || runs[1] > total) return false;
        for (uint32_t pad = runs[0]; done < runs[1]; pad++, done++) {
            if (pad >= row_pads(row)) return false;
            add_sample(r, bin, row, pad, read_bits(samples, done * bits, bits));
        }
    }
    return true;
}

static bool read_by_row(Reading *r)
{
    const uint32_t half = region_rows(r->region) / 2;
    const uint32_t first_row = region_first_row(r->region) + r->endpoint * half;
    const uint32_t rows = r->endpoint ? region_rows(r->region) - half : half;
    for (uint64_t bin = r->first_bin; bin < r->end_bin; bin++) {
        r->at += r->at % 2;
        const uint8_t *head = take(r, 2);
        if (!head) return false;
        const uint32_t mask = read_bits(head, 0, 15);
        if (mask >> rows) return false;
        if (!mask) continue;
        if (read_bits(head, 15, 1) != r->endpoint) return false;
        if (!take(r, 2 * ((uint32_t)__builtin_popcount(mask) - 1))) return false;
        for (uint32_t i = 0, block = 0; i < rows; i++) {
            if (!(mask >> i & 1)) continue;
            if (block && read_bits(head, 16 * block, 16) != r->at) return false;
            if (!read_row(r, bin, first_row + i)) return false;
            block++;
        }
    }
    return true;
}

/* ---- Versions 3 and 4 ---- */

static bool is_wired(const Reading *r, uint32_t card)
{
    return card < TPCGPU_REGION_CARDS &&
           read_bits(r->readout->channel_map + channel_map_index(r->region, card, 0), 0, 32) !=
               UINT32_MAX;
}

static bool link_has_card(const Reading *r, uint32_t card)
{
    uint32_t cards = TPCGPU_REGION_CARDS;
    while (cards && !is_wired(r, cards - 1)) cards--;
    return is_wired(r, card) && (card >= (cards + 1) / 2) == r->endpoint;
}

static void add_channel(Reading *r, uint64_t bin, uint32_t card, uint32_t channel, uint32_t sample)
{
    const uint8_t *entry = r->readout->channel_map + channel_map_index(r->region, card, channel);
    add_sample(r, bin, entry[0], entry[1], sample);
}

static bool read_by_link(Reading *r)
{
    if (!take(r, 16 * field(r, ZS_FIRST))) return false;
    for (uint32_t left = field(r, ZS_RECORDS); left; left--) {
        const uint8_t *head = take(r, 16);
        if (!head || head[15] != 0xFC || !link_has_card(r, head[13])) return false;
        const uint64_t bin = bin_of(r, field(r, ZS_TIME_OFFSET) + read_bits(head, 80, 12));
        const uint32_t words = read_bits(head, 92, 4);
        const uint8_t *samples = take(r, 16 * words);
        if (!samples) return false;
        for (uint32_t channel = 0, i = 0; channel < TPCGPU_CARD_CHANNELS; channel++) {
            if (!read_bits(head, channel, 1)) continue;
            if (i >= 10 * words) return false;
            add_channel(r, bin, head[13], channel, read_bits(samples, i / 5 * 64 + i % 5 * 12, 12));
            i++;
        }
    }
    return true;
}

typedef struct Card {
    uint32_t number;
    uint8_t mask[10];
} Card;

static bool read_card_header(Reading *r, Card *card)
{
    const uint8_t *head = take(r, 1);
    if (!head || (!(*head & 0x20) && !take(r, 1))) return false;
    const uint32_t groups = *head & 0x20 ? 0x3FF : head[1] | (uint32_t)(*head >> 6) << 8;
    *card = (Card){.number = *head & 31u};
    for (uint32_t group = 0; group < 10; group++) {
        if (!(groups >> group & 1)) continue;
        const uint8_t *mask = take(r, 1);
        if (!mask) return false;
        card->mask[group] = *mask;
    }
    return link_has_card(r, card->number);
}

static bool read_dense_record(Reading *r)
{
    const uint8_t *head = take(r, 2);
    if (!head) return false;
    const uint64_t bin = bin_of(r, read_bits(head, 4, 12));
    const uint32_t count = *head & 15u;
    if (count > 10) return false;
    Card cards[10];
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!read_card_header(r, &cards[i])) return false;
        for (int group = 0; group < 10; group++) total += __builtin_popcount(cards[i].mask[group]);
    }
    const uint8_t *samples = take(r, (12 * total + 7) / 8);
    if (!samples) return false;
    for (uint32_t i = 0, done = 0; i < count; i++)
        for (uint32_t channel = 0; channel < TPCGPU_CARD_CHANNELS; channel++)
            if (read_bits(cards[i].mask, channel, 1))
                add_channel(r, bin, cards[i].number, channel, read_bits(samples, 12 * done++, 12));
    return true;
}

static Kind kind_of_header(const Frame *frame, uint32_t page)
{
    const uint32_t version = get_field(frame, page, RDH_VERSION);
    const uint32_t used = get_field(frame, page, RDH_USED), link = get_field(frame, page, RDH_LINK);
    if (version < 6 || version > 7 || get_field(frame, page, RDH_SIZE) != HEADER_BYTES) return BAD;
    if (used == HEADER_BYTES) return EMPTY;
    if (get_field(frame, page, RDH_TYPE) != 2 || (link != 15 && link != 21 && link != 22))
        return OTHER;
    return used < HEADER_BYTES + (link == 15 ? 8u : 16u) || used > PAGE_BYTES ? BAD : SOUND;
}

/* Whether a record could pass from `page` to the next in the list, be they sound or not. */
static bool is_followed(const Frame *frame, uint32_t page)
{
    static const Field SAME[] = {RDH_LINK, RDH_ENDPOINT, RDH_CRU, RDH_ORBIT, RDH_TYPE};
    if (page + 1 >= frame->count || get_field(frame, page, RDH_USED) == HEADER_BYTES ||
        get_field(frame, page + 1, RDH_USED) == HEADER_BYTES)
        return false;
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++)
        if (get_field(frame, page, SAME[i]) != get_field(frame, page + 1, SAME[i])) return false;
    return (get_field(frame, page, RDH_COUNTER) + 1) % 65536 ==
           get_field(frame, page + 1, RDH_COUNTER);
}

static bool read_cut_record(Reading *r)
{
    if (field(r, RDH_USED) != PAGE_BYTES) return false;
    r->lacks_next_page = !r->has_stray_sample;
    if (!is_followed(r->frame, r->page)) return false;
    const uint32_t next_used = get_field(r->frame, r->page + 1, RDH_USED);
    if (next_used < HEADER_BYTES + 16 || next_used > PAGE_BYTES) return false;
    const uint32_t next_first = get_field(r->frame, r->page + 1, ZS_FIRST), here = r->end - r->at;
    if (next_first < HEADER_BYTES || next_first > next_used - 16) return false;
    r->lacks_next_page = false;
    if (here > LONGEST_RECORD) return false;
    uint8_t joined[LONGEST_RECORD + PAGE_BYTES];
    memcpy(joined, r->bytes + r->at, here);
    memcpy(joined + here, page_bytes(r->frame, r->page + 1) + HEADER_BYTES,
           next_first - HEADER_BYTES);
    r->bytes = joined;
    r->at = 0;
    r->end = here + next_first - HEADER_BYTES;
    const uint64_t before = r->digits.count;
    const bool sound = read_dense_record(r);
    r->cut_digits = r->digits.count - before;
    r->bytes = NULL;
    return sound;
}

static bool read_dense(Reading *r)
{
    const uint32_t records = field(r, ZS_RECORDS), flags = field(r, ZS_FLAGS);
    r->end -= flags & HAS_TRIGGER_WORD ? 32 : 16;
    if (records || field(r, ZS_FIRST)) r->at = field(r, ZS_FIRST);
    if (r->at < HEADER_BYTES || r->at > r->end) return false;
    r->lost_record = r->at > HEADER_BYTES && !(r->page && is_followed(r->frame, r->page - 1));
    const bool continues = flags & CONTINUES;
    for (uint32_t i = continues; i < records; i++)
        if (!read_dense_record(r)) return false;
    return !continues || (records && read_cut_record(r));
}

/* ---- Pages and frames ---- */

static bool read_descriptor(Reading *r)
{
    const uint32_t link = field(r, RDH_LINK), cru = field(r, RDH_CRU);
    r->version = field(r, ZS_VERSION);
    if (link == 15 ? r->version != 1 && r->version != 2 : r->version != link - 18) return false;
    if (link != 15 && field(r, ZS_MAGIC) != 0xFD) return false;
    r->sector = cru / TPCGPU_REGIONS;
    r->region = cru % TPCGPU_REGIONS;
    r->endpoint = field(r, RDH_ENDPOINT);
    if (field(r, ZS_CRU) != cru || r->sector >= r->readout->sectors) return false;

    const bool is_long = link == 22 && field(r, ZS_FLAGS) & LONG_SPAN;
    const uint32_t bins = r->frame->bins == 1 ? 601 : r->frame->bins;
    const uint64_t frame_end = bins ? bins : TPCGPU_MAX_TIME_BINS;
    r->first_bin = bin_of(r, field(r, ZS_TIME_OFFSET));
    r->end_bin = r->first_bin + field(r, ZS_SPAN) + (link != 15) + (is_long ? 256 : 0);
    return field(r, ZS_TIME_OFFSET) < ORBIT_CROSSINGS && r->first_bin < frame_end &&
           r->end_bin <= frame_end;
}

static Reading read_page(const Readout *readout, const Frame *frame, uint32_t page)
{
    Reading r = {.readout = readout, .frame = frame, .page = page};
    r.kind = kind_of_header(frame, page);
    if (r.kind != SOUND) return r;
    bool sound = read_descriptor(&r);
    r.bytes = page_bytes(frame, page);
    r.at = payload_start(r.version);
    r.end = field(&r, RDH_USED);
    if (sound)
        sound = r.version <= 2   ? read_by_row(&r)
                : r.version == 3 ? read_by_link(&r)
                                 : read_dense(&r);
    if (!sound || r.has_stray_sample || r.digits.count != field(&r, ZS_SAMPLES)) r.kind = BAD;
    return r;
}

uint32_t oracle_count_samples(const Readout *readout, const Frame *frame, uint32_t page)
{
    const Reading reading = read_page(readout, frame, page);
    free(reading.digits.at);
    return (uint32_t)reading.digits.count;
}

static uint32_t commonest_version(const Reading *readings, uint32_t count)
{
    uint32_t votes[5] = {0}, best = 4;
    for (uint32_t i = 0; i < count; i++)
        if (readings[i].kind == SOUND) votes[readings[i].version]++;
    for (uint32_t version = 3; version; version--)
        if (votes[version] > votes[best]) best = version;
    return best;
}

typedef struct Delivery {
    uint64_t cell;
    uint32_t page;
    const tpcgpu_digit *digit;
} Delivery;

static int compare_deliveries(const void *left, const void *right)
{
    const Delivery *a = left, *b = right;
    if (a->cell != b->cell) return a->cell < b->cell ? -1 : 1;
    return (a->page > b->page) - (a->page < b->page);
}

/* Marks as bad the duplicates, and sorts the others' digits. */
static DigitList keep_digits(Reading *readings, uint32_t pages)
{
    size_t count = 0;
    for (uint32_t page = 0; page < pages; page++) count += readings[page].digits.count;
    Delivery *all = must_allocate(count + 1, sizeof *all);
    count = 0;
    for (uint32_t page = 0; page < pages; page++)
        for (uint64_t i = 0; readings[page].kind == SOUND && i < readings[page].digits.count; i++) {
            const tpcgpu_digit *digit = &readings[page].digits.at[i];
            all[count++] = (Delivery){cell_of(digit), page, digit};
        }
    qsort(all, count, sizeof *all, compare_deliveries);
    for (size_t i = 1; i < count; i++)
        if (all[i].cell == all[i - 1].cell) readings[all[i].page].kind = BAD;
    DigitList kept = {0};
    for (size_t i = 0; i < count; i++)
        if (readings[all[i].page].kind == SOUND) push_digit(&kept, *all[i].digit);
    free(all);
    return kept;
}

static bool is_damaged(const Reading *r) { return r->kind == BAD && !r->lacks_next_page; }

static void drop_damaged_records(Reading *readings, uint32_t count)
{
    for (Reading *r = readings; r + 1 < readings + count; r++) {
        r->lost_cut_record = r->cut_digits && is_damaged(r + 1);
        if (r->lost_cut_record) r->digits.count -= r->cut_digits;
    }
}

static uint32_t first_faulty(const Reading *readings, uint32_t count)
{
    for (uint32_t page = 0; page < count; page++)
        if (is_damaged(&readings[page])) return page;
    for (uint32_t page = 0; page < count; page++)
        if (readings[page].kind == BAD || readings[page].lost_record) return page;
    return UINT32_MAX;
}

Verdict oracle_decode(const Readout *readout, const Frame *frame)
{
    Reading *readings = must_allocate(frame->count + 1, sizeof *readings);
    for (uint32_t page = 0; page < frame->count; page++)
        readings[page] = read_page(readout, frame, page);
    Verdict verdict = {.version = commonest_version(readings, frame->count),
                       .named_page = first_faulty(readings, frame->count)};
    drop_damaged_records(readings, frame->count);
    for (Reading *r = readings; r < readings + frame->count; r++)
        if (r->kind == SOUND && r->version != verdict.version) r->kind = BAD;
    if (verdict.named_page == UINT32_MAX) verdict.named_page = first_faulty(readings, frame->count);
    verdict.digits = keep_digits(readings, frame->count);
    if (verdict.named_page == UINT32_MAX) verdict.named_page = first_faulty(readings, frame->count);
    for (const Reading *r = readings; r < readings + frame->count; r++) {
        verdict.decoded_pages += r->kind == SOUND;
        verdict.empty_pages += r->kind == EMPTY;
        verdict.other_pages += r->kind == OTHER;
        verdict.skipped_pages += r->kind == BAD;
        verdict.lost_records += r->kind == SOUND ? r->lost_record + r->lost_cut_record : 0;
        free(r->digits.at);
    }
    if (!verdict.decoded_pages) verdict.version = 0;
    free(readings);
    return verdict;
}
