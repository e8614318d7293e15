#include "engine/trace/libc_recognition.h"

#include "engine/arch/byte_order.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/code_cache.h"
#include "engine/trace/execute.h"

enum { TEXT_BYTES = 8, TEXT_ROOM = 256, BELOW_STACK = 1024, MAX_STEPS = 400, RETURN_ADDRESS = 8, NOT_FOUND = -1 };

/* A call on `text`, then `other` or else `number`, then `size`. */
typedef struct {
    char text[TEXT_BYTES], other[TEXT_BYTES];
    uint64_t number, size;
    int expected;
} Probe;

typedef struct {
    const char *name;
    enum { SIGN, COUNT, POSITION } gives;
    Probe probes[3];
} Behaviour;

// clang-format off
static const Behaviour behaviours[] = {
    {"memcmp", SIGN, {{"ab\0c", "ab\0d", 0, 4, -1}, {"ab\0c", "ab\0d", 0, 3, 0}, {"b", "B", 0, 1, 1}}},
    {"strcmp", SIGN, {{"ab\0c", "ab\0d", 0, 4, 0}, {"abc", "abd", 0, 2, -1}, {"b", "B", 0, 1, 1}}},
    {"strncmp", SIGN, {{"ab\0c", "ab\0d", 0, 4, 0}, {"abc", "abd", 0, 2, 0}, {"b", "B", 0, 1, 1}}},
    {"strcasecmp", SIGN, {{"a", "B", 0, 1, -1}, {"abd", "abc", 0, 2, 1}, {"b", "B", 0, 1, 0}}},
    {"strncasecmp", SIGN, {{"a", "B", 0, 1, -1}, {"abd", "ABc", 0, 2, 0}, {"c", "B", 0, 1, 1}}},
    {"strlen", COUNT, {{"hello", "", 2, 0, 5}, {"hi\0ho", "", 7, 0, 2}, {"", "", 1, 0, 0}}},
    {"strnlen", COUNT, {{"hello", "", 2, 0, 2}, {"hi\0ho", "", 7, 0, 2}, {"hello", "", 7, 0, 5}}},
    {"memchr", POSITION, {{"hello", "", 'l', 5, 2}, {"hello", "", 'o', 3, NOT_FOUND}, {"h\0o", "", 'o', 3, 2}}},
    {"strchr", POSITION, {{"hello", "", 'l', 5, 2}, {"hello", "", 'o', 3, 4}, {"h\0o", "", 'o', 3, NOT_FOUND}}},
};
// clang-format on

static bool place_text(Machine *machine, uint64_t address, const char text[TEXT_BYTES])
{
    uint64_t bits = bytes_get(text, TEXT_BYTES, machine->memory->big_endian);
    return memory_store(machine->memory, address, constant(bits, 64));
}

static bool run_to_return(Machine *machine)
{
    for (unsigned steps = 0; steps < MAX_STEPS && machine->context.pc != RETURN_ADDRESS; steps++) {
        Instruction *instruction = code_cache_fetch(machine);
        if (!instruction || !execute_instruction(machine, instruction))
            return false;
    }
    return machine->context.pc == RETURN_ADDRESS;
}

static bool call_passes(Machine *machine, uint64_t function, const Behaviour *behaviour, const Probe *probe)
{
    const Arch *arch = machine->arch;
    Context *context = &machine->context;
    uint64_t text = (machine_sp(machine) - BELOW_STACK) & ~(uint64_t)(TEXT_ROOM - 1), other = text + TEXT_ROOM;
    uint64_t arguments[] = {text, probe->other[0] ? other : probe->number, probe->size};
    if (!place_text(machine, text, probe->text) || !place_text(machine, other, probe->other) ||
        !call_begin(machine, function, arguments, text, RETURN_ADDRESS) || !run_to_return(machine))
        return false;
    uint64_t result = register_bits(context, arch->result);
    if (behaviour->gives == SIGN)
        return CLAMP(as_signed(result & UINT32_MAX, 32), -1, 1) == probe->expected;
    if (behaviour->gives == POSITION && probe->expected == NOT_FOUND)
        return result == 0;
    return result == (behaviour->gives == POSITION ? text : 0) + (uint64_t)probe->expected;
}

static bool behaves_so(Machine *machine, uint64_t function, const Behaviour *behaviour)
{
    Context start = machine->context;
    bool passes = true;
    for (size_t i = 0; passes && i < G_N_ELEMENTS(behaviour->probes); i++) {
        passes = call_passes(machine, function, behaviour, &behaviour->probes[i]);
        memory_roll_back(machine->memory, 0);
        machine->context = start;
    }
    return passes;
}

const char *recognise_function(Machine *machine, uint64_t address)
{
    const char *name = NULL;
    Instruction *previous = machine->previous;
    GArray *outer = memory_begin_journal(machine->memory);
    machine->speculating = true;
    for (size_t i = 0; !name && i < G_N_ELEMENTS(behaviours); i++)
        name = behaves_so(machine, address, &behaviours[i]) ? behaviours[i].name : NULL;
    machine->speculating = false;
    memory_end_journal(machine->memory, outer);
    machine->previous = previous;
    /* The instructions that were just fetched have yet to get their hooks. */
    machine->tracer->check++;
    return name;
}
