/*
 * Holds the interpreter to real execution. After each instruction that the tracer interprets on its own copy of the
 * state, the real process or its emulator runs it too, and the two must agree.
 *
 * lockstep [--spoil register|vector|flag|memory] INPUT PROGRAM [ARG|@@]...
 */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/duration.h"
#include "common/base/files.h"
#include "engine/arch/amd64.h"
#include "engine/arch/byte_order.h"
#include "engine/trace/machine.h"
#include "flags.h"

enum {
    RED_ZONE = 128,
    STEPS_BETWEEN_SWEEPS = 512,
    SPOILED_STEP = 100,
    SPOILED_REGISTER = 3,
    MAX_REPORTS = 40,
    SECONDS = 300
};

typedef union {
    uint8_t bytes[ARCH_MAX_STATE_BYTES];
    VexGuestAMD64State x86;
} State;

typedef struct {
    bool stepping;     /* or else the interpreter runs alone, as it does in use */
    const char *spoil; /* what to make wrong on purpose */
    const Arch *arch;
    GArray *stores;
    GHashTable *reported; /* mnemonics */
    bool process_is_ahead;
    uint64_t instructions, path; /* the count and a hash of the addresses */
    uint64_t disagreements;
} Oracle;

static const cs_insn *disassemble(const Oracle *oracle, const Instruction *instruction)
{
    return oracle->arch->disassemble(instruction->code->bytes, ARCH_MAX_INSTRUCTION_BYTES,
                                     instruction->address & ~ARCH_SECOND_HALF);
}

static void disagree(Oracle *oracle, const Instruction *instruction, const char *what, uint64_t ours, uint64_t real)
{
    const cs_insn *decoded = disassemble(oracle, instruction);
    const char *mnemonic = decoded ? decoded->mnemonic : "?";
    oracle->disagreements++;
    if (g_hash_table_size(oracle->reported) < MAX_REPORTS && g_hash_table_add(oracle->reported, g_strdup(mnemonic)))
        fprintf(stderr, "after %s %s at %#" PRIx64 ": %s is %#" PRIx64 ", and %#" PRIx64 " in the process\n", mnemonic,
                decoded ? decoded->op_str : "", instruction->address, what, ours, real);
}

static uint64_t word_at(const void *bytes, size_t offset)
{
    return state_get(bytes, (unsigned)offset);
}

static bool compare_flags(Oracle *oracle, const Instruction *instruction, const VexGuestAMD64State *ours,
                          const VexGuestAMD64State *real)
{
    uint64_t our_flags = LibVEX_GuestAMD64_get_rflags(ours), real_flags = LibVEX_GuestAMD64_get_rflags(real);
    uint64_t different = (our_flags ^ real_flags) & (CF | PF | AF | ZF | SF | DF | OF);
    if (!different)
        return true;
    const cs_insn *decoded = disassemble(oracle, instruction);
    if (!decoded || different & ~undefined_flags(decoded))
        disagree(oracle, instruction, "rflags", our_flags, real_flags);
    return false;
}

/* A bit scan of zero leaves its result undefined. */
static bool scanned_zero(const Oracle *oracle, const Instruction *instruction, const VexGuestAMD64State *real)
{
    const cs_insn *decoded = disassemble(oracle, instruction);
    bool scans = decoded && (decoded->id == X86_INS_BSF || decoded->id == X86_INS_BSR);
    return scans && LibVEX_GuestAMD64_get_rflags(real) & ZF;
}

static bool compare_registers(Oracle *oracle, const Instruction *instruction, const VexGuestAMD64State *ours,
                              const VexGuestAMD64State *real)
{
    uint64_t before = oracle->disagreements;
    bool same = true;
    if (ours->guest_RIP != real->guest_RIP)
        disagree(oracle, instruction, "rip", ours->guest_RIP, real->guest_RIP);
    for (const RegisterName *general = oracle->arch->registers; general->name; general++) {
        uint64_t our_word = word_at(ours, general->offset), real_word = word_at(real, general->offset);
        same &= our_word == real_word;
        if (our_word != real_word && !scanned_zero(oracle, instruction, real))
            disagree(oracle, instruction, general->name, our_word, real_word);
    }
    for (unsigned at = AMD64(YMM0); at < AMD64(YMM16); at += 8) {
        if (word_at(ours, at) != word_at(real, at)) {
            g_autofree char *name =
                g_strdup_printf("word %u of ymm%u", (at - AMD64(YMM0)) / 8 % 4, (at - AMD64(YMM0)) / 32);
            disagree(oracle, instruction, name, word_at(ours, at), word_at(real, at));
        }
    }
    return same && oracle->disagreements == before;
}

