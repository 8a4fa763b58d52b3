/* An input is an NpyRecipe and a .npy file. */
#include "fuzz/target.h"

#include <stdlib.h>
#include <unistd.h>

#include "fuzz/memory_file.h"
#include "fuzz/source.h"
#include "npy/reader.h"

typedef struct NpyRecipe {
    uint8_t type : 7;          /* that is asked for, modulo their number */
    uint8_t keeps_lengths : 1; /* else the header ends with its line, and the file with its data */
} NpyRecipe;

enum { MOST_REPAIRED_BYTES = 1 << 13 };

static const NpyType *const TYPES[] = {
    &NPY_U8,          &NPY_U16,     &NPY_U32,      &NPY_U64,   &NPY_I32,
    &NPY_F32,         &NPY_DIGIT,   &NPY_CLUSTER,  &NPY_TRACK, &NPY_TRACK_HIT,
    &NPY_TRACK_EXTRA, &NPY_ITS_HIT, &NPY_ITS_TRACK};

void open_target(tpcgpu_context *tested, tpcgpu_context *reference)
{
    (void)tested, (void)reference;
}

static void repair_lengths(const File *file, Source source)
{
    enum { VERSION = 6, LENGTH = 8, LONGEST_PREAMBLE = 12 };
    if (source.left < LONGEST_PREAMBLE) return;
    const size_t length_bytes = source.at[VERSION] == 1 ? 2 : 4;
    const uint8_t *start = source.at + LENGTH + length_bytes,
                  *end = memchr(start, '\n', source.left - LENGTH - length_bytes);
    if (!end) return;
    file_write(file, LENGTH, &(uint32_t){(uint32_t)(end + 1 - start)}, length_bytes);

    NpyHeader header;
    uint64_t bytes;
    npy_read_header(file, source.left, &header);
    if (!__builtin_mul_overflow(header.length, header.record_bytes, &bytes) &&
        bytes <= MOST_REPAIRED_BYTES)
        file_resize(file, header.data_offset + bytes);
    free(header.fields);
    failure_record("no message");
}

/* The last record is read alone, and into memory that is not zeroed. */
static bool parts_give_the_same(const NpyReader *reader, const uint8_t *whole)
{
    const uint64_t length = reader->header.length, bytes = reader->conversion.type->record_bytes;
    if (!length) return true;
    uint8_t *parts = memset(must_allocate(length, bytes), 0xA5, length * bytes);
    const bool is_same = npy_read(reader, length - 1, 1, parts + (length - 1) * bytes) &&
                         npy_read(reader, 0, length - 1, parts) &&
                         (!memcmp(parts, whole, length * bytes) || FAILURE("its parts differ"));
    free(parts);
    return is_same;
}

static bool is_read_or_refused(const File *file, const NpyType *type)
{
    NpyReader reader;
    if (!npy_open(&reader, file->path, type)) return is_blamed(file);
    const uint64_t length = reader.header.length;
    if (length > (uint64_t)lseek(file->descriptor, 0, SEEK_END))
        return FAILURE("it has more records than bytes");
    uint8_t *records = must_allocate(length, type->record_bytes);
    const bool is_right = npy_read(&reader, 0, length, records)
                              ? parts_give_the_same(&reader, records)
                              : is_blamed(file);
    free(records);
    npy_close(&reader);
    return is_right;
}

bool passes(const uint8_t *input, size_t size)
{
    Source source = {input, size};
    NpyRecipe recipe;
    draw(&source, &recipe, sizeof recipe);
    File file = memory_file(source.at, source.left);
    if (!recipe.keeps_lengths) repair_lengths(&file, source);
    const bool is_right =
        is_read_or_refused(&file, TYPES[recipe.type % (sizeof TYPES / sizeof *TYPES)]);
    file_close(&file);
    return is_right;
}
