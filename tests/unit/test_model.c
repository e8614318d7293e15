/* Choosing a model, its prices and prompts, and reading what it answers. */
#include <string.h>

#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/config/arena_file.h"
#include "llm/blockers/answer_input.h"
#include "llm/client/llm_choice.h"
#include "llm/client/prompt.h"
#include "llm/client/question_yield.h"

static char *configuration;

static char *configure(const char *name, const char *text)
{
    char *path = path_join(configuration, name);
    g_autofree char *directory = g_path_get_dirname(path);
    g_assert_true(make_directory(directory, 0700, NULL) && write_text(path, text, NULL));
    return path;
}

/* `words` are KEY=value. */
static Settings *settings_of(char *const *words, const GPtrArray *arena)
{
    char *flags[SETTING_COUNT] = {0};
    for (; *words; words++) {
        g_autofree char *name = g_strndup(*words, strcspn(*words, "="));
        enum setting key = 0;
        g_assert_true(setting_find(name, "", &key, NULL));
        flags[key] = *words + strlen(name) + 1;
    }
    Settings *settings = settings_load(flags, arena, NULL);
    g_assert_nonnull(settings);
    return settings;
}

/* "PROVIDER NAME ADDRESS", "off" or the error. */
static char *choice_of(char *const *words)
{
    g_autoptr(Settings) settings = settings_of(words, NULL);
    g_autoptr(LlmChoice) choice = NULL;
    g_autoptr(GError) error = NULL;
    if (!llm_choose(settings, &choice, NULL, &error))
        return g_strdup(error->message);
    return choice ? g_strjoin(" ", choice->provider->name, choice->name, choice->address, NULL) : g_strdup("off");
}

#define assert_choice(pattern, ...)                                                                                    \
    do {                                                                                                               \
        g_autofree char *chosen = choice_of(WORDS(__VA_ARGS__));                                                       \
        g_assert_cmpstr(g_pattern_match_simple(pattern, chosen) ? pattern : chosen, ==, pattern);                      \
    } while (0)

static void test_provider(void)
{
    assert_choice("off", "LLM_EFFORT=low");
    assert_choice("off", "GEMINI_API_KEY=k", "LLM_BASE_URL=http://127.0.0.1");
    assert_choice("off", "LLM_MODEL_NAME=gpt-4.1");
    assert_choice("off", "LLM_MODEL_NAME=OFF", "LLM_API_KEY=k");
    assert_choice("off", "LLM_MODEL_NAME=haiku", "LLM_COMMAND=/nowhere");
    assert_choice("openai gpt-* https://api.openai.com/v1/chat/completions", "LLM_API_PROVIDER=openai",
                  "LLM_API_KEY= k ");
    assert_choice("off", "LLM_API_KEY=k");
    assert_choice("off", "LLM_API_KEY=k", "LLM_BASE_URL=http://127.0.0.1");
    assert_choice("anthropic claude-opus-5-6 https://api.anthropic.com/*", "LLM_API_KEY=k",
                  "LLM_MODEL_NAME=claude-opus-5-6");
    assert_choice("gemini gemini-4-neon https://*.googleapis.com/*", "GEMINI_API_KEY=k",
                  "LLM_MODEL_NAME=gemini-4-neon");
    assert_choice("off", "GEMINI_API_KEY=k", "LLM_MODEL_NAME=claude-opus-5-6");
    assert_choice("openai gpt-6-luna https://api.openai.com/*", "LLM_API_KEY=k", "LLM_MODEL_NAME=gpt-6-luna");
    assert_choice("openai claude-opus-5-6 http://h/*", "LLM_BASE_URL=http://h", "LLM_MODEL_NAME=claude-opus-5-6");
    assert_choice("the model sonet is of no provider *", "LLM_API_KEY=k", "LLM_MODEL_NAME=sonet");
    assert_choice("*is of the provider anthropic, but *", "LLM_API_PROVIDER=openai", "LLM_MODEL_NAME=claude-opus-5-6");
    assert_choice("claude-cli haiku /bin/false", "LLM_MODEL_NAME=Haiku", "LLM_COMMAND=/bin/false", "LLM_API_KEY=k");
    assert_choice("anthropic * https://api.anthropic.com/v1/messages", "LLM_API_PROVIDER=Anthropic", "LLM_API_KEY=k");
    assert_choice("gemini * https://*/v1beta/models/a%2F..%3Fb:generateContent", "LLM_API_PROVIDER=gemini",
                  "GEMINI_API_KEY=k", "LLM_MODEL_NAME=models/a/..?b", "LLM_CEILING_USD=none");
    assert_choice("LLM_API_PROVIDER is *", "LLM_API_PROVIDER=other");
    assert_choice("*needs LLM_BASE_URL*", "LLM_API_PROVIDER=local");
    assert_choice("*key has a space*", "LLM_API_PROVIDER=openai", "LLM_API_KEY=k\r\nX-Other: 1");
    assert_choice("LLM_EFFORT is *", "LLM_API_PROVIDER=openai", "LLM_API_KEY=k", "LLM_EFFORT=much");
}

