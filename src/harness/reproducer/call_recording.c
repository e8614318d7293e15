#include "harness/reproducer/call_recording.h"

#include <stdio.h>
#include <string.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/spawn/sandbox.h"
#include "harness/api/name_words.h"
#include "harness/library/embedded_files.h"
#include "harness/library/toolchain.h"
#include "harness/records/arena_finding.h"
#include "harness/reproducer/reproducer_file.h"

#define RUN_SECONDS 10
#define NEEDED_SECONDS 2
#define MOST_CALLS_BYTES (4 << 20)
#define MOST_NAMED_CONSTANTS 256

/* What the recorded statements may call. */
static const char *const helpers[][2] = {
    {"allocate",
     "/* The blocks stay reachable, so that they pass for no leak. */\n"
     "static void *allocate(size_t size)\n{\n    static void *volatile blocks[2048];\n    static int count;\n"
     "    return blocks[count++] = calloc(size, 1);\n}\n"},
    {"file_with",
     "static int file_with(const char *bytes, size_t size)\n{\n    int file = memfd_create(\"input\", 0);\n"
     "    return pwrite(file, bytes, size, 0) < 0 ? -1 : file;\n}\n"},
    {"path_of",
     "static char *path_of(int file)\n{\n    static char paths[64][32];\n"
     "    snprintf(paths[file % 64], sizeof *paths, \"/proc/self/fd/%d\", file);\n    return paths[file % 64];\n}\n"},
    {"do_nothing", "static int do_nothing(void)\n{\n    return 0;\n}\n"}};

/* An expression that gives the text of the argument `name`. */
static char *recording_of(const Api *api, const Arg *arg, const Type *type, const char *name)
{
    if (arg->role == ROLE_DESCRIPTOR)
        return g_strdup_printf("record_file(\"file%%d\", %s)", name);
    if (arg->role == ROLE_FILE)
        return g_strdup_printf("!%s ? \"NULL\" : record_file(\"fdopen(file%%d, \\\"r+b\\\")\", fileno((FILE *)%s))",
                               name, name);
    if (arg->role == ROLE_PATH)
        return g_strdup_printf("!%s ? \"NULL\" : record_file(\"path_of(file%%d)\", open(%s, O_RDONLY))", name, name);
    if (type->base == BASE_FUNCTION)
        return g_strdup_printf("%s ? \"(void *)do_nothing\" : \"NULL\"", name);
    if (arg->role == ROLE_FIXED && !text_matches(arg->fixed, "[\"\\\\]") && !g_str_equal(arg->fixed, "NULL"))
        return g_strdup_printf("\"%s\"", arg->fixed);
    if (type->depth > 0)
        return g_strdup_printf("record_pointer(%s) ?: \"unknown\"", name);
    if (type->base == BASE_RECORD)
        return g_strdup_printf("record_text(\"*(%s *)%%s\", record_pointer(&%s))", type->spelling, name);
    if (type->base == BASE_REAL)
        return g_strdup_printf("record_text(\"%%.17g\", (double)%s)", name);
    GString *text = g_string_new(NULL);
    json_each (constant, type->base == BASE_ENUM ? json_member(json_member(api->json, "enums"), type->key) : NULL)
        if (constant_index < MOST_NAMED_CONSTANTS)
            g_string_append_printf(text, "%s == %s ? \"%s\" : ", name, json_object_get_string(constant),
                                   json_object_get_string(constant));
    g_string_append_printf(text, "record_text(\"%%lld\", (long long)%s)", name);
    return g_string_free(text, FALSE);
}

