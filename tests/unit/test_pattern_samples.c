/* The C library's own matchers judge the samples. */
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

#include "common/base/lists.h"
#include "engine/trace/words/keyword_tables.h"
#include "engine/trace/words/pattern_samples.h"

static void assert_samples_match(const char *pattern, int flags)
{
    regex_t compiled;
    g_assert_cmpint(regcomp(&compiled, pattern, flags), ==, 0);
    g_autoptr(GPtrArray) samples = samples_of_regex(pattern);
    g_assert_cmpuint(samples->len, >, 0);
    each_of (const char, sample, samples) {
        if (regexec(&compiled, sample, 0, NULL, 0) != 0)
            g_error("'%s' does not match %s", sample, pattern);
    }
    regfree(&compiled);
}

static void append_random_regex(GString *pattern, GRand *random, unsigned depth)
{
    static const char *const atoms[] = {"a",    "Z",    "-",  "\\.", ".", "[0-9]", "[^a-z1-9]", "[[:upper:]_]",
                                        "[]x]", "[a-]", "\\w"};
    static const char *const counts[] = {"", "", "", "*", "+", "?", "{2}", "{0,2}", "{3,}"};
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        if (depth > 0 && g_rand_int_range(random, 0, 4) == 0) {
            append_random_regex(g_string_append_c(pattern, '('), random, depth - 1);
            append_random_regex(g_string_append_c(pattern, '|'), random, depth - 1);
            g_string_append_c(pattern, ')');
        } else {
            g_string_append(pattern, atoms[g_rand_int_range(random, 0, G_N_ELEMENTS(atoms))]);
        }
        g_string_append(pattern, counts[g_rand_int_range(random, 0, G_N_ELEMENTS(counts))]);
    }
}

static void test_random_expressions(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 300; i++) {
        g_autoptr(GString) pattern = g_string_new("^");
        append_random_regex(pattern, random, 2);
        assert_samples_match(g_string_append_c(pattern, '$')->str, REG_EXTENDED);
    }
}

static void test_basic_expression(void)
{
    assert_samples_match("^v\\([0-9]\\{2\\}\\.\\)*(x)+$", 0);
}

static void test_each_alternative_is_taken(void)
{
    g_autoptr(GPtrArray) samples = samples_of_regex("(GET|PUT|POST) /x?");
    g_ptr_array_add(samples, NULL);
    g_assert_cmpstrv((char **)samples->pdata, WORDS("GET /x", "PUT /", "POST /x"));
}

static void test_malformed_patterns_end(void)
{
    static const char *const patterns[] = {"((((((((((((((((((((a", "[", "[^", "a\\", "a{9", ")|(",
                                           "(a{999}){999}",         "%", "%["};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GPtrArray) samples = samples_of_regex(patterns[i]);
        g_ptr_array_extend_and_steal(samples, samples_of_glob(patterns[i]));
        g_ptr_array_extend_and_steal(samples, samples_of_scanf(patterns[i], &(unsigned){0}));
        each_of (const char, sample, samples)
            g_assert_cmpuint(strlen(sample), <=, 256);
    }
}

static void test_glob(void)
{
    const char *pattern = "log-[!0-9][[:digit:]]\\*?*.txt";
    g_autoptr(GPtrArray) samples = samples_of_glob(pattern);
    g_assert_cmpint(fnmatch(pattern, samples->pdata[0], 0), ==, 0);
}

static void test_scanf(void)
{
#define FORMAT " at %2s%2s%% %*d <%7[^>0-9]> %c"
    char fields[3][8], letter;
    unsigned conversions;
    g_autoptr(GPtrArray) samples = samples_of_scanf(FORMAT, &conversions);
    g_assert_cmpuint(conversions, ==, 4);
    g_assert_cmpint(sscanf(samples->pdata[0], FORMAT, fields[0], fields[1], fields[2], &letter), ==, 4);
}

static void test_messages_are_no_expressions(void)
{
    g_assert_true(looks_like_regex("[a-f]+-[0-9]{2}"));
    g_assert_false(looks_like_regex("usage: tool [-a | -b] FILE"));
    g_assert_false(looks_like_regex("bad name %.*s"));
}

static void test_keyword_cache_is_bounded(void)
{
    enum { TABLES = 4 };
    g_autoptr(GHashTable) cache = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < 3 * TABLES; i++) {
        GPtrArray *keywords = g_ptr_array_new();
        g_ptr_array_set_size(keywords, KEYWORD_CACHE_MAX_WORDS / TABLES);
        keyword_cache_add(cache, i, keywords);
        g_assert_true(g_hash_table_lookup(cache, GSIZE_TO_POINTER(i)) == keywords);
        g_assert_cmpuint(g_hash_table_size(cache), ==, i % TABLES + 1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/regex/random", test_random_expressions);
    g_test_add_func("/regex/basic", test_basic_expression);
    g_test_add_func("/regex/alternatives", test_each_alternative_is_taken);
    g_test_add_func("/regex/recognition", test_messages_are_no_expressions);
    g_test_add_func("/malformed", test_malformed_patterns_end);
    g_test_add_func("/glob", test_glob);
    g_test_add_func("/scanf", test_scanf);
    g_test_add_func("/keywords/cache", test_keyword_cache_is_bounded);
    return g_test_run();
}
