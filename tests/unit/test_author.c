/* What a model may read of a library, and which build options it may propose. */
#include "common/base/text.h"
#include "harness/api/api_analysis.h"
#include "llm/harnesses/build_options.h"
#include "llm/harnesses/harness_prompt.h"
#include "llm/harnesses/source_lookup.h"
#include "llm/harnesses/source_outline.h"
#include "scratch.h"

static const char header[] = "/* Licence */\n"
                             "\n"
                             "#ifdef __cplusplus\n"
                             "extern \"C\" {\n"
                             "#endif\n"
                             "#define BOX_LIMIT \\\n"
                             "    (1 << 4)\n"
                             "/* A box; with a } in its comment. */\n"
                             "typedef struct box {\n"
                             "    int (*inner)(int);\n"
                             "#if 1\n"
                             "    char name[2];\n"
                             "#endif\n"
                             "} box_t;\n"
                             "enum shade { SHADE_DARK = ';', SHADE_LIGHT };\n"
                             "typedef int (*box_visitor)(box_t *box);\n"
                             "static inline const char *box_brace(void) { return \"}\\\"{\"; }\n"
                             "API(box_t *) box_new(enum shade shade); /* or NULL */\n"
                             "int box_walk(box_t *box, box_visitor visit, ...);\n"
                             "EXPORT(7, void, box_odd, (int));\n"
                             "void other(int);\n"
                             "namespace deep { class Lid : public Part { public: void lift() const { } }; }\n"
                             "#ifdef __cplusplus\n"
                             "}\n"
                             "#endif\n";

static void test_each_name_has_one_declaration(void)
{
    static const struct {
        const char *name;
        int line;
    } names[] = {{"BOX_LIMIT", 6},    {"box_t", 8},      {"box", 8},      {"shade", 15},    {"SHADE_LIGHT", 15},
                 {"box_visitor", 16}, {"box_brace", 17}, {"box_new", 18}, {"box_walk", 19}, {"Lid", 22},
                 {"lift", 22},        {"visit", 0},      {"Licence", 0},  {"Part", 0},      {"enum", 0}};
    g_autoptr(GPtrArray) items = outline_items(header);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        int lines = 0;
        each_of (Item, item, items)
            lines += item_declares(item, names[i].name) ? item->line : 0;
        if (lines != names[i].line)
            g_error("%s is declared at %d", names[i].name, lines);
    }
}

static void test_digest_keeps_the_interface(void)
{
    g_autoptr(GPtrArray) items = outline_items("class A;\n/* One.\n\nTwo. */\nclass A {\n  public:\n    /* Why. */\n"
                                               "    int get() const { if (x) { return 1; } }\n  private:\n    int x;\n"
                                               "  public:\n    void set(int);\n  protected:\n    A() {}\n};");
    g_assert_false(item_declares(items->pdata[0], "A"));
    g_autofree char *whole = item_digest(items->pdata[1], 1000), *digest = item_digest(items->pdata[1], 10);
    g_assert_true(g_str_has_prefix(whole, "/* One."));
    g_assert_cmpstr(digest, ==, "class A {\npublic:\nint get() const;\npublic:\nvoid set(int);\n};");
}

static void test_items_are_parts_of_any_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *text = scramble(random, header, "{}#\\\"'/*;\n("), *code = outline_blank(text);
        g_assert_cmpuint(strlen(code), ==, strlen(text));
        g_autoptr(GPtrArray) items = outline_items(text);
        const char *rest = text;
        each_of (Item, item, items) {
            rest = strstr(rest, item->text);
            g_assert_nonnull(rest);
            rest += strlen(item->text);
        }
    }
}

static json_object *build_here(const char *system)
{
    g_autofree char *here = g_get_current_dir(), *work = path_join(here, "work"), *tree = path_join(work, "src");
    json_object *build = json_object_new_object();
    json_set_text(build, "work", work);
    json_set_text(build, "tree", tree);
    json_set_texts(build, "exclude", WORDS("private"));
    json_set_text(json_map(build, "way"), "system", system);
    json_set_text(json_map(build, "way"), "directory", ".");
    return build;
}

