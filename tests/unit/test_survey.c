/* How a survey names places and sides, and keeps them on disk. */
#include "engine/blockers/survey_cache.h"
#include "engine/blockers/user_address.h"
#include "scratch.h"

#define CACHE "cache"

static void test_addresses(void)
{
    static const struct {
        const char *text, *file;
        uint64_t address;
        unsigned line;
    } cases[] = {
        {"0x1234", NULL, 0x1234, 0},
        {"12aB", NULL, 0x12ab, 0},
        {"0XFFFFFFFFFFFFFFFF", NULL, UINT64_MAX, 0},
        {"libfoo.so+0x1234", "libfoo.so", 0x1234, 0},
        {"/lib/libstdc++.so.6+10", "/lib/libstdc++.so.6", 0x10, 0},
        {"parser.c:12", "parser.c", 0, 12},
        {"c++/a:b.cc:7", "c++/a:b.cc", 0, 7},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Address) address = address_parse(cases[i].text, NULL);
        g_assert_nonnull(address);
        g_assert_cmpstr(address->file, ==, cases[i].file);
        g_assert_cmphex(address->address, ==, cases[i].address);
        g_assert_cmpuint(address->line, ==, cases[i].line);
    }
}

static void test_bad_addresses(void)
{
    const char *texts[] = {"",        "0x",    "a b", "-1",   "0x12 ",  "0x10000000000000000", "+0x12",
                           "lib.so+", "a.c:0", ":12", "a.c:", "a.c:1x", "a.c:99999999999",     "\xff.c:1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        GError *error = NULL;
        g_assert_null(address_parse(texts[i], &error));
        assert_usage_error(&error, "is no place");
    }
}

