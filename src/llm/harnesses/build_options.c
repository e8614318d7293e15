/*
 * A proposal combines up to eight options. The list has:
 * - CMake: `option`, `cmake_dependent_option`, cached booleans, and the `STRINGS` of a cached variable
 * - Meson: booleans, features and choices
 * - autotools: `AC_ARG_ENABLE` and `AC_ARG_WITH`, without values
 * - Make: variables that `ifdef` or `ifeq` tests
 */
#include "llm/harnesses/build_options.h"

#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/build_recipe.h"

#define MOST_FILE_BYTES (4 << 20)
#define LONGEST_NAME 60
/* These choose tools or places, and no code of the library. */
#define OF_THE_HOST "(?i)\\A(CMAKE_.*|CC|CXX|CPP|AR|LD|MAKE\\w*|SHELL|OS|UNAME\\w*|V|VERBOSE|PREFIX|\\w*(LIBS|DIR))\\z"

/* `values` finds each value in the group of that name; without it, `forms` are the options as they stand. */
static const struct declaration {
    const char *system, *file, *pattern, *values;
    const char *forms[3];
} declarations[] = {
    {"cmake",
     "CMakeLists.txt",
     "(?i)^\\s*(?:cmake_dependent_)?option\\s*\\(\\s*(?<name>\\w+).*",
     NULL,
     {"-D%=ON", "-D%=OFF"}},
    {"cmake",
     "CMakeLists.txt",
     "(?i)^\\s*set\\s*\\(\\s*(?<name>\\w+)\\s+\\S+\\s+CACHE\\s+BOOL.*",
     NULL,
     {"-D%=ON", "-D%=OFF"}},
    {"cmake",
     "CMakeLists.txt",
     "(?i)^\\s*set_property\\s*\\(\\s*CACHE\\s+(?<name>\\w+)\\s+PROPERTY\\s+STRINGS(?<values>[^)]*)",
     "(?<![^\\s\";])(\\w+)(?![^\\s\";])",
     {"-D%="}},
    {"meson",
     "meson_options.txt",
     "option\\s*\\(\\s*'(?<name>\\w[\\w-]*)'(?=[^)]*'boolean')[^)]*",
     NULL,
     {"-D%=true", "-D%=false"}},
    {"meson",
     "meson_options.txt",
     "option\\s*\\(\\s*'(?<name>\\w[\\w-]*)'(?=[^)]*'feature')[^)]*",
     NULL,
     {"-D%=enabled", "-D%=disabled"}},
    {"meson",
     "meson_options.txt",
     "option\\s*\\(\\s*'(?<name>\\w[\\w-]*)'[^)]*choices\\s*:\\s*\\[(?<values>[^]]*)",
     "'(\\w+)'",
     {"-D%="}},
    {"autotools",
     "configure.ac",
     "AC_ARG_ENABLE\\(\\[?(?<name>\\w[\\w-]*).*(\\n(?!\\s*AC_ARG_).*)?",
     NULL,
     {"--enable-%", "--disable-%"}},
    {"autotools",
     "configure.ac",
     "AC_ARG_WITH\\(\\[?(?<name>\\w[\\w-]*).*(\\n(?!\\s*AC_ARG_).*)?",
     NULL,
     {"--with-%", "--without-%"}},
    {"make", "Makefile", "^\\s*ifn?def\\s+(?<name>\\w+)[ \\t\\r]*$(\\n(?!\\s*if).*)?", NULL, {"%=1"}},
    {"make",
     "Makefile",
     "^\\s*ifn?eq\\s*\\(\\s*\\$[({](?<name>\\w+)[)}]\\s*,(?<values>\\s*\\w+\\s*)\\).*(\\n(?!\\s*if).*)?",
     "(\\w+)",
     {"%="}},
};