static void write_wrapper(GString *text, const Api *api, const Function *function)
{
    g_autoptr(GString) params = g_string_new(NULL), names = g_string_new(NULL), formats = g_string_new(NULL);
    g_autoptr(GString) texts = g_string_new(NULL), before = g_string_new(NULL), after = g_string_new(NULL);
    const char *jump = NULL;
    guint jumper = 0;
    each_of (Arg, arg, function->args) {
        Type type = type_from_json(
            json_member(json_object_array_get_idx(json_member(function->facts, "params"), arg_index), "type"));
        const char *comma = arg_index ? ", " : "";
        g_autofree char *name = g_strdup_printf("arg%u", arg_index), *recording = recording_of(api, arg, &type, name);
        g_string_append_printf(params, "%s__typeof__(%s) %s", comma, type.spelling, name);
        g_string_append_printf(names, "%s%s", comma, name);
        g_string_append_printf(formats, "%s%%s", comma);
        g_string_append_printf(texts, ", text%u", arg_index);
        g_string_append_printf(before, "    const char *text%u = %s;\n", arg_index, recording);
        if (type.depth == 2 && !type.array && !function->is_destructor)
            g_string_append_printf(after, "    record_output_pointer(text%u, (void *const *)%s);\n", arg_index, name);
        if (arg == function->subject && arg->kind->jump_buffer && !function->is_destructor) {
            jump = arg->kind->jump_buffer;
            jumper = arg_index;
        }
    }
    const Type *result = &function->result;
    bool has_result = result->base != BASE_VOID || result->depth > 0,
         is_object = result->depth > 0 && result->base != BASE_FUNCTION;
    g_string_append_printf(text, "\nstatic __typeof__(%s) recorded_%s(%s)\n{\n%s", result->spelling, function->name,
                           params->len ? params->str : "void", before->str);
    if (is_object)
        g_string_append(text, "    int number = record_next_object();\n");
    if (is_object && jump)
        g_string_append(text, "    record_print(\"    void *object%d = NULL;\\n\", number);\n");
    if (jump)
        g_string_append_printf(text, "    record_print(\"    if (!setjmp(%s(%%s)))\\n    \", text%u);\n", jump, jumper);
    g_string_append_printf(text, "    record_print(\"    %s%s%s(%s);\\n\"%s%s);\n",
                           !is_object ? ""
                           : jump     ? "object%d = "
                                      : "void *object%d = ",
                           is_object && result->constant ? "(void *)" : "", function->name, formats->str,
                           is_object ? ", number" : "", texts->str);
    g_string_append_printf(
        text, "    %s%s(%s);\n    record_return();\n%s%s%s}\n#undef %s\n#define %s(...) recorded_%s(__VA_ARGS__)\n",
        has_result ? "__auto_type result = " : "", function->name, names->str, after->str,
        is_object ? "    record_objects[number - 1] = result;\n" : "", has_result ? "    return result;\n" : "",
        function->name, function->name, function->name);
}

static char *recording_source(const Api *api, const char *reproducer)
{
    const char *calls = source_after_helpers(reproducer);
    if (!calls)
        return NULL;
    GString *text = g_string_new_len(reproducer, calls - reproducer);
    /* The harness has only the helpers that it needs itself. */
    g_string_append(text, "#ifndef FUZZ_COUNT\n#define FUZZ_COUNT\n#endif\n");
    g_string_append(text, harness_recorder);
    each_of (Function, function, api->functions)
        if (find_word(calls, function->name) && !json_flag(function->facts, "variadic"))
            write_wrapper(text, api, function);
    return g_string_free(g_string_append(text, calls), FALSE);
}

/* What the program writes to its standard error goes to `log`. */
static bool build_and_run(const HarnessJob *job, const char *text, const char *log)
{
    g_autofree char *source = path_join(job->scratch, "reproducer.c"),
                    *object = path_join(job->scratch, "reproducer.o");
    g_autofree char *program = path_join(job->scratch, "reproducer");
    remove(log);
    Sandbox sandbox = {.writable = WORDS(job->scratch),
                       .readable = WORDS(json_text(job->build, "work")),
                       .env = WORDS("LLVM_PROFILE_FILE=/dev/null", "ASAN_OPTIONS=handle_abort=1:handle_sigill=1",
                                    job->halts ? HARNESS_UBSAN_HALTS : HARNESS_UBSAN_IS_BRIEF)};
    g_autoptr(Child) child =
        write_text(source, text, NULL) && toolchain_compile(job->build, source, object, WORDS("-O0"), NULL, NULL) &&
                toolchain_link(job->build, WORDS(object), program, NULL, NULL)
            ? sandbox_spawn(&sandbox, &(ChildOptions){.argv = WORDS(program), .log_file = log}, NULL)
            : NULL;
    return child && child_wait(child, RUN_SECONDS);
}

