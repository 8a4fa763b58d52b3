#include "page_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "job.h"
#include "npy/reader.h"

enum { PAGE_BYTES = sizeof(tpcgpu_page), HEADER_BYTES = 64 };
enum { HEADER_VERSION = 0, HEADER_SIZE = 1, DISTANCE = 8, USED_SIZE = 10 };

typedef struct PlainFile {
    const char *path;
    const uint8_t *data;
    uint64_t bytes;
} PlainFile;

typedef struct Place {
    uint64_t offset, bytes;
} Place;

typedef struct Places {
    Place *at;
    uint64_t count, capacity;
} Places;

static uint32_t field(const PlainFile *file, uint64_t offset)
{
    return file->data[offset] | (uint32_t)file->data[offset + 1] << 8;
}

static uint32_t step_from(const PlainFile *file, uint64_t offset)
{
    const uint32_t distance = field(file, offset + DISTANCE);
    return distance ? distance : PAGE_BYTES;
}

static bool has_header(const PlainFile *file, uint64_t offset)
{
    if (offset + HEADER_BYTES > file->bytes) return false;
    const uint8_t *header = file->data + offset;
    return (header[HEADER_VERSION] == 6 || header[HEADER_VERSION] == 7) &&
           header[HEADER_SIZE] == HEADER_BYTES;
}

static bool leads_on(const PlainFile *file, uint64_t offset)
{
    const uint64_t next = offset + step_from(file, offset);
    return next == file->bytes || has_header(file, next);
}

/* Samples can look like the two bytes of a header, but hardly like two headers in a row. */
static uint64_t search_page(const PlainFile *file, uint64_t offset)
{
    for (; offset < file->bytes; offset++)
        if (has_header(file, offset) && step_from(file, offset) >= HEADER_BYTES &&
            field(file, offset + USED_SIZE) >= HEADER_BYTES &&
            field(file, offset + USED_SIZE) <= step_from(file, offset) && leads_on(file, offset))
            break;
    return offset;
}

/* In the unused end of a page. That of a full distance may hold what an earlier page left there. */
static bool hides_page(const PlainFile *file, uint64_t offset)
{
    const uint32_t step = step_from(file, offset), used = field(file, offset + USED_SIZE);
    return step != PAGE_BYTES && used >= HEADER_BYTES && used < step &&
           has_header(file, offset + used) && leads_on(file, offset + used);
}

/* Whatever else may be wrong with a page is for the library to find. */
static bool is_whole_page(const PlainFile *file, uint64_t offset)
{
    const uint64_t left = file->bytes - offset;
    if (left < HEADER_BYTES)
        return FAILURE("the file is cut short, %" PRIu64 " bytes into the header", left);
    const uint32_t step = step_from(file, offset), used = field(file, offset + USED_SIZE);
    if (!has_header(file, offset) && !(step == PAGE_BYTES && leads_on(file, offset)))
        return FAILURE("this is no raw data header, whose version is 6 or 7 and whose size is %d: "
                       "they are %d and %d",
                       HEADER_BYTES, file->data[offset + HEADER_VERSION],
                       file->data[offset + HEADER_SIZE]);
    if (step < HEADER_BYTES || (step < used && step < PAGE_BYTES))
        return FAILURE("the distance to the next page is %u, less than the %u bytes of the %s",
                       step, step < HEADER_BYTES ? HEADER_BYTES : used,
                       step < HEADER_BYTES ? "header" : "page");
    if (step > left && step > PAGE_BYTES)
        return FAILURE("the distance to the next page is %u, but the file has %" PRIu64
                       " bytes left",
                       step, left);
    if (step > PAGE_BYTES ? search_page(file, offset + HEADER_BYTES) < offset + step
                          : hides_page(file, offset))
        return FAILURE("the distance to the next page is %u, which leads past a page", step);
    return step <= left || FAILURE("the file is cut short, %" PRIu64
                                   " bytes into the distance of %u to the next page",
                                   left, step);
}

static void add_place(Places *places, Place place)
{
    if (places->count == places->capacity) {
        places->capacity = 2 * places->capacity + 1;
        places->at = must_reallocate(places->at, places->capacity, sizeof place);
    }
    places->at[places->count++] = place;
}

static void blame_page(const PlainFile *file, const Places *places, uint64_t offset)
{
    failure_record("%s: page %" PRIu64 ", at byte %" PRIu64 ": %s", file->path, places->count,
                   offset, failure_message());
    if (!places->count || has_header(file, offset) || file->bytes - offset < HEADER_BYTES) return;
    const Place before = places->at[places->count - 1];
    failure_record("%s; page %" PRIu64 ", at byte %" PRIu64 ", leads here with a distance of %u",
                   failure_message(), places->count - 1, before.offset,
                   field(file, before.offset + DISTANCE));
}

/* A page that another begins in was cut short. Returns where the lost stretch begins. */
static uint64_t take_back_cut_page(const PlainFile *file, Places *places, uint64_t next,
                                   uint64_t lost)
{
    if (!places->count) return lost;
    const uint64_t last = places->at[places->count - 1].offset;
    if (next >= lost || next >= last + field(file, last + USED_SIZE)) return lost;
    places->count--;
    return last;
}

