/*
 * Every name of a compiler leads to a script that adds the flags and records the command, so a Makefile that insists on
 * gcc works too.
 *
 * Old libraries build with current tools. These need help:
 * - clang 16 and later. Refuses: implicit declarations, implicit `int`, integers for pointers, wrong function pointers,
 *   and `register` and `throw(...)` in C++. What aafl does: No warning is an error in the library, its headers and its
 *   own harnesses. The build system's probes get `-Wno-error=` for these, unless they ask for errors..
 * - clang. Refuses: `-f` and `-m` options that only gcc has. What aafl does: It compiles again without them..
 * - CMake 4. Refuses: versions and policies from before 3.5. What aafl does: It sets
 *   `CMAKE_POLICY_VERSION_MINIMUM=3.5`. In its copy, it turns `OLD` into `NEW` for the policies that CMake has removed,
 *   and if configuring fails, a target's `LOCATION` into `$<TARGET_FILE:...>`..
 * - Autoconf 2.73. Refuses: old-style definitions, since it chooses C23. What aafl does: It sets
 *   `ac_cv_prog_cc_c23=no`. For C23, put `ac_cv_prog_cc_c23=-std=gnu23` in `configure_args`..
 */
#include "harness/library/build_recipe.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/source_tree.h"

#define MOST_SCRIPT_BYTES (4 << 20)
#define EXTRAS                                                                                                         \
    "(?i)test|example|bench|sample|demo|fuzz|(^|[_-])(docs?|documentation|man|bindings?|python\\d?|java)($|[_-])"
#define NO_FEATURE                                                                                                     \
    "(?i)shared|static|install|werror|warn|sanit|coverage|gcov|valgrind|export|symbol|flags|stack|lto|"                \
    "pic$|framework|tools?$|programs?$|apps?$|maintainer|rpath|pkg|visib|msvc|win32|runtime"

static const struct system {
    const char *name;
    const char *const files[4];
    const char *typical_option;
    const char *options_file;
    /* Finds a switch: its name, and something that reads as true if it is on by default. */
    const char *switch_pattern;
    const char *on, *off;
} systems[] = {
    {"cmake",
     {"CMakeLists.txt"},
     "^-D[A-Z]",
     "CMakeLists.txt",
     "(?i)^\\s*option\\s*\\(\\s*(?<name>\\w+)\\s+\"(?:[^\"\\\\]|\\\\.)*\"\\s*(?<default>\\w*)",
     "-D%=ON",
     "-D%=OFF"},
    {"meson",
     {"meson.build"},
     "^-D[a-z]",
     "meson_options.txt",
     "option\\s*\\(\\s*'(?<name>[\\w-]+)'(?=[^)]*'boolean')[^)]*value\\s*:\\s*(?<default>\\w+)",
     "-D%=true",
     "-D%=false"},
    {"autotools",
     {"configure", "configure.ac", "configure.in"},
     "^--",
     "configure.ac",
     "AC_ARG_ENABLE\\(\\[?(?<name>[\\w-]+)[^-]*(?:--(?<default>disable))?",
     "--enable-%",
     "--disable-%"},
    {"make", {"GNUmakefile", "Makefile", "makefile"}, "^\\w+=", NULL, NULL, NULL, NULL},
};

static char *option_text(const char *form, const char *name)
{
    GString *text = g_string_new(form);
    g_string_replace(text, "%", name, 1);
    return g_string_free(text, FALSE);
}

/* {name: whether it is on by default} */
static json_object *read_switches(const struct system *system, const char *directory)
{
    json_object *switches = json_object_new_object();
    g_autofree char *path = system->options_file ? path_join(directory, system->options_file) : NULL;
    g_autofree char *text = path ? read_text(path, MOST_SCRIPT_BYTES) : NULL;
    if (!text)
        return switches;
    text_each_match (match, text, system->switch_pattern) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        g_autofree char *fallback = g_match_info_fetch_named(match, "default");
        json_set_flag(switches, name, text_matches(fallback, "(?i)^(on|true|yes|1|disable)$"));
    }
    return switches;
}

