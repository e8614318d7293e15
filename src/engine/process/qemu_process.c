/*
 * The process operations for a target under qemu-user. qemu's gdb stub stops and steps the target and holds its
 * registers. qemu itself runs under ptrace, which shows when the input is first read, and its memory is read directly.
 * The stub has one current thread, so the operations ignore the thread that they are given.
 */
#include <capstone.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/arch/byte_order.h"
#include "engine/process/gdb_stub.h"
#include "engine/process/guest_syscall.h"
#include "engine/process/host_syscall.h"
#include "engine/process/input_detection.h"
#include "engine/process/memory_maps.h"
#include "engine/process/qemu_command.h"
#include "engine/process/traced_tasks.h"

/* gdb has its own numbers for signals. */
enum { GDB_ILL = 4, GDB_TRAP, GDB_ABRT, GDB_FPE = 8, GDB_BUS = 10, GDB_SEGV, GDB_SYS, GDB_TERM = 15, GDB_XFSZ = 25 };
/* Given this error, qemu puts the target back before its system call. */
enum { QEMU_RESTART = 512 };

struct Emulation {
    Stub stub;
    int children; /* readable when a task has stopped for ptrace */
    sigset_t old_mask;
    pid_t input_task; /* the task whose call is being made to fail */
    bool interrupted; /* the next trap is one that we sent */
    bool sees_calls;  /* ptrace still stops the tasks at system calls */
    GHashTable *breakpoints;
    /* The registers in the order of the StubLayout: as they should be, and as the stub has them. */
    uint8_t wanted[ARCH_MAX_STUB_BYTES], held[ARCH_MAX_STUB_BYTES];
    bool knows_core, knows_others;
};

/* The emulator maps no code as executable, so a program's own headers must tell. */
static void find_code(const Launcher *launcher, const char *path, uint64_t offset, Mapping *mapping, Mapping *loaded)
{
    g_autofree char *input = path && offset == 0 ? realpath(launcher->input_path, NULL) : NULL;
    Module *module = path && (offset == 0 ? g_strcmp0(path, input) != 0 : loaded->module != NULL)
                         ? modules_open(launcher->modules, path)
                         : NULL;
    if (!module || module->arch != launcher->arch)
        return;
    if (offset == 0 && module != loaded->module)
        *loaded = (Mapping){.module = module, .bias = mapping->start - module->first_page};
    mapping->executable = module == loaded->module && mapping->readable &&
                          module_has_code_between(module, mapping->start - loaded->bias, mapping->end - loaded->bias);
    mapping->module = mapping->executable ? module : NULL;
    mapping->bias = loaded->bias;
}

static Emulation *emulation_new(void)
{
    Emulation *emulation = g_new0(Emulation, 1);
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, &emulation->old_mask);
    emulation->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    emulation->stub.socket = -1;
    emulation->breakpoints = g_hash_table_new(NULL, NULL);
    return emulation;
}

static void release(Process *process)
{
    Emulation *emulation = process->emulation;
    if (!emulation)
        return;
    if (emulation->stub.socket >= 0)
        close(emulation->stub.socket);
    close(emulation->children);
    sigprocmask(SIG_SETMASK, &emulation->old_mask, NULL);
    g_hash_table_unref(emulation->breakpoints);
    g_free(emulation);
}

/* qemu stops the target for its debugger before it delivers a signal. */
static void interrupt(Process *process, pid_t id)
{
    process->emulation->interrupted = true;
    tgkill(process->leader, id, SIGTRAP);
}

/* The call that first touches the input is undone, so that the target stops before it with its arguments intact.
 * A child process has no debugger, and is left alone. */
static void watch_for_input(Process *process, Task *task)
{
    Emulation *emulation = process->emulation;
    const Syscall *call = &task->call;
    bool is_stat = syscall_row(call)->effect == EFFECT_STATES_SIZE;
    process->thread = task->id;
    if (!emulation->input_task && task->in_syscall != is_stat && input_is_touched_by(process, call) &&
        tgkill(process->leader, task->id, 0) == 0)
        emulation->input_task = task->id;
    process->thread = emulation->input_task ? emulation->input_task : process->leader;
    if (emulation->input_task != task->id)
        return;
    if (task->in_syscall) {
        unsigned descriptor = syscall_row(call)->descriptor;
        task->redirection = (Redirection){descriptor + 1, call->args[descriptor]};
        host_set_argument(task->id, descriptor, UINT64_MAX);
        return;
    }
    host_set_result(task->id, -QEMU_RESTART);
    process->attached = true;
    interrupt(process, task->id);
}

