#include "harness/vet/harness_compile.h"

#include <stdio.h>

#include "common/base/files.h"
#include "common/base/log.h"
#include "common/base/result_folder.h"
#include "common/base/text.h"
#include "harness/api/restrictions.h"
#include "harness/library/embedded_files.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"
#include "harness/plain/plain_source.h"

#define MOST_ATTEMPTS 6
#define MOST_SOURCE_BYTES (64 << 20)

static char *const strict[] = {TOOLCHAIN_STRICT, NULL};
/* An explorer is compiled anew for each rule that changes, and inlining its helpers takes seven times as long. */
static char *const quick[] = {TOOLCHAIN_STRICT, "-fno-inline", NULL};
static char *const uninstrumented[] = {"-O0", "-fno-sanitize=fuzzer-no-link", NULL};

static void remove_from_design(HarnessJob *job, const Function *function)
{
    g_ptr_array_remove(job->design->table, (void *)function);
    record_new_list(&job->harness->table);
    each_of (Function, other, job->design->table)
        json_append_text(job->harness->table, other->id);
}

/* A call keeps its place in the table if it can, since scripts choose by number. A trial build needs them all. */
static void leave_out(HarnessJob *job, const Function *function, bool is_trial)
{
    Rule dropped = {function, NULL, RULE_DROPPED};
    bool is_dropped = rule_value(job->api, job->learnt, dropped);
    if (is_dropped || is_trial)
        remove_from_design(job, function);
    if (is_dropped)
        return;
    rule_set(job->learnt, dropped, 1);
    json_set_text(restriction_add(job->learnt, dropped, 0), "reason", "its call does not compile");
}

static bool simplify_failing_calls(HarnessJob *job, const char *text, const char *output, bool is_trial)
{
    g_autoptr(GPtrArray) blamed = g_ptr_array_new();
    text_each_match (match, output, "(?:harness|trial)\\.cc?:(\\d+):(?:\\d+: error| undefined)") {
        g_autofree char *line = g_match_info_fetch(match, 1);
        list_include(blamed, source_function_at(job->design, text, (int)g_ascii_strtoll(line, NULL, 10)));
    }
    bool changed = false;
    each_of (Function, function, blamed) {
        Rule plain = {function, NULL, RULE_PLAIN};
        log_debug("the call of %s does not compile", function->name);
        bool is_plain = rule_value(job->api, job->learnt, plain);
        changed |= !is_plain || (list_has(job->design->table, function) && job->design->table->len > 1);
        if (!is_plain)
            rule_set(job->learnt, plain, 1);
        else if (job->design->table->len > 1)
            leave_out(job, function, is_trial);
    }
    return changed;
}

static bool link_into_place(const HarnessJob *job, char *const *inputs, const char *program, char **output)
{
    g_autofree char *fresh = g_strconcat(program, ".new", NULL), *note = g_strconcat(program, HARNESS_BUILD_NOTE, NULL);
    return toolchain_link(job->build, inputs, fresh, output, NULL) && rename(fresh, program) == 0 &&
           write_text(note, json_text(job->build, "fingerprint"), NULL);
}

/* A copy of the workspace may have lost the program's mode, and the library may have been built again. */
static bool can_be_used(const HarnessJob *job, const char *program)
{
    g_autofree char *note = g_strconcat(program, HARNESS_BUILD_NOTE, NULL),
                    *fingerprint = read_text(note, MOST_SOURCE_BYTES);
    return g_file_test(program, G_FILE_TEST_IS_EXECUTABLE) &&
           g_strcmp0(fingerprint, json_text(job->build, "fingerprint")) == 0;
}

static bool refuse(HarnessJob *job, const char *output)
{
    g_autofree char *errors = toolchain_errors(job->build, output), *folder = g_strconcat(job->directory, "/", NULL);
    g_autoptr(GString) shown = g_string_new(errors);
    if (harness_is_by_llm(job->harness))
        g_string_replace(shown, folder, "", 0);
    harness_job_keep_details(job, output);
    return harness_job_reject(job, "it does not compile: %s", shown->str);
}