static void add_user_options(json_object *way, json_object *spec)
{
    for (char **key = WORDS("configure_args", "configuration_args"); *key; key++)
        json_each (option, json_member(spec, *key))
            json_append_text(json_list(way, "args"), json_object_get_string(option));
}

static void add_way(json_object *ways, json_object *spec, json_object *build, const struct system *system,
                    const char *folder)
{
    g_autofree char *directory = path_join(json_text(build, "tree"), folder);
    bool found = false;
    for (const char *const *name = system->files; *name; name++) {
        g_autofree char *path = path_join(directory, *name);
        found |= g_file_test(path, G_FILE_TEST_IS_REGULAR);
    }
    if (!found)
        return;
    json_object *way = json_append_map(ways);
    g_autofree char *inside = path_join(json_text(build, "workdir"), folder);
    json_set_text(way, "system", system->name);
    json_set_text(way, "directory", inside);
    g_autoptr(json_object) switches = read_switches(system, directory);
    json_object_object_foreach (switches, name, on) {
        g_autofree char *option = option_text(system->off, name);
        if (json_object_get_boolean(on) && text_matches(name, EXTRAS))
            json_append_text(json_list(way, "args"), option);
    }
    add_user_options(way, spec);
}

/* A name such as hit_test.c is not enough to tell. */
static bool is_test_or_example(const json_object *build, const char *path)
{
    if (!tree_is_auxiliary(build, path))
        return false;
    g_autofree char *text = tree_is_in_auxiliary_folder(build, path) ? NULL : read_text(path, MOST_SCRIPT_BYTES);
    return !text || text_matches(text, "\\b(main|LLVMFuzzerTestOneInput|\\w*TEST\\w*)\\s*\\(|"
                                       "#\\s*include\\s*[<\"].*(gtest|catch|unity|cmocka|check\\.h|CUnit|criterion)");
}

/* For a library that its users compile themselves: it has no build, or a Makefile only for its tests. */
static void add_bare_sources(json_object *ways, json_object *build)
{
    g_autoptr(json_object) way = json_object_new_object();
    g_autoptr(GPtrArray) files = files_below(json_text(build, "tree"));
    each_of (const char, path, files) {
        if (!tree_is_code(path) || is_test_or_example(build, path))
            continue;
        g_autofree char *text = tree_is_header(path) ? read_text(path, MOST_SCRIPT_BYTES) : NULL;
        g_autofree char *macro =
            text ? text_capture(text, "^\\s*#\\s*if(?:def\\s|\\s+defined)[ (]*([A-Z0-9_]+_IMPL(?:EMENTATION)?)\\b")
                 : NULL;
        g_autofree char *word = g_strconcat(macro ? macro : "", macro ? "=" : "", tree_short_path(build, path), NULL);
        if (macro || tree_is_source(path))
            json_append_text(json_list(way, "args"), word);
    }
    json_set_text(way, "system", "sources");
    json_set_text(way, "directory", json_text(build, "workdir"));
    if (json_member(way, "args"))
        json_object_array_add(ways, json_object_get(way));
}

json_object *recipe_ways(json_object *spec, json_object *build)
{
    json_object *ways = json_object_new_array();
    const char *command = json_text(spec, "build") ? json_text(spec, "build") : json_text(build, "command");
    if (command) {
        json_object *way = json_append_map(ways);
        json_set_text(way, "system", "command");
        json_set_text(way, "directory", json_text(build, "workdir"));
        json_append_text(json_list(way, "args"), command);
        add_user_options(way, spec);
    }
    if (json_text(spec, "build"))
        return ways;
    size_t scripts = json_count(ways);
    /* The form of the user's options tells which system they are meant for. */
    g_autoptr(json_object) given = json_object_new_object();
    add_user_options(given, spec);
    g_auto(GStrv) options = json_texts(given, "args");
    for (char **folder = WORDS("", "build/cmake", "cmake", "src", "lib", json_text(spec, "project"));
         *folder && json_count(ways) == scripts; folder++) {
        for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
            if (text_matches(options[0], systems[i].typical_option))
                add_way(ways, spec, build, &systems[i], *folder);
        for (size_t i = 0, meant = json_count(ways) - scripts; i < G_N_ELEMENTS(systems) && !meant; i++)
            add_way(ways, spec, build, &systems[i], *folder);
    }
    bool has_better = options[0] != NULL;
    json_each (way, ways)
        has_better |= way_index >= scripts && !g_str_equal(json_text(way, "system"), "make");
    if (!has_better)
        add_bare_sources(ways, build);
    return ways;
}