static bool find_pages(const PlainFile *file, bool may_lose, Places *places, PageFileLoss *loss)
{
    uint64_t searched = 0;
    for (uint64_t offset = 0; offset < file->bytes;) {
        if (is_whole_page(file, offset)) {
            const uint32_t step = step_from(file, offset);
            add_place(places, (Place){offset, step < PAGE_BYTES ? step : PAGE_BYTES});
            searched = offset + HEADER_BYTES;
            offset += step;
            continue;
        }
        blame_page(file, places, offset);
        if (!may_lose) return false;
        /* Without a header here, the distance of the page before may have led past the next. */
        if (has_header(file, offset)) searched = offset + 1;
        const uint64_t next = search_page(file, searched);

        if (!places->count && next == file->bytes) return false;
        if (!loss->stretches++)
            report_warning("%s; reading goes on at byte %" PRIu64, failure_message(), next);
        offset = take_back_cut_page(file, places, next, offset);
        loss->bytes += next > offset ? next - offset : 0;
        offset = next;
    }
    return true;
}

static bool copy_pages(const PlainFile *file, const Places *places, tpcgpu_buffer *pages)
{
    if (!succeeded(tpcgpu_buffer_resize(pages, places->count))) return false;
    uint8_t *data = buffer_info(pages).data;
#pragma omp parallel for
    for (uint64_t i = 0; i < places->count; i++) {
        const Place place = places->at[i];
        memcpy(data + i * PAGE_BYTES, file->data + place.offset, place.bytes);
        memset(data + i * PAGE_BYTES + place.bytes, 0, PAGE_BYTES - place.bytes);
    }
    return true;
}

/* Adds to the failure, if the file is one that people mistake for a frame. */
static bool name_other_kind(const PlainFile *file)
{
    static const char ARCHIVE_START[] = "\x89TPC";
    if (file->bytes >= strlen(ARCHIVE_START) &&
        !memcmp(file->data, ARCHIVE_START, strlen(ARCHIVE_START)))
        return FAILURE("%s; it is an archive, which decompress reads", failure_message());
    for (uint64_t i = 0; i < file->bytes && i < HEADER_BYTES; i++)
        if (file->data[i] < ' ' && !isspace(file->data[i])) return false;
    return FAILURE("%s; it is text, and digits must be records in a .npy file", failure_message());
}

static bool read_plain(const File *file, uint64_t bytes, bool may_lose, tpcgpu_buffer *pages,
                       PageFileLoss *loss)
{
    if (!bytes) {
        report_warning("%s is empty, and is read as a frame without pages", file->path);
        return true;
    }
    void *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (data == MAP_FAILED) return FAILURE("%s: %s", file->path, strerror(errno));
    const PlainFile plain = {file->path, data, bytes};
    Places places = {0};
    const bool ok = (find_pages(&plain, may_lose, &places, loss) || name_other_kind(&plain)) &&
                    copy_pages(&plain, &places, pages);
    free(places.at);
    munmap(data, bytes);
    return ok;
}

static bool has_shape_of_pages(const NpyReader *reader)
{
    const NpyHeader *header = &reader->header;
    if (header->rank > 1 ? header->shape[header->rank - 1] == PAGE_BYTES
                         : header->length % PAGE_BYTES == 0)
        return true;
    npy_blame_shape(reader);
    return FAILURE("%s, but raw pages are rows of %d bytes", failure_message(), PAGE_BYTES);
}

static bool read_array(const char *path, tpcgpu_buffer *pages)
{
    NpyReader reader;
    const bool ok = npy_open(&reader, path, &NPY_U8) && has_shape_of_pages(&reader) &&
                    succeeded(tpcgpu_buffer_resize(pages, reader.header.length / PAGE_BYTES)) &&
                    npy_read(&reader, 0, reader.header.length, buffer_info(pages).data);
    npy_close(&reader);
    return ok;
}

/* By its name too, so that a broken one is not taken for pages. */
static bool is_array(const File *file)
{
    char start[sizeof NPY_MAGIC - 1];
    const char *extension = strrchr(file->path, '.');
    return (extension && (!strcmp(extension, ".npy") || !strcmp(extension, ".npz"))) ||
           (file_read(file, 0, start, sizeof start) && !memcmp(start, NPY_MAGIC, sizeof start));
}

bool read_page_file(const char *path, bool may_lose, tpcgpu_buffer *pages, PageFileLoss *loss)
{
    File file;
    uint64_t bytes;
    const bool ok = file_open(&file, path, &bytes) &&
                    (is_array(&file) ? read_array(path, pages)
                                     : read_plain(&file, bytes, may_lose, pages, loss));
    file_close(&file);
    return ok;
}

bool begins_with_pages(const char *path)
{
    uint8_t start[UINT16_MAX + HEADER_BYTES]; /* holds the second header at any distance */
    File file;
    PlainFile plain = {path, start, 0};
    if (!file_open(&file, path, &plain.bytes)) return false;
    if (plain.bytes > sizeof start) plain.bytes = sizeof start;
    const bool begins =
        file_read(&file, 0, start, plain.bytes) && has_header(&plain, 0) && leads_on(&plain, 0);
    file_close(&file);
    return begins;
}

bool is_page_file(const char *path)
{
    File file;
    uint64_t bytes;
    NpyHeader header = {0};
    const bool holds_pages =
        file_open(&file, path, &bytes) &&
        (!is_array(&file) || (npy_read_header(&file, bytes, &header) && !header.structured &&
                              (header.record_bytes == 1 ||
                               (header.rank > 1 && header.shape[header.rank - 1] == PAGE_BYTES))));
    free(header.fields);
    file_close(&file);
    return holds_pages;
}
