/* The header is a Python literal, such as
 *   {'descr': [('x', '<f4'), ('cov', '<f4', (3,))], 'fortran_order': False, 'shape': (5,), } */
#include "npy/header.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 1 << 20, MAX_NESTING = 64 };

typedef struct Parser {
    const char *at;
    int nesting;
    bool has_objects;
} Parser;

static bool next_is(Parser *parser, const char *token)
{
    while (isspace((unsigned char)*parser->at)) parser->at++;
    return !strncmp(parser->at, token, strlen(token));
}

static bool take(Parser *parser, const char *token)
{
    if (!next_is(parser, token)) return false;
    parser->at += strlen(token);
    return true;
}

/* After an item comes a comma, or the closing bracket, which stays. */
static bool end_item(Parser *parser, const char *bracket)
{
    return take(parser, ",") || next_is(parser, bracket);
}

/* Keeps escapes as they are, and the start of a long string: no name that is looked for has one,
 * or is as long. */
static bool parse_string(Parser *parser, char text[NPY_NAME_BYTES])
{
    if (next_is(parser, "u")) parser->at++; /* as Python 2 wrote it */
    if (!take(parser, "'") && !take(parser, "\"")) return false;
    const char quote = parser->at[-1];
    size_t length = 0;
    for (bool is_escaped = false; is_escaped || *parser->at != quote; parser->at++) {
        if (!*parser->at) return false;
        is_escaped = !is_escaped && *parser->at == '\\';
        if (length < NPY_NAME_BYTES - 1) text[length++] = *parser->at;
    }
    text[length] = '\0';
    parser->at++;
    return true;
}

/* Passes over any Python value, up to the comma or bracket that follows it. */
static bool skip_value(Parser *parser)
{
    char text[NPY_NAME_BYTES];
    for (int depth = 0; *parser->at;) {
        if (!depth && strchr(",)]}", *parser->at)) return true;
        depth += (strchr("([{", *parser->at) != NULL) - (strchr(")]}", *parser->at) != NULL);
        if (!strchr("'\"", *parser->at)) parser->at++;
        else if (!parse_string(parser, text)) return false;
    }
    return false;
}

static bool parse_shape(Parser *parser, int *rank, uint64_t shape[NPY_MAX_RANK], uint64_t *product)
{
    if (!take(parser, "(")) return false;
    for (*rank = 0, *product = 1; !take(parser, ")"); ++*rank) {
        if (*rank == NPY_MAX_RANK || !isdigit((unsigned char)*parser->at)) return false;
        char *end;
        errno = 0;
        shape[*rank] = strtoull(parser->at, &end, 10);
        parser->at = end + (*end == 'L'); /* as Python 2 wrote it */
        if (errno || __builtin_mul_overflow(*product, shape[*rank], product)) return false;
        if (!end_item(parser, ")")) return false;
    }
    return true;
}

static bool parse_type_code(Parser *parser, NpyStoredField *field)
{
    char code[NPY_NAME_BYTES] = "";
    if (!parse_string(parser, code) || !*code) return false;
    const char *kind = code + (strchr("<>|=", *code) != NULL);
    field->big_endian = *code == '>';
    field->kind = *kind;
    parser->has_objects |= *kind == 'O';
    return isalpha((unsigned char)*kind) &&
           !__builtin_mul_overflow(strtoull(kind + 1, NULL, 10), *kind == 'U' ? 4 : 1,
                                   &field->bytes);
}

static bool parse_fields(Parser *parser, NpyHeader *header);
static bool parse_type_and_shape(Parser *parser, NpyStoredField *field);

static bool parse_nested_record(Parser *parser, NpyStoredField *field)
{
    NpyHeader nested = {0};
    const bool parsed = parse_fields(parser, &nested);
    free(nested.fields);
    field->kind = 'V';
    field->bytes = nested.record_bytes;
    return parsed;
}

/* A code, a record, or an array of any of the three. */
static bool parse_type(Parser *parser, NpyStoredField *field)
{
    const bool parsed = ++parser->nesting <= MAX_NESTING &&
                        (take(parser, "(")      ? parse_type_and_shape
                         : next_is(parser, "[") ? parse_nested_record
                                                : parse_type_code)(parser, field);
    parser->nesting--;
    return parsed;
}

/* Through the closing bracket. The shape may be absent. */
static bool parse_type_and_shape(Parser *parser, NpyStoredField *field)
{
    if (!parse_type(parser, field) || !end_item(parser, ")")) return false;
    int rank;
    uint64_t shape[NPY_MAX_RANK], count;
    return take(parser, ")") || (parse_shape(parser, &rank, shape, &count) &&
                                 !__builtin_mul_overflow(field->count, count, &field->count) &&
                                 end_item(parser, ")") && take(parser, ")"));
}

/* A name, or a title and a name. */
static bool parse_name(Parser *parser, char name[NPY_NAME_BYTES])
{
    if (!take(parser, "(")) return parse_string(parser, name);
    return skip_value(parser) && take(parser, ",") && parse_string(parser, name) &&
           take(parser, ")");
}

static bool parse_field(Parser *parser, NpyStoredField *field)
{
    return take(parser, "(") && parse_name(parser, field->name) && take(parser, ",") &&
           parse_type_and_shape(parser, field);
}

