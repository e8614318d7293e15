#include "engine/trace/libc_recognition.h"

#include "engine/arch/byte_order.h"
#include "engine/trace/call_convention.h"
#include "engine/trace/code_cache.h"
#include "engine/trace/execute.h"

enum { TEXT_ROOM = 256, BELOW_STACK = 1024, MAX_STEPS = 400, RETURN_ADDRESS = 8, NOT_FOUND = -1 };

/* A call on the first text, then the second or else `number`, then `size`. */
typedef struct {
    char texts[2][PROBE_TEXT_BYTES];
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
    {"memcmp", SIGN, {{{"ab\0c", "ab\0d"}, 0, 4, -1}, {{"ab\0c", "ab\0d"}, 0, 3, 0}, {{"b", "B"}, 0, 1, 1}}},
    {"strcmp", SIGN, {{{"ab\0c", "ab\0d"}, 0, 4, 0}, {{"abc", "abd"}, 0, 2, -1}, {{"b", "B"}, 0, 1, 1}}},
    {"strncmp", SIGN, {{{"ab\0c", "ab\0d"}, 0, 4, 0}, {{"abc", "abd"}, 0, 2, 0}, {{"b", "B"}, 0, 1, 1}}},
    {"strcasecmp", SIGN, {{{"a", "B"}, 0, 1, -1}, {{"abd", "abc"}, 0, 2, 1}, {{"b", "B"}, 0, 1, 0}}},
    {"strncasecmp", SIGN, {{{"a", "B"}, 0, 1, -1}, {{"abd", "ABc"}, 0, 2, 0}, {{"c", "B"}, 0, 1, 1}}},
    {"strlen", COUNT, {{{"hello", ""}, 2, 0, 5}, {{"hi\0ho", ""}, 7, 0, 2}, {{"", ""}, 1, 0, 0}}},
    {"strnlen", COUNT, {{{"hello", ""}, 2, 0, 2}, {{"hi\0ho", ""}, 7, 0, 2}, {{"hello", ""}, 7, 0, 5}}},
    {"memchr", POSITION, {{{"hello", ""}, 'l', 5, 2}, {{"hello", ""}, 'o', 3, NOT_FOUND}, {{"h\0o", ""}, 'o', 3, 2}}},
    {"strchr", POSITION, {{{"hello", ""}, 'l', 5, 2}, {{"hello", ""}, 'o', 3, 4}, {{"h\0o", ""}, 'o', 3, NOT_FOUND}}},
};
// clang-format on

static bool place_text(Machine *machine, uint64_t address, const char text[PROBE_TEXT_BYTES])
{
    uint64_t bits = bytes_get(text, PROBE_TEXT_BYTES, machine->memory->big_endian);
    return memory_store(machine->memory, address, constant(bits, 64));
}

static bool run_to_return(Machine *machine, const ProbeCall *call)
{
    bool may_enter_runtime = !call->is_users;
    for (unsigned steps = 0; steps < call->max_steps && machine->context.pc != RETURN_ADDRESS; steps++) {
        Instruction *instruction = code_cache_fetch(machine);
        if (!instruction || (instruction->in_runtime && !may_enter_runtime) ||
            !execute_instruction(machine, instruction))
            return false;
        may_enter_runtime |= instruction->code->flow == FLOW_CALL;
    }
    return machine->context.pc == RETURN_ADDRESS;
}

bool probe_call(Machine *machine, const ProbeCall *call, uint64_t *result)
{
    Context start = machine->context;
    Instruction *previous = machine->previous;
    bool missed = machine->memory->missed;
    GArray *outer = memory_begin_journal(machine->memory);
    machine->speculating = true;
    uint64_t text = (machine_sp(machine) - BELOW_STACK) & ~(uint64_t)(TEXT_ROOM - 1);
    call->arguments[call->second_text] = text + TEXT_ROOM;
    call->arguments[0] = text;
    bool returned =
        place_text(machine, text, call->texts[0]) && place_text(machine, text + TEXT_ROOM, call->texts[1]) &&
        call_begin(machine, call->function, call->arguments, text, RETURN_ADDRESS) && run_to_return(machine, call);
    *result = register_bits(&machine->context, machine->arch->result);
    machine->speculating = false;
    memory_end_journal(machine->memory, outer);
    machine->memory->missed = missed;
    machine->previous = previous;
    machine->context = start;
    return returned;
}

static bool call_passes(Machine *machine, uint64_t function, const Behaviour *behaviour, const Probe *probe)
{
    uint64_t arguments[4] = {0, probe->number, probe->size}, result = 0;
    if (!probe_call(machine,
                    &(ProbeCall){function, probe->texts, probe->texts[1][0] ? 1 : 0, arguments, MAX_STEPS, false},
                    &result))
        return false;
    if (behaviour->gives == SIGN)
        return CLAMP(as_signed(result & UINT32_MAX, 32), -1, 1) == probe->expected;
    if (behaviour->gives == POSITION && probe->expected == NOT_FOUND)
        return result == 0;
    return result == (behaviour->gives == POSITION ? arguments[0] : 0) + (uint64_t)probe->expected;
}

const char *recognise_function(Machine *machine, uint64_t address)
{
    for (const Behaviour *behaviour = behaviours; behaviour < behaviours + G_N_ELEMENTS(behaviours); behaviour++) {
        bool passes = true;
        for (size_t i = 0; passes && i < G_N_ELEMENTS(behaviour->probes); i++)
            passes = call_passes(machine, address, behaviour, &behaviour->probes[i]);
        if (passes)
            return behaviour->name;
    }
    return NULL;
}
