#include "engine/process/replay.h"

#include <signal.h>

#include "common/base/duration.h"
#include "common/base/error.h"
#include "engine/process/memory_maps.h"
#include "engine/process/process_start.h"
#include "engine/process/traced_tasks.h"

enum { SIGNAL_BASE = 128 };

typedef struct {
    Process *process;
    GHashTable *watched;
    GHashTable *armed; /* address in memory -> Place of the whole instruction */
    GArray *maps;
    pid_t thread; /* the thread that is stopped */
} Watch;

static bool set_breakpoint(const Watch *watch, uint64_t address)
{
    return watch->process->operations->set_breakpoint(watch->process, watch->thread, address);
}

/* Sets the breakpoints. It runs again when code is mapped, since the target may load a module after it has read the
 * input. */
static void arm(Watch *watch)
{
    const Launcher *launcher = watch->process->launcher;
    g_clear_pointer(&watch->maps, g_array_unref);
    watch->maps = maps_read(watch->thread, launcher);
    watch->process->has_breakpoints = true;
    watch->process->stops_at_loading = false;
    GHashTableIter places;
    gpointer place;
    g_hash_table_iter_init(&places, watch->watched);
    while (g_hash_table_iter_next(&places, &place, NULL)) {
        uint64_t address = arch_code_address(launcher->arch, maps_address(watch->maps, GPOINTER_TO_SIZE(place)));
        if (address && set_breakpoint(watch, address))
            g_hash_table_insert(watch->armed, GSIZE_TO_POINTER(address),
                                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(place) & ~ARCH_SECOND_HALF));
        else
            watch->process->stops_at_loading = true;
    }
}

/* A process that was forked before the input was read inherits no breakpoint, but may be handed the input. */
static void arm_siblings(const Watch *watch)
{
    const Launcher *launcher = watch->process->launcher;
    g_autoptr(GArray) siblings = tasks_siblings(watch->process, watch->thread);
    for (unsigned i = 0; i < siblings->len && !launcher->emulator; i++) {
        pid_t sibling = g_array_index(siblings, pid_t, i);
        g_autoptr(GArray) maps = maps_read(sibling, launcher);
        GHashTableIter armed;
        g_hash_table_iter_init(&armed, watch->armed);
        for (gpointer address, place; g_hash_table_iter_next(&armed, &address, &place);) {
            if (maps_place(maps, GPOINTER_TO_SIZE(address)) == GPOINTER_TO_SIZE(place))
                task_write_code(sibling, GPOINTER_TO_SIZE(address), &launcher->arch->breakpoint, 1);
        }
    }
}

static bool read_pc(const Watch *watch, uint64_t *pc)
{
    return watch->process->operations->read_pc(watch->process, watch->thread, pc);
}

/* The address of the breakpoint that the stopped thread has met, if it has met one. */
static uint64_t trap_address(Process *process, pid_t thread)
{
    uint64_t pc = 0;
    process->operations->read_pc(process, thread, &pc);
    return arch_code_address(process->launcher->arch, pc) - process->operations->trap_bytes;
}

static bool condition_holds(const Watch *watch, const uint8_t *code)
{
    const Arch *arch = watch->process->launcher->arch;
    uint8_t state[ARCH_MAX_STATE_BYTES] = {0};
    return arch->holds && watch->process->operations->read_core_registers(watch->process, watch->thread, state) &&
           arch->holds(state, code);
}

/* Where an instruction went, and where its second half did if that ran. */
typedef struct {
    Place place, destination, after_half;
} BranchOutcome;

