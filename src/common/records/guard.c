#include "common/records/guard.h"

void guard_free(Guard *guard)
{
    if (!guard)
        return;
    blocker_free(guard->branch);
    g_free(guard->kind);
    g_free(guard->stored);
    g_free(guard);
}

json_object *guard_to_json(const Guard *guard)
{
    json_object *object = blocker_to_json(guard->branch);
    json_set_text(object, "kind", guard->kind);
    json_set_text(object, "stored", guard->stored);
    return object;
}

json_object *guards_to_json(const GPtrArray *guards)
{
    json_object *array = json_object_new_array();
    for (unsigned i = 0; i < guards->len; i++)
        json_object_array_add(array, guard_to_json(guards->pdata[i]));
    return array;
}

Guard *guard_from_json(const json_object *object)
{
    Blocker *branch = blocker_from_json(object);
    if (!branch)
        return NULL;
    Guard *guard = g_new(Guard, 1);
    *guard = (Guard){branch, g_strdup(json_text(object, "kind")), g_strdup(json_text(object, "stored"))};
    return guard;
}

char *guard_describe_bytes(const char *covered, const char *stored)
{
    if (!stored)
        return g_strdup_printf("covers bytes %s, which must leave a fixed residue", covered);
    if (!covered)
        return g_strdup_printf("covers decoded data, stored in bytes %s", stored);
    return g_strdup_printf("covers bytes %s, stored in %s", covered, stored);
}
