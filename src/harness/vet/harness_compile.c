/* Builds a harness, and looks at its symbols before it runs. */
#include <stdio.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "harness/library/toolchain.h"
#include "harness/vet/harness_job.h"

#define MOST_ATTEMPTS 6
#define MOST_SOURCE_BYTES (64 << 20)
#define BUILD_NOTE ".build" /* beside a program: the fingerprint of the build that it was linked with */

/* The empty prefix makes system headers of the library's, so that only the harness is held to these errors. */
static char *const strict[] = {
    "--system-header-prefix=", "-Werror=implicit-function-declaration", "-Werror=implicit-int",
    "-Werror=int-conversion",  "-Werror=incompatible-pointer-types",    NULL};
static char *const unwatched[] = {"-O0", "-fno-sanitize=fuzzer-no-link", NULL};

static void remove_from_design(Bench *bench, const Function *function)
{
    g_ptr_array_remove(bench->design->table, (void *)function);
    json_set_texts(bench->record, "table", NULL);
    each_of (Function, other, bench->design->table)
        json_append_text(json_member(bench->record, "table"), other->id);
}

static bool mend_calls(Bench *bench, const char *text, const char *output)
{
    g_autoptr(GPtrArray) blamed = g_ptr_array_new();
    text_each_match (match, output, "(?:harness|trial)\\.cc?:(\\d+):(?:\\d+: error| undefined)") {
        g_autofree char *line = g_match_info_fetch(match, 1);
        list_include(blamed, source_function_at(bench->design, text, (int)g_ascii_strtoll(line, NULL, 10)));
    }
    bool changed = false;
    each_of (Function, function, blamed) {
        Knob plain = {function, NULL, KNOB_PLAIN};
        log_debug("the call of %s does not compile", function->name);
        bool is_plain = knob_value(bench->api, bench->lessons, plain);
        changed |= !is_plain || (list_has(bench->design->table, function) && bench->design->table->len > 1);
        if (!is_plain)
            knob_turn(bench->lessons, plain, 1);
        else if (bench->design->table->len > 1)
            remove_from_design(bench, function);
    }
    return changed;
}

static bool link_into_place(const Bench *bench, char *const *inputs, const char *program, char **output)
{
    g_autofree char *fresh = g_strconcat(program, ".new", NULL), *note = g_strconcat(program, BUILD_NOTE, NULL);
    return toolchain_link(bench->build, inputs, fresh, output, NULL) && rename(fresh, program) == 0 &&
           write_text(note, json_text(bench->build, "fingerprint"), NULL);
}

/* A copy of the workspace may have lost the program's mode, and the library may have been built again. */
static bool can_be_used(const Bench *bench, const char *program)
{
    g_autofree char *note = g_strconcat(program, BUILD_NOTE, NULL), *fingerprint = read_text(note, MOST_SOURCE_BYTES);
    return g_file_test(program, G_FILE_TEST_IS_EXECUTABLE) &&
           g_strcmp0(fingerprint, json_text(bench->build, "fingerprint")) == 0;
}

static bool refuse(Bench *bench, const char *output)
{
    g_autofree char *errors = toolchain_errors(bench->build, output),
                    *folder = g_strconcat(bench->directory, "/", NULL);
    g_autoptr(GString) shown = g_string_new(errors);
    if (bench->is_by_llm)
        g_string_replace(shown, folder, "", 0);
    bench_keep_details(bench, output);
    return bench_reject(bench, "it does not compile: %s", shown->str);
}

bool bench_compile_generated(Bench *bench, GArray *knobs, const char *source, const char *program, GError **error)
{
    g_autofree char *object = g_strconcat(program, ".o", NULL);
    for (int attempt = 1;; attempt++) {
        if (knobs)
            g_array_set_size(knobs, 0);
        g_autofree char *text = source_write(bench->design, bench->lessons, knobs);
        g_autofree char *old = read_text(source, MOST_SOURCE_BYTES), *compiled = NULL, *linked = NULL;
        if (g_strcmp0(old, text) == 0 && can_be_used(bench, program))
            return true;
        remove(program);
        if (!write_text(source, text, error))
            return false;
        bool is_built = toolchain_compile(bench->build, source, object, knobs ? unwatched : strict, &compiled, NULL) &&
                        link_into_place(bench, WORDS(object, knobs ? NULL : "-fsanitize=fuzzer"), program, &linked);
        remove(object);
        if (is_built)
            return true;
        if (attempt == MOST_ATTEMPTS || !mend_calls(bench, text, linked ? linked : compiled))
            return refuse(bench, linked ? linked : compiled);
    }
}

