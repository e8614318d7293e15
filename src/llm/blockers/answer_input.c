#include "llm/blockers/answer_input.h"

#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/process/target.h"

/* The first of each form is its own name. */
static const char *const languages[] = {"smt2",    "hex",      "patch", "text", "smt",    "smtlib", "smtlib2",
                                        "smt-lib", "smt-lib2", "z3",    "lisp", "scheme", NULL};

void llm_candidate_fail(LlmCandidate *candidate, bool repairable, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    candidate->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    candidate->repairable = repairable;
}

void llm_candidate_take(LlmCandidate *candidate, GByteArray *bytes)
{
    g_autoptr(GBytes) input = g_byte_array_free_to_bytes(bytes);
    size_t size = g_bytes_get_size(input);
    if (candidate->problem)
        return;
    if (size == 0 || size > TARGET_MAX_INPUT_BYTES)
        llm_candidate_fail(candidate, true, "the input has %zu bytes; it must have 1 to %d", size,
                           TARGET_MAX_INPUT_BYTES);
    else
        candidate->input = g_steal_pointer(&input);
}

GByteArray *input_copy(GBytes *input)
{
    return g_bytes_unref_to_array(g_bytes_ref(input));
}

void input_resize(GByteArray *bytes, size_t size)
{
    size_t before = bytes->len;
    g_byte_array_set_size(bytes, (guint)size);
    if (size > before)
        memset(bytes->data + before, 0, size - before);
}

static bool hex_pair(const char *at, uint8_t *byte)
{
    if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1]))
        return false;
    *byte = (uint8_t)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));
    return true;
}

/* Reads one character or escape. g_strcompress() knows no \x, and ends at a zero byte. */
static uint8_t read_escaped(const char **text)
{
    static const char letters[] = "nrt0\\\"", meanings[] = "\n\r\t\0\\\"";
    const char *at = *text, *letter = at[0] == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
    uint8_t byte = (uint8_t)(letter ? meanings[letter - letters] : *at);
    *text += letter ? 2 : *at == '\\' && at[1] == 'x' && hex_pair(at + 2, &byte) ? 4 : 1;
    return byte;
}

/* Appends what stands between the quotes at *text. False if the second is missing. */
static bool read_quoted(const char **text, GByteArray *bytes)
{
    for (++*text; **text && **text != '"';)
        g_byte_array_append(bytes, &(uint8_t){read_escaped(text)}, 1);
    return **text && ++*text;
}

/* A line ends where a comment, or the characters beside a row of the listing, begin. */
static void read_hex_line(LlmCandidate *candidate, const char *at, GByteArray *bytes)
{
    while (*(at += strspn(at, " \t,")) && !strchr("#;|/", *at) && !candidate->problem) {
        uint8_t byte;
        char *end = NULL;
        at += g_str_has_prefix(at, "0x") || g_str_has_prefix(at, "\\x") ? 2 : 0;
        if (*at == '"') {
            if (!read_quoted(&at, bytes))
                llm_candidate_fail(candidate, true, "a quote is not closed on its line");
        } else if (!hex_pair(at, &byte)) {
            llm_candidate_fail(candidate, true, "\"%.20s\" is not a byte of two hex digits", at);
        } else {
            uint64_t count = at[2] == '*' ? g_ascii_strtoull(at + 3, &end, 10) : 1;
            at = end ? end : at + 2;
            for (; count > 0 && bytes->len <= TARGET_MAX_INPUT_BYTES; count--)
                g_byte_array_append(bytes, &byte, 1);
        }
    }
}