/* {a macro's name: the lines under conditions that mention it} */
static json_object *count_guarded_lines(json_object *build)
{
    json_object *lines = json_object_new_object();
    g_autoptr(GPtrArray) files = files_below(json_text(build, "tree"));
    each_of (const char, path, files) {
        bool counts = (tree_is_source(path) || tree_is_header(path)) && !tree_is_auxiliary(build, path);
        g_autofree char *text = counts ? read_text(path, MOST_SCRIPT_BYTES) : NULL;
        text_each_match (match, text, "^\\s*#\\s*(?:if|elif)(?:n?def)?\\s+(?:!|defined|[ (])*(\\w+)") {
            g_autofree char *name = g_match_info_fetch(match, 1);
            int start = 0, count = 0;
            g_match_info_fetch_pos(match, 0, NULL, &start);
            const char *at = g_match_info_get_string(match) + start;
            for (const char *end = strstr(at, "endif"); end && at < end; at++)
                count += *at == '\n';
            json_set_integer(lines, name, json_integer(lines, name) + count);
        }
    }
    return lines;
}

static int compare_lines(const void *first, const void *second)
{
    json_object *a = *(json_object *const *)first, *b = *(json_object *const *)second;
    int difference = (int)(json_integer(b, "lines") - json_integer(a, "lines"));
    return difference ? difference : strcmp(json_text(a, "slug"), json_text(b, "slug"));
}

bool recipe_is_feature(const char *name)
{
    return !text_matches(name, EXTRAS) && !text_matches(name, NO_FEATURE);
}

json_object *recipe_configurations(json_object *build)
{
    json_object *configurations = json_object_new_array(), *way = json_member(build, "way");
    const struct system *system = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(systems); i++)
        system = g_str_equal(systems[i].name, json_text(way, "system")) ? &systems[i] : system;
    if (!system)
        return configurations;
    g_autofree char *directory = path_join(json_text(build, "work"), "src", json_text(way, "directory"));
    g_autoptr(json_object) switches = read_switches(system, directory), guarded = count_guarded_lines(build);
    json_object_object_foreach (switches, name, on) {
        if (!recipe_is_feature(name))
            continue;
        bool is_on = json_object_get_boolean(on);
        g_autofree char *option = option_text(is_on ? system->off : system->on, name);
        g_autofree char *lower = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
        g_autofree char *slug = g_strconcat(is_on ? "no-" : "", lower, NULL);
        g_autofree char *upper = g_strdelimit(g_ascii_strup(name, -1), "-", '_');
        g_autofree char *subject = text_capture(upper, "^(?:.*(?:ENABLE|DISABLE|WITH|USE)_)?(.+)");
        int64_t lines = 0;
        json_object_object_foreach (guarded, macro, count)
            lines += strstr(macro, subject) ? json_object_get_int64(count) : 0;
        json_object *configuration = json_append_map(configurations);
        json_set_text(configuration, "slug", slug);
        json_set_text(configuration, "name", name);
        json_set_texts(configuration, "args", WORDS(option));
        /* Turning a feature off seldom brings new code. */
        json_set_integer(configuration, "lines", is_on ? lines / 4 : lines);
    }
    json_object_array_sort(configurations, compare_lines);
    return configurations;
}
