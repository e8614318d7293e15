#include "campaign/setup/corpus_fuzzer.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "campaign/afl/afl_setup.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/spawn/harness_program.h"

void corpus_fuzzer_free(CorpusFuzzer *fuzzer)
{
    if (!fuzzer)
        return;
    g_strfreev(fuzzer->env);
    g_strfreev(fuzzer->target);
    g_strfreev(fuzzer->seeds);
    g_free(fuzzer->directory);
    g_free(fuzzer->corpus);
    g_free(fuzzer->artifacts);
    g_free(fuzzer->dictionary);
    g_free(fuzzer->inbox);
    g_free(fuzzer);
}

/* `path` may be NULL, which changes nothing. It is not tidied, since a prefix may end in a slash. */
static void set_path(const CorpusFuzzer *fuzzer, char **field, const char *path)
{
    if (!path)
        return;
    g_free(*field);
    *field = g_path_is_absolute(path) ? g_strdup(path) : g_strconcat(fuzzer->directory, "/", path, NULL);
}

static const char *flag_value(const char *word, const char *flag)
{
    return g_str_has_prefix(word, flag) ? word + strlen(flag) : NULL;
}

/* libFuzzer leaves to the harness what starts with two dashes, and all after -ignore_remaining_args=1. */
static void parse_libfuzzer(CorpusFuzzer *fuzzer, char *const *words, GStrvBuilder *target, GStrvBuilder *seeds)
{
    for (bool is_rest = false; *words; words++) {
        is_rest |= g_str_equal(*words, "-ignore_remaining_args=1");
        if (is_rest || text_matches(*words, "\\A(--|@@\\z|-(rss|malloc)_limit_mb=)")) {
            g_strv_builder_add(target, *words);
        } else if (**words != '-' && !fuzzer->corpus) {
            set_path(fuzzer, &fuzzer->corpus, *words);
        } else if (**words != '-') {
            g_autofree char *folder = g_canonicalize_filename(*words, fuzzer->directory);
            g_strv_builder_add(seeds, folder);
        } else if (text_matches(*words, "\\A-(fork=[1-9]|reload=0\\z)")) {
            fuzzer->deafness = "libFuzzer runs with -fork or -reload=0; use -jobs for several cores";
        }
        set_path(fuzzer, &fuzzer->artifacts, is_rest ? NULL : flag_value(*words, "-artifact_prefix="));
        set_path(fuzzer, &fuzzer->dictionary, is_rest ? NULL : flag_value(*words, "-dict="));
    }
}

/* The last value of an option of getopt_long(), before the target's command. */
static const char *option_value(char *const *words, const char *letter, const char *name)
{
    g_autofree char *joined = g_strconcat(name, "=", NULL);
    const char *value = NULL;
    for (; *words && !g_str_equal(*words, "--"); words++) {
        const char *attached =
            letter && flag_value(*words, letter) ? flag_value(*words, letter) : flag_value(*words, joined);
        if (g_str_equal(*words, name) || g_strcmp0(*words, letter) == 0)
            value = words[1];
        else if (attached)
            value = attached;
    }
    return value;
}

static void parse_honggfuzz(CorpusFuzzer *fuzzer, char *const *words, GStrvBuilder *seeds)
{
    const char *output = option_value(words, "-o", "--output"), *crashes = option_value(words, NULL, "--crashdir");
    crashes = crashes ? crashes : option_value(words, "-W", "--workspace");
    g_autofree char *prefix = crashes ? g_strconcat(crashes, "/", NULL) : NULL;
    set_path(fuzzer, &fuzzer->artifacts, prefix);
    set_path(fuzzer, &fuzzer->corpus, option_value(words, "-i", "--input"));
    if (output && fuzzer->corpus)
        g_strv_builder_add(seeds, fuzzer->corpus);
    set_path(fuzzer, &fuzzer->corpus, output);
    set_path(fuzzer, &fuzzer->dictionary, option_value(words, "-w", "--dict"));
    set_path(fuzzer, &fuzzer->inbox, option_value(words, NULL, "--dynamic_input"));
    fuzzer->deafness = fuzzer->inbox ? NULL : "honggfuzz runs without --dynamic_input DIR";
}