/* A line goes where its offset says. Only in a whole input may it have none, and then goes to the end. */
static GByteArray *read_lines(LlmCandidate *candidate, GBytes *present)
{
    GByteArray *bytes = present ? input_copy(present) : g_byte_array_new();
    g_auto(GStrv) lines = g_strsplit_set(candidate->block, "\n", -1);
    for (char **line = lines; *line && !candidate->problem && bytes->len <= TARGET_MAX_INPUT_BYTES; line++) {
        g_autofree char *number = text_capture(*line, "^\\s*(\\d{1,7}|0x[0-9a-fA-F]{1,5})\\s*:");
        size_t offset = number ? g_ascii_strtoull(number, NULL, g_str_has_prefix(number, "0x") ? 16 : 10) : bytes->len;
        g_autoptr(GByteArray) piece = g_byte_array_new();
        if (present && !number && text_matches(*line, "^\\s*[^#;\\s]"))
            llm_candidate_fail(candidate, true, "\"%.40s\" is not like \"OFFSET: 4a 4b\"", *line);
        read_hex_line(candidate, number ? strchr(*line, ':') + 1 : *line, piece);
        if (piece->len == 0)
            continue;
        input_resize(bytes, MAX(bytes->len, offset + piece->len));
        memcpy(bytes->data + offset, piece->data, piece->len);
    }
    return bytes;
}

static GByteArray *read_text_block(const char *block)
{
    GByteArray *bytes = g_byte_array_new();
    /* The last newline is the fence's. */
    for (const char *at = block; at[0] && at[1];)
        g_byte_array_append(bytes, &(uint8_t){read_escaped(&at)}, 1);
    return bytes;
}

LlmCandidate *llm_candidate_of_block(const AnswerBlock *block, GBytes *present)
{
    int which = 0;
    while (languages[which] && !g_str_equal(languages[which], block->language))
        which++;
    if (!languages[which] && (*block->language || !strstr(block->content, "(assert")))
        return NULL;
    LlmCandidate *candidate = g_new0(LlmCandidate, 1);
    candidate->block = g_strdup(block->content);
    candidate->form = which <= FORM_TEXT ? which : FORM_SCRIPT;
    if (candidate->form == FORM_TEXT)
        llm_candidate_take(candidate, read_text_block(candidate->block));
    else if (candidate->form != FORM_SCRIPT)
        llm_candidate_take(candidate, read_lines(candidate, candidate->form == FORM_PATCH ? present : NULL));
    return candidate;
}

GPtrArray *llm_candidates_read(const char *answer, GBytes *present, unsigned most)
{
    GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)llm_candidate_free);
    g_autoptr(GPtrArray) blocks = answer_blocks(answer);
    for (unsigned i = blocks->len; i-- > 0 && candidates->len < most;)
        list_include(candidates, llm_candidate_of_block(blocks->pdata[i], present));
    if (candidates->len == 0) {
        g_ptr_array_add(candidates, g_new0(LlmCandidate, 1));
        llm_candidate_fail(candidates->pdata[0], true,
                           "the answer has no closed block marked smt2, hex, patch or text");
    }
    return candidates;
}

/* The lines are as in a dictionary of AFL++, or else bare words. */
GPtrArray *llm_tokens_of_block(const AnswerBlock *block)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_auto(GStrv) lines = g_strsplit_set(g_str_has_prefix(block->language, "dict") ? block->content : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *at = g_strstrip(*line);
        if (!*at || text_matches(at, "\\A#(\\s|\\z)"))
            continue;
        GByteArray *token = g_byte_array_new();
        if (text_matches(at, "\\A(\\w+\\s*=\\s*)?\".*\"")) {
            at = strchr(at, '"');
            read_quoted(&at, token);
        } else {
            while (*at)
                g_byte_array_append(token, &(uint8_t){read_escaped(&at)}, 1);
        }
        g_ptr_array_add(tokens, g_byte_array_free_to_bytes(token));
    }
    return tokens;
}

void llm_candidate_free(LlmCandidate *candidate)
{
    if (!candidate)
        return;
    g_free(candidate->block);
    g_bytes_unref(candidate->input);
    g_free(candidate->problem);
    g_free(candidate);
}

char *llm_candidate_quote(const LlmCandidate *candidate, size_t most_bytes)
{
    if (!candidate->block)
        return g_strdup("");
    g_autofree char *start = g_utf8_make_valid(candidate->block, (gssize)MIN(strlen(candidate->block), most_bytes));
    return g_strdup_printf("```%s\n%s%s```\n", languages[candidate->form], start,
                           strlen(candidate->block) > most_bytes ? "...\n" : "");
}
