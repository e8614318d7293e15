#include "harness/arena/run_relocation.h"

#include "common/base/text.h"

static void replace_in(json_object *value, const char *from, const char *to)
{
    if (json_object_is_type(value, json_type_string)) {
        g_autoptr(GString) text = g_string_new(json_object_get_string(value));
        if (g_string_replace(text, from, to, 0) > 0)
            json_object_set_string(value, text->str);
    } else if (json_object_is_type(value, json_type_object)) {
        json_object_iter member;
        json_object_object_foreachC(value, member) replace_in(member.val, from, to);
    }
    for (size_t i = 0; i < json_count(value); i++)
        replace_in(json_object_array_get_idx(value, i), from, to);
}

bool relocate_run(json_object *stored, const char *project_directory)
{
    json_object *configs = json_member(json_member(stored, "state"), "worlds");
    const char *build = json_count(configs) ? json_text(json_object_array_get_idx(configs, 0), "directory") : NULL;
    g_autofree char *from = text_capture(build, "(?s)\\A(.*/)builds/\\w+\\z"),
                    *to = g_strconcat(project_directory, "/", NULL);
    if (!from || g_str_equal(from, to))
        return false;
    replace_in(stored, from, to);
    return true;
}