static void serve_tasks(Process *process, int options)
{
    int signal = 0;
    for (Task *task; (task = tasks_next_stop(process, options, &signal));) {
        bool mapped_file = !task->in_syscall && task->call.kind == CALL_MMAP && syscall_descriptor(&task->call) >= 0;
        if (signal == SYSCALL_STOP && !process->attached)
            watch_for_input(process, task);
        else if (signal == SYSCALL_STOP && process->stops_at_loading && mapped_file)
            interrupt(process, task->id);
        task_resume(process, task->id, signal);
    }
}

/* Sends a packet and returns the stub's reply; NULL once the run has ended. */
static const char *send_request(Process *process, const char *packet)
{
    Emulation *emulation = process->emulation;
    Stub *stub = &emulation->stub;
    stub_send(stub, packet);
    while (process->ending == ENDING_NONE && !stub->closed) {
        struct pollfd sources[] = {{stub->socket, POLLIN, 0}, {emulation->children, POLLIN, 0}};
        bool ticked = poll(sources, G_N_ELEMENTS(sources), -1) < 0;
        if (ticked && tasks_use_too_much_memory(process))
            process_end(process, ENDING_TOO_LARGE);
        struct signalfd_siginfo notice;
        if (ticked || (sources[1].revents && read(emulation->children, &notice, sizeof notice) > 0))
            serve_tasks(process, WNOHANG);
        const char *reply = sources[0].revents ? stub_receive(stub) : NULL;
        if (reply && *reply != 'W' && *reply != 'X')
            return reply;
        if (reply)
            break;
    }
    /* The target has ended, or replaced itself. The emulator's own end tells how. */
    stub_acknowledge(stub);
    serve_tasks(process, 0);
    return NULL;
}

static bool send_command(Process *process, const char *packet)
{
    return g_strcmp0(send_request(process, packet), "OK") == 0;
}

static bool move_register(Process *process, unsigned number, unsigned offset, unsigned size, bool writing)
{
    Emulation *emulation = process->emulation;
    if (writing && memcmp(emulation->wanted + offset, emulation->held + offset, size) == 0)
        return true;
    g_autoptr(GString) packet = g_string_new(NULL);
    g_string_printf(packet, writing ? "P%x=" : "p%x", number);
    stub_append_hex(packet, emulation->wanted + offset, writing ? size : 0);
    const char *reply = send_request(process, packet->str);
    bool moved = reply && (writing ? g_str_equal(reply, "OK")
                                   : strlen(reply) == 2 * (size_t)size &&
                                         stub_parse_hex(reply, emulation->wanted + offset, size));
    memcpy(emulation->held + offset, emulation->wanted + offset, size);
    return moved;
}

static bool move_others(Process *process, bool writing)
{
    const StubLayout *layout = &process->launcher->arch->stub;
    unsigned offset = layout->core_bytes;
    for (size_t group = 0; group < G_N_ELEMENTS(layout->others); group++) {
        for (unsigned i = 0; i < layout->others[group].count; i++, offset += layout->others[group].bytes) {
            if (!move_register(process, layout->others[group].first + i, offset, layout->others[group].bytes, writing))
                return false;
        }
    }
    return true;
}

static bool fetch_registers(Process *process, bool all)
{
    Emulation *emulation = process->emulation;
    unsigned size = process->launcher->arch->stub.core_bytes;
    if (!emulation->knows_core) {
        const char *reply = send_request(process, "g");
        emulation->knows_core = reply && stub_parse_hex(reply, emulation->held, size);
        memcpy(emulation->wanted, emulation->held, size);
    }
    if (all && !emulation->knows_others)
        emulation->knows_others = move_others(process, false);
    return emulation->knows_core && (emulation->knows_others || !all);
}

/* Without `all`, the vector and floating-point registers may be out of date, which is quicker. */
static bool read_state(Process *process, uint8_t *state, bool all)
{
    bool fetched = fetch_registers(process, all);
    process->launcher->arch->stub.to_state(process->emulation->wanted, state);
    return fetched;
}

static bool read_registers(Process *process, pid_t thread G_GNUC_UNUSED, uint8_t *state)
{
    return read_state(process, state, true);
}

static bool read_core_registers(Process *process, pid_t thread G_GNUC_UNUSED, uint8_t *state)
{
    return read_state(process, state, false);
}