bool compile_generated(HarnessJob *job, GArray *rules, const char *source, const char *program, GError **error)
{
    g_autofree char *object = g_strconcat(program, ".o", NULL);
    for (int attempt = 1;; attempt++) {
        if (rules)
            g_array_set_size(rules, 0);
        g_autofree char *text = source_write(job->design, job->learnt, rules);
        g_autofree char *old = read_text(source, MOST_SOURCE_BYTES), *compiled = NULL, *linked = NULL;
        if (g_strcmp0(old, text) == 0 && can_be_used(job, program))
            return true;
        remove(program);
        if (!(rules ? write_text : result_file_write)(source, text, error))
            return false;
        bool is_built =
            toolchain_compile(job->build, source, object, rules ? uninstrumented : quick, &compiled, NULL) &&
            link_into_place(job, WORDS(object, rules ? NULL : "-fsanitize=fuzzer"), program, &linked);
        remove(object);
        if (is_built)
            return true;
        if (attempt == MOST_ATTEMPTS || !simplify_failing_calls(job, text, linked ? linked : compiled, rules != NULL))
            return refuse(job, linked ? linked : compiled);
    }
}

static const Function *function_of_symbol(const HarnessJob *job, const char *symbol)
{
    each_of (Function, function, job->api->functions)
        if (g_strcmp0(json_text(function->facts, "symbol"), symbol) == 0)
            return function;
    return NULL;
}

/* Whether the harness has gone round the interface, where no rule protects it from its own mistakes. */
static bool is_internal(const HarnessJob *job, const char *symbol)
{
    json_each (node, function_of_symbol(job, symbol) ? NULL : job->api->nodes) {
        if (!json_text(node, "file") || !g_str_equal(json_text(node, "name"), symbol))
            continue;
        /* A static function may have the name of one in libc. */
        json_each (archive, json_member(job->build, "archives")) {
            g_autoptr(json_object) symbols = toolchain_symbols(job->build, json_object_get_string(archive));
            if (json_has_text(json_member(symbols, "strong"), symbol))
                return true;
        }
    }
    return false;
}

/* The target of a harness that the library came with is the largest function that it names. */
static bool study_symbols(HarnessJob *job, const char *object)
{
    g_autoptr(json_object) symbols = toolchain_symbols(job->build, object);
    json_each (symbol, json_member(symbols, "strong")) {
        const Function *copied = function_of_symbol(job, json_object_get_string(symbol));
        if (copied)
            return harness_job_reject(job, "it defines its own copy of %s", copied->name);
        if (harness_is_by_llm(job->harness) && g_str_equal(json_object_get_string(symbol), "main"))
            return harness_job_reject(job, "it defines main(), which libFuzzer brings");
    }
    const Function *target = api_function(job->api, job->harness->target_id);
    json_each (symbol, json_member(symbols, "undefined")) {
        const Function *called = function_of_symbol(job, json_object_get_string(symbol));
        if (harness_is_by_llm(job->harness) && is_internal(job, json_object_get_string(symbol)))
            return harness_job_reject(job, "it calls %s, which no public header declares",
                                      json_object_get_string(symbol));
        if (called && function_is_forbidden(called) && !harness_is_own(job->harness))
            return harness_job_reject(job, "it calls %s, which the arena's contract says never to call", called->name);
        if (called)
            json_include_text(record_list(&job->harness->table), called->id);
        target = called && harness_is_own(job->harness) && (!target || called->reach > target->reach) ? called : target;
    }
    record_set_text(&job->harness->target_id, target ? target->id : NULL);
    record_set_text(&job->harness->target, target ? target->name : NULL);
    return true;
}

/* Adds the files in the compiler's list of dependencies that are not the library's. */
static void add_includes(const HarnessJob *job, const char *dependencies, GString *includes)
{
    g_autofree char *text = read_text(dependencies, MOST_SOURCE_BYTES);
    text_each_match (match, text, "(?:\\\\[ #]|[^\\s\\\\])+") {
        g_autofree char *word = g_match_info_fetch(match, 0);
        g_autofree char *plain = g_regex_replace(text_regex("(?|\\\\([ #])|\\$(\\$))"), word, -1, 0, "\\1", 0, NULL);
        g_autofree char *path = g_canonicalize_filename(plain, job->scratch);
        if (!tree_is_library(job->build, path))
            g_string_append_printf(includes, "%s\n", path);
    }
}

