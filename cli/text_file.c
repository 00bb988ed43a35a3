#include "cli/text_file.h"

#include "engine/base/text.h"

#include <errno.h>
#include <stdio.h>

enum { READ_BYTES = 64 * 1024 };

const char *text_file_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool text_file_read(const char *path, struct buffer *text, struct error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    bool is_text = true;
    while (file && is_text && !feof(file) && !ferror(file)) {
        char *room = buffer_room(text, READ_BYTES);
        size_t size = fread(room, 1, READ_BYTES, file);
        is_text = !memchr(room, '\0', size);
        text->size += size;
    }
    bool ok = (file && !ferror(file)) || error_set(err, "%s: %s", text_file_name(path), strerror(errno));
    if (file && file != stdin)
        fclose(file);
    if (starts_with(buffer_string(text), UTF8_BOM))
        memset(text->data, ' ', strlen(UTF8_BOM));
    for (char *at = text->data; (at = strchr(at, '\r')); at++)
        if (at[1] != '\n')
            *at = '\n';
    return ok && (is_text || error_set(err, "%s: is not text; save it as UTF-8", text_file_name(path)));
}
