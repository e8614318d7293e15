#include "engine/process/memory_maps.h"

#include <stdlib.h>
#include <string.h>

/* "start-end rwxp offset device inode path". `loaded` is the last module that began. */
static void parse_line(char *line, const Launcher *launcher, GArray *maps, Mapping *loaded)
{
    Mapping mapping = {.start = g_ascii_strtoull(line, &line, 16) - launcher->guest_base};
    if (*line != '-' || mapping.start >= launcher->guest_bytes)
        return;
    mapping.end = g_ascii_strtoull(line + 1, &line, 16) - launcher->guest_base;
    if (strlen(line) < sizeof " rwxp")
        return;
    /* The kernel's clock changes under any copy, so it is left to the process to read. */
    mapping.readable = line[1] == 'r' && !strstr(line, " [vvar");
    mapping.writable = line[2] == 'w';
    mapping.executable = line[3] == 'x';
    char *device;
    uint64_t offset = g_ascii_strtoull(line + 6, &device, 16);
    const char *inode = line[4] == 's' && *device ? strchr(device + 1, ' ') : NULL;
    if (inode) {
        mapping.shared_inode = g_ascii_strtoull(inode, NULL, 10);
        mapping.offset = offset;
    }
    launcher->operations->find_code(launcher, strchr(line, '/'), offset, &mapping, loaded);
    /* One array may lie across the end of .data and the start of .bss. */
    Mapping *last = maps->len ? &g_array_index(maps, Mapping, maps->len - 1) : NULL;
    if (last && last->end == mapping.start && last->writable && mapping.writable && !last->executable &&
        !mapping.executable && !last->shared_inode && !mapping.shared_inode)
        last->end = mapping.end;
    else
        g_array_append_val(maps, mapping);
}

GArray *maps_read(pid_t process, const Launcher *launcher)
{
    GArray *maps = g_array_new(false, false, sizeof(Mapping));
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", process), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return maps;
    Mapping loaded = {0};
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        parse_line(line, launcher, maps, &loaded);
    return maps;
}

void maps_collect_code(GArray *code, const GArray *maps)
{
    for (unsigned i = 0, at = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        if (!mapping->module)
            continue;
        while (at < code->len && g_array_index(code, Mapping, at).end <= mapping->start)
            at++;
        while (at < code->len && g_array_index(code, Mapping, at).start < mapping->end)
            g_array_remove_index(code, at);
        g_array_insert_vals(code, at, mapping, 1);
    }
}

const Mapping *maps_find(const GArray *maps, uint64_t address)
{
    unsigned low = 0, high = maps->len;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        const Mapping *mapping = &g_array_index(maps, Mapping, middle);
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

Place maps_place(const GArray *maps, uint64_t address)
{
    const Mapping *mapping = maps_find(maps, address & ~ARCH_SECOND_HALF);
    return mapping && mapping->module ? place_in(mapping->module, address - mapping->bias) : 0;
}

uint64_t maps_address(const GArray *maps, Place place)
{
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        if (mapping->module && place_in(mapping->module, place_address(place)) == place)
            return place_address(place) + mapping->bias;
    }
    return 0;
}
