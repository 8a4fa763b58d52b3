#include "npy/writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "npy/header.h"

/* NumPy leaves room for a length of 21 digits, so that the header's size does not depend on it. */
enum { PREAMBLE_BYTES = 10, LENGTH_DIGITS = 21, ALIGNMENT = 64, MAX_HEADER_BYTES = 4096 };

static void print_type_code(FILE *text, const NpyField *field)
{
    fprintf(text, "'%c%c%d'", field->bytes == 1 ? '|' : '<', field->kind, field->bytes);
}

static void print_fields(FILE *text, const NpyType *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        const NpyField *field = &type->fields[i];
        fprintf(text, "%s('%s', ", i ? ", " : "[", field->name);
        print_type_code(text, field);
        if (field->count > 1) fprintf(text, ", (%d,)", field->count);
        fputc(')', text);
    }
    fputc(']', text);
}

/* Returns the header's size, or 0. */
static size_t format_header(const NpyWriter *writer, char header[MAX_HEADER_BYTES])
{
    FILE *text = fmemopen(header + PREAMBLE_BYTES, MAX_HEADER_BYTES - PREAMBLE_BYTES, "w");
    if (!text) return FAILURE("out of memory");
    fputs("{'descr': ", text);
    if (writer->type->fields->name) print_fields(text, writer->type);
    else print_type_code(text, writer->type->fields);
    fputs(", 'fortran_order': False, 'shape': (", text);
    const int digits =
        fprintf(text, "%" PRIu64, writer->length / (writer->columns ? writer->columns : 1));
    if (writer->columns) fprintf(text, ", %" PRIu32 "), }", writer->columns);
    else fputs(",), }", text);
    fprintf(text, "%*s", LENGTH_DIGITS - digits, "");
    fprintf(text, "%*s\n", ALIGNMENT - (int)(PREAMBLE_BYTES + ftell(text) + 1) % ALIGNMENT, "");
    const uint16_t length = (uint16_t)ftell(text);
    fclose(text);

    static const char MAGIC_AND_VERSION[8] = NPY_MAGIC "\1";
    memcpy(header, MAGIC_AND_VERSION, sizeof MAGIC_AND_VERSION);
    memcpy(header + sizeof MAGIC_AND_VERSION, &length, sizeof length);
    return PREAMBLE_BYTES + length;
}

bool npy_create(NpyWriter *writer, Output *output, const char *directory, const char *name,
                const NpyType *type, uint32_t columns)
{
    char *path = must_format("%s/%s", directory, name), header[MAX_HEADER_BYTES];
    *writer = (NpyWriter){.file = output_add(output, path), .type = type, .columns = columns};
    free(path);
    writer->data_offset = format_header(writer, header);
    return writer->file && writer->data_offset;
}

bool npy_write(NpyWriter *writer, uint64_t first, const void *records, uint64_t count)
{
    const uint64_t bytes = writer->type->record_bytes;
    if (writer->length < first + count) writer->length = first + count;
    return file_write(writer->file, writer->data_offset + first * bytes, records, count * bytes);
}

bool npy_read_back(const NpyWriter *writer, uint64_t first, uint64_t count, void *records)
{
    const uint64_t bytes = writer->type->record_bytes;
    return file_read(writer->file, writer->data_offset + first * bytes, records, count * bytes);
}

bool npy_narrow(NpyWriter *writer)
{
    enum { CHUNK = 1 << 16 };
    const NpyWriter wide = *writer;
    writer->type = &NPY_U32;
    uint64_t *from = must_allocate(CHUNK, sizeof *from);
    uint32_t *to = must_allocate(CHUNK, sizeof *to);
    bool ok = true;
    for (uint64_t first = 0; ok && first < wide.length; first += CHUNK) {
        const uint64_t count = wide.length - first < CHUNK ? wide.length - first : CHUNK;
        ok = npy_read_back(&wide, first, count, from);
        for (uint64_t i = 0; i < count; i++) to[i] = (uint32_t)from[i];
        ok = ok && npy_write(writer, first, to, count);
    }
    free(from);
    free(to);
    return ok && file_resize(writer->file, writer->data_offset + writer->length * sizeof *to);
}

bool npy_finish(const NpyWriter *writer)
{
    char header[MAX_HEADER_BYTES];
    return format_header(writer, header) &&
           file_write(writer->file, 0, header, writer->data_offset);
}
