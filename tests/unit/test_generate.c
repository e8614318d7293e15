#include "common/base/text.h"
#include "harness/api/api_analysis.h"
#include "harness/api/inferred_rules.h"
#include "harness/api/name_words.h"
#include "scratch.h"

/* "const char **name" as aafl-reader describes it; a type that is not listed is an opaque record. */
static void describe(json_object *api, const char *declaration, json_object *into, const char *key)
{
    static const char *const bases[][2] = {
        {"void", "void"}, {"char", "char"}, {"uint8_t", "byte"}, {"int", "integer"}, {"size_t", "integer"}};
    g_autoptr(GMatchInfo) match = text_first_match(declaration, "((const |)(\\w+) (\\**))(\\w+)");
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    json_object *type = json_map(into, key);
    const char *base = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
        base = g_str_equal(bases[i][0], parts[3]) ? bases[i][1] : base;
    if (!base) {
        json_map(json_map(api, "records"), parts[3]);
        json_set_text(type, "key", parts[3]);
    }
    json_set_text(type, "base", base ? base : "record");
    json_set_text(type, "spelling", g_strstrip(parts[1]));
    json_set_text(type, "content", parts[3]);
    json_set_flag(type, "const", *parts[2]);
    json_set_integer(type, "depth", (int64_t)strlen(parts[4]));
    json_set_text(into, "name", parts[5]);
}

static Api *api_of(char **prototypes)
{
    g_autoptr(json_object) json = json_object_new_object();
    for (; *prototypes; prototypes++) {
        g_auto(GStrv) parts = g_strsplit_set(*prototypes, "(,)", -1);
        json_object *function = json_append_map(json_list(json, "functions"));
        describe(json, parts[0], function, "result");
        for (char **key = WORDS("id", "short_name", "header"); *key; key++)
            json_set_text(function, *key, json_text(function, "name"));
        json_set_integer(function, "node", -1);
        for (char **part = parts + 1; **part; part++)
            describe(json, *part, json_append_map(json_list(function, "params")), "type");
    }
    return api_new(json);
}

static void test_words(void)
{
    g_assert_cmpstr(name_words("parseHTTPHeader_v2"), ==, "parse http header v 2");
    g_assert_true(words_have("src buflen", "count *len"));
    g_assert_false(words_have("length", "len *len"));
}

static void test_buffers_find_their_sizes(void)
{
    /* A letter for each argument: Bytes, Output, Path or Number; a digit for the size of that argument. */
    static const char *const cases[][2] = {
        {"int parse(const uint8_t *data, size_t size, int depth)", "B0N"},
        {"int parse(size_t n, const char *text)", "1B"},
        {"int pack(const char *src, char *dst, int srcSize, int dstCapacity, int level)", "BO01N"},
        {"int unpack(uint8_t *dest, size_t *destLen, const uint8_t *source, size_t sourceLen)", "O0B2"},
        {"int scan(const char *begin, const char *end)", "B0"},
        {"int load(const char *filename, int limit)", "PN"},
        {"int find(const char *name, const void *key, size_t key_len)", "BB1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Api) api = api_of(WORDS(cases[i][0]));
        GPtrArray *args = ((Function *)api->functions->pdata[0])->args;
        g_autoptr(GString) roles = g_string_new(NULL);
        each_of (Arg, arg, args) {
            static const char letters[ROLE_FILL + 1] = {
                [ROLE_BYTES] = 'B', [ROLE_OUTPUT] = 'O', [ROLE_PATH] = 'P', [ROLE_NUMBER] = 'N'};
            guint partner = 0;
            g_ptr_array_find(args, arg->partner, &partner);
            g_string_append_c(roles, arg->role == ROLE_SIZE ? (char)('0' + partner) : letters[arg->role]);
        }
        g_assert_cmpstr(roles->str, ==, cases[i][1]);
    }
}

#define TREE                                                                                                           \
    WORDS("node *tree_new()", "node *tree_parse(const char *text)", "void tree_free(node *tree)",                      \
          "node *tree_first(node *tree)", "int tree_add(node *tree, node *child)", "int tree_walk(cursor *at)")

static void test_life_cycles(void)
{
    g_autoptr(Api) api = api_of(TREE);
    const Kind *kind = api_function(api, "tree_parse")->made;
    g_assert_cmpstr(kind->destructor->name, ==, "tree_free");
    g_assert_cmpstr(((Function *)kind->constructors->pdata[0])->name, ==, "tree_new");
    g_assert_cmpstr(api_function(api, "tree_walk")->unusable, ==, "no public function makes a cursor");
    const Function *add = api_function(api, "tree_add");
    g_assert_cmpint(rule_value(api, NULL, (Rule){api_function(api, "tree_parse"), NULL, RULE_KEEP}), ==, KEEP_OWNED);
    g_assert_cmpint(rule_value(api, NULL, (Rule){api_function(api, "tree_first"), NULL, RULE_KEEP}), ==, KEEP_BORROWED);
    g_assert_cmpint(rule_value(api, NULL, (Rule){add, add->args->pdata[1], RULE_PASSING}), ==, PASSING_GIVE_ON_SUCCESS);
}

static void test_local_rules_are_not_shared(void)
{
    g_autoptr(Api) api = api_of(TREE);
    g_autoptr(json_object) learnt = json_object_new_object(), shared = json_object_new_object();
    Rule keep = {api_function(api, "tree_first"), NULL, RULE_KEEP}, dropped = {keep.function, NULL, RULE_DROPPED};
    rule_set(learnt, keep, KEEP_OWNED);
    rule_set(learnt, dropped, 1);
    rule_keep_local(learnt, dropped);
    learnt_rules_merge(shared, learnt, false);
    g_assert_cmpint(rule_value(api, shared, keep), ==, KEEP_OWNED);
    g_assert_cmpint(rule_value(api, shared, dropped), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/generate/words", test_words);
    g_test_add_func("/generate/buffers", test_buffers_find_their_sizes);
    g_test_add_func("/generate/life-cycles", test_life_cycles);
    g_test_add_func("/generate/local-lessons", test_local_rules_are_not_shared);
    return g_test_run();
}