/* Runs the instruction under the breakpoint. False if the trap is the target's own. */
static bool pass_breakpoint(const Watch *watch, BranchOutcome *outcome)
{
    const Launcher *launcher = watch->process->launcher;
    uint64_t address = trap_address(watch->process, watch->thread), pc;
    Place place = GPOINTER_TO_SIZE(g_hash_table_lookup(watch->armed, GSIZE_TO_POINTER(address)));
    const Module *module = modules_at(launcher->modules, place);
    const uint8_t *code = module ? module_code(module, place_address(place), &(size_t){0}) : NULL;
    if (!code)
        return false;
    Decoded decoded = {0};
    module_decode(module, place_address(place), &decoded);
    bool halved = decoded.flow == FLOW_BRANCH && decoded.target & ARCH_SECOND_HALF;
    bool holds = (halved || decoded.selects) && condition_holds(watch, code);
    if (!launcher->operations->step_over_breakpoint(watch->process, watch->thread, address, code) ||
        !read_pc(watch, &pc))
        return false;
    Place reached = maps_place(watch->maps, pc);
    if (halved && (holds || reached != place + decoded.length))
        *outcome = (BranchOutcome){place, place | ARCH_SECOND_HALF, reached};
    else
        *outcome = (BranchOutcome){place,
                                   decoded.selects ? select_side(place, holds)
                                   : halved        ? place_in(module, decoded.otherwise)
                                                   : reached,
                                   0};
    return true;
}

/* Returns whether the run may go on. */
static bool notify_watcher(const Watch *watch, const BranchOutcome *outcome, WatchFunc func, void *data)
{
    if (g_hash_table_contains(watch->watched, GSIZE_TO_POINTER(outcome->place)) &&
        !func(outcome->place, outcome->destination, data))
        return false;
    return !outcome->after_half || !g_hash_table_contains(watch->watched, GSIZE_TO_POINTER(outcome->destination)) ||
           func(outcome->destination, outcome->after_half, data);
}

Replay replay_of_exit(const Launcher *launcher, int status)
{
    const char *crash_status = g_environ_getenv(launcher->target->env, "AFL_CRASH_EXITCODE");
    bool crashed = crash_status && *crash_status && (uint8_t)g_ascii_strtoll(crash_status, NULL, 10) == status;
    return (Replay){crashed ? ENDING_CRASHED : ENDING_EXITED, 0};
}

Replay replay_ending_of(const Process *process)
{
    if (process->ending == ENDING_NONE)
        return (Replay){ENDING_CRASHED, SIGTRAP};
    if (process->ending != ENDING_EXITED)
        return (Replay){process->ending, MAX(process->exit_status - SIGNAL_BASE, 0)};
    return replay_of_exit(process->launcher, process->exit_status);
}

Replay replay_watching(Launcher *launcher, GBytes *input, GHashTable *watched, WatchFunc func, void *data,
                       double deadline)
{
    g_autoptr(Process) process = process_start(launcher, input, deadline, NULL);
    if (!process)
        return (Replay){ENDING_NONE, 0};
    if (!process_run_to_input(process, &(Syscall){0}))
        return replay_ending_of(process);
    g_autoptr(GHashTable) armed = g_hash_table_new(NULL, NULL);
    Watch watch = {process, watched, armed, .thread = process->thread};
    process->thread = process->leader; /* the run goes on when the reading thread ends */
    bool stopped = false;
    for (bool loaded = watched != NULL, trapped = false; !stopped; loaded = !trapped) {
        BranchOutcome outcome = {0};
        if (loaded) {
            arm(&watch);
            arm_siblings(&watch);
        }
        if (trapped && !pass_breakpoint(&watch, &outcome))
            break;
        stopped = trapped && func && !notify_watcher(&watch, &outcome, func, data);
        if (!stopped && !process_run_to_trap(process, &watch.thread, &trapped))
            break;
    }
    g_clear_pointer(&watch.maps, g_array_unref);
    return stopped ? (Replay){ENDING_NONE, 0} : replay_ending_of(process);
}

Replay replay_input(Launcher *launcher, GBytes *input, double deadline)
{
    return replay_watching(launcher, input, NULL, NULL, NULL, deadline);
}

static bool is_still_wanted(Place place G_GNUC_UNUSED, Place destination, void *data)
{
    Place *wanted = data;
    if (destination == *wanted)
        *wanted = 0;
    return *wanted != 0;
}