static bool compile_own(HarnessJob *job, GError **error)
{
    const OwnSource *own = job->harness->own;
    g_autoptr(GStrvBuilder) own_flags = g_strv_builder_new();
    json_each (flag, own ? own->flags : NULL)
        add_words(own_flags, json_object_get_string(flag));
    if (!own)
        g_strv_builder_addv(own_flags, (const char **)strict);
    add_words(own_flags, "-MMD");
    g_auto(GStrv) flags = g_strv_builder_end(own_flags);
    g_autoptr(GString) includes = g_string_new(NULL);
    g_autofree char *text = harness_is_by_llm(job->harness) ? read_text(job->source, MOST_SOURCE_BYTES) : NULL;
    if (text_matches(text, "\\b__([alm]san|ubsan|llvm_profile)_"))
        return harness_job_reject(job, "it interferes with the sanitizer or the measuring of coverage");
    g_autoptr(GStrvBuilder) objects = g_strv_builder_new();
    g_autoptr(json_object) sources = json_object_new_array();
    json_append_text(sources, job->source);
    json_each (helper, own ? own->helpers : NULL)
        json_append_text(sources, json_object_get_string(helper));
    json_each (source, sources) {
        g_autofree char *object = g_strdup_printf("%s/%zu.o", job->scratch, source_index), *output = NULL;
        if (!toolchain_compile(job->build, json_object_get_string(source), object, flags, &output, NULL))
            return refuse(job, output);
        if (!study_symbols(job, object))
            return false;
        g_autofree char *dependencies = g_strdup_printf("%s/%zu.d", job->scratch, source_index);
        add_includes(job, dependencies, includes);
        add_words(objects, object);
    }
    g_autofree char *list = path_join(job->directory, HARNESS_INCLUDES),
                    *check = path_join(job->directory, "overrun.cc");
    if (!write_text(list, includes->str, error) || !write_text(check, harness_overrun_check, error))
        return false;
    g_autofree char *output = NULL;
    add_words(objects, check, "-fsanitize=fuzzer");
    g_auto(GStrv) inputs = g_strv_builder_end(objects);
    return link_into_place(job, inputs, job->program, &output) || refuse(job, output);
}

static bool write_for_bundle(const HarnessJob *job, GError **error)
{
    g_autofree char *path = path_join(job->directory, HARNESS_FOR_BUNDLE);
    g_autoptr(json_object) learnt = rules_for_bundle(job->api, job->learnt);
    g_autofree char *text = learnt ? source_write(job->design, learnt, NULL) : NULL;
    if (!text)
        remove(path);
    return !text || write_text(path, text, error);
}

/* Most headers stand alone, and then a harness needs only those of its own calls. */
static bool compiles_with_few_headers(const HarnessJob *job)
{
    g_autofree char *object = path_join(job->scratch, "headers.o");
    return toolchain_compile(job->build, job->source, object, WORDS(TOOLCHAIN_STRICT, "-fsyntax-only"), NULL, NULL);
}

static bool compile_plain(HarnessJob *job, GError **error)
{
    g_autoptr(PlainSource) source = plain_source_new(job->plan, false);
    g_autofree char *old = read_text(job->source, MOST_SOURCE_BYTES);
    if (g_strcmp0(old, source->text) == 0 && can_be_used(job, job->program))
        return true;
    remove(job->program);
    record_new_list(&job->harness->table);
    if (!result_file_write(job->source, source->text, error))
        return false;
    if (job->plan->includes_all || compiles_with_few_headers(job))
        return compile_own(job, error);
    job->plan->includes_all = true;
    json_set_flag(record_map(&job->harness->steps), "includes_all", true);
    return compile_plain(job, error);
}

bool compile_harness(HarnessJob *job, GError **error)
{
    if (job->plan)
        return (job->is_built = job->is_built || compile_plain(job, error));
    if (job->design)
        return compile_generated(job, NULL, job->source, job->program, error) && write_for_bundle(job, error);
    /* Until it has been measured, its source may be a newer draft than its program. */
    job->is_built = job->is_built || (job->harness->hits && can_be_used(job, job->program)) || compile_own(job, error);
    return job->is_built;
}
