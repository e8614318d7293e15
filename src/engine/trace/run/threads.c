#include "engine/trace/run/threads.h"

#include "engine/process/traced_tasks.h"
#include "engine/trace/event_recording.h"
#include "engine/trace/run/float_mirror.h"
#include "engine/trace/run/handovers.h"
#include "engine/trace/run/native_step.h"
#include "engine/trace/run/symbolic_input.h"
#include "engine/trace/run/transfers.h"

/* The interpreter's state for a thread that is not the present one. */
typedef struct {
    Context context;
    GArray *frames;
    Instruction *previous;
    PendingCall pending;
    bool has_yielded; /* it has not run since, and the process does not have these registers */
} Thread;

struct Threads {
    Machine *machine;
    bool are_followed;
    pid_t present, space;
    GHashTable *waiting;  /* of Thread, by id */
    GHashTable *memories; /* by Task.space */
};

static void thread_free(gpointer thread)
{
    g_array_unref(((Thread *)thread)->frames);
    g_free(thread);
}

Threads *threads_new(Machine *machine)
{
    Process *process = machine->process;
    Threads *threads = g_new(Threads, 1);
    *threads = (Threads){machine, .present = process->thread, .space = task_for(process, process->thread)->space,
                         .waiting = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
                         .memories = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)memory_free)};
    g_hash_table_insert(threads->memories, GINT_TO_POINTER(threads->space), machine->memory);
    process->on_foreign_call = handover_note_foreign_call;
    process->on_foreign_call_data = machine;
    threads->are_followed = process_follow_tasks(process);
    return threads;
}

void threads_free(Threads *threads)
{
    threads->machine->process->on_foreign_call = NULL;
    threads->machine->memory = NULL;
    g_hash_table_unref(threads->waiting);
    g_hash_table_unref(threads->memories);
    g_free(threads);
}

static void keep_state(Threads *threads, pid_t id, bool has_yielded)
{
    const Machine *machine = threads->machine;
    Thread *thread = g_new(Thread, 1);
    *thread =
        (Thread){machine->context, g_array_copy(machine->frames), machine->previous, machine->pending, has_yielded};
    g_hash_table_insert(threads->waiting, GINT_TO_POINTER(id), thread);
}

static gboolean is_in_space(gpointer id G_GNUC_UNUSED, gpointer task, gpointer data)
{
    const Threads *threads = data;
    return task_is_followed(threads->machine->process, task) && ((const Task *)task)->space == threads->space;
}

static void enter_space(Threads *threads, pid_t space)
{
    Machine *machine = threads->machine;
    if (!g_hash_table_find(machine->process->tasks, is_in_space, threads))
        g_hash_table_remove(threads->memories, GINT_TO_POINTER(threads->space));
    threads->space = space;
    machine->memory = g_hash_table_lookup(threads->memories, GINT_TO_POINTER(space));
    if (!machine->memory) {
        machine->memory = memory_new(machine->process, machine->graph);
        g_hash_table_insert(threads->memories, GINT_TO_POINTER(space), machine->memory);
    }
    machine->loop_counters.memory = machine->memory;
    machine->indexed_stores.count = 0;
    memory_invalidate(machine->memory);
    transfer_refresh_mappings(machine);
    machine->tracer->check++; /* each process may have loaded other code */
}

/* Returns whether the machine now has that thread's registers. */
static bool switch_thread(Threads *threads, bool has_yielded)
{
    Machine *machine = threads->machine;
    Process *process = machine->process;
    if (task_is_followed(process, task_find(process, threads->present)))
        keep_state(threads, threads->present, has_yielded);
    threads->present = process->thread;
    if (task_for(process, process->thread)->space != threads->space)
        enter_space(threads, task_for(process, process->thread)->space);
    const Thread *thread = g_hash_table_lookup(threads->waiting, GINT_TO_POINTER(process->thread));
    machine->context = thread ? thread->context : (Context){0};
    machine->previous = thread ? thread->previous : NULL;
    machine->pending = thread ? thread->pending : (PendingCall){0};
    g_array_set_size(machine->frames, 0);
    if (thread)
        g_array_append_vals(machine->frames, thread->frames->data, thread->frames->len);
    else
        float_mirror_forget(machine);
    bool has_registers = thread && thread->has_yielded;
    g_hash_table_remove(threads->waiting, GINT_TO_POINTER(process->thread));
    return has_registers;
}

static size_t bytes_of_all_spaces(const Threads *threads)
{
    size_t bytes = 0;
    GHashTableIter memories;
    g_hash_table_iter_init(&memories, threads->memories);
    for (gpointer memory; g_hash_table_iter_next(&memories, NULL, &memory);)
        bytes += ((const Memory *)memory)->bytes;
    return bytes;
}

/* A new thread gets all that it needs through memory. A forked child starts as a copy of its parent. */
static void note_child(Threads *threads, pid_t id)
{
    Machine *machine = threads->machine;
    const Task *child = task_find(machine->process, id);
    if (!threads->are_followed && machine->read_bytes)
        record_blind_spot(machine, BLIND_THREAD, "another thread or process under the emulator", (Value){0});
    /* A child that was the first to read the input may have had its turn before the parent's fork() returns. */
    if (!task_is_followed(machine->process, child) || child->space == threads->space ||
        g_hash_table_contains(threads->waiting, GINT_TO_POINTER(id)))
        return;
    keep_state(threads, id, false);
    g_hash_table_insert(threads->memories, GINT_TO_POINTER(child->space), memory_fork(machine->memory));
    if (bytes_of_all_spaces(threads) > MEMORY_MAX_BYTES)
        process_end(machine->process, ENDING_TOO_LARGE);
}

static bool go_on(Threads *threads, Syscall *call, bool has_yielded)
{
    Machine *machine = threads->machine;
    Process *process = machine->process;
    for (;;) {
        bool has_registers = process->thread == threads->present ? has_yielded : switch_thread(threads, has_yielded);
        memory_invalidate(machine->memory);
        if (has_registers)
            return true;
        if (native_take_over(machine))
            break;
        /* Another thread has ended its process, and the kernel has yet to say so. */
        has_yielded = false;
        if (!threads->are_followed || !process_syscall(process, call))
            return false;
    }
    if (syscall_row(call)->changes_layout)
        native_note_new_layout(machine, call);
    symbolic_input_note_syscall(machine, call);
    if (call->kind == CALL_CLONE && call->result > 0)
        note_child(threads, (pid_t)call->result);
    return true;
}

bool threads_run_syscall(Threads *threads)
{
    Machine *machine = threads->machine;
    Syscall call = {0};
    machine->trace->native_steps++;
    native_hand_over(machine);
    symbolic_input_begin_syscall(machine);
    return machine->process->ending == ENDING_NONE && process_syscall(machine->process, &call) &&
           go_on(threads, &call, false);
}

bool threads_yield(Threads *threads)
{
    Machine *machine = threads->machine;
    Syscall call = {0};
    memory_write_back(machine->memory);
    transfer_publish_mappings(machine);
    return process_yield(machine->process, &call) && go_on(threads, &call, true);
}
