#include "harness/api/buffer_sizes.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"

#define SIZES "*size *sz *len *length *count *cnt capacity cap n num* nb *bytes avail* nmemb argc l"
#define FIELD_SIZES SIZES " max alloc* room used"
#define INWARD "src source in input compressed"
#define OUTWARD "dst dest destination out output target"

static bool is_buffer(const Arg *arg)
{
    const Type *type = &arg->type;
    bool is_numbers =
        type->depth == 1 && (type->base == BASE_INTEGER || type->base == BASE_REAL) && (type->constant || type->array);
    bool is_texts = type->depth == 2 && type->base == BASE_CHAR && type->constant && g_str_has_suffix(arg->name, "s");
    bool has_own_size = type->constant && type->length > 0;
    return arg->role == ROLE_UNKNOWN && !type->reference && !has_own_size &&
           (type_is_bytes(type) || is_numbers || is_texts) &&
           !words_have(arg->words, "user* opaque ctx context state* closure cookie priv* arg") &&
           !text_matches(arg->name, "(?i)file_?name|fname");
}

static bool is_size(const Arg *arg)
{
    return arg->role == ROLE_UNKNOWN && arg->type.base == BASE_INTEGER && arg->type.depth <= 1 && !arg->type.constant &&
           !arg->type.array && !words_have(arg->words, "index idx pos* off* total level flags") &&
           (words_have(arg->words, SIZES) || text_matches(arg->type.spelling, "^s?size_t$"));
}

static int direction_of(const Arg *arg)
{
    if (words_have(arg->words, OUTWARD " max capacity cap"))
        return 1;
    return words_have(arg->words, INWARD) || arg->type.constant ? -1 : 0;
}

static int affinity(const Arg *buffer, const Arg *size, int distance)
{
    int score = 5 * MIN(words_shared(buffer->words, size->words, SIZES " next ptr p"), 1);
    score += 4 * (strlen(buffer->name) >= 3 && strstr(size->name, buffer->name));
    /* A name ends by itself, unless a size is plainly its own. */
    if (score == 0 && buffer->type.base == BASE_CHAR && buffer->type.constant &&
        words_have(buffer->words, "*name dev device host url uri") &&
        words_shared(size->words, size->words, "len length size sz n l") > 0)
        return -1;
    score += distance == 1 ? 4 : distance == -1 ? 1 : distance < 0 ? -3 : 0;
    score += 3 * direction_of(buffer) * direction_of(size) + words_have(size->words, "max capacity");
    /* A length that is written back before a text belongs to an earlier output, whatever words they share. */
    if (buffer->type.base == BASE_CHAR && buffer->type.constant && size->type.depth > 0 && distance < 0)
        return -1;
    /* A text ends by itself, and a size that is written back is seldom its own. */
    if (buffer->type.base == BASE_CHAR && buffer->type.constant &&
        (size->type.depth > 0 || words_have(size->words, "*count *cnt num*")))
        score -= buffer->type.depth == 1 ? 4 : 0;
    return score - (size->type.depth > 0);
}

static bool is_range(const Arg *start, const Arg *end)
{
    return start->role == ROLE_UNKNOWN && end->role == ROLE_UNKNOWN && start->type.depth == 1 && end->type.depth == 1 &&
           !start->type.reference && g_strcmp0(start->type.content, end->type.content) == 0 &&
           (type_is_bytes(&start->type) || start->type.base == BASE_RECORD) &&
           words_have(end->words, "*end last limit stop");
}

static void pair(Arg *buffer, Arg *size)
{
    buffer->partner = size;
    size->partner = buffer;
    size->role = ROLE_SIZE;
}

void pair_buffers(GPtrArray *args)
{
    for (guint i = 1; i < args->len; i++)
        if (is_range(args->pdata[i - 1], args->pdata[i]))
            pair(args->pdata[i - 1], args->pdata[i]);
    for (;;) {
        Arg *best[2] = {NULL};
        int best_score = -1;
        each_of (Arg, buffer, args) {
            each_of (Arg, size, is_buffer(buffer) && !buffer->partner ? args : NULL) {
                int score = is_size(size) ? affinity(buffer, size, (int)size_index - (int)buffer_index) : -1;
                if (score > best_score) {
                    best[0] = buffer;
                    best[1] = size;
                    best_score = score;
                }
            }
        }
        if (!best[0])
            return;
        pair(best[0], best[1]);
    }
}

/* Whether a word of the size starts one of the buffer, as "comm_max" does for "comment". */
static bool is_named_after(const Arg *size, const Arg *buffer)
{
    g_auto(GStrv) words = g_strsplit(size->words, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *stem = g_strconcat(*word, strlen(*word) >= 3 ? "*" : "", NULL);
        if (!words_have(*word, FIELD_SIZES) && words_have(buffer->words, stem))
            return true;
    }
    return false;
}

static bool is_loose_size(const Arg *field)
{
    return field->role == ROLE_UNKNOWN && field->type.depth == 0 && field->type.base == BASE_INTEGER &&
           words_have(field->words, FIELD_SIZES) && !json_member(field->facts, "most");
}

void pair_further_sizes(GPtrArray *fields)
{
    each_of (Arg, size, fields) {
        Arg *buffer = NULL;
        each_of (Arg, field, is_loose_size(size) ? fields : NULL) {
            bool is_beside = !field->partner && ABS((int)field_index - (int)size_index) == 1 &&
                             !words_shared(size->words, size->words, FIELD_SIZES " of");
            if (field->type.depth > 0 && field->type.base != BASE_FUNCTION &&
                (is_named_after(size, field) || (is_beside && !buffer)))
                buffer = field;
        }
        if (buffer && buffer->type.length > 0) {
            json_set_integer(size->facts, "least", 0);
            json_set_integer(size->facts, "most", buffer->type.length);
        } else if (buffer) {
            size->role = ROLE_SIZE;
            size->partner = buffer;
        }
    }
}

GPtrArray *stream_fields(Api *api, json_object *record)
{
    GPtrArray *directed = api_list(api), *paired = api_list(api);
    json_each (field, json_member(record, "fields"))
        if (words_have(name_words(json_text(field, "name")), "in input out output") &&
            words_have(name_words(json_text(field, "name")), "next avail*"))
            g_ptr_array_add(directed, api_arg(api, json_text(field, "name"), field));
    pair_buffers(directed);
    each_of (Arg, field, directed) {
        if (field->partner && field->role != ROLE_SIZE && field->partner->type.depth == 0) {
            field->role = words_have(field->words, OUTWARD) ? ROLE_OUTPUT : ROLE_BYTES;
            g_ptr_array_add(paired, field);
        }
    }
    return paired->len == 2 ? paired : NULL;
}