static ReadableFiles *make_readable_files(void)
{
    g_autofree char *path = path_join(scratch_enter(), "work/src/box.h");
    g_autoptr(GString) saved = g_string_new(header);
    g_string_replace(g_string_prepend(saved, "\xEF\xBB\xBF"), "\n", "\r\n", 0);
    scratch_write(path, saved->str);
    scratch_write("work/src/box.c", "void f(void)\n{\n    box_walk(0, 0); /* from the library */\n}\n");
    scratch_write("work/src/tests/use.c", "/* box_walk() */\nint main(void) { return box_walk (1, 2); }\n");
    for (char **name = WORDS("outside/a.c", "work/src/private/a.c", "work/src/.env", "work/src/key.pem"); *name; name++)
        scratch_write(*name, "int secret;\n");
    g_assert_true(symlink("../../outside", "work/src/folder") == 0 &&
                  symlink("../../outside/a.c", "work/src/a.c") == 0);
    g_autoptr(json_object) api = json_tokener_parse(
        "{'nodes': [], 'functions': [{'id': 'box_walk', 'name': 'box_walk', 'short_name': 'box_walk', 'node': -1}]}");
    json_set_text(json_object_array_get_idx(json_member(api, "functions"), 0), "header", path);
    return readable_files_new(build_here("make"), api_new(api));
}

static void test_requests_as_models_write_them(void)
{
    g_autoptr(ReadableFiles) readable = make_readable_files();
    for (char **request = WORDS("DECLARATION box_new", "I need:\r\n- **Declaration:** `box_new()`\r\n",
                                "```\n2. DECLARATION box_new.\n```", "SOURCE box_new");
         *request; request++) {
        g_autofree char *found = lookup_answer(readable, *request);
        assert_contains(found, "box.h:18 (public):\nAPI(box_t *) box_new(enum shade shade); /* or NULL */\n");
    }
    g_autofree char *found = lookup_answer(readable, "DECLARATION box_odd\nCALLS box_walk\nSOURCE box.h:1-1");
    g_assert_true(text_matches(found, "(?s)EXPORT.*tests/use.c:.*box.c:.*box.h:\n1 /\\* Licence \\*/\n\\z"));
    g_assert_null(lookup_answer(readable, "The source of box_new calls malloc."));
}

static void test_requests_stay_in_the_library(void)
{
    g_autoptr(ReadableFiles) readable = make_readable_files();
    g_autofree char *absolute = g_canonicalize_filename("outside/a.c", NULL);
    for (char **name = WORDS(absolute, "../../outside/a.c", "folder/a.c", "a.c", "private/a.c", ".env", "key.pem",
                             "secret", "box.c:999999999", "box.c:3-2", "a::", ":");
         *name; name++) {
        g_autofree char *request = g_strdup_printf("SOURCE %s\nCALLS %s", *name, *name);
        g_autofree char *found = lookup_answer(readable, request);
        g_assert_true(text_matches(found, "\\A(## .*\nThe library has no such thing.\n\n?){2}\\z"));
    }
    g_assert_null(readable_read(readable, absolute));
}

static void test_answers_are_bounded(void)
{
    g_autoptr(ReadableFiles) readable = make_readable_files();
    g_autoptr(GString) text = g_string_new(NULL), requests = g_string_new(NULL);
    for (int line = 1; line < 1000; line++) {
        g_string_append_printf(text, "%0500d\n", line);
        g_string_append_printf(requests, "SOURCE box.c:%d\n", line);
    }
    scratch_write("work/src/box.c", text->str);
    g_autofree char *found = lookup_answer(readable, requests->str);
    g_assert_cmpuint(strlen(found), <, LOOKUP_MOST_BYTES + 500);
    g_assert_true(strstr(found, "## SOURCE box.c:6\nbox.c:") && strstr(found, "Only 6 requests"));
}

static void test_prompt_follows_the_types(void)
{
    g_autoptr(ReadableFiles) readable = make_readable_files();
    g_autofree char *synopsis = prompt_declarations(readable, api_function(readable->api, "box_walk"));
    g_assert_true(text_matches(synopsis, "(?s)} box_t;.*enum shade {.*\\(\\*box_visitor\\).*box_new.*box_walk"));
    g_assert_false(strstr(synopsis, "other") || strstr(synopsis, "Licence"));
}

