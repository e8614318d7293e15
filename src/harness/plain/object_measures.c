#include "harness/plain/object_measures.h"

#include <string.h>

#include "common/base/text.h"
#include "harness/api/name_words.h"
#include "harness/plain/call_purposes.h"
#include "harness/plain/example_usage.h"

#define LARGEST_SIDE "128" /* of an image whose pixels fit the shared buffer at any depth */

const char *measure_by(const Call *call, const Function *measure)
{
    const Arg *only = measure && !measure->unusable && measure->args->len == 1 ? measure->args->pdata[0] : NULL;
    each_of (Arg, arg,
             only && measure->result.base == BASE_INTEGER && measure->result.depth == 0 ? call->function->args : NULL) {
        const Value *value = call->given[arg_index];
        if (!value || !value->kind || !value_serves(value, only))
            continue;
        list_include(call->step->functions, measure);
        return measure->is_method ? plan_text(call->plan, "(%s)->%s()", value->expression, measure->short_name)
                                  : plan_text(call->plan, "%s(%s)", measure->name, call_object_for(call, only, value));
    }
    return NULL;
}

const char *measure_count(const Call *call, const Arg *arg)
{
    const Function *function = call->function;
    const char *count = measure_by(call, usage_measure(call->plan->api, function, arg));
    const Function *best = NULL;
    int most_shared = 0;
    each_of (Function, other, !count && words_have(arg->words, INDEXES) ? call->plan->api->functions : NULL) {
        bool counts =
            other->args->len == 1 && other->subject && function->subject &&
            other->subject->kind == function->subject->kind && other->result.base == BASE_INTEGER &&
            (words_have(other->words, "count num*") ||
             (words_have(other->words, "size length len") && words_have(other->words, "array list vector seq* table")));
        int shared = !counts ? 0
                             : words_shared(other->words, function->words, "get") +
                                   2 * words_have(other->words, plan_text(call->plan, "%ss", arg->words));
        if (shared >= 2 && shared > most_shared) {
            best = other;
            most_shared = shared;
        }
    }
    return count ? count : measure_by(call, best);
}

const char *measure_as_shown(const Call *call, const char *pattern)
{
    g_autoptr(GString) text = g_string_new(pattern);
    for (guint i = call->function->args->len; i > 0 && !call->function->is_method; i--) {
        const Value *value = call->given[i - 1];
        if (value && value->kind)
            g_string_replace(text, plan_text(call->plan, "$%u", i - 1),
                             call_object_for(call, call->function->args->pdata[i - 1], value), 0);
    }
    g_string_replace(text, "*&", "", 0);
    return !pattern || text_matches(text->str, "\\$\\d") ? NULL : plan_text(call->plan, "%s", text->str);
}

const char *measure_argument(Call *call, const Arg *arg)
{
    PlainPlan *plan = call->plan;
    const char *text = arg->role == ROLE_NUMBER && call->step->role == STEP_USE && !json_member(arg->facts, "most")
                           ? measure_as_shown(call, usage_computation(plan->api, call->function, arg))
                           : NULL;
    g_autofree char *name = text_capture(text, "^(\\w+)");
    const Function *source = api_function(plan->api, name);
    if (!text || !source || source->is_off_limits || !words_have(source->words, "get* for of"))
        return NULL;
    list_include(call->step->functions, source);
    bool is_side = purpose_takes_image_size(call->function) && words_have(arg->words, "*width *height");
    if (!is_side)
        return strstr(text, "&$") ? NULL : text;
    const char *side = plan_variable(plan, words_have(arg->words, "*width") ? "width" : "height");
    g_autoptr(GString) filled = g_string_new(text);
    bool is_stored = g_string_replace(filled, "&$", plan_text(plan, "&%s", side), 0) > 0;
    add_line(call->step->lead, plan, "%s = %s;", plan_declaration(plan, arg->type.spelling, side),
             is_stored ? "0" : text);
    if (is_stored)
        add_line(call->step->lead, plan, "%s;", filled->str);
    call_add_gate(call, plan_text(plan, "%s%s <= " LARGEST_SIDE, arg->type.is_signed ? "(size_t)" : "", side));
    return side;
}