static void offer(json_object *offered, const char *form, const char *name, const char *value, const char *where)
{
    g_autoptr(GString) option = g_string_new(form);
    g_string_replace(option, "%", name, 1);
    g_string_append(option, value);
    if (json_object_object_length(offered) >= OPTIONS_MOST_OFFERED || text_matches(name, OF_THE_HOST) ||
        !recipe_is_feature(name))
        return;
    g_autofree char *tight = g_regex_replace_literal(text_regex("\\s+"), where, -1, 0, " ", 0, NULL);
    g_autofree char *line = g_utf8_make_valid(g_strstrip(tight), (gssize)strnlen(g_strstrip(tight), 120));
    json_set_text(offered, option->str, line);
}

json_object *options_offered(json_object *build)
{
    json_object *offered = json_object_new_object(), *way = json_member(build, "way");
    for (const struct declaration *kind = declarations; kind < declarations + G_N_ELEMENTS(declarations); kind++) {
        g_autofree char *path = path_join(json_text(build, "work"), "src", json_text(way, "directory"), kind->file);
        g_autofree char *real = real_path(path);
        bool applies =
            g_str_equal(kind->system, json_text(way, "system")) && path_within(real, json_text(build, "work"));
        g_autofree char *text = applies ? read_text(real, MOST_FILE_BYTES) : NULL;
        text_each_match (match, text, kind->pattern) {
            g_autofree char *name = g_match_info_fetch_named(match, "name"), *where = g_match_info_fetch(match, 0);
            for (const char *const *form = kind->forms; *form && !kind->values; form++)
                offer(offered, *form, name, "", where);
            if (!kind->values)
                continue;
            g_autofree char *values = g_match_info_fetch_named(match, "values");
            text_each_match (choice, values, kind->values) {
                g_autofree char *value = g_match_info_fetch(choice, 1);
                offer(offered, kind->forms[0], name, value, where);
            }
        }
    }
    return offered;
}

static bool has_entry(json_object *entries, const char *key, json_object *value)
{
    json_each (entry, entries)
        if (json_object_equal(json_member(entry, key), value))
            return true;
    return false;
}

/* Sorted, so that the same options are one configuration in any order. NULL unless each is on offer. */
static json_object *options_in(const char *line, json_object *offered)
{
    g_auto(GStrv) words = g_strsplit_set(line, " \t\r,`*", -1);
    qsort(words, g_strv_length(words), sizeof *words, text_compare_pointed);
    g_autoptr(json_object) options = json_object_new_array();
    for (char **word = words; *word; word++) {
        if (**word && !json_member(offered, *word))
            return NULL;
        if (**word)
            json_include_text(options, *word);
    }
    return json_count(options) > 0 && json_count(options) <= OPTIONS_MOST_COMBINED ? g_steal_pointer(&options) : NULL;
}

json_object *options_proposed(const char *answer, json_object *offered, json_object *existing, size_t most)
{
    json_object *proposed = json_object_new_array();
    text_each_match (match, answer, "(?i)^[^\\w\\n]{0,12}(?:\\d+\\.\\s+)?[*`]*CONFIGURATION[*`:]* (.{1,2000})$") {
        g_autofree char *line = g_match_info_fetch(match, 1);
        g_autoptr(json_object) options = json_count(proposed) < most ? options_in(line, offered) : NULL;
        if (!options || has_entry(existing, "args", options) || has_entry(proposed, "args", options))
            continue;
        g_autoptr(GString) words = g_string_new(NULL);
        json_each (option, options) {
            const char *text = json_object_get_string(option);
            g_string_append_printf(words, " %s", text + (g_str_has_prefix(text, "-D") ? 2 : 0));
        }
        g_autofree char *lower = g_ascii_strdown(words->str, LONGEST_NAME), *slug = text_slug(lower);
        g_autofree char *name = g_strdup_printf("model%zu-%s", json_count(existing) + json_count(proposed), slug);
        json_object *entry = json_append_map(proposed);
        json_set_text(entry, "name", name);
        json_object_object_add(entry, "args", g_steal_pointer(&options));
    }
    return proposed;
}
