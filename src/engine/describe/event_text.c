#include "engine/describe/event_text.h"

#include <inttypes.h>

#include "common/records/blocker.h"
#include "engine/elf/source_lines.h"
#include "engine/expr/expr_print.h"
#include "engine/expr/literal.h"
#include "engine/trace/divergence.h"

#define MAX_VALUES 8

char *place_text(const Modules *modules, Place place)
{
    Module *module = modules_at(modules, place);
    if (!module)
        return g_strdup("code that no file holds");
    g_autofree char *function = source_function(module, place_address(place));
    g_autofree char *source = source_line(module, place_address(place));
    return blocker_location(&(Blocker){.module = module->path,
                                       .address = module_shown_address(module, place_address(place)),
                                       .function = function,
                                       .source = source});
}

char *condition_text(const Trace *trace, unsigned index, Place destination)
{
    Value goal = trace_condition_for(trace, trace_event(trace, index), destination);
    g_autofree char *condition = expr_text(trace->graph, goal);
    g_autoptr(GArray) literals = literals_of(trace->graph, goal);
    GString *text = g_string_new(condition);
    for (unsigned i = 0, shown = 0; i < literals->len && shown < MAX_VALUES; i++) {
        const Literal *literal = &g_array_index(literals, Literal, i);
        if (literal_is_equation(literal) && !literal_holds(literal))
            g_string_append_printf(text, "%s %#" PRIx64 " against %#" PRIx64, shown++ ? "," : "; the run had",
                                   literal->left.bits, literal->right.bits);
    }
    return g_string_free(text, false);
}

static const char *ending_of(const Trace *trace)
{
    return trace->ending == ENDING_CRASHED ? "crashed" : trace->ending == ENDING_EXITED ? "exited" : "ran for too long";
}

char *miss_text(const Modules *modules, const Trace *original, unsigned index, const Side *side, const Trace *candidate)
{
    int arrived = find_counterpart(original, index, candidate);
    arrived = arrived >= 0 ? arrived : side_find_event(side, candidate);
    if (arrived >= 0) {
        g_autofree char *condition = condition_text(candidate, (unsigned)arrived, side->destination);
        return g_strdup_printf("the run reached the branch and went the old way; it needed %s", condition);
    }
    Divergence divergence = {0};
    if (!find_divergence(original, index, candidate, &divergence))
        return g_strdup_printf("the program %s before it reached the branch", ending_of(candidate));
    const Site *site = trace_site(candidate, trace_event(candidate, divergence.index));
    g_autofree char *place = place_text(modules, site->in_runtime && site->caller ? site->caller : site->place);
    g_autofree char *condition = condition_text(candidate, divergence.index, divergence.destination);
    return g_strdup_printf("the run never reached the branch: it left the path in %s, where it needed %s", place,
                           condition);
}