static bool read_pc(Process *process, pid_t thread G_GNUC_UNUSED, uint64_t *pc)
{
    uint8_t state[ARCH_MAX_STATE_BYTES];
    bool fetched = read_state(process, state, false);
    *pc = fetched ? state_get(state, process->launcher->arch->pc) : 0;
    return fetched;
}

/* The registers reach the stub when the target next runs. */
static bool write_registers(Process *process, pid_t thread G_GNUC_UNUSED, const uint8_t *state)
{
    bool fetched = fetch_registers(process, true);
    process->launcher->arch->stub.from_state(state, process->emulation->wanted);
    return fetched;
}

/* Returns the signal that stops the target next; 0 once the run has ended. A system call has no use for `all`. */
static unsigned run(Process *process, const char *how, bool all)
{
    Emulation *emulation = process->emulation;
    unsigned size = process->launcher->arch->stub.core_bytes;
    if (emulation->knows_core && memcmp(emulation->wanted, emulation->held, size) != 0) {
        g_autoptr(GString) packet = g_string_new("G");
        stub_append_hex(packet, emulation->wanted, size);
        send_command(process, packet->str);
    }
    if (all && emulation->knows_others)
        move_others(process, true);
    emulation->knows_core = false;
    emulation->knows_others &= !all;
    const char *reply = send_request(process, how);
    uint8_t signal = 0;
    if (reply && !(*reply && stub_parse_hex(reply + 1, &signal, 1) && signal))
        process_end(process, ENDING_CRASHED);
    return signal;
}

/* Runs to the next trap, and delivers every other signal. */
static bool run_freely(Process *process)
{
    char how[sizeof "C00"] = "c";
    for (unsigned signal; (signal = run(process, how, true)) != GDB_TRAP;) {
        if (!signal)
            return false;
        /* Of the faults, only these two have other numbers in gdb. */
        int own = signal == GDB_BUS ? SIGBUS : signal == GDB_SYS ? SIGSYS : signal <= GDB_SEGV ? (int)signal : 0;
        if (process->on_signal && process->attached)
            process->on_signal(process, process->leader, own, process->on_signal_data);
        g_snprintf(how, sizeof how, "C%02x", signal);
    }
    return true;
}

/* Runs to the next trap. A fault ends the run, and other signals are dropped. */
static bool advance(Process *process, const char *how, bool all)
{
    static const uint8_t faults[] = {GDB_ILL, GDB_ABRT, GDB_FPE, GDB_BUS, GDB_SEGV, GDB_SYS, GDB_TERM, GDB_XFSZ};
    for (unsigned signal; (signal = run(process, how, all)) != GDB_TRAP;) {
        if (!signal || memchr(faults, (int)signal, sizeof faults))
            return process_end(process, ENDING_CRASHED);
    }
    return true;
}

static uint64_t pc_in(const Arch *arch, const uint8_t *raw)
{
    uint8_t state[ARCH_MAX_STATE_BYTES];
    arch->stub.to_state(raw, state);
    return state_get(state, arch->pc);
}

/* qemu may stop between a branch and its delay slot, in a state that the registers do not show. */
static bool is_in_delay_slot(const Process *process, uint64_t from, uint64_t to)
{
    const Arch *arch = process->launcher->arch;
    uint8_t code[2 * sizeof(uint32_t)];
    Decoded decoded;
    return to == from + sizeof(uint32_t) && process_read(process, from, code, sizeof code) &&
           arch->decode(arch, code, sizeof code, from, &decoded) && decoded.length == sizeof code;
}

static bool step_once(Process *process)
{
    return advance(process, "s", true) && fetch_registers(process, false);
}

static bool step(Process *process, pid_t thread G_GNUC_UNUSED)
{
    const Emulation *emulation = process->emulation;
    const Arch *arch = process->launcher->arch;
    unsigned size = arch->stub.core_bytes;
    uint8_t before[ARCH_MAX_STUB_BYTES];
    if (!fetch_registers(process, false))
        return false;
    memcpy(before, emulation->wanted, sizeof before);
    if (!step_once(process))
        return false;
    if (arch->has_delay_slots && is_in_delay_slot(process, pc_in(arch, before), pc_in(arch, emulation->wanted)))
        return step_once(process);
    /* Unchanged registers mean that a trap instruction of the target's own stopped it, and not the single step. */
    return memcmp(before, emulation->wanted, size) != 0 || process_end(process, ENDING_CRASHED);
}

