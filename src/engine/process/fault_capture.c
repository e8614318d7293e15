#include "engine/process/fault_capture.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/duration.h"
#include "common/base/text.h"
#include "engine/arch/byte_order.h"
#include "engine/elf/binary_patch.h"
#include "engine/process/memory_maps.h"
#include "engine/process/native_unwind.h"
#include "engine/process/process_start.h"
#include "engine/process/traced_tasks.h"

#define START_SECONDS 10.0 /* up to the first read; afl-fuzz does not count what precedes a deferred fork server */
#define STOP_SECONDS 0.5
enum { HANG_SAMPLES = 12, MICROSECONDS_BETWEEN_SAMPLES = 2000, LARGEST_FRAME_BYTES = 1 << 16, RED_ZONE_BYTES = 4096 };

typedef struct {
    Capture *capture;
    bool has_hardware_fault;
} Recorder;

void capture_free(Capture *capture)
{
    if (!capture)
        return;
    g_ptr_array_unref(capture->stacks);
    g_clear_pointer(&capture->maps, g_array_unref);
    g_free(capture);
}

/* An emulator's stub gives only registers. The link register is known to hold the caller only in a leaf of libc. */
static GArray *emulated_addresses(Process *process, pid_t thread, const GArray *maps)
{
    const Arch *arch = process->launcher->arch;
    GArray *addresses = g_array_new(false, false, sizeof(uint64_t));
    uint8_t state[ARCH_MAX_STATE_BYTES] = {0};
    if (!process->operations->read_core_registers(process, thread, state))
        return addresses;
    uint64_t pc = arch_code_address(arch, state_get(state, arch->pc));
    g_array_append_val(addresses, pc);
    Place place = maps_place(maps, pc);
    if (arch->link && module_is_runtime_at(modules_at(process->launcher->modules, place), place_address(place)))
        g_array_append_vals(addresses, &(uint64_t){arch_code_address(arch, state_get(state, arch->link)) - 2}, 1);
    return addresses;
}

static void add_stack(Capture *capture, Process *process, pid_t thread)
{
    g_autoptr(GArray) maps = maps_read(thread, process->launcher);
    GArray *stack =
        process->launcher->emulator ? emulated_addresses(process, thread, maps) : native_unwind(process, thread);
    for (unsigned i = 0; i < stack->len; i++)
        g_array_index(stack, Place, i) = maps_place(maps, g_array_index(stack, uint64_t, i));
    g_ptr_array_add(capture->stacks, stack);
}

static uint64_t status_field(const char *status, const char *pattern, unsigned base)
{
    g_autofree char *digits = text_capture(status, pattern);
    return digits ? g_ascii_strtoull(digits, NULL, base) : 0;
}

/* Whether the signal will end the target, which neither catches nor ignores it. */
static bool is_fatal(const Process *process, pid_t thread, int signal)
{
    g_autofree char *status = task_read_file(thread, "status");
    uint64_t survived = status_field(status, "^SigCgt:\\s*(\\w+)", 16) | status_field(status, "^SigIgn:\\s*(\\w+)", 16);
    return !(survived >> (signal - 1) & 1) && status_field(status, "^Tgid:\\s*(\\d+)", 10) == (uint64_t)process->leader;
}

static void note_address(Capture *capture, const Process *process, pid_t thread, const siginfo_t *cause)
{
    const Arch *arch = process->launcher->arch;
    uint64_t stack = 0;
    /* SI_KERNEL comes with no address, as for a pointer that is not canonical. */
    capture->has_address =
        (cause->si_signo == SIGSEGV || cause->si_signo == SIGBUS) && cause->si_code > 0 && cause->si_code != SI_KERNEL;
    capture->address = (uintptr_t)cause->si_addr;
    arch->read_register(thread, arch->sp, &stack);
    bool is_deep = ((const GArray *)capture->stacks->pdata[0])->len > UNWIND_MAX_FRAMES / 4;
    capture->is_stack_overflow = capture->has_address && capture->address + RED_ZONE_BYTES > stack &&
                                 capture->address <= stack + (is_deep ? LARGEST_FRAME_BYTES : 0);
}

static void on_signal(Process *process, pid_t thread, int signal, void *data)
{
    static const char faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS, SIGTRAP};
    Recorder *recorder = data;
    bool is_native = !process->launcher->emulator;
    if (!memchr(faults, signal, sizeof faults))
        return;
    siginfo_t cause = {0};
    if (is_native)
        ptrace(PTRACE_GETSIGINFO, thread, NULL, &cause);
    /* A handler that gives up raises a signal of its own, but the bug is where the first one struck. */
    bool is_from_hardware = is_native ? cause.si_code > 0 : signal != SIGABRT;
    if (is_from_hardware || !recorder->has_hardware_fault) {
        g_ptr_array_set_size(recorder->capture->stacks, 0);
        add_stack(recorder->capture, process, thread);
        if (is_native)
            note_address(recorder->capture, process, thread, &cause);
    }
    recorder->has_hardware_fault |= is_from_hardware;
    /* Not delivering it spares the wait for whatever the core pattern names, which would pass for a hang. */
    if (is_native && is_fatal(process, thread, signal)) {
        process->exit_status = 128 + signal;
        process_end(process, ENDING_CRASHED);
    }
}