bool confirm_branch(Launcher *launcher, GBytes *input, Place branch, Place destination, double deadline)
{
    g_autoptr(GHashTable) watched = g_hash_table_new(NULL, NULL);
    g_hash_table_add(watched, GSIZE_TO_POINTER(branch));
    replay_watching(launcher, input, watched, is_still_wanted, &destination, deadline);
    return destination == 0;
}

bool replay_one_shot(Launcher *launcher, GBytes *input, double deadline, OneShotBreakpoints breakpoints, void *data,
                     GError **error)
{
    if (!launcher->operations->remove_breakpoint)
        return fail(error, "%s runs under an emulator", launcher->target->program);
    g_autoptr(Process) process = process_start(launcher, input, deadline, error);
    if (!process)
        return false;
    process->has_breakpoints = process->stops_at_loading = true;
    pid_t thread = process->leader;
    bool trapped = false;
    do {
        if (!trapped) {
            double started = seconds_now();
            if (!breakpoints.arm(process, thread, data, error))
                return false;
            process->deadline += seconds_now() - started; /* reading a large module is not the target's time */
        } else if (!breakpoints.pass(process, thread, trap_address(process, thread), data)) {
            break;
        }
    } while (process_run_to_trap(process, &thread, &trapped));
    return true;
}

typedef struct {
    GHashTable *unvisited; /* of Places */
    GHashTable *armed;     /* address in memory -> Place */
    GHashTable *mappings;  /* those that were armed */
} FirstVisits;

/* Arms only those modules that are new, since there may be many places and many libraries. */
static bool arm_new_code(Process *process, pid_t thread, void *data, GError **error G_GNUC_UNUSED)
{
    const FirstVisits *visits = data;
    const Launcher *launcher = process->launcher;
    g_autoptr(GArray) maps = maps_read(thread, launcher);
    for (unsigned i = 0; i < maps->len; i++) {
        const Mapping *mapping = &g_array_index(maps, Mapping, i);
        if (!mapping->module ||
            !g_hash_table_add(visits->mappings, GSIZE_TO_POINTER(mapping->start ^ place_in(mapping->module, 0))))
            continue;
        GHashTableIter places;
        g_hash_table_iter_init(&places, visits->unvisited);
        for (gpointer place; g_hash_table_iter_next(&places, &place, NULL);) {
            uint64_t address = place_address(GPOINTER_TO_SIZE(place)) + mapping->bias;
            if (modules_at(launcher->modules, GPOINTER_TO_SIZE(place)) == mapping->module &&
                address >= mapping->start && address < mapping->end &&
                process->operations->set_breakpoint(process, thread, address))
                g_hash_table_insert(visits->armed, GSIZE_TO_POINTER(address), place);
        }
    }
    return true;
}

/* Another thread or a child may still meet the same breakpoint, so it stays known. */
static bool note_first_visit(Process *process, pid_t thread, uint64_t address, void *data)
{
    const FirstVisits *visits = data;
    Place place = GPOINTER_TO_SIZE(g_hash_table_lookup(visits->armed, GSIZE_TO_POINTER(address)));
    const uint8_t *code =
        place ? module_code(modules_at(process->launcher->modules, place), place_address(place), &(size_t){0}) : NULL;
    g_hash_table_remove(visits->unvisited, GSIZE_TO_POINTER(place));
    return code && process->operations->remove_breakpoint(process, thread, address, code);
}

bool replay_first_visits(Launcher *launcher, GBytes *input, GHashTable *places, double deadline, GError **error)
{
    g_autoptr(GHashTable) armed = g_hash_table_new(NULL, NULL), mappings = g_hash_table_new(NULL, NULL);
    return replay_one_shot(launcher, input, deadline, (OneShotBreakpoints){arm_new_code, note_first_visit},
                           &(FirstVisits){places, armed, mappings}, error);
}
