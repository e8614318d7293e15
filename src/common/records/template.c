#include "common/records/template.h"

typedef struct {
    json_object *template;
    double similarity;
} Match;

Retrieval retrieval_from_settings(const Settings *settings)
{
    return (Retrieval){settings_number(settings, SETTING_CARM_SIMILARITY_THRESHOLD),
                       (unsigned)settings_number(settings, SETTING_CARM_MAX_RESULTS)};
}

static int by_falling_similarity(gconstpointer a, gconstpointer b)
{
    const Match *x = a, *y = b;
    return (x->similarity < y->similarity) - (x->similarity > y->similarity);
}

json_object *templates_match(const json_object *templates, Tags tags, Retrieval retrieval)
{
    g_autoptr(GArray) matches = g_array_new(false, false, sizeof(Match));
    json_each (template, (json_object *)templates) {
        Match match = {template, tags_similarity(tags, tags_from_json(json_member(template, "tags")))};
        if (match.similarity >= retrieval.threshold)
            g_array_append_val(matches, match);
    }
    g_array_sort(matches, by_falling_similarity);
    json_object *best = json_object_new_array();
    for (unsigned i = 0; i < MIN(matches->len, retrieval.most); i++) {
        const Match *match = &g_array_index(matches, Match, i);
        json_object *copy = json_append_map(best);
        json_object_object_foreach (match->template, key, value)
            json_object_object_add(copy, key, json_object_get(value));
        json_set_number(copy, "similarity", match->similarity);
    }
    return best;
}

void templates_add_to_request(json_object *request, json_object *templates, Retrieval retrieval)
{
    json_object_object_add(request, "templates", templates);
    json_set_number(request, "template_threshold", retrieval.threshold);
    json_set_integer(request, "most_templates", retrieval.most);
}

json_object *templates_for_blocker(const json_object *request, Tags tags)
{
    return templates_match(
        json_member(request, "templates"), tags,
        (Retrieval){json_number(request, "template_threshold"), (unsigned)json_integer(request, "most_templates")});
}
