#include "common/base/text.h"
#include "harness/api/api_analysis.h"
#include "harness/api/inferred_rules.h"
#include "harness/api/name_words.h"
#include "harness/api/restrictions.h"
#include "harness/library/library_seeds.h"
#include "harness/plain/job_steps.h"
#include "harness/plain/plain_source.h"
#include "harness/plain/step_writer.h"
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
    if (strchr(declaration, '[')) {
        json_set_integer(type, "depth", 1);
        json_set_integer(type, "length", strtol(strchr(declaration, '[') + 1, NULL, 10));
        json_set_flag(type, "array", true);
    }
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
        if (g_str_has_suffix(parts[0], "_jmpbuf"))
            json_set_text(function, "jump_buffer", "JMPBUF");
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
    /* A letter for each argument: Bytes, Output, Path, Number or Value; a digit for the size of that argument. */
    static const char *const cases[][2] = {
        {"int parse(const uint8_t *data, size_t size, int depth)", "B0N"},
        {"int parse(size_t n, const char *text)", "1B"},
        {"int listen(const char *device, int snaplen)", "BN"},
        {"int lookup(const char *name, int len)", "B0"},
        {"int dump(int *txt_len, const char *txt_encoding)", "VB"},
        {"int pack(const char *src, char *dst, int srcSize, int dstCapacity, int level)", "BO01N"},
        {"int unpack(uint8_t *dest, size_t *destLen, const uint8_t *source, size_t sourceLen)", "O0B2"},
        {"int scan(const char *begin, const char *end)", "B0"},
        {"int label(const char language[3], int *wide, int size)", "BVN"},
        {"int load(const char *filename, int limit)", "PN"},
        {"int find(const char *name, const void *key, size_t key_len)", "BB1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Api) api = api_of(WORDS(cases[i][0]));
        GPtrArray *args = ((Function *)api->functions->pdata[0])->args;
        g_autoptr(GString) roles = g_string_new(NULL);
        each_of (Arg, arg, args) {
            static const char letters[ROLE_FILL + 1] = {[ROLE_BYTES] = 'B',
                                                        [ROLE_OUTPUT] = 'O',
                                                        [ROLE_PATH] = 'P',
                                                        [ROLE_NUMBER] = 'N',
                                                        [ROLE_OUT_VALUE] = 'V'};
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

#define DECK                                                                                                           \
    WORDS("Deck *deck_new()", "Deck *deck_blank(int level)", "void deck_free(Deck *deck)",                             \
          "Card *card_new(int level)", "void card_free(Card *card)",                                                   \
          "int deck_parse(Deck *deck, Card *card, const uint8_t *data, size_t size)",                                  \
          "int deck_parse_push(Deck *deck, Card *card, const uint8_t *data, size_t size)",                             \
          "int deck_load(const uint8_t *data, size_t size, Deck **deck)")

/* The plain harness for a job on one line, with the likeliest variant of each step that it needs. */
static char *plain_harness(const char *contract, const char *reader)
{
    g_autoptr(Api) api = api_under(contract, DECK);
    g_assert_cmpstr(api->contract_error, ==, NULL);
    json_set_text(api_function(api, reader)->facts, "returns_last", "0");
    g_autoptr(PlainPlan) plan = job_plan(api, NULL, api_function(api, reader), true);
    g_assert_nonnull(plan);
    each_of (Step, step, plan->steps)
        step_turn_on(plan, step);
    g_autoptr(PlainSource) source = plain_source_new(plan, false);
    return g_regex_replace_literal(text_regex("\\s+"), source->text, -1, 0, " ", 0, NULL);
}

static void test_plain_harnesses_keep_to_the_contract(void)
{
    static const char *const cases[][3] = {
        {NULL, "deck_parse", "deck_new\\(\\).*size\\); card_free\\(card\\);"},
        {"{'types': {'Deck': {'constructor': ['deck_blank']}}}", "deck_parse", "^(?!.*deck_new).*deck_blank\\("},
        {"{'ownership': {'deck_parse.card': 'taken'}}", "deck_parse",
         "int taken = 0;.*size\\); taken = 1; if \\(!taken\\) card_free\\(card\\);"},
        {"{'ownership': {'deck_parse.card': 'taken-on-success'}}", "deck_parse",
         "size\\); if \\(result == 0\\) taken = 1; if \\(!taken\\) card_free"},
        {"{'ownership': {'deck_parse.card': 'referenced'}}", "deck_parse", "size\\);( card_free\\(card\\);){2}"},
        {NULL, "deck_parse_push", "if \\(!taken\\) card_free"},
        {"{'ownership': {'deck_parse_push.card': 'kept'}}", "deck_parse_push", "^(?!.*taken).*card_free"},
        {NULL, "deck_load", "deck_free"},
        {"{'ownership': {'deck_load.deck': 'borrowed'}}", "deck_load", "^(?!.*deck_free)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = plain_harness(cases[i][0], cases[i][1]);
        if (!text_matches(text, cases[i][2]))
            g_error("%s does not match %s", text, cases[i][2]);
    }
}

static void test_a_definition_belongs_to_all_that_need_it(void)
{
    g_autoptr(Api) api = api_of(DECK);
    g_autoptr(PlainPlan) plan = plain_plan_new(api, NULL, api_function(api, "deck_load"));
    for (char **name = WORDS("first", "second", "other"); *name; name++) {
        Step *step = step_add(plan, plan->root, *name, STEP_USE);
        step_add_variant(step, VARIANT_CALL,
                         **name == 'o' ? "other()" : plan_define(plan, step, "table", "no_type " PLAIN_RESULT ";"));
    }
    g_autoptr(PlainSource) source = plain_source_new(plan, true);
    int line = 1;
    while (!g_str_equal(g_array_index(source->lines, Line, line - 1).text, "no_type table;"))
        line++;
    g_autoptr(GPtrArray) steps = plain_source_steps_needing(source, line);
    g_assert_cmpuint(steps->len, ==, 2);
    g_assert_true(list_has(steps, plan->steps->pdata[1]) && list_has(steps, plan->steps->pdata[2]));
}

static void test_a_forbidden_function_frees_no_memory(void)
{
    char **prototypes = WORDS("void text_free(void *text)");
    g_autoptr(Api) usual = api_of(prototypes), strict = api_under("{'never_call': ['text_*']}", prototypes);
    g_assert_nonnull(usual->release_memory[0]);
    g_assert_null(strict->release_memory[0]);
}

static void test_a_forbidden_function_catches_no_errors(void)
{
    char **prototypes = WORDS("node *tree_parse(const char *text)", "void tree_free(node *tree)",
                              "int tree_walk(node *tree)", "void *tree_jmpbuf(node *tree)");
    g_autoptr(Api) usual = api_of(prototypes), strict = api_under("{'never_call': ['tree_jmpbuf']}", prototypes);
    g_assert_cmpstr(api_function(usual, "tree_parse")->made->jump_buffer, ==, "JMPBUF");
    g_assert_null(api_function(strict, "tree_parse")->made->jump_buffer);
    for (char **name = WORDS("tree_parse", "tree_walk"); *name; name++) {
        g_assert_null(api_function(usual, *name)->unusable);
        g_assert_nonnull(api_function(strict, *name)->unusable);
    }
}

static void test_a_folder_for_inputs_is_no_link(void)
{
    scratch_enter();
    scratch_write("elsewhere/own", "text");
    g_assert_cmpint(symlink("elsewhere", "start"), ==, 0);
    g_autoptr(GBytes) input = g_bytes_new_static("a", 1);
    g_assert_true(seeds_make_folder("start", NULL) && seeds_add("start", input, NULL));
    g_autoptr(GPtrArray) inside = files_below("start"), outside = files_below("elsewhere");
    g_assert_cmpuint(inside->len, ==, 1);
    g_assert_cmpuint(outside->len, ==, 1);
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
    g_test_add_func("/generate/plain-contract", test_plain_harnesses_keep_to_the_contract);
    g_test_add_func("/generate/shared-definition", test_a_definition_belongs_to_all_that_need_it);
    g_test_add_func("/generate/forbidden-free", test_a_forbidden_function_frees_no_memory);
    g_test_add_func("/generate/forbidden-jump-buffer", test_a_forbidden_function_catches_no_errors);
    g_test_add_func("/generate/linked-folder", test_a_folder_for_inputs_is_no_link);
    return g_test_run();
}
