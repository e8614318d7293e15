#include "engine/solver/methods/method_preference.h"

#include "common/base/log.h"
#include "engine/blockers/condition_tags.h"

json_object *preference_for(const json_object *request, const Trace *trace, unsigned index)
{
    if (json_count(json_member(request, "templates")) == 0)
        return NULL;
    json_object *matches = templates_for_blocker(request, condition_tags_at(trace, index));
    const json_object *best = json_object_array_get_idx(matches, 0);
    if (best)
        log_debug("template %s matches at %.2f, and names %s", json_text(best, "name"), json_number(best, "similarity"),
                  json_text(best, "method"));
    return matches;
}

unsigned preference_rank(const json_object *matches, const char *method)
{
    unsigned rank = 0;
    json_each (match, (json_object *)matches) {
        if (g_strcmp0(json_text(match, "method"), method) == 0)
            return rank;
        rank += g_strcmp0(json_text(match, "method"), "model") != 0;
    }
    return UINT_MAX;
}
