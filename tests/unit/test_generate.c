#include "common/base/text.h"
#include "harness/api/api_analysis.h"
#include "harness/api/inferred_rules.h"
#include "harness/api/name_words.h"
#include "harness/api/restrictions.h"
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

/* A prototype may go on with "//" and its comment. */
static Api *api_under(const char *contract, char **prototypes)
{
    g_autoptr(json_object) json = json_object_new_object();
    json_object_object_add(json, "contract", contract ? json_tokener_parse(contract) : NULL);
    for (; *prototypes; prototypes++) {
        g_auto(GStrv) parts = g_strsplit_set(*prototypes, "(,)", -1);
        json_object *function = json_append_map(json_list(json, "functions"));
        describe(json, parts[0], function, "result");
        for (char **key = WORDS("id", "short_name", "header"); *key; key++)
            json_set_text(function, *key, json_text(function, "name"));
        json_set_integer(function, "node", -1);
        json_set_text(function, "comment", strstr(*prototypes, "//"));
        for (char **part = parts + 1; **part && !g_str_has_prefix(*part, "//"); part++)
            describe(json, *part, json_append_map(json_list(function, "params")), "type");
    }
    return api_new(json);
}

static Api *api_of(char **prototypes)
{
    return api_under(NULL, prototypes);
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

static int result_rule(const Api *api, json_object *learnt, const char *function, enum rule_type type)
{
    return rule_value(api, learnt, (Rule){api_function(api, function), NULL, type});
}

static void test_comments_make_the_guess(void)
{
    g_autoptr(Api) api =
        api_of(WORDS("node *tree_new()// Release it with tree_bye when done.", "void tree_free(node *tree)",
                     "void tree_bye(node *tree)", "node *tree_load(node *tree)// It must NOT be freed.",
                     "node *tree_first(node *tree)// The caller must free the result.",
                     "int tree_link(node *tree,node *child)// Takes ownership of the child.",
                     "int tree_join(node *tree,node *child)// Does not take ownership."));
    g_assert_cmpstr(product_releaser(api, NULL, api_function(api, "tree_new"), NULL)->name, ==, "tree_bye");
    g_assert_cmpint(result_rule(api, NULL, "tree_load", RULE_KEEP), ==, KEEP_BORROWED);
    g_assert_cmpint(result_rule(api, NULL, "tree_first", RULE_KEEP), ==, KEEP_OWNED);
    const Function *link = api_function(api, "tree_link"), *join = api_function(api, "tree_join");
    g_assert_cmpint(rule_value(api, NULL, (Rule){link, link->args->pdata[1], RULE_PASSING}), ==,
                    PASSING_GIVE_ON_SUCCESS);
    g_assert_cmpint(rule_value(api, NULL, (Rule){join, join->args->pdata[1], RULE_PASSING}), ==, PASSING_USE);
}

static void test_the_contract_has_the_last_word(void)
{
    g_autoptr(Api) api = api_under("{'types': {'node': {'constructor': ['tree_parse'], 'destructor': ['tree_first']}},"
                                   "'ownership': {'tree_new': 'borrowed', 'tree_add.2': 'kept'}}",
                                   TREE);
    const Function *add = api_function(api, "tree_add");
    const Kind *kind = add->subject->kind;
    g_assert_null(api->contract_error);
    g_assert_cmpstr(kind->destructor->name, ==, "tree_first");
    g_assert_true(kind->constructors->len == 1 && list_has(kind->constructors, api_function(api, "tree_parse")));
    g_autoptr(json_object) learnt = json_object_new_object();
    Rule keep = {api_function(api, "tree_new"), NULL, RULE_KEEP};
    rule_set(learnt, keep, KEEP_OWNED);
    g_assert_cmpint(rule_value(api, learnt, keep), ==, KEEP_BORROWED);
    g_assert_cmpint(rule_remedy(api, learnt, keep, KEEP_OWNED), ==, REMEDY_NONE);
    g_assert_cmpint(rule_value(api, NULL, (Rule){add, add->args->pdata[1], RULE_PASSING}), ==, PASSING_USE);
}

static void test_the_bundle_keeps_only_what_is_the_harnesss_fault(void)
{
    g_autoptr(Api) api = api_of(TREE);
    g_autoptr(json_object) learnt = json_object_new_object();
    Rule retire = {api_function(api, "tree_add"), NULL, RULE_RETIRE};
    rule_set(learnt, retire, RETIRE_ON_FAILURE);
    restriction_add(learnt, retire, RETIRE_NEVER);
    g_assert_null(rules_for_bundle(api, learnt));
    rule_set(learnt, retire, RETIRE_ALWAYS);
    json_set_flag(restriction_add(learnt, retire, RETIRE_ON_FAILURE), "for_finding", true);
    g_autoptr(json_object) for_bundle = rules_for_bundle(api, learnt);
    g_assert_cmpint(rule_value(api, for_bundle, retire), ==, RETIRE_ON_FAILURE);
    g_assert_cmpint(rule_value(api, learnt, retire), ==, RETIRE_ALWAYS);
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
    g_test_add_func("/generate/comments", test_comments_make_the_guess);
    g_test_add_func("/generate/contract", test_the_contract_has_the_last_word);
    g_test_add_func("/generate/rules-for-bundle", test_the_bundle_keeps_only_what_is_the_harnesss_fault);
    g_test_add_func("/generate/local-lessons", test_local_rules_are_not_shared);
    return g_test_run();
}
