#include "harness/codegen/harness_source.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/codegen/emit_call.h"
#include "harness/codegen/source_writer.h"
#include "harness/library/embedded_files.h"

#define LONGEST_TEXT 240
#define MOST_ORDERS 100
#define MOST_TEXT_BYTES 8000
#define QUIET_START                                                                                                    \
    "#ifdef __clang__\n#pragma clang attribute push(__attribute__((no_sanitize(\"coverage\"))), apply_to = "           \
    "function)\n#endif\n"
#define HELPERS_START "/* The helpers' own branches would only distract the fuzzer. */\n" QUIET_START
#define QUIET_END "#ifdef __clang__\n#pragma clang attribute pop\n#endif\n"

static void write_includes(const Writer *writer, GString *text, const char *body)
{
    g_string_append(text, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE 1\n#endif\n");
    for (char **name =
             WORDS("stdbool.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "sys/mman.h", "time.h", "unistd.h");
         *name; name++)
        g_string_append_printf(text, "#include <%s>\n", *name);
    if (strstr(body, "std::"))
        g_string_append(text, "#include <sstream>\n#include <string>\n");
    g_string_append_c(text, '\n');
    json_each (name, json_member(writer->api->json, "includes"))
        g_string_append_printf(text, "#include \"%s\"\n", json_object_get_string(name));
}

/* A piece needs only pieces before it, so one pass from the end finds them all. */
static char *helpers_for(const char *body, bool all)
{
    g_autofree char *text = g_strconcat(harness_helpers, strstr(harness_mutator, "\n\n") + 1, NULL);
    g_auto(GStrv) pieces = g_strsplit(text, "\n\n", -1);
    GString *helpers = g_string_new(NULL);
    for (guint i = g_strv_length(pieces) - 1; i > 0; i--) {
        g_autofree char *name = text_capture(
            pieces[i], "^(?|enum \\w+ \\{\\s*(\\w+)|typedef \\w+ \\(\\*(\\w+)|[#a-z][^(\\[{;\n]*?(\\w+) ?[(\\[{;])");
        bool is_named = find_word(body, name) || find_word(helpers->str, name) ||
                        (g_str_has_prefix(name, "PICK_") && strstr(helpers->str, "PICK_"));
        if (all || is_named)
            g_string_prepend(g_string_prepend(g_string_prepend(helpers, "\n"), g_strchomp(pieces[i])), "\n");
    }
    return g_string_free(helpers, FALSE);
}

static void write_opening(Writer *writer)
{
    const GPtrArray *opening = writer->design->opening;
    const Function *first = opening->pdata[0], *last = opening->pdata[opening->len - 1];
    g_string_append(writer->out, "\nstatic bool call_target(FuzzScript *script)\n{\n");
    if (first != last && function_iterates(first) && function_product(first))
        line(writer, "relay(script, call_%s, call_%s);", first->label, last->label);
    else
        each_of (Function, function, opening)
            line(writer, function_iterates(function) ? "relay(script, call_%s, NULL);" : "call_%s(script);",
                 function->label);
    line(writer, "return true;\n}");
}

static void write_entry(Writer *writer)
{
    const char *linkage = writer->api->cxx ? "extern \"C\" " : "";
    g_string_append(writer->out, "\nstatic const FuzzCall fuzz_calls[] = {\n");
    each_of (Function, function, writer->design->table)
        line(writer, is_dropped(writer, function) ? "NULL, /* %s fails in some orders of calls */" : "call_%s,",
             function->label);
    g_string_append_printf(writer->out, "};\n\n%s(const uint8_t *data, size_t size)\n{\n",
                           writer->rules ? "static int trial_run"
                                         : format(writer, "%sint LLVMFuzzerTestOneInput", linkage));
    if (writer->api->initialise)
        line(writer, "static bool initialised;\n    if (!initialised)\n        %s();\n    initialised = true;",
             writer->api->initialise->name);
    line(writer, "FuzzScript script = begin_input(data, size);");
    if (writer->api->cxx)
        line(writer, "try {");
    line(writer, "%sfollow_script(&script, call_target, fuzz_calls, FUZZ_COUNT(fuzz_calls));",
         writer->api->cxx ? "    " : "");
    if (writer->api->cxx)
        line(writer, "} catch (...) {\n        /* That is how a library refuses an input. */\n    }");
    line(writer, "end_input();\n    return 0;\n}");
    if (!writer->rules)
        g_string_append_printf(
            writer->out,
            "\n%ssize_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) __attribute__((weak));\n\n"
            "%ssize_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)\n{\n"
            "    FuzzMutator mutator = {LLVMFuzzerMutate, FUZZ_COUNT(fuzz_calls), fuzz_texts, FUZZ_COUNT(fuzz_texts),\n"
            "                           fuzz_orders, FUZZ_COUNT(fuzz_orders)};\n"
            "    return mutate_input(&mutator, data, size, most, seed);\n}\n",
            linkage, linkage);
    if (!writer->rules)
        g_string_append_printf(
            writer->out,
            "\n/* Each input frees all that it allocates, so a longer quarantine would only cost time. */\n"
            "%sconst char *__asan_default_options(void)\n{\n    return \"quarantine_size_mb=16\";\n}\n",
            linkage);
}

/* Literals that were joined may no longer be one that compiles. Sentences are messages, and no use in an input. */
static bool is_fit_text(const char *text)
{
    return strlen(text) <= LONGEST_TEXT &&
           text_matches(text,
                        "\\A(?:[ !#-\\[\\]-~]|\\\\[\\\\\"'abfnrtv0-3]|\\\\x[[:xdigit:]]{2}(?![[:xdigit:]]))+\\z") &&
           !text_matches(text, "\\?\\?|\\A(?:[\\w -]|\\\\[nt]).*[A-Za-z,:] +[A-Za-z]");
}

static void write_texts(GString *out, const Api *api)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (char **number = WORDS("-1", "1e999", "4294967296", "-9223372036854775809", "18446744073709551615"); *number;
         number++)
        g_ptr_array_add(texts, g_strdup(*number));
    json_each (word, json_member(api->json, "words"))
        g_ptr_array_add(texts, text_capture(json_object_get_string(word), "^\"(.*)\"$"));
    json_each (sample, json_member(api->json, "samples"))
        g_ptr_array_add(texts, g_strdup(json_object_get_string(sample)));
    g_string_append(out, "\n/* For the mutator: numbers at the limits, and literals of the library and its tests. */\n"
                         "#define FUZZ_TEXT(text) {text, sizeof text - 1}\nstatic const FuzzText fuzz_texts[] = {\n");
    size_t bytes = 0;
    each_of (const char, text, texts)
        if (text && is_fit_text(text) && (bytes += strlen(text)) <= MOST_TEXT_BYTES)
            g_string_append_printf(out, "    FUZZ_TEXT(\"%s\"),\n", text);
    g_string_append(out, "};\n");
}

static void write_orders(GString *out, const Design *design)
{
    g_autoptr(json_object) orders = json_object_new_array();
    json_each (sequence, json_member(design->api->json, "sequences")) {
        g_autoptr(GString) order = g_string_new(NULL);
        guint calls = 0, place = 0;
        json_each (id, sequence) {
            if (g_ptr_array_find(design->table, api_function(design->api, json_object_get_string(id)), &place)) {
                g_string_append_printf(order, "\\%o", place);
                calls++;
            }
        }
        if (calls > 1 && json_count(orders) < MOST_ORDERS)
            json_include_text(orders, order->str);
    }
    g_string_append(out, "\n/* The orders in which its tests and examples make the calls of fuzz_calls[]. */\n"
                         "static const FuzzText fuzz_orders[] = {\n");
    json_each (order, orders)
        g_string_append_printf(out, "    FUZZ_TEXT(\"%s\"),\n", json_object_get_string(order));
    g_string_append(out, json_count(orders) ? "};\n" : "    {NULL, 0},\n};\n");
}

/* Writing a call declares the constructors that it needs, which are then written too. */
static void write_calls(Writer *writer)
{
    const Design *design = writer->design;
    g_autoptr(GPtrArray) written = g_ptr_array_new();
    for (guint before = G_MAXUINT; written->len != before;) {
        before = written->len;
        each_of (Function, function, design->functions) {
            bool is_needed = list_has(design->opening, function) ||
                             (list_has(design->table, function) && !is_dropped(writer, function)) ||
                             list_has(writer->defined, g_intern_string(format(writer, "call_%s", function->label)));
            if (is_needed && !list_has(written, function)) {
                g_ptr_array_add(written, function);
                write_call(writer, function, function_index);
            }
        }
    }
}

char *source_write(const Design *design, json_object *learnt, GArray *rules)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    g_autoptr(GString) top = g_string_new(NULL), out = g_string_new(NULL);
    g_autoptr(GPtrArray) defined = g_ptr_array_new();
    Writer writer = {design, design->api, learnt, rules, texts, top, defined, out, NULL};
    write_calls(&writer);
    write_opening(&writer);
    write_entry(&writer);
    g_string_append(top, out->str);
    g_autofree char *helpers = helpers_for(top->str, rules != NULL);
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        "/*\n * An API explorer that starts at %s(), written by aafl.\n *\n"
        " * An input is a payload, which the target gets. It may go on with the bytes A5 5A C3 and a script, which\n"
        " * chooses the other arguments and then further calls from fuzz_calls[]; see follow_script().\n */\n",
        design->target->name);
    write_includes(&writer, text, top->str);
    g_string_append_printf(text, "\n" HELPERS_START "%s\n" QUIET_END, helpers);
    if (rules) {
        g_string_append_printf(text, "%s%s", harness_trial_header, harness_trial_server);
    } else {
        write_texts(text, design->api);
        write_orders(text, design);
    }
    return g_string_free(g_string_append(text, top->str), FALSE);
}