static void test_a_model_without_a_price(void)
{
#define HOSTED "LLM_API_PROVIDER=openai", "LLM_API_KEY=k", "LLM_MODEL_NAME=novel"
    assert_choice("*no price for the model novel*LLM_CEILING_USD=none", HOSTED);
    assert_choice("openai novel *", HOSTED, "LLM_CEILING_USD=none");
    assert_choice("local *", "LLM_API_PROVIDER=local", "LLM_BASE_URL=http://h");
    assert_choice("local *", "LLM_API_PROVIDER=local", "LLM_BASE_URL=http://[::1]:1", "LLM_API_KEY=k");
    assert_choice("*no price*", "LLM_API_PROVIDER=local", "LLM_BASE_URL=http://h", "LLM_API_KEY=k");
    assert_choice("*no price*", "LLM_API_PROVIDER=local", "LLM_BASE_URL=http://h", "LLM_CEILING_USD=1");
}

static void test_defaults_and_retired_models(void)
{
    for (char **provider = WORDS("openai", "gemini", "anthropic", "claude-cli"); *provider; provider++) {
        g_autofree char *name = price_default_model(*provider, NULL);
        Price price;
        bool found = false;
        g_assert_true(price_find(name, &price, &found, NULL) && found);
        g_assert_cmpstr(price.retired, ==, "");
    }
#define OLD "LLM_API_KEY=k", "LLM_MODEL_NAME=claude-sonnet-4-5-20250929"
    assert_choice("*was retired on 2026-11-30; name another, such as claude-*", OLD);
    assert_choice("openai claude-sonnet-4-5-20250929 *", OLD, "LLM_BASE_URL=http://h");
    g_autofree char *path = configure("prices.yaml", "claude-sonnet-4-5: {input: 3, output: 15, Default: Anthropic}\n"
                                                     "gpt-9: {input: 1, output: 1, retired: 2999-01-01}\n");
    assert_choice("anthropic claude-sonnet-4-5-20250929 *", OLD);
    assert_choice("anthropic claude-sonnet-4-5 *", "LLM_API_KEY=k", "LLM_API_PROVIDER=anthropic");
    assert_choice("openai gpt-9 *", "LLM_API_KEY=k", "LLM_MODEL_NAME=gpt-9");
    remove_tree(path);
}

static void test_recipient(void)
{
    static char *const cases[][4] = {
        {NULL, "LLM_API_KEY=k"},
        {NULL, "LLM_API_PROVIDER=openai", "LLM_MODEL_NAME=off"},
        {"api.anthropic.com", "LLM_API_PROVIDER=anthropic"},
        {"proxy", "LLM_API_PROVIDER=openai", "LLM_BASE_URL=https://Proxy:8/v1"},
        {"localhost", "LLM_API_PROVIDER=local", "LLM_BASE_URL=http://127.0.0.1:8080"},
        {"claude-cli", "LLM_MODEL_NAME=opus", "LLM_COMMAND=/nowhere"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Settings) settings = settings_of(cases[i] + 1, NULL);
        g_autofree char *recipient = llm_recipient(settings);
        g_assert_cmpstr(recipient, ==, cases[i][0]);
    }
}

