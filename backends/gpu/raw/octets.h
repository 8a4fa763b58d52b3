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

/* A word of a card's masks that is not 0. */
struct alignas(8) MaskWord {
    uint32_t mask;
    uint32_t code; /* the record's samples before it, over the card, over its groups' numbers */

    static constexpr uint32_t card_shift = 16, before_shift = 21;
    GPU_DEVICE uint32_t before() const { return code >> before_shift; }
    GPU_DEVICE uint32_t channel(uint32_t bit) const
    {
        return (code >> card_shift & 0x1F) * TPCGPU_CARD_CHANNELS + channel_of_bit(code, bit);
    }
};

/* One more word than the cards have makes up the last octet. */
constexpr uint32_t most_mask_words = 3 * STREAM_CARDS + 1;

struct alignas(16) ListedRecord {
    const uint32_t *words;
    uint16_t first_byte, samples; /* of and in its packed samples */
    uint16_t first_octet;
    uint8_t mask_words;
    uint8_t region : 4, line : 4;
};

struct Octet {
    uint32_t entries[octet_samples]; /* line * LINE_CELLS + cell, over the sample */
    uint32_t count;
};

/* In shared memory. */
template <uint32_t OCTETS>
struct OctetList {
    MaskWord mask_words[most_listed_records][most_mask_words];
    ListedRecord records[most_listed_records];
    uint8_t record_of_octet[OCTETS];

    /* `octets` counts those of all records. */
    GPU_DEVICE void add(const RawTables &tables, uint32_t index, const Record &record,
                        uint32_t line, uint32_t *octets)
    {
        const uint32_t cards = dense_cards(byte_at(record.words, record.offset));
        uint32_t offset = record.offset + DENSE_START_BYTES, before = 0;
        CardHeader next = card_header_at(record.words, offset);
        const uint32_t own = (record.samples + octet_samples - 1) / octet_samples,
                       first = atomic_add(octets, own);
        ROLLED
        for (uint32_t octet = first; octet < first + own; octet++)
            record_of_octet[octet] = uint8_t(index);

        MaskWord *word = mask_words[index];
        ROLLED
        for (uint32_t i = 0; i < cards; i++) {
            const CardHeader header = next;
            const uint64_t numbers = tables.group_numbers[header.groups];
            next = card_header_at(record.words,
                                  offset += header.bytes); /* so both loads are in flight */
            UNROLL
            for (uint32_t part = 0; part < 3; part++) {
                if (header.mask[part])
                    *word++ = {header.mask[part], before << MaskWord::before_shift |
                                                      header.card << MaskWord::card_shift |
                                                      uint32_t(numbers >> 16 * part & 0xFFFF)};
                before += count_bits(header.mask[part]);
            }
        }
        *word++ = {(1 << octet_samples) - 1, before << MaskWord::before_shift};
        records[index] = {record.words,
                          uint16_t(offset),
                          uint16_t(before),
                          uint16_t(first),
                          uint8_t(word - mask_words[index]),
                          uint8_t(record.stream / 2),
                          uint8_t(line)};
    }

    GPU_DEVICE Octet read(const RawTables &tables, uint32_t number) const
    {
        const uint32_t index = record_of_octet[number];
        const ListedRecord record = records[index];
        const uint32_t in_record = number - record.first_octet, first = in_record * octet_samples;
        uint32_t samples[3];
        load_three_words(record.words, record.first_byte + in_record * sizeof samples, samples);

        /* Backwards, since a word's highest bit is cheaper to find than its lowest. */
        const MaskWord *next =
            word_of_sample(mask_words[index], record.mask_words, first + octet_samples - 1);
        MaskWord word = *next;
        word.mask = lowest_set_bits(word.mask, first + octet_samples - word.before());
        const uint16_t *cells = tables.channel_cell + record.region * REGION_CHANNELS;
        Octet octet;
        UNROLL
        for (uint32_t i = octet_samples; i-- > 0;) {
            if (word.mask == 0) word = *--next;
            const uint32_t bit = highest_set_bit(word.mask), at = i * SAMPLE_BITS;
            word.mask ^= 1u << bit;
            const uint32_t sample =
                joined_words(samples[at / 32], samples[min_u32(at / 32 + 1, 2)], at % 32);
            octet.entries[i] = (record.line * LINE_CELLS + cells[word.channel(bit)])
                                   << SAMPLE_BITS |
                               sample % (1 << SAMPLE_BITS);
        }
        octet.count = record.samples - first;
        return octet;
    }

private:
    GPU_DEVICE static const MaskWord *word_of_sample(const MaskWord *words, uint32_t count,
                                                     uint32_t sample)
    {
        uint32_t found = 0;
        UNROLL
        for (uint32_t step = (most_mask_words + 1) / 2; step; step /= 2)
            if (found + step < count && words[found + step].before() <= sample) found += step;
        return words + found;
    }

    GPU_DEVICE static uint32_t lowest_set_bits(uint32_t mask, uint32_t count)
    {
        uint32_t others = mask;
        ROLLED
        for (; count > 0; count--) others &= others - 1;
        return mask ^ others;
    }
};

} // namespace gpu::raw

#endif