static bool is_honggfuzz(const char *program)
{
    return text_matches(program, "(\\A|/)honggfuzz\\z");
}

CorpusFuzzer *corpus_fuzzer_parse(char *const *argv, const char *directory)
{
    CorpusFuzzer *fuzzer = g_new0(CorpusFuzzer, 1);
    fuzzer->directory = g_strdup(directory);
    set_path(fuzzer, &fuzzer->artifacts, "");
    g_autoptr(GStrvBuilder) target = g_strv_builder_new(), seeds = g_strv_builder_new();
    g_autofree char *program =
        strchr(argv[0], '/') ? g_canonicalize_filename(argv[0], directory) : g_find_program_in_path(argv[0]);
    if (is_honggfuzz(argv[0])) {
        parse_honggfuzz(fuzzer, argv + 1, seeds);
        while (*argv && !g_str_equal(*argv++, "--"))
            continue;
    } else if (program && program_is_libfuzzer(program)) {
        g_strv_builder_add(target, program);
        parse_libfuzzer(fuzzer, argv + 1, target, seeds);
        argv += g_strv_length((char **)argv);
    }
    for (; *argv; argv++) {
        g_autoptr(GString) word = g_string_new(*argv);
        g_string_replace(word, "___FILE___", "@@", 0);
        g_strv_builder_add(target, word->str);
    }
    fuzzer->target = g_strv_builder_end(target);
    fuzzer->seeds = g_strv_builder_end(seeds);
    return fuzzer;
}

static bool is_folder(const char *path, const char *directory, const char *wanted)
{
    g_autofree char *absolute = g_canonicalize_filename(path, directory), *real = real_path(absolute);
    return g_str_equal(real, wanted);
}

/* Root sees every user's processes, and must not take a program or an environment from a stranger to the corpus. */
static bool is_trusted(pid_t pid, const char *corpus)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", (int)pid);
    struct stat process, folder;
    return stat(path, &process) == 0 &&
           (process.st_uid == geteuid() || (stat(corpus, &folder) == 0 && folder.st_uid == process.st_uid));
}

/* Most processes do not name the folder at all, and their programs need not be read. */
static CorpusFuzzer *read_process(pid_t pid, const char *corpus)
{
    g_auto(GStrv) argv = process_words(pid, "cmdline");
    g_autofree char *directory = argv && argv[0] ? process_directory(pid) : NULL;
    bool may_be_it = directory && is_honggfuzz(argv[0]);
    for (unsigned i = 1; directory && argv[i] && !may_be_it; i++)
        may_be_it = argv[i][0] != '-' && is_folder(argv[i], directory, corpus);
    if (!may_be_it || !is_trusted(pid, corpus))
        return NULL;
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", (int)pid);
    char *program = g_file_read_link(link, NULL);
    if (program && g_file_test(program, G_FILE_TEST_EXISTS)) {
        g_free(argv[0]);
        argv[0] = g_steal_pointer(&program);
    }
    g_free(program);
    g_autoptr(CorpusFuzzer) fuzzer = corpus_fuzzer_parse(argv, directory);
    if (!fuzzer->corpus || !fuzzer->target[0] || !is_folder(fuzzer->corpus, directory, corpus))
        return NULL;
    fuzzer->pid = pid;
    fuzzer->env = process_words(pid, "environ");
    return g_steal_pointer(&fuzzer);
}

CorpusFuzzer *corpus_fuzzer_find(const char *corpus)
{
    g_autofree char *real = real_path(corpus);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    CorpusFuzzer *fuzzer = NULL;
    for (const char *name; processes && !fuzzer && (name = g_dir_read_name(processes));)
        fuzzer = g_ascii_isdigit(*name) ? read_process((pid_t)g_ascii_strtoll(name, NULL, 10), real) : NULL;
    return fuzzer;
}