static void test_base_url(void)
{
#define LOCAL "LLM_API_PROVIDER=local", "LLM_BASE_URL="
    assert_choice("* http://h:1/v1/chat/completions", LOCAL "http://h:1");
    assert_choice("* http://h:1/v1/chat/completions", LOCAL "http://h:1/v1//");
    assert_choice("* http://h/openai/chat/completions", LOCAL "http://h/openai");
    assert_choice("* http://h/x/chat/completions", LOCAL "http://h/x/chat/completions");
    assert_choice("* http://h/proxy/v1/messages", "LLM_API_PROVIDER=anthropic", "LLM_BASE_URL=http://h/proxy");
    assert_choice("* http://h/v1/messages", "LLM_API_PROVIDER=anthropic", "LLM_BASE_URL=http://h/v1");
    for (char **bad = WORDS("h:1", "file:///x", "http://me:secret@h", "http://h/?key=secret"); *bad; bad++) {
        g_autofree char *word = g_strconcat("LLM_BASE_URL=", *bad, NULL);
        g_autofree char *message = choice_of(WORDS("LLM_API_PROVIDER=local", word));
        g_assert_true(g_str_has_prefix(message, "LLM_BASE_URL is not") && !strstr(message, "secret"));
    }
}

static double input_price(const char *model)
{
    Price price;
    bool found = false;
    g_assert_true(price_find(model, &price, &found, NULL));
    return found ? price.input : -1;
}

static void test_prices(void)
{
    g_assert_cmpfloat(input_price("GPT-4.1-2025-04-14"), ==, 2);
    g_assert_cmpfloat(input_price("claude-haiku-4-5-20251001"), ==, 1);
    g_assert_cmpfloat(input_price("gpt-4o-2024-05-13"), ==, 5);
    g_assert_cmpfloat(input_price("models/gemini-2.5-pro"), ==, 1.25);
    g_assert_cmpfloat(input_price("gpt-5-pro"), ==, -1);
    g_autofree char *path =
        configure("prices.yaml", "\xef\xbb\xbf\"gpt-4.1\":\r\n  Input: $0.50\r\n  output: '1'\r\n\r\n");
    g_assert_cmpfloat(input_price("gpt-4.1-2025-04-14"), ==, 0.5);
    g_assert_cmpfloat(input_price("gpt-4o"), ==, 2.5);
    for (char **bad = WORDS("m: {input: 1}", "m: {input: '1,5', output: 2}", "m: {input: -1, output: 2}", "m: 3",
                            "m: {input: 1, output: 2, retired: soon}");
         *bad; bad++) {
        g_free(configure("prices.yaml", *bad));
        assert_choice("*prices.yaml:1: *", "LLM_API_PROVIDER=openai", "LLM_API_KEY=k");
    }
    remove_tree(path);
}

static void test_prompts(void)
{
    g_autoptr(json_object) values = json_object_new_object();
    json_set_text(values, "problem", "{{problem}} \\0");
    g_autofree char *path = configure("prompts/solve-repair.md", "Mend {{ Problem }}!\r\n");
    g_autofree char *text = prompt_render("solve-repair", values, NULL);
    g_assert_cmpstr(text, ==, "Mend {{problem}} \\0!");
    g_assert_true(prompts_check(NULL));
    for (char **bad = WORDS("{{trouble}}", "\n"); *bad; bad++) {
        g_free(configure("prompts/solve-repair.md", *bad));
        g_assert_false(prompts_check(NULL));
    }
    remove_tree(path);
    g_autofree char *misnamed = configure("prompts/solving.md", "text");
    g_assert_false(prompts_check(NULL));
    remove_tree(misnamed);
}

static Settings *settings_of_arena(const char *text)
{
    g_autofree char *path = configure("arena.yaml", text);
    g_autoptr(Arena) arena = arena_load(path, NULL);
    g_assert_nonnull(arena);
    return settings_of((char *[]){NULL}, arena->fuzz->settings);
}

static void test_a_project_restricts_its_environment(void)
{
    g_setenv("LLM_MODEL_NAME", "gpt-4.1", true);
    g_setenv("LLM_CEILING_USD", "7", true);
    g_autoptr(Settings) strict = settings_of_arena("fuzz: {jobs: 1}\nmodel: false\nbudget: {token_ceiling_usd: $5}");
    g_assert_true(settings_forbid_llm(strict));
    g_assert_cmpfloat(settings_llm_ceiling(strict), ==, 5);
    g_autoptr(Settings) loose = settings_of_arena("fuzz: {jobs: 1}\nmodel: opus\nbudget: {token_ceiling_usd: 9}");
    g_assert_cmpstr(settings_text(loose, SETTING_LLM_MODEL_NAME), ==, "gpt-4.1");
    g_assert_cmpfloat(settings_llm_ceiling(loose), ==, 7);
    g_autoptr(Settings) shared =
        settings_of_arena("fuzz: {jobs: 1}\nattach: {jobs: 1}\nbudget: {token_ceiling_usd: 5}");
    g_assert_cmpfloat(settings_llm_ceiling(shared), ==, 2.5);
    g_unsetenv("LLM_MODEL_NAME");
    g_unsetenv("LLM_CEILING_USD");
}