static void test_options_on_offer(void)
{
    static const char *const cases[][4] = {
        {"cmake", "CMakeLists.txt",
         "option(A \"a\" ON)\r\nset(B OFF CACHE BOOL \"\")\noption(CMAKE_X \"\")\noption(BUILD_SHARED_LIBS \"\")\n"
         "set_property(CACHE C PROPERTY STRINGS one \"two\" ${three} $(four))\nset(TOOL sh CACHE PATH \"\")",
         "-DA=ON -DA=OFF -DB=ON -DB=OFF -DC=one -DC=two "},
        {"meson", "meson_options.txt",
         "option('a', type: 'boolean')\noption('b', type : 'feature')\noption('s', type: 'string')\n"
         "option('c', type: 'combo', choices: ['x', 'y; z'])",
         "-Da=true -Da=false -Db=enabled -Db=disabled -Dc=x "},
        {"autotools", "configure.ac", "AC_ARG_ENABLE([a-b],\n x)\nAC_ARG_WITH(c, x)\nAC_ARG_WITH(d, x)",
         "--enable-a-b --disable-a-b --with-c --without-c --with-d --without-d "},
        {"make", "Makefile", "ifdef A\nifeq ($(B), yes)\nifeq ($(CC),gcc)\nifndef CFLAGS\nifeq ($(D),$(shell x))\n",
         "A=1 B=yes "},
        {"command", "Makefile", "ifdef A\n", ""},
    };
    scratch_enter();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = path_join("work/src", cases[i][1]);
        scratch_write(path, cases[i][2]);
        g_autoptr(json_object) build = build_here(cases[i][0]), offered = options_offered(build);
        g_autoptr(GString) all = g_string_new(NULL);
        json_object_object_foreach (offered, option, line)
            g_string_append_printf(all, "%s ", line ? option : "");
        g_assert_cmpstr(all->str, ==, cases[i][3]);
    }
}

static void test_only_offered_options_are_taken(void)
{
    static const char answer[] = "CONFIGURATION A=1\nCONFIGURATION B=yes A=1\r\n1. **Configuration:** `A=1`, `B=yes`\n"
                                 "CONFIGURATION B=yes;reboot\nCONFIGURATION B=yes C=1\nCONFIGURATION B=yes\n";
    g_autoptr(json_object) offered = json_tokener_parse("{'A=1': '', 'B=yes': ''}");
    g_autoptr(json_object) existing = json_tokener_parse("[{}, {'args': ['A=1']}]");
    g_autoptr(json_object) proposed = options_proposed(answer, offered, existing, 5);
    g_autoptr(json_object) expected = json_tokener_parse(
        "[{'name': 'model2-a-1-b-yes', 'args': ['A=1', 'B=yes']}, {'name': 'model3-b-yes', 'args': ['B=yes']}]");
    g_assert_cmpstr(json_line(proposed), ==, json_line(expected));
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 2000; round++) {
        g_autofree char *text = scramble(random, answer, "$();`'\" \n=A1");
        g_autoptr(json_object) entries = options_proposed(text, offered, NULL, 2);
        g_assert_cmpuint(json_count(entries), <=, 2);
        json_each (entry, entries)
            json_each (option, json_member(entry, "args"))
                g_assert_nonnull(json_member(offered, json_object_get_string(option)));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/author/each-name-has-one-declaration", test_each_name_has_one_declaration);
    g_test_add_func("/author/digest-keeps-the-interface", test_digest_keeps_the_interface);
    g_test_add_func("/author/items-are-parts-of-any-text", test_items_are_parts_of_any_text);
    g_test_add_func("/author/requests-as-models-write-them", test_requests_as_models_write_them);
    g_test_add_func("/author/requests-stay-in-the-library", test_requests_stay_in_the_library);
    g_test_add_func("/author/answers-are-bounded", test_answers_are_bounded);
    g_test_add_func("/author/brief-follows-the-types", test_prompt_follows_the_types);
    g_test_add_func("/author/options-on-offer", test_options_on_offer);
    g_test_add_func("/author/only-offered-options-are-taken", test_only_offered_options_are_taken);
    return g_test_run();
}
