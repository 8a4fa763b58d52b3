#include "cpu/clusterizer/from_pages.h"

typedef struct Work {
    Search *search;
    const tpcgpu_clusterizer_job *job;
    Scratch *digits;
} Work;

/* Where the piece that begins with a sector ends. */
static uint32_t piece_end(const PageReader *reader, uint32_t first)
{
    const uint64_t enough = (uint64_t)reader->device->threads * PIECE_DIGITS_PER_THREAD;
    uint32_t end = first + 1;
    while (end < reader->rules.sectors &&
           digits_before(reader, end) - digits_before(reader, first) < enough)
        end++;
    return end;
}

static tpcgpu_status search_pieces(void *user, PageReader *reader, bool *has_duplicates)
{
    const Work *work = user;
    TRY(search_begin(work->search, work->job, PAGES_LISTED_AT));
    *has_duplicates = false;
    for (uint32_t first = 0, end; first < reader->rules.sectors; first = end) {
        end = piece_end(reader, first);
        const uint64_t count = digits_before(reader, end) - digits_before(reader, first);
        if (count == 0) continue;
        tpcgpu_digit *digits;
        RESERVE_ARRAY(reader->device, work->digits, digits, count);
        TRY(read_sectors(reader, first, end, digits, has_duplicates));
        if (*has_duplicates) return TPCGPU_OK;
        TRY(search_add(work->search,
                       &(Sectors){.digits = digits,
                                  .count = count,
                                  .share = (double)count / (double)reader->tally.digits}));
    }
    return work->search->is_refused ? fail_changed_pages() : search_end(work->search);
}

tpcgpu_status search_pages(PageSearch *pages, Search *search, const tpcgpu_clusterizer_job *job)
{
    const tpcgpu_decoder_job decoding = decoder_job_of(job);
    Work work = {search, job, &pages->digits};
    return read_pages(&pages->reader, &decoding, finder_rules(&job->settings).time_end,
                      search_pieces, &work);
}

/* All pages may be of one sector. */
tpcgpu_status page_search_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request)
{
    *dry_run->dry_run_bytes += most_page_digits(request->size.pages) * sizeof(tpcgpu_digit);
    return page_reader_bound(dry_run, request, finder_rules(request->settings).time_end);
}

void page_search_release(PageSearch *pages)
{
    scratch_release(pages->reader.device->context, &pages->digits);
    page_reader_release(&pages->reader);
}