static void assert_candidate(const char *answer, const void *bytes, size_t size)
{
    g_autoptr(GBytes) present = g_bytes_new_static("abcd", 4);
    g_autoptr(GPtrArray) candidates = llm_candidates_read(answer, present, 4);
    const LlmCandidate *candidate = candidates->pdata[0];
    g_assert_true((candidate->problem == NULL) == (bytes != NULL));
    if (bytes)
        g_assert_cmpmem(g_bytes_get_data(candidate->input, NULL), g_bytes_get_size(candidate->input), bytes, size);
}

static void test_candidates(void)
{
    assert_candidate("```hex\n00\n```\nRather:\n  ```hex\n41, 0x42 \\x43 |ABC|\n  ```\n```c\nint x;\n```", "ABC", 3);
    assert_candidate("```patch\n# two\n1: 00\n0x6: ff\n```", "a\0cd\0\0\xff", 7);
    assert_candidate("```text\n\\\\n\\0\\x4g\\x41\n\n```", "\\n\0\\x4gA\n", 9);
    assert_candidate("```hex\n\"a#\\\"\\x00\" 41*3 // four\n8: 42 |B|\n```", "a#\"\0AAA\0B", 9);
    for (char **bad =
             WORDS("```hex\n\"open\n```", "```hex\n00*99999999999999999999\n```", "", "```hex\n41", "```hex\n414\n```",
                   "```hex\n```", "```patch\n41 42\n```", "```patch\n1048576: 00\n```", "```\n41\n```");
         *bad; bad++)
        assert_candidate(*bad, NULL, 0);
}

static void test_tokens(void)
{
    g_autoptr(GPtrArray) blocks =
        answer_blocks("```Dictionary\r\n# a comment\r\nname=\"a\\x00\"\r\n\r\n #FIXED \r\n```\n```text\nno\n```");
    g_autoptr(GPtrArray) tokens = llm_tokens_of_block(blocks->pdata[0]), none = llm_tokens_of_block(blocks->pdata[1]);
    g_assert_true(tokens->len == 2 && none->len == 0);
    g_assert_cmpmem(g_bytes_get_data(tokens->pdata[0], NULL), g_bytes_get_size(tokens->pdata[0]), "a\0", 2);
    g_assert_cmpmem(g_bytes_get_data(tokens->pdata[1], NULL), g_bytes_get_size(tokens->pdata[1]), "#FIXED", 6);
}

static void assert_plan(Yields yields, unsigned count, unsigned excluded, const char *wanted)
{
    g_autoptr(json_object) plan = yields_plan(yields, count, excluded);
    g_autoptr(GString) kinds = g_string_new(NULL);
    json_each (kind, plan)
        g_string_append_printf(kinds, "%s ", json_object_get_string(kind));
    g_assert_cmpstr(g_strchomp(kinds->str), ==, wanted);
}

static void test_spending_follows_yield(void)
{
    Yields yields = {0};
    assert_plan(yields, 3, 0, "function format function");
    assert_plan(yields, 16, 1u << QUESTION_FUNCTION, "format format format");
    yields.of[QUESTION_FUNCTION] = (Yield){.calls = 4, .fruitless = 4, .idle_seconds = 50};
    g_assert_cmpfloat(yields_wait(&yields, QUESTION_FUNCTION), ==, 10);
    assert_plan(yields, 2, 0, "format format");
    yields.of[QUESTION_FUNCTION].idle_seconds = 61;
    assert_plan(yields, 5, 0, "format format format function");

    /* Of two kinds that gain as much with each call, the one that costs far more waits. */
    yields.of[QUESTION_FORMAT] = (Yield){.calls = 2, .cost_usd = 0.1, .edges = 50};
    yields.of[QUESTION_BRANCH] = (Yield){.calls = 2, .cost_usd = 2, .edges = 50};
    g_assert_cmpfloat(yields_wait(&yields, QUESTION_BRANCH), >, 0);
    yields.of[QUESTION_FORMAT].fruitless = 1;
    g_assert_cmpfloat(yields_wait(&yields, QUESTION_BRANCH), ==, 0);
}

