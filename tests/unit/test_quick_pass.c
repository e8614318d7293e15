/* What the quick pass calls new, and which input it traces next. */
#include <string.h>

#include "engine/search/quick/input_queue.h"
#include "engine/search/quick/keyword_search.h"

enum { MAP_BYTES = 64 };

static void test_novelty_is_that_of_afl(void)
{
    static const uint8_t lowest_of_bucket[] = {1, 2, 3, 4, 8, 16, 32, 128};
    uint8_t seen[MAP_BYTES] = {0}, map[MAP_BYTES] = {0};
    for (unsigned count = 1; count <= UINT8_MAX; count++) {
        map[MAP_BYTES - 1] = (uint8_t)count;
        Novelty novelty = coverage_merge(seen, map, MAP_BYTES, NULL);
        g_assert_cmpuint(novelty.edges, ==, count == 1);
        g_assert_cmpuint(novelty.edges + novelty.counts, ==,
                         memchr(lowest_of_bucket, (int)count, sizeof lowest_of_bucket) != NULL);
    }
}

static void test_every_edge_of_a_map_is_visited(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        uint8_t map[MAP_BYTES] = {0}, visited[MAP_BYTES] = {0};
        for (int edges = g_rand_int_range(random, 0, 12); edges > 0; edges--)
            map[g_rand_int_range(random, 0, MAP_BYTES)] = 1;
        each_edge (edge, map, MAP_BYTES)
            visited[edge]++;
        g_assert_cmpmem(visited, MAP_BYTES, map, MAP_BYTES);
    }
}

/* An input is the list of its edges, as letters. */
static void fill_map(uint8_t map[MAP_BYTES], const char *edges)
{
    memset(map, 0, MAP_BYTES);
    for (; *edges; edges++)
        map[*edges - 'a'] = 1;
}

static void add(InputQueue *queue, const char *edges, double seconds)
{
    uint8_t map[MAP_BYTES];
    g_autoptr(GArray) novel = g_array_new(false, false, sizeof(uint32_t));
    fill_map(map, edges);
    input_queue_add(queue, (QueuedInput){g_bytes_new(edges, 1), g_strdup(edges), seconds, .weight = 1}, map, novel);
}

static void assert_next(InputQueue *queue, const char *edges)
{
    uint8_t map[MAP_BYTES];
    g_autoptr(QueuedInput) next = input_queue_take(queue);
    g_assert_cmpstr(next->path, ==, edges);
    fill_map(map, edges);
    input_queue_note_traced(queue, map);
}

static void test_untraced_edges_and_speed_come_first(void)
{
    InputQueue *queue = input_queue_new(MAP_BYTES);
    add(queue, "abcd", 0);
    add(queue, "abcde", 0);
    add(queue, "xy", 0);
    add(queue, "ghijklmn", 1);
    assert_next(queue, "abcde");
    assert_next(queue, "xy");
    assert_next(queue, "abcd");
    assert_next(queue, "ghijklmn");
    g_assert_null(input_queue_take(queue));
    input_queue_free(queue);
}

static void test_the_queue_does_not_grow_with_the_corpus(void)
{
    InputQueue *queue = input_queue_new(MAP_BYTES);
    for (int i = 0; i < 10000; i++)
        add(queue, "abc", 0);
    unsigned length = input_queue_length(queue);
    g_assert_cmpuint(length, <, 100);
    add(queue, "abz", 0);
    g_assert_cmpuint(input_queue_length(queue), ==, length + 1);
    input_queue_free(queue);
}

typedef struct {
    unsigned runs;
    bool found;
} Scanner;

/* Each letter that continues the one keyword takes more steps. One early run stalls, as on a busy host. */
static Probe scan(GBytes *input, void *data)
{
    enum { STALLING_RUN = 100, STALL_MICROSECONDS = 1600000 };
    static const char keyword[] = "sandwich";
    Scanner *scanner = data;
    size_t size, matched = 0;
    const char *text = g_bytes_get_data(input, &size);
    while (matched < MIN(size, strlen(keyword)) && text[matched] == keyword[matched])
        matched++;
    if (++scanner->runs == STALLING_RUN)
        g_usleep(STALL_MICROSECONDS);
    return (Probe){100 * size + matched, false};
}

static void note_keyword(const char *word, void *data)
{
    g_assert_cmpstr(word, ==, "sandwich");
    ((Scanner *)data)->found = true;
}

static void test_a_postponed_search_for_keywords_goes_on(void)
{
    Scanner scanner = {0};
    KeywordSearch *search = keyword_search_new((KeywordHost){scan, note_keyword, &scanner});
    g_autoptr(GBytes) input = g_bytes_new_static("name", 4);
    keyword_search_begin(search, input, 1);
    while (keyword_search_is_active(search))
        keyword_search_step(search);
    g_assert_false(scanner.found);
    while (keyword_search_is_active(search) || keyword_search_resume(search) == input)
        keyword_search_step(search);
    g_assert_true(scanner.found);
    keyword_search_free(search);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/coverage/novelty", test_novelty_is_that_of_afl);
    g_test_add_func("/coverage/each-edge", test_every_edge_of_a_map_is_visited);
    g_test_add_func("/keywords/postponed", test_a_postponed_search_for_keywords_goes_on);
    g_test_add_func("/queue/order", test_untraced_edges_and_speed_come_first);
    g_test_add_func("/queue/bounded", test_the_queue_does_not_grow_with_the_corpus);
    return g_test_run();
}
