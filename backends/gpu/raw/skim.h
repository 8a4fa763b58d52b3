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

    /* Takes one card, and opens and closes its record if need be. The window begins at byte `first`
     * of the page. Lanes differ at nearly every step, so choices are cheaper than branches. */
    GPU_DEVICE void step(const uint32_t *window, uint32_t first)
    {
        const bool opens = cards_left_ == 0;
        const uint32_t start = two_bytes_at(window, offset_ - first);
        offset_ += opens ? DENSE_START_BYTES : 0;
        const CardHeader header = card_header_at(window, offset_ - first);
        cards_left_ = opens ? dense_cards(start) : cards_left_;
        time_ = opens ? bin_of(&head_, dense_crossing(start)) : time_;

        const bool has_card = cards_left_ > 0, has_own_card = stream_cards_ >> header.card & 1;
        const bool is_sound = (cards_left_ <= STREAM_CARDS) & is_announced(&head_, time_) &
                              (!has_card | has_own_card);
        samples_ = (opens ? 0 : samples_) + (has_card ? card_samples(&header) : 0);
        cards_left_ -= has_card;
        offset_ +=
            (has_card ? header.bytes : 0) + (cards_left_ ? 0 : packed_bytes(samples_, SAMPLE_BITS));
        if (is_sound & (cards_left_ == 0) & (offset_ <= head_.end)) close_record();
        if (!is_sound | (offset_ >= head_.end) | (done_.records == records_)) offset_ = stopped;
    }

private:
    static constexpr uint32_t stopped = UINT32_MAX;

    GPU_DEVICE void close_record()
    {
        const Words2 span = {{time_, samples_ << 16 | (head_.begin + done_.bytes)}};
        static_assert(sizeof span == sizeof(RecordSpan) && offsetof(RecordSpan, samples) == 6);
        if (samples_) reinterpret_cast<Words2 *>(spans_)[done_.spans] = span;
        done_.spans += samples_ != 0;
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
    Progress done_ = {};
};

/* Where a window begins, so that it never leaves its page. */
GPU_DEVICE uint32_t window_start(uint32_t offset)
{
    return min_u32(offset, PAGE_BYTES - 4 * window_words);
}

/* A lane's words of the windows of all its wave's pages, on their way to shared memory. */
class WindowLoad {
public:
    GPU_DEVICE void start(const uint32_t *page, uint32_t first_byte)
    {
        const uint32_t **pages = shared<SkimShared>().pages + wave_index() * wave_size;
        pages[lane_index()] = page;
        wave_barrier();
        UNROLL
        for (uint32_t i = 0; i < window_words; i++)
            words_[i] = load_once(pages[i / parts] + (first_byte / 4 + lane_index()) +
                                  i % parts * wave_size);
    }

    GPU_DEVICE void finish() const
    {
        auto *windows = shared<SkimShared>().windows + wave_index() * wave_size;
        wave_barrier();
        UNROLL
        for (uint32_t i = 0; i < window_words; i++)
            windows[i / parts][i % parts * wave_size + lane_index()] = words_[i];
    }

private:
    static constexpr uint32_t parts = window_words / wave_size;
    uint32_t words_[window_words];
};

/* By the whole wave. A lane with nothing to do loads from a page that stays in the cache. */
GPU_DEVICE Progress skim_dense_records(const Batch &batch, const PageWalk &walk,
                                       const PageHead &head, bool is_dense)
{
    const uint32_t *idle_page = batch.runs[batch.run_range.begin].pages->words;
    Skimmer skimmer(head, is_dense ? batch.tables->stream_cards[page_stream(walk.page)] : 0,
                    walk.spans, is_dense ? head.records - (head.flags & CONTINUES ? 1 : 0) : 0);
    WindowLoad load;
    load.start(skimmer.is_stopped() ? idle_page : walk.page, HEADER_BYTES);
    for (uint32_t next = HEADER_BYTES; ballot(!skimmer.is_stopped()); next += window_step) {
        load.finish();
        load.start(skimmer.is_stopped() ? idle_page : walk.page, window_start(next + window_step));
        while (skimmer.is_before(next + window_step))
            skimmer.step(shared<SkimShared>().windows[thread_index()], window_start(next));
    }
    return skimmer.done();
}

} // namespace gpu::raw

#endif