static const Function *function_of_symbol(const Bench *bench, const char *symbol)
{
    each_of (Function, function, bench->api->functions)
        if (g_strcmp0(json_text(function->facts, "symbol"), symbol) == 0)
            return function;
    return NULL;
}

/* Whether the harness has gone round the interface, where no rule protects it from its own mistakes. */
static bool is_internal(const Bench *bench, const char *symbol)
{
    json_each (node, function_of_symbol(bench, symbol) ? NULL : bench->api->nodes) {
        if (!json_text(node, "file") || !g_str_equal(json_text(node, "name"), symbol))
            continue;
        /* A static function may have the name of one in libc. */
        json_each (archive, json_member(bench->build, "archives")) {
            g_autoptr(json_object) symbols = toolchain_symbols(bench->build, json_object_get_string(archive));
            if (json_has_text(json_member(symbols, "strong"), symbol))
                return true;
        }
    }
    return false;
}

/* The target of a harness that the library came with is the largest function that it names. */
static bool study_symbols(Bench *bench, const char *object)
{
    g_autoptr(json_object) symbols = toolchain_symbols(bench->build, object);
    json_each (symbol, json_member(symbols, "strong")) {
        const Function *copied = function_of_symbol(bench, json_object_get_string(symbol));
        if (copied)
            return bench_reject(bench, "it defines its own copy of %s", copied->name);
        if (bench->is_by_llm && g_str_equal(json_object_get_string(symbol), "main"))
            return bench_reject(bench, "it defines main(), which libFuzzer brings");
    }
    const Function *target = api_function(bench->api, json_text(bench->record, "target_id"));
    json_each (symbol, json_member(symbols, "undefined")) {
        const Function *called = function_of_symbol(bench, json_object_get_string(symbol));
        if (bench->is_by_llm && is_internal(bench, json_object_get_string(symbol)))
            return bench_reject(bench, "it calls %s, which no public header declares", json_object_get_string(symbol));
        if (called)
            json_include_text(json_list(bench->record, "table"), called->id);
        target = called && !bench->is_by_llm && (!target || called->reach > target->reach) ? called : target;
    }
    json_set_text(bench->record, "target_id", target ? target->id : NULL);
    json_set_text(bench->record, "target", target ? target->name : NULL);
    return true;
}

static bool compile_own(Bench *bench)
{
    json_object *own = json_member(bench->record, "own");
    g_auto(GStrv) flags = own ? json_texts(own, "flags") : g_strdupv((char **)strict);
    g_autofree char *text = bench->is_by_llm ? read_text(bench->source, MOST_SOURCE_BYTES) : NULL;
    if (text_matches(text, "\\b__(asan|lsan|llvm_profile)_"))
        return bench_reject(bench, "it interferes with the sanitizer or the measuring of coverage");
    g_autoptr(GStrvBuilder) objects = g_strv_builder_new();
    g_autoptr(json_object) sources = json_object_new_array();
    json_append_text(sources, bench->source);
    json_each (helper, json_member(own, "helpers"))
        json_append_text(sources, json_object_get_string(helper));
    json_each (source, sources) {
        g_autofree char *object = g_strdup_printf("%s/%zu.o", bench->scratch, source_index), *output = NULL;
        if (!toolchain_compile(bench->build, json_object_get_string(source), object, flags, &output, NULL))
            return refuse(bench, output);
        if (!study_symbols(bench, object))
            return false;
        add_words(objects, object);
    }
    g_autofree char *output = NULL;
    add_words(objects, "-fsanitize=fuzzer");
    g_auto(GStrv) inputs = g_strv_builder_end(objects);
    return link_into_place(bench, inputs, bench->program, &output) || refuse(bench, output);
}

bool bench_build(Bench *bench, GError **error)
{
    if (bench->design)
        return bench_compile_generated(bench, NULL, bench->source, bench->program, error);
    /* Until it has been measured, its source may be a newer draft than its program. */
    bench->is_built = bench->is_built || (json_member(bench->record, "hits") && can_be_used(bench, bench->program)) ||
                      compile_own(bench);
    return bench->is_built;
}
