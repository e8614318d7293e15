#include "engine/blockers/code_visits.h"

#include <string.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/lists.h"
#include "engine/elf/basic_blocks.h"
#include "engine/elf/source_lines.h"
#include "engine/process/memory_maps.h"
#include "engine/process/replay.h"
#include "engine/process/traced_tasks.h"

#define REPLAY_SECONDS 2.0
#define SECONDS_FOR_A_TRAP 0.0002
#define MOST_CACHE_BYTES (1 << 30)
#define CACHE_TYPE "a{s(atay)}" /* by a module's hash: its breakpoints, and whether each was met */

typedef struct {
    Module *module;
    GArray *starts; /* of uint64_t, sorted; never empty */
    uint8_t *met;   /* for each of them */
    uint8_t *armed; /* the code from the first to the last, with a breakpoint at each that was not met */
} Watched;

struct CodeVisits {
    Launcher *launcher;
    bool all_sources;
    GVariant *stored;
    GHashTable *by_module; /* the Watched, or NULL for a module that does not count */
    GPtrArray *modules;
};

static void watched_free(void *data)
{
    Watched *watched = data;
    if (!watched)
        return;
    g_array_unref(watched->starts);
    g_free(watched->met);
    g_free(watched->armed);
    g_free(watched);
}

CodeVisits *code_visits_new(Launcher *launcher, bool all_sources)
{
    CodeVisits *visits = g_new(CodeVisits, 1);
    *visits = (CodeVisits){launcher, all_sources, NULL, g_hash_table_new_full(NULL, NULL, NULL, watched_free),
                           g_ptr_array_new()};
    return visits;
}

void code_visits_free(CodeVisits *visits)
{
    if (!visits)
        return;
    g_clear_pointer(&visits->stored, g_variant_unref);
    g_hash_table_unref(visits->by_module);
    g_ptr_array_unref(visits->modules);
    g_free(visits);
}

void code_visits_load(CodeVisits *visits, const char *path)
{
    g_autoptr(GBytes) bytes = read_bytes(path, MOST_CACHE_BYTES);
    if (bytes)
        visits->stored = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(CACHE_TYPE), bytes, false));
}

bool code_visits_save(const CodeVisits *visits, const char *path, GError **error)
{
    GVariantBuilder all;
    g_variant_builder_init(&all, G_VARIANT_TYPE(CACHE_TYPE));
    each_of (Module, module, visits->modules) {
        const Watched *watched = g_hash_table_lookup(visits->by_module, module);
        size_t count = watched->starts->len;
        g_variant_builder_add(
            &all, "{s(@at@ay)}", module_hash(module),
            g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, watched->starts->data, count, sizeof(uint64_t)),
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, watched->met, count, 1));
    }
    g_autoptr(GVariant) cache = g_variant_ref_sink(g_variant_builder_end(&all));
    g_autoptr(GBytes) bytes = g_variant_get_data_as_bytes(cache);
    return write_bytes(path, bytes, error);
}

static uint64_t start_at(const Watched *watched, unsigned index)
{
    return g_array_index(watched->starts, uint64_t, index);
}

static size_t armed_size(const Watched *watched)
{
    return start_at(watched, watched->starts->len - 1) - start_at(watched, 0) + 1;
}

static bool lie_in_code(const Module *module, const uint64_t *starts, size_t count)
{
    size_t available = 0;
    for (size_t i = 1; i < count; i++)
        if (starts[i] <= starts[i - 1])
            return false;
    return count > 0 && module_code(module, starts[0], &available) && starts[count - 1] - starts[0] < available;
}

static Watched *restore(const CodeVisits *visits, Module *module)
{
    g_autoptr(GVariant) addresses = NULL, flags = NULL;
    if (!visits->stored || !g_variant_lookup(visits->stored, module_hash(module), "(@at@ay)", &addresses, &flags))
        return NULL;
    size_t count, flag_count;
    const uint64_t *starts = g_variant_get_fixed_array(addresses, &count, sizeof *starts);
    const uint8_t *met = g_variant_get_fixed_array(flags, &flag_count, 1);
    if (count != flag_count || !lie_in_code(module, starts, count))
        return NULL;
    Watched watched = {module, g_array_append_vals(g_array_new(false, false, sizeof *starts), starts, (guint)count),
                       g_memdup2(met, count), NULL};
    return g_memdup2(&watched, sizeof watched);
}

static bool counts(const CodeVisits *visits, Module *module)
{
    g_autofree char *program = real_path(visits->launcher->target->program);
    return module->arch && !module->is_runtime &&
           (g_str_equal(module->path, program) || mapped_file_contains(module->file, "__afl_area_ptr") ||
            (visits->all_sources && source_debug_information(module)));
}

static Watched *analyse(const CodeVisits *visits, Module *module)
{
    g_autoptr(GArray) starts = counts(visits, module) ? basic_block_starts(module) : NULL;
    if (!starts || starts->len == 0)
        return NULL;
    return g_memdup2(&(Watched){module, g_array_ref(starts), g_malloc0(starts->len), NULL}, sizeof(Watched));
}

