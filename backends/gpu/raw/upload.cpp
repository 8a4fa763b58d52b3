#include "gpu/raw/upload.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gpu::raw {
namespace {

/* A batch has a fixed cost, which must hide behind the next one's upload. Beyond that, the smaller
 * it is, the less is left to do when the last has arrived. */
constexpr uint32_t least_batch_pages = 2500;

/* More runs than this beyond two for each array mean that sectors are not kept together. */
constexpr uint32_t spare_runs = 2048;

uint32_t sector_of(const tpcgpu_page &page, uint32_t sectors)
{
    return min_u32(page_sector(page.words), sectors - 1);
}

/* The length of a run whose first and last page are of one sector. */
uint32_t run_length(const tpcgpu_page *pages, uint32_t count, uint32_t sectors)
{
    const uint32_t sector = sector_of(pages[0], sectors);
    if (sector_of(pages[count - 1], sectors) == sector) return count;
    uint32_t within = 0, beyond = count - 1;
    while (beyond - within > 1) {
        const uint32_t middle = within + (beyond - within) / 2;
        (sector_of(pages[middle], sectors) == sector ? within : beyond) = middle;
    }
    return beyond;
}

/* A copy costs a few microseconds, however small it is. So a kernel fetches small arrays. */
constexpr uint64_t least_copied_pages = 1024;

bool is_fetched(const tpcgpu_array &array)
{
    return array.memory == TPCGPU_MEMORY_PINNED && array.length < least_copied_pages &&
           reinterpret_cast<uintptr_t>(array.data) % sizeof(Words4) == 0;
}

} // namespace

bool is_all_on_host(const tpcgpu_raw_input &raw)
{
    return std::none_of(raw.arrays, raw.arrays + raw.array_count, [](const tpcgpu_array &array) {
        return array.memory == TPCGPU_MEMORY_DEVICE;
    });
}

void PageUpload::take_arrays(const tpcgpu_raw_input &raw)
{
    run_count_ = uint32_t(raw.array_count);
    for (uint32_t i = 0, index = 0; i < run_count_; index += uint32_t(raw.arrays[i++].length))
        sources_.data()[i] = {static_cast<const tpcgpu_page *>(raw.arrays[i].data), &raw.arrays[i],
                              index, uint32_t(raw.arrays[i].length), 0};
}

bool PageUpload::cut_by_sector(const tpcgpu_raw_input &raw, uint64_t most_runs)
{
    uint32_t index = 0;
    run_count_ = 0;
    for (const tpcgpu_array *array = raw.arrays; array < raw.arrays + raw.array_count; array++) {
        const tpcgpu_page *pages = static_cast<const tpcgpu_page *>(array->data);
        for (uint32_t left = uint32_t(array->length); left;) {
            if (run_count_ == most_runs) return false;
            const uint32_t count = run_length(pages, left, sectors_);
            sources_.data()[run_count_++] = {pages, array, index, count,
                                             sector_of(*pages, sectors_)};
            pages += count;
            index += count;
            left -= count;
        }
    }
    return true;
}

/* Orders the runs by sector, and gives those from the host their places on the device. */
tpcgpu_status PageUpload::place_runs(const Device &device)
{
    Source *sources = sources_.data();
    uint32_t *order = run_sources_.data();
    std::iota(order, order + run_count_, 0);
    std::sort(order, order + run_count_, [&](uint32_t a, uint32_t b) {
        return sources[a].sector != sources[b].sector ? sources[a].sector < sources[b].sector
                                                      : a < b;
    });
    uint64_t staged = 0;
    for (uint32_t i = 0; i < run_count_; i++)
        staged += sources[i].is_on_host() ? sources[i].count : 0;
    TRY(staging_.reserve(device, staged));

    const tpcgpu_page *next = staging_.data();
    for (uint32_t run = 0, ordinal = 0; run < run_count_; run++) {
        Source &source = sources[order[run]];
        source.run = run;
        host_runs_.data()[run] = {source.is_on_host() ? next : source.pages,
                                  nullptr,
                                  nullptr,
                                  is_fetched(*source.array) ? source.pages : nullptr,
                                  source.first_index,
                                  ordinal,
                                  source.count};
        if (source.is_on_host()) next += source.count;
        ordinal += source.count;
    }
    return TPCGPU_OK;
}

