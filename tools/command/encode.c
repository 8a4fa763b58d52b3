/* Each thread takes a sector straight from the file. If the encoder refuses one, the file is held
 * whole and sorted, which either cures the fault or names it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "digit_order.h"
#include "inputs.h"
#include "outputs.h"
#include "raw/encoder.h"
#include "settings.h"

enum { PAGES, PAGE_COUNTS, DEFAULT_VERSION = 4 };

static const DataFile PAGE_COUNTS_FILE = {"zs_page_counts.npy", TPCGPU_RECORD_U32, SHAPE_PER_STREAM,
                                          false};

typedef struct Encoding {
    Job *job;
    uint64_t version;
    RawEncoder *encoder;
    NpyReader reader;
    tpcgpu_digit *sorted; /* NULL while the file is taken to be in order */
    uint64_t starts[TPCGPU_MAX_SECTORS + 1];

    NpyWriter files[MAX_OUTPUTS];
    uint32_t page_counts[TPCGPU_MAX_SECTORS][RAW_SECTOR_STREAMS];
    uint64_t rounded, saturated;
    bool is_refused;
} Encoding;

static bool encode_sector(const Encoding *encoding, uint32_t sector, RawSector *result)
{
    const uint64_t first = encoding->starts[sector], count = encoding->starts[sector + 1] - first;
    if (encoding->sorted)
        return raw_encode_sector(encoding->encoder, sector, encoding->sorted + first, count,
                                 result);
    tpcgpu_digit *digits = must_allocate(count, sizeof *digits);
    const bool ok = npy_read(&encoding->reader, first, count, digits) &&
                    raw_encode_sector(encoding->encoder, sector, digits, count, result);
    free(digits);
    return ok;
}

static bool write_sector(Encoding *encoding, uint32_t sector, const RawSector *result)
{
    report_progress("encoding", (double)sector / encoding->job->geometry.sectors);
    memcpy(encoding->page_counts[sector], result->stream_pages, sizeof result->stream_pages);
    encoding->rounded += result->rounded;
    encoding->saturated += result->saturated;
    return append_records(encoding->job, &encoding->files[PAGES], result->pages,
                          result->page_count * sizeof(tpcgpu_page));
}

static bool encode_frame(Encoding *encoding)
{
    Job *job = encoding->job;
    const uint32_t sectors = job->geometry.sectors;
    encoding->rounded = encoding->saturated = 0;
    if (!create_output_files(job, encoding->files)) return false;
    uint32_t refused = sectors;
    _Atomic bool ok = true;
#pragma omp parallel for ordered schedule(dynamic)
    for (uint32_t sector = 0; sector < sectors; sector++) {
        RawSector result = {0};
        const bool is_encoded = ok && encode_sector(encoding, sector, &result);
#pragma omp ordered
        if (ok) {
            if (!is_encoded) refused = sector;
            ok = is_encoded && write_sector(encoding, sector, &result);
        }
        free(result.pages);
    }
    encoding->is_refused = refused < sectors;
    if (encoding->is_refused) { /* once more, since another thread may have replaced its message */
        RawSector result = {0};
        encode_sector(encoding, refused, &result);
        free(result.pages);
    }
    return ok &&
           append_records(job, &encoding->files[PAGE_COUNTS], encoding->page_counts,
                          (uint64_t)sectors * RAW_SECTOR_STREAMS) &&
           finish_file(&encoding->files[PAGES]) && finish_file(&encoding->files[PAGE_COUNTS]);
}

static bool encode_file(Encoding *encoding)
{
    const tpcgpu_geometry *geometry = &encoding->job->geometry;
    for (uint32_t sector = 1; sector < geometry->sectors; sector++)
        encoding->starts[sector] =
            find_sector(&encoding->reader, encoding->starts[sector - 1], sector);
    encoding->starts[geometry->sectors] = encoding->reader.header.length;
    if (encode_frame(encoding)) return true;
    if (!encoding->is_refused) return false;
    report_progress("sorting", 0);
    encoding->sorted = load_sorted_digits(&encoding->reader, geometry, encoding->starts);
    return encoding->sorted && encode_frame(encoding);
}

static bool create_encoder(Encoding *encoding)
{
    const Job *job = encoding->job;
    for (int i = 0; i < job->options->setting_count; i++)
        if (strcmp(job->options->settings[i].name, "first_orbit") != 0)
            warn_of_unread_setting(job->options->settings[i].name);
    if (!option_count(job->options, OPTION_PAGE_VERSION, 1, 4, &encoding->version)) return false;
    if (encoding->version > 2 && !job->mapping.source)
        return FAILURE("raw pages of version %" PRIu64 " need a channel map; %s. Without O2, take "
                       "--mapping made-up or --page-version 2",
                       encoding->version, job->mapping.absence);
    const RawFormat format = {.version = (uint32_t)encoding->version,
                              .first_orbit = (uint32_t)job_setting(job, "first_orbit"),
                              .detector = job->detector,
                              .channel_map = job->mapping.map};
    encoding->encoder = raw_encoder_create(&format);
    return encoding->encoder;
}

static void summarize(const Encoding *encoding)
{
    const Job *job = encoding->job;
    const uint64_t bytes = encoding->files[PAGES].length;
    const bool has_quarters = encoding->version > 1;
    if (encoding->version > 2) summary_text(job->summary, "mapping", job->mapping.source);
    summary_count(job->summary, "first_orbit", (uint64_t)job_setting(job, "first_orbit"));
    summary_count(job->summary, "page_version", encoding->version);
    summary_count(job->summary, "digits", encoding->reader.header.length);
    summary_count(job->summary, "rounded_charges", encoding->rounded);
    summary_count(job->summary, "saturated_charges", encoding->saturated);
    summary_count(job->summary, "pages", bytes / sizeof(tpcgpu_page));
    summary_count(job->summary, "pages_bytes", bytes);
    if (encoding->rounded)
        report_warning("%" PRIu64 " charges were rounded to %s ADC counts", encoding->rounded,
                       has_quarters ? "quarter" : "whole");
    if (encoding->saturated)
        report_warning("%" PRIu64 " charges were saturated at %s ADC counts", encoding->saturated,
                       has_quarters ? "1023.75" : "1023");
}

static bool run_in_pieces(Job *job)
{
    Encoding encoding = {.job = job, .version = DEFAULT_VERSION};
    const bool ok = create_encoder(&encoding) && open_input(job, &DIGITS_FILE, &encoding.reader) &&
                    encode_file(&encoding);
    if (ok) summarize(&encoding);
    free(encoding.sorted);
    free(encoding.encoder);
    npy_close(&encoding.reader);
    return ok;
}

const Step ENCODE = {.inputs = {&DIGITS_FILE},
                     .outputs = {&PAGES_FILE, &PAGE_COUNTS_FILE},
                     .unread = DIGIT_LABEL_FILES,
                     .run_in_pieces = run_in_pieces};
