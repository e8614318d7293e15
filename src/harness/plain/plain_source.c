#include "harness/plain/plain_source.h"

#include <string.h>

#include "../../../data/harness/plain_trial.h"
#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/library/embedded_files.h"
#include "harness/plain/example_usage.h"
#include "harness/plain/step_writer.h"

static char *text_of(const GArray *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_c(g_string_append(text, g_array_index(lines, Line, i).text), '\n');
    return g_string_free(text, FALSE);
}

/* The widest first, so that no padding lies between them. */
static GPtrArray *layout_for(PlainPlan *plan, const char *body, bool is_trial)
{
    GPtrArray *layout = g_ptr_array_new();
    g_ptr_array_extend(layout, is_trial ? plan->options : plan->layout, NULL, NULL);
    for (guint bytes = 4; bytes > 0; bytes /= 2)
        each_of (Option, option, plan->options)
            if (option->bytes == bytes && find_word(body, plan_text(plan, "options.%s", option->name)))
                list_include(layout, option);
    return layout;
}

/* Where `wanted` lies in the structure; with NULL, the structure's size. */
static size_t offset_of(const GPtrArray *layout, const Option *wanted)
{
    size_t offset = 0, widest = 1;
    each_of (Option, option, layout) {
        offset = (offset + option->bytes - 1) / option->bytes * option->bytes;
        if (option == wanted)
            return offset;
        offset += option->bytes;
        widest = MAX(widest, option->bytes);
    }
    return (offset + widest - 1) / widest * widest;
}

#define MARK G_STRINGIFY(PLAIN_OPTIONS_MARK)

/* No ordinary mutation puts the mark and just the right number of bytes before a file. */
static const char crossover[] =
    "/* Lets libFuzzer put options before a plain file. */\n"
    "%ssize_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size, "
    "uint8_t *out, size_t room, unsigned seed)\n{\n"
    "    if (size == 0 || data[0] == " MARK " || size + sizeof(struct fuzz_options) >= room)\n        return 0;\n"
    "    out[0] = " MARK ";\n    memset(out + 1, (uint8_t)seed, sizeof(struct fuzz_options));\n"
    "    memcpy(out + 1 + sizeof(struct fuzz_options), data, size);\n    return 1 + sizeof(struct fuzz_options) + "
    "size;\n}\n";

static void declare_options(PlainPlan *plan, PlainSource *source)
{
    GArray *lines = source->lines;
    const GPtrArray *layout = source->layout;
    lines_add(plan, lines, 0, NULL,
              "/* An input that starts with the byte " MARK " has these next. Any other is a plain file. */\n"
              "struct fuzz_options {");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    each_of (Option, option, layout) {
        g_ptr_array_add(names, (char *)option->name);
        if (option_index + 1 < layout->len && ((Option *)layout->pdata[option_index + 1])->bytes == option->bytes)
            continue;
        lines_add(plan, lines, 1, NULL,
                  plan_text(plan, "uint%u_t %s;", 8 * option->bytes, plan_join(plan, ", ", names)));
        g_ptr_array_set_size(names, 0);
    }
    lines_add(plan, lines, 0, NULL, "};\n");
    lines_add(plan, lines, 0, NULL, plan_text(plan, crossover, plan->api->cxx ? "extern \"C\" " : ""));
}

static void read_options(PlainPlan *plan, PlainSource *source, bool is_trial)
{
    GArray *lines = source->lines;
    const GPtrArray *layout = source->layout;
    lines_add(plan, lines, 1, NULL,
              plan->api->cxx ? "struct fuzz_options options = {};" : "struct fuzz_options options = {0};");
    each_of (Option, option, is_trial ? layout : NULL)
        lines_add(plan, lines, 1, NULL,
                  plan_text(plan, "options.%s = trial_option(size, %u);", option->name, option_index));
    if (!is_trial)
        lines_add(plan, lines, 1, NULL,
                  "if (size > sizeof options && data[0] == " MARK ") {\n"
                  "    memcpy(&options, data + 1, sizeof options);\n    data += 1 + sizeof options;\n"
                  "    size -= 1 + sizeof options;\n}\n");
}

static bool declares_a_call(const PlainPlan *plan, const char *header)
{
    g_autofree char *ending = g_strconcat("/", header, NULL);
    each_of (Step, step, plan->steps)
        each_of (Function, function, step->rank ? step->functions : NULL)
            if (g_str_has_suffix(function->header, ending))
                return true;
    return false;
}

