/* The fast start of the walk through a dense page.
 *
 * Each card's header says where the next one is, so a page takes one thread, and a step must not
 * wait for device memory. A wave therefore moves a window through all its pages at once: it loads
 * them together into shared memory, and each lane goes on to its window's end. A lane stops at a
 * record that continues or is in any doubt, and leaves that to the common walk.
 */
#ifndef TPCGPU_GPU_RAW_SKIM_H
#define TPCGPU_GPU_RAW_SKIM_H

#include "gpu/raw/batch.h"

namespace gpu::raw {

constexpr uint32_t skim_threads = max_wave_size, window_words = 64;

/* A record that starts before this has its first card's header in the window. */
constexpr uint32_t window_step = 4 * window_words - 32;

struct SkimShared {
    uint32_t windows[skim_threads][window_words + 1]; /* odd, for the banks */
    const uint32_t *pages[skim_threads];
};

class Skimmer {
public:
    GPU_DEVICE Skimmer(const PageHead &head, uint32_t stream_cards, RecordSpan *spans,
                       uint32_t records)
        : head_(head), stream_cards_(stream_cards), spans_(spans), records_(records),
          offset_(records ? head.begin : stopped)
    {
    }

    GPU_DEVICE bool is_stopped() const { return offset_ == stopped; }
    GPU_DEVICE bool is_before(uint32_t offset) const { return offset_ < offset; }
    GPU_DEVICE Progress done() const { return done_; }

    /* Takes one card. The window begins at byte `first` of the page. */
    GPU_DEVICE void step(const uint32_t *window, uint32_t first)
    {
        if (cards_left_ == 0) open_record(two_bytes_at(window, offset_ - first));
        if (cards_left_ > 0) add_card(card_header_at(window, offset_ - first));
        if (cards_left_ == 0) close_record();
        if (!is_sound_ || offset_ >= head_.end || done_.records == records_) offset_ = stopped;
    }

private:
    static constexpr uint32_t stopped = UINT32_MAX;

    GPU_DEVICE void open_record(uint32_t start)
    {
        cards_left_ = dense_cards(start);
        time_ = bin_of(&head_, dense_crossing(start));
        is_sound_ = cards_left_ <= STREAM_CARDS && is_announced(&head_, time_);
        samples_ = 0;
        offset_ += DENSE_START_BYTES;
    }

    GPU_DEVICE void add_card(const CardHeader &header)
    {
        is_sound_ &= stream_cards_ >> header.card & 1;
        samples_ += card_samples(&header);
        offset_ += header.bytes;
        cards_left_--;
    }

    GPU_DEVICE void close_record()
    {
        offset_ += packed_bytes(samples_, SAMPLE_BITS);
        if (!is_sound_ || offset_ > head_.end) return;
        if (samples_)
            spans_[done_.spans++] = {time_, uint16_t(head_.begin + done_.bytes),
                                     uint16_t(samples_)};
        done_.records++;
        done_.bytes = offset_ - head_.begin;
        done_.samples += samples_;
    }

    const PageHead &head_;
    const uint32_t stream_cards_;
    RecordSpan *const spans_;
    const uint32_t records_;
    uint32_t offset_;
    uint32_t cards_left_ = 0, time_ = 0, samples_ = 0;
    uint32_t is_sound_ = true;
    Progress done_ = {};
};

/* By the whole wave, for the lanes that want it. */
GPU_DEVICE void load_windows(uint32_t first_byte, WaveMask wanted)
{
    constexpr uint32_t in_flight = 16, parts = window_words / wave_size,
                       last_word = PAGE_BYTES / 4 - 1;
    SkimShared &memory = shared<SkimShared>();
    const uint32_t first_thread = wave_index() * wave_size;
    ROLLED
    for (uint32_t lane = 0; lane < wave_size; lane += in_flight, wanted >>= in_flight) {
        uint32_t words[in_flight][parts] = {};
        UNROLL
        for (uint32_t i = 0; i < in_flight * parts; i++) {
            const uint32_t word =
                min_u32(first_byte / 4 + i % parts * wave_size + lane_index(), last_word);
            if (wanted >> i / parts & 1)
                words[i / parts][i % parts] =
                    load_once(memory.pages[first_thread + lane + i / parts] + word);
        }
        UNROLL
        for (uint32_t i = 0; i < in_flight * parts; i++)
            memory.windows[first_thread + lane + i / parts][i % parts * wave_size + lane_index()] =
                words[i / parts][i % parts];
    }
}

/* By the whole wave. */
GPU_DEVICE Progress skim_dense_records(const RawTables &tables, const PageWalk &walk,
                                       const PageHead &head, bool is_dense)
{
    SkimShared &memory = shared<SkimShared>();
    memory.pages[thread_index()] = walk.page;
    Skimmer skimmer(head, is_dense ? tables.stream_cards[page_stream(walk.page)] : 0, walk.spans,
                    is_dense ? head.records - (head.flags & CONTINUES ? 1 : 0) : 0);
    for (uint32_t first = HEADER_BYTES; ballot(!skimmer.is_stopped()); first += window_step) {
        wave_barrier();
        load_windows(first, ballot(skimmer.is_before(first + window_step)));
        UNROLL
        for (uint32_t ahead = first + 4 * window_words, i = 0; i < 2; i++, ahead += 128)
            if (!skimmer.is_stopped() && ahead < head.end) prefetch(walk.page + ahead / 4);
        wave_barrier();
        while (skimmer.is_before(first + window_step))
            skimmer.step(memory.windows[thread_index()], first);
    }
    return skimmer.done();
}

} // namespace gpu::raw

#endif