static void compare_page(Oracle *oracle, Machine *machine, const Instruction *instruction, uint64_t address)
{
    uint8_t ours[MEMORY_PAGE_BYTES], real[MEMORY_PAGE_BYTES];
    uint64_t base = address - address % MEMORY_PAGE_BYTES, dead = machine_sp(machine) - RED_ZONE;
    if (!memory_read(machine->memory, base, ours, sizeof ours) ||
        !process_read(machine->process, base, real, sizeof real) || memcmp(ours, real, sizeof ours) == 0)
        return;
    for (size_t at = 0; at < sizeof ours; at += 8) {
        /* libVEX spills below the red zone for a bit test, where a signal handler could write too. */
        bool is_dead = base + at < dead && dead - (base + at) <= 2 * RED_ZONE;
        if (word_at(ours, at) != word_at(real, at) && !is_dead) {
            g_autofree char *name = g_strdup_printf("memory at %#" PRIx64, base + at);
            disagree(oracle, instruction, name, word_at(ours, at), word_at(real, at));
        }
    }
    process_write(machine->process, base, ours, sizeof ours);
}

/* Compares the pages just stored to, and now and then all pages, to catch a store that only the process made. */
static void compare_memory(Oracle *oracle, Machine *machine, const Instruction *instruction)
{
    for (unsigned i = 0; i < oracle->stores->len; i++)
        compare_page(oracle, machine, instruction, g_array_index(oracle->stores, StoredValue, i).address);
    machine->memory->journal = g_array_set_size(oracle->stores, 0);
    if (oracle->instructions % STEPS_BETWEEN_SWEEPS != 1)
        return;
    g_autoptr(GList) numbers = g_hash_table_get_keys(machine->memory->pages);
    for (const GList *number = numbers; number; number = number->next)
        compare_page(oracle, machine, instruction, GPOINTER_TO_SIZE(number->data) * MEMORY_PAGE_BYTES);
}

static void spoil(const Oracle *oracle, Machine *machine, State *ours)
{
    Value top;
    if (strcmp(oracle->spoil, "register") == 0)
        ours->bytes[oracle->arch->registers[SPOILED_REGISTER].offset] ^= 1;
    else if (strcmp(oracle->spoil, "vector") == 0)
        ours->x86.guest_YMM15[3] ^= 1;
    else if (strcmp(oracle->spoil, "flag") == 0)
        ours->x86.guest_DFLAG = 0 - ours->x86.guest_DFLAG;
    else if (memory_load(machine->memory, machine_sp(machine) - RED_ZONE, 1, false, &top))
        memory_store(machine->memory, machine_sp(machine) - RED_ZONE, constant(~top.bits, 8));
}

/* Compares the registers of any architecture but x86, as the stub would be given them. */
static bool compare_for_stub(Oracle *oracle, const Instruction *instruction, const uint8_t *ours, const uint8_t *real)
{
    const Arch *arch = oracle->arch;
    uint64_t before = oracle->disagreements;
    for (const RegisterName *general = arch->registers; general->name; general++) {
        if (word_at(ours, general->offset) != word_at(real, general->offset))
            disagree(oracle, instruction, general->name, word_at(ours, general->offset),
                     word_at(real, general->offset));
    }
    uint8_t our_raw[ARCH_MAX_STUB_BYTES] = {0}, real_raw[ARCH_MAX_STUB_BYTES] = {0};
    arch->stub.from_state(ours, our_raw);
    arch->stub.from_state(real, real_raw);
    for (unsigned at = 0; at < sizeof our_raw && oracle->disagreements == before; at += 4) {
        uint64_t our_word = bytes_get(our_raw + at, 4, arch->architecture->big_endian);
        uint64_t real_word = bytes_get(real_raw + at, 4, arch->architecture->big_endian);
        if (our_word != real_word) {
            g_autofree char *name = g_strdup_printf("word %u of the stub's registers", at / 4);
            disagree(oracle, instruction, name, our_word, real_word);
        }
    }
    return oracle->disagreements == before;
}

static bool compare_x86(Oracle *oracle, const Instruction *instruction, VexGuestAMD64State *ours,
                        const VexGuestAMD64State *real)
{
    /* The hardware leaves a repeated instruction after its last round; libVEX comes back to find the count at zero. */
    oracle->process_is_ahead = ours->guest_RIP == instruction->address && ours->guest_RCX == 0 &&
                               real->guest_RIP == instruction->address + instruction->code->length;
    if (oracle->process_is_ahead)
        ours->guest_RIP = real->guest_RIP;
    bool same = compare_registers(oracle, instruction, ours, real);
    return compare_flags(oracle, instruction, ours, real) && same;
}

/* Stepped, an exclusive store fails, and a branch cannot stop before its delay slot. The process is given our result.
 */
static void copy_to_process(Oracle *oracle, Machine *machine, const uint8_t *state)
{
    process_write_registers(machine->process, machine->process->thread, state);
    memory_write_back(machine->memory);
    g_array_set_size(oracle->stores, 0);
}