static void remember(CodeVisits *visits, Module *module, Watched *watched)
{
    g_hash_table_insert(visits->by_module, module, watched);
    if (watched)
        g_ptr_array_add(visits->modules, module);
}

void code_visits_watch(CodeVisits *visits, Module *module)
{
    if (!module || g_hash_table_contains(visits->by_module, module))
        return;
    Watched *watched = module->is_runtime ? NULL : restore(visits, module);
    remember(visits, module, watched ? watched : analyse(visits, module));
}

const GPtrArray *code_visits_modules(const CodeVisits *visits)
{
    return visits->modules;
}

static Watched *find(const CodeVisits *visits, Place place, unsigned *index)
{
    Watched *watched = g_hash_table_lookup(visits->by_module, modules_at(visits->launcher->modules, place));
    uint64_t address = place_address(place);
    return watched && g_array_binary_search(watched->starts, &address, compare_uint64, index) ? watched : NULL;
}

enum visit code_visits_at(const CodeVisits *visits, Place place)
{
    unsigned index = 0;
    const Watched *watched = find(visits, place, &index);
    return !watched ? VISIT_UNKNOWN : watched->met[index] ? VISIT_SOME : VISIT_NONE;
}

void code_visits_add_to(CodeVisits *visits, GHashTable *places)
{
    each_of (Module, module, visits->launcher->modules->list) {
        if (!module->is_runtime && !g_hash_table_contains(visits->by_module, module))
            remember(visits, module, restore(visits, module));
        const Watched *watched = g_hash_table_lookup(visits->by_module, module);
        for (unsigned i = 0; watched && i < watched->starts->len; i++)
            if (watched->met[i])
                g_hash_table_add(places, GSIZE_TO_POINTER(place_in(module, start_at(watched, i))));
    }
}

/* There may be a million breakpoints, so they go in with one write. */
static bool arm(Watched *watched, const Mapping *mapping, pid_t thread, GError **error)
{
    uint64_t first = start_at(watched, 0);
    if (!watched->armed) {
        watched->armed = g_memdup2(module_code(watched->module, first, &(size_t){0}), armed_size(watched));
        for (unsigned i = 0; i < watched->starts->len; i++)
            if (!watched->met[i])
                watched->armed[start_at(watched, i) - first] = watched->module->arch->breakpoint;
    }
    uint64_t loaded = first + mapping->bias;
    uint64_t start = MAX(loaded, mapping->start), end = MIN(loaded + armed_size(watched), mapping->end);
    return start >= end || task_write_code(thread, start, watched->armed + (start - loaded), end - start) ||
           fail_errno(error, "cannot set breakpoints in %s", watched->module->path);
}

typedef struct {
    CodeVisits *visits;
    GArray *armed; /* the mappings that were armed before, in this process or in its parent */
    unsigned fresh;
} Run;

static bool arm_new_code(Process *process G_GNUC_UNUSED, pid_t thread, void *data, GError **error)
{
    const Run *run = data;
    CodeVisits *visits = run->visits;
    g_autoptr(GArray) maps = maps_read(thread, visits->launcher);
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i), *known = maps_find(run->armed, mapping->start);
        code_visits_watch(visits, mapping->module);
        Watched *watched = g_hash_table_lookup(visits->by_module, mapping->module);
        if (watched && !(known && known->module == mapping->module) && !arm(watched, mapping, thread, error))
            return false;
    }
    maps_collect_code(run->armed, maps);
    return true;
}

/* Another thread or a child may still meet the same breakpoint. */
static bool pass_trap(Process *process, pid_t thread, uint64_t address, void *data)
{
    Run *run = data;
    unsigned index = 0;
    Watched *watched = find(run->visits, maps_place(run->armed, address), &index);
    if (!watched || !watched->armed)
        return false;
    const uint8_t *code = module_code(watched->module, start_at(watched, index), &(size_t){0});
    if (!watched->met[index]) {
        run->fresh++;
        process->deadline += SECONDS_FOR_A_TRAP;
    }
    watched->met[index] = true;
    watched->armed[start_at(watched, index) - start_at(watched, 0)] = *code;
    return *code != watched->module->arch->breakpoint &&
           process->operations->remove_breakpoint(process, thread, address, code);
}

bool code_visits_replay(CodeVisits *visits, GBytes *input, unsigned *fresh, GError **error)
{
    g_autoptr(GArray) armed = g_array_new(false, false, sizeof(Mapping));
    Run run = {visits, armed, 0};
    bool has_run = replay_one_shot(visits->launcher, input, seconds_now() + REPLAY_SECONDS,
                                   (OneShotBreakpoints){arm_new_code, pass_trap}, &run, error);
    *fresh = run.fresh;
    return has_run;
}
