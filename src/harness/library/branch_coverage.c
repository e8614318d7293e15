#include "harness/library/branch_coverage.h"

#include <stdio.h>
#include <string.h>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "common/base/text.h"
#include "harness/library/counted_files.h"
#include "harness/library/source_tree.h"
#include "harness/library/toolchain.h"

typedef void (*RecordFunc)(bool is_branch, const char *file, long line, bool hit, void *data);

/* For `sh -c`, with the program and then its profiles. */
#define EXPORT_SCRIPT(options)                                                                                         \
    "merged=$(mktemp -p /tmp) || exit; llvm-profdata merge -j 1 -o \"$merged\" \"$@\" && "                             \
    "llvm-cov export -j 1 -instr-profile=\"$merged\" \"$0\" " options "; status=$?; rm -f \"$merged\"; exit $status"

static char *export_lcov(json_object *build, const char *program, const char *profile, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(program); /* the profile lies below it */
    char **argv = WORDS("sh", "-c", EXPORT_SCRIPT("-format=lcov"), program, profile);
    return toolchain_capture(build, directory, argv, error);
}

/* lcov lists a file's functions, and then their counts in the same order. `kept` (or NULL) gets the library's part. */
static void read_lcov(json_object *build, char *text, GString *kept, RecordFunc func, void *data)
{
    g_autofree char *file = NULL;
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(long));
    guint counted = 0;
    for (char *line, *rest = text; (line = strsep(&rest, "\n"));) {
        const char *value = strchr(line, ':') ? strchr(line, ':') + 1 : "";
        long number = (long)g_ascii_strtoll(value, NULL, 10);
        if (g_str_has_prefix(line, "SF:")) {
            g_free(file);
            file = g_canonicalize_filename(value, "/");
            if (!file_is_counted(build, file))
                g_clear_pointer(&file, g_free);
            g_array_set_size(starts, counted = 0);
        } else if (file && g_str_has_prefix(line, "FN:")) {
            g_array_append_val(starts, number);
        } else if (file && g_str_has_prefix(line, "FNDA:") && counted < starts->len) {
            func(false, file, g_array_index(starts, long, counted++), number > 0, data);
        } else if (file && g_str_has_prefix(line, "BRDA:") && strchr(line, ',')) {
            func(true, file, number, !strchr("-0", strrchr(line, ',')[1]), data);
        }
        if (file && kept)
            g_string_append_printf(kept, "%s\n", line);
    }
}

typedef struct {
    json_object *build, *nodes;
    GHashTable *by_file; /* GArrays of indices of nodes */
} NodeMap;

static void map_record(bool is_branch, const char *file, long line, G_GNUC_UNUSED bool hit, void *data)
{
    const NodeMap *map = data;
    const GArray *candidates = g_hash_table_lookup(map->by_file, file);
    int found = -1;
    for (guint i = 0; candidates && i < candidates->len; i++) {
        const json_object *node = json_object_array_get_idx(map->nodes, g_array_index(candidates, int, i));
        if (json_integer(node, "first") <= line && line <= json_integer(node, "last"))
            found = g_array_index(candidates, int, i);
    }
    json_object_array_add(json_list(map->build, is_branch ? "branch_nodes" : "function_nodes"),
                          json_object_new_int(found));
}

bool coverage_map_nodes(json_object *build, json_object *nodes, const char *program, const char *profile,
                        GError **error)
{
    g_autofree char *text = export_lcov(build, program, profile, error);
    if (!text)
        return false;
    g_autoptr(GHashTable) by_file = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    json_each (node, nodes) {
        const char *file = json_text(node, "file");
        if (file && !g_hash_table_contains(by_file, file))
            g_hash_table_insert(by_file, (char *)file, g_array_new(false, false, sizeof(int)));
        if (file)
            g_array_append_vals(g_hash_table_lookup(by_file, file), &(int){(int)node_index}, 1);
    }
    /* The program holds nothing but the library. */
    text_each_match (match, text, "^SF:(.*)") {
        g_autofree char *written = g_match_info_fetch(match, 1), *file = g_canonicalize_filename(written, "/");
        if (path_within(file, json_text(build, "work")))
            tree_add_to_library(build, file);
    }
    json_set_integer(build, "node_count", (int64_t)json_count(nodes));
    read_lcov(build, text, NULL, map_record, &(NodeMap){build, nodes, by_file});
    return json_count(json_member(build, "branch_nodes")) > 0 ||
           fail(error, "the library has no branch with coverage; its build must use $CC and $CXX");
}