static void test_any_bytes_survive_each_form(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 200; round++) {
        uint8_t bytes[40];
        size_t size = (size_t)g_rand_int_range(random, 4, sizeof bytes);
        g_autoptr(GString) hex = g_string_new("```hex\n"), patch = g_string_new("```patch\n");
        g_autoptr(GString) text = g_string_new("```text\n");
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (uint8_t)g_rand_int(random);
            g_string_append_printf(hex, "%02X%c", bytes[i], " \n,"[g_rand_int_range(random, 0, 3)]);
            g_string_append_printf(patch, "%zu: %02x\n", i, bytes[i]);
            g_string_append_printf(text, g_ascii_isalnum(bytes[i]) ? "%c" : "\\x%02x", bytes[i]);
        }
        assert_candidate(g_string_append(hex, "\n```")->str, bytes, size);
        assert_candidate(g_string_append(patch, "```")->str, bytes, size);
        assert_candidate(g_string_append(text, "\n```")->str, bytes, size);
    }
}

static json_object *random_reply(GRand *random, int depth)
{
    static const char *const keys[] = {"choices",       "message",        "content",     "usage",    "error",
                                       "candidates",    "parts",          "text",        "details",  "errors",
                                       "violations",    "subtype",        "type",        "is_error", "result",
                                       "prompt_tokens", "total_cost_usd", "input_tokens"};
    int kind = g_rand_int_range(random, 0, depth ? 7 : 4);
    if (kind < 4)
        return json_tokener_parse((const char *[]){"null", "\"text\"", "-9223372036854775808", "1e300"}[kind]);
    json_object *value = kind == 4 ? json_object_new_array() : json_object_new_object();
    for (int count = g_rand_int_range(random, 0, 8); count-- > 0;) {
        if (kind == 4)
            json_object_array_add(value, random_reply(random, depth - 1));
        else
            json_object_object_add(value, keys[g_rand_int_range(random, 0, G_N_ELEMENTS(keys))],
                                   random_reply(random, depth - 1));
    }
    return value;
}

static void test_no_reply_gives_money_back(void)
{
    const Provider *providers[] = {&provider_openai, &provider_gemini, &provider_anthropic, &provider_command};
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 4000; round++) {
        g_autoptr(json_object) reply = random_reply(random, 4);
        g_autoptr(GString) text = g_string_new(NULL);
        ProviderReply reading = {.outcome = LLM_MALFORMED, .text = text};
        providers[round % 4]->read(reply, &reading);
        g_assert_true(reading.input_tokens >= 0 && reading.output_tokens >= 0 && reading.cost_usd >= 0);
        g_assert_true(text->len == 0 || reading.outcome != LLM_MALFORMED);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++)
        if (g_str_has_prefix(*name, "LLM_") || g_str_has_prefix(*name, "GEMINI_") ||
            g_str_has_prefix(*name, "CREDENTIALS_"))
            g_unsetenv(*name);
    configuration = g_dir_make_tmp("aafl-test-XXXXXX", NULL);
    g_setenv("AAFL_CONFIG_DIR", configuration, true);
    g_test_add_func("/model/provider", test_provider);
    g_test_add_func("/model/base-url", test_base_url);
    g_test_add_func("/model/no-price", test_a_model_without_a_price);
    g_test_add_func("/model/defaults", test_defaults_and_retired_models);
    g_test_add_func("/model/recipient", test_recipient);
    g_test_add_func("/model/prices", test_prices);
    g_test_add_func("/model/prompts", test_prompts);
    g_test_add_func("/model/a-project-restricts-its-environment", test_a_project_restricts_its_environment);
    g_test_add_func("/model/candidates", test_candidates);
    g_test_add_func("/model/tokens", test_tokens);
    g_test_add_func("/model/spending-follows-yield", test_spending_follows_yield);
    g_test_add_func("/model/any-bytes-survive-each-form", test_any_bytes_survive_each_form);
    g_test_add_func("/model/no-reply-gives-money-back", test_no_reply_gives_money_back);
    int status = g_test_run();
    remove_tree(configuration);
    g_free(configuration);
    return status;
}