static bool change_breakpoint(Process *process, uint64_t address, bool set)
{
    g_autofree char *packet = g_strdup_printf("%c0,%" PRIx64 ",4", set ? 'Z' : 'z', address);
    return send_command(process, packet);
}

/* qemu leaves the code as it is, and ignores breakpoints while it steps. */
static bool step_over_breakpoint(Process *process, pid_t thread, uint64_t address G_GNUC_UNUSED,
                                 const uint8_t *code G_GNUC_UNUSED)
{
    return step(process, thread);
}

static bool set_breakpoint(Process *process, pid_t thread G_GNUC_UNUSED, uint64_t address)
{
    return !g_hash_table_add(process->emulation->breakpoints, GSIZE_TO_POINTER(address)) ||
           change_breakpoint(process, address, true);
}

/* A single step over a system call also runs the next instruction, so a breakpoint ends the call instead. clone() is
 * stepped all the same, since the new thread would inherit the breakpoint. */
static bool run_call(Process *process, uint64_t pc, enum call_kind kind)
{
    const Arch *arch = process->launcher->arch;
    uint8_t code[sizeof(uint32_t)];
    uint64_t address = arch_code_address(arch, pc);
    const cs_insn *instruction =
        process_read(process, address, code, sizeof code) ? arch->disassemble(code, sizeof code, pc) : NULL;
    if (kind == CALL_CLONE || !instruction)
        return advance(process, "s", true);
    address += instruction->size;
    return change_breakpoint(process, address, true) && advance(process, "c", false) &&
           change_breakpoint(process, address, false);
}

static bool run_syscall(Process *process, Syscall *call)
{
    const Arch *arch = process->launcher->arch;
    uint8_t state[ARCH_MAX_STATE_BYTES] = {0};
    if (!read_state(process, state, false))
        return process_end(process, ENDING_CRASHED);
    guest_call_begin(process, state, call);
    if (!run_call(process, state_get(state, arch->pc), call->kind) || !read_state(process, state, false))
        return process_end(process, ENDING_CRASHED);
    guest_call_finish(arch, state, call);
    return true;
}

/* The other threads run freely, and only need to be resumed. */
static bool yield(Process *process, Syscall *call)
{
    *call = (Syscall){0};
    tasks_resume_stopped(process);
    return process->ending == ENDING_NONE;
}

static bool connect_to_stub(Process *process)
{
    int signal = 0;
    task_resume(process, process->leader, 0);
    for (Task *task; (task = tasks_next_stop(process, 0, &signal));) {
        bool listens = signal == SYSCALL_STOP && !task->in_syscall && task->call.number == SYS_listen;
        task_resume(process, task->id, signal);
        if (listens)
            return stub_connect(&process->emulation->stub, process->launcher->input_directory, QEMU_SOCKET_NAME) ||
                   process_end(process, ENDING_EXITED);
    }
    return false;
}

static bool run_to_input(Process *process, Syscall *call)
{
    Emulation *emulation = process->emulation = emulation_new();
    /* Only a debugger that has asked for the description may name registers by number. */
    if (!connect_to_stub(process) || !send_request(process, "qXfer:features:read:target.xml:0,1"))
        return false;
    process->has_other_tasks = process->has_free_tasks = false; /* so far, the threads are the emulator's own */
    if (!run_freely(process))
        return false;
    if (!emulation->interrupted)
        return process_end(process, ENDING_CRASHED);
    emulation->interrupted = false;
    return run_syscall(process, call);
}

static bool run_to_trap(Process *process, pid_t *thread G_GNUC_UNUSED, bool *trapped)
{
    Emulation *emulation = process->emulation;
    /* A task is only told to stop at system calls when it is resumed. */
    if (process->stops_at_loading && !emulation->sees_calls)
        emulation->sees_calls = tgkill(process->leader, emulation->input_task, SIGSTOP) == 0;
    if (!run_freely(process))
        return false;
    *trapped = !emulation->interrupted;
    emulation->interrupted = false;
    return true;
}

const ProcessOperations qemu_operations = {
    .prepare = qemu_wrap_command,
    .find_code = find_code,
    .release = release,
    .run_to_input = run_to_input,
    .step = step,
    .run_syscall = run_syscall,
    .yield = yield,
    .run_to_trap = run_to_trap,
    .read_registers = read_registers,
    .write_registers = write_registers,
    .read_core_registers = read_core_registers,
    .read_pc = read_pc,
    .set_breakpoint = set_breakpoint,
    .step_over_breakpoint = step_over_breakpoint,
};
