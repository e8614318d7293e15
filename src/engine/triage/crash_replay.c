#include "engine/triage/crash_replay.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "common/spawn/child.h"
#include "engine/process/memory_maps.h"

#define OUTPUT_NAME "output of the target"
enum { OUTPUT_READ_BYTES = 1 << 20, OUTPUT_KEPT_BYTES = 2048, MOST_REPORT_BYTES = 128 << 10 };

void crash_replayer_clear(CrashReplayer *replayer)
{
    symboliser_free(replayer->symboliser);
    g_free(replayer->build);
}

static char **with_option(char **env, const char *name, const char *options)
{
    const char *old = g_environ_getenv(env, name);
    g_autofree char *joined = g_strconcat(old ? old : "", ":", options, NULL);
    return g_environ_setenv(env, name, joined, true);
}

/* Whatever the user has set for fuzzing, the report must come to standard error, and with its stacks. */
static void prepare(CrashReplayer *replayer)
{
    Launcher *launcher = replayer->launcher;
    if (replayer->symboliser)
        return;
    replayer->symboliser = symboliser_new(launcher->modules);
    launcher->output_path = path_join(launcher->input_directory, OUTPUT_NAME);
    for (char **name = WORDS("ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS"); *name; name++)
        launcher->env = with_option(launcher->env, *name, "log_path=stderr:color=never");
    launcher->env = with_option(launcher->env, "ASAN_OPTIONS", "malloc_context_size=30:print_legend=0");
    launcher->env = with_option(launcher->env, "UBSAN_OPTIONS", "print_stacktrace=1");
}

