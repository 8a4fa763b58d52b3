/* The reading of dense records by a whole block.
 *
 * Records, and cards even more, differ too much in their number of samples to give each a thread.
 * So a thread for each record only lists the words of its masks. Then a thread takes an octet:
 * eight samples of a record, which are three words. It finds their channels from that list.
 */
#ifndef TPCGPU_GPU_RAW_OCTETS_H
#define TPCGPU_GPU_RAW_OCTETS_H

#include "gpu/raw/batch.h"

namespace gpu::raw {

constexpr uint32_t octet_samples = 8, most_listed_records = group_lines * SECTOR_STREAMS;

/* A word of a card's channel masks that is not 0. */
struct alignas(8) MaskWord {
    uint32_t mask;
    uint32_t code; /* the record's samples before it, over its first channel */

    GPU_DEVICE static MaskWord of(uint32_t mask, uint32_t before, uint32_t channel)
    {
        return {mask, before << 16 | channel};
    }
    GPU_DEVICE uint32_t before() const { return code >> 16; }
    GPU_DEVICE uint32_t channel() const { return code & 0xFFFF; }
};

/* A copy of each record's start, with all its cards' headers. Rows are odd, for the banks. */
constexpr uint32_t header_words = 32;
struct Headers {
    uint32_t words[most_listed_records][header_words + 1];
};

/* One more word than the cards have makes up the last octet. */
constexpr uint32_t most_mask_words = 3 * STREAM_CARDS + 1;

struct alignas(16) ListedRecord {
    const uint32_t *words;
    uint16_t first_byte, samples; /* of and in its packed samples */
    uint16_t first_octet;
    uint8_t mask_words;
    uint8_t line;
};

struct Octet {
    uint32_t entries[octet_samples]; /* line * LINE_CELLS + cell, over the sample */
    uint32_t count;
};

/* In shared memory. */
template <uint32_t OCTETS>
struct OctetList {
    MaskWord mask_words[most_listed_records * most_mask_words];
    ListedRecord records[most_listed_records];
    uint8_t record_of_octet[OCTETS];

    /* `header` is the copy of its start. `octets` counts those of all records. */
    GPU_DEVICE void add(uint32_t index, const Record &record, const uint32_t *header, uint32_t line,
                        uint32_t *octets)
    {
        const uint32_t own = (record.samples + octet_samples - 1) / octet_samples,
                       first = atomic_add(octets, own);
        MaskWord *words = mask_words + index * most_mask_words;
        uint32_t offset = record.offset % 4 + DENSE_START_BYTES, before = 0, count = 0;
        ROLLED
        for (uint32_t left = dense_cards(byte_at(header, record.offset % 4)); left > 0; left--) {
            const CardHeader card = card_header_at(header, offset);
            uint32_t masks[3];
            channel_masks(&card, masks);
            UNROLL
            for (uint32_t part = 0; part < 3; part++) {
                words[count] = MaskWord::of(masks[part], before,
                                            first_channel(record.stream, card.card) + 32 * part);
                count += masks[part] != 0;
                before += count_bits(masks[part]);
            }
            offset += card.bytes;
        }
        words[count++] = MaskWord::of((1 << octet_samples) - 1, before, 0);
        records[index] = {record.words,     uint16_t(record.offset / 4 * 4 + offset),
                          uint16_t(before), uint16_t(first),
                          uint8_t(count),   uint8_t(line)};
        ROLLED
        for (uint32_t octet = first; octet < first + own; octet++)
            record_of_octet[octet] = uint8_t(index);
    }

    GPU_DEVICE Octet read(const RawTables &tables, uint32_t number) const
    {
        const uint32_t index = record_of_octet[number];
        const ListedRecord record = records[index];
        const uint32_t in_record = number - record.first_octet, first = in_record * octet_samples;
        uint32_t samples[3];
        load_three_words(record.words, record.first_byte + in_record * sizeof samples, samples);

        /* Backwards, since a word's highest bit is cheaper to find than its lowest. */
        uint32_t at_word = word_of_sample(index, record.mask_words, first + octet_samples - 1);
        MaskWord word = mask_words[at_word];
        word.mask = lowest_set_bits(word.mask, first + octet_samples - word.before());
        const uint32_t line = uint32_t(record.line) * LINE_CELLS << SAMPLE_BITS;
        Octet octet;
        UNROLL
        for (uint32_t i = octet_samples; i-- > 0;) {
            at_word -= word.mask == 0;
            if (word.mask == 0) word = mask_words[at_word];
            const uint32_t bit = highest_set_bit(word.mask), at = i * SAMPLE_BITS;
            word.mask ^= 1u << bit;
            const uint32_t sample =
                joined_words(samples[at / 32], samples[min_u32(at / 32 + 1, 2)], at % 32);
            octet.entries[i] =
                (uint32_t(tables.channel_cell[word.channel() + bit]) << SAMPLE_BITS) +
                (line | sample % (1 << SAMPLE_BITS));
        }
        octet.count = record.samples - first;
        return octet;
    }

private:
    GPU_DEVICE uint32_t word_of_sample(uint32_t index, uint32_t count, uint32_t sample) const
    {
        uint32_t found = index * most_mask_words;
        const uint32_t end = found + count;
        UNROLL
        for (uint32_t step = (most_mask_words + 1) / 2; step; step /= 2)
            if (found + step < end && mask_words[found + step].before() <= sample) found += step;
        return found;
    }

    GPU_DEVICE static uint32_t lowest_set_bits(uint32_t mask, uint32_t count)
    {
        uint32_t others = mask;
        ROLLED
        for (; count > 1; count -= 2) {
            others &= others - 1;
            others &= others - 1;
        }
        others &= others - count;
        return mask ^ others;
    }
};

} // namespace gpu::raw

#endif