/* The headers of this program, with a suffix that gives them a hash of their own. */
static void write_module(const char *path, const char *suffix)
{
    g_autofree char *program = NULL;
    size_t size;
    g_assert_true(g_file_get_contents("/proc/self/exe", &program, &size, NULL));
    g_autoptr(GString) content = g_string_append(g_string_new_len(program, (gssize)MIN(size, 4096)), suffix);
    g_assert_true(
        g_file_set_contents_full(path, content->str, (gssize)content->len, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

static void enter_with_modules(void)
{
    scratch_enter();
    write_module("program", "program");
    write_module("libpart.so.1", "library");
}

static Modules *open_modules(const char *first, const char *second)
{
    Modules *modules = modules_new();
    g_test_queue_destroy((GDestroyNotify)modules_free, modules);
    g_assert_nonnull(modules_open(modules, first));
    g_assert_true(!second || modules_open(modules, second));
    return modules;
}

static Place place(Modules *modules, const char *path, uint64_t address)
{
    return place_in(modules_open(modules, path), address);
}

static Side side_in(Modules *modules, uint64_t bucket)
{
    return (Side){place(modules, "libpart.so.1", 0x1200), place(modules, "program", 0x1100),
                  place(modules, "libpart.so.1", 0x1234), bucket};
}

static bool matches(const char *text, const Modules *modules, const SurveyedBlocker *blocker)
{
    g_autoptr(Address) address = address_parse(text, NULL);
    return address_matches(address, modules, blocker);
}

static void test_address_matches_a_side(void)
{
    enter_with_modules();
    Modules *modules = open_modules("program", "libpart.so.1");
    SurveyedBlocker blocker = {.side = side_in(modules, 0)};
    g_assert_true(matches("0x1200", modules, &blocker));
    g_assert_true(matches("libpart.so+0x1234", modules, &blocker));
    g_assert_false(matches("program+0x1200", modules, &blocker));
    g_assert_false(matches("0x1201", modules, &blocker));
    g_assert_false(matches("0x1100", modules, &blocker));
    blocker.in_runtime = true;
    g_assert_true(matches("program+0x1100", modules, &blocker));
    g_assert_false(matches("0x1200", modules, &blocker));
}

static void test_buckets(void)
{
    static const uint32_t first_passes[SIDE_BUCKETS] = {1, 2, 3, 4, 5, 9, 17, 33, 129};
    for (unsigned bucket = 1; bucket < SIDE_BUCKETS; bucket++) {
        g_assert_cmpuint(bucket_of_pass(first_passes[bucket] - 1), ==, bucket - 1);
        g_assert_cmpuint(bucket_of_pass(first_passes[bucket]), ==, bucket);
    }
    g_assert_cmpuint(bucket_of_pass(UINT32_MAX), ==, SIDE_BUCKETS - 1);
}

static void test_keys_name_modules_by_content(void)
{
    enter_with_modules();
    Modules *here = open_modules("program", "libpart.so.1"), *there = open_modules("libpart.so.1", "program");
    Side side = side_in(here, SIDE_BUCKETS + 1000), same = side_in(there, SIDE_BUCKETS + 1000), read;
    for (int with_caller = 1; with_caller >= 0; with_caller--) {
        if (!with_caller)
            side.caller = same.caller = 0;
        g_autofree char *key = side_key(&side, here), *key_there = side_key(&same, there);
        g_assert_cmpstr(key, ==, key_there);
        g_assert_true(side_from_key(key, there, &read) && side_equal(&read, &same));
        g_assert_false(side_from_key(key, open_modules("program", NULL), &read));
    }
    g_assert_false(side_from_key("", here, &read));
    g_assert_false(side_from_key("no:key", here, &read));
}

static const Target target = {.program = "program", .argv = (char *[]){"program", "@@", NULL}};

static void keep_hit(const BlockerHit *hit, void *data G_GNUC_UNUSED)
{
    g_autofree char *witness = survey_cache_keep_witness(CACHE, hit->trace->input, "witness", NULL);
    blocker_describe_hit(hit, witness);
}

/* A branch that two passes took one way, so that the other side is a lead. */
static Survey *survey_of_one_trace(Modules *modules)
{
    g_autoptr(GBytes) input = g_bytes_new("a", 1);
    g_autoptr(Trace) trace = trace_new(input);
    Side side = side_in(modules, 0);
    Site site = {.place = side.place, .caller = side.caller, .destinations = {side.place + 2, side.destination}};
    Visit visit = {side.place, {side.place + 2}};
    Value below = graph_add(trace->graph, OP_ULT, 1, graph_input(trace->graph, 0, 'a'), constant('x', 8), (Value){0});
    g_array_append_val(trace->sites, site);
    g_array_append_val(trace->visits, visit);
    for (uint32_t pass = 1; pass <= 2; pass++) {
        Event event = {.kind = EVENT_BRANCH, .condition = below.node, .pass = pass};
        g_array_append_val(trace->events, event);
    }
    trace->ending = ENDING_EXITED;
    Survey *survey = survey_new(modules);
    survey_add(survey, trace, keep_hit, NULL);
    g_hash_table_add(survey->inputs, sha256_of_bytes("a", 1));
    return survey;
}

static Survey *loaded(const Target *of)
{
    Survey *survey = survey_new(open_modules("program", NULL));
    survey_cache_load(survey, CACHE, of);
    return survey;
}

static void assert_loads_nothing(const Target *of)
{
    g_autoptr(Survey) survey = loaded(of);
    GHashTable *tables[] = {survey->covered, survey->edges, survey->taken, survey->blockers, survey->inputs};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_assert_cmpuint(g_hash_table_size(tables[i]), ==, 0);
    g_assert_false(g_file_test(CACHE ".inputs", G_FILE_TEST_EXISTS));
}

static void save_a_survey(void)
{
    g_autoptr(Survey) survey = survey_of_one_trace(open_modules("program", "libpart.so.1"));
    g_assert_true(survey_cache_save(survey, CACHE, &target, NULL));
}

static void test_cache_round_trip(void)
{
    enter_with_modules();
    save_a_survey();
    g_autoptr(Survey) survey = loaded(&target);
    g_autofree char *hash = sha256_of_bytes("a", 1), *witness = NULL;
    g_assert_cmpuint(survey->generation, ==, 1);
    g_assert_true(g_hash_table_contains(survey->inputs, hash));
    g_assert_cmpuint(g_hash_table_size(survey->blockers), ==, 2);

    Side wanted = side_in(survey->modules, 1), taken = wanted;
    taken.destination = taken.place + 2;
    g_assert_true(g_hash_table_contains(survey->covered, GSIZE_TO_POINTER(wanted.place)));
    g_assert_true(survey_has_edge(survey, taken.place, taken.destination) && survey_has_taken(survey, &taken));
    g_assert_false(survey_has_edge(survey, wanted.place, wanted.destination) || survey_has_taken(survey, &wanted));
    taken.bucket = 2;
    g_assert_false(survey_has_taken(survey, &taken));

    const SurveyedBlocker *blocker = survey_blocker(survey, &wanted);
    g_assert_cmpstr(blocker->condition, ==, "input[0] >= 'x'");
    g_assert_cmphex(blocker->tags, ==, TAG_RANGE);
    g_assert_cmpstr(blocker->bytes, ==, "0");
    g_assert_true(blocker->last_check && !blocker->in_runtime && blocker->breadth == 1);
    g_assert_true(g_file_get_contents(blocker->witness, &witness, NULL, NULL));
    g_assert_cmpstr(witness, ==, "a");
}

static void test_cache_of_another_target(void)
{
    enter_with_modules();
    assert_loads_nothing(&target);
    save_a_survey();
    assert_loads_nothing(&(Target){.program = "program", .argv = (char *[]){"program", "-x", "@@", NULL}});
    save_a_survey();
    write_module("libpart.so.1", "rebuilt");
    assert_loads_nothing(&target);
    save_a_survey();
    unlink("libpart.so.1");
    assert_loads_nothing(&target);
}

static void test_damaged_cache(void)
{
    enter_with_modules();
    save_a_survey();
    g_autofree char *bytes = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(CACHE, &bytes, &size, NULL));
    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= 4;
        const size_t lengths[] = {size, at};
        for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
            unlink(CACHE);
            g_assert_true(
                g_file_set_contents_full(CACHE, bytes, (gssize)lengths[i], G_FILE_SET_CONTENTS_NONE, 0600, NULL));
            assert_loads_nothing(&target);
        }
        bytes[at] ^= 4;
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/good", test_addresses);
    g_test_add_func("/address/bad", test_bad_addresses);
    g_test_add_func("/address/matches", test_address_matches_a_side);
    g_test_add_func("/side/buckets", test_buckets);
    g_test_add_func("/side/keys", test_keys_name_modules_by_content);
    g_test_add_func("/cache/round-trip", test_cache_round_trip);
    g_test_add_func("/cache/another-target", test_cache_of_another_target);
    g_test_add_func("/cache/damaged", test_damaged_cache);
    return g_test_run();
}