typedef struct {
    json_object *function_nodes;
    size_t functions;
    GString *hits;
    char *entered;
} Reading;

static void read_record(bool is_branch, G_GNUC_UNUSED const char *file, G_GNUC_UNUSED long line, bool hit, void *data)
{
    Reading *reading = data;
    if (is_branch) {
        g_string_append_c(reading->hits, hit ? '1' : '0');
    } else if (reading->functions < json_count(reading->function_nodes)) {
        int node = json_object_get_int(json_object_array_get_idx(reading->function_nodes, reading->functions++));
        if (hit && node >= 0)
            reading->entered[node] = '1';
    }
}

json_object *coverage_read(json_object *build, const char *program, const char *profile, GError **error)
{
    g_autofree char *text = export_lcov(build, program, profile, error);
    if (!text)
        return NULL;
    g_autoptr(GString) hits = g_string_new(NULL), lcov = g_string_new(NULL);
    g_autofree char *entered = g_strnfill(json_integer(build, "node_count"), '0');
    read_lcov(build, text, lcov, read_record, &(Reading){json_member(build, "function_nodes"), 0, hits, entered});
    if (hits->len != json_count(json_member(build, "branch_nodes"))) {
        fail(error, "llvm-cov finds other branches in %s than in the library", program);
        return NULL;
    }
    json_object *coverage = json_object_new_object();
    json_set_text(coverage, "hits", hits->str);
    json_set_text(coverage, "entered", entered);
    json_set_text(coverage, "lcov", lcov->str);
    return coverage;
}

bool coverage_add_profile(json_object *build, const char *total, const char *more, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(total), *merged = g_strconcat(total, ".new", NULL);
    char **argv = WORDS("llvm-profdata", "merge", "-j", "1", "-o", merged, total, more);
    return toolchain_run(build, directory, argv, NULL, error) &&
           (rename(merged, total) == 0 || fail_errno(error, "cannot write %s", total));
}

json_object *coverage_totals(json_object *build, const char *directory, const char *program, char *const *profiles,
                             GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    add_words(words, "sh", "-c", EXPORT_SCRIPT("-summary-only 2>/dev/null"), program);
    g_strv_builder_addv(words, (const char **)profiles);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_autofree char *text = toolchain_capture(build, directory, argv, error);
    g_autoptr(json_object) export = text && strchr(text, '{') ? json_tokener_parse(strchr(text, '{')) : NULL;
    json_object *totals = text ? json_object_new_object() : NULL;
    json_each (part, json_member(export, "data")) {
        json_each (file, json_member(part, "files")) {
            g_autofree char *path = g_canonicalize_filename(json_text(file, "filename"), "/");
            for (char **unit = WORDS("lines", "regions"); *unit && file_is_counted(build, path); unit++) {
                const json_object *summary = json_member(json_member(file, "summary"), *unit);
                g_autofree char *covered = g_strconcat("covered_", *unit, NULL);
                json_set_integer(totals, *unit, json_integer(totals, *unit) + json_integer(summary, "count"));
                json_set_integer(totals, covered, json_integer(totals, covered) + json_integer(summary, "covered"));
            }
        }
    }
    return totals;
}

size_t coverage_count(const char *set)
{
    return coverage_beyond(set, NULL);
}

bool coverage_has(const char *set, size_t length, int index)
{
    return set && index >= 0 && (size_t)index < length && set[index] == '1';
}

size_t coverage_beyond(const char *set, const char *others)
{
    size_t count = 0, length = others ? strlen(others) : 0;
    for (int i = 0; set && set[i]; i++)
        count += set[i] == '1' && !coverage_has(others, length, i);
    return count;
}

void coverage_unite(char **set, const char *more)
{
    if (!*set)
        *set = g_strdup(more);
    for (size_t i = 0; *set && more && (*set)[i] && more[i]; i++)
        (*set)[i] = MAX((*set)[i], more[i]);
}

void coverage_intersect(char *set, const char *other)
{
    for (size_t i = 0; set[i] && other[i]; i++)
        set[i] = MIN(set[i], other[i]);
}

double *coverage_missed_by_node(json_object *build, const char *set)
{
    double *weights = g_new0(double, json_integer(build, "node_count") + 1);
    size_t length = set ? strlen(set) : 0;
    json_each (node, json_member(build, "branch_nodes"))
        if (json_object_get_int(node) >= 0 && !coverage_has(set, length, (int)node_index))
            weights[json_object_get_int(node)]++;
    return weights;
}