void PageUpload::group_into_batches()
{
    BatchPlan *batch = &(batches_[0] = {});
    for (uint32_t run = 0; run < run_count_; run++) {
        Source &source = sources_.data()[run_sources_.data()[run]];
        if (source.sector >= batch->sectors.end &&
            batch->ordinals.end - batch->ordinals.begin >= least_batch_pages) {
            batch[1] = {
                {run, run}, {batch->ordinals.end, batch->ordinals.end}, {batch->sectors.end, 0}};
            batch++;
        }
        source.batch = uint32_t(batch - batches_);
        batch->runs.end++;
        batch->ordinals.end += source.count;
        batch->sectors.end = source.sector + 1;
    }
    batch->sectors.end = sectors_;
    batch_count_ = uint32_t(batch - batches_) + 1;
}

/* Neighbours in two batches are of two sectors, so no record can continue between them. */
tpcgpu_status PageUpload::link_runs(const Device &device)
{
    const Source *sources = sources_.data();
    for (uint32_t i = 1; i < run_count_; i++) {
        if (batch_count_ > 1 && sources[i - 1].batch != sources[i].batch) continue;
        Run &earlier = host_runs_.data()[sources[i - 1].run],
            &later = host_runs_.data()[sources[i].run];
        earlier.next = later.pages;
        earlier.next_ordinal = later.first_ordinal;
        later.previous = earlier.pages + earlier.count - 1;
    }
    return copy(device.stream, device_runs_.data(), host_runs_.data(), run_count_ * sizeof(Run));
}

tpcgpu_status PageUpload::reserve_runs(const Device &device, uint64_t runs)
{
    TRY(sources_.reserve(device, runs));
    TRY(run_sources_.reserve(device, runs));
    TRY(host_runs_.reserve(device, runs));
    return device_runs_.reserve(device, runs);
}

/* Each page may be a run. */
tpcgpu_status PageUpload::reserve_most(const Device &device, const tpcgpu_call_size &size)
{
    TRY(reserve_runs(device, size.pages));
    return staging_.reserve(device, size.input_memory == TPCGPU_MEMORY_DEVICE ? 0 : size.pages);
}

tpcgpu_status PageUpload::plan(const Device &device, const tpcgpu_raw_input &raw, uint32_t sectors,
                               bool in_batches)
{
    const uint64_t most_runs = min_u64(2 * raw.array_count + spare_runs, raw.pages);
    TRY(reserve_runs(device, most_runs));
    sectors_ = sectors;
    sent_runs_ = 0;
    if (!in_batches || !cut_by_sector(raw, most_runs)) take_arrays(raw);
    TRY(place_runs(device));
    group_into_batches();
    TRY(link_runs(device));
    return order(device, device.stream, device.upload);
}

tpcgpu_status PageUpload::send(const Device &device, uint32_t batch)
{
    const auto source_of = [&](uint32_t run) { return sources_.data()[run_sources_.data()[run]]; };
    const uint32_t end = batches_[batch].runs.end;
    bool has_fetched_runs = false;
    CopyBatch copies;
    while (sent_runs_ < end) {
        const Source first = source_of(sent_runs_);
        const tpcgpu_page *to = host_runs_.data()[sent_runs_++].pages;
        has_fetched_runs |= is_fetched(*first.array);
        if (!first.is_on_host() || is_fetched(*first.array)) continue;
        /* Runs of one array go as one copy. Two arrays may be pinned apart, and then cannot. */
        uint64_t count = first.count;
        while (sent_runs_ < end && source_of(sent_runs_).array == first.array &&
               source_of(sent_runs_).pages == first.pages + count)
            count += source_of(sent_runs_++).count;
        if (copies.count == CopyBatch::capacity)
            TRY(copy(device.upload, std::exchange(copies, {})));
        copies.add(const_cast<tpcgpu_page *>(to), first.pages, count * sizeof *to);
    }
    TRY(copy(device.upload, copies));
    return has_fetched_runs ? fetch_pinned(device.upload, runs(), batches_[batch]) : TPCGPU_OK;
}

tpcgpu_status PageUpload::join_batches(const Device &device)
{
    if (batch_count_ == 1) return TPCGPU_OK;
    batches_[0] = {{0, run_count_}, {0, batches_[batch_count_ - 1].ordinals.end}, {0, sectors_}};
    batch_count_ = 1;
    return link_runs(device);
}

} // namespace gpu::raw
