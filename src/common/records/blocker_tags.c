#include "common/records/blocker_tags.h"

const char *const tag_names[TAG_COUNT + 1] = {
    "constant_equality", "range",        "multi_way_branch",     "bit_mask",    "bit_field",
    "bitwise_loop",      "counted_loop", "input_dependent_loop", "linear",      "modular",
    "overflow",          "table_lookup", "chained_load",         "length_gate", "callee_dependency",
    "nested_condition",
};

static bool have_same_letters(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_- ");
        b += strspn(b, "_- ");
        if (!*a || g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return !*a && !*b;
    }
}

Tags tag_from_name(const char *name)
{
    for (unsigned i = 0; i < TAG_COUNT; i++) {
        if (have_same_letters(name, tag_names[i]))
            return 1u << i;
    }
    return 0;
}

json_object *tags_to_json(Tags tags)
{
    json_object *names = json_object_new_array_ext(MAX(__builtin_popcount(tags), 1));
    for (unsigned i = 0; i < TAG_COUNT; i++) {
        if (tags >> i & 1)
            json_append_text(names, tag_names[i]);
    }
    return names;
}

Tags tags_from_json(const json_object *names)
{
    Tags tags = 0;
    json_each (name, (json_object *)names)
        tags |= tag_from_name(json_object_get_string(name));
    return tags;
}

char *tags_text(Tags tags)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < TAG_COUNT; i++) {
        if (tags >> i & 1)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", tag_names[i]);
    }
    return g_string_free(text, false);
}

double tags_similarity(Tags a, Tags b)
{
    return a | b ? (double)__builtin_popcount(a & b) / __builtin_popcount(a | b) : 0;
}
