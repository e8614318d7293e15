#include "harness/plain/call_context.h"

bool value_serves(const Value *value, const Arg *arg)
{
    if (!value->kind)
        return arg->role == ROLE_CHOICE && g_str_equal(arg->type.key, value->key);
    return arg->kind && (g_str_equal(arg->kind->key, value->key) || kind_serves_as(value->kind, arg->kind)) &&
           (!value->is_constant || arg->type.constant || arg->type.depth == 0);
}