static void add_to_build(CrashReplayer *replayer, GString *stamps, const char *path)
{
    struct stat file;
    if (stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return;
    g_string_append_printf(stamps, "%jd %jd.%ld\n", (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                           file.st_mtim.tv_nsec);
    replayer->built = MAX(replayer->built, (double)file.st_mtim.tv_sec + (double)file.st_mtim.tv_nsec / 1e9);
}

/* Sizes and times stand for the files, which may be too large to hash in every job. */
static void identify_build(CrashReplayer *replayer, const GArray *maps)
{
    const Target *target = replayer->launcher->target;
    g_autoptr(GString) stamps = g_string_new(NULL);
    add_to_build(replayer, stamps, target->program);
    for (char **word = target->argv + 1; *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, target->directory);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            add_to_build(replayer, stamps, path);
    }
    for (unsigned i = 0; maps && i < maps->len; i++) {
        const Module *module = g_array_index(maps, Mapping, i).module;
        if (module && !module->is_runtime)
            add_to_build(replayer, stamps, module->path);
    }
    replayer->build = sha256_of_bytes(stamps->str, stamps->len);
    replayer->build[16] = '\0';
}

static char *read_output(const Launcher *launcher)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(launcher->output_path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0, kept = MIN(size, OUTPUT_READ_BYTES);
    return g_utf8_make_valid(kept ? g_mapped_file_get_contents(file) + size - kept : "", (gssize)kept);
}

/* The last whole lines before that offset. */
static const char *context_of(const char *output, size_t offset)
{
    if (offset <= OUTPUT_KEPT_BYTES)
        return output;
    const char *newline = memchr(output + offset - OUTPUT_KEPT_BYTES, '\n', OUTPUT_KEPT_BYTES);
    return newline ? newline + 1 : output + offset;
}

/* In a static program without symbols, only the module can tell which code is libc's. */
static FaultReport *parse_report(const CrashReplayer *replayer, const char *text)
{
    FaultReport *report = fault_report_parse(text);
    for (guint i = 0; report && i < report->stack->len; i++) {
        StackFrame *frame = frame_at(report->stack, i);
        if (frame->module && !frame->is_runtime)
            frame->is_runtime =
                module_is_runtime_at(modules_open(replayer->launcher->modules, frame->module), frame->offset);
    }
    return report;
}

/* libFuzzer's driver and some sanitizers end with an exit status, and not with a signal. */
static FaultReport *report_of_sanitizer(const CrashReplayer *replayer, const char *output, bool has_crashed)
{
    if (!has_crashed && !text_matches(output, "^==\\d+== ?(?:ERROR|WARNING): \\w+(?:Sanitizer|Fuzzer): "))
        return NULL;
    g_autoptr(FaultReport) bare = fault_report_parse(output);
    if (!bare)
        return NULL;
    g_autofree char *part = g_strndup(context_of(output, bare->start), OUTPUT_KEPT_BYTES + MOST_REPORT_BYTES);
    g_autofree char *text = symbolise_report(replayer->symboliser, part);
    return parse_report(replayer, text);
}

static void append_heading(GString *text, const Capture *capture)
{
    const char *signal = capture->how.signal ? sigabbrev_np(capture->how.signal) : NULL;
    g_string_append(text, text->len && text->str[text->len - 1] != '\n' ? "\n" BACKTRACE_HEADING : BACKTRACE_HEADING);
    if (capture->how.ending == ENDING_TIMED_OUT)
        g_string_append_printf(text, "hang: it had not ended after %.1f s", capture->seconds);
    else if (capture->how.ending == ENDING_TOO_LARGE)
        g_string_append(text, "out-of-memory: it took more than 2 GiB, or 512 threads and processes");
    else if (capture->is_stack_overflow)
        g_string_append(text, "stack-overflow");
    else if (signal)
        g_string_append_printf(text, "SIG%s", signal);
    else
        g_string_append_printf(text, "exit with status %d", capture->exit_status);
    if (capture->has_address && capture->how.ending == ENDING_CRASHED)
        g_string_append_printf(text, " on address 0x%" PRIx64, capture->address);
    g_string_append_c(text, '\n');
}

static FaultReport *report_of_capture(CrashReplayer *replayer, const Capture *capture)
{
    const Launcher *launcher = replayer->launcher;
    bool has_exited = capture->how.ending == ENDING_EXITED, has_crashed = capture->how.ending == ENDING_CRASHED;
    replayer->signal = capture->how.signal;
    replayer->seconds = capture->seconds;
    if (has_exited && capture->exit_status == 0)
        return NULL;
    g_autofree char *output = read_output(launcher);
    FaultReport *report = has_exited || has_crashed ? report_of_sanitizer(replayer, output, has_crashed) : NULL;
    if (report || has_exited)
        return report;
    /* What a hanging program has printed so far says nothing of the hang. */
    g_autoptr(GString) text = g_string_new(has_crashed ? context_of(output, strlen(output)) : NULL);
    append_heading(text, capture);
    if (capture->stacks)
        symbolise_stacks(replayer->symboliser, capture->stacks, text);
    if (launcher->emulator)
        g_string_append(text, "\nThe program ran under an emulator, which gives no backtrace.\n");
    return parse_report(replayer, text->str);
}

bool crash_replay(CrashReplayer *replayer, GBytes *input, double seconds, GHashTable *bypassed, FaultReport **report,
                  GError **error)
{
    prepare(replayer);
    CaptureOptions options = {.seconds = seconds, .memory_bytes = replayer->memory_bytes, .bypassed = bypassed};
    g_autoptr(Capture) capture = capture_run(replayer->launcher, input, &options, error);
    if (!capture)
        return false;
    if (!replayer->build)
        identify_build(replayer, capture->maps);
    *report = report_of_capture(replayer, capture);
    return true;
}

FaultReport *crash_replay_quickly(CrashReplayer *replayer, GBytes *input, double seconds)
{
    if (!replayer->build || replayer->launcher->emulator)
        return NULL;
    CaptureOptions options = {.seconds = seconds, .memory_bytes = replayer->memory_bytes, .ignores_read = true};
    g_autoptr(Capture) capture = capture_run(replayer->launcher, input, &options, NULL);
    return capture && capture->how.ending == ENDING_CRASHED ? report_of_capture(replayer, capture) : NULL;
}

/* Like afl-fuzz, ASan looks for leaks only if the user has asked for that. */
static char **untraced_environment(const Launcher *launcher)
{
    char **env = g_strdupv(launcher->env), **given = launcher->target->env;
    const char *leaks = g_environ_getenv(given, "LSAN_OPTIONS");
    env = with_option(g_environ_setenv(env, "LSAN_OPTIONS", leaks ? leaks : "", true), "LSAN_OPTIONS",
                      "symbolize=0:log_path=stderr:malloc_context_size=30");
    bool wants_leaks = text_matches(g_environ_getenv(given, "ASAN_OPTIONS"), "detect_leaks=(?:1|true|yes)");
    return wants_leaks ? with_option(env, "ASAN_OPTIONS", "detect_leaks=1") : env;
}

FaultReport *crash_replay_untraced(CrashReplayer *replayer, GBytes *input, double seconds)
{
    prepare(replayer);
    const Launcher *launcher = replayer->launcher;
    remove_tree(launcher->input_directory);
    if (launcher->emulator || launcher->redirected_path || !make_directory(launcher->input_directory, 0700, NULL) ||
        !g_file_set_contents_full(launcher->input_path, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input),
                                  G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "/bin/sh", "-c", "ulimit -c 0; exec \"$@\" <\"$0\"",
              launcher->input_on_stdin ? launcher->input_path : "/dev/null", launcher->executable);
    g_strv_builder_addv(words, (const char **)launcher->argv + 1);
    g_auto(GStrv) argv = g_strv_builder_end(words), env = untraced_environment(launcher);
    g_autoptr(Child) child = child_spawn(&(ChildOptions){.argv = argv,
                                                         .env = env,
                                                         .directory = launcher->target->directory,
                                                         .log_file = launcher->output_path,
                                                         .memory_bytes = replayer->memory_bytes,
                                                         .file_bytes = PROCESS_MAX_FILE_BYTES},
                                         NULL);
    if (!child || !child_wait(child, seconds))
        return NULL;
    Capture capture = WIFSIGNALED(child->status)
                          ? (Capture){.how = {ENDING_CRASHED, WTERMSIG(child->status)}}
                          : (Capture){.how = {ENDING_EXITED, 0}, .exit_status = WEXITSTATUS(child->status)};
    return report_of_capture(replayer, &capture);
}
