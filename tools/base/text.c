#include "base/text.h"

#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

typedef struct Bytes {
    char *data; /* a 0 follows them */
    size_t length;
} Bytes;

static bool read_stream(FILE *file, size_t max_bytes, Bytes *bytes)
{
    enum { FIRST_ROOM = 4096 };
    for (size_t room = FIRST_ROOM; bytes->length <= max_bytes; room *= 2) {
        bytes->data = must_reallocate(bytes->data, room + 1, 1);
        bytes->length += fread(bytes->data + bytes->length, 1, room - bytes->length, file);
        bytes->data[bytes->length] = '\0';
        if (ferror(file)) return FAILURE("%m");
        if (feof(file) && bytes->length <= max_bytes) return true;
    }
    return FAILURE("it is longer than %zu bytes", max_bytes);
}

static bool starts_with(const Bytes *bytes, const char *mark)
{
    return !strncmp(bytes->data, mark, strlen(mark));
}

static bool convert_utf16(Bytes *bytes)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) return FAILURE("it is UTF-16: save it as UTF-8");
    size_t room = 2 * bytes->length, left = bytes->length;
    char *text = must_allocate(room + 1, 1), *to = text, *from = bytes->data;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    const size_t converted = bytes->length - left;
    free(bytes->data);
    *bytes = (Bytes){text, (size_t)(to - text)};
    return !left || FAILURE("it begins as UTF-16, which breaks off at byte %zu", converted);
}

static bool decode(Bytes *bytes)
{
    static const char UTF8_MARK[] = "\xEF\xBB\xBF";
    if ((starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) && !convert_utf16(bytes))
        return false;
    if (strlen(bytes->data) != bytes->length)
        return FAILURE("it is not plain text, since it has bytes of 0: save it as UTF-8");
    if (starts_with(bytes, UTF8_MARK))
        memmove(bytes->data, bytes->data + strlen(UTF8_MARK),
                bytes->length + 1 - strlen(UTF8_MARK));
    return true;
}

char *text_load(const char *path, size_t max_bytes)
{
    if (!file_is_settled(path)) return NULL;
    FILE *file = fopen(path, "rb");
    Bytes bytes = {0};
    const bool loaded =
        file ? read_stream(file, max_bytes, &bytes) && decode(&bytes) : FAILURE("%m");
    if (file) fclose(file);
    if (loaded) return bytes.data;
    free(bytes.data);
    failure_record("%s: %s", path, failure_message());
    return NULL;
}