static void write_includes(PlainPlan *plan, GArray *lines, const char *body, bool is_trial)
{
    static const char *const needs[][2] = {{"\\b(bool|true|false)\\b", "stdbool.h"},
                                           {"", "stdint.h"},
                                           {"", "stdio.h"},
                                           {"\\b(malloc|calloc|free|abort)\\(", "stdlib.h"},
                                           {"\\b(mem(cpy|cmp|set)|strlen)\\(|options", "string.h"},
                                           {"memfd_create", "sys/mman.h"},
                                           {"memfd_create", "unistd.h"},
                                           {"stringstream", "sstream"},
                                           {"std::string\\b", "string"},
                                           {"std::vector", "vector"}};
    bool includes_all = is_trial || plan->includes_all;
    if (includes_all || text_matches(body, "memfd_create|fmemopen"))
        lines_add(plan, lines, 0, NULL, "#define _GNU_SOURCE 1");
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (text_matches(body, needs[i][0]) || (i == 0 && includes_all))
            lines_add(plan, lines, 0, NULL, plan_text(plan, "#include <%s>", needs[i][1]));
    lines_add(plan, lines, 0, NULL, "");
    guint start = lines->len;
    json_each (header, includes_all ? NULL : plan->headers)
        if (declares_a_call(plan, json_object_get_string(header)))
            lines_add(plan, lines, 0, NULL, plan_text(plan, "#include \"%s\"", json_object_get_string(header)));
    json_each (header, lines->len == start ? json_member(plan->api->json, "includes") : NULL)
        lines_add(plan, lines, 0, NULL, plan_text(plan, "#include \"%s\"", json_object_get_string(header)));
    lines_add(plan, lines, 0, NULL, "");
}

/* A definition needs only those before it. */
static GArray *definitions_for(PlainPlan *plan, const char *body)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_autoptr(GString) users = g_string_new(body);
    g_autoptr(GPtrArray) needed = g_ptr_array_new();
    for (guint i = plan->definitions->len; i > 0; i--) {
        Definition *definition = plan->definitions->pdata[i - 1];
        if (find_word(users->str, definition->name)) {
            g_string_append(users, definition->text);
            g_ptr_array_insert(needed, 0, definition);
        }
    }
    for (int is_long = 0; is_long < 2; is_long++) {
        each_of (Definition, definition, needed) {
            g_autoptr(GString) text = g_string_new(definition->text);
            if ((strchr(text->str, '\n') != NULL) != is_long)
                continue;
            g_string_replace(text, PLAIN_RESULT, definition->name, 0);
            if (is_long && lines->len > 0)
                lines_add(plan, lines, 0, NULL, "");
            guint start = lines->len;
            lines_add(plan, lines, 0, definition->steps->pdata[0], text->str);
            for (guint i = start; i < lines->len; i++)
                g_array_index(lines, Line, i).definition = definition;
        }
    }
    if (lines->len > 0)
        lines_add(plan, lines, 0, NULL, "");
    return lines;
}

static void write_entry(PlainPlan *plan, PlainSource *source, const GArray *steps, bool is_trial)
{
    GArray *lines = source->lines;
    const Api *api = plan->api;
    const char *linkage = api->cxx ? "extern \"C\" " : "";
    if (source->layout->len > 0)
        declare_options(plan, source);
    lines_add(plan, lines, 0, NULL,
              plan_text(plan,
                        "/* An input may ask for any amount of memory, and the library must cope with a refusal. */\n"
                        "%sconst char *__asan_default_options(void)\n{\n"
                        "    return \"allocator_may_return_null=1:max_allocation_size_mb=64\";\n}\n\n"
                        "%sint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)\n{",
                        linkage, linkage));
    if (source->layout->len > 0)
        read_options(plan, source, is_trial);
    if (api->initialise && usage_count(api, api->initialise) > 0)
        lines_add(plan, lines, 1, NULL,
                  plan_text(plan, "static int runs;\nif (runs == 0)\n    %s();\nruns = 1;", api->initialise->name));
    if (api->cxx)
        lines_add(plan, lines, 1, NULL, "try {");
    g_array_append_vals(lines, steps->data, steps->len);
    if (api->cxx)
        lines_add(plan, lines, 1, NULL, "} catch (...) {\n    /* That is how a library refuses an input. */\n}");
    lines_add(plan, lines, 0, NULL, "    return 0;\n}");
}