static gboolean drop_if_unused(const GMatchInfo *match, GString *result, void *calls)
{
    g_autofree char *whole = g_match_info_fetch(match, 0), *name = g_match_info_fetch(match, 1);
    if (find_word(find_word(calls, name) + strlen(name), name))
        g_string_append(result, whole);
    return false;
}

static char *program_of(const Api *api, const char *heading, const char *calls)
{
    g_autofree char *lean = g_regex_replace_eval(text_regex("void \\*(object\\d+) = (?:\\(void \\*\\))?(?=\\w+\\()"),
                                                 calls, -1, 0, 0, drop_if_unused, (void *)calls, NULL);
    GString *text = g_string_new(heading);
    g_string_append(text, "#define _GNU_SOURCE 1\n");
    for (char **name = WORDS("stdbool", "stdint", "stdio", "stdlib", "string", "sys/mman", "unistd"); *name; name++)
        g_string_append_printf(text, "#include <%s.h>\n", *name);
    g_string_append_c(text, '\n');
    json_each (name, json_member(api->json, "includes"))
        g_string_append_printf(text, "#include \"%s\"\n", json_object_get_string(name));
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++)
        if (find_word(lean, helpers[i][0]))
            g_string_append_printf(text, "\n%s", helpers[i][1]);
    g_string_append_printf(text, "\nint main(void)\n{\n%s    return 0;\n}\n", lean);
    return g_string_free(text, FALSE);
}

/* NULL unless the calls alone fail as the finding does. */
static char *calls_alone(HarnessJob *job, const Finding *finding, const char *whole)
{
    g_autofree char *log = path_join(job->directory, HARNESS_REPLAY_LOG), *path = path_join(job->scratch, "calls");
    g_autofree char *recording = recording_source(job->api, whole), *input_path = finding_path(finding, FINDING_INPUT);
    g_autoptr(GBytes) input = read_bytes(input_path, G_MAXINT);
    remove(path);
    g_autofree char *calls =
        input && recording && build_and_run(job, recording, log) ? read_text(path, MOST_CALLS_BYTES) : NULL;
    g_autofree char *heading = calls ? reproducer_heading(finding, input) : NULL;
    g_autofree char *program = calls ? program_of(job->api, heading, calls) : NULL;
    g_autoptr(Crash) crash = program && build_and_run(job, program, log) ? harness_job_read_crash(job, log) : NULL;
    g_autoptr(Finding) match =
        crash ? finding_folder_match(job->findings, crash->report, json_text(job->build, "fingerprint")) : NULL;
    return match && g_str_equal(match->id, finding->id) ? g_steal_pointer(&program) : NULL;
}

bool record_findings(HarnessJob *job, GError **error)
{
    g_autoptr(GPtrArray) findings = job->design && !job->api->cxx ? finding_folder_list(job->findings) : NULL;
    each_of (Finding, finding, findings) {
        if (!finding_is_open(finding) || finding->is_hang || seconds_now() + NEEDED_SECONDS > job->deadline ||
            g_strcmp0(json_text(finding->details, "harness"), job->harness->name) != 0 ||
            reproducer_is_current(finding))
            continue;
        harness_job_set_halting(job, arena_finding_needs_halting(finding->details));
        g_autofree char *whole = reproducer_of_harness(finding),
                        *calls = whole ? calls_alone(job, finding, whole) : NULL;
        g_autofree char *path = reproducer_path(finding->directory);
        if (whole && !write_text(path, calls ? calls : whole, error))
            return false;
    }
    return true;
}