static void observe(Machine *machine, const Instruction *instruction, void *data)
{
    Oracle *oracle = data;
    oracle->instructions++;
    oracle->path = (oracle->path ^ instruction->place) * UINT64_C(0x100000001B3);
    if (!oracle->stepping || machine->context.pc & ARCH_SECOND_HALF)
        return;
    Process *process = machine->process;
    State ours, real;
    memcpy(ours.bytes, machine->context.bytes, sizeof ours.bytes);
    state_set(ours.bytes, oracle->arch->pc, machine->context.pc);
    real = ours;
    bool before_slot = oracle->arch->has_delay_slots && machine->context.pc > instruction->address &&
                       machine->context.pc < instruction->address + instruction->code->length;
    if (instruction->code->is_exclusive || before_slot) {
        copy_to_process(oracle, machine, ours.bytes);
        return;
    }
    if (oracle->spoil && oracle->instructions >= SPOILED_STEP) {
        spoil(oracle, machine, &ours);
        oracle->spoil = NULL;
    }
    if ((!oracle->process_is_ahead && !process_step(process, process->thread)) ||
        !process_read_registers(process, process->thread, real.bytes)) {
        disagree(oracle, instruction, "being alive", true, false);
        oracle->stepping = false;
        return;
    }
    bool same = oracle->arch->helper == amd64_helper ? compare_x86(oracle, instruction, &ours.x86, &real.x86)
                                                     : compare_for_stub(oracle, instruction, ours.bytes, real.bytes);
    /* The states are made equal again, so that an undefined flag or a fault is not blamed on later instructions. */
    if (!same)
        process_write_registers(process, process->thread, ours.bytes);
    compare_memory(oracle, machine, instruction);
}

static Trace *run(Tracer *tracer, GBytes *input, Oracle *oracle, GError **error)
{
    TraceOptions options = {.deadline = seconds_now() + SECONDS, .observer = observe, .observer_data = oracle};
    return tracer_run(tracer, input, &options, error);
}

/* In lock step the process is always up to date, so only a second run shows that handing over the state works. */
static bool check(Tracer *tracer, GBytes *input, const char *spoiled, GError **error)
{
    g_autoptr(GArray) stores = g_array_new(false, false, sizeof(StoredValue));
    g_autoptr(GHashTable) reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Oracle stepped = {.stepping = true, .spoil = spoiled, .stores = stores, .reported = reported}, alone = {0};
    stepped.arch = tracer->launcher->arch;
    g_autoptr(Trace) first = run(tracer, input, &stepped, error);
    g_autoptr(Trace) second = first ? run(tracer, input, &alone, error) : NULL;
    if (!second)
        return false;
    bool same = stepped.path == alone.path && first->exit_status == second->exit_status;
    printf("{\"compared\": %" PRIu64 ", \"native\": %" PRIu64 ", \"disagreements\": %" PRIu64 ", \"mirrored\": %" PRIu64
           ", \"lost_estimates\": %" PRIu64 ", \"same_path_alone\": %s, \"exited\": %s, \"exit_status\": %d}\n",
           stepped.instructions, first->native_steps, stepped.disagreements, first->mirrored_steps,
           first->lost_estimates, same ? "true" : "false", first->ending == ENDING_EXITED ? "true" : "false",
           first->exit_status);
    return true;
}

int main(int argc, char **argv)
{
    const char *spoiled = argc > 2 && strcmp(argv[1], "--spoil") == 0 ? argv[2] : NULL;
    char **arguments = argv + (spoiled ? 3 : 1);
    if (g_strv_length(arguments) < 2) {
        fputs("usage: lockstep [--spoil register|vector|flag|memory] INPUT PROGRAM [ARG|@@]...\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    /* With restartable sequences, the kernel stores to the thread's memory whenever it moves to another core. */
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "GLIBC_TUNABLES", "glibc.pthread.rseq=0", true);
    g_autofree char *directory = g_get_current_dir(), *scratch = g_dir_make_tmp("aafl-oracle-XXXXXX", &error);
    g_autoptr(GMappedFile) file = scratch ? g_mapped_file_new(arguments[0], false, &error) : NULL;
    g_autoptr(GBytes) input = file ? g_mapped_file_get_bytes(file) : NULL;
    g_autoptr(Target) target = file ? target_new(arguments + 1, env, directory, NULL, &error) : NULL;
    g_autoptr(Launcher) launcher = target ? launcher_new(target, scratch, &error) : NULL;
    g_autoptr(Tracer) tracer = launcher ? tracer_new(launcher) : NULL;
    bool ran = tracer && check(tracer, input, spoiled, &error);
    if (!ran)
        fprintf(stderr, "%s\n", error->message);
    if (scratch)
        remove_tree(scratch);
    return !ran;
}