static bool append_field(NpyHeader *header, NpyStoredField field)
{
    field.offset = header->record_bytes;
    if (!(header->field_count & (header->field_count + 1))) /* doubles at 0, 1, 3, 7 and so on */
        header->fields = must_reallocate(header->fields, 2 * header->field_count + 1, sizeof field);
    header->fields[header->field_count++] = field;
    uint64_t bytes;
    return !__builtin_mul_overflow(field.bytes, field.count, &bytes) &&
           !__builtin_add_overflow(field.offset, bytes, &header->record_bytes);
}

/* A list of fields, in which padding stands as a field without a name, or one type code. */
static bool parse_fields(Parser *parser, NpyHeader *header)
{
    const NpyStoredField blank = {.count = 1};
    NpyStoredField field = blank;
    header->structured = take(parser, "[");
    if (!header->structured) return parse_type_code(parser, &field) && append_field(header, field);
    for (; !take(parser, "]"); field = blank)
        if (!parse_field(parser, &field) || !append_field(header, field) || !end_item(parser, "]"))
            return false;
    return true;
}

static bool parse_dictionary(Parser *parser, NpyHeader *header)
{
    bool has_type = false, has_order = false, has_shape = false;
    if (!take(parser, "{")) return false;
    while (!take(parser, "}")) {
        char key[NPY_NAME_BYTES];
        if (!parse_string(parser, key) || !take(parser, ":")) return false;
        bool parsed = false;
        if (!strcmp(key, "descr") && !has_type) {
            parsed = has_type = parse_fields(parser, header);
        } else if (!strcmp(key, "shape")) {
            parsed = has_shape = parse_shape(parser, &header->rank, header->shape, &header->length);
        } else if (!strcmp(key, "fortran_order")) {
            header->fortran_order = take(parser, "True");
            parsed = has_order = header->fortran_order || take(parser, "False");
        }
        if (!parsed || !end_item(parser, "}")) return false;
    }
    int long_axes = 0;
    for (int axis = 0; axis < header->rank; axis++) long_axes += header->shape[axis] > 1;
    header->fortran_order &= long_axes > 1;
    return has_type && has_order && has_shape;
}

/* Finds where the dictionary starts and ends. */
static bool read_preamble(const File *file, uint64_t file_bytes, uint64_t *start, uint64_t *end)
{
    uint8_t bytes[12] = {0};
    if (!file_read(file, 0, bytes, file_bytes < sizeof bytes ? file_bytes : sizeof bytes))
        return false;
    if (memcmp(bytes, NPY_MAGIC, strlen(NPY_MAGIC)) != 0)
        return FAILURE("%s is not a .npy file%s", file->path,
                       !file_bytes               ? ": it is empty"
                       : !memcmp(bytes, "PK", 2) ? " but an .npz archive: use numpy.save"
                                                 : "");
    if (file_bytes < 10) return FAILURE("%s is cut short in its header", file->path);
    const int version = bytes[6];
    if (version < 1 || version > 3)
        return FAILURE("%s has version %d of the .npy format, not 1, 2 or 3", file->path, version);
    uint32_t length = 0;
    memcpy(&length, bytes + 8, version == 1 ? 2 : 4);
    *start = version == 1 ? 10 : 12;
    *end = *start + length;
    if (*end > file_bytes) return FAILURE("%s is cut short in its header", file->path);
    if (length > MAX_HEADER_BYTES)
        return FAILURE("%s has a header of over %d bytes", file->path, MAX_HEADER_BYTES);
    return true;
}

static bool check_size(const File *file, uint64_t file_bytes, const NpyHeader *header)
{
    const uint64_t present = file_bytes - header->data_offset;
    uint64_t promised;
    const bool overflow = __builtin_mul_overflow(header->length, header->record_bytes, &promised);
    if (!overflow && present == promised) return true;
    return FAILURE("%s is %s: its header says %" PRIu64 " records of %" PRIu64
                   " bytes, and %" PRIu64 " bytes follow",
                   file->path, overflow || present < promised ? "cut short" : "too long",
                   header->length, header->record_bytes, present);
}

/* One column of strings from pandas makes NumPy pickle all records. */
static bool fail_pickled(const File *file, const NpyHeader *header)
{
    for (size_t i = 0; header->structured && i < header->field_count; i++)
        if (header->fields[i].kind == 'O')
            return FAILURE("%s is pickled, since its field '%s' holds Python objects: save it "
                           "without that, or with a type of fixed size",
                           file->path, header->fields[i].name);
    return FAILURE("%s holds pickled Python objects: save it with numeric types", file->path);
}

bool npy_read_header(const File *file, uint64_t file_bytes, NpyHeader *header)
{
    uint64_t start;
    *header = (NpyHeader){0};
    if (!read_preamble(file, file_bytes, &start, &header->data_offset)) return false;

    char *text = must_allocate(header->data_offset - start + 1, 1);
    Parser parser = {.at = text};
    const bool parsed = file_read(file, start, text, header->data_offset - start) &&
                        (parse_dictionary(&parser, header) ||
                         FAILURE("%s has a malformed header, at byte %" PRIu64, file->path,
                                 start + (uint64_t)(parser.at - text)));
    free(text);
    if (!parsed) return false;
    return parser.has_objects ? fail_pickled(file, header) : check_size(file, file_bytes, header);
}
