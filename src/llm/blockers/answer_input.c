#include "llm/blockers/answer_input.h"

#include <string.h>

#include "common/base/text.h"
#include "engine/process/target.h"
#include "llm/client/llm_answer.h"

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

/* A line ends where a comment, or the characters beside a row of the listing, begin. */
static void write_hex_line(LlmCandidate *candidate, const char *at, GByteArray *bytes, size_t offset)
{
    for (uint8_t byte; *(at += strspn(at, " \t,")) && !strchr("#;|", *at); at += 2, offset++) {
        at += g_str_has_prefix(at, "0x") || g_str_has_prefix(at, "\\x") ? 2 : 0;
        if (!hex_pair(at, &byte)) {
            llm_candidate_fail(candidate, true, "\"%.20s\" is not a byte of two hex digits", at);
            return;
        }
        input_resize(bytes, MAX(bytes->len, offset + 1));
        bytes->data[offset] = byte;
    }
}

static GByteArray *read_lines(LlmCandidate *candidate, GBytes *present)
{
    GByteArray *bytes = present ? input_copy(present) : g_byte_array_new();
    g_auto(GStrv) lines = g_strsplit(candidate->block, "\n", -1);
    for (char **line = lines; *line && !candidate->problem; line++) {
        g_autofree char *number = present ? text_capture(*line, "^\\s*(\\d{1,7}|0x[0-9a-fA-F]{1,5})\\s*:") : NULL;
        if (number)
            write_hex_line(candidate, strchr(*line, ':') + 1, bytes,
                           g_ascii_strtoull(number, NULL, g_str_has_prefix(number, "0x") ? 16 : 10));
        else if (!present)
            write_hex_line(candidate, *line, bytes, bytes->len);
        else if (text_matches(*line, "^\\s*[^#;\\s]"))
            llm_candidate_fail(candidate, true, "\"%.40s\" is not like \"OFFSET: 4a 4b\"", *line);
    }
    return bytes;
}

/* g_strcompress() knows no \x, and ends at a zero byte. */
static GByteArray *read_text_block(const char *block)
{
    static const char letters[] = "nrt0\\", meanings[] = "\n\r\t\0\\";
    GByteArray *bytes = g_byte_array_new();
    /* The last newline is the fence's. */
    for (const char *at = block; at[0] && at[1]; at++) {
        uint8_t byte = (uint8_t)*at;
        const char *letter = *at == '\\' ? strchr(letters, at[1]) : NULL;
        if (letter)
            byte = (uint8_t)meanings[letter - letters];
        at += letter ? 1 : *at == '\\' && at[1] == 'x' && hex_pair(at + 2, &byte) ? 3 : 0;
        g_byte_array_append(bytes, &byte, 1);
    }
    return bytes;
}

LlmCandidate *llm_candidate_read(const char *answer, GBytes *present)
{
    LlmCandidate *candidate = g_new0(LlmCandidate, 1);
    int which = 0;
    candidate->block = answer_block(answer, languages, &which);
    candidate->form = which <= FORM_TEXT ? which : FORM_SCRIPT;
    bool is_marked = candidate->block != NULL;
    if (!is_marked)
        candidate->block = answer_block(answer, (const char *[]){"", NULL}, NULL);
    if (!candidate->block || (!is_marked && !strstr(candidate->block, "(assert")))
        llm_candidate_fail(candidate, true, "the answer has no closed block marked smt2, hex, patch or text");
    else if (candidate->form == FORM_TEXT)
        llm_candidate_take(candidate, read_text_block(candidate->block));
    else if (candidate->form != FORM_SCRIPT)
        llm_candidate_take(candidate, read_lines(candidate, candidate->form == FORM_PATCH ? present : NULL));
    return candidate;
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
