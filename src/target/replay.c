#include "target/replay.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "target/maps.h"

enum { SIGNAL_BASE = 128 };

typedef struct {
    Process *process;
    GHashTable *watched;
    GHashTable *armed; /* address -> Place */
    GArray *maps;
    pid_t thread; /* the stopped one */
} Watch;

/* Code pages are read-only to everything but ptrace. */
static bool write_byte(pid_t thread, uint64_t address, uint8_t byte)
{
    errno = 0;
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, address, NULL);
    return errno == 0 && ptrace(PTRACE_POKETEXT, thread, address, (word & ~UINT64_C(0xFF)) | byte) == 0;
}

/* A module may be one that the target loads after it has read the input. */
static void arm(Watch *watch)
{
    const Launcher *launcher = watch->process->launcher;
    g_clear_pointer(&watch->maps, g_array_unref);
    watch->maps = maps_read(watch->thread, launcher->modules);
    watch->process->has_breakpoints = true;
    watch->process->stops_at_loading = false;
    GHashTableIter places;
    gpointer place;
    g_hash_table_iter_init(&places, watch->watched);
    while (g_hash_table_iter_next(&places, &place, NULL)) {
        uint64_t address = maps_address(watch->maps, GPOINTER_TO_SIZE(place));
        if (address && write_byte(watch->thread, address, launcher->arch->breakpoint))
            g_hash_table_insert(watch->armed, GSIZE_TO_POINTER(address), place);
        else
            watch->process->stops_at_loading = true;
    }
}

/* Runs the instruction under the breakpoint. Returns its Place; 0 if the trap is the target's own. */
static Place step_over(const Watch *watch, Place *destination)
{
    const Launcher *launcher = watch->process->launcher;
    const Arch *arch = launcher->arch;
    pid_t thread = watch->thread;
    uint64_t pc = 0;
    arch->read_register(thread, arch->pc, &pc);
    uint64_t address = pc - 1;
    Place place = GPOINTER_TO_SIZE(g_hash_table_lookup(watch->armed, GSIZE_TO_POINTER(address)));
    const uint8_t *code =
        place ? module_code(modules_at(launcher->modules, place), place_address(place), &(size_t){0}) : NULL;
    if (!code || !write_byte(thread, address, code[0]) || !arch->write_register(thread, arch->pc, address) ||
        !process_step(watch->process, thread) || !arch->read_register(thread, arch->pc, &pc) ||
        !write_byte(thread, address, arch->breakpoint))
        return 0;
    /* A select leaves the flags as they were. */
    *destination =
        arch->selects(code) ? select_side(place, arch->select_holds(thread, code)) : maps_place(watch->maps, pc);
    return place;
}

static Replay ending_of(const Process *process)
{
    const char *crash_status = g_environ_getenv(process->launcher->target->env, "AFL_CRASH_EXITCODE");
    if (process->ending == ENDING_NONE)
        return (Replay){ENDING_CRASHED, SIGTRAP};
    if (process->ending != ENDING_EXITED)
        return (Replay){process->ending, MAX(process->exit_status - SIGNAL_BASE, 0)};
    bool crashed =
        crash_status && *crash_status && (uint8_t)g_ascii_strtoll(crash_status, NULL, 10) == process->exit_status;
    return (Replay){crashed ? ENDING_CRASHED : ENDING_EXITED, 0};
}

Replay replay_watching(Launcher *launcher, GBytes *input, GHashTable *watched, WatchFunc func, void *data,
                       double deadline)
{
    g_autoptr(Process) process = process_start(launcher, input, deadline, NULL);
    if (!process)
        return (Replay){ENDING_NONE, 0};
    if (!process_run_to_input(process, &(Syscall){0}))
        return ending_of(process);
    g_autoptr(GHashTable) armed = g_hash_table_new(NULL, NULL);
    Watch watch = {process, watched, armed, .thread = process->thread};
    process->thread = process->leader; /* the run goes on when the reading thread ends */
    bool stopped = false;
    for (bool loaded = watched != NULL, trapped = false; !stopped; loaded = !trapped) {
        Place place = 0, destination = 0;
        if (loaded)
            arm(&watch);
        if (trapped && !(place = step_over(&watch, &destination)))
            break;
        stopped = trapped && func && !func(place, destination, data);
        if (!stopped && !process_run_to_trap(process, &watch.thread, &trapped))
            break;
    }
    g_clear_pointer(&watch.maps, g_array_unref);
    return stopped ? (Replay){ENDING_NONE, 0} : ending_of(process);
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
