#include "llm/harnesses/target_choice.h"

#include "common/base/text.h"
#include "harness/library/library_build.h"
#include "llm/harnesses/build_options.h"
#include "llm/harnesses/readable_files.h"
#include "llm/harnesses/single_question.h"

#define CANDIDATE_LINES 6
#define LIST_BYTES 14000

json_object *llm_choose_targets(json_object *request, Llm *llm, G_GNUC_UNUSED const Settings *settings, GError **error)
{
    g_autoptr(ReadableFiles) readable = readable_files_open(json_text(request, "build_directory"), error);
    if (!readable)
        return NULL;
    json_object *candidates = json_member(request, "candidates");
    g_autoptr(GString) list = g_string_new(NULL);
    json_each (candidate, candidates) {
        const Function *function = api_function(readable->api, json_text(candidate, "target_id"));
        g_autoptr(GString) start = g_string_new(NULL);
        if (function && function->node >= 0)
            readable_append_node(readable, json_object_array_get_idx(readable->api->nodes, function->node),
                                 CANDIDATE_LINES, start);
        g_string_append_printf(list, "\n## %zu. %s: %s\n", candidate_index + 1, json_text(candidate, "target"),
                               json_text(candidate, "why"));
        append_clipped(list, start->str, LIST_BYTES / json_count(candidates));
    }
    g_autoptr(json_object) values = json_object_new_object();
    json_share(values, request, "count", NULL);
    json_set_text(values, "candidates", g_strstrip(list->str));
    g_autofree char *answer = ask_single_question(llm, request, "choose-targets", values, error);
    if (!answer)
        return NULL;
    json_object *done = json_object_new_object(), *chosen = json_list(done, "chosen");
    g_autofree char *line = text_capture(answer, "(?is).*CHOOSE[*`:\\s]*(\\d[\\d, ]*)");
    text_each_match (match, line, "\\b[1-9]\\d{0,5}\\b") {
        g_autofree char *digits = g_match_info_fetch(match, 0);
        json_object *candidate = json_object_array_get_idx(candidates, g_ascii_strtoull(digits, NULL, 10) - 1);
        if (candidate && (int64_t)json_count(chosen) < json_integer(request, "count"))
            json_include_text(chosen, json_text(candidate, "target_id"));
    }
    return done;
}

static char *describe_offer(json_object *offered)
{
    GString *list = g_string_new(NULL);
    const char *last = NULL;
    json_object_object_foreach (offered, option, declaration) {
        const char *text = json_object_get_string(declaration);
        if (g_strcmp0(text, last) != 0)
            g_string_append_printf(list, "%s# %s\n", last ? "\n" : "", text);
        g_string_append_printf(list, "%s ", option);
        last = text;
    }
    return g_string_free(list, FALSE);
}

json_object *llm_choose_configurations(json_object *request, Llm *llm, G_GNUC_UNUSED const Settings *settings,
                                       GError **error)
{
    g_autoptr(json_object) build = library_build_load(json_text(request, "build_directory"), error);
    if (!build)
        return NULL;
    g_autoptr(json_object) offered = options_offered(build), values = json_object_new_object();
    if (json_object_object_length(offered) == 0)
        return json_object_new_object();
    g_autofree char *list = describe_offer(offered);
    g_autoptr(GString) tried = g_string_new(NULL);
    json_each (entry, json_member(request, "existing")) {
        g_auto(GStrv) options = json_texts(entry, "args");
        g_autofree char *line = g_strjoinv(" ", options);
        g_string_append_printf(tried, "%s%s\n", *line ? line : "(no options)",
                               json_text(entry, "failure") ? ", which does not build" : "");
    }
    json_share(values, request, "count", NULL);
    json_set_text(values, "options", list);
    json_set_text(values, "existing", g_strchomp(tried->str));
    g_autofree char *answer = ask_single_question(llm, request, "choose-configurations", values, error);
    json_object *done = answer ? json_object_new_object() : NULL;
    if (done)
        json_object_object_add(
            done, "configurations",
            options_proposed(answer, offered, json_member(request, "existing"), json_integer(request, "count")));
    return done;
}
