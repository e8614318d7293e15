#include "engine/describe/worked_example.h"

#include "engine/expr/expr_print.h"
#include "engine/expr/offsets.h"
#include "engine/expr/smtlib.h"

enum { MAX_BYTES = 32, MAX_NODES = 4096 };

char *example_of_condition(const Graph *graph, Value condition, GBytes *solution)
{
    g_autofree char *text = expr_text(graph, condition), *script = expr_smtlib(graph, condition);
    if (script)
        return g_strdup_printf("; %s\n%s", text, script);
    size_t size;
    const uint8_t *input = g_bytes_get_data(solution, &size);
    g_autoptr(GArray) offsets = offsets_read_by(graph, &condition.node, 1, MAX_NODES);
    GString *example = g_string_new(NULL);
    g_string_printf(example, "; %s\n; met by an input of %zu bytes", text, size);
    for (unsigned i = offsets->len - MIN(offsets->len, MAX_BYTES); i < offsets->len && offsets_at(offsets, i) < size;
         i++)
        g_string_append_printf(example, "\n(assert (= b%u #x%02x))", offsets_at(offsets, i),
                               input[offsets_at(offsets, i)]);
    return g_string_free(example, false);
}
