#include "harness/plain/call_context.h"

#include <string.h>

#include "harness/api/name_words.h"

bool value_serves(const Value *value, const Arg *arg)
{
    if (!value->kind)
        return arg->role == ROLE_CHOICE && g_str_equal(arg->type.key, value->key);
    return arg->kind && (g_str_equal(arg->kind->key, value->key) || kind_serves_as(value->kind, arg->kind)) &&
           (!value->is_constant || arg->type.constant || arg->type.depth == 0);
}

guint call_index_of(const Function *function, const Arg *arg)
{
    guint index = 0;
    g_ptr_array_find(function->args, arg, &index);
    return index;
}

const Arg *call_end_flag(const Function *function)
{
    each_of (Arg, arg, function->subject ? function->args : NULL)
        if ((arg->role == ROLE_BOOL || arg->role == ROLE_NUMBER) &&
            words_have(arg->words, "final last terminate finish* eof done"))
            return arg;
    return NULL;
}

const char *call_name_for(const Api *api, const Kind *kind)
{
    g_autoptr(json_object) votes = json_object_new_object();
    const char *best = NULL;
    each_of (Function, function, api->functions) {
        each_of (Arg, arg, function->args) {
            if (arg->kind != kind || arg->is_this || strlen(arg->name) < 3 || g_str_equal(arg->name, "data"))
                continue;
            json_set_integer(votes, arg->name, json_integer(votes, arg->name) + 1);
            best = !best || json_integer(votes, arg->name) > json_integer(votes, best) ? arg->name : best;
        }
    }
    const char *words = name_words(kind->label);
    return best ? best : strrchr(words, ' ') && strlen(strrchr(words, ' ')) > 5 ? strrchr(words, ' ') + 1 : kind->label;
}

void call_give(Call *call, const Kind *kind, const char *expression, bool is_constant)
{
    Value value = {call->scope, kind->key, kind, expression, call->function, is_constant, call->step};
    call->product = plan_copy(call->plan, &value, sizeof value);
}

const char *call_object_for(const Call *call, const Arg *arg, const Value *value)
{
    if (!value)
        return "NULL";
    if (!value->kind || (arg->type.depth == 1 && !arg->type.reference))
        return value->expression;
    return *value->expression == '&' ? value->expression + 1 : plan_text(call->plan, "*%s", value->expression);
}

void call_add_gate(Call *call, const char *condition)
{
    Step *step = call->step;
    step->gate = step->gate ? plan_text(call->plan, "%s && %s", step->gate, condition) : condition;
}
