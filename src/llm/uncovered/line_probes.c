#include "llm/uncovered/line_probes.h"

#include "common/base/files.h"
#include "common/base/lists.h"
#include "engine/elf/source_lines.h"
#include "engine/process/memory_maps.h"
#include "engine/process/replay.h"
#include "engine/process/traced_tasks.h"

typedef struct {
    const Module *module;
    GArray *probes;
    const uint8_t *code; /* from the first probe on, as the file has it */
    uint8_t *armed;      /* the same with a breakpoint at each probe that no run has reached */
    uint64_t start, size;
    bool is_loaded; /* in this run, at this bias */
    uint64_t bias;
} ProbedModule;

struct LineProbes {
    Launcher *launcher;
    SourceMap *map;
    GPtrArray *modules;
};

typedef struct {
    LineProbes *probes;
    const Routine *followed; /* NULL to cover */
    GArray *visited;
    unsigned witness, new_lines;
} Run;

static void probed_module_free(void *data)
{
    ProbedModule *probed = data;
    g_array_unref(probed->probes);
    g_free(probed->armed);
    g_free(probed);
}

LineProbes *line_probes_new(Launcher *launcher, SourceMap *map)
{
    if (!launcher->operations->remove_breakpoint)
        return NULL;
    return g_memdup2(&(LineProbes){launcher, map, g_ptr_array_new_with_free_func(probed_module_free)},
                     sizeof(LineProbes));
}

void line_probes_free(LineProbes *probes)
{
    if (probes)
        g_ptr_array_unref(probes->modules);
    g_free(probes);
}

static Probe *probe_at(const ProbedModule *probed, unsigned index)
{
    return &g_array_index(probed->probes, Probe, index);
}

/* Returns a copy of the code with breakpoints for one function, or with NULL for all. */
static uint8_t *code_with_breakpoints(const ProbedModule *probed, const Routine *routine)
{
    uint8_t *code = g_memdup2(probed->code, probed->size);
    for (unsigned i = 0; i < probed->probes->len; i++) {
        const Probe *probe = probe_at(probed, i);
        if (probe->address - probed->start < probed->size &&
            (!routine || source_line_at(probe->file, probe->line)->routine == routine))
            code[probe->address - probed->start] = probed->module->arch->breakpoint;
    }
    return code;
}

/* Of the libraries, those count that were built for fuzzing or for debugging. */
static bool is_users(const LineProbes *probes, Module *module)
{
    g_autofree char *program = real_path(probes->launcher->target->program);
    return g_str_equal(module->path, program) ||
           (!module->is_runtime &&
            (source_debug_information(module) || mapped_file_contains(module->file, "__afl_area_ptr")));
}

static ProbedModule *probed_module_of(LineProbes *probes, Module *module)
{
    each_of (ProbedModule, known, probes->modules)
        if (known->module == module)
            return known;
    ProbedModule *probed = g_new(ProbedModule, 1);
    *probed = (ProbedModule){module, .probes = is_users(probes, module) ? source_map_add(probes->map, module)
                                                                        : g_array_new(false, false, sizeof(Probe))};
    g_ptr_array_add(probes->modules, probed);
    size_t size = 0;
    probed->start = probed->probes->len ? probe_at(probed, 0)->address : 0;
    if (probed->probes->len && (probed->code = module_code(module, probed->start, &size))) {
        probed->size = MIN(size, probe_at(probed, probed->probes->len - 1)->address + 1 - probed->start);
        probed->armed = code_with_breakpoints(probed, NULL);
    }
    return probed;
}

/* There are far too many breakpoints to set one by one, so the whole code is replaced. */
static void arm(const Run *run, const ProbedModule *probed, Process *process, pid_t thread)
{
    g_autofree uint8_t *own = run->followed ? code_with_breakpoints(probed, run->followed) : NULL;
    const uint8_t *code = own ? own : probed->armed;
    if (!task_write_code(thread, probed->start + probed->bias, code, probed->size))
        for (uint64_t at = 0; at < probed->size; at++) /* a hardened kernel lets only ptrace write to code */
            if (code[at] != probed->code[at])
                process->operations->set_breakpoint(process, thread, probed->start + probed->bias + at);
}

static bool arm_new_code(Process *process, pid_t thread, void *data, GError **error G_GNUC_UNUSED)
{
    const Run *run = data;
    g_autoptr(GArray) maps = maps_read(thread, run->probes->launcher);
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        ProbedModule *probed = mapping->module ? probed_module_of(run->probes, mapping->module) : NULL;
        if (!probed || !probed->armed || probed->is_loaded || probed->start + mapping->bias < mapping->start ||
            probed->start + probed->size + mapping->bias > mapping->end)
            continue;
        probed->is_loaded = true;
        probed->bias = mapping->bias;
        arm(run, probed, process, thread);
    }
    return true;
}

static void note_visit(Run *run, const Probe *probe)
{
    SourceLine *line = source_line_at(probe->file, probe->line);
    if (run->followed) {
        if (line->routine == run->followed)
            g_array_append_val(run->visited, probe->line);
        return;
    }
    bool was_uncovered = source_line_is_uncovered(line);
    line->witness = line->hits++ ? line->witness : run->witness;
    line->routine->entered = true;
    run->new_lines += was_uncovered && !source_line_is_uncovered(line);
}

static unsigned first_probe_from(const ProbedModule *probed, uint64_t address)
{
    unsigned low = 0;
    for (unsigned high = probed->probes->len; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (probe_at(probed, middle)->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Another thread or a child may meet a breakpoint that was counted already. */
static bool pass_trap(Process *process, pid_t thread, uint64_t pc, void *data)
{
    Run *run = data;
    each_of (const ProbedModule, probed, run->probes->modules) {
        uint64_t address = pc - probed->bias, offset = address - probed->start;
        if (!probed->is_loaded || offset >= probed->size)
            continue;
        unsigned index = first_probe_from(probed, address);
        if (probe_at(probed, index)->address != address || probed->code[offset] == probed->module->arch->breakpoint)
            return false;
        bool counts = run->followed || probed->armed[offset] != probed->code[offset];
        for (; counts && index < probed->probes->len && probe_at(probed, index)->address == address; index++)
            note_visit(run, probe_at(probed, index));
        if (!run->followed)
            probed->armed[offset] = probed->code[offset];
        return process->operations->remove_breakpoint(process, thread, pc, probed->code + offset);
    }
    return false;
}

static void run_to_end(Run *run, GBytes *input, double deadline)
{
    each_of (ProbedModule, probed, run->probes->modules)
        probed->is_loaded = false;
    replay_one_shot(run->probes->launcher, input, deadline, (OneShotBreakpoints){arm_new_code, pass_trap}, run, NULL);
}

unsigned line_probes_cover(LineProbes *probes, GBytes *input, unsigned witness, double deadline)
{
    Run run = {probes, .witness = witness};
    run_to_end(&run, input, deadline);
    return run.new_lines;
}

GArray *line_probes_follow(LineProbes *probes, GBytes *input, const Routine *routine, double deadline)
{
    Run run = {probes, .followed = routine, .visited = g_array_new(false, false, sizeof(unsigned))};
    run_to_end(&run, input, deadline);
    return run.visited;
}
