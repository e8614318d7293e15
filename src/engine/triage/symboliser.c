#include "engine/triage/symboliser.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/lists.h"
#include "common/base/text.h"
#include "engine/elf/source_lines.h"

typedef struct {
    const void *identity; /* the same for all frames of one function */
    char *text;           /* what follows the frame's number */
} NamedFrame;

struct Symboliser {
    Modules *modules;
    GHashTable *frames; /* Place -> GPtrArray of NamedFrames, the innermost first */
};

static void named_frame_free(void *data)
{
    NamedFrame *frame = data;
    g_free(frame->text);
    g_free(frame);
}

Symboliser *symboliser_new(Modules *modules)
{
    Symboliser *symboliser = g_new(Symboliser, 1);
    *symboliser = (Symboliser){modules, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return symboliser;
}

void symboliser_free(Symboliser *symboliser)
{
    if (!symboliser)
        return;
    g_hash_table_unref(symboliser->frames);
    g_free(symboliser);
}

typedef struct {
    GPtrArray *frames;
    const Module *module;
    uint64_t address;
} Lookup;

static void add_frame(const char *function, const char *line, void *data)
{
    const Lookup *lookup = data;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "0x%" PRIx64 "%s%s ", lookup->address, function ? " in " : "", function ? function : "");
    /* The module's name is what tells libc's frames from the program's. */
    if (line && function && !lookup->module->is_runtime)
        g_string_append(text, line);
    else
        g_string_append_printf(text, "(%s+0x%" PRIx64 ")", lookup->module->path, lookup->address);
    NamedFrame *frame = g_new(NamedFrame, 1);
    frame->text = g_string_free(text, false);
    frame->identity = function ? (const void *)g_intern_string(function) : frame;
    g_ptr_array_add(lookup->frames, frame);
}

static const GPtrArray *frames_at(Symboliser *symboliser, Place place)
{
    GPtrArray *frames = g_hash_table_lookup(symboliser->frames, GSIZE_TO_POINTER(place));
    if (frames)
        return frames;
    frames = g_ptr_array_new_with_free_func(named_frame_free);
    Module *module = modules_at(symboliser->modules, place);
    if (module)
        source_calls_at(module, place_address(place), add_frame, &(Lookup){frames, module, place_address(place)});
    else
        g_ptr_array_add(frames, g_memdup2(&(NamedFrame){NULL, g_strdup("(<unknown module>)")}, sizeof(NamedFrame)));
    g_hash_table_insert(symboliser->frames, GSIZE_TO_POINTER(place), frames);
    return frames;
}

/* 0 unless the line is a bare frame, such as "#3 0x55 (/bin/prog+0x12ab) (BuildId: 0f)". */
static Place place_of_line(const Symboliser *symboliser, const char *line)
{
    const char *path = strstr(line, " (/"), *offset = path ? g_strrstr(path, "+0x") : NULL;
    if (!offset || g_strstr_len(line, path - line, " in "))
        return 0;
    g_autofree char *name = g_strndup(path + 2, offset - path - 2);
    const Module *module = modules_open(symboliser->modules, name);
    return module ? place_in(module, g_ascii_strtoull(offset + 1, NULL, 16)) : 0;
}

char *symbolise_report(Symboliser *symboliser, const char *report)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(report, "\n", -1);
    unsigned number = 0;
    for (char **line = lines; *line; line++) {
        bool is_frame = g_str_has_prefix(*line, "    #");
        Place place = is_frame ? place_of_line(symboliser, *line) : 0;
        if (!place) {
            g_string_append_printf(text, "%s%s", *line, line[1] ? "\n" : "");
            number = is_frame ? number + 1 : 0;
            continue;
        }
        each_of (const NamedFrame, frame, frames_at(symboliser, place))
            g_string_append_printf(text, "    #%u %s\n", number++, frame->text);
    }
    return g_string_free(text, false);
}

static GPtrArray *frames_of_stack(Symboliser *symboliser, const GArray *stack)
{
    GPtrArray *frames = g_ptr_array_new();
    for (unsigned i = 0; i < stack->len; i++)
        g_ptr_array_extend(frames, (GPtrArray *)frames_at(symboliser, g_array_index(stack, Place, i)), NULL, NULL);
    return frames;
}

/* Counts from the outermost. Two frames without a name are in one function if the same call led to them. */
static unsigned count_shared(const GPtrArray *first, const GPtrArray *second)
{
    unsigned count = 0;
    for (bool is_same_call = true; count < MIN(first->len, second->len); count++) {
        const NamedFrame *a = first->pdata[first->len - 1 - count], *b = second->pdata[second->len - 1 - count];
        if (a->identity != b->identity)
            return count + (is_same_call && a->identity == a && b->identity == b);
        is_same_call = a == b;
    }
    return count;
}

void symbolise_stacks(Symboliser *symboliser, const GPtrArray *stacks, GString *report)
{
    if (stacks->len == 0)
        return;
    g_autoptr(GPtrArray) frames = frames_of_stack(symboliser, stacks->pdata[0]);
    unsigned shared = frames->len;
    for (unsigned i = 1; i < stacks->len; i++) {
        g_autoptr(GPtrArray) other = frames_of_stack(symboliser, stacks->pdata[i]);
        shared = MIN(shared, count_shared(frames, other));
    }
    for (unsigned i = 0; i < shared; i++)
        g_string_append_printf(report, "    #%u %s\n", i,
                               ((NamedFrame *)frames->pdata[frames->len - shared + i])->text);
}