char *source_header(void)
{
    g_autofree char *helpers = helpers_for("", true);
    return g_strconcat(
        "/* What the API explorers share. Each includes this after the system's headers, and uses a part of it. */\n"
        "#pragma once\n#pragma GCC system_header\n\n" HELPERS_START,
        helpers, "\n" QUIET_END, NULL);
}

const char *source_after_helpers(const char *source)
{
    const char *start = strstr(source, HELPERS_START), *end = start ? strstr(start, QUIET_END) : NULL;
    return end ? end + strlen(QUIET_END) : NULL;
}

char *source_with_header(const char *source)
{
    const char *start = strstr(source, HELPERS_START), *end = source_after_helpers(source);
    return end ? g_strdup_printf("%.*s#include \"../" SOURCE_HEADER "\"\n%s", (int)(start - source), source, end)
               : g_strdup(source);
}

const Function *source_function_at(const Design *design, const char *source, int line)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (int i = MIN(line, (int)g_strv_length(lines)) - 1; i >= 0; i--) {
        g_autofree char *label = text_capture(lines[i], "^static (?|bool call_(\\w+)|.*?_for_(\\w+))\\(");
        each_of (Function, function, label ? design->functions : NULL)
            if (g_str_equal(function->label, label))
                return function;
        if (g_str_has_prefix(lines[i], "static "))
            break;
    }
    return NULL;
}
