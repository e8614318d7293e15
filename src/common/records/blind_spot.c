#include "common/records/blind_spot.h"

#include "common/base/text.h"

enum { MOST_LISTED = 8 };

char *blind_spot_text(const json_object *record)
{
    const char *bytes = json_text(record, "bytes");
    return g_strdup_printf("the input%s%s%s reaches %s, past which aafl cannot follow it; %s", bytes ? " (bytes " : "",
                           bytes ? bytes : "", bytes ? ")" : "", json_text(record, "what"),
                           json_text(record, "remedy"));
}

char **blind_spots_lines(json_object *records)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    size_t count = json_count(records);
    if (count > 0)
        g_strv_builder_add(lines, "Blind spots");
    for (size_t i = 0; i < MIN(count, MOST_LISTED + 1); i++) {
        const json_object *record = json_object_array_get_idx(records, i);
        g_autofree char *text = blind_spot_text(record);
        g_autofree char *line = i < MOST_LISTED ? g_strdup_printf("  %s: %s", json_text(record, "location"), text)
                                                : g_strdup_printf("  ... and %zu more", count - i);
        g_strv_builder_add(lines, line);
    }
    return g_strv_builder_end(lines);
}

void blind_spots_print(json_object *records)
{
    g_auto(GStrv) lines = blind_spots_lines(records);
    for (char **line = lines; *line; line++)
        print_line("%s", *line);
}
