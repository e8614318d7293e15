#include "common/base/json_stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/error.h"

#define MOST_COST_BYTES (48 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

typedef struct {
    int fd;
    json_tokener *tokener;
    JsonValueFunc func;
    void *data;
    size_t line, at, size;
    char block[8 << 10];
} Stream;

/* The most memory that json-c can need for the text. Strings count too, so no quote or comment can hide anything. */
static size_t cost_of(const char *text, size_t size)
{
    size_t cost = 2 * size;
    for (const char *end = text + size; text < end; text++)
        cost += *text == '{' ? 800 : *text == '[' ? 400 : *text == ',' || *text == ':' ? 100 : 0;
    return cost;
}

json_object *json_parse_bounded(const char *text)
{
    return cost_of(text, strlen(text)) <= MOST_COST_BYTES ? json_tokener_parse(text) : NULL;
}

/* Afterwards, `at` is `size` only at the end of the file. */
static bool fill(Stream *stream, GError **error)
{
    if (stream->at < stream->size)
        return true;
    ssize_t size = TEMP_FAILURE_RETRY(read(stream->fd, stream->block, sizeof stream->block));
    if (size < 0)
        return fail_usage(error, "%s; check its path and mode", g_strerror(errno));
    stream->at = 0;
    stream->size = (size_t)size;
    return !memchr(stream->block, '\0', stream->size) ||
           fail_usage(error, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
}

static void advance(Stream *stream, size_t count)
{
    for (; count > 0 && stream->at < stream->size; count--)
        stream->line += stream->block[stream->at++] == '\n';
}

/* Sets *next to the next character that is no space, or to 0 at the end. */
static bool peek(Stream *stream, char *next, GError **error)
{
    for (;; advance(stream, 1)) {
        if (!fill(stream, error))
            return false;
        *next = (char)(stream->at < stream->size ? stream->block[stream->at] : '\0');
        if (!g_ascii_isspace(*next))
            return true;
    }
}

static bool fail_syntax(const Stream *stream, enum json_tokener_error problem, GError **error)
{
    return fail_usage(error, "line %zu is not JSON (%s); correct it", stream->line, json_tokener_error_desc(problem));
}

static bool parse_value(Stream *stream, json_object **value, GError **error)
{
    size_t first_line = stream->line;
    json_tokener_reset(stream->tokener);
    for (size_t cost = 0; cost <= MOST_COST_BYTES;) {
        if (!fill(stream, error))
            return false;
        size_t size = stream->size - stream->at;
        const char *text = size ? stream->block + stream->at : ""; /* a zero byte ends json-c's input */
        *value = json_tokener_parse_ex(stream->tokener, text, (int)MAX(size, 1));
        enum json_tokener_error problem = json_tokener_get_error(stream->tokener);
        advance(stream, json_tokener_get_parse_end(stream->tokener));
        if (problem != json_tokener_continue || !size)
            return problem == json_tokener_success || fail_syntax(stream, problem, error);
        cost += cost_of(text, size);
    }
    return fail_usage(error, "the value that starts on line %zu is too large; check that it is the right file",
                      first_line);
}

static bool take_value(Stream *stream, bool is_item, GError **error)
{
    g_autoptr(json_object) value = NULL;
    if (!parse_value(stream, &value, error))
        return false;
    if (is_item || !json_object_is_type(value, json_type_array))
        return stream->func(value, stream->data, error);
    /* json-c has read this array whole, since a comment stands before it. */
    for (size_t i = 0; i < json_count(value); i++)
        if (!stream->func(json_object_array_get_idx(value, i), stream->data, error))
            return false;
    return true;
}

/* As json-c does, this allows a comma after the last item. */
static bool take_items(Stream *stream, GError **error)
{
    char next = '[';
    while (next != ']') {
        advance(stream, 1);
        if (!peek(stream, &next, error))
            return false;
        if (next != ']' && !(take_value(stream, true, error) && peek(stream, &next, error)))
            return false;
        if (next != ']' && next != ',')
            return fail_syntax(stream, next ? json_tokener_error_parse_array : json_tokener_error_parse_eof, error);
    }
    advance(stream, 1);
    return true;
}

bool json_stream_each(int fd, JsonValueFunc func, void *data, GError **error)
{
    g_autoptr(json_tokener) tokener = json_tokener_new();
    Stream stream = {fd, tokener, func, data, .line = 1};
    if (!fill(&stream, error))
        return false;
    if (strncmp(stream.block, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        advance(&stream, strlen(BYTE_ORDER_MARK));
    for (char next = 0; peek(&stream, &next, error);) {
        if (!next)
            return true;
        if (!(next == '[' ? take_items(&stream, error) : take_value(&stream, false, error)))
            break;
    }
    return false;
}
