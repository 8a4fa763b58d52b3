/* Reads a frame's pages for a processor. An attempt is open_attempt(); for each batch,
 * queue_batch() and then queue_digits() for its sectors; close_attempt(); and judge() once the
 * stream is idle. */
#ifndef TPCGPU_GPU_RAW_READER_H
#define TPCGPU_GPU_RAW_READER_H

#include "common/bounds.h"
#include "gpu/raw/upload.h"

namespace gpu::raw {

class PageReader {
public:
    explicit PageReader(const Device &device) : device_(device) {}

    /* For a dry run: the most that frames of that size need. */
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request, uint32_t time_end);

    /* Pages hold no time bin from `time_end` on. For `in_batches`, see PageUpload::plan. */
    tpcgpu_status begin(const tpcgpu_decoder_job &job, uint32_t time_end, bool in_batches);

    tpcgpu_status open_attempt();
    uint32_t batch_count() const { return upload_.batch_count(); }
    const BatchPlan &plan(uint32_t batch) const { return upload_.batch(batch); }
    tpcgpu_status queue_batch(uint32_t batch);
    /* Their number is then at written_digits(), on the device: 0 if there was too little room. */
    tpcgpu_status queue_digits(Range sectors, tpcgpu_digit *digits, uint64_t room) const;
    const uint64_t *written_digits() const { return &batch_.report->written_digits; }
    tpcgpu_status close_attempt() const;

    /* Fails for a bad page, or says whether the pages need another attempt. */
    tpcgpu_status judge(bool &must_repeat);
    const Report &report() const { return *host_report_.data(); }

    /* Makes the next attempt look for duplicates, if none has yet. */
    bool suspect_duplicates();

    /* After the last attempt. */
    void publish() const { report_pages(device_.context, &job_, &report().tally, &first_bad_); }

    /* After a failure, which may have cut an upload short. */
    void forget();

private:
    enum class Duplicates { unknown, suspected, marked };

    tpcgpu_status reserve_for_frame(uint64_t pages);
    tpcgpu_status upload_tables();
    tpcgpu_status lay_out(uint64_t frame_pages, uint64_t pages, uint64_t sectors);
    tpcgpu_status make_room();
    tpcgpu_status fetch_first_bad();
    tpcgpu_status ask_for_room();

    const Device &device_;
    tpcgpu_decoder_job job_ = {};
    Batch batch_ = {};
    Room wanted_ = {}; /* by the latest frame that had too little */
    Duplicates duplicates_ = Duplicates::unknown;
    BadPage first_bad_ = {};
    bool has_tables_ = false;
    uint64_t wiring_version_ = 0;

    PageUpload upload_;
    PinnedArray<RawTables> host_tables_;
    ScratchArray<RawTables> tables_;
    ScratchArray<uint32_t> duplicate_times_, record_pages_;
    ScratchArray<uint8_t> arrays_;
    Workspace workspace_;
    PinnedArray<Report> host_report_;
};

} // namespace gpu::raw

#endif