static bool stop_thread(Process *process, pid_t thread)
{
    int signal = 0;
    process->deadline = seconds_now() + STOP_SECONDS;
    syscall(SYS_tkill, thread, SIGSTOP);
    for (const Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        if (task->id == thread && signal == 0)
            return true;
        task_resume(process, task->id, signal);
    }
    return false;
}

/* The run has met its limit, but its process is still there. */
static void sample_stacks(Capture *capture, Process *process, pid_t reader)
{
    pid_t thread = g_hash_table_contains(process->tasks, GINT_TO_POINTER(reader)) ? reader : process->leader;
    int samples = process->ending == ENDING_TIMED_OUT ? HANG_SAMPLES : 1;
    process->ending = ENDING_NONE;
    for (int i = 0; i < samples && stop_thread(process, thread); i++) {
        add_stack(capture, process, thread);
        task_resume(process, thread, 0);
        g_usleep(MICROSECONDS_BETWEEN_SAMPLES);
    }
}

typedef struct {
    int file; /* of the target's memory */
    uint64_t bias;
} CodeWriter;

static bool write_code(uint64_t address, uint8_t byte, void *data)
{
    const CodeWriter *writer = data;
    return pwrite(writer->file, &byte, 1, (off_t)(address + writer->bias)) == 1;
}

static void bypass_in_memory(const Process *process, const GArray *maps, GHashTable *bypassed)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", process->thread);
    CodeWriter writer = {.file = open(path, O_WRONLY | O_CLOEXEC)};
    if (writer.file < 0)
        return;
    GHashTableIter guards;
    g_hash_table_iter_init(&guards, bypassed);
    for (gpointer key, destination; g_hash_table_iter_next(&guards, &key, &destination);) {
        Place guard = GPOINTER_TO_SIZE(key);
        uint64_t loaded = maps_address(maps, guard);
        writer.bias = process->launcher->guest_base + loaded - place_address(guard);
        if (loaded)
            module_patch_bytes(modules_at(process->launcher->modules, guard), guard, GPOINTER_TO_SIZE(destination),
                               write_code, &writer);
    }
    close(writer.file);
}

static void run_from_input(Capture *capture, Process *process, const CaptureOptions *options)
{
    pid_t reader = process->thread, thread = reader;
    capture->maps = options->ignores_read ? NULL : maps_read(reader, process->launcher);
    if (options->bypassed)
        bypass_in_memory(process, capture->maps, options->bypassed);
    double started = seconds_now();
    process->thread = process->leader; /* the run goes on when the reading thread ends */
    process->deadline = started + options->seconds;
    /* No breakpoint is set, so a trap is the target's own. */
    for (bool trapped = false; !trapped && process_run_to_trap(process, &thread, &trapped);)
        if (trapped)
            on_signal(process, thread, SIGTRAP, process->on_signal_data);
    capture->seconds = seconds_now() - started;
    capture->how = replay_ending_of(process);
    capture->exit_status = process->exit_status;
    if (capture->how.ending != ENDING_TIMED_OUT && capture->how.ending != ENDING_TOO_LARGE)
        return;
    g_ptr_array_set_size(capture->stacks, 0);
    if (!process->launcher->emulator)
        sample_stacks(capture, process, reader);
}

Capture *capture_run(Launcher *launcher, GBytes *input, const CaptureOptions *options, GError **error)
{
    g_autoptr(Process) process = process_start(launcher, input, seconds_now() + START_SECONDS, error);
    if (!process)
        return NULL;
    if (options->memory_bytes && !launcher->emulator)
        prlimit(process->leader, RLIMIT_AS, &(struct rlimit){options->memory_bytes, options->memory_bytes}, NULL);
    Capture *capture = g_new(Capture, 1);
    *capture = (Capture){.stacks = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    Recorder recorder = {.capture = capture};
    process->on_signal = on_signal;
    process->on_signal_data = &recorder;
    process->attached = options->ignores_read;
    if (process->attached || process_run_to_input(process, &(Syscall){0})) {
        run_from_input(capture, process, options);
    } else {
        capture->how = replay_ending_of(process);
        capture->exit_status = process->exit_status;
    }
    return capture;
}