PlainSource *plain_source_new(PlainPlan *plan, bool is_trial)
{
    g_autoptr(GArray) steps = steps_write(plan, is_trial, 1 + plan->api->cxx);
    g_autofree char *body = text_of(steps);
    g_autoptr(GArray) definitions = definitions_for(plan, body);
    g_autofree char *top = text_of(definitions), *all = g_strconcat(top, body, NULL);
    PlainSource *source = g_new(PlainSource, 1);
    *source =
        (PlainSource){.lines = g_array_new(false, false, sizeof(Line)), .layout = layout_for(plan, body, is_trial)};
    lines_add(plan, source->lines, 0, NULL,
              plan_text(plan, "/* A fuzzing harness for %s(), written by aafl. */", plan->reader->name));
    write_includes(plan, source->lines, source->layout->len ? plan_text(plan, "options %s", all) : all, is_trial);
    g_autofree char *server =
        is_trial ? g_strconcat("#define PLAIN_TRIAL\n", plain_trial_header, plain_trial_server, NULL) : NULL;
    g_auto(GStrv) server_lines = g_strsplit(server ? server : "", "\n", -1);
    for (char **line = server_lines; *line; line++)
        g_array_append_vals(source->lines, &(Line){.text = plan_text(plan, "%s", *line)}, 1);
    g_array_append_vals(source->lines, definitions->data, definitions->len);
    write_entry(plan, source, steps, is_trial);
    source->text = text_of(source->lines);
    return source;
}

void plain_source_free(PlainSource *source)
{
    if (!source)
        return;
    g_free(source->text);
    g_array_unref(source->lines);
    g_ptr_array_unref(source->layout);
    g_free(source);
}

Step *plain_source_step_at(const PlainSource *source, int line)
{
    return line > 0 && (guint)line <= source->lines->len ? g_array_index(source->lines, Line, line - 1).step : NULL;
}

GPtrArray *plain_source_steps_needing(const PlainSource *source, int line)
{
    GPtrArray *steps = g_ptr_array_new();
    Step *step = plain_source_step_at(source, line);
    const Definition *definition = step ? g_array_index(source->lines, Line, line - 1).definition : NULL;
    if (definition)
        g_ptr_array_extend(steps, definition->steps, NULL, NULL);
    list_include(steps, step);
    return steps;
}

static void store(guint8 *at, const Option *option, guint32 value)
{
    guint16 half = (guint16)value;
    guint8 byte = (guint8)value;
    memcpy(at, option->bytes == 4 ? (void *)&value : option->bytes == 2 ? (void *)&half : &byte, option->bytes);
}

GBytes *plain_input_new(const PlainPlan *plan, const GPtrArray *layout, GBytes *data, guint round, const Step *step)
{
    size_t size = g_bytes_get_size(data), start = layout->len ? 1 + offset_of(layout, NULL) : 0;
    g_autoptr(GPtrArray) alternatives = plan_alternatives(plan);
    guint job = 0;
    g_ptr_array_find(alternatives, step_alternative(step), &job);
    guint8 *input = g_malloc0(start + size + 1);
    input[0] = PLAIN_OPTIONS_MARK;
    each_of (Option, option, layout) {
        guint index = 0;
        g_ptr_array_find(plan->options, option, &index);
        store(input + 1 + offset_of(layout, option), option,
              g_str_equal(option->name, PLAIN_JOB_OPTION) ? job : plain_option(round, size, index));
    }
    if (size > 0)
        memcpy(input + start, g_bytes_get_data(data, NULL), size);
    return g_bytes_new_take(input, start + size);
}

static size_t data_start(const GPtrArray *layout, GBytes *input)
{
    size_t size, start = 1 + offset_of(layout, NULL);
    const guint8 *bytes = g_bytes_get_data(input, &size);
    return layout->len > 0 && size >= start && bytes[0] == PLAIN_OPTIONS_MARK ? start : 0;
}

GBytes *plain_input_data(const GPtrArray *layout, GBytes *input)
{
    size_t start = data_start(layout, input);
    return g_bytes_new_from_bytes(input, start, g_bytes_get_size(input) - start);
}

GBytes *plain_input_without(const GPtrArray *layout, GBytes *input, const Step *step)
{
    size_t size;
    const guint8 *bytes = g_bytes_get_data(input, &size);
    const char *text = step->role == STEP_SETTER ? step->gate : step_text(step, VARIANT_CALL);
    if (!text || !data_start(layout, input))
        return NULL;
    guint8 *changed = g_memdup2(bytes, size);
    each_of (Option, option, layout) {
        g_autofree char *name = g_strconcat("options.", option->name, NULL);
        if (find_word(text, name))
            store(changed + 1 + offset_of(layout, option), option, 0);
    }
    g_autoptr(GBytes) without = g_bytes_new_take(changed, size);
    return g_bytes_equal(without, input) ? NULL : g_steal_pointer(&without);
}
